# shellcheck shell=bash
# Completes `peri`'s commands and flags from its own help, and otherwise file names.
_peri() {
  local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[@]:0:2}") choices=""
  [[ ${command[1]} == calibrate ]] && ((COMP_CWORD > 2)) && command+=("${COMP_WORDS[2]}")
  if ((COMP_CWORD == 1)); then
    choices=$("${command[0]}" --help | grep -oP '^  \K[a-z]+')
  elif [[ $word == -* ]]; then
    choices=$("${command[@]}" --help 2>/dev/null | grep -oP '^ +(-\w, +)?\K--[a-z0-9-]+')
  elif [[ ${command[1]} == calibrate ]] && ((COMP_CWORD == 2)); then
    choices=$("${command[@]}" --help | grep -oP '^  \K[a-z]+(?=  )')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _peri peri

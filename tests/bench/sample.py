"""`peri sample`, the whole process, against SciPy's `griddata` alone on the same samples."""

from harness import OUT, PHOTO, peer, peri, print_table


def run() -> None:
    rows = []
    image, mask = OUT / "sampled.png", OUT / "mask.png"
    for rate in ("12", "0.7"):
        peri("sample", PHOTO, "-o", image, "--rate", rate, "--write-mask", mask)
        ours = peri("sample", PHOTO, "-o", image, "--rate", rate, repeats=5)
        seconds, agreement = map(float, peer("griddata.py", PHOTO, mask, image).stdout.split())
        times = [f"{ours.seconds:.2f} s", f"{seconds:.1f} s", f"{seconds / ours.seconds:.1f}x"]
        rows.append([f"--rate {rate}", *times, f"{ours.peak_mib:.0f} MiB", f"{agreement:.1%}"])
    print_table(["4K", "peri", "griddata", "ratio", "our memory", "pixels that agree"], rows)

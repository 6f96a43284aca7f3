"""`peri score` on a 4K pair against each metric's usual package. LPIPS's needs 20 GiB."""

import json

from harness import OUT, PHOTO, peer, peri, print_table, vgg16


def run() -> None:
    test = OUT / "scored.png"
    peri("sample", PHOTO, "-o", test)
    rows = []
    for metric in ("ssim", "ms-ssim", "vgg", "lpips"):
        theirs = peer("metrics.py", metric, vgg16(), PHOTO, test)
        command = ["score", str(PHOTO), str(test), "--metric", metric, "--json"]
        modes = {"distance alone": ["--calibration", "none"], "with the patches' detection": []}
        for mode, flags in (
            {"on vgg16": ["--backbone", "vgg16"]} if metric == "vgg" else modes
        ).items():
            ours = peri(*command, *flags, repeats=3 if "ssim" in metric else 1)
            costs = [f"{run.seconds:.2f} s, {run.peak_mib:.0f} MiB" for run in (ours, theirs)]
            difference = abs(json.loads(ours.stdout)["distance"] - float(theirs.stdout))
            ratio = theirs.seconds / ours.seconds
            rows.append([f"{metric}, {mode}", *costs, f"{ratio:.1f}x", f"{difference:.0e}"])
    print_table(["4K", "peri", "peer", "ratio", "difference"], rows)

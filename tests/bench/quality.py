"""Mean PSNR of each method on a folder of 8-bit photographs, from the files as saved."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import uniform_filter

from harness import OUT, peri, print_table


def pixels(path: str | Path) -> np.ndarray:
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), np.float32)


def scores(result: dict[str, str]) -> tuple[float, float]:
    """PSNR in dB, and the RMS of how far a sample stands out from the 5x5 pixels round it."""
    image = pixels(result["output"])
    psnr = 10 * np.log10(255**2 / np.mean((image - pixels(result["input"])) ** 2, dtype=float))
    samples = np.asarray(Image.open(OUT / "masks" / Path(result["output"]).name)) > 0
    return psnr, np.sqrt(np.mean((image - uniform_filter(image, (5, 5, 1)))[samples] ** 2))


def run(photos: Path, model: str) -> None:
    rows = []
    for rate in ("12", "0.7"):
        linear = None
        for flag, value in (("--method", "linear"), ("--method", "blur"), ("--model", model)):
            options = ["--rate", rate, flag, value, "--write-mask", f"{OUT}/masks/", "--json"]
            lines = peri("reconstruct", photos, "-o", f"{OUT}/quality/", *options).stdout
            psnr, dots = np.mean([scores(json.loads(line)) for line in lines.splitlines()], axis=0)
            linear = linear or psnr
            rows.append(
                [f"{rate}%", value, f"{psnr:.2f} dB", f"{psnr - linear:+.2f}", f"{dots:.2f}"]
            )
    print_table(["rate", "method", "mean PSNR", "on linear", "samples stand out, in levels"], rows)

"""Steady against independent mongrels of a clip, and `peri reconstruct` on 1080p video."""

import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import maximum_filter, uniform_filter

from harness import OUT, PHOTO, peri, print_table

FOLDER = OUT / "video"
INDEPENDENT_FRAMES = 5


def pattern(name: str) -> Path:
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    return FOLDER / name / "%03d.png"


def boat_clip() -> Path:
    """A boat crosses the photograph's lake."""
    lake, frames = Image.open(PHOTO).reduce(2), pattern("boat")
    for i in range(30):
        frame, x, y = lake.copy(), 76 * i - 200, 860
        draw = ImageDraw.Draw(frame)
        draw.polygon([(x - 80, y), (x + 80, y), (x + 56, y + 32), (x - 56, y + 32)], "firebrick")
        draw.polygon([(x, y - 140), (x + 64, y - 10), (x, y - 10)], "ivory")
        draw.polygon([(x - 8, y - 110), (x - 8, y - 10), (x - 56, y - 10)], "gainsboro")
        frame.reduce(4).save(str(frames) % i)
    return frames


def changes(name: str) -> np.ndarray:
    """Of the luma from each frame to the next, in levels."""
    files = sorted((FOLDER / name).glob("*.png"))
    return np.abs(np.diff([np.asarray(Image.open(file).convert("F")) for file in files], axis=0))


def mongrels(clip: Path, color: str) -> None:
    peri("sample", clip, "-o", pattern("source"), "--frames", ":50", "--rate", "100")
    source = changes("source")
    moving = uniform_filter(source, (1, 5, 5)) > 8
    masks = (~maximum_filter(moving, (1, 31, 31)), ~moving)
    rows = [["source", *(f"{source[still].mean():.2f}" for still in masks), "", "", ""]]
    for temporal, count in (("steady", 50), ("independent", INDEPENDENT_FRAMES)):
        flags = ["--temporal", temporal, "--color", color, "--frames", f":{count}"]
        peri("mongrel", clip, "-o", pattern(temporal), *flags)
        journal = Path(f"{pattern(temporal)}.frames.jsonl").read_text()
        later = [json.loads(line) for line in journal.splitlines()[1:]]
        change = changes(temporal)
        rows.append(
            [
                temporal,
                *(f"{change[still[: len(change)]].mean():.2f}" for still in masks),
                f"{max(frame['error'] for frame in later):.3f}",
                f"{np.mean([frame['iterations'] for frame in later]):.1f}",
                f"{np.mean([frame['seconds'] for frame in later]):.2f} s",
            ]
        )
    stillness = ["change 15 px from motion", "at all still pixels"]
    print_table([color, *stillness, "worst error", "steps", "time a frame"], rows)


def reconstruction() -> None:
    photo, frames, count = Image.open(PHOTO), pattern("pan"), 60
    for i in range(count):
        photo.crop((8 * i, 500, 8 * i + 1920, 1580)).save(str(frames) % i, compress_level=1)
    clip, gaze = FOLDER / "pan.mp4", FOLDER / "gaze.csv"
    peri("sample", frames, "-o", clip, "--rate", "100", "--crf", "18")
    gaze.write_text("frame,x,y\n" + "".join(f"{i},{300 + 22 * i},540\n" for i in range(count)))
    rows = []
    for tool in ("reconstruct", "sample"):
        ours = peri(tool, clip, "-o", FOLDER / "out.mkv", "--gaze", gaze, "--gaze-radius", "0")
        rows.append([tool, f"{count / ours.seconds:.1f}", f"{ours.peak_mib:.0f} MiB"])
    print_table(["1080p H.264, a new gaze in each frame", "frames a second", "memory"], rows)


def run(clip: Path | None, color: str) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    mongrels(clip or boat_clip(), color)
    reconstruction()

"""`peri mongrel` at several sizes, and its global textures against plenoptic's."""

import json

from PIL import Image

from harness import OUT, PHOTO, ROOT, peer, peri, print_table

REFERENCE = ROOT / "tests/features/reference"


def foveated() -> None:
    camera, crop, half = REFERENCE / "camera512.png", OUT / "crop512.png", OUT / "photo1080.png"
    photo = Image.open(PHOTO)
    photo.crop((1664, 824, 2176, 1336)).save(crop)
    photo.reduce(2).save(half)
    rows = []
    for name, image, flags in [
        ("camera, 512x512", camera, []),
        ("camera, scale 0.25", camera, ["--scale", "0.25"]),
        ("lake, 512x512 grey", crop, ["--color", "gray"]),
        ("lake, 512x512 joint colour", crop, []),
        ("lake, 1920x1080 grey", half, ["--color", "gray"]),
        ("lake, 3840x2160 grey", PHOTO, ["--color", "gray"]),
    ]:
        ours = peri("mongrel", image, "-o", OUT / "mongrel.png", "--json", *flags)
        result = json.loads(ours.stdout)
        costs = [f"{ours.seconds:.1f} s", f"{ours.peak_mib:.0f} MiB"]
        rows.append([name, *costs, str(result["iterations"]), f"{result['error']:.3f}"])
    print_table(["foveated", "time", "memory", "iterations", "error"], rows)


def texture() -> None:
    grass, ours, theirs = REFERENCE / "grass256.png", OUT / "texture.png", OUT / "plenoptic.png"
    flags = ["--pooling", "global", "--boundary", "circular"]
    runs = {
        "peri": peri("mongrel", grass, "-o", ours, *flags, repeats=3),
        "plenoptic": peer("plenoptic_texture.py", "make", grass, theirs),
    }
    losses = peer("plenoptic_texture.py", "score", grass, ours, theirs).stdout.split()
    rows = []
    for (name, made), image, loss in zip(runs.items(), (ours, theirs), losses, strict=True):
        as_it_is = ["--start", str(image), "--iterations", "0", "--json"]
        scored = peri("mongrel", grass, "-o", OUT / "scored.png", *flags, *as_it_is)
        errors = [f"{float(loss):.4f}", f"{json.loads(scored.stdout)['error']:.5f}"]
        rows.append([name, f"{made.seconds:.1f} s", f"{made.peak_mib:.0f} MiB", *errors])
    print_table(["global 256x256", "time", "memory", "plenoptic's loss", "our error"], rows)


def run() -> None:
    texture()
    foveated()

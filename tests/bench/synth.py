"""How soon `peri synth` reaches the Gram loss of 100 evaluations in eager PyTorch."""

from PIL import Image

from harness import OUT, PHOTO, ROOT, peer, peri, print_table, vgg16

PATCHES = {"lake-sherburne.jpg": (1800, 1000), "roman-colosseum.jpg": (1400, 900)}


def race(photo: str, left: int, top: int) -> list[str]:
    exemplar, start, guides, ours, theirs = (
        OUT / f"synth-{name}.png" for name in ("exemplar", "start", "guides", "ours", "theirs")
    )
    Image.open(PHOTO.with_name(photo)).crop((left, top, left + 256, top + 256)).save(exemplar)
    problem = (vgg16(), ROOT / "data/backbones/vgg16.json", exemplar)
    default = peri("synth", exemplar, "-o", ours, "--write-start", start, "--write-guides", guides)
    baseline = peer("eager_gatys.py", "make", *problem, start, guides, "100", theirs)
    goal, by_default = map(
        float, peer("eager_gatys.py", "score", *problem, theirs, ours).stdout.split()
    )
    for iterations in range(30, 201, 10):
        run = peri("synth", exemplar, "-o", ours, "--iterations", str(iterations))
        if (loss := float(peer("eager_gatys.py", "score", *problem, ours).stdout)) <= goal:
            break
    return [
        photo,
        f"{goal:.5f} in {baseline.seconds:.1f} s",
        f"{loss:.5f} in {run.seconds:.1f} s ({iterations} evaluations)",
        f"{baseline.seconds / run.seconds:.1f}x" if loss <= goal else "not reached",
        f"{by_default:.5f} in {default.seconds:.1f} s",
    ]


def run() -> None:
    rows = [race(photo, *corner) for photo, corner in PATCHES.items()]
    print_table(["256x256, 9.09%", "PyTorch", "peri", "sooner", "peri's default"], rows)

"""How long data take to open."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from outlierviz.core.files import resource

PHOTOS = 100
WIDTH, HEIGHT = 3024, 4032


def make_photos(folder):
    """Twelve-megapixel JPEGs of the demo's faces, with a phone's grain, file length and EXIF rotation."""
    grain = np.random.default_rng(0).normal(0, 5, (HEIGHT, WIDTH, 1)).astype(np.int16)
    tint, exif = np.array([14, 0, -14], np.int16), Image.Exif()
    exif[0x0112] = 6
    for number in range(PHOTOS):
        name = f"s{1 + number // 5}/{1 + number % 5}"
        scene = Image.new("L", (189, 252), 60)
        with Image.open(resource("demo") / f"{name}.png") as face:
            scene.paste(face, (30 + number % 40, 40 + number % 50))
        grey = np.asarray(scene.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))[..., None]
        photo = Image.fromarray((grey + grain + tint).clip(0, 255).astype(np.uint8))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        photo.transpose(Image.Transpose.ROTATE_90).save(folder / f"{name}.jpg", quality=92, exif=exif)


def make_crops(folder):
    """2,600 files with the names and size of the AR crops."""
    folder.mkdir()
    with Image.open(resource("demo") / "s1/1.png") as face:
        crop = face.resize((120, 165)).convert("RGB")
    for number in range(2600):
        crop.save(folder / f"M-{1 + number // 26:03}-{1 + number % 26:02}.bmp")


def make_named_crops(folder):
    """2,600 aligned crops of the demo's people, under names that the faces have to check."""
    from outlierviz.data.dataset import Source
    from outlierviz.data.faces import face
    from outlierviz.data.loading import load

    demo = load(Source())
    folder.mkdir()
    for number in range(2600):
        entry = demo.entries[number % len(demo.entries)]
        crop = Image.fromarray((255 * face(entry, demo.template).crop).astype(np.uint8))
        crop.save(folder / f"{entry.person}_{number // len(demo.entries)}_{entry.path.stem}.bmp")


def checking(scratch):
    """What the check of the names adds to a first and to a second opening."""
    make_named_crops(folder := scratch / "named")
    unchecked = min(opened(folder, "trust", scratch / "home")[0] for _ in range(3))
    first, second = (opened(folder, "load", scratch / "home")[0] - unchecked for _ in range(2))
    return [
        ("Checking the names of 2,600 crops: first opening", first, "s", "≤ 0.5"),
        ("Checking the names of 2,600 crops: second opening", second, "s", "≤ 0.05"),
    ]


def _open(folder, stage):
    """In a fresh process: print the seconds, the peak memory and the number of entries with eyes."""
    import psutil

    from outlierviz.data.dataset import Source
    from outlierviz.matching.gallery import enrol
    from outlierviz.matching.opening import open_dataset

    start = time.perf_counter()
    dataset = open_dataset(Source(Path(folder) if folder else None, trust=stage == "trust"))
    if stage == "enrol":
        enrol(dataset.entries, dataset.template)
    seconds = time.perf_counter() - start
    if sys.platform == "win32":
        peak = psutil.Process().memory_info().peak_wset
    else:
        from resource import RUSAGE_SELF, getrusage

        peak = getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, peak, sum(bool(entry.eyes) for entry in dataset.entries)]))


def opened(folder, stage, home):
    command = [sys.executable, __file__, str(folder), stage]
    return json.loads(subprocess.check_output(command, env=os.environ | {"OUTLIERVIZ_HOME": str(home)}))


def checking_eyes(crops, home):
    """What a first opening spends on checking an eye table against the faces."""
    rows = (f"{path.name},35,75,82,73\n" for path in sorted(crops.glob("*.bmp")))
    (crops / "eyes.csv").write_text("path,left_x,left_y,right_x,right_y\n" + "".join(rows))
    first, second = (opened(crops, "load", home)[0] for _ in range(2))
    return "Checking the eye table of 2,600 crops", first - second, "s", "≤ 0.15"


def measure():
    """(what, value, unit, target) for each figure. The times leave out Python's start and the imports."""
    with tempfile.TemporaryDirectory() as scratch:
        photos, crops, home = (Path(scratch) / name for name in ("photos", "crops", "home"))
        make_photos(photos)
        make_crops(crops)
        first, peak, found = opened(photos, "enrol", home)
        what = f"{PHOTOS} twelve-megapixel JPEGs"
        return [
            ("Opening the demo", 1000 * opened("", "load", home)[0], "ms", "≤ 100"),
            ("Opening 2,600 AR-like crops", opened(crops, "load", home)[0], "s", "≤ 1"),
            checking_eyes(crops, home),
            *checking(Path(scratch)),
            (f"{what}: first opening", first, "s", "≤ 20"),
            (f"{what}: peak memory", peak / 1e6, "MB", "≤ 1000"),
            (f"{what}: faces found", float(found), "photos", f"≥ {PHOTOS}"),
            (f"{what}: second opening", opened(photos, "enrol", home)[0], "s", "≤ 2"),
        ]


if __name__ == "__main__":
    _open(*sys.argv[1:])

"""Data sets of any size for the benchmarks, made from the demo faces."""

import csv
import math
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import Source
from outlierviz.data.faces import face
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate

AR_PEOPLE, AR_TESTS, AR_SIZE = 100, 25, (160, 120)
"""One gallery image a person and 25 test images: 100 × 2,500."""
PUT_PEOPLE, PUT_GALLERY, PUT_TESTS, PUT_SIZE = 100, 22, 11, (360, 360)
"""2,200 × 1,100."""


@cache
def _demo(template):
    people = {}
    for entry in load(Source()).entries:
        people.setdefault(entry.person, []).append(face(entry, template).crop)
    return list(people.values())


def _picture(person, number, template):
    """A blend of two of the demo's people, a little out of place, lit from a side and sometimes covered."""
    people, random = _demo(template), np.random.default_rng([person, number])
    one, other = (
        people[person % len(people)],
        people[(person + 1 + 7 * (person // len(people))) % len(people)],
    )
    blend = 0.6 * one[number % len(one)] + 0.4 * other[(number + number // len(one)) % len(other)][:, ::-1]
    height, width = template.size
    move = cv2.getRotationMatrix2D((width / 2, height / 2), random.normal(0, 1), 1)
    move[:, 2] += random.normal(0, 0.7, 2)
    image = cv2.warpAffine(blend, move, (width, height), borderMode=cv2.BORDER_REFLECT)
    image = image * (1 + random.normal(0, 0.2) * np.linspace(-1, 1, width))
    if number % 4 == 3:
        image[2 * height // 3 :] = random.uniform(0.1, 0.5)
    return (255 * image + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)


def make_faces(folder, *, people=AR_PEOPLE, images=1 + AR_TESTS, size=AR_SIZE, suffix=".bmp"):
    """A folder per person, of RGB photos a tenth larger than the crop, with eyes.csv."""
    crop, (down, across) = CropTemplate.standard(size), (math.ceil(side / 20) for side in size)
    left, right = ((x + across, y + down) for x, y in crop.eyes)
    template = CropTemplate((size[0] + 2 * down, size[1] + 2 * across), (left, right))
    names = {(p, n): f"p{p + 1}/{p + 1}-{n + 1}{suffix}" for p in range(people) for n in range(images)}
    _demo(template)

    def write(key):
        (folder / names[key]).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(_picture(*key, template)).convert("RGB").save(folder / names[key])

    thread_map(write, list(names))
    _demo.cache_clear()  # Or it would count as the product's memory.
    clear_cache()
    with (folder / "eyes.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "left_x", "left_y", "right_x", "right_y", "source"])
        table.writerows([name, *left, *right, "made"] for name in names.values())
    return folder


@contextmanager
def faces(**options):
    """`make_faces` in a temporary folder; by default of AR's size."""
    with tempfile.TemporaryDirectory() as scratch:
        yield make_faces(Path(scratch) / "faces", **options)


def put_sized(tests=PUT_TESTS):
    """PUT's gallery, with so many test images a person. Run it with `--protocol first:22 --size 360x360`."""
    return faces(people=PUT_PEOPLE, images=PUT_GALLERY + tests, size=PUT_SIZE)

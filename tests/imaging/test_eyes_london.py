"""The eye finder against the London set's own pupils. With -s this prints the manual's table."""

import csv
import math
from functools import partial

import cv2
import numpy as np
import pytest

from outlierviz.core.threads import thread_map
from outlierviz.imaging.degrade.apply import degrade
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.imaging.eyes import find_faces
from outlierviz.imaging.geometry import CropTemplate, transform


def plain(image, eyes):
    return image, eyes


def rolled(degrees, image, eyes):
    matrix = cv2.getRotationMatrix2D(eyes.mean(axis=0), degrees, 1)
    return cv2.warpAffine(image, matrix, image.shape[1::-1]), transform(matrix, eyes)


def reduced(image, eyes):
    factor = 40 / math.dist(*eyes)
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return small, (eyes + 0.5) * factor - 0.5


def covered(kind, image, eyes):
    return degrade(image, eyes, CropTemplate.standard(), [Degradation(kind, 1)]), eyes


@pytest.mark.parametrize(
    ("name", "change", "limit", "share"),
    [
        ("As taken", plain, 0.05, 0.90),
        ("Rolled +15°", partial(rolled, 15), 0.10, 0.95),
        ("Rolled −15°", partial(rolled, -15), 0.10, 0.95),
        ("40 pixels between the eyes", reduced, 0.10, 0.95),
        ("Drawn scarf", partial(covered, "scarf"), 0.10, 0.95),
        ("Drawn mask", partial(covered, "mask"), 0.10, 0.95),
        ("Drawn sunglasses", partial(covered, "sunglasses"), 0.15, 0.90),
    ],
)
def test_both_pupils_are_near_the_truth(datasets, name, change, limit, share):
    def error(row):
        image = cv2.imread(str(datasets / row[0]), cv2.IMREAD_COLOR_RGB) / np.float32(255)
        image, eyes = change(image, np.array(row[1:], float).reshape(2, 2))
        faces = find_faces(image)
        return np.linalg.norm(faces[0].eyes - eyes, axis=1).max() / math.dist(*eyes) if faces else math.inf

    with (datasets / "london-eyes.csv").open(newline="") as table:
        _, *rows = csv.reader(table)
    errors = np.array(thread_map(error, rows))
    shares = " | ".join(f"{np.mean(errors <= within):.0%}" for within in (0.05, 0.10, 0.15))
    print(f"\n| {name} | {np.median(errors):.3f} | {shares} |")
    assert len(errors) == 102
    assert np.mean(errors <= limit) >= share

"""Rebuild the crowd from the London set: python resources/crowd/build_crowd.py EYES.csv

The table lists each person's `NUMBER/neutral_front.jpg`, with the pupils that the set's makers marked.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from outlierviz.core.types import Floats
from outlierviz.data import faces
from outlierviz.data.covers import view_template
from outlierviz.data.crowd import MESH_FILE, MESH_STEPS, VIEWS_FILE, crowd, listed_faces
from outlierviz.data.tables import EYE_COLUMNS, read_table
from outlierviz.imaging.geometry import CropTemplate

FOLDER = Path(__file__).resolve().parent

EYE_DISTANCE = 64
# ArcFace's crop is the widest, at 1.6 eye distances to either side and 1.5 above the eyes. The papers' crop
# is the longest, at 1.85 below them. The rest is room for shifts, and for heads that lean.
SIZE = (240, 256)
BETWEEN_EYES = np.array([120, 112])
QUALITY = 85


def cut_head(photo: Path, eyes: Floats, target: Path) -> Floats:
    """Save the head, reduced and not rotated, and return its eyes."""
    step = np.linalg.norm(eyes[1] - eyes[0]) / EYE_DISTANCE
    # Pillow measures from the corner of the first pixel, and eyes from its centre.
    corner = eyes.mean(axis=0) + 0.5 - (BETWEEN_EYES + 0.5) * step
    box = (*corner, *(corner + np.multiply(SIZE, step)))
    with Image.open(photo) as image:
        head = image.convert("RGB").resize(SIZE, Image.Resampling.LANCZOS, box)
    head.save(target, quality=QUALITY, optimize=True)
    return (eyes + 0.5 - corner) / step - 0.5


def main(table: Path) -> None:
    with (FOLDER / "eyes.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["path", *EYE_COLUMNS])
        for row in read_table(table).rows:
            photo = Path(row.file)
            name = f"{photo.parent.name}.jpg"
            eyes = cut_head(photo, np.array(row.eyes()), FOLDER / name)
            writer.writerow([name, *eyes.ravel().round(2)])
    meshes = [faces.mesh(entry, CropTemplate.standard()) for entry in listed_faces()]
    points = np.rint(np.array([mesh.points for mesh in meshes]) * MESH_STEPS).astype(np.int16)
    presence = np.array([mesh.presence for mesh in meshes], np.float32)
    np.savez_compressed(FOLDER / MESH_FILE, points=points, presence=presence)
    views = [faces.face(entry, view_template(CropTemplate.standard())).crop for entry in crowd()]
    sheet = Image.fromarray(np.rint(255 * np.hstack(views)).astype(np.uint8))
    sheet.convert("L").save(FOLDER / VIEWS_FILE, quality=95, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

"""Rebuild mean_face.json from the grey demo's faces: python resources/models/build_mean_face.py"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay

import outlierviz as ov
from outlierviz.core.types import Floats
from outlierviz.imaging.eyes.landmarks import LIDS, fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid, Square
from outlierviz.imaging.mesh.fit import Pose


def fits() -> Floats:
    """(faces, 2, 468, 3): each face's mesh as seen directly and in a mirror."""
    found = []
    for entry in ov.load().entries:
        pyramid, eyes = Pyramid(entry.pixels.read(1, "grey").pixels), np.array(entry.eyes)
        across, down = eyes[1] - eyes[0]
        centre = eyes.mean(axis=0) + 0.45 * np.array([-down, across])
        square = fit_mesh(pyramid, Square(centre, 2.4 * np.hypot(across, down))).square()
        meshes = (fit_mesh(pyramid, square, mirrored=mirrored) for mirrored in (False, True))
        found.append([np.column_stack([each.points, each.depths]) for each in meshes])
    return np.array(found)


def main() -> None:
    both = fits()
    direct, mirrored = both.mean(axis=0)
    mirror = linear_sum_assignment(np.square(direct[:, None] - mirrored).sum(axis=2))[1]
    meshes = (both[:, 0] + both[:, 1, mirror]) / 2
    shape = meshes.mean(axis=0)
    for _ in range(3):
        shape = np.mean([Pose.between(mesh, shape)(mesh) for mesh in meshes], axis=0)
        shape = (shape + shape[mirror] * (-1, 1, 1)) / 2
    left, right = shape[LIDS].mean(axis=1)
    shape = ((shape - (left + right) / 2) / np.linalg.norm(right - left)).round(4)
    parts = {"points": shape, "triangles": Delaunay(shape[:, :2]).simplices, "mirror": mirror}
    text = json.dumps({name: part.tolist() for name, part in parts.items()}, separators=(",", ":"))
    Path(__file__).with_name("mean_face.json").write_text(text + "\n")


if __name__ == "__main__":
    main()

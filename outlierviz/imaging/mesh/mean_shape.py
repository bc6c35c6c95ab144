"""The mean face in 3-D, and how a fitted mesh is turned and scaled against it.

Points are (x, y, z): across, down, and away from the camera.
"""

import json
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from outlierviz.core.app_folders import resource
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.eyes.landmarks import LIDS


@dataclass(frozen=True, eq=False)
class MeanShape:
    points: Floats
    """(468, 3), seen from the front. The eyes are 1 apart, on either side of the origin."""
    triangles: Integers
    """(t, 3) indices into `points`."""
    mirror: Integers
    """Each point's twin on the other side of the face."""


@cache
def mean_shape() -> MeanShape:
    """The bundled shape, which resources/models/build_mean_face.py makes."""
    parts = json.loads(resource("models/mean_face.json").read_bytes())
    return MeanShape(np.array(parts["points"]), np.array(parts["triangles"]), np.array(parts["mirror"]))


def eyes_of(points: Floats) -> Floats:
    """The middles of a mesh's two eyes, (2, 2)."""
    return np.asarray(points[LIDS, :2].mean(axis=1))


def triangle_areas(points: Floats) -> Floats:
    """Twice the area of each of a mesh's triangles as the camera sees it: negative if it faces away."""
    first, second, third = points[mean_shape().triangles.T, :2]
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    return np.asarray(ax * by - ay * bx)


@dataclass(frozen=True, eq=False)
class Pose:
    """A rotation, a scale and a move in 3-D."""

    rotation: Floats
    scale: float
    offset: Floats

    @classmethod
    def between(cls, source: Floats, target: Floats) -> "Pose":
        """The pose that takes one set of points closest to another, by Procrustes' method."""
        start, end = source.mean(axis=0), target.mean(axis=0)
        left, sizes, right = np.linalg.svd(np.einsum("ni,nj->ij", source - start, target - end))
        rotation, scale = left @ right, float(sizes.sum() / np.square(source - start).sum())
        return cls(rotation, scale, end - scale * start @ rotation)

    @classmethod
    def turned(cls, degrees: float) -> "Pose":
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return cls(np.array([(cos, 0, sin), (0, 1, 0), (-sin, 0, cos)]), 1.0, np.zeros(3))

    @property
    def turn(self) -> float:
        """The yaw in degrees. It is positive for a face that looks to the right of an upright picture."""
        return math.degrees(math.asin(np.clip(self.rotation[0, 2], -1, 1)))

    def __call__(self, points: Floats) -> Floats:
        return np.asarray(self.scale * points @ self.rotation + self.offset)

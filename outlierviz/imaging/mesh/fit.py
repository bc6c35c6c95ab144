"""Fitting a mesh to the face that has given eyes, and measuring its pose against the mean face.

Points are (x, y, z): across, down, and away from the camera.
"""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from outlierviz.core.files import resource
from outlierviz.core.types import Eyes, Floats, Integers
from outlierviz.imaging.eyes.detector import close_up
from outlierviz.imaging.eyes.landmarks import LIDS, Mesh, fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid, Square
from outlierviz.imaging.opencv import serial_opencv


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


LEAST_PRESENCE, SURE_PRESENCE = 1.0, 15.0
"""The network's logit below which no mesh fits, and below which it fits roughly. Clear faces pass 20."""
FARTHEST = 0.4
"""A mesh whose eyes are further than this from the given ones, in eye distances, is of something else."""

_SMOOTHING = 0.3  # The size of the details that are kept in a fit, in eye distances.
_GRIP = 0.15  # How far around it an eye pulls the mesh along, in eye distances.


@dataclass(frozen=True, eq=False)
class FaceMesh:
    """The 3-D shape of one face in one image.

    Parameters
    ----------
    points : (468, 3) array
        x and y in the image's pixels, and the depth in the same unit.
    presence : float
        The network's logit that the points are those of a face.
    """

    points: Floats
    presence: float

    @classmethod
    def by_eyes(cls, eyes: Eyes) -> "FaceMesh":
        """The mean shape, placed by two eyes: the stand-in for a face that no mesh fits."""
        (left, right), shape = (complex(*eye) for eye in eyes), mean_shape().points
        flat = (shape[:, 0] + 1j * shape[:, 1]) * (right - left) + (left + right) / 2
        return cls(np.column_stack([flat.real, flat.imag, shape[:, 2] * abs(right - left)]), -math.inf)

    @property
    def fitted(self) -> bool:
        return self.presence >= LEAST_PRESENCE

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(self.points.tobytes()).digest()

    @cached_property
    def pose(self) -> Pose:
        """Of the mean shape that fits it best. Its scale is the eye distance, were the face frontal."""
        return Pose.between(mean_shape().points, self.points)

    @property
    def turn(self) -> float:
        """The yaw in degrees, positive towards the right of the picture; NaN if no mesh fits."""
        return self.pose.turn if self.fitted else math.nan

    def suits(self, eyes: Eyes) -> bool:
        """Whether this is the mesh of the face that has these eyes."""
        gaps = np.linalg.norm(eyes_of(self.points) - eyes, axis=1)
        return bool(gaps.max() <= FARTHEST * self.pose.scale)

    def held_by(self, eyes: Eyes) -> "FaceMesh":
        """The mesh with its eyes pulled to these. The longer the pull, the more of the face follows."""
        if not self.fitted:
            return FaceMesh.by_eyes(eyes)
        own = eyes_of(self.points)
        pulls = eyes - own
        widths = np.hypot(_GRIP * self.pose.scale, 1.5 * np.linalg.norm(pulls, axis=1))
        weights = np.exp(-np.square(self.points[:, None, :2] - own).sum(axis=2) / (2 * widths**2))
        points = self.points.copy()
        points[:, :2] += weights / np.maximum(weights.sum(axis=1, keepdims=True), 1) @ pulls
        return replace(self, points=points)


@dataclass(frozen=True)
class SearchArea:
    """Where to look for a face: its eyes' place, coarsely rounded, so that nearby eyes share one fit."""

    centre: tuple[float, float]
    unit: float
    """About the eye distance."""
    angle: float

    @classmethod
    def around(cls, eyes: Eyes) -> "SearchArea":
        left, right = (complex(*eye) for eye in eyes)
        across = right - left
        unit = 2 ** (round(2 * math.log2(max(abs(across), 1))) / 2)
        steps = ((left + right) / 2 + 0.55j * across) / (unit / 2)
        angle = round(math.atan2(across.imag, across.real) / (math.pi / 6)) * math.pi / 6
        return cls((round(steps.real) * unit / 2, round(steps.imag) * unit / 2), unit, angle)


@cache
def _smoother() -> Floats:
    """The (468, 468) matrix of a Gaussian process's regression over the mean shape."""
    points = mean_shape().points
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2) / (2 * _SMOOTHING**2))
    return np.linalg.solve(kernel + 0.3 * np.eye(len(points)), kernel)


def fit_face(image: Floats, area: SearchArea) -> FaceMesh:
    """The mesh of the face in this area of a grey image. Its `fitted` says whether there is one."""
    square = Square(np.array(area.centre), 3 * area.unit, area.angle)
    with serial_opencv:
        pyramid = Pyramid(image)
        # A turned head brings its eyes together, so they alone would give too small a square.
        if face := close_up(pyramid, square):
            square = face.mesh_square
        square = fit_mesh(pyramid, square).square()
        return refined(pyramid, square, fit_mesh(pyramid, square))


def refined(pyramid: Pyramid, square: Square, direct: Mesh) -> FaceMesh:
    """The mean of a direct fit and a mirrored one in this square, without the jitter of single points."""
    shape = mean_shape()
    twin = fit_mesh(pyramid, replace(square, side=1.12 * square.side), mirrored=True)
    one, other = (np.column_stack([each.points, each.depths]) for each in (direct, twin))
    points = (one + other[shape.mirror]) / 2
    rigid = Pose.between(shape.points, points)(shape.points)
    # Rounded, so that no result depends on how many threads did the algebra.
    points = np.rint((rigid + np.einsum("nm,mi->ni", _smoother(), points - rigid)) * 64) / 64
    return FaceMesh(points, (direct.presence + twin.presence) / 2)

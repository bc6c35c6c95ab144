"""The views onto which faces are warped: the mean shape at a few turns, filling a crop."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from outlierviz.core.types import Floats, Size
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import Pose, eyes_of, mean_shape

STEP = 20
"""Degrees between views. The gallery is warped, and the method fitted, once for each view in use."""
MOST = 40

# The crop leaves out the mesh's rim, where the fit is least sure. These are in eye distances.
_AREA = 1.69 * 2.26
_MIDDLE = 0.34


def halfway(test: float, gallery: float) -> int:
    """The view in which to compare faces that have these two turns."""
    return max(-MOST, min(MOST, STEP * round((test + gallery) / 2 / STEP)))


def pixels_per_unit(size: Size) -> float:
    """The eye distance of the frontal view, in a crop of this size."""
    return math.sqrt(size[0] * size[1] / _AREA)


@lru_cache(maxsize=32)
def view_points(size: Size, turn: int) -> Floats:
    """The mean shape at a turn, (468, 3), in the pixels of a crop."""
    points = Pose.turned(turn)(mean_shape().points)
    middle = (points[:, 0].min() + points[:, 0].max()) / 2, _MIDDLE, 0
    centre = (size[1] - 1) / 2, (size[0] - 1) / 2, 0
    return np.asarray((points - middle) * pixels_per_unit(size) + np.array(centre))


@lru_cache(maxsize=64)
def turned(template: CropTemplate, turn: int | None) -> CropTemplate:
    """The template of crops that are warped to the view at this turn. None leaves two eyes to align them."""
    if template.parts:
        return CropTemplate.joining([turned(part, turn) for part in template.parts])
    if turn is None or template.fixed:
        return template
    left, right = ((x, y) for x, y in eyes_of(view_points(template.size, turn)).round(3).tolist())
    layout = template.layout or replace(template, colour=False)
    return replace(template, eyes=(left, right), layout=layout, face_only=False, turn=turn)

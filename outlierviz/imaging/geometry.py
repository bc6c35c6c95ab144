"""Crop templates, the similarity transform between a photo and its crop, and the r×c shifts.

Points are handled as complex numbers x + iy, in which a similarity transform is z → a·z + b.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from outlierviz.core.types import Eyes, Floats, Integers, Landmarks, Mask, Point, Size
from outlierviz.imaging.opencv import serial_opencv

DEFAULT_SIZE = (160, 120)
MAX_SIDE = 512
MAX_SHIFTS = 15

INNER_FACE = (2.1, 1.6)
"""The height and the width of the face without hair, ears and background, in distances between the eyes."""
INNER_FACE_DROP = 0.5
"""How far its centre is below the eyes, in the same unit."""


@dataclass(frozen=True)
class CropTemplate:
    """The crop that a method wants: its size, and where in it the eyes go.

    Parameters
    ----------
    size : (int, int)
        The height and the width, in pixels.
    eyes : ((float, float), (float, float))
        The (x, y) of each pupil in the crop. They need not be level.
    colour : bool, optional
        Whether crops are RGB, (H, W, 3), and not grey.
    layout : CropTemplate, optional
        The template in which covers and paint are laid out, if it is another. A method with a crop of its
        own then sees the same scarf as every other method.
    face_only : bool, optional
        Whether hair and background are to be left out, as `framed` describes.
    turn : int, optional
        If faces are warped by their mesh, the turn in degrees of the view that they are warped to.
    fixed : bool, optional
        Whether the method has placed the eyes itself, so that no mesh may warp its crops.
    landmarks : tuple, optional
        The places in the crop of the detector's five points. Where it sees the face, they align it.
    parts : tuple of CropTemplate, optional
        The templates of a blend's methods, if they differ. The other fields are then those of one of them.
    without : str, optional
        The word for a region that is left out of every crop.
    """

    size: Size
    eyes: Eyes
    colour: bool = False
    layout: "CropTemplate | None" = None
    face_only: bool = False
    turn: int | None = None
    fixed: bool = False
    landmarks: Landmarks = ()
    parts: "tuple[CropTemplate, ...]" = ()
    without: str | None = None

    @classmethod
    def standard(cls, size: Size = DEFAULT_SIZE) -> "CropTemplate":
        """The papers' template: level eyes, three eighths of the way down and 0.45 of the width apart."""
        height, width = size
        return cls(size, ((0.275 * width, 0.375 * height), (0.725 * width, 0.375 * height)))

    @classmethod
    def joining(cls, parts: "Sequence[CropTemplate]") -> "CropTemplate":
        """The template that cuts a crop for each of these."""
        if len(set(parts)) == 1:
            return parts[0]
        joint = replace(parts[0], parts=tuple(parts))
        return replace(parts[joint.shown], parts=joint.parts)

    @property
    def shown(self) -> int:
        """Which of the `parts` stands for them all: the first whose framing is the user's to choose."""
        return next((number for number, part in enumerate(self.parts) if not part.fixed), 0)

    @property
    def whole(self) -> "CropTemplate":
        """The template with no region left out."""
        return replace(self, without=None, layout=self.layout and self.layout.whole)

    def resized(self, size: Size | None) -> "CropTemplate":
        """The template with the eyes at the same fractions of another size."""
        if size is None or size == self.size:
            return self
        down, across = size[0] / self.size[0], size[1] / self.size[1]
        left, right = ((x * across, y * down) for x, y in self.eyes)
        return replace(self, size=size, eyes=(left, right))

    @property
    def framed(self) -> "CropTemplate":
        """The template by which crops are really cut. With `face_only`, it is zoomed in on the inner face.

        A method's own crop must keep its framing. It stays `face_only`, and the face's surroundings are
        painted over instead.
        """
        if not self.face_only or self.layout:
            return self
        (height, width), (left, right) = self.size, (complex(*eye) for eye in self.eyes)
        zoom = max(height / INNER_FACE[0], width / INNER_FACE[1]) / abs(right - left)
        if zoom <= 1:
            return replace(self, face_only=False)
        across = zoom * (right - left)
        between = complex(width - 1, height - 1) / 2 - 1j * INNER_FACE_DROP * across
        left, right = between - across / 2, between + across / 2
        eyes = (left.real, left.imag), (right.real, right.imag)
        return replace(self, eyes=eyes, layout=self, face_only=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a crop's array."""
        return (*self.size, 3) if self.colour else self.size

    @property
    def corners(self) -> Floats:
        """The crop's outline, (4, 2), clockwise from the top left."""
        height, width = self.size
        return np.asarray(np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5)


def ordered(eyes: Eyes, across: Point = (1, 0)) -> Eyes:
    """Put two eyes in the order in which an upright crop shows them, from left to right.

    Parameters
    ----------
    eyes : ((float, float), (float, float))
        The two points, in either order.
    across : (float, float), optional
        Roughly the direction from the first eye to the second. The default suits an upright face.

    Returns
    -------
    ((float, float), (float, float))
    """
    (a, b), (c, d) = eyes
    one, other = (float(a), float(b)), (float(c), float(d))
    ahead = (c - a) * across[0] + (d - b) * across[1]
    return (one, other) if ahead > 0 or (ahead == 0 and one < other) else (other, one)


def direction(eyes: Eyes) -> Point:
    """The step from the first eye to the second, which says how the face is turned in its photo."""
    return eyes[1][0] - eyes[0][0], eyes[1][1] - eyes[0][1]


def scale(template: CropTemplate, eyes: Eyes) -> float:
    """The number of photo pixels to one crop pixel."""
    return math.dist(*eyes) / math.dist(*template.eyes)


@lru_cache(maxsize=32)
def coarsest_reduction(template: CropTemplate, eyes: Eyes) -> int:
    """The largest power of two that still leaves one and a half photo pixels to a crop pixel."""
    reduction = 1
    while scale(template, eyes) >= 3 * reduction:
        reduction *= 2
    return reduction


@lru_cache
def shift_grid(shifts: Size, *, together: bool = False) -> tuple[Floats, Integers]:
    """The distinct eye movements of an r×c grid, and where each cell of the grid is among them.

    Parameters
    ----------
    shifts : (int, int)
        The rows and the columns of the grid, both odd.
    together : bool, optional
        Whether both eyes make each move, and not one at a time.

    Returns
    -------
    moves : (n, 2, 2) array
        The (dx, dy) of each eye in crop pixels. The shortest come first, so ties go to the least movement.
    cells : (2, r, c) array
        For each eye, indices into `moves`. The shape is (1, r, c) if the eyes move together.
    """
    dy, dx = (axis - side // 2 for axis, side in zip(np.indices(shifts), shifts, strict=True))
    who = np.array([[1, 1]] if together else [[1, 0], [0, 1]])
    every = who[:, None, None, :, None] * np.stack([dx, dy], axis=-1)[None, :, :, None, :]
    moves, cells = np.unique(every.reshape(-1, 4), axis=0, return_inverse=True)
    order = np.argsort((moves**2).sum(axis=1), kind="stable")
    moves, cells = moves[order].reshape(-1, 2, 2).astype(float), np.argsort(order)[cells].reshape(-1, *shifts)
    moves.flags.writeable = cells.flags.writeable = False  # Every caller gets the same two.
    return moves, cells


def to_photo(template: CropTemplate, eyes: Eyes, moves: Floats | None = None) -> Floats:
    """The similarity transform that takes the template's eyes to those of a photo.

    Parameters
    ----------
    template : CropTemplate
    eyes : ((float, float), (float, float))
        The eyes in the photo, in the template's order.
    moves : (n, 2, 2) array, optional
        Movements of the two eyes in crop pixels, as `shift_grid` gives them.

    Returns
    -------
    (2, 3) array
        The matrix from the crop to the photo. With `moves`, there is one for each: (n, 2, 3).
    """
    left, right = (complex(*eye) for eye in eyes)
    home, other = (complex(*eye) for eye in template.eyes)
    unit = (right - left) / (other - home)
    first, second = (0, 0) if moves is None else (unit * (moves[..., 0] + 1j * moves[..., 1])).T
    a = unit + (second - first) / (other - home)
    b = left + first - a * home
    entries = np.array([a.real, -a.imag, b.real, a.imag, a.real, b.imag]).T.copy()
    return entries.reshape(*entries.shape[:-1], 2, 3)


def transform(matrix: Floats, points: Floats) -> Floats:
    """Apply (..., 2, 3) matrices to (k, 2) points, giving (..., k, 2)."""
    return np.asarray(points @ matrix[..., :2].swapaxes(-1, -2) + matrix[..., None, :, 2])


def shrunk_size(size: Size, pixels: int) -> Size:
    """The size of the same shape with about this many pixels, and never more than it had."""
    factor = min(1.0, math.sqrt(pixels / (size[0] * size[1])))
    return round(size[0] * factor), round(size[1] * factor)


@serial_opencv
def shrink(image: Floats, size: Size) -> Floats:
    """Resize a grey or colour image to a (height, width) by averaging, which does not alias."""
    return np.asarray(cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA))


def filled(image: Floats, seen: Mask) -> Floats:
    """The image with a smooth blend of its seen pixels in place of the others, so that no edge is added."""
    weight = seen.astype(np.float32) if image.ndim == 2 else np.dstack([seen.astype(np.float32)] * 3)
    levels = [(image * weight, weight)]
    while min(levels[-1][0].shape[:2]) > 3:
        sums, weights = (np.asarray(cv2.pyrDown(each), np.float32) for each in levels[-1])
        levels.append((sums, weights))
    sums, weights = levels.pop()
    blend = sums / np.maximum(weights, 1e-6)
    for sums, weights in reversed(levels):
        blend = sums + (1 - weights) * cv2.resize(blend, sums.shape[1::-1])
    return np.asarray(blend.clip(0, 1), np.float32)

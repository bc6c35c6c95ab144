"""Better places for a test image's eyes, proposed without knowing who it shows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outlierviz.core.cache import cached
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import faces_in
from outlierviz.imaging.geometry import CropTemplate, shrink, shrunk_size, to_photo, transform
from outlierviz.imaging.kernels import normalise
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.blas import serial_blas

SHORTLIST = 3
"""The number of moves that the method itself gets to score."""

_PIXELS = 3000  # Of a sketch.
_REACH = 0.1  # The longest move along each axis, as a share of the crop's shorter side.
_WINDOW = (7, 7)


def _sketch(crop: Floats) -> Floats:
    """A small grey copy of a crop in which lighting hardly shows."""
    grey = crop.mean(axis=2) if crop.ndim == 3 else crop
    return normalise(shrink(grey, shrunk_size((grey.shape[0], grey.shape[1]), _PIXELS)), _WINDOW).clip(-2, 2)


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6), np.float32)


def _peak(before: float, at: float, after: float) -> float:
    """Where the parabola through three evenly spaced values is highest, in steps from the middle one."""
    bend = before - 2 * at + after
    return 0.5 * (before - after) / bend if bend < 0 else 0.0


@dataclass(frozen=True, eq=False)
class MoveFinder:
    """Slides a test crop over every gallery face at once, to shortlist moves of both eyes."""

    middles: Floats
    """(n, pixels): each gallery face's sketch, less a border of `reach`."""
    reach: int

    def moves(self, sample: Sample) -> list[Floats]:
        """The distinct (dx, dy), in crop pixels, that best line the sample up with some gallery face."""
        sketch, side = _sketch(sample.crop), 2 * self.reach + 1
        views = sliding_window_view(sketch, (len(sketch) - side + 1, sketch.shape[1] - side + 1))
        with serial_blas:
            fits = (self.middles @ _unit_rows(views.reshape(side * side, -1)).T).reshape(-1, side, side)
        step = np.divide(sample.template.size, sketch.shape)[::-1]
        found: list[Floats] = []
        for fit in fits[np.argsort(-fits.max(axis=(1, 2)), kind="stable")[: 4 * SHORTLIST]]:
            y, x = divmod(int(fit.argmax()), side)
            dx = _peak(*fit[y, x - 1 : x + 2]) if 0 < x < side - 1 else 0.0
            dy = _peak(*fit[y - 1 : y + 2, x]) if 0 < y < side - 1 else 0.0
            move = np.rint((np.array([x + dx, y + dy]) - self.reach) * step)
            if move.any() and all(abs(move - other).max() > 1 for other in found):
                found.append(move)
        return found[:SHORTLIST]


@cached(results=2)
def move_finder(gallery: Gallery) -> MoveFinder:
    reach = max(1, round(_REACH * min(shrunk_size(gallery.size, _PIXELS))))
    middles = [_sketch(face.crop)[reach:-reach, reach:-reach].ravel() for face in gallery.faces]
    return MoveFinder(_unit_rows(np.array(middles)), reach)


def moved_eyes(eyes: Eyes, template: CropTemplate, move: Floats) -> Eyes:
    """The eyes in the photo after both have moved by (dx, dy) crop pixels."""
    (x, y), (u, v) = transform(to_photo(template, eyes), np.add(template.eyes, move)).round(2).tolist()
    return (x, y), (u, v)


def refound_eyes(entry: Entry, near: Eyes) -> Eyes | None:
    """The eye finder's guess for the face that is nearest to some eyes; None if it sees no face."""
    guesses = (face.eyes for face in faces_in(entry))
    return min(guesses, key=lambda eyes: sum(map(math.dist, eyes, near)), default=None)

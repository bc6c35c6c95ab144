"""A set of the crop's pixels, chosen by a lasso on a face or in a scatter plot."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.types import Floats, Mask, Point

_RASTER = 1024
"""The side of the grid on which an outline is filled. It is finer than any lasso on the screen."""


@dataclass(frozen=True, eq=False)
class Selection:
    mask: Mask
    """Over the whole crop, at the resolution of the panel in which it was made."""

    @classmethod
    def within(cls, outline: Sequence[Point], x: Floats, y: Floats) -> "Selection":
        """The pixels whose (x, y) lie inside the outline, to a thousandth of its size. x and y broadcast."""
        points = np.array(outline)
        low = points.min(axis=0)
        step = np.maximum(points.max(axis=0) - low, 1e-9) / (_RASTER - 3)
        raster = np.zeros((_RASTER, _RASTER), np.uint8)
        cv2.fillPoly(raster, [np.rint((points - low) / step + 1).astype(np.int32)], 1)
        columns, rows = (
            np.rint((values - start) / size + 1).clip(0, _RASTER - 1).astype(np.intp)
            for values, start, size in zip((x, y), low, step, strict=True)
        )
        return cls(raster[rows, columns].astype(bool))

    def at(self, shape: tuple[int, ...]) -> Mask:
        """The mask at another panel's resolution."""
        if shape == self.mask.shape:
            return self.mask
        return np.asarray(
            cv2.resize(self.mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), bool
        )

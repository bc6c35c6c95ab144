"""The colours that the window and exported figures share. Red is kept for outliers."""

from functools import cache

import cv2
import numpy as np

from outlierviz.core.types import Integers

OUTLIER = "#e5352b"
A = "#2f83d6"
B = "#d98a00"
NEUTRAL = "#8a919c"
SERIES = (A, B, "#1f9e78", "#a067c9", "#3bb3c9", "#8c7a4e", "#d16ba5", "#6f7c8c")
"""For curves in turn. Beside candidates A and B, the others start from the third."""
ROLES = {"a": A, "b": B, "neutral": NEUTRAL, "outlier": OUTLIER}

OPACITY = 0.7
"""Of the red overlay, by default."""


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


@cache
def colour_map(name: str) -> Integers:
    """(256, 3) uint8 RGB for one of the panels' `Colours`. Diverging runs from B's hue up to A's."""
    levels = np.arange(256, dtype=np.uint8)
    if name == "grey":
        return np.stack([levels] * 3, axis=1)
    if name == "sequential":
        return np.asarray(cv2.applyColorMap(levels[None], cv2.COLORMAP_VIRIDIS)[0, :, ::-1], np.uint8).copy()
    # Straight lines in CIELAB, whose ends are equally dark.
    stops = np.array([(45, 20, 54), (72, 16, 62), (96, 0, 0), (72, -5, -32), (45, 4, -50)])
    lab = np.stack([np.interp(levels, np.linspace(0, 255, 5), axis) for axis in stops.T], axis=1)
    return np.asarray(255 * cv2.cvtColor(lab[None].astype(np.float32), cv2.COLOR_Lab2RGB)[0] + 0.5, np.uint8)

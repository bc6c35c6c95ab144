"""The outlier method's parameters. The defaults are the paper's settings."""

import math
from dataclasses import dataclass

from outlierviz.core.parameters import Choice, Number, Pair, Parameter, Parameterised
from outlierviz.core.types import Size


def _tenth(size: Size) -> Size:
    height, width = (max(3, math.ceil(side / 10) | 1) for side in size)
    return height, width


WINDOW = Parameter(
    "window",
    "Window",
    Pair(3, 101, odd=True, names=("M", "N")),
    None,
    "The M×N neighbourhood in which each pixel is normalised; by default a tenth of each side.",
    auto=_tenth,
)
THRESHOLD = Parameter(
    "threshold",
    "Threshold θ",
    Number(0, 10, 0.05, unit="σ", infinite=True),
    2.0,
    "Pixels that differ by more than this many σ are outliers; inf removes none.",
)
SHIFTS = Parameter(
    "shifts",
    "Shifts",
    Pair(1, 15, odd=True, names=("r", "c")),
    (5, 5),
    "The r×c grid of pixels over which each eye is tried; 0 or 1 for no shifts.",
)
PIXELS = Parameter(
    "pixels",
    "Pixels",
    Choice(("normalised", "raw")),
    "normalised",
    "Compare locally normalised pixels, or the grey levels as they are.",
)
SIGMA = Parameter(
    "sigma",
    "σ is of",
    Choice(("delta", "signed")),
    "delta",
    "Measure σ on the distance δ, or on the difference with its plus or minus sign, which makes it larger.",
    rare=True,
)
SHIFT_MODE = Parameter(
    "shift_mode",
    "Shift eyes",
    Choice(("each", "together")),
    "each",
    "Move one eye at a time, or both together, which tries half as many crops.",
    rare=True,
)


@dataclass(frozen=True)
class OutlierParameters(Parameterised):
    window: Size | None = WINDOW.field()
    threshold: float = THRESHOLD.field()
    shifts: Size = SHIFTS.field()
    pixels: str = PIXELS.field()
    sigma: str = SIGMA.field()
    shift_mode: str = SHIFT_MODE.field()

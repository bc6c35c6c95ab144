"""The public data sets that are recognised by their file names: AR and the Extended Yale B."""

import math
import re
from bisect import bisect

_AR = re.compile(r"([mw]-\d{3})-(0?[1-9]|1\d|2[0-6])\.\w+", re.IGNORECASE)
_YALE = re.compile(r"(yaleB\d\d)_P\d\dA([+-]\d{3})E([+-]\d\d)\.\w+")


def ar_number(filename: str) -> int | None:
    """Which of a person's 26 AR images this is."""
    match = _AR.fullmatch(filename)
    return int(match[2]) if match else None


def yale_angle(filename: str) -> float | None:
    """Degrees between the light and the camera's axis."""
    if not (match := _YALE.fullmatch(filename)):
        return None
    azimuth, elevation = (math.radians(int(match[group])) for group in (2, 3))
    return math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation)))


def yale_subset(angle: float) -> str:
    return f"subset {1 + bisect((12.5, 25.5, 52, 77.5), angle)}"

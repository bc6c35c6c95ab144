"""The public data sets that are recognised by their file names: AR and the Extended Yale B."""

import math
import re
from bisect import bisect
from dataclasses import dataclass

from outlierviz.core.types import Eyes, Size

_AR = re.compile(r"([mw]-\d{3})-(0?[1-9]|1\d|2[0-6])\.\w+", re.IGNORECASE)
_YALE = re.compile(r"yaleB\d\d_P(\d\d)A([+-]\d{3})E([+-]\d\d)\.\w+")
YALE_STRAY = re.compile(r"yaleB\d\d_P\d\d(_Ambient\.\w+|.*\.bad)")
"""Files that come with Yale B and are no test images."""

# The 13 images of one day, grouped as in the outlier paper's Table 2.
_AR_DAY = (
    "neutral",
    *["expression"] * 3,
    *["lighting"] * 3,
    "sunglasses",
    *["sunglasses and lighting"] * 2,
    "scarf",
    *["scarf and lighting"] * 2,
)
AR_CONDITIONS = dict(enumerate((*_AR_DAY, *(f"day 2 {each}" for each in _AR_DAY)), start=1))


@dataclass(frozen=True)
class KnownSet:
    title: str
    protocols: tuple[str, ...]
    """The protocols that were made for it. The first is its default."""
    size: Size
    """The size of its usual crops."""
    eyes: Eyes
    """Where the eyes are in those crops."""


AR = KnownSet("AR", ("ar-single", "ar-disguise"), (165, 120), ((31.0, 63.0), (88.0, 63.0)))
YALE_B = KnownSet("Yale B", ("yaleb", "yaleb-subset1"), (192, 168), ((36.0, 44.0), (131.0, 44.0)))


def ar_number(filename: str) -> int | None:
    """Which of a person's 26 AR images this is."""
    match = _AR.fullmatch(filename)
    return int(match[2]) if match else None


def yale_angle(filename: str) -> float | None:
    """Degrees between the light and the camera's axis."""
    if not (match := _YALE.fullmatch(filename)):
        return None
    azimuth, elevation = math.radians(int(match[2])), math.radians(int(match[3]))
    return math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation)))


def yale_pose(filename: str) -> int | None:
    """Which of Yale B's nine poses this is. Pose 0 is frontal."""
    match = _YALE.fullmatch(filename)
    return int(match[1]) if match else None


def yale_subset(angle: float, pose: int | None = 0) -> str:
    """The condition of a Yale B image: its subset of lightings, and its pose unless that is frontal."""
    subset = f"subset {1 + bisect((12.5, 25.5, 52, 77.5), angle)}"
    return f"pose {pose} {subset}" if pose else subset


def recognise(filename: str) -> tuple[KnownSet, str, str] | None:
    """The set, the person and the condition that a file's name tells."""
    if number := ar_number(filename):
        return AR, filename[:5], AR_CONDITIONS[number]
    if (angle := yale_angle(filename)) is not None:
        return YALE_B, filename[:7], yale_subset(angle, yale_pose(filename))
    return None


def known_set(filenames: list[str]) -> KnownSet | None:
    """The set that most of these files are from."""
    for known, pattern in ((AR, _AR), (YALE_B, _YALE)):
        if 2 * sum(bool(pattern.fullmatch(name)) for name in filenames) > len(filenames):
            return known
    return None

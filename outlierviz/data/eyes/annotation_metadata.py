"""What a row of an eye table says beside its eyes.

Version 1 of the table has a path, the eyes and their source. Version 2 adds three columns, which a row may
leave empty: `head_towards` says which way up the face lies, `placed_on` holds the fingerprint of its
picture, and `guess` repeats what the finder said, so that a correction by hand can be told from it.
"""

import math
import re
from contextlib import suppress
from typing import NamedTuple

from outlierviz.core.types import Eyes
from outlierviz.data.dataset import FOUND, PLACED, Entry
from outlierviz.data.eyes.fingerprint import fingerprint, is_fingerprint
from outlierviz.data.tables import ADDED_COLUMNS, CsvRow
from outlierviz.imaging.geometry import direction, ordered

LISTED, MANIFEST, EYES_FILE, SIDECAR = "listed", "manifest", "eyes file", "sidecar"
"""The sources of eyes whose rows name none. The last three live outside eyes.csv."""

_LABEL = re.compile(r"[^\W\d_][\w .-]*")
_ACROSS = {"up": (1, 0), "right": (0, 1), "down": (-1, 0), "left": (0, -1)}
"""For each side of the image that the top of the head may face, the direction from first eye to second."""
_ROUNDING = 0.011  # Pixels.


class Guess(NamedTuple):
    eyes: Eyes
    confidence: float
    several_faces: bool


def guess_in(row: CsvRow) -> Guess | None:
    with suppress(ValueError):
        left_x, left_y, right_x, right_y, confidence, several = map(float, row["guess"].split())
        if 0 <= confidence <= 1:
            return Guess(((left_x, left_y), (right_x, right_y)), confidence, several > 0)
    return None


def knows_its_turn(row: CsvRow) -> bool:
    return row["head_towards"].lower() in _ACROSS


def eyes_in(row: CsvRow) -> Eyes:
    """The row's eyes, in the order that makes the face upright if the row says how it lies."""
    across = _ACROSS.get(row["head_towards"].lower())
    return ordered(row.eyes(), across) if across else row.eyes()


def picture_in(row: CsvRow) -> str:
    """The fingerprint of the picture that the row's eyes belong to; empty if the row does not know."""
    return text if (text := row["placed_on"]) and is_fingerprint(text) else ""


def source_of(row: CsvRow, default: str = LISTED) -> str:
    """Where the row's eyes are from. A guess whose numbers someone has changed counts as placed."""
    label = row["source"].lower()
    guess = guess_in(row) if label == FOUND and row.has_eyes else None
    if guess and max(map(math.dist, eyes_in(row), guess.eyes)) > _ROUNDING:
        return PLACED
    return label if _LABEL.fullmatch(label) else default


def write_row(row: CsvRow, entry: Entry | None) -> None:
    """Put an entry's eyes into the row, with all that is known of them. None empties the row."""
    row.set_eyes(entry.eyes if entry else None, entry.source if entry else "")
    if entry is None or entry.eyes is None:
        for column in filter(row.__getitem__, ADDED_COLUMNS):
            row[column] = ""
        return
    x, y = direction(entry.eyes)
    row["head_towards"] = max(_ACROSS, key=lambda side: _ACROSS[side][0] * x + _ACROSS[side][1] * y)
    numbers = *entry.eyes[0], *entry.eyes[1], entry.confidence, int(entry.several_faces)
    row["guess"] = " ".join(map(str, numbers)) if entry.source == FOUND else ""
    row["placed_on"] = fingerprint(entry)

"""What a row of an eye table says beside its eyes: which picture they were placed on, and how.

A fingerprint is three words: the picture's size, the start of its file's SHA-256, and a 12×12 grey thumbnail
in base 64. Saving the picture again, in any format, keeps the size and the thumbnail. Replacing, mirroring,
turning or resizing it does not.

Version 1 of the table has a path, the eyes and their source. Version 2 adds three columns, which a row may
leave empty: `head_towards` says which way up the face lies, `placed_on` holds the fingerprint of its
picture, and `guess` repeats what the finder said, so that a correction by hand can be told from it.
"""

import base64
import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.cache import keep, recall
from outlierviz.data.dataset import FOUND, PLACED, Entry
from outlierviz.data.files import digest, stamp
from outlierviz.data.tables import ADDED_COLUMNS, CsvRow
from outlierviz.imaging.geometry import direction, ordered

EARLIER = "an earlier picture"
"""Stands for a picture that is gone, and of which no fingerprint was taken."""

_SIDE = 12
"""Part of the tables' format, so it cannot change."""
_FORM = re.compile(rf"(\d+x\d+) ([0-9a-f]{{12}}) ([A-Za-z0-9+/]{{{_SIDE**2 * 4 // 3}}})")
_TYPICAL, _LARGEST = 1.5, 6.0  # Grey levels by which saving again may change the thumbnail's pixels.
_MOST_REMEMBERED = 2**14
"""Fingerprints take a few hundred bytes each, so this is some megabytes."""

_taken: dict[tuple[object, ...], str] = {}
"""The fingerprints taken so far. They outlast their files, so eyes can follow a picture saved again."""


def is_fingerprint(text: str) -> bool:
    return text == EARLIER or _FORM.fullmatch(text) is not None


def _start(entry: Entry) -> str:
    checksum = str(entry.array.key[0]) if entry.array else digest(entry.path, entry.stamp)
    return f"{entry.size[1]}x{entry.size[0]} {checksum[:12]}"


def file_fingerprint(entry: Entry) -> str:
    """The first two words alone. They need no decoding, and fit only this very file."""
    with suppress(UserError):
        if entry.array or stamp(entry.path) == entry.stamp:
            return _start(entry)
    return EARLIER


def _thumbnail(entry: Entry) -> bytes:
    reduction = 1
    while min(entry.size) >= 32 * _SIDE * reduction:  # Leaves at least 16 pixels to one of the thumbnail.
        reduction *= 2
    photo = entry.pixels.read(reduction)
    pixels = np.asarray(Image.fromarray(photo.pixels).resize((_SIDE, _SIDE), Image.Resampling.BOX))
    return base64.b64encode(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8).tobytes())


def fingerprint(entry: Entry) -> str:
    """The fingerprint of the picture that the entry was read from; `EARLIER` if that is gone."""
    if known := _taken.get(key := entry.pixels.key):
        return known
    with suppress(UserError):
        if entry.array or stamp(entry.path) == entry.stamp:
            known = recall("fingerprints", entry).decode(errors="replace")
            if not is_fingerprint(known):
                known = f"{_start(entry)} {_thumbnail(entry).decode()}"
                keep("fingerprints", entry, known.encode())
            if len(_taken) >= _MOST_REMEMBERED:
                _taken.clear()
            _taken[key] = known
            return known
    return EARLIER


def remember(entry: Entry, stored: str) -> None:
    """Say which picture an entry from a saved result was read from. Its file may have changed since."""
    if _FORM.fullmatch(stored):
        _taken[entry.pixels.key] = stored


def _levels(thumbnail: str) -> Floats:
    levels = np.frombuffer(base64.b64decode(thumbnail), np.uint8).astype(float)
    return np.asarray(levels - levels.mean())


def shows(entry: Entry, stored: str) -> bool:
    """Whether the entry is the picture that has this fingerprint. The same file is not even decoded."""
    if not (then := _FORM.fullmatch(stored)):
        return stored != EARLIER and stored == file_fingerprint(entry)
    if then[1] != f"{entry.size[1]}x{entry.size[0]}":
        return False
    with suppress(UserError):
        if stored.startswith(_start(entry)):
            _taken.setdefault(entry.pixels.key, stored)
            return True
    if not (now := _FORM.fullmatch(fingerprint(entry))):
        return False
    # Brightness and contrast move no eye, so the two are first brought to the stronger contrast.
    pair = _levels(then[3]), _levels(now[3])
    contrast = max(levels.std() for levels in pair)
    first, second = (levels * contrast / max(levels.std(), 1e-6) for levels in pair)
    return bool((first - second).std() <= _TYPICAL and abs(first - second).max() <= _LARGEST)


def same_picture(old: Entry, new: Entry) -> bool:
    """Whether two entries for one file show the same picture, so that the eyes of one fit the other."""
    return old.pixels.key == new.pixels.key or shows(new, fingerprint(old))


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

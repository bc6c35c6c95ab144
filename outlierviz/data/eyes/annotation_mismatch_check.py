"""Checking written eyes against the faces, when they do not say which picture they were placed on."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Eyes, Floats
from outlierviz.core.user_cache_folder import keep_named, recall_named
from outlierviz.data.csv_table import CsvRow, CsvTable, fault
from outlierviz.data.dataset import FOUND, PLACED, Entry
from outlierviz.data.eyes.annotation_metadata import picture_in, source_of
from outlierviz.data.eyes.atypical_image_search import odd_pictures
from outlierviz.data.eyes.detections import faces_in
from outlierviz.data.file_scanning import stamp
from outlierviz.data.high_bit_depth import luma
from outlierviz.data.image_decoding import read_size
from outlierviz.imaging.aligned_samples import Photo
from outlierviz.imaging.eyes import VERSION
from outlierviz.imaging.eyes.annotation_check import EyeFit, fit_eyes
from outlierviz.imaging.geometry import direction, ordered

SAMPLE = 10
"""Images of a large table that are looked at."""
ALL_UP_TO = 64
"""Every image of a table of this many is looked at, in case one of them lies on its head."""

_FITS = 0.12  # Eye distances. Right eyes are about 0.04 from the mesh's, and 0.08 in deep shadow.
_SURE = 0.7  # The least confidence of a guess that is held against someone's eyes.
_FAR_OFF = ((8, 0.15), (3, 0.3), (1, math.inf))
"""For this many faces or more, the median error past which a table is refused even without a known cause."""
_MOVED = 0.25  # An old row that is this far from every face in a newer file was placed on another picture.
_LOWER = 0.08  # Of an image's height, below the table's usual eyes.
_SLACK = 2.0  # Seconds by which copying a folder may leave a photo newer than its table.

_MISREADINGS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "they seem to be in percent of the image's width and height": lambda eyes, size: eyes * size / 100,
    "both x seem to come before both y": lambda eyes, size: eyes.T,
    "each y seems to come before its x": lambda eyes, size: eyes[:, ::-1],
    "y seems to be counted from the bottom": lambda eyes, size: eyes * (1, -1) + (0, size[1] - 1),
    "they seem to be for mirror images": lambda eyes, size: eyes * (-1, 1) + (size[0] - 1, 0),
    "they seem to be for copies of half the size": lambda eyes, size: 2 * eyes + 0.5,
    "they seem to be for copies of a quarter of the size": lambda eyes, size: 4 * eyes + 1.5,
    "they seem to be for copies of twice the size": lambda eyes, size: eyes / 2 - 0.25,
}


def _grey_around(shown: Photo, eyes: Eyes) -> Photo:
    """The part of a display photo that a face with these eyes may fill, in grey."""
    inner = shown.inward(eyes)
    centre, reach = np.mean(inner, axis=0), 3.5 * math.dist(*inner) + 2
    (left, top), (right, bottom) = (centre - reach).clip(0).astype(int), (centre + reach).astype(int)
    pixels = luma(shown.pixels[top:bottom, left:right].astype(np.float32)) / np.float32(255)
    origin = shown.origin[0] + left * shown.reduction, shown.origin[1] + top * shown.reduction
    return replace(shown, pixels=pixels, origin=origin)


def fitted(entry: Entry, eyes: Eyes, shown: Photo | None = None) -> EyeFit:
    """How well eyes fit the entry's picture, and in which order they make its face upright.

    If the picture is on display already, `shown` saves decoding it again.
    """
    reduction = 1 << max(0, int(math.dist(*eyes) / 60).bit_length() - 1)
    with suppress(UserError):
        if not fault(eyes, entry.size):
            photo = _grey_around(shown, eyes) if shown else entry.pixels.read(reduction)
            fit = fit_eyes(photo.pixels, inner := photo.inward(eyes))
            return EyeFit(eyes if fit.eyes == inner else (eyes[1], eyes[0]), fit.error)
    return EyeFit(eyes, math.inf)


def upright(entry: Entry, eyes: Eyes, shown: Photo | None = None) -> Eyes:
    """Two eyes that someone gave in either order, in the order that makes the entry's face upright."""
    known = entry.eyes if entry.eyes and distance_to_faces(eyes, [entry.eyes]) < 0.5 else None
    return fitted(entry, ordered(eyes, direction(known)) if known else ordered(eyes), shown).eyes


def fits(entry: Entry, eyes: Eyes) -> bool:
    """Whether a clear face in the entry's picture has these eyes."""
    return fitted(entry, eyes).error <= _FITS


def _sure_faces(entry: Entry) -> list[Eyes]:
    with suppress(UserError):
        return [face.eyes for face in faces_in(entry) if face.confidence >= _SURE]
    return []


def distance_to_faces(eyes: Eyes | Floats, faces: Sequence[Eyes]) -> float:
    """The worse eye's error on the nearest face, in eye distances, with the eyes in either order."""
    pairs = ((order, face) for face in faces for order in (eyes, eyes[::-1]))
    return min((max(map(math.dist, *pair)) / math.dist(*pair[1]) for pair in pairs), default=math.inf)


def _misreading(judged: Sequence[tuple[Entry, list[Eyes]]]) -> str:
    """The mistake that explains the eyes, as a clause; empty if none of the usual ones does."""

    def error(mend: Callable[[Floats, Floats], Floats], entry: Entry, faces: list[Eyes]) -> float:
        eyes, size = np.array(entry.eyes), np.array(entry.size[::-1])
        return min(distance_to_faces(mend(order, size), faces) for order in (eyes, eyes[::-1]))

    errors = {text: median(error(mend, *each) for each in judged) for text, mend in _MISREADINGS.items()}
    return best if errors[best := min(errors, key=errors.__getitem__)] < _FITS * 2 / 3 else ""


def _refuse_if_misread(entries: Sequence[Entry], origin: str) -> None:
    """Run the whole finder on a few entries, and raise UserError if their eyes are not on the faces."""
    found = thread_map(_sure_faces, entries, label="Checking the eyes")
    judged = [(entry, faces) for entry, faces in zip(entries, found, strict=True) if faces]
    # A few rows of this program's own that differ from the finder's eyes are corrections.
    if len(judged) < (_FAR_OFF[0][0] if all(entry.source in (FOUND, PLACED) for entry in entries) else 1):
        return
    errors = [distance_to_faces(np.array(entry.eyes), faces) for entry, faces in judged]
    limit = next(limit for least, limit in _FAR_OFF if len(judged) >= least)
    cause = _misreading(judged) if median(errors) > _FITS else ""
    if median(errors) > limit or (cause and (len(judged) > 1 or errors[0] > _MOVED)):
        wrong = [entry.name for (entry, _), error in zip(judged, errors, strict=True) if error > _FITS]
        raise UserError(
            f"The eyes in {origin} miss the faces in {len(wrong)} of {len(judged)} images that were checked, "
            f"such as {wrong[0]}{': ' * bool(cause)}{cause}. Give x and y of each eye in pixels from the "
            "top left of the upright image. If they are right, have them trusted.",
            setting="trust",
        )


def _turned(entries: Sequence[Entry]) -> tuple[list[EyeFit], list[str]]:
    results = thread_map(lambda entry: fitted(entry, entry.eyes), entries)  # type: ignore[arg-type]
    return results, [
        entry.name for entry, fit in zip(entries, results, strict=True) if fit.eyes != entry.eyes
    ]


def _is_steep(entry: Entry) -> bool:
    x, y = direction(entry.eyes) if entry.eyes else (1, 0)
    return abs(y) > abs(x)


def _lowest(entries: Sequence[Entry]) -> list[Entry]:
    """The few images whose eyes lie unusually low, as those of a face on its head do."""
    depths = [(e.eyes[0][1] + e.eyes[1][1]) / (2 * e.size[0]) if e.eyes else 0 for e in entries]
    line = median(depths) + _LOWER
    low = sorted((at for at, depth in enumerate(depths) if depth > line), key=lambda at: -depths[at])
    return [entries[at] for at in low[:SAMPLE]]


def checked(entries: Sequence[Entry], origin: str, *, trust: bool) -> list[Entry]:
    """Check the eyes from one table or one kind of sidecar. Returns the entries whose two eyes had to swap.

    Raises UserError if a sample of the eyes is not on the faces, unless they are to be trusted. The outcome
    is kept, so the same eyes on the same files are checked only once.
    """
    spread = {int(len(entries) * (step * 0.618034 % 1)) for step in range(SAMPLE)}
    sample = list(entries) if len(entries) <= ALL_UP_TO else [entries[index] for index in sorted(spread)]
    steep = [entry for entry in entries if _is_steep(entry)]
    odd = [*_lowest(entries), *odd_pictures(entries)] if len(sample) < len(entries) else []
    facts = (
        VERSION,
        trust,
        len(entries),
        [(each.name, each.pixels.key, each.eyes) for each in (*sample, *steep, *odd)],
    )
    key = hashlib.sha256(ascii(facts).encode()).hexdigest()
    try:
        turned = set(json.loads(recall_named("eye-checks", key)))
    except (ValueError, TypeError):
        seen_fits, names = _turned(sample)
        if not trust and median(fit.error for fit in seen_fits) > _FITS:
            _refuse_if_misread(sample[:: max(1, len(sample) // SAMPLE)], origin)
        seen = {entry.name for entry in sample}
        names += _turned([entry for entry in odd if entry.name not in seen])[1]
        seen |= {entry.name for entry in odd}
        # One face on its head is reason to look at all of them.
        rest = entries if set(names) - {entry.name for entry in steep} else steep
        turned = {*names, *_turned([entry for entry in rest if entry.name not in seen])[1]}
        keep_named("eye-checks", key, json.dumps(sorted(turned)).encode())
    return [replace(each, eyes=each.eyes[::-1]) for each in entries if each.name in turned and each.eyes]


def _is_outdated(row: CsvRow) -> bool:
    with suppress(UserError):
        entry = Entry(path := Path(row.file), row.name, size=read_size(path), stamp=stamp(path))
        if fault(eyes := row.eyes(), entry.size):
            return True
        if source_of(row) == FOUND:
            return distance_to_faces(eyes, [face.eyes for face in faces_in(entry)]) > 0.01
        return _MOVED < distance_to_faces(eyes, _sure_faces(entry)) < math.inf
    return False


def outdated_rows(table: CsvTable) -> set[CsvRow]:
    """The rows without a fingerprint whose file is newer than the table, and now has its face elsewhere.

    A table of someone's own that is older than most of its files was copied with them, and has none.
    """
    rows = [row for row in table.rows if not picture_in(row)]
    try:
        written, folder = table.path.stat().st_mtime, str(table.folder)
    except OSError:
        return set()

    def is_newer(row: CsvRow) -> bool:
        try:
            lead = os.stat(os.path.join(folder, row.name)).st_mtime - written  # noqa: PTH116, PTH118 (far quicker)
        except (OSError, ValueError):
            return False
        return lead > 0 and row.has_eyes and (lead > _SLACK or source_of(row) == FOUND)

    newer = list(filter(is_newer, rows))
    if len(newer) > min(len(rows) / 2, ALL_UP_TO):
        newer = [row for row in newer if source_of(row) in (FOUND, PLACED)]
    verdicts = thread_map(_is_outdated, newer, label="Checking the eyes") if newer else []
    return {row for row, outdated in zip(newer, verdicts, strict=True) if outdated}

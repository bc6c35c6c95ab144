"""Checking written eyes against the faces, when they do not say which picture they were placed on.

Eyes miss their face if the mesh sees no face with them, and the finder is sure of one elsewhere. A face that
is too dark or too covered for both proves nothing.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.files import keep_named, recall_named
from outlierviz.core.text import plural, some
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.dataset import DOUBT, FOUND, PLACED, Entry
from outlierviz.data.eyes.detect import faces_in
from outlierviz.data.eyes.fingerprint import picture_in, source_of
from outlierviz.data.files import stamp
from outlierviz.data.images import luma, read_size
from outlierviz.data.tables import CsvRow, CsvTable, fault
from outlierviz.imaging.eyes import VERSION
from outlierviz.imaging.eyes.check import EyeFit, fit_eyes
from outlierviz.imaging.geometry import direction, ordered, shrink
from outlierviz.imaging.samples import Photo

GLANCED = 200
"""Images that are glanced at. Of more, those whose files have the most unusual lengths are."""
ODDEST = 4
"""Each of these costs a search for faces."""

_LARGEST = 2**17
"""In pixels. A larger image is slow to decode, and seldom all face."""
_SKETCH = (24, 16)
"""Enough rows to show the eyes, the nose and the mouth as bands."""
_GOLDEN_RATIO = 0.618034


def spread(entries: Sequence[Entry], count: int) -> list[Entry]:
    """About this many entries, in golden-ratio steps so that no regular order of conditions is missed."""
    indices = {int(len(entries) * (step * _GOLDEN_RATIO % 1)) for step in range(count)}
    return [entries[index] for index in sorted(indices)]


def _sketch(entry: Entry) -> Floats:
    """A unit vector of where the picture grows lighter or darker downwards, which light hardly changes."""
    grey = np.ones(_SKETCH, np.float32)
    with suppress(UserError):
        grey = shrink(entry.pixels.read(1).pixels, _SKETCH)
    slopes = np.diff(np.log(grey + 0.03), axis=0).ravel()
    slopes = np.tanh(slopes / (abs(slopes).mean() + 1e-6))
    return np.asarray(slopes / max(math.sqrt(np.square(slopes).sum()), 1e-6))


def _least_alike(entries: Sequence[Entry]) -> list[int]:
    lengths = [entry.stamp[0] for entry in entries]
    usual = median(lengths)
    # Files of one length come in golden-ratio steps.
    order = sorted(range(len(entries)), key=lambda at: (-abs(lengths[at] - usual), at * _GOLDEN_RATIO % 1))
    chosen = order[:GLANCED]
    sketches = np.array(thread_map(_sketch, [entries[at] for at in chosen]))
    likeness = np.einsum("ik,jk->ij", sketches, sketches)
    nearest = np.where(likeness > 0.999, 0, likeness).max(axis=1)  # Neither itself nor a copy counts.
    return [chosen[at] for at in np.argsort(nearest)[:ODDEST].tolist()]


def odd_pictures(entries: Sequence[Entry]) -> list[Entry]:
    """The small images that look least like any other. The choice is kept until a file changes."""
    small = [entry for entry in entries if math.prod(entry.size) <= _LARGEST]
    if not small:
        return []
    name = hashlib.sha256(ascii([(entry.name, entry.stamp) for entry in small]).encode()).hexdigest()
    on_file = not any(entry.array for entry in small)  # Nothing is kept of an image that is only in memory.
    with suppress(ValueError, TypeError, IndexError):
        return [small[at] for at in json.loads(recall_named("eye-checks", name) if on_file else "")]
    places = _least_alike(small)
    if on_file:
        keep_named("eye-checks", name, json.dumps(places).encode())
    return [small[at] for at in places]


ALL_UP_TO = 64
"""Every row of a table of this many is checked, which takes about half a second."""
SAMPLE = 10
"""Of a larger table, this many rows are checked from all over it, and as many whose eyes lie oddly."""

_FITS = 0.12
"""In eye distances. Right eyes are about 0.04 from the mesh's, and 0.08 in deep shadow."""
_MISSES = 0.25
"""In eye distances: further than a rough click, since an eye is about 0.45 wide."""
_MOST_NAMED = 12
"""Rows that fit in one line of the summary."""
_COPYING_TIME = 2.0
"""Seconds by which copying a folder may leave a photo newer than its table."""


def _grey_around(shown: Photo, eyes: Eyes) -> Photo:
    """The part of a display photo that a face with these eyes may fill, in grey."""
    inner = shown.inward(eyes)
    centre = np.mean(inner, axis=0)
    reach = 3.5 * math.dist(*inner) + 2  # Room for the mesh's view, whichever way up the face is.
    left, top = (centre - reach).clip(0).astype(int)
    right, bottom = (centre + reach).astype(int)
    pixels = luma(shown.pixels[top:bottom, left:right].astype(np.float32)) / np.float32(255)
    origin = shown.origin[0] + left * shown.reduction, shown.origin[1] + top * shown.reduction
    return replace(shown, pixels=pixels, origin=origin)


def fitted(entry: Entry, eyes: Eyes, shown: Photo | None = None) -> EyeFit:
    """How well eyes fit the entry's picture, and in which order they make its face upright.

    If the picture is on display already, `shown` saves decoding it again.
    """
    if fault(eyes, entry.size):
        return EyeFit(eyes, math.inf)
    reduction = 1
    while math.dist(*eyes) >= 120 * reduction:  # The mesh has no use for more pixels between the eyes.
        reduction *= 2
    try:
        photo = _grey_around(shown, eyes) if shown else entry.pixels.read(reduction)
    except UserError:
        return EyeFit(eyes, math.inf)
    inner = photo.inward(eyes)
    fit = fit_eyes(photo.pixels, inner)
    return EyeFit(eyes if fit.eyes == inner else (eyes[1], eyes[0]), fit.error)


def upright(entry: Entry, eyes: Eyes, shown: Photo | None = None) -> Eyes:
    """Two eyes that someone gave in either order, in the order that makes the entry's face upright."""
    if entry.eyes and distance_to_faces(eyes, [entry.eyes]) < 0.5:  # The same face, whose turn is known.
        return fitted(entry, ordered(eyes, direction(entry.eyes)), shown).eyes
    return fitted(entry, ordered(eyes), shown).eyes


def fits(entry: Entry, eyes: Eyes) -> bool:
    """Whether a clear face in the entry's picture has these eyes."""
    return fitted(entry, eyes).error <= _FITS


def distance_to_faces(eyes: Eyes, faces: Sequence[Eyes]) -> float:
    """The worse eye's error on the nearest face, in eye distances, with the eyes in either order."""
    errors = (
        max(map(math.dist, order, face)) / math.dist(*face) for face in faces for order in (eyes, eyes[::-1])
    )
    return min(errors, default=math.inf)


def _distance_to_sure_faces(entry: Entry, eyes: Eyes) -> float:
    """Infinite if the finder is sure of no face."""
    try:
        return distance_to_faces(eyes, [face.eyes for face in faces_in(entry) if face.confidence >= DOUBT])
    except UserError:
        return math.inf


class _Look(NamedTuple):
    """What one image says of its written eyes. If it shows no clear face, all three are false."""

    swapped: bool
    """The face is upright only with the eyes in the other order."""
    hits: bool
    misses: bool


def _look(entry: Entry, *, trust: bool) -> _Look:
    assert entry.eyes
    fit = fitted(entry, entry.eyes)
    swapped = fit.eyes != entry.eyes
    if trust or fit.error <= _FITS:
        return _Look(swapped, hits=True, misses=False)
    distance = _distance_to_sure_faces(entry, entry.eyes)
    return _Look(swapped, hits=distance <= _MISSES, misses=_MISSES < distance < math.inf)


def _first_to_check(entries: Sequence[Entry]) -> list[Entry]:
    """All of a small table. Of a large one, some from all over it, and the odd ones in place or in looks."""
    if len(entries) <= ALL_UP_TO:
        return list(entries)
    places = np.array([np.divide(entry.eyes or (), entry.size[::-1]).ravel() for entry in entries])
    oddness = np.linalg.norm(places - np.median(places, axis=0), axis=1)
    oddly_placed = [entries[index] for index in np.argsort(-oddness, kind="stable")[:SAMPLE]]
    return list(dict.fromkeys([*spread(entries, SAMPLE), *oddly_placed, *odd_pictures(entries)]))


def _mostly_miss(looks: Sequence[_Look]) -> bool:
    """Whether the table as a whole is wrong. One or two rows may have met only a bystander's face."""
    misses = sum(look.misses for look in looks)
    return misses > max(2, sum(look.hits for look in looks))


def _looks(entries: Sequence[Entry], *, trust: bool) -> dict[str, _Look]:
    """A look at the first images to check, and at all the others if one of those is amiss.

    The outcome is kept, so the same eyes on the same files are checked only once.
    """
    facts = VERSION, trust, [(entry.name, entry.pixels.key, entry.eyes) for entry in entries]
    key = hashlib.sha256(ascii(facts).encode()).hexdigest()
    with suppress(ValueError, TypeError, AttributeError):
        return {name: _Look(*look) for name, look in json.loads(recall_named("eye-checks", key)).items()}

    def look_at(chosen: Sequence[Entry]) -> dict[str, _Look]:
        found = thread_map(partial(_look, trust=trust), chosen, label="Checking the eyes")
        return {entry.name: look for entry, look in zip(chosen, found, strict=True)}

    looks = look_at(_first_to_check(entries))
    usual_rows = [looks[entry.name] for entry in spread(entries, SAMPLE)]  # The odd ones miss more often.
    if any(look.swapped or look.misses for look in looks.values()) and not _mostly_miss(usual_rows):
        looks |= look_at([entry for entry in entries if entry.name not in looks])
    keep_named("eye-checks", key, json.dumps(looks).encode())
    return looks


def checked(entries: Sequence[Entry], origin: str, *, trust: bool) -> tuple[list[Entry], str]:
    """Check the eyes from one table or one kind of sidecar.

    Returns the entries whose two eyes had to swap, and a note that names those that miss their faces. Raises
    UserError if most do, unless the rows are this program's own, which someone may have placed on purpose.
    """
    looks = _looks(entries, trust=trust)
    seen = [entry for entry in entries if entry.name in looks]
    swapped = [
        replace(entry, eyes=entry.eyes[::-1]) for entry in seen if looks[entry.name].swapped and entry.eyes
    ]
    missed = [entry.name for entry in seen if looks[entry.name].misses]
    if not missed:
        return swapped, ""
    share = f"{len(missed):,} of the {plural(len(seen), 'image')} checked"
    finding = f"The eyes in {origin} miss the faces in {share}: {some(missed, _MOST_NAMED)}."
    if _mostly_miss(list(looks.values())) and any(entry.source not in (FOUND, PLACED) for entry in entries):
        raise UserError(
            f"{finding} Give x and y of each eye in pixels from the top left of the upright image. "
            "If they are right, have them trusted.",
            setting="trust",
        )
    return swapped, f"{finding} Correct them there or in the Eyes tab."


def _is_outdated(row: CsvRow) -> bool:
    path = Path(row.file)
    try:
        entry = Entry(path, row.name, size=read_size(path), stamp=stamp(path))
        eyes = row.eyes()
        if fault(eyes, entry.size):
            return True
        if source_of(row) == FOUND:  # On the same picture, the finder would repeat its guess.
            return distance_to_faces(eyes, [face.eyes for face in faces_in(entry)]) > 0.01
    except UserError:
        return False
    return _MISSES < _distance_to_sure_faces(entry, eyes) < math.inf


def _modified(path: Path) -> float:
    """NaN for a file that is not there, which is then neither newer nor older than any other."""
    try:
        return path.stat().st_mtime
    except (OSError, ValueError):
        return math.nan


def outdated_rows(table: CsvTable) -> set[CsvRow]:
    """The rows without a fingerprint whose file is newer than the table, and now has its face elsewhere.

    A table of someone's own that is older than most of its files was copied with them, and has none.
    """
    rows = [row for row in table.rows if not picture_in(row)]
    written = _modified(table.path)
    newer = []
    for row in rows:
        lead = _modified(Path(row.file)) - written
        if lead > 0 and row.has_eyes and (lead > _COPYING_TIME or source_of(row) == FOUND):
            newer.append(row)
    if len(newer) > min(len(rows) / 2, ALL_UP_TO):
        newer = [row for row in newer if source_of(row) in (FOUND, PLACED)]
    verdicts = thread_map(_is_outdated, newer, label="Checking the eyes") if newer else []
    return {row for row, outdated in zip(newer, verdicts, strict=True) if outdated}

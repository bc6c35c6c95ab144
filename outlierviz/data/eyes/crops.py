"""Telling aligned crops from photos, and giving every image its eyes accordingly.

Images of one size are judged together. They are crops if the faces in a sample of them fill the frame and
have their eyes in one place. The judgement ignores the few eyes that a user has placed, so that placing one
moves no other.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Eyes, Size
from outlierviz.data.dataset import DOUBT, FOUND, MODEL_LABELLED, NOMINAL, PLACED, Entry
from outlierviz.data.eyes.check import odd_pictures, spread
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.public_sets import known_set, recognise
from outlierviz.imaging.geometry import DEFAULT_SIZE, MAX_SIDE, CropTemplate

SAMPLE = 24
"""Images looked at, of each size and role. Of up to twice as many, all are."""
_FEWEST = 3
"""Fewer faces cannot show that their eyes are in one place."""
_TIGHT = 0.3
"""The least share of a crop's width between the eyes. A passport photo has about 0.2."""
_SCATTER = 0.09
"""In eye distances. The median scatter is 0.04 on Yale B's crops, and 0.2 on the demo's unaligned ones."""
_ASTRAY = 0.4
"""In eye distances, about the width of an eye: a face that is further from the usual place is no crop's."""
_SMALLER = 0.7
"""A face below this share of the usual size is in a photo. A head turned by 45° would keep that much."""
_SMALL = 256
"""The longest side of what may pass for a crop with no face to show for it. Few networks take more."""
_LEAST_SIDE = 16
"""Smaller crops are enlarged, to leave the methods' windows some room."""


@dataclass(frozen=True)
class _Crops:
    """The finding that the images of one size are crops."""

    template: CropTemplate
    why: str
    photos: frozenset[str] = frozenset()
    """The names of those among them that are not."""


def _off(eyes: Eyes, usual: Eyes) -> float:
    return max(map(math.dist, eyes, usual)) / math.dist(*usual)


def _same_shape(size: Size, other: Size) -> bool:
    return math.isclose(size[0] * other[1], size[1] * other[0], rel_tol=0.02)


def _looked_at(entries: Sequence[Entry]) -> list[Entry]:
    bare = [replace(entry, eyes=None, source="") for entry in entries]
    return thread_map(guessed, bare, label="Looking for faces")


def _sample(entries: Sequence[Entry]) -> list[Entry]:
    """Some of each role."""
    chosen = []
    for role in ("", "gallery", "probe"):
        in_role = [entry for entry in entries if entry.role == role]
        chosen += in_role if len(in_role) <= 2 * SAMPLE else spread(in_role, SAMPLE)
    return chosen


def _is_photo(seen: Entry, usual: Eyes) -> bool:
    if seen.eyes is None:
        return False
    smaller = math.dist(*seen.eyes) < _SMALLER * math.dist(*usual)
    return smaller or (seen.confidence > DOUBT and _off(seen.eyes, usual) > _ASTRAY)


def _photos_among(entries: Sequence[Entry], usual: Eyes) -> frozenset[str]:
    """One photo in the sample, or among the images that differ most, is reason to look at every image."""
    sample = _sample(entries)
    odd = odd_pictures(entries) if len(sample) < len(entries) else []
    if not any(_is_photo(seen, usual) for seen in _looked_at([*sample, *odd])):
        return frozenset()
    return frozenset(seen.name for seen in _looked_at(entries) if _is_photo(seen, usual))


def _usual_eyes(faces: Sequence[Eyes], size: Size) -> Eyes | None:
    """Where the eyes are, if most faces fill the frame and have them in one place."""
    tight = [eyes for eyes in faces if math.dist(*eyes) >= _TIGHT * size[1]]
    if len(tight) < max(_FEWEST, len(faces) / 2):
        return None
    (left_x, left_y), (right_x, right_y) = np.median(tight, axis=0).round(1).tolist()
    usual, standard = ((left_x, left_y), (right_x, right_y)), CropTemplate.standard(size).eyes
    if np.median([_off(eyes, usual) for eyes in tight]) > _SCATTER:
        return None
    return standard if _off(usual, standard) <= _SCATTER else usual


def _judge(group: Sequence[Entry], *, leading: bool, main: CropTemplate | None) -> _Crops | None:
    """Whether images of one size are crops. `main` is the template of the gallery's crops, if it has any."""
    size = group[0].size
    known = known_set([entry.path.name for entry in group])
    if known and _same_shape(size, known.size) and size[0] <= 2 * known.size[0]:
        template = CropTemplate(known.size, known.eyes).resized(size)
        others = [entry for entry in group if not recognise(entry.path.name)]
        return _Crops(
            template,
            f"they have the names and shape of {known.title}'s",
            _photos_among(others, template.eyes),
        )
    listed = sum(entry.given and entry.source != PLACED for entry in group)
    if len(group) < _FEWEST or 2 * listed >= len(group) or all(entry.given for entry in group):
        return None
    seen = _looked_at(_sample(group))
    faces = [entry.eyes for entry in seen if entry.eyes]
    if usual := _usual_eyes(faces, size):
        why = f"in a sample of {len(seen)} the faces fill the frame and have their eyes in one place"
        return _Crops(CropTemplate(size, usual), why, _photos_among(group, usual))
    like_main = main is not None and _same_shape(size, main.size)
    # Where the finder mostly fails, as under heavy cover, its few guesses are too rough to agree.
    close = all(math.dist(*eyes) >= 0.8 * _TIGHT * size[1] for eyes in faces)
    few_found = len(faces) < max(_FEWEST, len(seen) / 2)
    crop_shaped = max(size) <= _SMALL and size[1] <= 1.1 * size[0]
    if few_found and close and crop_shaped and (leading or like_main):
        template = main.resized(size) if main and like_main else CropTemplate.standard(size)
        return _Crops(template, "they are small and of one size, though too few faces were found to be sure")
    return None


def _as_they_are(group: Sequence[Entry], main: CropTemplate | None) -> _Crops:
    size, known = group[0].size, known_set([entry.path.name for entry in group])
    if known and _same_shape(size, known.size):
        main = CropTemplate(known.size, known.eyes)
    return _Crops((main or CropTemplate.standard(size)).resized(size), "that was asked for")


def _crops_of(entry: Entry, findings: dict[Size, _Crops]) -> _Crops | None:
    """The finding by which the entry is a crop, if it is one."""
    return crops if (crops := findings.get(entry.size)) and entry.name not in crops.photos else None


def _is_mixed(entries: Sequence[Entry], findings: dict[Size, _Crops]) -> bool:
    """Whether crops will be compared with photos often enough to matter. A few stray photos are not."""
    crops = [entry for entry in entries if _crops_of(entry, findings)]
    photos = [entry for entry in entries if not _crops_of(entry, findings)]
    if not (crops and photos):
        return False
    by_role = {entry.role for entry in photos}.isdisjoint(entry.role for entry in crops)
    people = len({entry.person for entry in entries})
    # A photo for every other person, or one image in twenty, is more than a stray.
    many_photos = len(photos) >= max(2, min(people / 2, len(entries) / 20))
    return by_role or many_photos


def _as_photo(crop: Entry) -> Entry:
    """A crop with the eyes that are found in it, unless they are doubtful."""
    seen = guessed(replace(crop, eyes=None, source=""))
    return seen if seen.eyes and seen.confidence >= DOUBT else crop


def _within_limits(template: CropTemplate) -> CropTemplate:
    height, width = template.size
    factor = max(DEFAULT_SIZE) / max(template.size) if max(template.size) > MAX_SIDE else 1
    return template.resized(
        (max(_LEAST_SIDE, round(height * factor)), max(_LEAST_SIDE, round(width * factor)))
    )


def _findings(entries: Sequence[Entry], align: str) -> tuple[dict[Size, _Crops], CropTemplate | None]:
    """The sizes that are crops; and their template, if those of the gallery's commonest size are."""
    groups: dict[Size, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.size, []).append(entry)
    base = Counter(entry.size for entry in entries if entry.role != "probe")
    findings, main = {}, None
    for rank, size in enumerate(sorted(groups, key=lambda size: -base[size])):
        leading = rank == 0 and (align == "none" or 2 * base[size] >= base.total())
        group = groups[size]
        crops = _as_they_are(group, main) if align == "none" else _judge(group, leading=leading, main=main)
        if crops:
            findings[size] = crops
            main = crops.template if leading else main
    return findings, main


def _notes(entries: Sequence[Entry], findings: dict[Size, _Crops], template: CropTemplate) -> list[str]:
    crops = Counter(entry.size for entry in entries if entry.source == NOMINAL)
    notes = [
        f"Taken as aligned crops: {count:,} of size {size[0]}×{size[1]}, because {findings[size].why}."
        for size, count in crops.most_common(2)
    ]
    if len(crops) > 2:
        notes.append(f"So were the images of {len(crops) - 2} other sizes.")
    if set(crops) - {template.size}:
        notes.append(f"Crops of other sizes are brought to {template.size[0]}×{template.size[1]}.")
    if found := sum(entry.source == FOUND and bool(_crops_of(entry, findings)) for entry in entries):
        notes.append(f"Crops that are compared with photos are aligned by the eyes found in them: {found}.")
    if photos := sum(not (entry.given or entry.problem or _crops_of(entry, findings)) for entry in entries):
        notes.append(f"Taken as photos, in which the eyes are looked for: {photos:,}.")
    return notes


def aligned(
    entries: Sequence[Entry], align: str, *, rough: bool = False
) -> tuple[list[Entry], CropTemplate, list[str]]:
    """The entries with nominal or guessed eyes wherever none were given; the crop; and what was decided."""
    if align not in ("auto", "eyes", "none"):
        raise UserError(f"There is no alignment {align!r}: use auto, eyes or none.", setting="align")
    usable = [entry for entry in entries if not entry.problem]
    findings, main = ({}, None) if align == "eyes" else _findings(usable, align)
    done, photos = {}, []
    for entry in usable:
        if entry.given and not (align == "none" and entry.source == MODEL_LABELLED):
            continue
        if crops := _crops_of(entry, findings):
            done[entry.name] = replace(entry, eyes=crops.template.eyes, source=NOMINAL)
        else:
            photos.append(entry)
    found = thread_map(partial(guessed, rough=rough), photos, label="Finding eyes")
    done |= {entry.name: entry for entry in found}
    # Nominal eyes are only roughly where the finder's are, which is harmless until the two kinds meet.
    # The public sets' crops were aligned by their pupils, so they need no finder.
    nominal = [entry for entry in done.values() if entry.source == NOMINAL]
    if align == "auto" and _is_mixed(usable, findings):
        inexact = [entry for entry in nominal if not recognise(entry.path.name)]
        done |= {entry.name: entry for entry in thread_map(_as_photo, inexact, label="Finding eyes")}
    result = [done.get(entry.name, entry) for entry in entries]
    template = _within_limits(main) if main else CropTemplate.standard()
    return result, template, _notes(result, findings, template)

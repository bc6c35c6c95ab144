"""Who is who in a folder: the one rule, which `choose_reading` carries out.

1. The names give some readings, the plainest first (see `data.readings`).
2. A sample of the faces is compared, to find the pairs that almost surely show one face.
3. The plainest reading stands unless those pairs contradict it. Failing to see a likeness is no
   contradiction, since a turn, a cover or a hard light hides it.
4. If they do, a reading that they bear out and that nothing contradicts is taken. Otherwise the user is
   asked, as they are if two readings are equally plain and the faces prefer neither.
5. Where those pairs cannot rule a rival out, as with `rome/1.jpg` and `oslo/1.jpg` in two poses, a few
   faces get a close look. If it favours the rival, the user is asked: it is too unsure to overrule a name.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.core.types import Mask
from outlierviz.data.dataset import Entry
from outlierviz.data.names import CAMERA, Reading, are_no_people
from outlierviz.data.readings import Readings
from outlierviz.matching.likeness import BEYOND_LOOK_ALIKES, SAME_FACE, SAME_PICTURE, close_likeness, likeness

VERSION = 8
"""Raise this when the rule changes, so that remembered verdicts are not used."""

SAMPLE = 96
"""Faces that are compared: some hundred pairs under one name, for a tenth of a second."""
SAMPLE_OF_PHOTOS = 32
"""The same for images above a megapixel, which are slow to decode."""

_FEWEST_PAIRS = 3
"""One or two sure pairs may be look-alikes."""
_OFTEN = 0.1
"""The share of sure pairs that shows one person: far above what strangers reach in the hardest case."""
_LEAN = _OFTEN / 2
"""A lead in that share that settles a tie between names, though it would not overturn them."""
_FAR_MORE = 4
"""How many times as often one reading's pairs must be sure as another's, for luck not to explain it."""
_MANY_FACES = 0.25
"""The share of faces with a double under another name that no few misfiled photos explain."""
_FEW_PHOTOS = 12
"""So few images under the only name are hardly a data set whose labels are missing."""
_LIKE_STRANGERS = 0.6
"""The chance that a pair is more alike than two strangers is 0.5 for strangers, and 0.7 in press photos."""

_CLOSE_NAMES = 5
"""A close look takes an image for each of so many names under either reading: at most 25 faces."""
_CLOSE_RIVALS = 3
"""How many rivals get a close look, which needs a mesh for each face. The simplest patterns come first."""
_CLOSE_LEAN = 0.04
"""A lead in the close likeness that luck seldom gives. Across London's poses, one person leads by 0.1."""


@dataclass(frozen=True)
class Verdict:
    pattern: str | None = None
    """The pattern of the reading that was taken, if that is not the plainest."""
    doubt: str = ""
    """What the user should know, although the data open."""


def _sample(entries: Sequence[Entry], reading: Reading) -> list[int]:
    """The indices of the first few usable images of the first names, those with several images foremost.

    They are neighbours, since one person under two names is mostly under neighbouring ones.
    """
    groups: dict[str, dict[Path, int]] = defaultdict(dict)
    for index, (entry, person) in enumerate(zip(entries, reading.people, strict=False)):
        if person and entry.eyes and not entry.problem:
            groups[person].setdefault(entry.path, index)
    large = sum(entry.size[0] * entry.size[1] > 2**20 for entry in entries)
    size = SAMPLE_OF_PHOTOS if large > SAMPLE_OF_PHOTOS else SAMPLE
    per_name = max(4, size // max(1, len(groups)))
    ordered = sorted(groups.values(), key=lambda group: len(group) == 1)
    return [index for group in ordered for index in list(group.values())[:per_name]][:size]


class _Pairs:
    """Every pair of different pictures in a sample. A mask chooses some of them."""

    def __init__(self, entries: Sequence[Entry], sample: Sequence[int]) -> None:
        self._entries = tuple(entries[index] for index in sample)
        matrix = likeness(self._entries)
        rows, columns = np.nonzero(np.triu(matrix < SAME_PICTURE, 1))
        self._places = rows, columns
        self.faces = len(sample)
        self.first, self.second = np.take(sample, rows), np.take(sample, columns)
        self.likeness = matrix[rows, columns]
        self.sure = self.likeness > SAME_FACE

    def joined_by(self, reading: Reading) -> Mask:
        """The pairs that a reading takes for one person."""
        people = np.array([person or "" for person in reading.people], object)
        return np.asarray((people[self.first] == people[self.second]) & (people[self.first] != ""))

    def sure_share(self, chosen: Mask) -> float:
        return float(self.sure[chosen].mean()) if chosen.any() else 0.0

    def often_sure(self, chosen: Mask) -> bool:
        return int(self.sure[chosen].sum()) >= _FEWEST_PAIRS and self.sure_share(chosen) >= _OFTEN

    def like_strangers(self, chosen: Mask, strangers: Mask) -> bool:
        if not strangers.any():
            return True
        beaten = np.searchsorted(np.sort(self.likeness[strangers]), self.likeness[chosen])
        return bool(beaten.mean() / strangers.sum() < _LIKE_STRANGERS)

    def close_lead(self, chosen: Mask, others: Mask) -> float:
        """How much more alike the chosen pairs are than the others, at a close look. NaN if unknown."""
        if not (chosen.any() and others.any()):
            return math.nan
        values = np.ma.masked_invalid(close_likeness(self._entries)[self._places])
        return float(np.ma.filled(values[chosen].mean() - values[others].mean(), math.nan))


def _divides(pairs: _Pairs, rival: Reading, reading: Reading) -> bool:
    """Whether each of the rival's people lies within one of the reading's."""
    return not (pairs.joined_by(rival) & ~pairs.joined_by(reading)).any()


def _mostly_divides(pairs: _Pairs, rival: Reading, reading: Reading) -> bool:
    """The same, but for a few photos, which may be misfiled."""
    by_rival = pairs.joined_by(rival)
    return bool(2 * (by_rival & ~pairs.joined_by(reading)).sum() <= by_rival.sum())


def _could_hold_people(whole: Reading, parts: Reading) -> bool:
    """Whether each name has more parts than there are names. Fewer are likelier one person's sittings."""
    return len(parts.names) / len(whole.names) > len(whole.names)


def _contradicts(pairs: _Pairs, rival: Reading, reading: Reading) -> bool:
    """Whether the faces clearly side with the rival, on the pairs about which the two readings disagree."""
    by_rival, by_reading = pairs.joined_by(rival), pairs.joined_by(reading)
    only_rival, only_reading = by_rival & ~by_reading, by_reading & ~by_rival
    divides = _divides(pairs, rival, reading)
    evidence = by_rival if divides else only_rival  # A rival that only divides has no pairs of its own.
    if not pairs.often_sure(evidence):
        return False
    if pairs.sure_share(evidence) < _FAR_MORE * pairs.sure_share(only_reading):
        return False
    if not divides:
        return True
    if not (only_reading.any() and _could_hold_people(reading, rival)):
        return False
    return pairs.like_strangers(only_reading, strangers=~by_reading)


def _prefers(pairs: _Pairs, reading: Reading, rival: Reading) -> bool:
    """Whether the faces at least lean towards a reading."""
    by_reading, by_rival = pairs.joined_by(reading), pairs.joined_by(rival)
    lead = pairs.sure_share(by_reading & ~by_rival) - pairs.sure_share(by_rival & ~by_reading)
    return lead >= _LEAN or _contradicts(pairs, reading, rival)


def _images_by_names(
    entries: Sequence[Entry], rival: Reading, reading: Reading
) -> dict[tuple[str, str], list[int]]:
    """The indices of the usable images, by their name in the reading and their name in the rival."""
    images = defaultdict(list)
    for index, (entry, name, rival_name) in enumerate(
        zip(entries, reading.people, rival.people, strict=False)
    ):
        if name and rival_name and entry.eyes and not entry.problem:
            images[name, rival_name].append(index)
    return images


def _rivals_lead(entries: Sequence[Entry], rival: Reading, reading: Reading) -> float:
    """How much more alike a rival's people are than a reading's, where they group the images crosswise."""
    images = _images_by_names(entries, rival, reading)
    names = dict(Counter(name for name, _ in images).most_common(_CLOSE_NAMES))
    rival_names = dict(Counter(other for name, other in images if name in names).most_common(_CLOSE_NAMES))
    sample = [group[0] for (name, other), group in images.items() if name in names and other in rival_names]
    if not sample:
        return math.nan
    pairs = _Pairs(entries, sample)
    return pairs.close_lead(pairs.joined_by(rival), pairs.joined_by(reading))


def _holds_strangers(entries: Sequence[Entry], rival: Reading, reading: Reading) -> bool:
    """Whether the parts into which a rival divides a name are people, as in `Monday/1-01.jpg`."""
    parts_by_name = defaultdict(list)
    for (name, _), group in _images_by_names(entries, rival, reading).items():
        if len(group) > 1:  # A lone image may be a stray, such as an album's cover.
            parts_by_name[name].append(group[:2])
    most_divided = sorted(parts_by_name.values(), key=len, reverse=True)[:2]
    sample = [index for parts in most_divided for part in parts[:_CLOSE_NAMES] for index in part]
    if not sample:
        return False
    pairs = _Pairs(entries, sample)
    same_part, same_name = pairs.joined_by(rival), pairs.joined_by(reading)
    gain_from_part = pairs.close_lead(same_name & same_part, same_name & ~same_part)
    gain_from_name = pairs.close_lead(same_name & ~same_part, ~same_name & ~same_part)
    # With one person's sittings, the name adds about as much likeness as the sitting, or more.
    return gain_from_part >= _CLOSE_LEAN and gain_from_name < gain_from_part / 2


def _offer(readings: Readings, reading: Reading) -> str:
    return f"'{readings.pattern_for(reading)}' for {some(reading.names, 3)}"


def _question(readings: Readings, choices: Sequence[Reading]) -> UserError:
    offers = ", or ".join(_offer(readings, choice) for choice in choices)
    return UserError(
        f"{readings.data.given}: it is unclear which part of names such as {readings.data.entries[0].name} "
        f"is the person, and the faces do not tell. Use the pattern {offers}.",
        setting="person_pattern",
    )


def _require_few_doubles(pairs: _Pairs, readings: Readings, entries: Sequence[Entry]) -> None:
    """Stop if many faces are under more than one name, and no other reading explains that."""
    surest = pairs.likeness > BEYOND_LOOK_ALIKES
    doubles = surest & ~pairs.joined_by(readings.plainest)
    faces = np.union1d(pairs.first[doubles], pairs.second[doubles])
    most_sure_pairs = 2 * doubles.sum() > surest.sum()
    if most_sure_pairs and doubles.sum() >= _FEWEST_PAIRS and len(faces) >= _MANY_FACES * pairs.faces:
        clearest = np.where(doubles, pairs.likeness, 0).argmax()
        raise UserError(
            f"{readings.data.given}: the faces do not bear out the names. Many faces are under more than one "
            f"name, as in {entries[pairs.first[clearest]].name} and {entries[pairs.second[clearest]].name}. "
            "Give a manifest (a table of path,person) or a pattern that says who is who, or trust the names.",
            setting="trust",
        )


def _doubt(pairs: _Pairs, readings: Readings, rivals: Sequence[Reading]) -> str:
    """What there is to say against the plainest reading, although it stands."""
    plainest = readings.plainest
    one_name = len(plainest.names) == 1 and pairs.faces > _FEW_PHOTOS
    if one_name and not pairs.often_sure(pairs.joined_by(plainest)):
        return (
            f"The faces cannot confirm that all are of {plainest.names[0]}. If they are of several people, "
            "give a manifest (a table of path,person)."
        )
    doubles = pairs.sure & ~pairs.joined_by(plainest)
    shared_faces = Counter(
        (plainest.people[first], plainest.people[second])
        for first, second in zip(pairs.first[doubles], pairs.second[doubles], strict=True)
    )
    for (one, other), count in shared_faces.most_common(1):
        if count >= _FEWEST_PAIRS:
            return f"{one} and {other} look like one person."
    for rival in rivals:
        named_by_camera = all(CAMERA.match(name) for name in rival.names)
        if not named_by_camera and not _prefers(pairs, plainest, rival):
            return (
                "The faces are too few or too unlike to confirm that these are people's names: "
                f"{some(plainest.names, 3)}. If they are not, use the pattern {_offer(readings, rival)}."
            )
    return ""


def choose_reading(readings: Readings, entries: Sequence[Entry]) -> Verdict:
    """Apply the rule to guessed names. Raises UserError if the user has to say who is who."""
    plainest = readings.plainest
    sample = _sample(entries, plainest)
    if not sample:
        return Verdict()
    pairs = _Pairs(entries, sample)
    rivals = readings.rivals()

    if challengers := [rival for rival in rivals if _contradicts(pairs, rival, plainest)]:
        for challenger in challengers:
            # One face in two poses is as unlike as two faces, so the faces alone cannot divide people.
            unsafe = len(plainest.names) > 1 and _divides(pairs, challenger, plainest)
            if not unsafe and not any(_contradicts(pairs, other, challenger) for other in rivals):
                return Verdict(pattern=challenger.pattern)
        raise _question(readings, [plainest, *challengers])

    # A rival that only joins the plainest reading's people is a matter for the sure pairs alone.
    rivals = [
        rival for rival in rivals if not (are_no_people(rival.names) or _divides(pairs, plainest, rival))
    ]
    unsettled = [rival for rival in rivals if not _contradicts(pairs, plainest, rival)]
    for rival in unsettled[:_CLOSE_RIVALS]:
        if _mostly_divides(pairs, rival, plainest):
            favoured = _holds_strangers(entries, rival, plainest)
        else:
            lead = _rivals_lead(entries, rival, plainest)
            favoured = lead >= _CLOSE_LEAN
            if lead <= -_CLOSE_LEAN:
                rivals.remove(rival)
        if favoured:
            raise _question(readings, [plainest, rival])

    equals = [readings.by(pattern) for pattern in plainest.equals]
    undecided = [
        equal
        for equal in equals
        if not (_prefers(pairs, plainest, equal) or _rivals_lead(entries, equal, plainest) <= -_CLOSE_LEAN)
    ]
    if undecided:
        raise _question(readings, [plainest, *undecided])

    _require_few_doubles(pairs, readings, entries)
    return Verdict(doubt=_doubt(pairs, readings, rivals))

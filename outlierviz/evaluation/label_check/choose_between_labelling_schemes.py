"""Settling which of several readings of the names is right, where the quick likeness may be mistaken.

The form of the names says which rivals deserve a close look at the faces. If that look cannot choose between
two readings whose form is equally plausible, the user has to.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text_formatting import some
from outlierviz.core.types import Floats
from outlierviz.data.dataset import NOMINAL
from outlierviz.data.discovery.fallback_name_patterns import plainest_pattern
from outlierviz.data.discovery.filename_parsing import share_of
from outlierviz.data.discovery.label_assignment import Readings
from outlierviz.data.discovery.non_person_words import NUMBERED_PERSON
from outlierviz.evaluation.label_check.class_separation import Grouping, separation
from outlierviz.evaluation.label_check.quick_face_similarity import FaceComparer, shading
from outlierviz.evaluation.label_check.slow_face_similarity import close_likeness, differ_in_turn

SAMPLE = 24
"""Images that are looked at closely for each rival."""
_MOST_RIVALS = 4
_CONDITIONS = 12
"""More names than this are seldom poses, places or days."""

_CONFIRMED, _OUTDONE = -0.04, 0.075
"""Bounds on a rival's lead in the close likeness. Clear faces of one person lead strangers by 0.1 to 0.5."""
_BY_LIGHT = 0.25
"""The most likeness that a shared light or cover adds."""

_MANY_CROPS = 200
"""Without a look at the faces, this many crops open far sooner than a close look takes."""

_CODE, _NUMBER, _WORD, _PERSON = range(4)
"""The forms of a name, from the least like a person's to the most."""
_FORMS = (
    (_PERSON, NUMBERED_PERSON),
    (_WORD, re.compile(r"\D{2,}")),
    (_NUMBER, re.compile(r"\D*\d+\D*|\D")),
)


def _form(grouping: Grouping) -> int:
    return next((form for form, names in _FORMS if share_of(names, grouping.groups) > 0.5), _CODE)


def _by_folders(grouping: Grouping) -> bool:
    reading = grouping.reading
    return "/" in reading.pattern if reading.pattern else reading.origin == "the folders"


def _cross(one: Grouping, other: Grouping) -> bool:
    return not (one.is_within(other) or other.is_within(one))


def _telling_sample(one: Grouping, other: Grouping) -> tuple[int, ...]:
    """Some images, each with a companion under the first reading only, the second only, and both."""
    named = np.flatnonzero((one.numbers >= 0) & (other.numbers >= 0))
    if len(named) <= SAMPLE:
        return tuple(named.tolist())
    chance, chosen = random.Random(0), dict[int, None]()
    for index in chance.sample(named.tolist(), min(len(named), 20 * SAMPLE)):
        first, second = (each.numbers[named] == each.numbers[index] for each in (one, other))
        if (first != second).any():
            kinds = first & ~second, second & ~first, first & second & (named != index)
            companions = (chance.choice(named[kind].tolist()) for kind in kinds if kind.any())
            chosen |= dict.fromkeys([index, *companions])
        if len(chosen) >= SAMPLE:
            break
    return tuple(chosen)


def _exceeds(inside: Floats, outside: Floats, least: float, errors: float = 1.7) -> bool:
    chance, found = separation(inside, outside)
    return chance >= least and found >= errors


@dataclass(frozen=True, eq=False)
class _Duel:
    """The likeness of a sample's pairs, by which of two readings takes them for one person."""

    held: Floats
    rival: Floats
    both: Floats
    neither: Floats

    @property
    def lead(self) -> float:
        """How much more alike the rival's pairs are than the held reading's."""
        return float(self.rival.mean() - self.held.mean()) if len(self.rival) and len(self.held) else 0.0

    def joins(self, joined: Floats) -> bool:
        """Whether the pairs that only the coarser of two nested readings joins show one person."""
        if not _exceeds(joined, self.neither, 0.8, 2.5):
            return False
        return not len(self.both) or 2 * joined.mean() > self.both.mean() + self.neither.mean()

    def parts(self, joined: Floats) -> bool:
        """Whether those pairs are as unlike as strangers."""
        if not _exceeds(self.both, joined, 0.85, 2.5):
            return False
        chance = separation(joined, self.neither)[0]
        return chance < 0.65 or (
            chance < 0.8 and 4 * joined.mean() < self.both.mean() + 3 * self.neither.mean()
        )


class ReadingContest:
    """The readings of one data set. `first` is the likeliest by the names alone."""

    def __init__(
        self, readings: Readings, first: Grouping, others: Sequence[Grouping], faces: FaceComparer
    ) -> None:
        self.readings, self.first, self.others, self.faces = readings, first, others, faces
        self.unconfirmed = False
        """Whether a reading has stood by the form of its names alone, though the faces were asked."""
        self.crops = sum(entry.source == NOMINAL for entry in faces.entries) > _MANY_CROPS
        self._likeness = cache(lambda sample: close_likeness([faces.entries[index] for index in sample]))

    def _is_first(self, grouping: Grouping) -> bool:
        return grouping.is_within(self.first) and self.first.is_within(grouping)

    def _is_ordinary(self, grouping: Grouping) -> bool:
        """Whether this is a folder for each person, with no other level of folders as likely."""
        return _by_folders(self.first) and not self.first.reading.unclear and self._is_first(grouping)

    def _favoured(self, one: Grouping, other: Grouping) -> bool:
        """Whether the form of the names makes one reading far more plausible than the other."""
        if self._is_ordinary(one) or self._is_ordinary(other):
            return self._is_ordinary(one)
        if self.first.reading.unclear and _by_folders(one) != _by_folders(other):
            return _by_folders(one)
        many = len(one) > max(_CONDITIONS, 3 * len(other))
        return many or (_form(one) > _form(other) and (_form(one) != _WORD or self._is_first(one)))

    def _deserves_a_look(self, rival: Grouping, held: Grouping) -> bool:
        if len(rival) < 2 or rival.singles or (rival.is_within(held) and held.is_within(rival)):
            return False
        if self._is_first(rival):
            return _cross(rival, held) and not self._favoured(held, rival)
        if _form(rival) == _CODE or (_form(held) == _PERSON and not held.singles):
            return False
        if held.is_within(rival):
            return not self.crops and _form(rival) >= _WORD and 1.5 <= len(held) / len(rival) <= _CONDITIONS
        few = len(held) <= _CONDITIONS and not self.crops
        return few or (_cross(rival, held) and not self._favoured(held, rival))

    def _duel(self, held: Grouping, rival: Grouping, *, close: bool = True) -> _Duel:
        sample = _telling_sample(held, rival)
        pairs, place = self.faces.pairs(sample), {index: at for at, index in enumerate(sample)}
        if not len(pairs.first):
            return _Duel(*np.zeros((4, 0)))
        rows, columns = ([place[index] for index in end.tolist()] for end in (pairs.first, pairs.second))
        likeness = self._likeness(sample)[rows, columns] if close else pairs.distinctive
        one, other = (each.numbers[pairs.first] == each.numbers[pairs.second] for each in (held, rival))
        kinds = one & ~other, other & ~one, one & other, ~one & ~other
        return _Duel(*(likeness[kind & np.isfinite(likeness)] for kind in kinds))

    def _surely_better(self, one: Grouping, other: Grouping) -> bool:
        """Whether the pairs that surely show one face are many under one reading, and rare under the other.

        Under hard light most of a person's pairs are unlike, but strangers are never this much alike.
        """
        pairs = self.faces.pairs(one.sample(2 * SAMPLE) + other.sample(2 * SAMPLE))
        own, others = (each.numbers[pairs.first] == each.numbers[pairs.second] for each in (one, other))
        return int(pairs.sure[own & ~others].sum()) >= 4 * (1 + int(pairs.sure[others & ~own].sum()))

    def _is_outdone(self, held: Grouping, rival: Grouping, lead: float) -> bool:
        """Whether the rival's lead puts the names in question, though the pairs are too few to overturn them.

        One hard light makes strangers alike, so the reading whose groups each have one is marked down.
        """
        sample = list(_telling_sample(held, rival))
        lights = np.array([shading(self.faces.entries[index]) for index in sample])
        gaps, (own, other) = (
            abs(lights[:, None] - lights),
            (each.numbers[sample, None] == each.numbers[sample] for each in (held, rival)),
        )
        if not ((own & ~other).any() and (other & ~own).any()):
            return False
        mixed = gaps[own & ~other].mean() - gaps[other & ~own].mean()
        lead -= _BY_LIGHT * np.clip(mixed, -1, 1)
        self.unconfirmed |= bool(lead > _CONFIRMED)
        return bool(lead > _OUTDONE)

    def _preferred(self, held: Grouping, rival: Grouping) -> Grouping | None:
        """The reading that the faces, and failing them the names, prefer. None if nothing does."""
        if _cross(held, rival) and self._surely_better(held, rival):
            return held
        duel = self._duel(held, rival)
        if not _cross(held, rival):
            wins = duel.joins(duel.rival) if held.is_within(rival) else duel.parts(duel.held)
            return rival if wins else held
        if self._favoured(rival, held):
            held, rival, duel = rival, held, replace(duel, held=duel.rival, rival=duel.held)
        if self._favoured(held, rival):
            # A shared pose or light makes a likeness too, so it takes much to overturn the names.
            if _exceeds(duel.rival, duel.held, 0.85, 2.2):
                return rival
            leaning = _exceeds(duel.rival, duel.held, 0.8) and not self._is_ordinary(held)
            return None if leaning or self._is_outdone(held, rival, duel.lead) else held
        if _exceeds(duel.held, duel.rival, 0.7 if self._is_first(held) else 0.8):
            return held
        wins = _exceeds(duel.rival, duel.held, 0.7 if self._is_first(rival) else 0.8)
        return rival if wins or self._surely_better(rival, held) else None

    def _may_mislead(self, held: Grouping, rival: Grouping) -> bool:
        """Whether the quick likeness sees something in the rival too, or may be following the pose."""
        quick, glanced = self._duel(held, rival, close=False), _telling_sample(held, rival)[: SAMPLE // 3]
        return _exceeds(quick.rival, quick.neither, 0.6, 1.0) or differ_in_turn(
            [self.faces.entries[index] for index in glanced]
        )

    def winner(self, held: Grouping, *, sound: bool) -> Grouping:
        """The reading that holds, given the quick likeness's choice and whether that was clear.

        Raises UserError if two readings remain.
        """
        rivals = [each for each in self.others if self._deserves_a_look(each, held)]
        rivals.sort(key=lambda each: (not self._is_first(each), not _cross(each, held), -_form(each)))
        if not rivals or (sound and not self._may_mislead(held, rivals[0])):
            return held
        tied: list[Grouping] = []
        for rival in rivals[:_MOST_RIVALS]:
            if (preferred := self._preferred(held, rival)) is None:
                tied.append(rival)
            elif preferred is rival:
                held, tied = rival, [each for each in tied if self._preferred(rival, each) is None]
        if tied:
            raise self._question([held, *tied])
        return self.first if self._is_first(held) and not self.first.reading.unclear else held

    def _question(self, tied: Sequence[Grouping]) -> UserError:
        paths, ways = [entry.name for entry in self.readings.data.entries], []
        for each in tied:
            twins = (other for other in self.others if other.is_within(each) and each.is_within(other))
            if pattern := each.reading.pattern or next((other.reading.pattern for other in twins), None):
                ways.append(f"'{plainest_pattern(paths, pattern)}' for {some(list(each.groups), 3)}")
        return UserError(
            f"{self.readings.data.given}: it is unclear which part of names such as {paths[0]} is the "
            f"person, and the faces do not tell. Use the pattern {', or '.join(ways)}.",
            setting="person_pattern",
        )

"""The faces check the names: a reading of who is who is kept, replaced by a better one, or refused.

Failing to see a likeness proves nothing, since hard data show little. So the likeliest reading stands unless
the faces speak against it: by showing one face under several names, or several faces under one.
Where the quick likeness leaves a rival reading in doubt, `choose_between_labelling_schemes` looks closer.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from outlierviz.core.errors import UserError
from outlierviz.core.text_formatting import some
from outlierviz.data.dataset import Entry
from outlierviz.data.discovery.filename_parsing import WORD_BEFORE_NUMBER
from outlierviz.data.discovery.label_assignment import Readings
from outlierviz.data.discovery.non_person_words import NUMBERED_IMAGE, NUMBERED_PERSON
from outlierviz.evaluation.label_check.choose_between_labelling_schemes import ReadingContest
from outlierviz.evaluation.label_check.class_separation import Grouping, separation
from outlierviz.evaluation.label_check.quick_face_similarity import FaceComparer, Pairs
from outlierviz.evaluation.label_check.slow_face_similarity import close_likeness

VERSION = 4
"""Raise this when the check changes, so that remembered verdicts are not used."""
SAMPLE, SAMPLE_OF_PHOTOS = 96, 32
"""Images that are looked at for the likeliest reading: of small images, and of those above a megapixel."""
_TIGHT = 0.06
"""The share of sure pairs within a name that shows a person. Within a pose or a lighting it is far lower."""
_FEW = 12
"""So few images under one name are taken for one person, however unlike they are."""
_STRAYS = 0.15
"""A reading is contradicted if this share of a sample has its face under another name too."""
_CLOSE_PAIRS, _STRANGERS_GAP = 6, 0.1
"""The pairs of each kind in a close look, and the least likeness by which one person leads strangers."""
_ONE_PERSON, _ONE_NAMED_PERSON = 0.5, 0.33
"""The median correlation that shows images to be of one person, with serial numbers and without."""

_MEND = "Give a manifest (a table of path,person) or a pattern that says who is who, or trust the names."


@dataclass(frozen=True)
class Verdict:
    pattern: str | None = None
    """The pattern of the reading that holds, if that is not the likeliest one."""
    doubt: str = ""


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What the pairs of one sample say of one reading."""

    grouping: Grouping
    pairs: Pairs

    @cached_property
    def named(self) -> NDArray[np.bool_]:
        numbers = self.grouping.numbers
        return np.asarray((numbers[self.pairs.first] >= 0) & (numbers[self.pairs.second] >= 0))

    @cached_property
    def same(self) -> NDArray[np.bool_]:
        numbers = self.grouping.numbers
        return np.asarray(self.named & (numbers[self.pairs.first] == numbers[self.pairs.second]))

    @property
    def strays(self) -> NDArray[np.bool_]:
        """The pairs that show one face under two names."""
        return self.pairs.sure & self.named & ~self.same

    @property
    def stray_share(self) -> float:
        return self.pairs.images(self.strays) / max(1, self.pairs.images())

    @property
    def contradicted(self) -> bool:
        return self.stray_share >= _STRAYS and int(self.strays.sum()) >= 2

    @property
    def separation(self) -> tuple[float, float]:
        return separation(self.pairs.distinctive[self.same], self.pairs.distinctive[~self.same])

    @property
    def recall(self) -> float:
        """The share of the sure pairs that have one name."""
        return float(self.same[self.pairs.sure].mean()) if self.pairs.sure.any() else 0.0

    @property
    def precision(self) -> float:
        """The share of the pairs with one name that are sure."""
        return float(self.pairs.sure[self.same].mean()) if self.same.any() else 0.0

    @property
    def borne_out(self) -> bool:
        """Whether images of one name resemble each other more than others do, beyond what chance explains."""
        chance, errors = self.separation
        alike = (chance >= 0.85 and errors >= 1.9) or (chance >= 0.65 and errors >= 3)
        sure = self.recall >= 0.9 and self.pairs.images(self.pairs.sure) >= max(
            4, _STRAYS * self.pairs.images()
        )
        return (alike or sure) and (
            not self.strays.any() or self.recall >= 0.6 or self.stray_share < _STRAYS / 2
        )


def _is_sound(evidence: _Evidence) -> bool:
    """Whether the quick likeness clearly follows a reading that is not known to be one of several."""
    return evidence.separation[0] >= 0.85 and evidence.borne_out and not evidence.grouping.reading.unclear


def _replaces(new: _Evidence, old: _Evidence) -> bool:
    """Whether the faces of one sample prefer another reading to the likeliest."""
    if not new.borne_out:
        return False
    if old.grouping.reading.unclear or len(old.grouping) == 1:
        return True
    likeness, neither = new.pairs.distinctive, ~new.same & ~old.same
    joined, parted = likeness[new.same & ~old.same], likeness[old.same & ~new.same]
    if new.grouping.is_within(old.grouping):
        # A few folders that each hold several people: within a folder, those people are as unlike as any.
        if not (len(parted) and neither.any() and len(old.grouping) <= min(10, len(new.grouping) / 1.5)):
            return False
        floor = likeness[neither].mean()
        unlike = parted.mean() - floor < 0.35 * (likeness[new.same].mean() - floor)
        linked = new.pairs.sure[old.same & ~new.same].mean() > 0.25 * new.precision
        return bool(not linked and (unlike or new.precision >= _TIGHT))
    alike = separation(joined, likeness[neither])[0]
    if old.contradicted and new.stray_share < old.stray_share / 2:
        return alike >= 0.75 or old.grouping.singles
    if old.grouping.is_within(new.grouping):
        return alike >= 0.9 and (old.grouping.singles or new.recall > old.recall + 0.2)
    outnumbers = len(new.grouping) > len(old.grouping)
    return outnumbers and alike >= 0.85 and separation(parted, likeness[neither])[0] < alike - 0.2


def _best(rivals: Sequence[_Evidence]) -> _Evidence | None:
    """The reading that keeps sure pairs together in the smallest groups, or that has the most people."""
    if len(rivals) == 1:
        return rivals[0]
    if (most := max(each.recall for each in rivals)) >= 0.6:
        return max((each for each in rivals if each.recall >= most - 0.1), key=lambda each: each.precision)
    clearest = max(rivals, key=lambda each: each.separation[0])
    crossing = (each for each in rivals if not each.grouping.is_within(clearest.grouping))
    return clearest if all(len(each.grouping) <= len(clearest.grouping) for each in crossing) else None


class _NameCheck:
    def __init__(self, readings: Readings, entries: Sequence[Entry]) -> None:
        self.readings, self.entries, self.faces = readings, entries, FaceComparer(entries)
        files: dict[Path, int] = {}
        for index, entry in enumerate(entries):
            if entry.eyes and not entry.problem:
                files.setdefault(entry.path, index)
        self.checked = list(files.values())
        large = sum(math.prod(entry.size) > 2**20 for entry in entries) > SAMPLE_OF_PHOTOS
        self.size = SAMPLE_OF_PHOTOS if large else SAMPLE
        self.first = Grouping(readings.likeliest, self.checked)

    def _evidence(self, grouping: Grouping, size: int) -> _Evidence:
        return _Evidence(grouping, self.faces.pairs(grouping.sample(size)))

    def verdict(self) -> Verdict:
        own = self._evidence(self.first, self.size)
        others = [Grouping(reading, self.checked) for reading in self.readings.alternatives()]
        contest = ReadingContest(self.readings, self.first, others, self.faces)
        if better := self._better(own, others):
            chosen = contest.winner(better, sound=_is_sound(self._evidence(better, self.size // 2)))
        else:
            chosen = contest.winner(self.first, sound=_is_sound(own))
        if chosen is not self.first:
            return Verdict(chosen.reading.pattern)
        self.readings.unchecked()
        if len(self.first) == 1:
            self._require_one_person(own.pairs)
        elif self._counts_one_person(own.pairs):
            return Verdict(WORD_BEFORE_NUMBER)
        return Verdict(doubt=self._doubt(own) or self._unconfirmed() * contest.unconfirmed)

    def _unconfirmed(self) -> str:
        names = some(list(self.first.groups), 3)
        return f"The faces are too few or too unlike to confirm that these are people's names: {names}."

    def _better(self, own: _Evidence, others: Sequence[Grouping]) -> Grouping | None:
        sound = _is_sound(own)
        sample, winners = self.first.sample(self.size // 3), []
        for other in others:
            nested = other.is_within(self.first), self.first.is_within(other)
            if (
                len(other) < 2
                or (all(nested) and not self.first.reading.unclear)
                or (sound and not any(nested))
            ):
                continue
            few = len(self.checked) <= self.size
            pairs = self.faces.pairs(self.checked if few else sample + other.sample(self.size // 3))
            new = _Evidence(other, pairs)
            # A shared pose or light also makes faces alike, but there are seldom more of those than people.
            outnumbered = any(len(each) > len(other) and not each.is_within(other) for each in others)
            tight = new.precision >= _TIGHT and int(pairs.sure[new.same].sum()) >= 3
            if (tight or not outnumbered) and _replaces(new, _Evidence(self.first, pairs)):
                winners.append(other)
        if not winners:
            return None
        pairs = self.faces.pairs([index for each in winners for index in each.sample(self.size // 2)])
        best = _best([_Evidence(each, pairs) for each in winners])
        return best.grouping if best else None

    @staticmethod
    def _is_one_person(pairs: Pairs, least: float = _ONE_PERSON) -> bool:
        return not len(pairs.plain) or float(np.median(pairs.plain)) >= least

    def _counts_one_person(self, pairs: Pairs) -> bool:
        """Whether the data are ann1, ann2 and so on: one person's images, and not numbered people."""
        data = self.readings.data
        if data.role or not self.first.singles or len(self.first) < 2:
            return False
        words = set(self.readings.by(WORD_BEFORE_NUMBER).people[: len(data.entries)])
        if len(words) > 1 or not (word := words.pop()) or NUMBERED_IMAGE.fullmatch(f"{word}1"):
            return False
        likely = len(self.first) <= _FEW and not self.readings.probes
        return not NUMBERED_PERSON.fullmatch(f"{word}1") and (likely or self._is_one_person(pairs))

    def _require_one_person(self, pairs: Pairs) -> None:
        """Stop if the one name that all the images have is no person's."""
        ((person, group),) = self.first.groups.items()
        paths = [self.entries[index].path for index in group]
        if all(path.parent.name == person and path.name.startswith(person) for path in paths):
            return
        serial = all(re.search(r"\d{3}", path.stem) for path in paths)
        most, least = (2, _ONE_PERSON) if serial else (_FEW, _ONE_NAMED_PERSON)
        if len(group) > most and not self._is_one_person(pairs, least):
            raise UserError(
                f"{self.readings.data.given}: names such as {self.entries[group[0]].name} tell no people "
                f"apart, yet the faces seem to be of several. {_MEND}",
                setting="trust",
            )

    def _show_one_face(self, own: _Evidence, strays: NDArray[np.intp]) -> bool:
        """Whether pairs under two names pass a close look too.

        Strangers who share a pose and a cover can pass the quick likeness. At a close look their
        likeness is clearly nearer to that of any two faces than to that of the best pairs under one name.
        """
        pairs = own.pairs
        if not own.same.any():
            return True
        ends = np.stack([pairs.first, pairs.second])
        kinds = [
            ends[:, kind[np.argsort(-pairs.distinctive[kind])[:_CLOSE_PAIRS]]]
            for kind in (strays, np.flatnonzero(own.same))
        ]
        images = np.unique(np.hstack(kinds))
        likeness = close_likeness([self.entries[index] for index in images])
        across, within = (np.nanmedian(likeness[*np.searchsorted(images, kind)]) for kind in kinds)
        usual = np.nanmedian(likeness[np.triu_indices(len(images), 1)])
        return not within - across > max(_STRANGERS_GAP, 1.4 * (across - usual))

    def _doubt(self, own: _Evidence) -> str:
        """Stop if many faces are under two names each. If only a few are, say which."""
        pairs, people, strays = own.pairs, self.first.reading.people, np.flatnonzero(own.strays)
        many = len(strays) >= 3 and own.stray_share >= (2 * _STRAYS if own.borne_out else _STRAYS)
        if many and self._show_one_face(own, strays):
            worst = strays[pairs.plain[strays].argmax()]
            one, other = (self.entries[index].name for index in (pairs.first[worst], pairs.second[worst]))
            raise UserError(
                f"{self.readings.data.given}: the faces do not bear out the names. Many faces are under more "
                f"than one name, as in {one} and {other}. {_MEND}",
                setting="trust",
            )
        twins: dict[tuple[str, ...], list[int]] = {}
        for each in strays[pairs.distinctive[strays] > 0.7]:
            names = sorted(str(people[index]) for index in (pairs.first[each], pairs.second[each]))
            twins.setdefault(tuple(names), []).append(each)
        both, shared = max(twins.items(), key=lambda twin: len(twin[1]), default=((), []))
        if len(shared) >= 2 and self._show_one_face(own, np.array(shared)):
            return f"{' and '.join(both)} look like one person."
        return ""


def check_names(readings: Readings, entries: Sequence[Entry]) -> Verdict:
    """Check a guessed reading against a sample of the faces. Raises UserError if no reading holds."""
    return _NameCheck(readings, entries).verdict()

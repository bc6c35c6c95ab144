"""Images whose labels the faces contradict. They are found in the run's scores, with nothing scored again."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from outlierviz.core.text import plural
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.tables import COLUMNS
from outlierviz.evaluation.run import Run
from outlierviz.matching.costs import by_person, costs_of

_FEWEST_PEOPLE = 3  # With fewer, the median of an image's scores is not a stranger's.
_STRONG = math.log(10)  # Jeffreys' "strong evidence": scores ten times as likely with a wrong label.
_CLEAR_MATCH = (
    1.5  # Of the median true match. A greater likeness adds no evidence, since none is known there.
)


@dataclass(frozen=True)
class Suspect:
    """An image whose label may be wrong.

    Attributes
    ----------
    image : str
        Its name.
    looks_like : str or None
        The person whom it seems to show. None if it only looks unlike its own person.
    sentence : str
    names : tuple of str
        The failures that it accounts for: itself, or for a gallery image those that it loses or wrongly wins.
    """

    entry: Entry
    looks_like: str | None
    sentence: str
    names: tuple[str, ...]
    own_face: Entry
    """The image of the labelled person that it is most like."""
    other_face: Entry | None
    """The image of `looks_like` that it is most like."""

    @property
    def image(self) -> str:
        return self.entry.name


class _Doubt(NamedTuple):
    row: int
    other: int | None
    """The person whom the image looks like."""
    strength: float
    """The logarithm of how much likelier its scores are with a wrong label than with the right one."""


def _likeness(run: Run, rows: Integers) -> Floats:
    """(rows, gallery images): how much better each score is than a stranger's.

    Some faces score well against everyone. So the median is taken off each row, and then off each column.
    """
    merits = -costs_of(run.scores[rows], higher_wins=run.settings.method.higher_wins)
    scored = np.isfinite(merits)
    merits = np.where(scored, merits, merits[scored].min(initial=0))
    merits -= np.median(merits, axis=1, keepdims=True)
    of_others = np.where(run.truths[rows, None] == run.owners, np.nan, merits)
    return np.asarray(merits - np.nanmedian(of_others, axis=0))


def _log_density(values: Floats, examples: Floats) -> Floats:
    """Under the logistic distribution that has the examples' median, and their median distance from it.

    A few wrong labels do not move medians, and the logistic's tails allow for look-alikes and hard photos.
    """
    centre = np.median(examples)
    scale = max(float(np.median(np.abs(examples - centre))) / math.log(3), 1e-9)
    distance = np.abs(values - centre) / scale
    return np.asarray(-distance - 2 * np.log1p(np.exp(-distance)) - math.log(scale))


def _doubts(likeness: Floats, labels: Integers) -> Iterator[_Doubt]:
    """The rows of (images, people) that contradict their labels.

    Each likeness is weighed by how much likelier it is between images of one person than of two. A method
    that cannot tell people apart gives no weight, and so accuses nobody.
    """
    from scipy.special import logsumexp

    is_own: Mask = labels[:, None] == np.arange(likeness.shape[1])
    own, strangers = likeness[is_own], likeness[~is_own]
    if np.median(own) <= np.median(strangers):
        return
    bounded = likeness.clip(np.median(strangers), _CLEAR_MATCH * np.median(own))
    weights = _log_density(bounded, own) - _log_density(bounded, strangers)
    # A wrong label is taken to be as often on another member's photo as on an outsider's, whose weight is 0.
    as_member = logsumexp(np.where(is_own, -np.inf, weights), axis=1) - math.log(likeness.shape[1] - 1)
    strengths = np.logaddexp(as_member, 0) - math.log(2) - weights[is_own]
    for row in np.flatnonzero(strengths > _STRONG).tolist():
        closest = int(likeness[row].argmax())
        if closest != labels[row]:
            yield _Doubt(row, closest if as_member[row] > 0 else None, float(strengths[row]))


@dataclass(frozen=True, eq=False)
class _Search:
    run: Run
    tests: list[Entry]
    truths: Integers
    likeness: Floats
    """(tests, gallery images)."""

    def in_gallery(self) -> Iterator[tuple[float, Suspect]]:
        """A gallery image is judged by its mean likeness to each person's test images."""
        people = np.unique(self.truths)
        columns = np.flatnonzero(np.isin(self.run.owners, people))
        means = np.array([self.likeness[self.truths == person].mean(axis=0) for person in people]).T
        for doubt in _doubts(means[columns], np.searchsorted(people, self.run.owners[columns])):
            other = None if doubt.other is None else people[doubt.other]
            suspect = self._gallery_suspect(columns[doubt.row], other)
            # Of two photos that are as doubtful, the one behind more failures comes first.
            yield doubt.strength + math.log1p(len(suspect.names)), suspect

    def _gallery_suspect(self, column: int, other: int | None) -> Suspect:
        entry, owner = self.run.enrolled[column], self.run.owners[column]

        def closest_test(person: int) -> Entry:
            return self.tests[np.where(self.truths == person, self.likeness[:, column], -np.inf).argmax()]

        is_only_photo = np.count_nonzero(self.run.owners == owner) == 1
        lost = [f for f in self.run.failures if is_only_photo and f.entry.person == entry.person]
        won = [f for f in self.run.failures if f.winner and f.winner.entry == entry]
        other_face = None if other is None else closest_test(other)
        looks_like = other_face.person if other_face else None
        verdict = f"looks like {looks_like}" if looks_like else f"looks unlike {entry.person}'s test images"
        sentence = f"The gallery photo {entry.name} is labelled {entry.person}, but {verdict}."
        if lost:
            tested = plural(self.run.tally.tested[entry.person], "test image")
            sentence += f" It is the only one of {entry.person}, who fails in {len(lost):,} of {tested}."
        if won:
            sentence += f" It wrongly wins {plural(len(won), 'test image')}."
        names = tuple(failure.entry.name for failure in (*lost, *won))
        return Suspect(entry, looks_like, sentence, names, closest_test(owner), other_face)

    def among_tests(self) -> Iterator[tuple[float, Suspect]]:
        """A test image is judged by its likeness to each person's best gallery image."""
        for doubt in _doubts(-by_person(-self.likeness, self.run.owners), self.truths):
            entry, own_face = self.tests[doubt.row], self._closest(doubt.row, self.truths[doubt.row])
            other_face = None if doubt.other is None else self._closest(doubt.row, doubt.other)
            looks_like = other_face.person if other_face else None
            verdict = f"looks like {looks_like}" if looks_like else "looks like nobody in the gallery"
            sentence = f"{entry.name} is labelled {entry.person}, but {verdict}."
            names = (entry.name,)
            yield doubt.strength, Suspect(entry, looks_like, sentence, names, own_face, other_face)

    def _closest(self, row: int, person: int) -> Entry:
        return self.run.enrolled[np.where(self.run.owners == person, self.likeness[row], -np.inf).argmax()]


def suspects(run: Run) -> tuple[Suspect, ...]:
    """The images whose labels are in doubt, the likeliest first."""
    rows = run.verified
    if len(np.unique(run.truths[rows])) < _FEWEST_PEOPLE:
        return ()
    search = _Search(run, [run.split.probes[row] for row in rows], run.truths[rows], _likeness(run, rows))
    found = list(search.in_gallery())
    # What a doubtful gallery photo explains is no fault of the test images.
    explained = {name for _, suspect in found for name in suspect.names}
    unexplained = {failure.entry.name for failure in run.failures} - explained
    found += [
        (strength, suspect) for strength, suspect in search.among_tests() if suspect.image in unexplained
    ]
    return tuple(suspect for _, suspect in sorted(found, key=lambda pair: -pair[0]))


def relabelled(dataset: Dataset, labels: Mapping[str, str | None]) -> Dataset:
    """The data with these images under other people, or left out where the person is None.

    A relabelled image goes last, so that it does not take the place of its new person's gallery photo.
    """
    if not labels:
        return dataset
    kept = [entry for entry in dataset.entries if entry.name not in labels]
    moved = [replace(dataset.named[name], person=person) for name, person in labels.items() if person]
    note = f"The labels of {plural(len(labels), 'image')} were corrected after a batch's results were seen."
    return replace(dataset.holding([*kept, *moved]), notes=(*dataset.notes, note))


def manifest_rows(run: Run, folder: Path) -> Iterator[list[object]]:
    """A manifest of the run's images, with their people, roles and given eyes, to be kept in a folder."""
    further = list(dict.fromkeys(heading for entry in run.dataset.entries for heading in entry.columns))
    yield [*COLUMNS, "person", "role", "condition", *further]
    for role, entries in (("gallery", run.split.gallery), ("probe", run.split.probes)):
        for entry in entries:
            path = entry.path.as_posix()
            if entry.path.is_relative_to(folder):
                path = f"./{entry.path.relative_to(folder).as_posix()}"  # So that none starts like a formula.
            eyes = [*entry.eyes[0], *entry.eyes[1], entry.source] if entry.eyes and entry.given else [""] * 5
            cells = (entry.columns.get(heading, "") for heading in further)
            yield [path, *eyes, entry.person or "", role, entry.condition, *cells]

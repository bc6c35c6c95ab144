"""What a sweep found: its points, several methods side by side, and an honest figure for the best setting."""

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.evaluation.groups import pooled, standard_deviation
from outlierviz.evaluation.outcomes import Status, Tally
from outlierviz.evaluation.split import checked_split
from outlierviz.evaluation.sweep.axes import Axis
from outlierviz.matching.protocols import Split
from outlierviz.matching.settings import Settings

STATUSES = tuple(Status)
_COUNTED = np.array([status.counted for status in STATUSES])


@dataclass(frozen=True, eq=False, repr=False)
class SweepPoint:
    """One setting of a sweep, with the outcome of each test image there."""

    index: tuple[int, ...]
    """Its place on each axis."""
    values: Mapping[str, Any]
    """The varied parameters."""
    settings: Settings
    parameters: Mapping[str, Any]
    """All of them, in strict JSON."""
    probes: tuple[Entry, ...]
    enrolled: tuple[Entry, ...]
    winners: Integers
    """For each test image, the best gallery image as an index into `enrolled`; −1 if there is none."""
    statuses: Integers
    """For each test image, an index into `STATUSES`."""
    repeated: "tuple[SweepPoint, ...]" = ()
    """The same setting at the next seeds. Tallies and counts pool them; all else is of the first seed."""

    def __repr__(self) -> str:
        right = f"{self.tally.correct} of {self.tally.probes} right"
        return f"<Point of {self.method} {dict(self.values)}: {right}>"

    @property
    def method(self) -> str:
        return self.settings.method.name

    @property
    def repeats(self) -> "tuple[SweepPoint, ...]":
        """The point at each seed by itself."""
        return replace(self, repeated=()), *self.repeated

    @property
    def tallies(self) -> list[Tally]:
        """One for each seed."""
        return [point._tally(point.counted) for point in (self, *self.repeated)]

    def _tally(self, counted: Mask) -> Tally:
        people = [entry.person for entry in self.probes]
        return Tally(Counter(compress(people, counted)), Counter(compress(people, counted & self.right)))

    @property
    def right(self) -> Mask:
        return np.asarray(self.statuses == STATUSES.index(Status.RIGHT))

    @property
    def counted(self) -> Mask:
        return _COUNTED[self.statuses]

    @cached_property
    def tally(self) -> Tally:
        return pooled(self.tallies)

    @cached_property
    def deviation(self) -> float:
        """The standard deviation of the accuracy over the repeats; NaN if there are none."""
        return standard_deviation(self.tallies)

    @property
    def accuracy(self) -> float:
        return self.tally.accuracy

    @property
    def counts(self) -> dict[Status, int]:
        codes = np.concatenate([point.statuses for point in (self, *self.repeated)])
        return dict(zip(STATUSES, np.bincount(codes, minlength=len(STATUSES)).tolist(), strict=True))

    @property
    def failures(self) -> list[tuple[Entry, Entry | None]]:
        """Each test image that counts as wrong, with the gallery image that won."""
        rows = np.flatnonzero(self.counted & ~self.right)
        return [
            (self.probes[row], self.enrolled[winner] if winner >= 0 else None)
            for row, winner in zip(rows.tolist(), self.winners[rows].tolist(), strict=True)
        ]

    def among(self, chosen: Callable[[Entry], bool]) -> Tally:
        """The tally of some of the test images, such as those of one condition."""
        mask = np.array([chosen(entry) for entry in self.probes])
        first = self._tally(self.counted & mask)
        return pooled([first, *(point.among(chosen) for point in self.repeated)])


def _most_accurate(points: Sequence[SweepPoint]) -> SweepPoint | None:
    return max((point for point in points if point.tally.probes), key=lambda p: p.accuracy, default=None)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Drawn):
    """One method's accuracy over a grid of values."""

    dataset: Dataset
    settings: Settings
    """What the points have in common, with the protocol spelled out."""
    axes: tuple[Axis, ...]
    points: tuple[SweepPoint, ...] = ()
    """The finished ones, in the grid's order: the last axis changes fastest."""
    skipped: tuple[tuple[Entry, str], ...] = ()
    duplicates: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    """These three as in a `Run`, over all points."""
    resumed: int = 0
    """How many points came from an interrupted sweep."""
    repeats: int = 1
    """At how many seeds each point is measured."""
    name: str = ""
    """The user's own name for it."""

    @property
    def label(self) -> str:
        """What it is called in tables and figures."""
        return self.name or self.settings.method.name

    def __repr__(self) -> str:
        return f"<Sweep of {' and '.join(axis.name for axis in self.axes)}: {len(self.points)} points>"

    @cached_property
    def grid(self) -> dict[tuple[int, ...], SweepPoint]:
        """The finished points by their place on each axis."""
        return {point.index: point for point in self.points}

    def gridded(self, measure: Callable[[SweepPoint], float]) -> Floats:
        """A figure of each point, with one dimension per axis; NaN where a point is still to come."""
        values = np.full([len(axis.values) for axis in self.axes], np.nan)
        for point in self.points:
            values[point.index] = measure(point)
        return values

    @property
    def accuracies(self) -> Floats:
        """An array with one dimension per axis; NaN where a point is still to come."""
        return self.gridded(lambda point: point.accuracy)

    @property
    def deviations(self) -> Floats:
        """The standard deviations over the repeats, in the shape of `accuracies`."""
        return self.gridded(lambda point: point.deviation)

    @property
    def best(self) -> SweepPoint | None:
        """The first of the most accurate points."""
        return _most_accurate(self.points)

    def at(self, **values: Any) -> SweepPoint | None:
        """The point with these values of the varied parameters; None if it is off the grid or unfinished."""
        index = []
        for axis in self.axes:
            value = axis.parameter.parse(values[axis.name])
            if value not in axis.values:
                return None
            index.append(axis.values.index(value))
        return self.grid.get(tuple(index))


class SweepGroup(tuple[Sweep, ...], Drawn):
    """A sweep for each of several methods, over the same values. It is a tuple of them."""

    @property
    def points(self) -> tuple[SweepPoint, ...]:
        """Every method's points, one method after another."""
        return tuple(point for sweep in self for point in sweep.points)

    @property
    def planned(self) -> int:
        """How many `points` it has once it is finished."""
        return sum(math.prod(len(axis.values) for axis in sweep.axes) for sweep in self)

    @property
    def accuracies(self) -> Floats:
        """An array with a dimension for the methods, and then one for each axis."""
        return np.stack([sweep.accuracies for sweep in self])

    @property
    def deviations(self) -> Floats:
        """The standard deviations over the repeats, in the shape of `accuracies`."""
        return np.stack([sweep.deviations for sweep in self])

    @property
    def best(self) -> SweepPoint | None:
        """The first of the most accurate points of any method."""
        return _most_accurate(self.points)


@dataclass(frozen=True)
class Holdout:
    point: SweepPoint
    """The most accurate on the test images of `tuning`."""
    tuning: tuple[str, ...]
    held: tuple[str, ...]
    tuned: Tally
    """The point's tally on the people who chose it, which flatters it."""
    reported: Tally
    """Its tally on the people who were held out."""


def halves(parts: Split, seed: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The people who are both enrolled and tested, in two seeded halves."""
    tested = {entry.person for entry in parts.probes if not entry.problem}
    people = list(dict.fromkeys(e.person for e in parts.gallery if e.person and e.person in tested))
    if len(people) < 2:
        raise UserError(
            "Holding people out needs test images of at least two people in the gallery.", setting="holdout"
        )
    draws = random.Random(seed)
    held = set(sorted(people, key=lambda _: draws.random())[: len(people) // 2])
    tuning = tuple(person for person in people if person not in held)
    return tuning, tuple(person for person in people if person in held)


def holdout(sweep: Sweep) -> Holdout:
    """Only the test images are halved. The gallery stays whole, so the task is as hard as the sweep's."""
    tuning, held = halves(checked_split(sweep.dataset, sweep.settings), sweep.settings.seed)

    def tally(point: SweepPoint, people: Collection[str]) -> Tally:
        return point.among(lambda entry: entry.person in people)

    tallies = {point: tally(point, set(tuning)) for point in sweep.points}
    best = max(tallies, key=lambda point: tallies[point].accuracy)
    return Holdout(best, tuning, held, tuned=tallies[best], reported=tally(best, set(held)))

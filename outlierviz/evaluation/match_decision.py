"""Who wins, and whether they stand out. The window, the batch and the sweep all decide it here.

The functions work on costs, of which the lowest wins whatever the method. No fixed score tells a member from
a stranger, since scores shift with the camera and the light. So the winner is set against the other people's
scores for the same test image: a stranger's best match is merely the lowest of a crowd.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.evaluation.student_t import tail, tail_inverse

FEWEST = 12
"""A gallery with fewer people is too small a crowd, and is judged with the help of a cohort."""

_ROWS = 256  # Test images at a time, which keeps the temporary arrays in the processor's cache.

# What is expected of a stranger before the gallery's other people are seen, in standard deviations of the
# cohort's costs. Faces from one camera are closer to each other than to a cohort from another.
_OFFSET, _OFFSET_WEIGHT = 1.3, 1.5
_SAME_CAMERA_WEIGHT = 20.0
_SPREAD, _FREEDOM = 1.15, 10


def costs_of(scores: Floats, *, higher_wins: bool) -> Floats:
    """The scores turned so that the lowest wins. NaN becomes infinity, and comes last."""
    return np.where(np.isnan(scores), np.inf, -scores if higher_wins else scores)


def winners(costs: Floats) -> Integers:
    """The best column of each row, or −1 where that cost is not finite. Ties go by the gallery's order."""
    return np.where(np.isfinite(costs.min(axis=-1)), costs.argmin(axis=-1), -1)


def best_images(costs: Floats, owners: Integers) -> Integers:
    """The index of each person's best image, best person first. Ties go by the gallery's order."""
    order = np.argsort(costs, kind="stable")
    _, firsts = np.unique(owners[order], return_index=True)
    return order[np.sort(firsts)]


def by_person(values: Floats, owners: Integers) -> Floats:
    """Each person's lowest value along the last axis. People are numbered in order of first appearance."""
    if owners.max() + 1 == len(owners):
        return values
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    return np.asarray(np.minimum.reduceat(values[..., order], starts, axis=-1))


def placings(scores: Floats, owners: Integers, truths: Integers, *, higher_wins: bool) -> Integers:
    """For each row: the columns of the winner, the second person and the true person, and that one's rank.

    `truths` has each row's person, or −1. A column is −1 where there is no finite score.
    """
    found, columns, people = np.empty((len(scores), 4), int), np.arange(len(owners)), owners.max() + 1
    for rows in (slice(start, start + _ROWS) for start in range(0, len(scores), _ROWS)):
        costs = costs_of(scores[rows], higher_wins=higher_wins)
        first = winners(costs)
        second = winners(np.where(owners == owners[first, None], np.inf, costs))
        own = winners(np.where(owners == truths[rows, None], costs, np.inf))[:, None]
        cost = np.take_along_axis(costs, own, axis=1)
        behind = (costs > cost) | ((costs == cost) & (columns >= own))
        rank = 1 + people - by_person(behind, owners).sum(axis=1)
        found[rows] = np.column_stack([first, second, own, rank])
    return found


def _moments(costs: Floats) -> tuple[Floats, Floats, Floats]:
    """The count, the mean and the sum of squared deviations of each row's finite costs."""
    finite = np.isfinite(costs)
    count = finite.sum(axis=-1)
    mean = np.where(finite, costs, 0).sum(axis=-1) / np.maximum(count, 1)
    return count, mean, (np.where(finite, costs - mean[..., None], 0) ** 2).sum(axis=-1)


def _without(costs: Floats, columns: Integers) -> Floats:
    return np.where(np.arange(costs.shape[-1]) == columns[..., None], np.inf, costs)


def in_deviations(costs: Floats, cohort: Floats) -> Floats:
    """Costs in standard deviations from the mean of a cohort's, row by row; NaN if those do not differ.

    The cohort's closest face is left out, since it may be of the very person tested.
    """
    count, mean, squares = _moments(_without(cohort, cohort.argmin(axis=-1)))
    with np.errstate(divide="ignore", invalid="ignore"):
        deviation = np.where(squares > 0, np.sqrt(squares / (count - 1)), np.nan)
        return np.asarray((costs - mean[..., None]) / deviation[..., None])


@dataclass(frozen=True)
class Crowd:
    """Student's distribution of a stranger's cost against one gallery person. Fields have a value per row."""

    centre: Floats
    scale: Floats
    freedom: Floats
    people: Floats
    """How many tries a stranger has."""

    @classmethod
    def of(cls, others: Floats) -> "Crowd":
        """Estimate it from the costs of everyone but the winner. This gives Grubbs's test for an outlier."""
        count, mean, squares = _moments(others)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = np.where(count > 1, np.sqrt(squares / (count - 1) * (1 + 1 / count)), np.nan)
        return cls(mean, scale, np.maximum(count - 1, 1), count + 1)

    @classmethod
    def beside_cohort(cls, others: Floats, *, same_camera: bool) -> "Crowd":
        """Estimate it from few other people or none, whose costs are `in_deviations` of a cohort."""
        prior, weight = (0.0, _SAME_CAMERA_WEIGHT) if same_camera else (-_OFFSET, _OFFSET_WEIGHT)
        count, mean, squares = _moments(others)
        total = weight + count
        squares = _FREEDOM * _SPREAD**2 + squares + weight * count / total * (mean - prior) ** 2
        scale = np.sqrt(squares / (_FREEDOM + count) * (1 + 1 / total))
        # The tails stay as heavy however many people there are, since some people do look alike.
        return cls((weight * prior + count * mean) / total, scale, np.full_like(count, _FREEDOM), count + 1)

    def widened(self, factor: float) -> "Crowd":
        return replace(self, scale=self.scale * factor)

    def chance(self, cost: Floats | float) -> Floats:
        """The chance that a stranger's best cost is as low as this; NaN if the crowd is too small to tell."""
        with np.errstate(divide="ignore", invalid="ignore"):
            lead = np.where((self.scale == 0) & (cost == self.centre), 0, (self.centre - cost) / self.scale)
        return np.asarray(np.minimum(1, self.people * tail(lead, self.freedom)))

    def line(self, risk: float) -> float:
        """The cost that a stranger reaches with this chance, for a crowd of one row."""
        return float(self.centre - self.scale * tail_inverse(risk / float(self.people), int(self.freedom)))


def stranger_chances(scores: Floats, owners: Integers, *, higher_wins: bool, spread: float = 1.0) -> Floats:
    """For each test image, the chance that a stranger would stand out as far as its winner does.

    It is NaN where fewer than `FEWEST` people have a score, since that takes a cohort. `spread` is the
    method's `stranger_spread`.
    """
    found = np.empty(len(scores))
    for rows in (slice(start, start + _ROWS) for start in range(0, len(scores), _ROWS)):
        costs = by_person(costs_of(scores[rows], higher_wins=higher_wins), owners)
        crowd = Crowd.of(_without(costs, first := winners(costs))).widened(spread)
        found[rows] = np.where(crowd.people < FEWEST, np.nan, _chances(costs, first, crowd))
    return found


def _chances(costs: Floats, first: Integers, crowd: Crowd) -> Floats:
    """A winner who is tied with someone does not stand out, and one without a score has no chance."""
    best = np.take_along_axis(costs, first[..., None], axis=-1)
    chances = np.where((costs == best).sum(axis=-1) > 1, 1.0, crowd.chance(best[..., 0]))
    return np.where(np.isfinite(best[..., 0]), chances, np.nan)


def stands_out(chance: Floats | float, risk: float) -> Mask:
    """Whether a winner with this stranger's chance is named. A risk of 1 names every winner."""
    return np.asarray((np.asarray(chance) <= risk) | (risk >= 1))


@dataclass(frozen=True, eq=False)
class Decision:
    """Whether one test image's winner stands out, with the costs from which that was judged."""

    costs: Floats
    """Of each person in the gallery. With a cohort, they are in its standard deviations."""
    winner: int
    """An index into `costs`, or −1."""
    crowd: Crowd
    cohort: Floats
    """The costs of the cohort's people on the same scale; empty if the gallery is its own crowd."""

    @classmethod
    def of(cls, costs: Floats, owners: Integers) -> "Decision":
        """Judge the winner among the costs of a gallery's images by the gallery's other people."""
        people, column = by_person(costs, owners), int(winners(costs))
        first = np.array(owners[column] if column >= 0 else -1)
        return cls(people, int(first), Crowd.of(_without(people, first)), np.empty(0))

    @classmethod
    def beside_cohort(cls, costs: Floats, cohort: Floats, winner: int, *, same_camera: bool) -> "Decision":
        """Judge the gallery's own winner by the costs of a fit to the gallery and a cohort together."""
        members = in_deviations(costs, cohort)
        if np.isnan(members).any():
            return cls(costs, winner, Crowd.of(_without(costs, np.array(winner))), np.empty(0))
        crowd = Crowd.beside_cohort(_without(members, np.array(winner)), same_camera=same_camera)
        return cls(members, winner, crowd, in_deviations(cohort, cohort))

    def widened(self, spread: float) -> "Decision":
        """The decision for a method with this `stranger_spread`."""
        return replace(self, crowd=self.crowd.widened(spread))

    def averaged(self, other: "Decision") -> "Decision":
        """The decision on two photos, from this way round and the other. The stricter crowd counts."""
        stricter = min(self, other, key=lambda each: float(each.crowd.centre))
        if not (self.cohort.size and other.cohort.size):
            return other if self.cohort.size else self
        return replace(self, costs=(self.costs + other.costs) / 2, crowd=stricter.crowd)

    @cached_property
    def chance(self) -> float:
        """The chance that a stranger would stand out as far; NaN if that cannot be told."""
        return math.nan if self.winner < 0 else float(_chances(self.costs, np.array(self.winner), self.crowd))

    def names(self, risk: float) -> bool:
        """Whether the winner is given their name, at this risk of naming a stranger."""
        return (
            self.winner >= 0
            and math.isfinite(self.costs[self.winner])
            and bool(stands_out(self.chance, risk))
        )

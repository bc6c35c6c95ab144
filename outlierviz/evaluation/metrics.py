"""What scores say beyond an accuracy, down to the comparisons that a threshold gets wrong."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.pairs import PairRun
from outlierviz.evaluation.rates import Tradeoff
from outlierviz.evaluation.run import Run, by_condition
from outlierviz.matching.costs import costs_of


def cmc(run: Run) -> Floats:
    """The cumulative match curve: the share of test images whose person is among the best 1, 2, … people."""
    ranks = np.array([outcome.rank for outcome in run.outcomes if outcome.rank], dtype=int)
    found = np.bincount(ranks, minlength=len(run.people) + 1)[1:].cumsum()
    return np.asarray(found / (run.tally.probes or math.nan))


def confusions(run: Run) -> list[tuple[str, str, int]]:
    """A true person, whom they were mistaken for, and how often; the most frequent first."""
    wrong = (outcome for outcome in run.outcomes if outcome.status is Status.WRONG)
    pairs = Counter((str(outcome.entry.person), outcome.winner.person) for outcome in wrong if outcome.winner)
    return [(truth, winner, count) for (truth, winner), count in pairs.most_common()]


@dataclass(frozen=True)
class Shares:
    """Fractions of pixels that are outliers, over the test images of one condition."""

    same: float
    """The mean against the true person's best image."""
    deviation: float
    """Its standard deviation."""
    different: float
    """The mean against all images of other people; NaN if there are none."""
    probes: int


def outlier_shares(run: Run) -> dict[str, Shares]:
    """By condition, or under "" if the data have none. Empty for a method without outliers."""
    if run.shares is None:
        return {}
    rows = {entry.name: row for row, entry in enumerate(run.split.probes)}
    found = {}
    for condition, outcomes in by_condition(run.outcomes).items():
        truths = {rows[outcome.entry.name]: outcome.truth for outcome in outcomes if outcome.truth}
        if truths:
            same = np.array([truth.share for truth in truths.values()])
            people = np.array([run.numbers[truth.person] for truth in truths.values()])
            others = run.shares[list(truths)][people[:, None] != run.owners]
            others = others[np.isfinite(others)]
            different = float(others.mean(dtype=float)) if others.size else math.nan
            found[condition] = Shares(float(same.mean()), float(same.std()), different, len(same))
    return found


MOST_ACCEPTED = 5000
"""A run has millions of impostor comparisons, of which only the closest are listed."""


class Trial(NamedTuple):
    """One image against another."""

    test: Entry
    enrolled: Entry
    cost: float
    """Infinity if there is no score."""
    genuine: bool

    @property
    def name(self) -> str:
        return f"{self.test.name} against {self.enrolled.name}"


@dataclass(frozen=True, eq=False)
class ErrorList:
    """Each list starts with the worst, so that the errors at any threshold are the first so many of it."""

    tradeoff: Tradeoff
    genuine: list[Trial]
    impostor: list[Trial]

    @classmethod
    def of_run(cls, run: Run) -> "ErrorList | None":
        if (tradeoff := run.verification) is None:
            return None
        costs, truths = run.people_costs(run.verified), run.truths[run.verified]
        columns = [np.flatnonzero(run.owners == person) for person in range(len(run.people))]

        def trial(place: int, person: int) -> Trial:
            row, images = run.verified[place], columns[person]
            best = images[costs_of(run.scores[row, images], higher_wins=tradeoff.higher_wins).argmin()]
            genuine = bool(truths[place] == person)
            return Trial(run.split.probes[row], run.enrolled[best], float(costs[place, person]), genuine)

        genuine = [trial(place, person) for place, person in enumerate(truths.tolist())]
        last_listed = tradeoff.impostor[:MOST_ACCEPTED][-1]
        places, people = np.nonzero(costs <= last_listed)
        others = np.flatnonzero(people != truths[places])
        others = others[np.argsort(costs[places[others], people[others]], kind="stable")[:MOST_ACCEPTED]]
        return cls(tradeoff, _worst_first(genuine), list(map(trial, places[others], people[others])))

    @classmethod
    def of_pairs(cls, run: PairRun) -> "ErrorList | None":
        if run.verification is None:
            return None
        trials = [trial for trial, scored in zip(pair_trials(run), run.scored, strict=True) if scored]
        impostor = sorted((trial for trial in trials if not trial.genuine), key=lambda trial: trial.cost)
        return cls(run.verification, _worst_first([trial for trial in trials if trial.genuine]), impostor)

    def at(self, threshold: float) -> tuple[list[Trial], list[Trial]]:
        """The false accepts, as far as they are listed, and the false rejects."""
        false, true = self.tradeoff.accepted(threshold)
        return self.impostor[: int(false)], self.genuine[: len(self.genuine) - int(true)]


def _worst_first(genuine: list[Trial]) -> list[Trial]:
    return sorted(genuine, key=lambda trial: -trial.cost)


def pair_trials(run: PairRun) -> list[Trial]:
    costs = np.where(run.scored, run.costs, math.inf).tolist()
    return [
        Trial(pair.second, pair.first, cost, pair.same) for pair, cost in zip(run.pairs, costs, strict=True)
    ]


def counted_errors(run: PairRun) -> tuple[list[Trial], list[Trial]]:
    """The pairs of different people, and of the same person, that count as wrong in the accuracy."""
    wrong = [trial for trial, right in zip(pair_trials(run), run.right, strict=True) if not right]
    different = sorted((trial for trial in wrong if not trial.genuine), key=lambda trial: trial.cost)
    return different, _worst_first([trial for trial in wrong if trial.genuine])

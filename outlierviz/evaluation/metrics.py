"""What a run's scores say beyond its accuracy."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.run import Run, by_condition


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

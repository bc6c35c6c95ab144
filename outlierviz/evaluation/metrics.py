"""What a run's scores say beyond its accuracy."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.run import Run, by_condition


def cmc(run: Run) -> Floats:
    """The cumulative match curve: the share of test images whose person is among the best 1, 2, … people."""
    ranks = np.array([each.rank for each in run.outcomes if each.rank], dtype=int)
    found = np.bincount(ranks, minlength=len(run.people) + 1)[1:].cumsum()
    return np.asarray(found / (run.tally.probes or math.nan))


def _truths(run: Run) -> tuple[Integers, Integers]:
    """The rows that have scores and whose person is enrolled, and that person's number in each."""
    pairs = [
        (row, run.numbers[entry.person])
        for row, entry in enumerate(run.split.probes)
        if entry.person in run.numbers and entry.name not in run.unusable
    ]
    rows, people = np.array(pairs, dtype=int).reshape(-1, 2).T
    return rows, people


def distributions(run: Run) -> tuple[Floats, Floats]:
    """Each test image's score for its own person, and its scores for everyone else."""
    rows, truths = _truths(run)
    order = np.argsort(run.owners, kind="stable")
    starts = np.searchsorted(run.owners[order], np.arange(len(run.people)))
    better = np.fmax if run.settings.method.higher_wins else np.fmin
    scores = better.reduceat(run.scores[np.ix_(rows, order)], starts, axis=1)
    own: Mask = truths[:, None] == np.arange(len(run.people))
    return scores[own], scores[~own]


@dataclass(frozen=True, eq=False)
class Roc:
    """What accepting every score at least as good as each threshold would do, from the strictest on."""

    thresholds: Floats
    false_accepts: Floats
    true_accepts: Floats
    eer: float
    """The equal error rate: where as large a share is falsely rejected as is falsely accepted."""
    eer_threshold: float


def roc(run: Run) -> Roc | None:
    """None without both kinds of score. One that is not finite is accepted last."""
    sign = -1 if run.settings.method.higher_wins else 1
    same, different = (np.sort(np.where(np.isfinite(s), sign * s, np.inf)) for s in distributions(run))
    if not (len(same) and len(different)):
        return None
    costs = np.unique(np.concatenate([[-np.inf], same, different]))
    true, false = (np.searchsorted(each, costs, side="right") / len(each) for each in (same, different))
    excess = false - (1 - true)  # It rises from −1 to 1.
    eer = float(np.interp(0, excess, false))
    return Roc(sign * costs, false, true, eer, float(sign * costs[np.searchsorted(excess, 0)]))


def confusions(run: Run) -> list[tuple[str, str, int]]:
    """A true person, whom they were mistaken for, and how often; the most frequent first."""
    wrong = (each for each in run.outcomes if each.status is Status.WRONG)
    pairs = Counter((str(each.entry.person), each.winner.person) for each in wrong if each.winner)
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
        truths = {rows[each.entry.name]: each.truth for each in outcomes if each.truth}
        if truths:
            same = np.array([truth.share for truth in truths.values()])
            people = np.array([run.numbers[truth.person] for truth in truths.values()])
            others = run.shares[list(truths)][people[:, None] != run.owners]
            others = others[np.isfinite(others)]
            different = float(others.mean(dtype=float)) if others.size else math.nan
            found[condition] = Shares(float(same.mean()), float(same.std()), different, len(same))
    return found

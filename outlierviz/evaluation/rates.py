"""How two kinds of error trade against each other as a threshold moves.

A rate that the data are too few to estimate is NaN.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.evaluation.outcomes import Outcome, Status
from outlierviz.matching.costs import costs_of

FARS = (0.1, 0.01, 0.001)
"""The false accept rates at which the true accept rate is reported."""
FPIRS = (0.1, 0.01)
"""The false positive identification rates at which the detection and identification rate is reported."""

_POINTS = 300
"""About one for each pixel across a chart."""


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """The costs of genuine and impostor comparisons. A threshold accepts every cost up to itself.

    Attributes
    ----------
    genuine, impostor : ndarray
        The costs in rising order: the scores, negated if the highest wins. Infinity stands for no score.
    higher_wins : bool
    """

    genuine: Floats
    impostor: Floats
    higher_wins: bool = False

    def __repr__(self) -> str:
        return f"<Tradeoff of {self.genuine.size:,} genuine and {self.impostor.size:,} impostor scores>"

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats, *, higher_wins: bool = False) -> "Tradeoff | None":
        """Take over two arrays of costs, and sort them in place. None without both kinds."""
        genuine.sort()
        impostor.sort()
        return cls(genuine, impostor, higher_wins) if len(genuine) and len(impostor) else None

    def score(self, cost: float) -> float:
        return -cost if self.higher_wins else cost

    def accepted(self, thresholds: Floats | float) -> tuple[Integers, Integers]:
        """How many impostor and how many genuine comparisons each threshold accepts."""
        false, true = (np.searchsorted(costs, thresholds, "right") for costs in (self.impostor, self.genuine))
        return np.asarray(false), np.asarray(true)

    def rates(self, thresholds: Floats | float) -> tuple[Floats, Floats]:
        """The false and the true accept rate at each threshold."""
        false, true = self.accepted(thresholds)
        return false / len(self.impostor), true / len(self.genuine)

    def threshold_at(self, false_rate: float) -> float:
        """The most lenient threshold whose false accept rate is at most this.

        It is NaN if a single false accept would exceed the rate.
        """
        allowed = math.floor(false_rate * len(self.impostor) + 1e-9)  # 0.29 × 100 is just under 29.
        if not allowed:
            return math.nan
        refused = self.impostor[allowed] if allowed < len(self.impostor) else math.inf
        return float(np.nextafter(refused, -math.inf))

    def true_rate_at(self, false_rate: float) -> float:
        """The true accept rate at `threshold_at` this false accept rate, or NaN."""
        threshold = self.threshold_at(false_rate)
        return math.nan if math.isnan(threshold) else float(self.rates(threshold)[1])

    @cached_property
    def eer_threshold(self) -> float:
        """The strictest threshold at which at least as large a share is falsely accepted as is rejected."""

        def is_lenient_enough(threshold: float) -> bool:
            false, true = self.rates(threshold)
            return bool(false + true >= 1)

        candidates = []
        for costs in (self.genuine, self.impostor):
            place = bisect_left(costs, True, key=is_lenient_enough)
            if place < len(costs):
                candidates.append(float(costs[place]))
        return min(candidates)

    @property
    def eer(self) -> float:
        """The equal error rate, interpolated between the two points of the ROC that lie around it."""
        false, true = self.rates(np.array([np.nextafter(self.eer_threshold, -math.inf), self.eer_threshold]))
        return float(np.interp(1, false + true, false))

    @cached_property
    def thresholds(self) -> Floats:
        """Rising thresholds that trace the curve, on log axes too. A small set keeps every cost."""

        def spaced(costs: Floats) -> Floats:
            if len(costs) <= _POINTS:
                return costs
            places = np.concatenate([space(1, len(costs), _POINTS) for space in (np.geomspace, np.linspace)])
            return np.asarray(costs[places.round().astype(int) - 1])

        rejected = spaced(self.genuine[::-1])
        # The last impostor before each of those costs makes the corner of a step.
        corners = self.impostor[(np.searchsorted(self.impostor, rejected) - 1).clip(0)]
        costs = np.concatenate([rejected, corners, spaced(self.impostor), [self.eer_threshold]])
        return np.unique(costs[np.isfinite(costs)])


@dataclass(frozen=True, eq=False)
class OpenSet:
    """How a run tells members of the gallery from strangers. Rates are fractions.

    Attributes
    ----------
    strangers, members : int
        The numbers of test images.
    strangers_named, members_named : float
        The shares that are given a name, and their own name, because the winner stands out.
    searches : Tradeoff or None
        The winners' costs: as genuine for members, with infinity where the wrong person wins, and as
        impostor for strangers.
    """

    strangers: int
    members: int
    strangers_named: float
    members_named: float
    searches: Tradeoff | None

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], named: Mask | None, *, higher_wins: bool) -> "OpenSet":
        """A member's image without a face is a miss, as in the accuracy. A stranger's is no search at all."""
        scores = np.array([outcome.winner.score if outcome.winner else math.nan for outcome in outcomes])
        costs = costs_of(scores, higher_wins=higher_wins)
        strangers = np.array([o.status is Status.UNENROLLED and not o.reason for o in outcomes])
        members = np.array([outcome.status.counted for outcome in outcomes])
        right = np.array([outcome.status is Status.RIGHT for outcome in outcomes])
        strangers_named = members_named = math.nan
        if named is not None and strangers.any():
            strangers_named = float(named[strangers].mean())
        if named is not None and members.any():
            members_named = float((named & right)[members].mean())
        member_costs = np.where(right, costs, np.inf)[members]
        searches = Tradeoff.of(member_costs, costs[strangers], higher_wins=higher_wins)
        return cls(int(strangers.sum()), int(members.sum()), strangers_named, members_named, searches)

    def dir_at(self, fpir: float) -> float:
        """The share of members named rightly at the score that this share of strangers reaches."""
        return self.searches.true_rate_at(fpir) if self.searches else math.nan

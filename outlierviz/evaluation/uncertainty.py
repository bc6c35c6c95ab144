"""Intervals and tests that count people, since the images of one person tend to succeed or fail together."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

Interval = tuple[float, float]

_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.


def _wilson(share: float, trials: float) -> Interval:
    middle = share * trials + _Z**2 / 2
    half = _Z * math.sqrt(trials * share * (1 - share) + _Z**2 / 4)
    low = (middle - half) / (trials + _Z**2)
    high = (middle + half) / (trials + _Z**2)
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def share_interval(hits: ArrayLike, trials: ArrayLike) -> Interval:
    """The 95% interval of `sum(hits) / sum(trials)`, given both counts for each person; NaN without trials.

    It is Wilson's interval at the effective sample size, as in surveys of clusters: the trials are divided by
    the design effect, which is the variance between people over that of independent trials. With one trial
    for each person it is the plain Wilson interval. At 0% and 100% each person counts as one trial.
    """
    from scipy.special import stdtrit

    hits, trials = np.asarray(hits, float), np.asarray(trials, float)
    people, total = np.count_nonzero(trials), float(trials.sum())
    if not people:
        return math.nan, math.nan
    share = float(hits.sum()) / total
    if people == 1:
        return _wilson(share, 1)
    # The design effect if all trials of a person always agreed, which is the most that it can be.
    largest_effect = float(np.sum(trials**2)) / total
    # A few failures cannot show whether failures cluster. So both variances gain one imagined person, whose
    # trials all follow one toss of a coin. Many failures outweigh that person.
    between_people = np.sum((hits - share * trials) ** 2) * people / (people - 1) + largest_effect**2 / 4
    if_independent = total * share * (1 - share) + largest_effect / 4
    few_people = (stdtrit(people - 1, 0.975) / _Z) ** 2  # Korn and Graubard's allowance, by Student's t.
    design_effect = np.clip(between_people / if_independent * few_people, 1, largest_effect)
    return _wilson(share, total / float(design_effect))


def difference_p(fixed: Iterable[Hashable], broke: Iterable[Hashable]) -> float:
    """The two-sided chance of so large a net change, were two runs equally good.

    `fixed` and `broke` name the person of each image that the second run fixed or broke. This is the exact
    permutation test that swaps the two runs for whole people. With one image each, it is McNemar's.
    """
    net_gains = Counter(fixed)
    net_gains.subtract(broke)
    sizes = [abs(gain) for gain in net_gains.values() if gain]
    # chances[n] is the chance that the gains add up to n, if each person's change is a gain or a loss by lot.
    chances = np.ones(1)
    for size in sizes:
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    smaller_side = (sum(sizes) - abs(net_gains.total())) // 2
    return min(1.0, 2 * float(chances[: smaller_side + 1].sum()))

"""Intervals and tests that count people, since the images of one person tend to succeed or fail together."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable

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


def _design_effect(share: float, total: float, squares: float, people: int, cluster: float) -> float:
    """The variance between people over that of independent trials, given their residuals' sum of `squares`.

    A few errors cannot show whether errors cluster. So both variances gain one imagined `cluster` of trials
    that all follow one toss of a coin. Many errors outweigh it.
    """
    from scipy.special import stdtrit

    between_people = squares * people / (people - 1) + cluster**2 / 4
    if_independent = total * share * (1 - share) + cluster / 4
    few_people = (stdtrit(people - 1, 0.975) / _Z) ** 2  # Korn and Graubard's allowance, by Student's t.
    return max(1.0, float(between_people / if_independent * few_people))


def _cluster_size(trials: ArrayLike) -> float:
    """How many trials the person of an average trial has: the design effect if those always agreed."""
    return float(np.sum(np.square(trials)) / np.sum(trials))


def share_interval(hits: ArrayLike, trials: ArrayLike) -> Interval:
    """The 95% interval of `sum(hits) / sum(trials)`, given both counts for each person; NaN without trials.

    It is Wilson's interval at the effective sample size, as in surveys of clusters. With one trial for each
    person it is the plain Wilson interval. At 0% and 100% each person counts as one trial.
    """
    hits, trials = np.asarray(hits, float), np.asarray(trials, float)
    people, total = int(np.count_nonzero(trials)), float(trials.sum())
    if not people:
        return math.nan, math.nan
    share = float(hits.sum()) / total
    if people == 1:
        return _wilson(share, 1)
    squares, cluster = float(np.sum((hits - share * trials) ** 2)), _cluster_size(trials)
    return _wilson(share, total / min(_design_effect(share, total, squares, people, cluster), cluster))


def pair_share_interval(hits: ArrayLike, trials: ArrayLike, images: ArrayLike) -> Interval:
    """`share_interval` for comparisons of two people, each of which is counted under both of them.

    `images` has the number of test images of each person who was tested. The variance is the jackknife's,
    which leaves out one person at a time on both sides. The trials that may all agree are those of
    one pair of people.
    """
    hits, trials = np.asarray(hits, float), np.asarray(trials, float)
    people, total = int(np.count_nonzero(images)), float(trials.sum()) / 2
    if not total:
        return math.nan, math.nan
    share = float(hits.sum() / trials.sum())
    if people == 1:
        return _wilson(share, 1)
    squares = float(np.sum((hits - share * trials) ** 2))
    both_ways = 2 * _cluster_size(images)
    return _wilson(share, max(1, total / _design_effect(share, total, squares, people, both_ways)))


def listed_share_interval(hits: Iterable[bool], people: Iterable[Collection[Hashable]]) -> Interval:
    """`share_interval` for a list of trials, each of which involves one person or two."""
    hit_counts, trial_counts = Counter[Hashable](), Counter[Hashable]()
    trials = list(zip(hits, people, strict=True))
    for hit, involved in trials:
        trial_counts.update(involved)
        hit_counts.update(involved if hit else ())
    share = sum(hit for hit, _ in trials) / len(trials)
    if len(trial_counts) == 1:
        return _wilson(share, 1)
    squares = sum((hit_counts[person] - share * count) ** 2 for person, count in trial_counts.items())
    cluster = _cluster_size(list(trial_counts.values()))
    design_effect = _design_effect(share, len(trials), squares, len(trial_counts), cluster)
    return _wilson(share, len(trials) / min(design_effect, cluster))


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

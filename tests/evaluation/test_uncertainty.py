"""Intervals and tests by people, against SciPy's and in simulation."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm, permutation_test

from outlierviz.evaluation.uncertainty import (
    difference_p,
    listed_share_interval,
    pair_share_interval,
    share_interval,
)


def wilson(hits, trials):
    return pytest.approx(binomtest(hits, trials).proportion_ci(method="wilson"))


def simulate(people, images, accuracy, correlation, trials):
    """How often the interval covers the truth, and how often two equally good methods differ at p < 0.05.

    People's accuracies follow a beta distribution, and each method has its own hard people. A person has
    from 1 to twice `images` test images.
    """
    random = np.random.default_rng(0)
    concentration = 1 / correlation - 1
    covered = differed = 0
    for _ in range(trials):
        counts = random.integers(1, 2 * images, people)
        ease = random.beta(accuracy * concentration, (1 - accuracy) * concentration, (2, people))
        first, second = random.binomial(counts, ease)
        low, high = share_interval(first, counts)
        covered += low <= accuracy <= high
        fixed = np.repeat(range(people), (second - first).clip(0))
        broke = np.repeat(range(people), (first - second).clip(0))
        differed += difference_p(fixed, broke) < 0.05
    return covered / trials, differed / trials


@pytest.mark.parametrize(
    ("people", "images", "accuracy", "correlation"),
    [(40, 25, 0.93, 0.3), (10, 60, 0.8, 0.2), (5, 10, 0.95, 0.5), (40, 5, 0.99, 0.3)],
)
def test_people_of_unequal_difficulty(people, images, accuracy, correlation):
    covered, differed = simulate(people, images, accuracy, correlation, trials=500)
    assert covered >= 0.92
    assert differed <= 0.07


@pytest.mark.parametrize(("hits", "people"), [(0, 10), (7, 10), (189, 198), (5, 5), (1, 1)])
@pytest.mark.parametrize("copies", [1, 20])
def test_images_that_always_agree_count_as_one(hits, people, copies):
    right = np.arange(people) < hits
    assert share_interval(copies * right, [copies] * people) == wilson(hits, people)


def test_many_independent_images_count_nearly_in_full():
    hits = np.random.default_rng(0).binomial(10, 0.8, 200)
    plain = binomtest(hits.sum(), 2000).proportion_ci(method="wilson")
    assert np.ptp(share_interval(hits, [10] * 200)) == pytest.approx(np.ptp(plain), rel=0.15)


def test_listed_trials_count_their_people():
    right = np.arange(30) < 24
    assert listed_share_interval(right, [{n, -1 - n} for n in range(30)]) == wilson(24, 30)
    assert listed_share_interval(right, [{n // 3} for n in range(30)]) == wilson(8, 10)


def test_no_trials_give_no_interval():
    assert np.isnan(share_interval([], [])).all()


@pytest.mark.parametrize(("fixed", "broke"), [(1, 0), (9, 1), (3, 3), (400, 480)])
def test_one_image_each_is_mcnemars_test(fixed, broke):
    p = difference_p(range(fixed), range(fixed, fixed + broke))
    assert p == pytest.approx(binomtest(fixed, fixed + broke).pvalue)


def test_the_difference_is_scipys_permutation_test_over_people():
    expected = permutation_test(([5, 2, 1, 1, -1, -2, 0],), np.sum, permutation_type="samples").pvalue
    assert difference_p("aaaaabbbcdg", "beffg") == pytest.approx(expected)
    assert difference_p("a" * 30, "") == difference_p("", "") == 1


def simulate_false_matches(people, images, rate, trials):
    """How often the interval covers the truth, if some people and some pairs match more easily."""
    random = np.random.default_rng(0)
    others, covered = ~np.eye(people, dtype=bool), 0
    for _ in range(trials):
        person, pair = random.normal(size=people), np.triu(random.normal(size=(people, people)))
        likeness = 0.3 * (person + person[:, None]) + 0.6 * (pair + pair.T)
        noise = np.sqrt(1 - 2 * 0.3**2 - 0.6**2)  # So the scores have a variance of 1.
        hits = random.binomial(images, norm.cdf((norm.ppf(rate) + likeness) / noise)) * others
        comparisons = [2 * images * (people - 1)] * people
        low, high = pair_share_interval(hits.sum(axis=0) + hits.sum(axis=1), comparisons, [images] * people)
        covered += low <= rate <= high
    return covered / trials


@pytest.mark.parametrize("people", [5, 13, 50])
def test_false_matches_count_the_people_on_both_sides(people):
    assert simulate_false_matches(people, images=5, rate=0.01, trials=300) >= 0.92

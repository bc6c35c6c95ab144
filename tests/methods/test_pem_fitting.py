import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from outlierviz.methods.pem.person import ROUNDS, densities, fit_mixtures, padded, robust_pca, start


def test_robust_pca_recovers_a_planted_pair():
    random = np.random.default_rng(0)
    low = random.normal(size=(40, 2)) @ random.normal(size=(2, 1000))
    errors = random.choice([0, -5, 5], low.shape, p=[0.96, 0.02, 0.02])
    found_low, found_errors, rank = robust_pca((low + errors).astype(np.float32), 1.0)
    assert rank == 2
    assert np.linalg.norm(found_low - low) < 0.01 * np.linalg.norm(low)
    assert np.array_equal(abs(found_errors) > 1, errors != 0)


@pytest.mark.parametrize("sparsity", [0.5, 1.0, 2.0])
def test_the_parts_add_up_and_the_rank_is_that_of_l(sparsity):
    random = np.random.default_rng(1)
    images = (random.normal(size=900) + 0.5 * random.normal(size=(5, 900))).astype(np.float32)
    low, errors, rank = robust_pca(images, sparsity)
    assert abs(low + errors - images).max() < 0.02
    assert rank == np.linalg.matrix_rank(low, tol=1e-3)


def test_black_images_split_into_nothing():
    low, errors, rank = robust_pca(np.zeros((3, 256), np.float32), 1.0)
    assert (low.any(), errors.any(), rank) == (False, False, 0)


@pytest.mark.parametrize(
    ("components", "neighbourhood"), [(1, (3, 3)), (2, (3, 3)), (3, (5, 3)), (2, (1, 7))]
)
def test_without_a_floor_the_likelihood_is_scikit_learns(components, neighbourhood):
    random = np.random.default_rng(2)
    errors = random.laplace(0.2, 0.6, (10, 21, 19)).astype(np.float32)
    first = start(components, 0.5)
    mixtures = fit_mixtures(errors, neighbourhood, first, floor=0)
    planes = padded(errors, neighbourhood)
    for y, x in [(0, 0), (20, 18), (0, 18), *random.integers(19, size=(9, 2))]:
        samples = planes[:, y : y + neighbourhood[0], x : x + neighbourhood[1]].reshape(-1, 1).astype(float)
        weights, means, deviations = first.astype(float)
        reference = GaussianMixture(
            components,
            covariance_type="spherical",
            weights_init=weights / weights.sum(),
            means_init=means[:, None],
            precisions_init=deviations**-2,
            init_params="random",
            reg_covar=0,
            tol=0,
            max_iter=ROUNDS,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            reference.fit(samples)
        mixture = mixtures[:, :, y, x]
        likelihood = np.log(densities(mixture, samples.ravel()).sum(axis=0)).mean()
        assert likelihood == pytest.approx(reference.score(samples), abs=1e-4)
        assert mixture[1] == pytest.approx(reference.means_.ravel(), abs=1e-3)


def test_the_floor_holds_on_exact_zeros_and_far_errors():
    errors = np.zeros((2, 16, 16), np.float32)
    errors[0, 8, 8] = 7
    weights, means, deviations = fit_mixtures(errors, (3, 3), start(2, 0.05), floor=0.05)
    assert deviations == pytest.approx(0.05)
    assert weights.sum(axis=0) == pytest.approx(1)
    assert weights[:, 7, 9] == pytest.approx([17 / 18, 1 / 18], abs=1e-3)
    assert means[:, 7, 9] == pytest.approx([0, 7], abs=1e-3)

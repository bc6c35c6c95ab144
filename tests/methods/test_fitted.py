"""A user's own method, written as the manual teaches, in the cache and in saved results."""

import gc
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core import cache
from outlierviz.documents import results
from outlierviz.explain.search import remedies
from outlierviz.figures.html import batch_page
from outlierviz.methods.fitted import fitted
from outlierviz.reports.folder import save_results
from tests.methods.invented import gallery_of
from tests.small import small

SEED = ov.Parameter("seed", "Its own seed", ov.Number(-9, 9), -1, "Does nothing.")


class PlainModel(ov.Model):
    def __init__(self, gallery, weights, megabytes):
        self.known = weights[0] * np.array([face.crop.mean() for face in gallery.faces])
        self.tables = {"spare": [np.ones(2**20, np.uint8) for _ in range(megabytes)]}

    def scores(self, sample):
        return abs(self.known - sample.crop.mean())

    def measure(self, sample):
        return self.scores(sample), self.known


@dataclass(frozen=True)
class Plain(ov.Method):
    name = "plain"
    measurements = ("brightness",)
    weights: object = field(default_factory=lambda: [1.0])
    megabytes: int = 0
    seed: int = SEED.field()

    def fit(self, gallery):
        return PlainModel(gallery, self.weights, self.megabytes)


def test_old_models_are_let_go():
    cache.clear_cache()
    gallery = gallery_of(1, 1)
    models = [weakref.ref(fitted(Plain((number,), 14), gallery).model) for number in range(25)]
    gc.collect()
    assert models[-1]() is not None
    assert all(model() is None for model in models[:-4])


def test_a_search_for_remedies_does_not_keep_the_model_that_ranked(tmp_path):
    data = small(tmp_path)
    comparison = ov.match(data, "s1/4.png", Plain(), protocol="first:2")
    remedies(comparison)
    model = weakref.ref(comparison.fit.model)
    for seed in range(1, 5):
        fitted(Plain(seed=seed), comparison.enrolment.gallery)
    gc.collect()
    assert model() is None


@pytest.mark.parametrize("weights", [[1.0], {0: 1.0}, np.ones(2), ([1.0], [])], ids=repr)
def test_a_method_with_an_unhashable_field_is_saved(tmp_path, weights):
    run = ov.evaluate(small(tmp_path), Plain(weights))
    save_results([run, run], tmp_path / "out", page=batch_page)
    assert results.read_results(tmp_path / "out").runs[0].accuracy == run.accuracy


def test_a_list_that_was_changed_in_place_is_fitted_again():
    gallery, method = gallery_of(1, 1), Plain()
    first = fitted(method, gallery)
    assert fitted(method, gallery) is first
    method.weights[0] = 2.0
    assert np.array_equal(fitted(method, gallery).model.known, 2 * first.model.known)


def test_a_parameter_may_be_named_like_a_setting(tmp_path):
    run = ov.evaluate(small(tmp_path), Plain(), seed=500, **{"plain.seed": 3})
    assert (run.parameters["seed"], run.parameters["plain.seed"]) == (500, 3)
    save_results([run], tmp_path / "out")
    assert results.read_results(tmp_path / "out", methods=[Plain()]).runs[0].settings == run.settings


def test_a_methods_own_measurement_is_kept_and_saved(tmp_path):
    run = ov.evaluate(small(tmp_path), Plain())
    save_results([run], tmp_path / "out")
    saved = results.read_results(tmp_path / "out").runs[0].measurements["brightness"]
    assert np.allclose(saved, run.measurements["brightness"]) and saved.shape == run.scores.shape
    assert (tmp_path / "out" / "brightness.csv").is_file()

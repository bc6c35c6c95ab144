import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

import outlierviz as ov
from outlierviz.documents import results_reader
from outlierviz.documents.workspace_file import open_workspace, save_workspace
from outlierviz.evaluation.impostor_cohort import cohort_for
from outlierviz.evaluation.match_decision import Decision, best_images, costs_of, placings, stranger_chances
from outlierviz.evaluation.probe_outcomes import Status
from outlierviz.evaluation.probe_vs_gallery_builder import compare
from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.student_t import tail, tail_inverse
from outlierviz.evaluation.workspace_data_and_settings import Workspace
from outlierviz.reports.folder import save_results
from tests.evaluation.small import QUICK, Likeness, small


@pytest.fixture(scope="module")
def demo():
    return ov.load()


@pytest.mark.parametrize("freedom", [1, 2, 12, 38, 1998, 50_000])
def test_the_tail_is_that_of_scipy(freedom):
    values = np.array([-3, 0, 0.5, 2, 4, 8])
    assert tail(values, freedom) == pytest.approx(stats.t.sf(values, freedom), rel=1e-3)
    for chance in (0.9, 0.02, 1e-5):
        assert tail_inverse(chance, freedom) == pytest.approx(stats.t.isf(chance, freedom), rel=1e-3)


@pytest.mark.parametrize("people", [12, 2000])
def test_normal_strangers_are_named_as_often_as_the_risk_says(people):
    chances = stranger_chances(
        np.random.default_rng(0).normal(size=(3000, people)), np.arange(people), higher_wins=True
    )
    assert np.mean(chances <= 0.05) == pytest.approx(0.05, abs=0.012)


def test_one_image_and_a_whole_batch_are_decided_alike():
    rng = np.random.default_rng(1)
    owners, scores = np.tile(np.arange(20), 2), rng.normal(size=(300, 40)).round(1)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    truths = rng.integers(0, 20, 300)
    chances = stranger_chances(scores, owners, higher_wins=True)
    places = placings(scores, owners, truths, higher_wins=True)
    for row, (first, second, own, rank) in enumerate(places):
        costs = costs_of(scores[row], higher_wins=True)
        best, decision = best_images(costs, owners), Decision.of(costs, owners)
        assert (first, second, owners[first]) == (best[0], best[1], decision.winner)
        assert own == -1 if np.isnan(scores[row, owners == truths[row]]).all() else own == best[rank - 1]
        assert decision.chance == pytest.approx(chances[row])


def test_the_line_is_where_the_chance_equals_the_risk():
    decision = Decision.of(np.random.default_rng(0).normal(size=30), np.arange(30))
    assert decision.crowd.chance(decision.crowd.line(0.02)) == pytest.approx(0.02, rel=1e-3)


@pytest.mark.parametrize(
    ("costs", "chance"),
    [
        ([-np.inf, *range(19)], math.nan),
        ([0] + [1] * 19, 0),
        ([1] * 20, 1),
        ([0, 0] + [9, 9.1] * 9, 1),
        ([np.inf] * 20, math.nan),
    ],
    ids=["an infinite score", "alone", "all equal", "tied", "no scores"],
)
def test_scores_without_a_spread(costs, chance):
    decision = Decision.of(np.array(costs, float), np.arange(20))
    assert decision.chance == pytest.approx(chance, nan_ok=True) and decision.names(0.02) == (chance == 0)


@pytest.mark.parametrize("method", ["outlier", "elastic"])
@pytest.mark.parametrize(("share", "most"), [(0.5, 0.08), (0.925, 0.1)], ids=["half", "three enrolled"])
def test_few_strangers_of_the_demo_are_named(demo, method, share, most):
    found = ov.evaluate(demo, method, strangers=share).open_set
    assert found.strangers_named <= most and found.members_named >= 0.8


def test_the_rate_of_identification_is_that_of_scikit_learn(demo):
    run = evaluate(demo, replace(QUICK, strangers=0.5, protocol="first:1"))
    assert len(run.people) == 20 and run.open_set.strangers == run.counts[Status.UNENROLLED] == 199
    kept = [each for each in run.outcomes if each.status in (Status.RIGHT, Status.UNENROLLED)]
    right = [each.status is Status.RIGHT for each in kept]
    false, true, _ = roc_curve(right, [-each.winner.score for each in kept], drop_intermediate=False)
    for fpir in (0.1, 0.01):
        assert run.open_set.dir_at(fpir) == pytest.approx(true[false <= fpir].max() * run.accuracy)


@pytest.mark.parametrize("method", [QUICK.method, Likeness(), ov.method("pem")], ids=lambda each: each.name)
def test_a_gallery_of_two_is_judged_alike_in_a_batch_a_comparison_and_saved_results(tmp_path, method):
    settings = replace(QUICK, method=method, strangers=0.5, protocol="first:3")
    run = evaluate(small(tmp_path, people=4), settings)
    assert len(run.people) == 2 and run.open_set.strangers_named == 0 < run.open_set.members_named
    for row in (0, -1):
        shown = compare(run.case(run.split.probes[row].name))
        assert len(shown.ranking) == 2 and np.array_equal(shown.scores, run.scores[row])
        assert (shown.stranger_chance, shown.stands_out) == (
            pytest.approx(run.stranger_chances[row]),
            run.named[row],
        )
    assert shown.verdict.startswith("Not named: nobody in the gallery stands out. Closest is s")
    save_results([run], tmp_path / "out")
    (again,) = results_reader.read(tmp_path / "out", methods=[method]).runs
    assert np.array_equal(again.stranger_chances, run.stranger_chances)


def test_nobody_of_the_gallery_is_in_its_cohort_even_as_a_copy(tmp_path):
    cohort = cohort_for(small(tmp_path, people=2, images=1, names=("ann", "bob")).entries)
    assert cohort.same_camera and cohort.people == 38
    assert not {entry.path.parent.name for entry in cohort.entries} & {"s1", "s2"}


def test_a_workspace_keeps_its_strangers_out(tmp_path):
    workspace = Workspace.of(small(tmp_path), replace(QUICK, strangers=0.5))
    save_workspace(workspace, path := tmp_path / "a.outlierviz.json")
    again = open_workspace(path)
    assert again.split == workspace.split and len(again.split.gallery) == 3 and not again.dataset.kept_gallery


def test_someone_must_stay_in_the_gallery(tmp_path):
    with pytest.raises(ov.UserError, match="nobody is left in the gallery"):
        evaluate(small(tmp_path), replace(QUICK, strangers=0.95))

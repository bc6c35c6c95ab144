from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from outlierviz.core.cache import clear_cache
from outlierviz.evaluation import metrics
from outlierviz.evaluation.groups import RunDifference
from outlierviz.evaluation.run import evaluate
from outlierviz.methods.base import Method, Model
from outlierviz.methods.panels import Curves, Grid, Note
from outlierviz.reports.batch import BatchReport
from tests.small import QUICK, Likeness, corrected, small, with_scores

# Two test images each of three people, whose own ranks are 1, 2, 1, 3, 2 and 2.
SCORES = np.array([[1, 2, 4], [2, 1, 4], [5, 4, 8], [1, 4, 2], [1, 4, 2], [2, 8, 4]])


@pytest.fixture
def three(tmp_path):
    return small(tmp_path, people=3, images=3)


@pytest.mark.parametrize("sign", [1, -1])
def test_ranks_margins_and_confusions(three, sign):
    run = with_scores(three, sign * SCORES, None if sign == 1 else Likeness())
    assert [each.rank for each in run.outcomes] == [1, 2, 1, 3, 2, 2]
    assert [each.margin for each in run.outcomes] == pytest.approx([0.5, -0.5, 0.2, -0.75, -0.5, -0.5])
    assert run.failures[0].entry.name == "s2/3.png"
    assert {name: (t.correct, t.probes) for name, t in run.conditions.items()} == {"2": (2, 3), "3": (0, 3)}
    assert metrics.cmc(run) == pytest.approx([2 / 6, 5 / 6, 1])
    assert metrics.confusions(run) == [("s3", "s1", 2), ("s1", "s2", 1), ("s2", "s1", 1)]
    assert list(run.verification.genuine) == [1, 2, 2, 4, 4, 4]


@pytest.mark.parametrize("chosen", [QUICK.method, Likeness()], ids=repr)
def test_the_roc_is_that_of_scikit_learn(tmp_path, chosen):
    run = evaluate(small(tmp_path), replace(QUICK, method=chosen, protocol="first:2", degrade="black:0.4"))
    curve = run.verification
    assert (len(curve.genuine), len(curve.impostor)) == (12, 60)
    assert sorted(map(curve.score, curve.genuine)) == sorted(each.truth.score for each in run.outcomes)
    costs = np.concatenate([curve.genuine, curve.impostor])
    false, true, _ = roc_curve(np.arange(72) < 12, -costs, drop_intermediate=False)
    assert curve.rates(curve.thresholds) == (pytest.approx(false[1:]), pytest.approx(true[1:]))


def test_equal_error_rates_at_the_extremes(three):
    apart = 1 - np.repeat(np.eye(3), 2, axis=0)
    assert [with_scores(three, s).verification.eer for s in (apart, 1 - apart, apart * 0)] == [0, 1, 0.5]


def test_outlier_shares_by_condition(three):
    shares = metrics.outlier_shares(with_scores(three, SCORES, shares=SCORES / 10))
    assert shares["2"].same == pytest.approx(0.7 / 3)
    assert shares["2"].different == pytest.approx(2.4 / 6)
    assert metrics.outlier_shares(with_scores(three, SCORES)) == {}


def test_two_runs_side_by_side(three):
    later = SCORES.copy()
    later[0], later[1], later[3] = (3, 2, 4), (1, 2, 4), (4, 1, 2)
    change = RunDifference(with_scores(three, SCORES), with_scores(three, later))
    assert [after.entry.name for _, after in change.fixed] == ["s1/3.png", "s2/3.png"]
    assert [after.entry.name for _, after in change.broke] == ["s1/2.png"]
    assert change.summary == "33.3 → 50.0"
    assert change.sentence.endswith("2 fixed, 1 broke (p = 1.000, counting people)")


@pytest.mark.parametrize(("name", "rescored"), [("s2/2.png", 1), ("s2/1.png", 18)])
def test_a_correction_asks_the_method_only_for_what_it_touches(tmp_path, name, rescored):
    asked = []

    @dataclass(frozen=True)
    class Watched(Method, Model):
        name = "watched"

        def fit(self, gallery):
            return self

        def scores(self, sample):
            asked.append(sample)
            return np.arange(6.0)

    data = small(tmp_path)
    run = evaluate(data, replace(QUICK, method=Watched()))
    asked.clear()
    corrected(run, [data.named[name].with_eyes(((10, 90), (60, 70)))])
    assert len(asked) == rescored


@pytest.mark.parametrize("name", ["s2/2.png", "s2/1.png"], ids=["test image", "gallery image"])
def test_a_correction_gives_the_scores_of_a_fresh_run(tmp_path, name):
    data = small(tmp_path)
    good = data.named[name]
    spoilt = data.updated(replace(good, eyes=((10, 90), (60, 70))))
    run = evaluate(spoilt, QUICK)
    change = corrected(run, spoilt.updated(spoilt.named[name].with_eyes(good.eyes)).entries)
    clear_cache()
    fresh = evaluate(data, QUICK)
    assert np.array_equal(change.after.scores, fresh.scores)
    assert np.array_equal(change.after.shares, fresh.shares)
    assert {after.entry.person for _, after in change.fixed} >= {"s2"}
    assert change.summary == f"{100 * run.accuracy:.1f} → {100 * fresh.accuracy:.1f} after 1 correction"
    assert run.dataset.named[name].eyes == ((10, 90), (60, 70))


def test_charts_show_the_metrics(three):
    runs = with_scores(three, SCORES, shares=SCORES / 10), with_scores(three, SCORES, Likeness())
    shared, own, other = BatchReport.of(runs).panels
    assert [type(each) for each in (*shared.panels, *own.panels)] == [
        Curves,
        Curves,
        Curves,
        Grid,
        Curves,
        Grid,
        Grid,
    ]
    assert [series.label for series in shared.panels[0].series] == ["outlier", "likeness"]
    assert shared.panels[0].series[0].y == pytest.approx([100 / 3, 250 / 3, 100])
    assert shared.panels[3].values[:, 0] == pytest.approx([200 / 3, 0])
    assert [series.y.sum() for series in own.panels[0].series] == pytest.approx([100, 100])
    confused = own.panels[1]
    assert confused.values[confused.rows.index("s3"), confused.columns.index("s1")] == 2
    assert [panel.title for panel in other.panels] == ["Scores", "Most confused people"]


def test_charts_say_why_they_are_empty(tmp_path):
    alone = evaluate(small(tmp_path, people=1), QUICK)
    assert isinstance(BatchReport.of([alone]).side_by_side(["roc"]).panels[0], Note)
    nameless = alone.dataset.updated(*(replace(entry, person=None) for entry in alone.split.probes))
    rows = BatchReport.of([evaluate(nameless, QUICK)]).panels
    assert {type(panel) for row in rows for panel in row.panels} == {Note}

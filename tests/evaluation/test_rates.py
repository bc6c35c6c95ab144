import math

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from outlierviz.evaluation.rates import Tradeoff
from outlierviz.reports import charts
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.rates import rate_lines
from tests.small import Likeness, small, with_scores


def drawn(genuine, impostor, decimals):
    rng = np.random.default_rng(genuine)
    return rng.normal(0, 1, genuine).round(decimals), rng.normal(2, 1, impostor).round(decimals)


@pytest.mark.parametrize("decimals", [0, 1, 12], ids=["many ties", "some ties", "no ties"])
@pytest.mark.parametrize(("genuine", "impostor"), [(7, 1000), (300, 20_000)])
def test_the_rates_are_those_of_scikit_learn(genuine, impostor, decimals):
    same, different = drawn(genuine, impostor, decimals)
    labels, likeness = np.arange(genuine + impostor) < genuine, -np.concatenate([same, different])
    false, true, _ = roc_curve(labels, likeness, drop_intermediate=False)
    curve = Tradeoff.of(same, different)
    for far in (0.1, 0.01, 0.001):
        assert curve.true_rate_at(far) == pytest.approx(true[false <= far].max())
    assert curve.eer == pytest.approx(brentq(lambda x: 1 - x - np.interp(x, false, true), 0, 1), abs=1e-9)
    points = set(zip(false.round(12), true.round(12), strict=True))
    assert set(zip(*np.round(curve.rates(curve.thresholds), 12), strict=True)) <= points


def test_a_rate_finer_than_one_comparison_is_not_made_up():
    curve = Tradeoff.of(*drawn(10, 999, 12))
    assert math.isnan(curve.true_rate_at(0.001)) and 0 <= curve.true_rate_at(0.01) <= 1


def test_a_comparison_without_a_score_is_never_accepted():
    curve = Tradeoff.of(np.array([0, np.inf]), np.array([1.0] + [np.inf] * 19))
    assert curve.true_rate_at(0.1) == 0.5


@pytest.mark.parametrize("method", [None, Likeness()], ids=["lowest wins", "highest wins"])
def test_a_run_reports_null_where_it_has_too_few_comparisons(tmp_path, method):
    scores = 1 - np.repeat(np.eye(3), 2, axis=0)
    run = with_scores(small(tmp_path, people=3, images=3), -scores if method else scores, method)
    rates = BatchReport.of([run]).record
    assert "open_set" not in rates and rates["verification"]["eer"] == 0
    assert list(rates["verification"]["tar_at_far"].values()) == pytest.approx(
        [1, np.nan, np.nan], nan_ok=True
    )
    assert rate_lines([run]) == ["EER 0.0%; TAR 100.0% at FAR 10% (6 genuine and 12 impostor comparisons)"]


def test_the_log_charts_hold_only_what_a_log_axis_can_show():
    curves = [("a", Tradeoff.of(*drawn(50, 5000, 12)))]
    roc, det = charts.roc_chart(curves), charts.det_chart(curves)
    assert (roc.log, det.log) == ((True, False), (True, True))
    assert roc.series[0].x.min() == pytest.approx(100 / 5000) and det.series[0].y.min() == pytest.approx(2)
    apart = [("a", Tradeoff.of(np.zeros(3), np.ones(3)))]
    assert charts.det_chart(apart).caption == "No threshold makes both kinds of error."

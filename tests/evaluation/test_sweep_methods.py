"""Sweeps of several methods, and with repeats."""

import json
import statistics
from dataclasses import replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.text import strict_json
from outlierviz.evaluation.run import evaluate_all
from outlierviz.evaluation.sweep.result import holdout
from outlierviz.evaluation.sweep.run import sweep_all
from outlierviz.methods.registry import method
from outlierviz.reports.sweep import SweepReport, point_in_cell, sweep_caveats, sweep_chart
from tests.small import QUICK, small

COVERED = replace(QUICK, degrade="black:0.5")
PLAN = [COVERED, replace(COVERED, method=method("pca"))]


@pytest.mark.parametrize("protocol", [None, "random:1"])
def test_each_point_is_a_batch_with_repeats(tmp_path, protocol):
    data = small(tmp_path)
    sweeps = sweep_all(data, [replace(s, protocol=protocol) for s in PLAN], {"amount": "0,0.6"}, repeats=3)
    record = json.loads(strict_json(SweepReport(sweeps, list(map(holdout, sweeps))).record))
    assert [each["method"] for each in record["points"]] == ["outlier", "outlier", "pca", "pca"]
    for point, written in zip(sweeps.points, record["points"], strict=True):
        runs = evaluate_all(data, [point.settings], repeats=3)
        assert [each.tally for each in point.repeats] == [run.tally for run in runs]
        assert written["accuracy"] == pytest.approx(statistics.mean(run.accuracy for run in runs))
        assert written["deviation"] == pytest.approx(statistics.stdev(run.accuracy for run in runs))
        assert "interval" not in written
    assert sweeps.deviations.shape == (2, 2) and sweeps.deviations.max() > 0
    assert [each["holdout"]["parameters"]["method"] for each in record["methods"]] == ["outlier", "pca"]

    point, series = sweeps[1].points[1], sweep_chart(*sweeps).series[1]
    assert series.error_bars[1] == pytest.approx(100 * (point.accuracy + np.array([-1, 1]) * point.deviation))
    assert (
        SweepReport(sweeps).tables[0].rows[1][2]
        == f"{100 * point.accuracy:.1f} ± {100 * point.deviation:.1f}"
    )


def test_a_method_without_the_parameter_is_measured_once_and_stays_level(tmp_path):
    arrivals, vary = [], {"amount": "0,0.6", "threshold": iter([0.1, 2, 3])}
    sweeps = sweep_all(small(tmp_path), PLAN, vary, arrived=arrivals.append)
    assert [len(so_far.points) for so_far in arrivals] == [3, 6, 9, 12]
    assert sweeps.accuracies.shape == (2, 2, 3)
    assert not np.ptp(sweeps[1].accuracies, axis=1).any() and np.ptp(sweeps[0].accuracies, axis=1).any()
    assert sweep_chart(*sweeps).rows == ("outlier, 0.1", "outlier, 2", "outlier, 3", "pca")
    assert point_in_cell(sweeps, 3, 1) is sweeps[1].at(amount=0.6, threshold=0.1)


def test_an_earlier_method_is_resumed_too(tmp_path):
    data, vary = small(tmp_path), {"amount": "0,0.6"}

    def stop(so_far):
        if len(so_far.points) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        sweep_all(data, PLAN, vary, repeats=2, arrived=stop)
    assert [each.resumed for each in sweep_all(data, PLAN, vary, repeats=2)] == [2, 1]


@pytest.mark.parametrize(
    ("vary", "repeats", "message"),
    [
        ({"threshold": "1,2"}, 2, "need something random"),
        ({"seed": "1,2"}, 2, "vary the seed already"),
        ({"threshold": "0:9:0.05"}, 1000, "limit of 16,384"),
        ({"threshold": "1,2"}, 0, "at least once"),
    ],
)
def test_pointless_repeats_are_refused(tmp_path, vary, repeats, message):
    with pytest.raises(UserError, match=message):
        sweep_all(small(tmp_path), [QUICK], vary, repeats=repeats)


def test_a_sweep_names_the_cover_under_which_it_ran():
    data = ov.load().filter(people=["s1", "s2"])
    fixed = ov.sweep(data, {"threshold": [1, 2]}, degrade="scarf:1", shifts=0)
    varied = ov.sweep(data, {"amount": [0.1, 0.2]}, degrade="black", shifts=0)
    assert "under scarf:1;" in sweep_caveats(fixed) and "under each point's" in sweep_caveats(varied)
    assert "under black:0.2" in sweep_caveats(varied, varied.points[1])

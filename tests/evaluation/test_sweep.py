import math
from dataclasses import replace

import numpy as np
import pytest

from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.files import user_folder
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.split import PreparedSplit
from outlierviz.evaluation.sweep.axes import axes_for_each
from outlierviz.evaluation.sweep.result import STATUSES, holdout
from outlierviz.evaluation.sweep.run import sweep, sweep_all
from outlierviz.matching.opening import refreshed
from outlierviz.reports.sweep import point_in_cell, point_near, sweep_chart
from tests.small import QUICK, Likeness, mirror, small, truncate, write_faces

COVERED = replace(QUICK, degrade="black:0.3")


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("threshold", "0.1:0.3:0.1", (0.1, 0.2, 0.3)),
        ("threshold", "2:1:-0.5, inf, 2", (2, 1.5, 1, math.inf)),
        ("threshold", np.arange(2), (0, 1)),
        ("window", "5:10:4,17x13,auto", ((5, 5), (9, 9), (17, 13), None)),
        ("size", "20:40:20", ((20, 20), (40, 40))),
        ("shift-mode", "each,together", ("each", "together")),
        ("amount", "0:1:0.5", (0, 0.5, 1)),
    ],
)
def test_ranges_and_lists(name, text, values):
    assert axes_for_each([COVERED], {name: text})[0][0].values == values


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"threshold": "0:4:1e-300"}, "limit of 256"),
        ({"seed": range(10**12)}, "limit of 256"),
        ({"threshold": "0:10:0.05", "seed": "0:99:1"}, "limit of 4,096"),
        ({"threshold": "0:4:0"}, "no range"),
        ({"threshold": "0:4"}, "no range"),
        ({"threshold": "4:0:1"}, "no range"),
        ({"threshold": "0:nan:1"}, "no range"),
        ({"seed": "1e999999:1e999999:1"}, "Seed takes"),
        ({"threshold": ""}, "no values"),
        ({"window": "4,5"}, "Window takes one or two odd"),
        ({"amount": "0.5"}, "one kind of degradation"),
        ({"colour": "1"}, "no parameter 'colour'"),
        ({"threshold": "1", "window": "3", "seed": "1"}, "one parameter, or two"),
    ],
)
def test_absurd_grids_are_refused(vary, message):
    with pytest.raises(UserError, match=message):
        axes_for_each([QUICK], vary)


@pytest.mark.parametrize(
    ("settings", "vary"),
    [
        (COVERED, {"threshold": "0:3:0.25,inf"}),
        (COVERED, {"threshold": "2,1", "amount": "0,0.5"}),
        (replace(COVERED, protocol="random:1"), {"seed": "1,2", "size": "32x24,48x36"}),
        (QUICK, {"degrade": "none,scarf:1"}),
        (replace(COVERED, method=Likeness()), {"power": "0:2:1"}),
    ],
)
def test_every_point_equals_a_single_run(tmp_path, settings, vary):
    folder = write_faces(tmp_path / "faces")
    truncate(folder / "s1/1.png")
    truncate(folder / "s2/2.png")
    data = load(Source(folder))
    data = data.updated(replace(data.named["s3/2.png"], eyes=None))
    result = sweep(data, settings, vary)
    assert len({point.settings for point in result.points}) == result.accuracies.size
    assert {entry.name for entry, _ in result.skipped} >= {"s1/1.png", "s2/2.png"}
    for point in result.points:
        run = evaluate(data, point.settings)
        assert result.at(**point.values) is point
        assert point.tally == run.tally
        assert [STATUSES[code] for code in point.statuses] == [each.status for each in run.outcomes]
        assert dict(point.failures) == {
            each.entry: each.winner and each.winner.entry for each in run.failures
        }


@pytest.mark.parametrize("size", ["33x31", "300x300"])
def test_one_pass_gives_the_very_scores_of_single_passes(tmp_path, size):
    prepared = PreparedSplit.of(
        small(tmp_path, people=3, images=2), replace(QUICK, size=size).changed({"shifts": "1x3"})
    )
    thresholds, gallery = [math.inf, *np.arange(0, 6, 0.5)], prepared.enrolment.gallery
    for entry in (
        prepared.split.probes[0],
        prepared.split.gallery[0],
    ):  # Against itself, one bin takes every pixel.
        test, method = prepared.matcher.sample(entry, None), prepared.settings.method
        singles = [replace(method, threshold=each).fit(gallery).scores(test) for each in thresholds]
        assert np.array_equal(method.fit(gallery).scores_over(test, thresholds), singles)


def test_points_arrive_a_pass_at_a_time(tmp_path):
    seen = []
    [result] = sweep_all(
        small(tmp_path), [COVERED], {"threshold": "1,2,3", "window": "5,9"}, arrived=seen.append
    )
    assert [len(each.points) for each in seen] == [3, 6]
    assert np.isnan(sweep_chart(*seen[0]).values).tolist() == [[False] * 3, [True] * 3]
    assert [point.index for point in result.points] == list(np.ndindex(3, 2))
    assert result.at(threshold=1.5, window=5) is None
    assert point_in_cell([result], 1, 2).values == {"threshold": 3, "window": (9, 9)}
    assert sweep_chart(result).values[1, 2] == 100 * point_in_cell([result], 1, 2).accuracy


def test_a_curve_runs_from_left_to_right_and_shows_infinity_as_a_level(tmp_path):
    result = sweep(small(tmp_path), COVERED, {"threshold": "3,inf,0.5"})
    curve, level = sweep_chart(result).series
    assert (list(curve.x), list(curve.y)) == ([0.5, 3], list(100 * result.accuracies[[2, 0]]))
    assert list(level.y) == [100 * result.accuracies[1]] * 2
    assert point_near([result], 2.5).values == {"threshold": 3}


def interrupted(data, settings, vary):
    def stop(so_far):
        if len(so_far.points) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        sweep_all(data, [settings], vary, arrived=stop)


def test_an_interrupted_sweep_resumes(tmp_path):
    data, vary = small(tmp_path), {"window": "3,5,9"}
    interrupted(data, COVERED, vary)
    resumed = sweep(load(data.source), COVERED, vary)
    assert not list((user_folder("cache") / "sweeps").iterdir())
    fresh = sweep(data, COVERED, vary)
    assert (resumed.resumed, fresh.resumed) == (2, 0)
    assert [point.failures for point in resumed.points] == [point.failures for point in fresh.points]


@pytest.mark.parametrize("change", ["file", "eyes", "settings", "journal"])
def test_stale_points_are_never_resumed(tmp_path, change):
    data, settings, vary = small(tmp_path), COVERED, {"window": "3,5,9"}
    interrupted(data, settings, vary)
    if change == "file":
        mirror(data.entries[1].path)
        with pytest.raises(UserError, match=r"s1/2\.png has changed"):
            sweep(data, settings, vary)
        data = refreshed(data)
    elif change == "eyes":
        data = data.updated(data.entries[0].with_eyes(((20, 50), (60, 50))))
    elif change == "settings":
        settings = settings.changed({"seed": 1})
    else:
        for file in (user_folder("cache") / "sweeps").iterdir():
            file.write_text("[[")
    assert sweep(data, settings, vary).resumed == 0


def test_a_users_own_method_is_never_resumed(tmp_path):
    data, settings, vary = small(tmp_path), replace(QUICK, method=Likeness()), {"power": "1,2,3"}
    interrupted(data, settings, vary)
    assert sweep(data, settings, vary).resumed == 0


def test_holdout_chooses_on_some_people_and_reports_on_the_rest(tmp_path):
    result = sweep(small(tmp_path, people=7), COVERED, {"threshold": "0.1,1,2,inf"})
    held = holdout(result)
    assert sorted(held.tuning + held.held) == [f"s{number}" for number in range(1, 8)]
    assert (held.tuned.probes, held.reported.probes) == (12, 9)
    assert held.tuned.correct + held.reported.correct == held.point.tally.correct
    tuned = [point.among(lambda entry: entry.person in held.tuning).correct for point in result.points]
    assert held.tuned.correct == max(tuned) > min(tuned)

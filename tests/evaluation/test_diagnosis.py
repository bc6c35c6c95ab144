"""A run's failures, taken together."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

import outlierviz as ov
from outlierviz.evaluation.diagnosis import diagnose
from outlierviz.evaluation.maps import group_maps
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.explain.moves import moved_eyes
from outlierviz.explain.search import remedies
from outlierviz.figures.html import batch_page
from outlierviz.matching.settings import Settings
from outlierviz.reports.batch import BatchReport
from tests.small import mirror, small

SETTINGS = Settings(protocol="first:1")


@pytest.fixture
def run(tmp_path):
    """Ten people, of whom the second image has its eyes 10 pixels off, and one has no face."""
    data = small(tmp_path, people=10, images=3)
    off = [
        each.with_eyes(moved_eyes(each.eyes, data.template, np.array([0, 10])))
        for each in data.entries
        if each.name.endswith("/2.png")
    ]
    return evaluate(data.updated(*off, replace(data.named["s4/3.png"], eyes=None)), SETTINGS)


def test_every_failure_is_in_one_group_of_each_kind_and_misplaced_eyes_lead(run):
    found, failures = diagnose(run), sorted(each.entry.name for each in run.failures)
    for groups in (found.by_remedy, found.by_person):
        assert sorted(name for names in groups.values() for name in names) == failures
    assert "eyes" in next(iter(found.by_remedy))
    assert found.by_remedy["not tried: no face was found"] == ("s4/3.png",)
    outcomes = {each.entry.name: each for each in run.failures}
    for winner, names in found.wrong_winners.items():
        assert {outcomes[name].winner.entry.name for name in names} == {winner}


@pytest.mark.parametrize(
    "changes", [{}, {"threshold": 0.1}, {"threshold": 6, "degrade": "black:0.3"}, {"method": "elastic"}]
)
def test_a_diagnosis_names_exactly_the_mends_of_the_whole_search(run, changes):
    run = evaluate(run.dataset, SETTINGS.changed(changes))
    found = diagnose(run).remedies
    assert any(found.values())
    for name, mends in found.items():
        assert mends.tried == mends.decisive == remedies(compare(run.case(name))).decisive


def test_a_limit_is_kept_and_stated(run):
    found = diagnose(run, most=2)
    assert len(found.failures) == 2 and f"2 taken evenly from {len(run.failures)} failures" in found.summary


def test_changed_files_are_not_diagnosed(run):
    mirror(run.enrolled[0].path)
    found = diagnose(run)
    assert not found.remedies and found.maps() is None
    assert next(iter(found.by_remedy)) == "not tried: an image has changed"


def test_the_mean_evidence_adds_up_to_the_mean_margin(run):
    scored = [each for each in run.outcomes if each.truth]
    maps = group_maps(run, [each.entry.name for each in run.outcomes])
    margin = np.mean([each.margin for each in scored])
    assert (maps.used, maps.total, maps.evidence.exact) == (len(scored), len(scored), True)
    assert maps.evidence.values.sum() == pytest.approx(margin, rel=1e-3)
    assert sum(maps.evidence.regions.values()) == pytest.approx(margin, rel=1e-3)
    assert maps.outliers.mean() == pytest.approx(np.mean([each.truth.share for each in scored]), rel=1e-3)


def test_the_mean_outliers_lie_under_a_cover(tmp_path):
    run = ov.evaluate(small(tmp_path), protocol="first:1", degrade="noise:0.3@bottom")
    maps = group_maps(run, [each.name for each in run.split.probes])
    assert maps.outliers[-40:].mean() > 1.3 * maps.outliers[40:100].mean()
    assert maps.evidence.mask(maps.evidence.cover.name).mean() == pytest.approx(0.3, abs=0.02)


def test_a_method_without_pictures_gets_an_estimate_from_fewer_images(tmp_path):
    run = ov.evaluate(small(tmp_path), "lbph", protocol="first:1", size="48x36")
    maps = group_maps(run, [each.name for each in run.split.probes], most=20)
    assert (maps.used, maps.total, maps.evidence.exact, maps.outliers) == (2, 18, False, None)


def test_the_report_holds_the_groups_and_each_failures_remedies(run):
    page, found = batch_page(BatchReport.of([run])), diagnose(run)
    title, first, mended = found.table[0]
    assert f"<tr><td>{title}</td><td>{first}</td><td>{mended}</td></tr>" in page
    assert found.remedies[run.failures[0].entry.name].sentence in page
    assert "win wrongly most often" in page and 'alt="The mean of ' in page


def words_in(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")


def test_figures_hold_the_groups_and_a_failures_remedies(run):
    found = ov.diagnose(run)
    words = words_in(ov.figure(found))
    assert all(each in words for each in (*found.by_remedy, "Mean evidence", "Mean outliers"))
    result = compare(run.case(run.failures[0].entry.name))
    assert ov.remedies(result).sentence in words_in(ov.figure(result))

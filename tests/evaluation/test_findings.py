"""A run's findings and mean maps."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from markupsafe import escape
from matplotlib.text import Text

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.findings.diagnosis import diagnose
from outlierviz.evaluation.findings.factors import factors, listed_traits
from outlierviz.evaluation.findings.suspects import suspects
from outlierviz.evaluation.maps import group_maps
from outlierviz.evaluation.outcomes import Outcome, Status
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.explain.moves import moved_eyes
from outlierviz.matching.settings import Settings
from tests.small import mirror, small, write_faces

SETTINGS = Settings(protocol="first:1")


@pytest.fixture
def run(tmp_path):
    """Each person's second image has its eyes 14 pixels off, and one has no face."""
    data = small(tmp_path, people=14, images=3)
    off = [
        each.with_eyes(moved_eyes(each.eyes, data.template, np.array([0, 14])))
        for each in data.entries
        if each.name.endswith("/2.png")
    ]
    return evaluate(data.updated(*off, replace(data.named["s4/3.png"], eyes=None)), SETTINGS)


def test_misplaced_eyes_lead_the_factors(run):
    found = diagnose(run)
    factor = found.factors[0]
    assert factor.name.startswith("Doubtful eyes") and factor.wrong > 2 * factor.wrong_otherwise
    assert all(name.endswith("/2.png") for name in factor.names)
    assert sum(map(len, found.by_person.values())) == len(run.failures)


def test_a_change_has_the_counts_of_really_running_it(run):
    changes = diagnose(run).changes
    assert len(changes) == 5 and any(change.fixed for change in changes)
    before = {failure.entry.name for failure in run.failures}
    for change in changes:
        rerun = ov.evaluate(run.dataset, protocol="first:1", **change.settings)
        after = {failure.entry.name for failure in rerun.failures}
        assert (set(change.names), change.fixed) == (before - after, len(before - after))
        assert change.broke == len(after - before)


def test_a_setting_that_was_spoilt_is_the_change_that_helps(tmp_path):
    found = ov.diagnose(ov.evaluate(small(tmp_path, people=14), protocol="first:1", threshold=0.05))
    assert found.changes[0].helps and "θ" in found.changes[0].change
    assert found.by_remedy[found.changes[0].change] == found.changes[0].names


def test_a_sample_is_kept_to_and_stated(run):
    found = diagnose(run, most=5)
    assert "5 of the 28 test images" in found.notes[0]
    assert all(change.fixed + change.broke <= 5 for change in found.changes)


def test_changed_files_are_not_measured(run):
    mirror(run.enrolled[0].path)
    found = diagnose(run)
    assert not found.changes and found.maps() is None and "changed" in found.notes[0]


def test_wrong_labels_are_named_in_the_gallery_and_among_the_tests(tmp_path):
    data = small(tmp_path, people=16, images=5)
    assert not suspects(evaluate(data, SETTINGS))
    people = {"s2/3.png": "s5", "s3/1.png": "s7", "s7/1.png": "s3"}
    data = data.updated(*(replace(data.named[name], person=person) for name, person in people.items()))
    roles = (replace(e, role="gallery" if e.name.endswith("/1.png") else "probe") for e in data.entries)
    run = evaluate(data.updated(*roles), Settings(protocol="roles"))
    found = {suspect.image: suspect for suspect in suspects(run)}
    assert {name: suspect.looks_like for name, suspect in found.items()} == {
        name: name.partition("/")[0] for name in people
    }
    assert "only one of s7, who fails in 4 of 4" in found["s3/1.png"].sentence


def outcomes_of(people, images, **columns):
    entries = (
        Entry(Path(), f"{p}/{n}", f"p{p}", columns={name: cell(p, n) for name, cell in columns.items()})
        for p in range(people)
        for n in range(images)
    )
    return [Outcome(entry, Status.RIGHT) for entry in entries]


def test_failures_that_fall_by_lot_seldom_get_a_factor():
    outcomes = outcomes_of(20, 10, camera=lambda p, n: str(n % 5), age=lambda p, n: str(20 + p))
    names, traits, draw = [each.entry.name for each in outcomes], listed_traits(outcomes), random.Random(0)
    assert len(traits) == 7
    assert sum(bool(factors(outcomes, set(draw.sample(names, 40)), [traits])) for _ in range(200)) <= 14


def test_a_column_is_a_factor_only_if_it_holds_from_person_to_person():
    outcomes = outcomes_of(20, 10, camera=lambda p, n: "ab"[n % 2], site=lambda p, n: "xy"[p % 2])
    traits = [listed_traits(outcomes)]
    assert not factors(outcomes, {f"{p}/{n}" for p in (0, 2) for n in range(10)}, traits)
    [factor] = factors(outcomes, {f"{p}/1" for p in range(20)}, traits)
    assert factor.sentence == "camera “b”: 20% wrong (20 of 100), against 0% otherwise."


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


def test_the_command_and_its_report_have_findings_only_when_asked(tmp_path, capsys):
    folder = write_faces(tmp_path / "faces", people=6, images=3)
    words = [
        "batch",
        str(folder),
        "--protocol",
        "first:1",
        "--degrade",
        "black:0.6",
        "--method",
        "nearest,pca",
    ]

    def batch(out, *options):
        main([*words, "--json", "--out", str(tmp_path / out), *options])
        return json.loads(capsys.readouterr().out), (tmp_path / out / "report.html").read_text(
            encoding="utf-8"
        )

    record, page = batch("plain")
    assert "findings" not in record and "What would help" not in page
    record, page = batch("why", "--why")
    findings = record["findings"]
    assert findings["changes"] and all(escape(change["sentence"]) in page for change in findings["changes"])
    assert findings["remarks"][-1]["sentence"].startswith("Failed by pca too")
    assert ov.load_results(tmp_path / "why")


def words_in(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")


def test_figures_hold_the_findings_and_a_failures_remedies(run):
    found = ov.diagnose(run)
    words = words_in(ov.figure(found))
    assert all(each in words for each in ("Doubtful eyes", "Mean evidence", "Mean outliers"))
    result = compare(run.case(run.failures[0].entry.name))
    assert ov.remedies(result).sentence in words_in(ov.figure(result))

"""Alignment by the mesh, from the data to the results, on the colour demo."""

import json
import math
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.core.files import london_folder
from outlierviz.data import faces
from outlierviz.data.dataset import Entry
from outlierviz.documents import results
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.evaluation.findings.diagnosis import Diagnosis
from outlierviz.explain.compare import compare, preview
from outlierviz.imaging.mesh.views import turned
from outlierviz.matching.gallery import check_memory, usual_warp
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.base import Input
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.panels import Pairs
from outlierviz.reports.command import batch_words

TEST = "013/neutral_right_3quarter.jpg"


@pytest.fixture(scope="module")
def london(tmp_path_factory):
    """Six people of the colour demo, from the front and from both sides."""
    folder = tmp_path_factory.mktemp("london")
    for person in sorted(london_folder().glob("0*"))[:6]:
        shutil.copytree(person, folder / person.name, ignore=shutil.ignore_patterns("smiling_*quarter*"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTLIERVIZ_HOME", str(tmp_path_factory.mktemp("home")))
        return ov.load(folder)


def case_of(data, name=TEST, **values):
    return Workspace.of(data, Settings()).changed(values).showing(name).case()


def test_the_mesh_is_the_default_only_where_the_program_finds_the_eyes(london):
    def with_source(source):
        return replace(london, entries=tuple(replace(entry, source=source) for entry in london.entries))

    assert (usual_warp(london), usual_warp(ov.load())) == ("mesh", "eyes")
    assert [usual_warp(with_source(each)) for each in ("placed", "given", "nominal")] == [
        "mesh",
        "eyes",
        "eyes",
    ]


def test_the_mesh_recognises_turned_heads_and_a_run_counts_them_by_turn(london):
    run, plain = ov.evaluate(london, "elastic"), ov.evaluate(london, "elastic", warp="eyes")
    assert run.accuracy == 1 > plain.accuracy
    assert (run.parameters["warp"], plain.parameters["warp"], plain.by_turn) == ("mesh", "eyes", {})
    assert run.by_turn["0° to 15°"].probes == 6 and sum(t.probes for t in run.by_turn.values()) == 18
    assert 25 < run.turns[TEST] < 50 and -50 < run.turns[TEST.replace("right", "left")] < -25
    row = [entry.name for entry in run.split.probes].index(TEST)
    assert np.array_equal(compare(run.case(TEST)).scores, run.scores[row])


def test_a_sweep_varies_the_warp_and_agrees_with_runs(london):
    swept = ov.sweep(london, {"warp": "eyes,mesh", "threshold": "1,2,inf"})
    for point in swept.points:
        assert point.tally == ov.evaluate(london, **point.values).tally


@pytest.mark.parametrize("pixels", ["normalised", "raw"])
@pytest.mark.parametrize("threshold", [2, math.inf])
def test_the_outlier_score_is_the_mean_over_the_pixels_that_both_photos_show(london, pixels, threshold):
    result = compare(case_of(london, pixels=pixels, threshold=threshold, shifts=1))
    for row in result.rows:
        known = result.enrolment.gallery.faces[row.candidate.index]
        (pairs,) = (each for each in row.explanation.panels if isinstance(each, Pairs))
        seen = known.seen & result.sample.seen
        assert np.array_equal(pairs.seen, seen) and 0.6 < seen.mean() < 0.97
        kept = seen & (pairs.delta <= pairs.theta)
        assert row.score == pytest.approx(pairs.delta[kept].mean(), rel=1e-4)
        share = result.fit.measure(result.sample)[1][row.candidate.index]
        assert share == pytest.approx(1 - kept.sum() / seen.sum(), abs=1e-4)
        if pixels == "raw":
            assert pairs.test[seen] == pytest.approx(result.sample.crop[seen], abs=1e-4)


@pytest.mark.parametrize("method", ["outlier", "nearest", "elastic", "pem", "pca"])
def test_unseen_pixels_give_no_evidence_and_the_map_sums_to_the_gap(london, method):
    both = "condition:neutral_front,smiling_front"
    result = compare(case_of(london, method=method, protocol=both, degrade="sunglasses:1"))
    evidence = result.evidence
    height, width = evidence.raw.shape
    hidden = (
        np.asarray(Image.fromarray(result.sample.seen.astype(np.float32)).resize((width, height), 4)) == 0
    )
    assert hidden.any() and not evidence.raw[hidden].any() and not evidence.values[hidden].any()
    for total in (evidence.raw.sum(), evidence.values.sum(), sum(evidence.regions.values())):
        assert total == pytest.approx(evidence.gap, rel=1e-3)
    assert "hair and background" not in evidence.regions
    assert evidence.cover.mask[tuple(np.rint(result.sample.template.eyes[0][::-1]).astype(int))]


def test_nothing_under_a_cover_changes_the_crop(london):
    entry, layers = london.named[TEST], Settings().changed({"degrade": "scarf:1"}).layers
    pixels = np.array(Image.open(entry.path))
    changed, (x, y) = pixels.copy(), np.rint(np.mean(entry.eyes, axis=0) + np.array([0, 95])).astype(int)
    changed[y - 20 : y + 20, x - 30 : x + 30] = 255
    one, other = (replace(Entry.in_memory(each, "a.png"), eyes=entry.eyes) for each in (pixels, changed))
    template = turned(london.template, 20)
    assert faces.mesh(one, template, layers).fitted
    assert np.array_equal(*(faces.sample(each, template, layers, 0).crop for each in (one, other)))
    assert not np.array_equal(*(faces.mesh(each, template).points for each in (one, other)))


def test_where_no_mesh_fits_two_eyes_align_the_test_image_and_the_gallery(london):
    result, plain = (compare(case_of(london, degrade="noise:1", warp=warp)) for warp in ("mesh", "eyes"))
    assert np.array_equal(result.scores, plain.scores) and "No mesh fits" in result.notes[0]
    assert list(ov.evaluate(london, degrade="noise:1", shifts=1).by_turn) == ["no mesh"]


def test_a_gallery_image_without_a_mesh_is_named_and_still_scored(london):
    astray = london.named["001/neutral_front.jpg"].with_eyes(((20, 20), (60, 20)))
    result = compare(case_of(london.updated(astray)))
    assert astray.name in result.notes[0] and np.isfinite(result.scores).all() and result.correct


def test_moving_an_eye_corrects_the_mesh_in_a_preview_and_however_the_eye_got_there(london):
    before, entry = compare(case_of(london)), london.named[TEST]
    eyes = (entry.eyes[0][0] + 4, entry.eyes[0][1] - 3), entry.eyes[1]
    moved = case_of(london.updated(entry.with_eyes(eyes)))
    for result in (preview(moved, before), compare(moved)):
        assert result.sample.warp.to_image(np.array(result.sample.template.eyes)) == pytest.approx(
            np.array(eyes), abs=2.5
        )
        assert not np.array_equal(result.sample.crop, before.sample.crop)
    reopened = case_of(london.updated(replace(entry, eyes=eyes, source="placed")))
    assert np.array_equal(compare(reopened).scores, compare(moved).scores)


def test_a_method_that_places_its_own_eyes_is_aligned_by_them(london):
    class Own(Outlier):
        input = Input(size=(64, 64), eyes=((20, 24), (44, 24)))

    assert ov.evaluate(london, Own(shifts=1), warp="mesh").parameters["warp"] == "eyes"


def test_the_mean_map_of_failures_in_several_views_is_of_one_view(london):
    run = ov.evaluate(london, threshold=0.05, shifts=1)
    assert len({run.case(each.entry.name).view for each in run.failures}) > 1
    assert 0 < Diagnosis(run).maps().used < len(run.failures)


def test_a_released_workspace_keeps_its_two_eyes_and_a_new_one_its_mesh(london, tmp_path):
    save_workspace(Workspace.of(london, Settings()), new := tmp_path / "new.json")
    assert json.loads(new.read_text())["settings"]["warp"] == open_workspace(new).settings.warp == "mesh"
    paths = {"data": {"relative": "nowhere", "absolute": str(london.source.data)}}
    (old := tmp_path / "old.json").write_text(
        json.dumps({"format": "outlierviz workspace", "version": 1, "paths": paths})
    )
    opened = open_workspace(old)
    assert opened.settings.warp == "eyes" and batch_words(opened)[-2:] == ["--warp", "eyes"]


def test_the_memory_limit_counts_the_second_view(monkeypatch, london):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**30))
    check_memory(4000, london.template, warped=False)
    with pytest.raises(UserError, match="past the limit"):
        check_memory(4000, london.template, warped=True)


def test_a_gallery_that_fits_in_memory_without_its_crowd_is_ranked_but_names_nobody(monkeypatch):
    demo = ov.load()
    gallery_bytes = ov.match(demo, "s1/6.png").enrolment.nbytes
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=7 * gallery_bytes))
    result = ov.match(demo, "s1/6.png")
    assert result.ranking[0].person == "s1" and not result.stands_out
    assert "too little memory" in result.decision.obstacle


def test_the_commands_open_the_colour_demo_and_say_which_warp_they_used(capsys, tmp_path):
    assert sum(path.stat().st_size for path in london_folder().rglob("*.*")) <= 3e6
    main(["batch", "demo:london", "--method", "elastic", "--out", str(tmp_path / "out")])
    text = capsys.readouterr().out
    assert "(80 of 80;" in text and "aligned by the mesh" in text and "30° to 45°" in text
    (run,) = results.read_results(tmp_path / "out").runs
    assert run.warp == "mesh" and len(run.turns) == 80
    assert "by turn of the head" in (tmp_path / "out/report.html").read_text()
    assert "demo:london/001/" in (tmp_path / "out/results.json").read_text()
    main(["match", f"demo:london/{TEST}", "--data", "demo:london", "--json"])
    record = json.loads(capsys.readouterr().out)
    assert (record["ranking"][0]["person"], record["turn"]) == ("013", round(run.turns[TEST], 1))


def test_the_papers_experiments_never_warp_by_the_mesh(london, monkeypatch, capsys):
    monkeypatch.setattr(faces, "mesh", None)
    monkeypatch.setattr(faces, "warped", None)
    main(["reproduce", "outlier-fig13", str(london.source.data), "--trust"])  # The name check may warp.
    assert "Covered" in capsys.readouterr().out


def test_on_all_of_london_one_frontal_image_is_enough(datasets):
    data = ov.load(datasets / "london")
    for method, least in (("elastic", 0.985), ("outlier", 0.72)):
        assert ov.evaluate(data, method, protocol="condition:neutral_front").accuracy >= least

"""Evidence maps: exact ones sum to the gap, and estimated ones point at what carries it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import outlierviz as ov
from outlierviz.data.covers import cover_of
from outlierviz.explain.compare import compare, preview
from outlierviz.explain.contest import SHARP, blended, blurred
from outlierviz.imaging.regions import REGIONS, region_map
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.small import write_faces

COVERS = "none", "scarf:1", "sunglasses:1.3", "black:0.3", "noise:0.2@top", "blur:4"


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return ov.load(write_faces(tmp_path_factory.mktemp("evidence") / "faces", people=6, images=5))


def case_of(data, name, probe=0, **values):
    workspace = Workspace.of(data, Settings(ov.method(name), "first:2").changed(values))
    return workspace.showing(workspace.split.probes[probe].name).case()


@pytest.mark.parametrize("name", ["outlier", "nearest", "pem", "elastic"])
@settings(max_examples=15)
@given(
    probe=st.integers(0, 17),
    degrade=st.sampled_from(COVERS),
    shifts=st.sampled_from([1, 3, "3x7"]),
    threshold=st.sampled_from([0.5, 2, 4]),
    pixels=st.sampled_from(["normalised", "raw"]),
    size=st.sampled_from([None, "47x39"]),
    pinned=st.sampled_from([(None, None), ("s2", "s5")]),
)
def test_an_exact_map_and_its_regions_sum_to_the_gap(few, name, probe, pinned, **values):
    result = compare(replace(case_of(few, name, probe, **values), pinned=pinned))
    a, b = (row.candidate.score for row in result.rows)
    evidence, gap = result.evidence, a - b if name == "pem" else b - a
    assert evidence.exact and evidence.gap == pytest.approx(gap, rel=1e-6)
    assert evidence.values.sum() == pytest.approx(gap, rel=1e-3)
    assert sum(evidence.regions.values()) == pytest.approx(gap, rel=1e-3)


@pytest.mark.parametrize("name", ["outlier", "pem", "elastic"])
def test_the_map_points_at_the_half_that_each_person_gave(tmp_path, few, name):
    """The test image has one person's eyes and another's mouth."""
    from PIL import Image

    case = case_of(few, name)
    crops = {face.person: face.crop for face in reversed(case.enrolment().gallery.faces)}
    Image.fromarray(np.uint8(255 * np.vstack([crops["s1"][:90], crops["s4"][90:]]))).save(tmp_path / "x.png")
    result = ov.match(few, tmp_path / "x.png", name, eyes=case.template.eyes, protocol="first:2")
    evidence = compare(replace(result.case, pinned=("s1", "s4"))).evidence
    assert evidence.regions["eyes"] > 0 < evidence.regions["brows and forehead"]
    assert evidence.regions["mouth and chin"] < 0


@pytest.mark.parametrize("name", ["outlier", "pem", "elastic"])
def test_a_preview_has_an_exact_map_of_its_own_rows(few, name):
    early = preview(case_of(few, name, degrade="scarf:1"), compare(case_of(few, name)))
    a, b = (row.explanation.score for row in early.rows)
    assert "scarf" in early.exact_evidence.regions
    assert abs(early.exact_evidence.values.sum()) == pytest.approx(abs(a - b), rel=1e-3)


def share_of_maps_that_beat_chance(name, step):
    """How often blurring an estimated map's top tenth cuts the gap more than blurring another tenth."""
    workspace, random, wins = Workspace.of(ov.load(), Settings(ov.method(name))), np.random.default_rng(0), []
    for entry in workspace.split.probes[::step]:
        result = compare(workspace.showing(entry.name).case())
        values, (a, b) = result.evidence.values, (row.candidate.index for row in result.rows)
        top = (values > np.quantile(values, 0.9)).astype(np.float32)
        other = np.roll(top, [random.integers(side) for side in top.shape], (0, 1))  # As compact, elsewhere.
        gaps = []
        for weights in (top, other):
            scores = result.fit.scores(blended(result.sample, blurred(result.sample.crop), weights, object()))
            gaps.append(result.case.method.gap(scores[a], scores[b]))
        assert not result.evidence.exact and values.sum() == pytest.approx(result.evidence.gap, rel=1e-3)
        wins.append(gaps[0] < gaps[1])
    return np.mean(wins)


@pytest.mark.parametrize(("name", "step"), [("pca", 5), ("lbph", 19)])
def test_an_estimated_maps_top_tenth_carries_the_gap(name, step):
    assert share_of_maps_that_beat_chance(name, step) >= 0.9


def test_another_candidate_needs_only_their_own_scores(few, monkeypatch):
    case = case_of(few, "pca")
    first = compare(case)
    assert first.evidence.people[1] != "s6"
    other = compare(replace(case, pinned=(None, "s6")))
    model, scored = type(first.fit.model), []
    scores = model.scores
    monkeypatch.setattr(model, "scores", lambda self, sample: scored.append(sample) or scores(self, sample))
    assert other.evidence.people == ("s1", "s6") and len(scored) == 1 + SHARP**2


@pytest.mark.parametrize("degrade", ["black:0.25", "black:0.4@bottom"])
def test_what_is_covered_is_a_region_and_stays_put_when_an_eye_moves(few, degrade):
    case = case_of(few, "outlier", degrade=degrade)
    (x, y), other = case.probe.eyes
    for each in (case, replace(case, probe=case.probe.with_eyes(((x - 2, y + 3), other)))):
        cover = cover_of(each.probe, each.template, each.settings.layers)
        assert (
            cover.name == "block"
            and np.mean(cover.mask_in(each.sample()) != (each.sample().crop < 0.03)) < 0.03
        )


def test_the_regions_lie_where_their_names_say():
    numbers = region_map((160, 120), ((33.0, 60.0), (87.0, 60.0)))
    places = (60, 87), (35, 60), (90, 60), (95, 25), (120, 60), (2, 2)
    assert tuple(REGIONS[numbers[place]] for place in places) == REGIONS
    assert np.mean(region_map((80, 60), ((33.0, 60.0), (87.0, 60.0)), (160, 120)) == numbers[::2, ::2]) > 0.95


def test_one_person_has_no_evidence(tmp_path):
    assert ov.match(ov.load(write_faces(tmp_path / "one", people=1)), "s1/2.png").evidence is None


@pytest.mark.parametrize("name", ["pca", "lda"])
def test_a_subspace_shows_its_basis_and_what_it_keeps_of_the_test_face(few, name):
    result = compare(case_of(few, name))
    basis, (test, mean, rebuilt, lost) = (
        row.panels for row in result.fit.inspect(result.sample, (0, 1), (0, 0))
    )
    assert len(basis) == (8 if name == "pca" else 5) and np.allclose(
        rebuilt.values + lost.values, test.values, atol=1e-5
    )
    assert (
        abs(result.fit.model.axes @ lost.values.ravel()).max()
        < 1e-2
        < abs(rebuilt.values - mean.values).max()
    )

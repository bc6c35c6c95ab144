"""Blends: their scores, their parameters and their evidence."""

import pickle
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.errors import UserError
from outlierviz.core.files import london_folder
from outlierviz.core.parameters import Number, Parameter
from outlierviz.explain.compare import compare, explained
from outlierviz.explain.contest import PENDING, _carried
from outlierviz.explain.search import remedies
from outlierviz.methods.blend import blend_of
from tests.methods.tiny_network import tiny_network
from tests.small import Likeness, small


@pytest.fixture
def fed(tmp_path):
    return {"model": tiny_network(tmp_path), "levels": "0..255", "channels": "rgb"}


def best_standard_scores(run, sign):
    scores = (
        sign * (run.scores - run.scores.mean(axis=1, keepdims=True)) / run.scores.std(axis=1, keepdims=True)
    )
    return scores.reshape(len(scores), -1, 2).max(axis=2).repeat(2, axis=1)


def test_a_person_gets_the_sum_of_their_best_standardised_scores(tmp_path, fed):
    data = small(tmp_path)
    parts = Likeness(), ov.method("network", **fed)
    high, low, both = (ov.evaluate(data, m, protocol="first:2") for m in (*parts, blend_of(*parts)))
    assert both.scores == pytest.approx(best_standard_scores(high, 1) + best_standard_scores(low, -1))
    assert both.notes == (*high.notes, *low.notes) and both.parameters["method"] == "likeness+network"


def test_it_has_the_parameters_of_both_and_keeps_two_of_one_name_apart():
    blend = ov.method("outlier+elastic", threshold=1.5, keep=0.5)
    assert (blend.parts[0].threshold, blend.parts[1].keep) == (1.5, 0.5)
    assert pickle.loads(pickle.dumps(blend)) == blend

    @dataclass(frozen=True)
    class Own(Likeness):
        threshold: float = Parameter("threshold", "Cut", Number(0, 99), 50, "Another one.").field()

    mixed = blend_of(ov.method("outlier"), Own()).with_parameters({"threshold": 3, "likeness_threshold": 70})
    assert [part.threshold for part in mixed.parts] == [3, 70]


@pytest.mark.parametrize("name", ["elastic+", "elastic+elastic", "pca+lda+ica", "elastic+nothing"])
def test_what_is_no_blend_is_refused(name):
    with pytest.raises(UserError, match="two different ones with"):
        ov.method(name)


def test_a_method_without_scores_leaves_the_blend_without_any(tmp_path):
    run = ov.evaluate(small(tmp_path), blend_of(Likeness(0), ov.method("pca")), protocol="first:1")
    assert np.isnan(run.scores).all() and run.correct == 0


@pytest.mark.parametrize("name", ["elastic+network", "network+elastic", "outlier+elastic"])
def test_the_evidence_shows_what_each_gave(tmp_path, fed, name):
    options = {"protocol": "first:2", "degrade": "scarf", **(fed if "network" in name else {})}
    shown = explained(ov.match(small(tmp_path), "s1/4.png", name, **options))
    evidence, (a, b) = shown.evidence, shown.rows
    assert evidence.exact == ("network" not in name) and evidence.gap == pytest.approx(a.score - b.score)
    assert "+".join(method.name for method, _ in evidence.parts) == name
    for total in (
        evidence.values.sum(),
        sum(evidence.regions.values()),
        sum(p.gap for _, p in evidence.parts),
    ):
        assert total == pytest.approx(evidence.gap, rel=1e-3)
    assert "scarf" in evidence.regions and "Without the" in evidence.sentence
    for row, panels, sign in zip(shown.rows, shown.panels, (1, -1), strict=True):
        added = [float(panel.caption.split()[1].replace("−", "-")) for panel in panels[-2:]]
        assert sum(added) == pytest.approx(row.score, abs=0.011)
        assert all((sign * panel.values).min() >= 0 for panel in panels[-2:])


def test_with_the_mesh_each_method_keeps_its_own_alignment(tmp_path, fed):
    for person in sorted(london_folder().glob("0*"))[:3]:
        shutil.copytree(
            person, tmp_path / "faces" / person.name, ignore=shutil.ignore_patterns("*right*", "smiling*")
        )
    data, image = ov.load(tmp_path / "faces"), "001/neutral_left_3quarter.jpg"
    shown = ov.match(data, image, "network+elastic", protocol="condition:neutral_front", **fed)
    network, elastic = shown.sample.parts
    assert elastic.warp and elastic.template.turn and not network.warp and shown.sample.warp
    own_eyes = network.alignment.to_crop(np.array(network.eyes))
    assert _carried(np.array(elastic.template.eyes), elastic, network) == pytest.approx(own_eyes, abs=0.7)
    assert shown.evidence.values.sum() == pytest.approx(shown.evidence.gap)
    network, elastic = shown.case.method.parts
    beside = replace(
        shown.case, settings=replace(shown.case.settings, method=network), columns=(network, elastic)
    )
    assert beside.view is None and beside.sample(elastic).warp
    run = ov.evaluate(data, shown.case.method, protocol="condition:neutral_front")
    assert run.scores[0] == pytest.approx(shown.scores)


def test_a_method_without_pictures_explains_by_its_own_map(tmp_path, fed):
    data, network = small(tmp_path), ov.method("network", **fed)
    ranked = ov.match(data, "s1/4.png", "elastic", protocol="first:1")
    beside = compare(replace(ranked.case, columns=(ranked.case.method, network)))
    pinned = tuple(row.candidate.person for row in ranked.rows)
    alone = compare(
        replace(ranked.case, settings=replace(ranked.case.settings, method=network), pinned=pinned)
    )
    for_a, for_b = (panels[-1] for panels in explained(beside).panels)
    assert for_a.title == "Network: estimate" and for_a.caption.startswith("Score")
    assert for_a.values + for_b.values == pytest.approx(alone.evidence.picture.values)
    (waiting,) = explained(beside, PENDING).maps
    assert not waiting.final and not waiting.halves[0].values.any()


@pytest.mark.parametrize("name", ["network", "elastic+network"])
def test_remedies_and_sweeps_work(tmp_path, fed, name):
    data = small(tmp_path)
    found = remedies(ov.match(data, "s1/4.png", name, protocol="first:1", **fed))
    assert not found.left_out[1:] and {"hair and background left out", "the method lbph"} <= {
        r.change for r in found
    }
    points = ov.sweep(data, {"amount": "0,1"}, name, protocol="first:1", degrade="black", **fed).points
    assert (
        points[0].accuracy == ov.evaluate(data, name, protocol="first:1", **fed).accuracy > points[1].accuracy
    )

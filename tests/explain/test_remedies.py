"""What would have changed a result."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.explain import search
from outlierviz.explain.compare import compare
from outlierviz.explain.moves import moved_eyes
from outlierviz.explain.remedies import NEAR_TIE, NOTHING, Cause
from outlierviz.explain.search import remedies
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.small import Likeness

PLANTED = 30


@pytest.fixture(scope="module")
def demo():
    return Workspace.of(ov.load(), Settings(protocol="first:1"))


def eyes_off(workspace, angle=0.0):
    move = 6 * np.array([np.cos(angle), np.sin(angle)])
    return workspace.placed(moved_eyes(workspace.test.eyes, workspace.template, move))


def theta_low(workspace, angle=0.0):
    return workspace.changed({"threshold": 0.1})


def planted(demo, plant):
    """Comparisons that were right until something was planted."""
    random = np.random.default_rng(0)
    for number in random.permutation(len(demo.split.probes)):
        clean = demo.showing(demo.split.probes[number].name)
        spoilt = plant(clean, random.uniform(0, 2 * np.pi))
        if (result := compare(spoilt.case())).correct is False and compare(clean.case()).correct:
            yield spoilt, result


@pytest.mark.parametrize(("plant", "cause"), [(eyes_off, Cause.EYES), (theta_low, Cause.PARAMETER)])
def test_a_planted_cause_is_named_first(demo, plant, cause):
    results = [result for _, (_, result) in zip(range(PLANTED), planted(demo, plant), strict=False)]
    firsts = [each.cause for result in results for each in remedies(result).decisive[:1]]
    assert len(results) == PLANTED
    assert firsts.count(cause) >= 0.9 * PLANTED


@pytest.mark.parametrize("plant", [eyes_off, theta_low])
def test_the_label_decides_no_remedy(demo, plant):
    _, result = next(planted(demo, plant))
    labels = result.case.probe.person, result.ranking[0].person, result.ranking[-1].person, None
    cases = (replace(result.case, probe=replace(result.case.probe, person=each)) for each in labels)
    found = [remedies(compare(case)) for case in cases]
    assert [each.truth for each in found] == list(labels)
    assert len(found[0].tried) > 4
    assert all(each.tried == found[0].tried for each in found)


@pytest.mark.parametrize("method", ["outlier", "elastic", "pca"])
def test_trying_a_remedy_gives_the_winner_that_it_promised(demo, method):
    workspace = eyes_off(demo.showing("s3/4.png").changed({"method": method, "degrade": "scarf:1"}))
    found = remedies(compare(workspace.case()), workspace.methods)
    assert {each.cause for each in found} >= {Cause.EYES, Cause.CROP, Cause.METHOD}
    for remedy in found:
        assert compare(remedy.applied(workspace).case()).ranking[0].person == remedy.winner, remedy


def test_eyes_that_call_for_another_view_are_scored_in_it(demo):
    clean = demo.showing("s3/4.png").changed({"warp": "mesh"})
    workspace = clean.placed(moved_eyes(clean.test.eyes, clean.template, np.array([0, 45])))
    remedy = next(
        each for each in remedies(compare(workspace.case())) if each.change == "the eyes found afresh"
    )
    after = compare(remedy.applied(workspace).case())
    scores = np.array([each.score for each in after.ranking])
    assert after.case.view != workspace.case().view
    assert remedy.clearance == pytest.approx((scores[1:].mean() - scores[0]) / scores[1:].std())


def test_the_range_of_theta_wins_at_both_ends_and_its_default_is_tried(demo):
    workspace, result = next(planted(demo, theta_low))
    remedy = next(iter(found := remedies(result)))
    assert all(compare(workspace.changed({"threshold": end}).case()).correct for end in remedy.span)
    assert remedy.applied(workspace).settings.method.threshold == 2
    assert f"{found.truth} would win with threshold θ at {remedy.span[0]:g}" in found.sentence


def test_a_near_tie_gets_no_remedy_that_a_nudge_could_match(demo):
    run = ov.evaluate(demo.dataset, protocol="first:1")
    found = [remedies(compare(run.case(failure.entry.name))) for failure in run.failures[-8:]]
    ties = [each for each in found if each.near_tie]
    assert ties and all("near tie" in each.sentence for each in ties)
    assert all(each.decisive or each.sentence == NEAR_TIE for each in ties)
    narrow = [
        (each, remedy) for each in found for remedy in each if remedy.winner == each.truth and not remedy.firm
    ]
    assert narrow and not any(remedy in each.decisive for each, remedy in narrow)


def test_another_method_keeps_its_promise_where_only_that_one_takes_the_mesh(demo):
    own = demo.using(Settings(OwnCrop(), "first:1", warp="mesh"))
    for name in ("s1/2.png", "s1/6.png", "s7/4.png"):
        workspace = own.showing(name)
        [remedy] = [
            remedy
            for remedy in remedies(compare(workspace.case()), workspace.methods)
            if remedy.change == "the method lbph"
        ]
        ranking = compare(remedy.applied(workspace).case()).ranking
        scores = np.array([candidate.score for candidate in ranking])
        assert ranking[0].person == remedy.winner
        assert remedy.clearance == pytest.approx((scores[1:].mean() - scores[0]) / scores[1:].std(), rel=1e-4)


def test_nothing_mends_a_wrong_label(demo):
    case = demo.showing("s5/2.png").case()
    found = remedies(compare(replace(case, probe=replace(case.probe, person="s32"))))
    assert (found.decisive, found.sentence) == ((), NOTHING)


@dataclass(frozen=True)
class OwnCrop(Likeness):
    input = ov.Input(size=(48, 48), eyes=((16, 20), (32, 20)))


def test_a_method_of_your_own_gets_remedies_too(demo):
    workspace = eyes_off(demo.using(Settings(OwnCrop(), "first:1")).showing("s5/2.png"))
    found = remedies(compare(workspace.case()))
    assert {each.cause for each in found} == {Cause.EYES, Cause.CROP, Cause.METHOD}
    assert "PEM needs two gallery images" in " ".join(found.left_out)


def test_a_huge_gallery_is_not_fitted_again(demo, monkeypatch):
    monkeypatch.setattr(search, "MOST_PIXELS", 1000)
    found = remedies(compare(eyes_off(demo.changed({"seed": 77})).case()))
    assert {each.cause for each in found} == {Cause.EYES, Cause.PARAMETER}
    assert all("too large" in each for each in found.left_out)

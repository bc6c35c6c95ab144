"""Whatever the sentence claims happens when it is done."""

import re
from dataclasses import replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.types import REGION_WORDS
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.explain import trial
from outlierviz.explain.compare import compare
from outlierviz.imaging.regions import REGIONS
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.small import write_faces

CLAIM = re.compile(r"Without the ([a-z ]+), (.*?)\.(?: |$)")


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return ov.load(write_faces(tmp_path_factory.mktemp("trial") / "faces", people=6, images=4))


def workspaces(data, name, **values):
    workspace = Workspace.of(data, Settings(ov.method(name), "first:2").changed(values))
    return [workspace.showing(entry.name) for entry in workspace.split.probes[::3]]


def outcome(workspace, people, word):
    """The winner and the first person's lead over the second, as the `Matcher` gives them."""
    case = workspace.changed({"without": word}).case()
    ranking = case.matcher.match(case.probe).ranking
    first, second = ({each.person: each.score for each in ranking}[person] for person in people)
    return ranking[0].person, case.method.gap(first, second) / max(abs(first), abs(second))


def checked_sentence(workspace):
    """The sentence, once each of its claims has been read from its words and done."""
    result = compare(workspace.case())
    sentence, people = result.trial.sentence, result.trial.people
    (leader, other), (_, before) = people, outcome(workspace, people, "nothing")
    claims = CLAIM.findall(sentence)
    assert result.trial.change == {"without": REGION_WORDS[REGIONS.index(claims[0][0])]}
    for region, claim in claims:
        winner, lead = outcome(workspace, people, REGION_WORDS[REGIONS.index(region)])
        truths = {
            f"{other} wins": winner == other,
            f"{other} passes {leader}, but {winner} wins": lead < 0,
            f"{leader}'s lead over {other} goes from {before:.1%} to {lead:.1%}": True,
            f"{leader}'s lead over {other} grows to {lead:.1%}": lead > before,
        }
        assert truths[claim]
    if "No one region decides" in sentence:
        assert all(outcome(workspace, people, word)[1] >= 0 for word in REGION_WORDS)
    return sentence


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("outlier", {"warp": "eyes"}),
        ("outlier", {"warp": "mesh"}),
        ("elastic", {"crop": "face"}),
        ("pem", {}),
        ("pca", {}),
        ("outlier+lbph", {}),
    ],
)
def test_every_claim_happens_when_it_is_done(few, name, values):
    for workspace in workspaces(few, name, degrade="scarf:1", **values):
        checked_sentence(workspace)


def test_each_kind_of_sentence_is_true_of_any_two_people(few):
    sentences = [
        checked_sentence(replace(workspace, pinned=pinned))
        for workspace in workspaces(few, "nearest", degrade="black:0.5")
        for pinned in ((None, None), ("s2", "s3"), ("s4", "s5"))
    ]
    for words in (r"^Without the [a-z ]+, s\d wins", "passes", "No one region decides", "grows"):
        assert any(re.search(words, sentence) for sentence in sentences)


def test_a_large_gallery_tries_one_region_and_claims_nothing_of_the_rest(few, monkeypatch):
    monkeypatch.setattr(trial, "LARGEST_GALLERY", 5)
    monkeypatch.setattr(trial, "_SHORTLIST", 3)
    for workspace in workspaces(few, "elastic"):
        assert len(CLAIM.findall(sentence := checked_sentence(workspace))) == 1
        assert "No one region" not in sentence


def test_a_gallery_too_large_to_copy_is_tried_on_its_closest_people_and_says_so(few, monkeypatch):
    monkeypatch.setattr(trial, "LARGE_GALLERY_MB", 0)
    monkeypatch.setattr(trial, "_SHORTLIST", 3)
    result = ov.match(few, "s1/4.png")
    assert result.evidence.sentence.endswith("This was tried on the 3 closest people only.")


@pytest.mark.parametrize(("word", "region"), list(zip(REGION_WORDS, REGIONS, strict=True)))
def test_a_region_goes_from_the_test_face_and_the_gallery_alike(few, word, region):
    whole = ov.match(few, "s1/4.png", warp="eyes")
    result = ov.match(few, "s1/4.png", warp="eyes", without=word)
    removed, face = result.sample.unseen, result.enrolment.gallery.faces[0]
    assert np.mean(removed != replace(whole.evidence, border=None).mask(region)) < 0.005
    assert np.array_equal(~face.seen, removed)
    changed = abs(face.crop - whole.enrolment.gallery.faces[0].crop) > 1e-5
    assert changed[removed].mean() > 0.9 and not changed[~removed].any()
    assert result.evidence.sentence.startswith(f"Every face is now without the {region}")


def test_the_change_is_saved_with_a_workspace(few, tmp_path):
    workspace = workspaces(few, "outlier")[0]
    shown = workspace.changed(compare(workspace.case()).trial.change)
    save_workspace(shown, tmp_path / "shown.json")
    assert open_workspace(tmp_path / "shown.json").settings == shown.settings != workspace.settings

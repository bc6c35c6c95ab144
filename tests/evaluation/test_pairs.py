import json
import os
import shutil
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.stats import binomtest

import outlierviz as ov
from outlierviz.cli.group import outlierviz
from outlierviz.core.cache import clear_cache
from outlierviz.core.files import resource
from outlierviz.data.images import ImageFile
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.evaluation import pairs
from outlierviz.evaluation.metrics import ErrorList, counted_errors
from outlierviz.evaluation.pairs import best_threshold
from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.verification import two_photos
from outlierviz.explain.compare import compare
from tests.small import QUICK, Likeness, small, write_faces

DEMO = resource("demo")
SMALL = {"size": "48x36"}


@pytest.fixture
def faces(tmp_path):
    return write_faces(tmp_path / "faces", people=4, images=3)


def write_pairs(faces, order=1):
    names = sorted(path.relative_to(faces).as_posix() for path in faces.glob("*/*.png"))
    rows = [f"{a},{b},{int(a[:2] == b[:2])}" for a, b in combinations(names, 2)][::order]
    (path := faces.parent / f"pairs{order}.csv").write_text("\n".join(rows))
    return path


def test_two_photos_get_one_answer_either_way_round():
    same, back = (
        ov.verify(DEMO / a, DEMO / b) for a, b in (("s7/1.png", "s7/8.png"), ("s7/8.png", "s7/1.png"))
    )
    other = ov.verify(DEMO / "s7/1.png", DEMO / "s9/1.png")
    assert (same.same, other.same) == (True, False) and same.score < other.score
    assert same.stranger_chance == pytest.approx(back.stranger_chance)
    assert same.verdict.startswith("The same person") and other.verdict.startswith("Different people")
    assert (same.answer, other.answer, len(same.look_alikes)) == ("same", "different", 5)
    assert [row.role for row in other.comparison.rows] == ["first photo", "closest stranger"]
    assert same.comparison.evidence.exact and same.comparison.evidence.gap > 0


def test_a_pixel_method_calls_no_two_photos_different_whose_settings_differ(tmp_path):
    studio, lighter = resource("london/001/neutral_front.jpg"), resource("london/013/neutral_front.jpg")
    Image.open(lighter).point(lambda level: level // 2).save(darker := tmp_path / "darker.png")
    assert ov.verify(studio, lighter).answer == "different"
    found = ov.verify(studio, darker)
    assert found.answer == "unsure" and "too weak" in found.verdict


def test_two_photos_whose_heads_turn_apart_are_not_called_different():
    front, turned = resource("london/001/neutral_front.jpg"), resource("london/013/smiling_left_3quarter.jpg")
    assert ov.verify(front, turned).verdict.startswith("Cannot tell: the heads' turns differ by")


def test_two_photos_stay_a_pair_in_a_workspace(tmp_path):
    workspace = two_photos(DEMO / "s7/1.png", DEMO / "s7/8.png", QUICK)
    save_workspace(workspace, path := tmp_path / "two.outlierviz.json")
    assert compare(open_workspace(path).case()).verdict == compare(workspace.case()).verdict


def test_a_photo_may_be_compared_with_itself():
    assert ov.verify(DEMO / "s7/1.png", DEMO / "s7/1.png", **SMALL).same


def test_the_best_threshold_makes_the_fewest_errors():
    rng = np.random.default_rng(0)
    same = rng.random(200) < 0.5
    costs = (rng.normal(size=200) - 2 * same).round(1)
    fewest = min(((costs <= each) != same).sum() for each in costs)
    assert ((costs <= best_threshold(costs, same)) != same).sum() == fewest


def test_each_fold_is_judged_by_the_others(faces):
    run = ov.verify_pairs(write_pairs(faces), faces, Likeness(), **SMALL)
    assert len(run.folds) == 10 and 0.8 < run.accuracy <= 1
    rows = run.folds["1"]
    flipped = tuple(replace(p, same=not p.same) if n in rows else p for n, p in enumerate(run.pairs))
    assert np.array_equal(replace(run, pairs=flipped).called_same[rows], run.called_same[rows])
    accuracies = [run.right[rows].mean() for rows in run.folds.values()]
    assert run.standard_error == pytest.approx(np.std(accuracies, ddof=1) / np.sqrt(10))
    assert run.interval[0] < binomtest(run.right.sum(), len(run.pairs)).proportion_ci(method="wilson").low
    assert sum(map(len, counted_errors(run))) == (~run.right).sum()


def test_labels_that_are_backwards_stop_the_run_unless_they_are_trusted(faces):
    rows = (path := write_pairs(faces)).read_text().splitlines()
    path.write_text("\n".join(f"{row[:-1]}{1 - int(row[-1])}" for row in rows))
    with pytest.raises(ov.UserError, match="0 seems to mean the same person"):
        ov.verify_pairs(path, faces, Likeness(), **SMALL)
    assert ov.verify_pairs(path, faces, Likeness(), trust=True, **SMALL).verification.eer > 0.7


def test_repeats_and_an_image_beside_itself_or_its_copy_are_left_out(faces):
    clean = ov.verify_pairs(path := write_pairs(faces), faces, Likeness(), **SMALL)
    shutil.copy(faces / "s1/1.png", faces / "s1/copy.png")
    more = "s1/2.png,s1/1.png,1\ns2/1.png,s2/1.png,1\ns1/1.png,s1/copy.png,1"
    path.write_text(2 * (path.read_text() + "\n") + more)
    run = ov.verify_pairs(path, faces, Likeness(), **SMALL)
    assert (len(run.pairs), run.accuracy, run.standard_error) == (66, clean.accuracy, clean.standard_error)
    notes = [note.partition(":")[0] for note in run.found.notes]
    assert notes[1:] == ["Left out 67 pairs listed before", "Left out 2 pairs of an image with itself"]


def test_folds_that_only_repeat_the_labels_are_dealt_afresh(faces):
    rows = (path := write_pairs(faces)).read_text().splitlines()
    path.write_text("\n".join(["a,b,same,set", *(f"{row},set {row[-1]}" for row in rows)]))
    run = ov.verify_pairs(path, faces, Likeness(), **SMALL)
    assert len(run.folds) == 10 and run.accuracy > 0.8 and "dealt afresh" in " ".join(run.found.notes)


def test_a_pair_has_the_same_score_alone_as_in_a_list_in_any_order(faces):
    run, backwards = (
        ov.verify_pairs(write_pairs(faces, order), faces, Likeness(), **SMALL) for order in (1, -1)
    )
    assert np.array_equal(run.scores, backwards.scores[::-1]) and run.accuracy == backwards.accuracy
    alone = ov.verify(run.pairs[5].first.path, run.pairs[5].second.path, Likeness(), **SMALL)
    assert run.scores[5] == pytest.approx(alone.score)


def test_each_image_is_prepared_once_and_never_scored_against_itself(faces, monkeypatch):
    reads, read = [], ImageFile.read

    @dataclass(frozen=True)
    class Watched(Likeness):
        def fit(self, gallery):
            model = super().fit(gallery)
            own = sum(not face.person.startswith("demo ") for face in gallery.faces)

            class Checked(ov.Model):
                def scores(self, sample):
                    scores = model.scores(sample)
                    assert scores[:own].max() < 1
                    return scores

            return Checked()

    monkeypatch.setattr(pairs, "BLOCK", 3)
    dataset = ov.verify_pairs(write_pairs(faces), faces, Likeness(), **SMALL)
    clear_cache()
    monkeypatch.setattr(ImageFile, "read", lambda self, *a: reads.append(self.path) or read(self, *a))
    pairs.score_pairs(dataset.pairs, dataset.dataset.template, replace(dataset.settings, method=Watched()))
    assert sorted(path for path in reads if path.is_relative_to(faces)) == sorted(faces.glob("*/*.png"))


def test_a_pair_with_no_face_is_wrong_whatever_its_label(faces):
    Image.new("L", (200, 200), 128).save(faces / "s1/blank.png")
    arguments = ["verify", "--pairs", str(write_pairs(faces)), str(faces), "--json", "--size", "48x36"]
    record = json.loads(
        CliRunner().invoke(outlierviz, [*arguments, "--out", str(faces.parent / "out")]).stdout
    )
    blank = [each for each in record["errors"] if "s1/blank.png" in (each["first"], each["second"])]
    assert (record["pairs"], record["no_score"], len(blank)) == (78, 12, 12)
    assert {each["same"] for each in blank} == {True, False} and record["accuracy"] < 0.86
    assert (faces.parent / "out/pairs.csv").read_text().count(",0,s1/blank.png: ") == 12


def test_the_errors_at_a_threshold_are_those_of_the_scores(tmp_path):
    run = evaluate(
        small(tmp_path), replace(QUICK, method=Likeness(), protocol="first:2", degrade="black:0.4")
    )
    errors = ErrorList.of_run(run)
    accepted, rejected = errors.at(threshold := errors.tradeoff.eer_threshold)
    wrong = {
        (test.name, person)
        for row, test in enumerate(run.split.probes)
        for number, person in enumerate(run.people)
        if (run.scores[row, run.owners == number].max() >= -threshold) != (person == test.person)
    }
    assert accepted and {(each.test.name, each.enrolled.person) for each in accepted + rejected} == wrong
    worst = accepted[0]
    assert run.scores[run.split.probes.index(worst.test), run.enrolled.index(worst.enrolled)] == -worst.cost


@pytest.mark.skipif("OUTLIERVIZ_DATASETS" not in os.environ, reason="OUTLIERVIZ_DATASETS is not set")
def test_frontal_photos_of_london_are_told_apart():
    people = sorted((Path(os.environ["OUTLIERVIZ_DATASETS"]) / "london").glob("0*"))[:4]
    for one, other in pairwise(people):
        answers = [
            ov.verify(one / "neutral_front.jpg", each / "smiling_front.jpg").same for each in (one, other)
        ]
        assert answers == [True, False]

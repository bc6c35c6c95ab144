import shutil
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.groups import evaluate_batch
from outlierviz.evaluation.outcomes import Status, warnings
from outlierviz.evaluation.run import evaluate, evaluate_all
from outlierviz.explain.compare import compare
from outlierviz.matching.opening import refreshed
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import method
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.text import run_caveats
from tests.small import QUICK, Likeness, mirror, small, truncate, write_faces


def statuses(run):
    return {each.entry.name: each.status for each in run.outcomes}


def test_the_demo_is_recognised_with_its_defaults():
    run = evaluate(load(Source()), Settings())
    assert (run.protocol, run.scores.shape) == ("first:5", (198, 200))
    assert run.accuracy >= 0.91


@pytest.mark.parametrize("chosen", [QUICK.method, method("pem"), method("elastic"), Likeness()], ids=repr)
def test_each_case_has_the_very_scores_of_the_run(tmp_path, chosen):
    settings = replace(QUICK, method=chosen, protocol="random:2", degrade="noise:0.3", seed=7)
    run = evaluate(small(tmp_path), settings)
    clear_cache()
    for outcome, scores in zip(run.outcomes, run.scores, strict=True):
        result = compare(run.case(outcome.entry.name))
        assert [each.score for each in result.ranking] == [scores[each.index] for each in result.ranking]
        assert (result.ranking[0].person, result.true_rank) == (outcome.winner.person, outcome.rank)
        assert result.correct == (outcome.status is Status.RIGHT)


def test_a_run_is_frozen_and_the_same_on_any_number_of_threads(tmp_path):
    data = small(tmp_path)
    with task(jobs=1):
        run = evaluate(data, QUICK)
    with task(jobs=3):
        assert np.array_equal(evaluate(data, QUICK).scores, run.scores)
    with pytest.raises(ValueError, match="read-only"):
        run.scores[0, 0] = 0
    with pytest.raises(FrozenInstanceError):
        run.notes = ()
    with pytest.raises(UserError, match="not a test image"):
        run.case("s1/1.png")


def test_accuracy_hides_nothing(tmp_path):
    folder = write_faces(tmp_path / "faces")
    truncate(folder / "s1/1.png")
    truncate(folder / "s2/2.png")
    (folder / "s2/3.png").write_bytes(b"")
    data = load(Source(folder))
    data = data.updated(
        replace(data.named["s3/2.png"], eyes=None), replace(data.named["s4/2.png"], person=None)
    )
    run = evaluate(data, QUICK)
    found = statuses(run)
    assert [found[f"s1/{number}.png"] for number in (2, 3, 4)] == [Status.NO_GALLERY] * 3
    assert (found["s2/2.png"], found["s2/3.png"]) == (Status.SKIPPED, Status.SKIPPED)
    assert (found["s3/2.png"], found["s4/2.png"]) == (Status.NO_FACE, Status.UNLABELLED)
    assert run.tally.probes == 18 - 3
    assert run.correct + len(run.failures) == run.tally.probes
    assert [entry.name for entry, why in run.skipped if why] == ["s1/1.png", "s2/2.png", "s2/3.png"]
    lit = evaluate(data.updated(*(replace(e, condition=f"light {e.path.stem}") for e in data.entries)), QUICK)
    assert sum(tally.probes for tally in lit.conditions.values()) == run.tally.probes
    assert run_caveats(run).startswith(
        "Protocol first:1; 3 files skipped; 1 face not found (wrong); 3 of people"
    )
    assert BatchReport.of([run]).record["no_face_in"] == ["s3/2.png"]


def test_strangers_are_ranked_but_left_out(tmp_path):
    gallery, probes = write_faces(tmp_path / "gallery", 3, 1), write_faces(tmp_path / "probes", 4, 2)
    run = evaluate(load(Source(gallery=gallery, probes=probes)), QUICK)
    strangers = [each for each in run.outcomes if each.entry.person == "s4"]
    assert [(each.status, each.rank) for each in strangers] == [(Status.UNENROLLED, None)] * 2
    assert all(each.winner.person in run.people and each.margin > 0 for each in strangers)
    assert (run.tally.probes, run.counts[Status.COPY]) == (3, 3)
    assert len(BatchReport.of([run]).record["left_out"]) == 2 + 3


def test_a_picture_on_both_sides_is_reported(tmp_path):
    folder = write_faces(tmp_path / "faces")
    shutil.copyfile(folder / "s2/1.png", folder / "s2/3.png")
    run = evaluate(load(Source(folder)), QUICK)
    assert run.duplicates == (("s2/1.png", "s2/3.png"),)
    assert "s2/3.png is the same picture as s2/1.png" in warnings(run.duplicates, run.notes)[0]


def test_no_score_is_wrong_even_for_the_first_person_and_notes_are_passed_on(tmp_path):
    run = evaluate(small(tmp_path), replace(QUICK, method=Likeness(0)))
    assert set(statuses(run).values()) == {Status.NO_SCORE}
    assert (run.accuracy, run.notes) == (0, ("A note from the method.",))


def test_a_changed_file_gives_the_result_of_a_fresh_start(tmp_path):
    data = small(tmp_path)
    before = evaluate(data, QUICK)
    mirror(data.named["s2/2.png"].path)
    with pytest.raises(UserError, match=r"s2/2\.png has changed"):
        evaluate(data, QUICK, reuse=before)
    after = evaluate(refreshed(data), QUICK, reuse=before)
    clear_cache()
    assert np.array_equal(after.scores, evaluate(load(data.source), QUICK).scores)
    assert (after.scores != before.scores).any(axis=1).sum() == 1


def test_repeats_take_one_seed_after_another(tmp_path):
    data, settings = small(tmp_path), replace(QUICK, protocol="random:1", seed=4)
    runs = evaluate_batch(data, [settings, replace(settings, method=Likeness())], repeats=3)
    assert [run.settings.seed for run in runs] == [4, 5, 6] * 2
    assert len({run.split.gallery for run in runs}) == 3
    record = BatchReport.of(runs).record
    assert (record["probes"], record["correct"]) == (54, sum(run.correct for run in runs[:3]))
    assert record["deviation"] == pytest.approx(np.std([run.accuracy for run in runs[:3]], ddof=1))
    assert [each["parameters"]["method"] for each in record["methods"]] == ["outlier", "likeness"]
    with pytest.raises(UserError, match="something random"):
        evaluate_all(data, [QUICK], repeats=2)


def test_progress_is_reported_and_a_run_can_be_cancelled(tmp_path):
    data, seen = small(tmp_path), []

    def report(label, done, total):
        seen.extend([(done, total)] if label.startswith("Scoring") else [])

    with task(report=report, stop=lambda: len(seen) >= 3, jobs=1), pytest.raises(Cancelled):
        evaluate(data, QUICK)
    assert seen == [(1, 18), (2, 18), (3, 18)]


def test_a_protocol_without_test_images_is_refused(tmp_path):
    with pytest.raises(UserError, match="first:4 leaves no test image"):
        evaluate(small(tmp_path), replace(QUICK, protocol="first:4"))


def test_a_method_that_cannot_be_fitted_is_refused_before_any_run(tmp_path):
    labels = []
    with task(report=lambda label, *_: labels.append(label)), pytest.raises(UserError, match="two"):
        evaluate_all(small(tmp_path), [QUICK, replace(QUICK, method=method("pem"))])
    assert not any(label.startswith("Scoring") for label in labels)

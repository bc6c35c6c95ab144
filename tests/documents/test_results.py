import csv
import errno
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.documents import results
from outlierviz.documents.notes import CaseNote, write_notes
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.matching.opening import refreshed
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.folder import check_results_folder, save_results
from outlierviz.reports.scores import write_matrix
from tests.small import QUICK, Likeness, corrected, mirror, small, truncate, with_scores, write_faces


@pytest.fixture
def saved(tmp_path):
    """A run, and its folder beside the data in `project`."""
    run = evaluate(small(tmp_path / "project"), replace(QUICK, degrade="noise:0.3", seed=3))
    save_results([run], tmp_path / "project/out", page=lambda report, notes: "<p>report</p>")
    return run, tmp_path / "project/out"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_runs_come_back_exactly_and_opening_writes_nothing(tmp_path):
    folder = write_faces(tmp_path / "faces", names=["=1+1", "Zoë 王"])
    truncate(folder / "s3/1.png")
    truncate(folder / "s4/2.png")
    paint = [{"kind": "sunglasses", "centre": (0.5, 0.4), "scale": 1}]
    first = evaluate(
        load(Source(folder)), QUICK.changed({"threshold": "inf", "degrade": "scarf:1", "paint": paint})
    )
    moved = first.dataset.named["s5/2.png"].with_eyes(((25.25, 50), (60, 51)))
    runs = first, corrected(first, [moved]).after, evaluate(first.dataset, QUICK.changed({"threshold": 0}))
    save_results(runs, tmp_path / "out")
    before = contents(tmp_path)
    back = results.read_results(tmp_path / "out")
    assert (back.changed, back.gone, contents(tmp_path)) == ((), (), before)
    for run, twin in zip(runs, back.runs, strict=True):
        assert (twin.settings, twin.split, twin.dataset) == (run.settings, run.split, run.dataset)
        assert np.array_equal(twin.scores, run.scores, equal_nan=True)
        assert np.allclose(twin.shares, run.shares, rtol=0, atol=1e-8, equal_nan=True)
    assert json.dumps(BatchReport.of(back.runs).record) == json.dumps(BatchReport.of(runs).record)
    rows = table(tmp_path / "out/images.csv")
    assert (len(rows), rows[0]["person"], rows[0]["path"]) == (3 * 18, "'=1+1", "'=1+1/2.png")
    assert sum(row["correct"] == "1" for row in rows[:18]) == first.correct
    assert table(tmp_path / "out/scores.csv")[0]["'=1+1/1.png"] == repr(float(first.scores[0, 0]))


def test_the_record_says_how_it_was_made(saved):
    run, folder = saved
    record = json.loads((folder / "results.json").read_text(encoding="utf-8"), parse_constant=pytest.fail)
    assert [record[key] for key in ("format", "protocol", "seed", "accuracy")] == [
        2,
        "first:1",
        3,
        run.accuracy,
    ]
    assert (record["parameters"]["degrade"], record["parameters"]["window"]) == ("noise:0.3", "5x5")
    paths = folder, folder / "results.json", folder / "images.csv", folder.parent, folder / "nothing"
    assert list(map(results.is_results, paths)) == [True, True, False, False, False]


def test_results_copied_with_their_data_are_unchanged(saved, tmp_path):
    run, folder = saved
    shutil.copytree(folder.parent, tmp_path / "copy", copy_function=shutil.copyfile)
    back = results.read_results(tmp_path / "copy/out")
    (twin,) = back.runs
    assert back.warnings == ()
    assert twin.enrolled[0].path == tmp_path.resolve() / "copy/faces/s1/1.png"
    assert refreshed(twin.dataset) is twin.dataset
    assert compare(twin.case("s1/2.png")).ranking[0].score == run.outcomes[0].winner.score


def test_results_moved_alone_still_find_their_data(saved, tmp_path):
    assert results.read_results(saved[1].rename(tmp_path / "elsewhere")).warnings == ()


def test_changed_and_missing_images_are_named(saved):
    run, folder = saved
    mirror(run.dataset.named["s1/2.png"].path)
    run.dataset.named["s2/1.png"].path.unlink()
    os.utime(run.dataset.named["s3/1.png"].path, (0, 0))
    back = results.read_results(folder)
    assert (back.changed, back.gone) == (("s1/2.png",), ("s2/1.png",))
    assert back.warnings[0] == "1 image has changed since the run: s1/2.png."
    assert back.runs[0].tally == run.tally
    derived = corrected(back.runs[0], []).after
    assert np.array_equal(derived.scores, evaluate(load(run.dataset.source), run.settings).scores)


def test_a_file_that_changed_before_saving_is_named_too(saved, tmp_path):
    mirror(saved[0].dataset.named["s1/2.png"].path)
    save_results(saved[:1], tmp_path / "later")
    assert results.read_results(tmp_path / "later").changed == ("s1/2.png",)


def test_a_method_that_is_not_installed(tmp_path):
    run = evaluate(small(tmp_path), replace(QUICK, method=Likeness(2)))
    save_results([run], tmp_path / "out")
    (twin,) = results.read_results(tmp_path / "out").runs
    assert twin.parameters == run.parameters
    assert [each.rank for each in twin.outcomes] == [each.rank for each in run.outcomes]
    with pytest.raises(UserError, match="likeness is not installed"):
        compare(twin.case("s1/2.png"))
    assert results.read_results(tmp_path / "out", methods=[Likeness()]).runs[0].settings == run.settings


def test_tags_and_notes_leave_the_run_alone_and_are_exported(saved, tmp_path):
    _, folder = saved
    before = contents(folder)
    write_notes(folder, {"s1/2.png": CaseNote("eyes", "=A1, or\nso"), "s1/3.png": CaseNote()})
    back = results.read_results(folder)
    assert back.annotations == {"s1/2.png": CaseNote("eyes", "=A1, or\nso")}
    assert before.items() < contents(folder).items()
    save_results(back.runs, tmp_path / "export", annotations=back.annotations)
    row = table(tmp_path / "export/images.csv")[0]
    assert (row["tag"], row["note"]) == ("eyes", "'=A1, or\nso")
    assert results.read_results(tmp_path / "export").annotations == back.annotations


def test_nothing_is_overwritten_unasked(saved):
    run, folder = saved
    (folder / "thesis.tex").write_text("mine")
    write_notes(folder, {"s1/2.png": CaseNote("kept")})
    with pytest.raises(UserError, match="exists already"):
        check_results_folder(folder, 1, overwrite=False)
    with pytest.raises(UserError, match="not a folder"):
        check_results_folder(folder / "thesis.tex/out", 1, overwrite=True)
    save_results([run, run], folder, overwrite=True)
    save_results([evaluate(run.dataset, replace(QUICK, method=Likeness()))], folder, overwrite=True)
    left = sorted(path.name for path in folder.iterdir())
    tables = ["tables.csv", "tables.md", "tables.tex"]
    assert left == ["images.csv", "notes.json", "results.json", "scores.csv", *tables, "thesis.tex"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("name", ["out", "new/deeper"])
def test_a_failed_save_leaves_everything_as_it_was(saved, tmp_path, fault, name):
    def page(report, notes):
        raise fault

    before, other = contents(tmp_path), evaluate(saved[0].dataset, QUICK)
    with pytest.raises(UserError if isinstance(fault, OSError) else KeyboardInterrupt):
        save_results([other], tmp_path / "project" / name, page=page, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("results.json", '"format": 2', '"format": 3', "later version"),
        ("results.json", "{", "[", "not sound JSON"),
        ("results.json", '"higher_wins": false', '"higher_wins": []', "higher_wins"),
        ("results.json", '"dataset": 0', '"dataset": 5', "does not hold"),
        ("results.json", '"threshold": 2.0', '"threshold": -1', "Threshold θ takes"),
        ("scores.csv", ",0.", ",x.", "not a table of numbers"),
        ("scores.csv", ",0.", ",-0.", "recorded accuracy"),
        ("outliers.csv", "\n", ",1\n", "18 rows of 6"),
    ],
)
def test_damaged_results_are_refused(saved, file, old, new, message):
    path = saved[1] / file
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        results.read_results(saved[1])


def test_format_1_still_opens():
    back = results.read_results(Path(__file__).parent / "format1/results")
    (run,) = back.runs
    assert (back.changed, back.gone, back.annotations["b/2.png"].tag) == ((), ("c/2.png",), "checked")
    assert (run.protocol, run.correct, run.people) == ("first:1", 3, ("a", "b", "c"))
    assert (run.parameters["threshold"], run.parameters["degrade"]) == (1.5, "black:0.1@top")
    assert compare(run.case("b/2.png")).ranking[0].person == run.outcomes[1].winner.person == "b"


def test_a_matrix_keeps_every_digit_and_its_special_values(tmp_path):
    run = with_scores(small(tmp_path, people=2, images=3), np.ones((4, 2)))
    matrix = np.array([[np.nan, 0.1 + 0.2], [np.inf, -np.inf], [-1.5e-300, 1e22], [3, np.nan]])
    write_matrix(path := tmp_path / "scores.csv", run, matrix)
    rows = [list(row.values())[1:] for row in table(path)]
    assert rows[:2] == [["", "0.30000000000000004"], ["inf", "-inf"]] and rows[3] == ["3.0", ""]
    assert list(map(float, rows[2])) == [-1.5e-300, 1e22]

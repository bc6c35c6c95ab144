"""Tables, figures and scores from the commands."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import outlierviz as ov
from outlierviz.cli.main import main
from tests.small import write_faces

QUICK = ["--size", "32x24", "--shifts", "0"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_faces(tmp_path / "faces")


def command(*words):
    try:
        return main(list(map(str, words))) or 0
    except SystemExit as ending:
        return ending.code


def lines(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_robustness_figure_takes_one_command(folder, capsys):
    assert not command(
        *("sweep", folder, *QUICK, "--method", "outlier,pca", "--degrade", "black", "--vary", "amount=0,0.6"),
        *("--repeats", 2, "--json", "--name", "Ours", "--name", "R&D", "--table", "t.csv"),
        *("--figure", "f.png", "--figure-size", "slide", "--no-captions"),
    )
    last = json.loads(capsys.readouterr().out)["points"][-1]
    row = lines("t.csv")[1]
    assert last["method"] == "pca" and list(row) == ["amount", "Ours", "Ours, SD", "R&D", "R&D, SD"]
    assert [float(row["R&D"]), float(row["R&D, SD"])] == pytest.approx(
        [100 * last["accuracy"], 100 * last["deviation"]], abs=0.051
    )
    with Image.open("f.png") as picture:
        assert picture.size == (1920, 1080)


def test_a_batch_writes_its_tables_a_chart_and_long_scores(folder, tmp_path):
    assert not command(
        *("batch", folder, *QUICK, "--method", "outlier,correlation", "--name", "=Ours", "--name", "Theirs"),
        *("--table", "t.tex", "--figure", "f.svg", "--chart", "cmc", "--scores", "s.csv"),
    )
    run = ov.evaluate(ov.load(folder), size="32x24", shifts=0)
    low, high = (100 * end for end in run.tally.interval)
    assert f"{100 * run.accuracy:.1f} ({low:.1f}--{high:.1f})" in (tmp_path / "t.tex").read_text(
        encoding="utf-8"
    )
    assert ">Theirs<" in (drawn := (tmp_path / "f.svg").read_text(encoding="utf-8")) and "EER" not in drawn
    scores = lines("s.csv")
    ways = {(each["run"], each["method"], each["better"]) for each in scores}
    assert ways == {("'=Ours", "outlier", "lower"), ("Theirs", "correlation", "higher")}
    own = scores[: run.scores.size]
    assert [float(each["score"]) for each in own] == run.scores.ravel().tolist()
    people = [(test.person, known.person) for test in run.split.probes for known in run.enrolled]
    assert [(each["test_person"], each["gallery_person"]) for each in own] == people
    assert [each["same_person"] for each in own] == [str(int(a == b)) for a, b in people]


def test_bobs_formats_keep_people_apart_and_put_the_best_highest(folder, tmp_path):
    for old, new in (("s1", "Ann Lee"), ("s2", "NA"), ("s3", "Zoë")):
        (folder / old).rename(folder / new)
    run = ov.evaluate(ov.load(folder), size="32x24", shifts=0)
    ov.save_scores(run, "s.csv", "bob-csv")
    assert [each.name for each in ov.save_scores([run, run], "s.txt", "bob-4col")] == ["s-1.txt", "s-2.txt"]
    words = [line.split(" ") for line in (tmp_path / "s-2.txt").read_text(encoding="ascii").splitlines()]
    assert words == [list(each.values()) for each in lines("s.csv")]
    assert {each[0] for each in words} >= {"Ann%20Lee", "%4EA", "Zo%C3%AB"}
    for same, costs in ((True, run.verification.genuine), (False, run.verification.impostor)):
        assert np.array_equal(sorted(-float(w[3]) for w in words if (w[0] == w[1]) == same), costs)


def test_match_writes_its_ranking(folder):
    assert not command("match", folder / "s1/2.png", "--data", folder, *QUICK, "--top", 2, "--table", "t.csv")
    assert [each["Rank"] for each in lines("t.csv")][:2] == ["1", "2"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--table", "t.xlsx"], ".csv, .md or .tex"),
        (["--table", "nowhere/t.md"], "a folder that exists"),
        (["--table", "s.csv", "--scores", "s.csv"], "the same file"),
        (["--figure", "faces/s1/1.png"], "is an input"),
        (["--scores", "faces/s1/1.png"], "is an input"),
        (["--no-captions"], "add --figure"),
        (["--name", "a", "--name", "b"], "give one for each"),
        (["--scores", "s.csv", "--scores-format", "bob-4col"], "end its name in .txt"),
    ],
)
def test_mistakes_are_refused_and_lose_nothing(folder, capsys, words, message):
    before = (folder / "s1/1.png").read_bytes()
    assert command("batch", folder, *QUICK, *words)
    assert message in capsys.readouterr().err and (folder / "s1/1.png").read_bytes() == before


def test_the_table_of_accuracies_says_what_covered_the_test_images(folder):
    command("batch", folder, *QUICK, "--degrade", "scarf:1", "--table", "scarf.md")
    assert "Rank-1 accuracy (%); test images under scarf:1" in Path("scarf.md").read_text()


def test_a_copy_in_a_small_gallery_stands_out_in_a_batch_as_it_does_alone(folder):
    (folder / "s1/copy.png").write_bytes((folder / "s1/1.png").read_bytes())
    data = ov.load(folder)
    run = ov.evaluate(data, shifts=0)
    row = [entry.name for entry in run.split.probes].index("s1/copy.png")
    alone = ov.match(data, "s1/copy.png", shifts=0)
    assert run.named[row] and run.stranger_chances[row] == pytest.approx(alone.stranger_chance)

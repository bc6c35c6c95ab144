"""A run split by a column: reading the groups, their figures, and the ways to ask for them."""

import json
import math
from dataclasses import asdict, replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.data.people import read_people
from outlierviz.evaluation.subgroups import Cutoff, Grouping
from tests.small import Likeness, small, with_scores, write_faces

TEAMS = {"s1": "red", "s2": "red", "s3": "red", "s4": "blue", "s5": "blue", "s6": "not given"}
TABLE = "id,Team\ns1,red\ns2,Red.\ns3,red\ns4,blue\ns5,blue\n"
QUICK = ["--size", "48x36", "--shifts", "0"]


@pytest.fixture
def data(tmp_path):
    dataset = small(tmp_path)
    (tmp_path / "faces/people.csv").write_text(TABLE)
    return dataset


@pytest.mark.parametrize("sign", [1, -1])
def test_groups_agree_with_a_plain_count_and_add_up(data, sign):
    costs = np.random.default_rng(1).random((18, 6)) - 0.4 * np.repeat(np.eye(6), 3, axis=0)
    run = with_scores(data, sign * costs, None if sign == 1 else Likeness()).by("team", cutoff="20%")
    trials = [
        (entry.person, other, costs[row, column])
        for row, entry in enumerate(run.split.probes)
        for column, other in enumerate(TEAMS)
    ]
    first_refused = sorted(cost for person, other, cost in trials if person != other)[18]
    assert [(group.name, group.people) for group in run.groups] == [("blue", 2), ("red", 3), ("not given", 1)]
    for group in run.groups:
        own = [(a, b, cost < first_refused) for a, b, cost in trials if TEAMS[a] == group.name]
        within = [match for a, b, match in own if a != b and TEAMS[b] == group.name] or [math.nan]
        assert group.false_match_rate == np.mean([match for a, b, match in own if a != b])
        assert group.false_match_rate_within == pytest.approx(np.mean(within), nan_ok=True)
        assert group.false_non_match_rate == np.mean([not match for a, b, match in own if a == b])
        rows = [row for row in range(18) if TEAMS[f"s{row // 3 + 1}"] == group.name]
        assert group.accuracy == np.mean([costs[row].argmin() == row // 3 for row in rows])
        assert group.too_few
    shares = [group.probes / 18 for group in run.groups]
    assert np.dot(shares, [group.accuracy for group in run.groups]) == pytest.approx(run.accuracy)
    assert np.dot(shares, [group.false_match_rate for group in run.groups]) == pytest.approx(0.2)
    at_score = run.by("team", cutoff=sign * (first_refused - 1e-9))
    assert [g.false_match_rate for g in at_score.groups] == [g.false_match_rate for g in run.groups]


def test_a_missing_face_is_wrong_and_too_few_comparisons_give_no_rates(data):
    data = data.updated(replace(data.named["s4/2.png"], eyes=None))
    run = with_scores(data, 1 - np.repeat(np.eye(6), 3, axis=0))
    blue = replace(run, unusable={"s4/2.png": "No face"}).by("team").groups[0]
    assert (blue.no_face, blue.no_face_rate, blue.accuracy) == (1, 1 / 6, 5 / 6)
    assert np.isnan([blue.false_match_rate, blue.false_non_match_rate]).all()


def test_the_command_splits_by_a_manifest_and_the_results_keep_the_groups(tmp_path, capsys):
    folder = write_faces(tmp_path / "faces")
    rows = (f"{p}/{n}.png,{p},{'dim' if n > 3 else 'bright'}\n" for p in TEAMS for n in range(1, 5))
    (folder / "list.csv").write_text("path,person,Room light\n" + "".join(rows))
    options = ["--by", "room_light", "--by-cutoff", "10%", "--out", str(tmp_path / "out"), "--json"]
    main(["batch", str(folder / "list.csv"), *QUICK, *options])
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert [(g["name"], g["people"], g["probes"]) for g in groups] == [("bright", 6, 12), ("dim", 6, 6)]
    saved = ov.load_results(tmp_path / "out")
    assert json.loads(json.dumps([asdict(group) for group in saved.groups])) == groups
    assert "Too few to judge" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert saved.by("Room light").groups[1].name == "dim"


def test_repeats_are_pooled_and_people_are_counted_once(data, capsys):
    options = ["--protocol", "random:1", "--repeats", "2", "--by", "team", "--json"]
    main(["batch", str(data.source.data), *QUICK, *options])
    record = json.loads(capsys.readouterr().out)
    assert [(group["people"], group["probes"]) for group in record["groups"]] == [(2, 12), (3, 18), (1, 6)]
    assert sum(group["correct"] for group in record["groups"]) == record["correct"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"column": "age"}, "choose from .*Team"), ({"column": "team", "cutoff": "100%"}, "cutoff")],
)
def test_mistakes_are_named(data, arguments, message):
    with pytest.raises(UserError, match=message):
        with_scores(data, np.ones((18, 6))).by(**arguments)


def test_a_measurement_is_no_grouping():
    with pytest.raises(UserError, match="500 different values"):
        Grouping.of({"blur": {f"{n}.png": str(n / 7) for n in range(500)}}, "blur", Cutoff(0.01))


@pytest.mark.parametrize(
    "text",
    [
        "face_id,age,group\n001,2,a\n002,24,b\n024,24,b\n",
        "Our people\nExported;today\n\nage;group;Nr\n2,0;a;1\n24,5;b ;2\n24,5;b;24\n30,0;c;77\n",
        ",id,group\n0,1.0,a\n1,2.0,b\n2,24.0,b\n2,24.0,b\n",
        "\ufeffgroup\tperson\r\nb\t024\r\na\t001\r\nb\t002\r\n",
    ],
)
def test_tables_of_people_as_they_are_saved(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert read_people(path, ["001", "002", "024"])["group"] == {"001": "a", "002": "b", "024": "b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,group\nAnn,a\n", "no column that names the people"),
        ("", "no column that names the people"),
        ("1,a\n2,b\n", "no headings"),
        ("id,group\n1,a\n2,b\n1,b\n", "line 4: 1 has another row"),
        ("row,id,group\n1,2,a\n2,1,b\n", "several columns"),
        ("id,group,Group\n1,a,a\n2,b,b\n", "two columns called group"),
        ("id,group\n1,a\n2,b,c\n", "line 3 has more cells"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_people(path, ["1", "2"])

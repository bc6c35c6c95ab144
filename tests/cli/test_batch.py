import json
import re
import subprocess
import sys

import pytest

from outlierviz.cli.main import main
from outlierviz.documents import results
from tests.small import truncate, write_faces


@pytest.fixture
def folder(tmp_path):
    return write_faces(tmp_path / "faces")


@pytest.fixture
def run(folder, capsys):
    def run(command, *arguments):
        main([command, str(folder), "--size", "48x36", "--shifts", "0", *map(str, arguments)])
        printed = capsys.readouterr()
        return (
            json.loads(printed.out, parse_constant=pytest.fail) if "--json" in arguments else printed.out
        ), printed.err

    return run


def test_batch_json_has_the_fixed_keys(folder, run):
    truncate(folder / "s1/2.png")
    pattern = r"(?P<person>s\d)/(?P<condition>\d)"
    record, messages = run("batch", "--threshold", "inf", "--person-pattern", pattern, "--json")
    assert (record["probes"], record["gallery"], record["accuracy"]) == (17, 6, record["correct"] / 17)
    assert {name: each["probes"] for name, each in record["conditions"].items()} == {"2": 5, "3": 6, "4": 6}
    assert [(each["path"], bool(each["reason"])) for each in record["skipped"]] == [("s1/2.png", True)]
    assert (record["parameters"]["threshold"], record["parameters"]["protocol"]) == ("inf", "first:1")
    assert messages.count("Skipped s1/2.png") == 1
    text, _ = run("batch", "--threshold", "inf")
    assert f"({record['correct']} of 17; 95% interval" in text
    assert "Protocol first:1; 1 file skipped; 0 faces not found" in text


def test_several_methods_and_repeats(run):
    text, _ = run("batch", "--method", "outlier,pem", "--protocol", "first:2")
    assert re.search(r"^outlier +pem +\d+ +\d+ +[01]\.\d{3}$", text.partition("Differences")[2], re.M)
    repeated = "--protocol", "random:2", "--repeats", 3
    record, _ = run("batch", *repeated, "--json")
    assert record["accuracy"] == pytest.approx(sum(each["accuracy"] for each in record["runs"]) / 3)
    assert f"{record['accuracy']:.1%} right over 3 repeats" in run("batch", *repeated)[0]


def test_batch_out_is_checked_before_the_run(folder, run, capsys):
    out = folder / "results"  # Among the data, whose next reading it must not disturb.
    record, _ = run("batch", "--out", out, "--json")
    assert results.read_results(out).runs[0].accuracy == record["accuracy"]
    assert "<html" in (out / "report.html").read_text(encoding="utf-8")
    with pytest.raises(SystemExit):
        run("batch", "--out", out)
    (line,) = capsys.readouterr().err.splitlines()
    assert "--overwrite" in line
    assert run("batch", "--out", out, "--overwrite", "--json")[0] == record


def test_sweep_agrees_with_batch_and_saves(folder, run):
    varied, out = (
        ("--vary", "threshold=1:2:0.5", "--vary", "amount=0,0.4", "--degrade", "black"),
        folder / "out",
    )
    record, _ = run("sweep", *varied, "--holdout", "--out", out, "--json")
    last = record["points"][-1]
    assert (len(record["points"]), last["parameters"]["threshold"], last["parameters"]["amount"]) == (
        6,
        2,
        0.4,
    )
    single, _ = run("batch", "--degrade", "black:0.4", "--json")
    assert (last["accuracy"], single["skipped"]) == (single["accuracy"], [])
    assert record["holdout"]["probes"] == 9
    assert json.loads((out / "sweep.json").read_text(encoding="utf-8"))["points"] == record["points"]
    assert len((out / "points.csv").read_text(encoding="utf-8").splitlines()) == 7
    assert "<svg" in (out / "sweep.svg").read_text(encoding="utf-8")
    assert "On the 3 people held out" in run("sweep", *varied, "--holdout")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--vary", "threshold"), "has no values"),
        (("--vary", "window=3", "--vary", "window=5"), "twice"),
        (("--vary", "keep=0.5", "--method", "outlier,pem"), "outlier and pem have no parameter"),
    ],
)
def test_a_mistaken_sweep_gets_one_line(run, capsys, arguments, message):
    with pytest.raises(SystemExit):
        run("sweep", *arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_heavy_libraries_are_imported_only_when_needed(folder):
    script = """
import sys
from outlierviz.cli.main import main
main(["batch", "--help"]), main(["sweep", "--help"])
assert not {"numba", "scipy"} & set(sys.modules)
main(["batch", sys.argv[1], "--shifts", "0"])
assert not {"sklearn", "scipy.stats", "matplotlib", "distributed", "PySide6"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_stops_a_sweep_cleanly_and_the_same_command_resumes(folder, tmp_path):
    script = """
import os, signal, sys
from outlierviz.cli.main import main
from outlierviz.evaluation.sweep.run import SweepCheckpoint
write = SweepCheckpoint.write
SweepCheckpoint.write = lambda *arguments: (write(*arguments), os.kill(os.getpid(), signal.SIGINT))
signal.signal(signal.SIGINT, signal.default_int_handler)
main(sys.argv[1:])
"""
    out = tmp_path / "out"
    arguments = ["sweep", folder, "--vary", "window=5,9", "--shifts", "0", "--out", out]
    stopped = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8"
    )
    assert (stopped.returncode, stopped.stdout, out.exists()) == (130, "", False)
    assert "Traceback" not in stopped.stderr
    again = subprocess.run(
        [sys.executable, "-m", "outlierviz", *arguments], capture_output=True, encoding="utf-8"
    )
    assert "Resumed from 1 finished point." in again.stderr

import json
import os
import shutil
import subprocess
import sys

import pytest

import outlierviz as ov
from outlierviz.cli.group import COMMANDS
from outlierviz.cli.main import main
from tests.small import truncate, write_faces


def run(*arguments, prelude="", **environment):
    """The program in a process of its own, with no display."""
    bare = {
        name: value
        for name, value in os.environ.items()
        if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"
    }
    code = f"import sys; {prelude}\nfrom outlierviz.cli.main import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=bare | environment, capture_output=True, encoding="utf-8")


@pytest.fixture
def gallery(tmp_path):
    return write_faces(tmp_path / "gallery")


def test_json_has_the_fixed_keys_and_the_scores_of_the_python_interface(gallery, demo_folder, capsys):
    truncate(gallery / "s2/1.png")
    main(["match", str(demo_folder / "s3/9.png"), "--gallery", str(gallery), "--window", "9", "--json"])
    printed = capsys.readouterr()
    record = json.loads(printed.out, parse_constant=pytest.fail)
    expected = ov.match(ov.load(gallery=gallery), demo_folder / "s3/9.png", window=9)
    assert [(each["person"], each["score"]) for each in record["ranking"]] == [
        (each.person, each.score) for each in expected.ranking
    ]
    assert record["ranking"][0]["image"].startswith("s3/") and record["parameters"]["window"] == "9x9"
    assert record["eyes"] == [list(eye) for eye in ov.load().named["s3/9.png"].eyes]
    assert "s2/1.png" in printed.err


def test_an_unknown_person_is_a_closest_match_and_a_copy_is_reported(gallery, tmp_path, capsys):
    shutil.copy(gallery / "s3/1.png", tmp_path / "who.png")
    main(["match", str(tmp_path / "who.png"), "--gallery", str(gallery)])
    printed = capsys.readouterr()
    assert printed.out.startswith("Closest match: s3") and "ecognised" not in printed.out
    assert "same picture as s3/1.png" in printed.err


def test_no_pixel_kept_is_null_in_json(gallery, demo_folder, capsys):
    options = "--pixels", "raw", "--threshold", "0", "--degrade", "offset:1", "--json"
    main(["match", str(demo_folder / "s3/9.png"), "--gallery", str(gallery), *options])
    record = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert {each["score"] for each in record["ranking"]} == {None} and record["verdict"].startswith(
        "No match"
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["match", "nowhere.png"], "nowhere.png"),
        (["match", "{}", "--at", "1,2,3"], "four numbers"),
        (["match", "{}", "--at", "30,50,30,50"], "one spot"),
        (["match", "{}", "--at", "30,50,300,50"], "outside"),
        (["match", "{}", "--method", "magic"], "choose from outlier"),
        (["match", "{}", "--figure", "x.doc"], ".pdf"),
        (["match", "{}", "--treshold", "2"], "--threshold"),
        (["gui", "nowhere"], "nowhere does not exist"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_a_mistake_gets_one_line(demo_folder, capsys, arguments, said):
    with pytest.raises(SystemExit) as stop:
        main([word.format(demo_folder / "s1/9.png") for word in arguments])
    printed = capsys.readouterr()
    assert stop.value.code and not printed.out
    assert said in printed.err.splitlines()[-1] and printed.err.count("outlierviz: ") == 1


def test_a_figure_needs_neither_qt_nor_a_display_and_output_is_utf_8(gallery, demo_folder, tmp_path):
    (gallery / "s3").rename(gallery / "Zoë 王")
    arguments = "match", demo_folder / "s3/9.png", "--gallery", gallery, "--figure", tmp_path / "f.svg"
    done = run(*arguments, prelude="sys.modules['PySide6'] = None", PYTHONIOENCODING="cp1252")
    assert done.stdout.startswith("Closest match: Zoë 王"), done.stderr
    assert "Zoë 王" in (tmp_path / "f.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_heavy_library(command):
    heavy = ["numba", "matplotlib", "sklearn", "scipy", "onnxruntime", "PySide6"]
    done = run(*command.split(), "--help", prelude=f"sys.modules.update(dict.fromkeys({heavy}))")
    assert done.stdout.startswith(f"Usage: outlierviz {command}"), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or Qt's libraries")
@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({}, "There is no display"),
        ({"DISPLAY": "/nonexistent:0"}, "does not answer"),
        ({"QT_QPA_PLATFORM": "nonsense"}, "QT_QPA_PLATFORM"),
    ],
)
def test_without_a_display_the_window_says_so_and_does_not_abort(setting, said):
    done = run(**setting)
    assert done.returncode == 1 and said in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or Qt's libraries")
def test_a_broken_system_library_is_named(tmp_path):
    (tmp_path / "libxcb-icccm.so.4").write_bytes(b"")
    done = run(DISPLAY="/nonexistent:0", LD_LIBRARY_PATH=str(tmp_path))
    assert done.returncode == 1 and "libxcb-icccm.so.4" in done.stderr and "apt-get install" in done.stderr


def test_it_says_when_the_gallery_is_the_demos(gallery, capsys):
    for more, said in (([], True), (["--data", str(gallery)], False)):
        main(["match", str(gallery / "s2/3.png"), "--method", "pca", *more])
        assert ("The gallery is the demo's" in capsys.readouterr().err) is said


def test_a_case_becomes_a_web_page(gallery, tmp_path, capsys):
    page = tmp_path / "case.html"
    main(["match", str(gallery / "s2/3.png"), "--data", str(gallery), "--method", "pca", "--page", str(page)])
    printed = capsys.readouterr()
    assert "The page holds the faces of s2" in printed.err
    assert "Who is in s2/3.png?" in page.read_text(encoding="utf-8")

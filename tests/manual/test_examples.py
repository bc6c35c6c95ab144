"""The released manual's examples still run. To be quick, a few of the demo's people stand in for all data."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

import outlierviz as ov
from outlierviz.cli.group import outlierviz
from outlierviz.cli.main import main
from outlierviz.core import files
from outlierviz.core.cache import clear_cache
from outlierviz.core.files import resource
from outlierviz.data import crowd
from outlierviz.data.eyes.read import demo_folder
from outlierviz.documents.lessons import open_lesson
from outlierviz.evaluation.experiments import experiment
from tests.small import write_faces

MANUAL = Path(__file__).with_name("examples-0.1.0.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def lines(start):
    return [line for block in blocks("sh") for line in block.splitlines() if line.startswith(start)]


def needs_more(line):
    """Whether it needs a cluster or a public face set. Other tests have those."""
    return bool(re.search(r"--scheduler|\$FACES|put\.csv|faces/caltech", line))


def forget_the_demos_folders():
    clear_cache()
    crowd.crowd.cache_clear()
    crowd._bundled_photos.cache_clear()
    crowd._colour_demo_photos.cache_clear()
    demo_folder.cache_clear()
    files._resolved.cache_clear()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The working folder, with a small demo in the place of the real one."""
    for name in ("crowd", "models", "lessons"):
        shutil.copytree(resource(name), tmp_path / "resources" / name)
    write_faces(tmp_path / "resources/demo", people=7, images=8)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("outlierviz.resources.__path__", [str(tmp_path / "resources")])
    forget_the_demos_folders()
    yield tmp_path
    forget_the_demos_folders()


def face(path, name):
    """Copy a demo face to a path."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(f"resources/demo/{name}.png", path)


@pytest.mark.parametrize("line", [line for line in lines("outlierviz") if not needs_more(line)])
def test_a_command_runs(clone, line, monkeypatch, capsys):
    for person in (1, 2, 3):
        for folder, number in (("class", 1), ("class", 2), ("known", 1), ("tests", 2)):
            face(f"{folder}/s{person}/{number}.png", f"s{person}/{number}")
    listed = (f"{path.as_posix()},{path.parent.name}" for path in sorted(Path("class").glob("*/*.png")))
    Path("list.csv").write_text("\n".join(["path,person", *listed]))
    if line == "outlierviz gui results":
        main(["batch", "class", "--out", "results"])
        monkeypatch.setattr("outlierviz.cli.gui.release_signals", lambda: None)
        monkeypatch.setattr("outlierviz.gui.app.startup.launch", lambda opener, *_, **__: opener().runs)
    main(words := shlex.split(line)[1:])
    assert capsys.readouterr().out
    for option in {"--out", "--figure"} & set(words):
        assert Path(words[words.index(option) + 1]).exists()


@pytest.mark.parametrize("line", [line for line in lines("outlierviz") if needs_more(line)])
def test_a_command_that_needs_more_is_understood(line):
    _, name, *words = shlex.split(line)
    given = outlierviz.get_command(None, name).make_context(name, words).params
    if name == "reproduce":
        assert experiment(given["name"]).title
    else:
        assert all(ov.method(each) for each in (given["method"] or "outlier").split(","))


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[-1][:40])
def test_a_python_snippet_runs(clone, code, capsys):
    exec(compile(code, "the manual", "exec"), {"__name__": __name__})
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "name", "person"),
    list(
        zip(
            lines("--person-pattern"),
            ["00001fa010.ppm", "spring/alice/1.jpg", "alice_sad.jpg"],
            ["00001", "alice", "alice"],
            strict=True,
        )
    ),
)
def test_a_pattern_finds_the_person(clone, line, name, person):
    face(f"photos/{name}", "s1/1")
    (entry,) = ov.load("photos", person_pattern=shlex.split(line)[1], align="none").entries
    assert entry.person == person


def test_the_tables_are_read(clone):
    eyes, manifest = blocks("csv")
    Path("photos/alice").mkdir(parents=True)
    with Image.open("resources/demo/s1/1.png") as image:
        image.resize((1012, 1400)).save("photos/alice/1.jpg")
    Path("photos/eyes.csv").write_text(eyes)
    assert ov.load("photos").entries[0].eyes == ((412.5, 633), (701, 640.25))
    face("put/0001/00011001.jpg", "s1/1")
    face("put/0001/00012005.jpg", "s1/2")
    Path("put.csv").write_text(manifest)
    read = [(each.person, each.role, each.condition) for each in ov.load("put.csv").entries]
    assert read == [("0001", "gallery", "frontal"), ("0001", "probe", "turned")]


def test_the_lesson_opens(clone):
    (lesson,) = blocks("toml")
    Path("lesson.toml").write_text(lesson, encoding="utf-8")
    _, steps = open_lesson(Path("lesson.toml"))
    assert [step.workspace.settings.method.threshold for step in steps] == [float("inf"), 2]

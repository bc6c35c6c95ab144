"""No output replaces an input, whatever leave to overwrite is given."""

import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.documents.workspace import save_workspace
from outlierviz.figures.export import save_numbers
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.folder import save_results
from tests.small import write_faces
from tests.systems import needs_links

SWEEP = "--vary", "threshold=1,2"
HERE = "--out", ".", "--overwrite"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_faces(tmp_path / "faces", people=3, images=2))
    return tmp_path / "faces"


def write_manifest(path):
    rows = (f"s{person}/{number}.png,s{person}" for person in (1, 2, 3) for number in (1, 2))
    path.write_text("\n".join(["path,person", *rows]))
    return path


def assert_refused(folder, capsys, *arguments):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with pytest.raises(SystemExit):
        main([*arguments, "--size", "32"])
    assert "is an input, which is never replaced" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        ("batch", "images.csv", *HERE),
        ("batch", "images.csv", "--out", "s1/.."),
        ("batch", "--gallery", ".", "--probes", "scores.csv", *HERE),
        ("batch", ".", "--eyes", "outliers.csv", *HERE),
        ("sweep", "points.csv", *SWEEP, *HERE),
        ("reproduce", "outlier-fig6", "outlier-fig6.csv", *HERE),
    ],
)
def test_a_table_that_a_command_names(folder, capsys, arguments):
    write_manifest(folder / next(each for each in arguments if each.endswith(".csv")))
    assert_refused(folder, capsys, *arguments)


@needs_links
def test_a_table_behind_a_link(folder, capsys):
    (folder / "link.csv").symlink_to(write_manifest(folder / "images.csv"))
    assert_refused(folder, capsys, "batch", "link.csv", *HERE)


def test_a_table_behind_a_workspace(folder, capsys):
    write_manifest(folder / "images.csv")
    save_workspace(Workspace.of(ov.load("images.csv"), Settings()), folder / "sweep.json")
    assert_refused(folder, capsys, "batch", "sweep.json", *HERE)
    assert_refused(folder, capsys, "sweep", "sweep.json", *SWEEP, *HERE)


@pytest.mark.parametrize("name", ["eyes.csv", "list.csv"])
def test_exported_numbers(folder, name):
    with pytest.raises(UserError, match="is an input"):
        save_numbers([], name, sources=ov.load(write_manifest(folder / "list.csv")))


def test_results_that_are_saved_from_the_window(folder):
    run = ov.evaluate(ov.load(write_manifest(folder / "images.csv")), size=32)
    with pytest.raises(UserError, match="is an input"):
        save_results([run], folder, overwrite=True)

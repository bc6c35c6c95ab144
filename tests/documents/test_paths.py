"""Saved files tell nothing about the computer, and still find their data."""

import json
import shutil
from pathlib import Path

import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.files import resource
from outlierviz.documents import results
from outlierviz.documents.paths import PathWriter, path_readers
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.small import truncate, write_faces
from tests.systems import LINKS

USER = "mkowalska"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home" / USER))


@pytest.mark.parametrize("place", ["faces", f"home/{USER}/faces", f"media/{USER}/stick/faces"])
def test_outputs_name_neither_the_user_nor_an_absolute_path(tmp_path, place, capsys):
    data, out = write_faces(tmp_path / place, people=3, images=3), tmp_path / "out"
    truncate(data / "s1/3.png")
    if LINKS:
        (data / "s2/4.png").symlink_to(data / "gone.png")
    (data / "s3/4.png").write_text("no picture")
    options = str(data), "--size", "32", "--json", "--out", str(out)
    main(["batch", *options])
    main(["sweep", *options, "--vary", "threshold=1,2"])
    main(["reproduce", "outlier-fig6", *options])
    save_workspace(Workspace.of(ov.load(data), Settings()), out / "w.json")
    for content in (capsys.readouterr().out.encode(), *(path.read_bytes() for path in out.iterdir())):
        assert USER.encode() not in content and tmp_path.name.encode() not in content
    (tmp_path / "deeper").mkdir()
    moved = out.rename(tmp_path / "deeper/out")
    assert results.read_results(moved).runs[0].enrolled[0].path == data / "s1/1.png"
    assert open_workspace(moved / "w.json").dataset.source.data == data


def test_data_far_from_the_results_are_found_by_the_bookmark_or_beside_them(tmp_path, monkeypatch):
    data = write_faces(tmp_path / f"media/{USER}/faces", people=2, images=2)
    main(["batch", str(data), "--size", "32", "--out", str(tmp_path / "out")])
    monkeypatch.setenv("OUTLIERVIZ_HOME", str(tmp_path / "another computer"))
    assert len(results.read_results(tmp_path / "out").gone) == 4
    shutil.move(data, tmp_path / "faces")
    assert results.read_results(tmp_path / "out").warnings == ()


def test_each_form_leads_back_to_its_path(tmp_path):
    far, demo = Path(tmp_path.anchor) / "datasets/ar/list.csv", resource("demo").resolve()
    expected = {
        demo: "demo:",
        demo / "s1/1.png": "demo:s1/1.png",
        far: "local:0/list.csv",
        far.with_name("a") / "1.png": "local:0/a/1.png",
        tmp_path / "home" / USER / "1.png": "home:1.png",
        tmp_path / "out/home:1.png": "./home:1.png",
        tmp_path / f"faces/{USER}.png": f"../faces/{USER}.png",
    }
    writer = PathWriter(tmp_path / "out")
    assert {path: writer(path) for path in expected} == expected
    reader, *_ = path_readers(tmp_path / "out", writer.save_bookmark())
    assert list(map(reader, expected.values())) == list(expected)


def test_version_1_results_that_have_moved_alone_still_find_their_data(tmp_path):
    samples = Path(__file__).resolve().parent / "version1"
    record = shutil.copytree(samples / "two-methods", tmp_path / "moved") / "results.json"
    content = json.loads(record.read_bytes())
    content["snapshot"]["folder"] = (samples / "two-methods").as_posix()
    record.write_text(json.dumps(content))
    assert results.read_results(record).warnings == ()


@pytest.mark.parametrize(("place", "name"), [("faces", "s2/2.png"), ("lists", "faces/s2/2.png")])
def test_a_manifest_of_absolute_paths_gives_relative_names(tmp_path, place, name):
    data = write_faces(tmp_path / f"home/{USER}/faces", people=2, images=2)
    (manifest := data.with_name(place) / "list.csv").parent.mkdir(exist_ok=True)
    manifest.write_text("\n".join(["path,person", *(f"{p},{p.parent.name}" for p in data.glob("*/*.png"))]))
    main(["batch", str(manifest), "--size", "32", "--out", str(tmp_path / "out")])
    assert not any(USER.encode() in path.read_bytes() for path in (tmp_path / "out").iterdir())
    old, eyes = (data / "s2/2.png").as_posix(), [[30, 50], [60, 51]]
    content = {"paths": {"data": {"relative": "list.csv"}}, "test_image": old, "eyes": {old: {"eyes": eyes}}}
    manifest.with_name("w.json").write_text(
        json.dumps({"format": "outlierviz workspace", "version": 1} | content)
    )
    test = open_workspace(manifest.with_name("w.json")).test
    assert (test.name, test.eyes) == (name, ((30, 50), (60, 51)))

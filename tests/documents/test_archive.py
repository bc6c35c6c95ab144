"""A lesson that is written from views, packed with its photos, and opened on another computer."""

import json
import shutil
import tempfile
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.images import read_photo, without_metadata
from outlierviz.documents import archive
from outlierviz.documents.lessons import Step, add_step, built_in, export_lesson, open_lesson
from outlierviz.explain.compare import compare
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace

STEP = Step(title='Say "é" \\', text="Two\nlines", controls=("threshold",))


@pytest.fixture
def workspace(tmp_path, demo_folder):
    for person in ("s1", "s2", "s3"):
        shutil.copytree(demo_folder / person, tmp_path / "own" / "faces" / person)
    dataset = open_dataset(Source(tmp_path / "own" / "faces"))
    values = {"protocol": "first:2", "degrade": "noise:0.2", "threshold": 1.5}
    return Workspace.of(dataset, Settings()).changed(values).showing("s2/7.png").placed(((30, 52), (61, 50)))


@pytest.fixture
def packed(tmp_path, workspace, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    assert [add_step(tmp_path / "own" / "a.toml", STEP, workspace) for _ in range(2)] == [1, 2]
    assert export_lesson(tmp_path / "own" / "a.toml", tmp_path / "a.zip") == 7
    return tmp_path / "a.zip"


def edit(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members.get(name, b"").decode())
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def with_keys(**keys):
    return lambda text: json.dumps(json.loads(text) | keys)


def test_a_packed_lesson_gives_the_same_scores_without_the_original_photos(tmp_path, workspace, packed):
    expected = compare(workspace.case())
    shutil.rmtree(tmp_path / "own")
    _, (_, step) = open_lesson(packed)
    assert (step.step.title, step.step.text, step.step.controls) == (STEP.title, STEP.text, STEP.controls)
    assert step.workspace.test.name == "s2/7.png"
    np.testing.assert_array_equal(compare(step.workspace.case()).scores, expected.scores)
    with zipfile.ZipFile(packed) as archive:
        assert not any(tmp_path.name.encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("number", [1, 7])
def test_a_lesson_on_a_demo_packs_no_photos_and_keeps_its_answers(tmp_path, number):
    assert export_lesson(built_in()[number], tmp_path / "a.zip") == 0
    old, new = (open_lesson(path)[1][0].answered for path in (built_in()[number], tmp_path / "a.zip"))
    assert (new.workspace.settings, new.workspace.test) == (old.workspace.settings, old.workspace.test)
    assert (new.step.answer, new.step.panels) == (old.step.answer, old.step.panels)


def test_a_step_is_added_to_a_version_1_lesson_whose_comments_stay(tmp_path, workspace):
    old = 'format = "outlierviz lesson"\nversion = 1 # mine\ntitle = "Old"\n[[step]]\ntitle = "a"\ntext = "b"'
    (path := tmp_path / "old.toml").write_text(old)
    add_step(path, STEP, workspace)
    first, second = open_lesson(path)[1]
    assert "# mine" in path.read_text(encoding="utf-8") and "legend" in first.step.controls
    assert second.workspace.test.eyes == workspace.test.eyes


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_photos_lose_their_notes_and_keep_their_pixels(tmp_path, suffix):
    notes = Image.Exif()
    notes[ExifTags.Base.Orientation], notes[ExifTags.Base.Artist] = 6, "Secret Street"
    noise = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"a{suffix}", exif=notes)
    (copy := tmp_path / f"b{suffix}").write_bytes(without_metadata(path))
    assert b"Secret" in path.read_bytes() and b"Secret" not in copy.read_bytes()
    np.testing.assert_array_equal(read_photo(copy).pixels, read_photo(path).pixels)


@pytest.mark.parametrize(
    "name", ["../../x.png", "/x.png", "C:x.png", "a\\b.png", "eyes.csv", "s1/1.pts", "nul"]
)
def test_a_photo_whose_name_leaves_its_folder_or_is_a_table_is_refused(tmp_path, packed, name):
    edit(packed, "photos.json", lambda text: text.replace('"s1/1.png"', json.dumps(name)))
    with pytest.raises(UserError, match="no name for one of a lesson's photos"):
        open_lesson(packed)
    assert not list((tmp_path / "temporary").iterdir())


def test_a_packed_workspace_cannot_choose_what_is_read(tmp_path, packed):
    edit(packed, "../stray.txt", lambda _: "x")
    edit(packed, "1.json", with_keys(paths={"data": {"relative": str(tmp_path / "own" / "faces")}}))
    step = open_lesson(packed)[1][0]
    assert all(each.path.is_relative_to(tmp_path / "temporary") for each in step.workspace.dataset.entries)
    assert not list(tmp_path.rglob("stray.txt"))
    edit(packed, "photos.json", with_keys(**{"1.json": None}))
    with pytest.raises(UserError, match="names data that are not in the lesson"):
        open_lesson(packed)


@pytest.mark.parametrize("line", ['workspace = "../a.json"', 'workspace = "1.json"\nsettings.shifts = 3'])
def test_a_packed_step_cannot_reach_past_its_workspaces(packed, line):
    edit(packed, "lesson.toml", lambda text: text.replace('workspace = "1.json"', line))
    with pytest.raises(UserError, match="only from the workspaces that are in it"):
        open_lesson(packed)


def test_an_archive_that_is_too_large_or_damaged_is_refused(packed, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 2**14)
    with pytest.raises(UserError, match="and no more"):
        open_lesson(packed)
    packed.write_bytes(packed.read_bytes()[:999])
    with pytest.raises(UserError, match="is damaged"):
        open_lesson(packed)


@pytest.mark.parametrize("method", ["network", "elastic+network"])
def test_a_packed_lesson_cannot_run_a_model(packed, method):
    edit(packed, "1.json", with_keys(settings={"method": method, "model": "sface"}))
    with pytest.raises(UserError, match="needs a file of its own"):
        open_lesson(packed)


def test_a_packed_blend_keeps_its_settings(tmp_path, workspace):
    blend = workspace.changed({"method": "outlier+elastic", "keep": 0.5})
    add_step(tmp_path / "b.toml", STEP, blend)
    export_lesson(tmp_path / "b.toml", tmp_path / "b.zip")
    assert open_lesson(tmp_path / "b.zip")[1][0].workspace.settings.method.key == blend.settings.method.key

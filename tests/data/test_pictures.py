"""Eyes belong to a picture, and not to its path."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from outlierviz.cli.main import main
from outlierviz.data import images
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.fingerprint import fingerprint, shows
from outlierviz.data.eyes.write import export_eyes, save_eyes
from outlierviz.data.loading import load
from outlierviz.documents import results
from outlierviz.matching.opening import refreshed

NAME = "s1/1.bmp"  # Every picture of one size has the same length.


def turned_by_exif(make):
    exif = Image.Exif()
    exif[0x0112] = 6
    make.photo("s1/1.png").save(make.path(NAME), "PNG", exif=exif)


CHANGES = {
    "replaced": lambda make: make.photo("s1/2.png").save(make.path(NAME)),
    "mirrored": lambda make: ImageOps.mirror(make.photo("s1/1.png")).save(make.path(NAME)),
    "resized": lambda make: make.photo("s1/1.png").resize((450, 330)).save(make.path(NAME)),
    "turned": turned_by_exif,
}


@pytest.fixture
def source(make):
    make.photo("s1/1.png").save(make.path(NAME))
    make.photo("s2/1.png").save(make.path("s2/1.bmp"))
    return Source(make.root, align="eyes")


def place(source, shift=1):
    dataset = load(source)
    entries = [entry.with_eyes(np.round(entry.eyes) + shift) for entry in dataset.entries]
    save_eyes(dataset, entries)
    return [entry.eyes for entry in entries]


def eyes_of(source):
    return [entry.eyes for entry in load(source).entries]


@pytest.mark.parametrize("how", ["placed", "found"])
@pytest.mark.parametrize("change", CHANGES)
def test_another_picture_gets_a_new_guess_and_a_line(make, source, change, how):
    place(source) if how == "placed" else export_eyes(load(source).entries, make.path("eyes.csv"))
    before = load(source)
    CHANGES[change](make)
    after = load(source)
    assert after.entries[1] == before.entries[1]
    assert any("picture has changed" in note and NAME in note for note in after.notes)
    make.path("eyes.csv").unlink()
    assert after.entries[0] == load(source).entries[0] and after.entries[0].source == "found"


@pytest.mark.parametrize("change", CHANGES)
def test_placed_eyes_are_never_deleted(make, source, change):
    first = place(source)
    CHANGES[change](make)
    export_eyes(load(source).entries, make.path("eyes.csv"))
    save_eyes(dataset := load(source), dataset.entries)
    second = place(source, 2)
    assert eyes_of(source) == second and not any("has changed" in note for note in load(source).notes)
    make.photo("s1/1.png").save(make.path(NAME))
    assert eyes_of(source)[0] == first[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda image, path: image.save(path, "PNG"),
        lambda image, path: image.convert("RGB").save(path, "JPEG", quality=40),
        lambda image, path: image.save(path, "WEBP"),
        lambda image, path: ImageEnhance.Brightness(image).enhance(0.85).save(path),
    ],
)
def test_placed_eyes_survive_saving_the_picture_again(make, source, save):
    placed = place(source)
    save(make.photo("s1/1.png"), make.path(NAME))
    assert eyes_of(source) == placed


@pytest.mark.parametrize("kept_in", ["memory", "results"])
@pytest.mark.parametrize("change", ["saved again", "mirrored"])
def test_eyes_that_are_in_no_table_follow_their_picture_through_a_refresh(make, source, change, kept_in):
    make.photo("s1/2.png").save(make.path("s1/2.bmp"))
    placed = place(source)
    dataset = load(source)
    if kept_in == "results":
        main(["batch", str(make.root), "--align", "eyes", "--out", str(out := make.root.with_name("out"))])
    make.path("eyes.csv").unlink()
    CHANGES[change](make) if change in CHANGES else make.photo("s1/1.png").save(make.path(NAME), "JPEG")
    if kept_in == "results":
        dataset = results.read_results(out).runs[0].dataset
    now = [entry.eyes for entry in refreshed(dataset).entries]
    assert now[1:] == placed[1:] and (now[0] == placed[0]) == (change == "saved again")


def test_an_unchanged_file_is_not_decoded_to_recognise_it(make, source, monkeypatch):
    placed = place(source)
    shutil.copytree(make.root, copy := make.root.with_name("copy"))
    monkeypatch.delattr(images, "read_photo")
    assert eyes_of(Source(copy, align="eyes")) == placed


def test_no_two_pictures_of_one_person_pass_for_each_other(demo):
    for person in ("s1", "s5", "s6", "s22", "s27", "s33"):
        own = [entry for entry in demo.entries if entry.person == person]
        assert [[shows(a, fingerprint(b)) for a in own] for b in own] == np.eye(len(own), dtype=bool).tolist()


@pytest.mark.parametrize("kind", ["placed", "found", ""])
@pytest.mark.parametrize("change", ["resized", "turned"])
def test_a_table_of_version_1_loses_only_the_row_of_a_newer_picture(make, source, change, kind):
    guesses = {entry.name: entry.eyes for entry in load(source).entries}
    os.utime(make.table("eyes.csv", guesses, kind), (0, 2e6))
    os.utime(make.path("s2/1.bmp"), (0, 1e6))
    CHANGES[change](make)
    for _ in range(2):  # A save makes the table the newer of the two.
        dataset = load(source)
        assert dataset.entries[0].eyes != guesses[NAME] and dataset.entries[0].source == "found"
        assert dataset.entries[1].eyes == guesses["s2/1.bmp"]
        save_eyes(dataset, [dataset.entries[1].with_eyes(guesses["s2/1.bmp"])])
    assert str(guesses[NAME][0][0]) in make.path("eyes.csv").read_text()


@pytest.mark.parametrize("version", [1, 2])
def test_the_sample_table_of_each_version_loads_whole(make, version):
    shutil.copyfile(Path(__file__).with_name("eye_tables") / f"version{version}.csv", make.path("eyes.csv"))
    make.people(people=2, listed=False)
    entries = load(Source(make.root, align="eyes")).entries
    assert [(entry.eyes, entry.source) for entry in entries] == [
        (((26.61, 50.63), (62.6, 49.36)), "found"),
        (((35.0, 45.5), (74.0, 43.0)), "placed"),
        (((28.23, 52.5), (60.67, 48.83)), "found"),
        (((32.3, 50.36), (64.58, 51.83)), "found"),
    ]

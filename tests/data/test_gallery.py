"""Changing a gallery's folder without ever losing a file."""

import shutil

import pytest

from outlierviz.core.errors import UserError
from outlierviz.data.gallery import adding, new_gallery, person_name, removing, renaming


def files(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def gallery(tmp_path, demo_folder):
    new_gallery(folder := tmp_path / "class")
    for name, person in (("Ann", "s1"), ("Bob", "s2")):
        adding(folder, name, [demo_folder / person / "1.png"]).apply()
    return folder


def test_another_photo_never_takes_the_place_of_one(gallery, demo_folder):
    shutil.copy(demo_folder / "s1/3.png", gallery / "Ann/2.png")
    before = files(gallery)
    adding(gallery, " ann ", [demo_folder / "s1/2.png"]).apply()
    assert files(gallery) == before | {"Ann/3.png": (demo_folder / "s1/2.png").read_bytes()}


def test_a_name_that_is_removed_twice_keeps_both_sets_of_photos(gallery, demo_folder):
    removing(gallery, "Ann").apply()
    adding(gallery, "Ann", [demo_folder / "s3/1.png"]).apply()
    removing(gallery, "Ann").apply()
    assert sorted(files(gallery)) == [".removed/Ann (2)/2.png", ".removed/Ann/1.png", "Bob/1.png"]


def test_an_undo_stops_at_what_has_come_in_its_way(gallery):
    (change := removing(gallery, "Ann")).apply()
    shutil.copytree(gallery / "Bob", gallery / "Ann")
    before = files(gallery)
    with pytest.raises(UserError, match="in the way"):
        change.reverse.apply()
    assert files(gallery) == before


def test_renaming_changes_case_but_never_merges_people(gallery):
    with pytest.raises(UserError, match="already has Bob"):
        renaming(gallery, "Ann", "BOB")
    renaming(gallery, "Ann", "ANN").apply()
    assert sorted(files(gallery)) == ["ANN/1.png", "Bob/1.png"]


@pytest.mark.parametrize("name", ["", " ", "..", "../x", "a\\b", ".removed", "Trash", "nul", "Jr.", "x" * 61])
def test_a_name_that_cannot_be_a_visible_folder_is_refused(name):
    with pytest.raises(UserError):
        person_name(name)


def test_a_file_that_is_no_image_and_a_folder_in_use_change_nothing(gallery, tmp_path, demo_folder):
    (notes := tmp_path / "notes.png").write_text("words")
    before = files(gallery)
    with pytest.raises(UserError, match="not an image"):
        adding(gallery, "Cy", [demo_folder / "s3/1.png", notes])
    with pytest.raises(UserError, match="already in use"):
        new_gallery(gallery)
    assert files(gallery) == before and not (gallery / "Cy").exists()

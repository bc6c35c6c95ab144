"""Who is who, where the quick likeness follows the pose or sees too little."""

import re
import shutil

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.app_folders import london_folder
from outlierviz.core.errors import UserError
from outlierviz.evaluation.label_check import choose_between_labelling_schemes
from tests.evaluation.test_opening import NAMES, assert_right_people

PLACES = ("rome", "oslo", "bern")
LAYOUTS = {
    "person, pose": lambda p, i: f"{p + 1}_{i + 1}.jpg",
    "pose, person": lambda p, i: f"{i + 1}_{p + 1}.jpg",
    "a constant first": lambda p, i: f"User.{p + 1}.{i + 1}.jpg",
    "a word for the pose": lambda p, i: f"{PLACES[i]}_{p + 1}.jpg",
    "a folder for each person": lambda p, i: f"{p + 1}/{PLACES[i]}.jpg",
    "a folder for each pose": lambda p, i: f"{PLACES[i]}/{p + 1}.jpg",
    "two unknown levels": lambda p, i: f"{PLACES[i]}/{NAMES[p]}/1.jpg",
    "folders of several people": lambda p, i: f"{PLACES[p % 2]}/{p + 1}-{i + 1}.jpg",
}


def three_poses(people):
    return [sorted(folder.glob("neutral*")) for folder in sorted(london_folder().glob("[0-9]*"))[:people]]


def copied(photos, layout, root):
    """Copy each person's photos under the names of a layout, and return whose each is."""
    truth = {}
    for person, own in enumerate(photos):
        for image, photo in enumerate(own):
            truth[name := LAYOUTS[layout](person, image)] = person
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, root / name)
    return truth


@pytest.fixture
def blind(monkeypatch):
    """The close look finds all faces equally alike."""
    monkeypatch.setattr(
        choose_between_labelling_schemes, "close_likeness", lambda entries: np.zeros((len(entries),) * 2)
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_pose_is_not_taken_for_the_person(tmp_path, layout):
    truth = copied(three_poses(3), layout, tmp_path)
    assert_right_people(ov.load(tmp_path), truth)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_few_press_photos_are_read_rightly(datasets, tmp_path, layout):
    people = (sorted(folder.glob("*.*"))[:3] for folder in sorted((datasets / "lfw").iterdir()))
    truth = copied([own for own in people if len(own) == 3][:4], layout, tmp_path)
    assert_right_people(ov.load(tmp_path), truth)


def test_a_tie_stops_and_offers_a_pattern_for_each_reading(tmp_path, blind):
    truth = copied(three_poses(3), "pose, person", tmp_path)
    with pytest.raises(UserError, match="the faces do not tell") as stop:
        ov.load(tmp_path)
    assert stop.value.setting == "person_pattern"
    by_pose, by_person = re.findall(r"'(\S+)' for", str(stop.value))
    assert_right_people(ov.load(tmp_path, person_pattern=by_person), truth)
    assert_right_people(ov.load(tmp_path, person_pattern=by_pose), {name: name[0] for name in truth})


def test_a_tie_never_stops_a_folder_for_each_person_but_is_not_passed_off_as_checked(tmp_path, blind):
    truth = copied(three_poses(3), "a folder for each person", tmp_path)
    assert_right_people(data := ov.load(tmp_path), truth)
    assert "too few or too unlike to confirm" in data.notes[0]


def assert_right_or_asks(folder, truth):
    try:
        data = ov.load(folder)
    except UserError as stop:
        by_person = re.findall(r"'(\S+)' for", str(stop))[-1]
        data = ov.load(folder, person_pattern=by_person)
    assert_right_people(data, truth)


@pytest.mark.parametrize("layout", ["a folder for each pose", "a word for the pose"])
def test_two_images_each_of_two_people_are_enough_to_question_the_names(tmp_path, layout):
    photos = [own[:2] for own in three_poses(2)]
    assert_right_or_asks(tmp_path / "wrong", copied(photos, layout, tmp_path / "wrong"))
    truth = copied(photos, "a folder for each person", tmp_path / "right")
    assert_right_people(data := ov.load(tmp_path / "right"), truth)
    assert not data.notes


def test_a_folder_for_each_hard_light_is_not_taken_for_a_person(datasets, tmp_path):
    lights = "A+000E+00", "A-070E+00", "A+070E+00"
    people = sorted(path for path in (datasets / "yaleb").iterdir() if path.is_dir())[:4]
    photos = [[person / f"{person.name}_P00{light}.pgm" for light in lights] for person in people]
    assert_right_or_asks(tmp_path / "wrong", copied(photos, "a folder for each pose", tmp_path / "wrong"))
    truth = copied(photos, "a folder for each person", tmp_path / "right")
    assert_right_people(ov.load(tmp_path / "right"), truth)

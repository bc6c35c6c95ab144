import shutil
from dataclasses import replace

import numpy as np
import pytest

from outlierviz.core.files import london_folder
from outlierviz.data import faces
from outlierviz.data.crowd import crowd, crowd_without, person_name, person_shown
from outlierviz.data.dataset import Entry
from outlierviz.data.files import stamp
from outlierviz.imaging.geometry import CropTemplate, to_photo, transform
from outlierviz.imaging.mesh.fit import eyes_of

ARCFACE = CropTemplate((112, 112), ((38.3, 51.7), (73.5, 51.5)))


def entry_of(path):
    return Entry(path, path.name, "Ann", stamp=stamp(path))


def test_every_member_brings_a_frontal_mesh_that_lies_on_their_eyes():
    assert len({member.person for member in crowd()}) == 102
    for member in crowd():
        mesh = faces.mesh(member, CropTemplate.standard())
        assert mesh is member.tracked_mesh
        assert abs(mesh.turn) < 12
        assert np.abs(eyes_of(mesh.points) - member.eyes).max() < 4


@pytest.mark.parametrize("template", [CropTemplate.standard(), ARCFACE])
def test_crops_stay_inside_the_photos(template):
    for member in crowd():
        corners = transform(to_photo(template, member.eyes), template.corners)
        assert corners.min() > 0
        assert (corners < member.size[::-1]).all()


def test_a_bundled_photo_or_a_copy_of_it_tells_its_person(tmp_path):
    smiling = london_folder() / "007/smiling_left_3quarter.jpg"
    assert person_shown(entry_of(smiling)) == "London 007"
    copy = shutil.copy(crowd()[1].path, tmp_path / "ann.jpg")
    assert person_shown(entry_of(copy)) == "London 002"
    (other := tmp_path / "other.jpg").write_bytes(copy.read_bytes()[::-1])
    assert person_shown(entry_of(other)) is None


def test_the_people_under_test_are_left_out(demo_folder):
    stranger = entry_of(demo_folder / "s1/1.png")
    assert crowd_without([stranger]) == crowd()
    others = crowd_without([crowd()[0], replace(stranger, person=person_name("030"))])
    assert set(crowd()) - set(others) == {m for m in crowd() if m.person in ("London 001", "London 030")}

"""Leaving out hair and background."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.cache import clear_cache
from outlierviz.data import faces
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import cut
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.command import setting_words
from tests.small import Likeness

EYES = (120.0, 140.0), (180.0, 140.0)
USUAL = CropTemplate.standard()


@dataclass(frozen=True)
class OwnCrop(Likeness):
    input = ov.Input(colour=True, size=(112, 112), eyes=((38.3, 51.7), (73.5, 51.5)))


@pytest.mark.parametrize("method", [Likeness(), OwnCrop()])
def test_no_method_sees_what_is_around_the_face(method):
    shape = (320, 300, *[3] * method.input.colour)
    photo = np.random.default_rng(0).random(shape, np.float32)
    around, inside = 1 - photo, photo.copy()
    around[85:255, 85:215] = photo[85:255, 85:215]
    inside[150:190, 130:170] = 0

    def crop(image, template):
        return cut(image, EYES, method.template(template), key=None).crop

    face_only = replace(USUAL, face_only=True)
    assert crop(photo, face_only).shape == crop(photo, USUAL).shape
    assert abs(crop(around, USUAL) - crop(photo, USUAL)).max() > 0.1
    assert abs(crop(around, face_only) - crop(photo, face_only)).max() < 1e-5
    assert abs(crop(inside, face_only) - crop(photo, face_only)).max() > 0.1


def test_a_crop_that_is_already_tight_is_not_widened():
    tight = CropTemplate((60, 60), ((8.0, 15.0), (52.0, 15.0)))
    assert replace(tight, face_only=True).framed == tight


def test_covers_stay_where_they_were_on_the_face():
    data = ov.load()
    whole, face = (
        ov.match(data, "s1/8.png", crop=crop, protocol="first:1", degrade="scarf:1").sample
        for crop in ("whole", "face")
    )
    assert face.template.eyes != whole.template.eyes
    assert face.image.shape == whole.image.shape
    assert np.array_equal(face.image, whole.image)


def test_commands_name_it():
    assert setting_words(Workspace.of(ov.load(), Settings(crop="face"))) == ["--crop", "face"]


def test_a_large_photo_keeps_its_whole_crop_on_disk_beside_that_of_its_face(monkeypatch):
    monkeypatch.setattr(faces, "SMALL", 1000)
    entry, templates = ov.load().entries[0], (USUAL, replace(USUAL, face_only=True))
    clear_cache()
    made = [faces.face(entry, each).crop for each in templates]
    clear_cache()
    monkeypatch.setattr(faces, "sample", None)  # Decoding again would now fail.
    assert all(map(np.array_equal, made, (faces.face(entry, each).crop for each in templates)))
    clear_cache()

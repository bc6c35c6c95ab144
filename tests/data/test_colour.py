"""Colour, templates of a method's own, and images that are not files."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.data import faces
from outlierviz.data.dataset import Entry, Source
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.loading import load
from outlierviz.imaging.alignment import Alignment
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.imaging.degrade.painting import Painting, Stroke
from outlierviz.imaging.geometry import CropTemplate, shift_grid
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.outlier import Outlier

GREY = CropTemplate.standard()
COLOUR = replace(GREY, colour=True)
TILTED = CropTemplate((112, 112), ((38.0, 56.0), (73.0, 46.0)), colour=True)
TINT, LUMA = np.array([1.0, 0.8, 0.5]), np.array([0.299, 0.587, 0.114])
LAYERS = [
    (),
    (Degradation("scarf", 1), Degradation("noise", 0.2)),
    (Degradation("blur", 5), Degradation("offset", 0.05)),
    (Painting((Stroke("brush", "white", 0.2, ((0.2, 0.2), (0.8, 0.7))),)),),
]


@pytest.fixture
def tinted(make):
    Image.fromarray((np.asarray(make.image())[..., None] * TINT).astype(np.uint8)).save(make.path("s1/1.png"))
    make.table("eyes.csv", {"s1/1.png": make.eyes()})
    return load(Source(gallery=make.root)).entries[0]


def test_a_colour_template_gives_rgb_and_a_grey_file_three_equal_channels(tinted, demo):
    crop = faces.face(tinted, COLOUR).crop
    assert crop.shape == (160, 120, 3) and crop.dtype == np.float32
    assert crop.mean(axis=(0, 1)) / crop[..., 0].mean() == pytest.approx(TINT, abs=0.01)
    grey = faces.face(demo.entries[0], GREY).crop
    assert np.array_equal(faces.face(demo.entries[0], COLOUR).crop, np.dstack([grey] * 3))


@pytest.mark.parametrize("layers", LAYERS)
def test_colour_and_the_display_are_degraded_as_grey_is(tinted, layers):
    grey, colour = (faces.sample(tinted, template, layers, 3).crop for template in (GREY, COLOUR))
    assert np.abs(colour @ LUMA - grey).max() < 0.005
    shown = faces.photo(tinted, 1, GREY, layers, 3, display=True).pixels
    assert shown.dtype == np.uint8
    assert np.abs(shown / 255 - faces.photo(tinted, 1, COLOUR, layers, 3).pixels).max() < 0.006


def test_a_wide_blur_looks_on_display_as_it_is_scored(tinted):
    layers = (Degradation("blur", 20),)
    shown = faces.photo(tinted, 1, GREY, layers, display=True).pixels
    assert np.abs(shown / 255 - faces.photo(tinted, 1, COLOUR, layers).pixels).mean() < 0.005


@pytest.mark.parametrize("layers", LAYERS[1:])
def test_a_template_with_a_layout_sees_the_same_covers_and_paint(tinted, layers):
    def degraded(template):
        return faces.photo(tinted, 1, template, layers, 3).pixels

    assert np.array_equal(degraded(replace(TILTED, layout=GREY)), degraded(COLOUR))
    assert not np.array_equal(degraded(TILTED), degraded(COLOUR))


def test_eyes_that_are_not_level_are_met_and_sunglasses_stay_on_them(tinted):
    sample = faces.sample(tinted, TILTED, (Degradation("sunglasses", 1),), 0)
    assert sample.alignment.to_crop(np.array(sample.eyes)) == pytest.approx(np.array(TILTED.eyes))
    assert sample.alignment.to_image(np.array(TILTED.eyes)) == pytest.approx(np.array(sample.eyes))
    tilted, level = (
        faces.photo(tinted, 1, template, (Degradation("sunglasses", 1),)).pixels
        for template in (TILTED, COLOUR)
    )
    assert np.abs(tilted - level).mean() < 0.01


def test_any_alignment_gets_the_shifted_crops_that_two_eyes_compile(demo):
    sample, (moves, _) = faces.sample(demo.entries[0], GREY, (), 0), shift_grid((3, 3))
    results = []
    for kind in (Alignment, type(sample.alignment)):
        coarse, fine = (np.zeros((len(moves), 160 * 120), each) for each in (np.int16, np.int8))
        kind.encode_shifted(sample.alignment, sample.image, moves, (9, 7), 100.0, coarse, fine)
        results.append(coarse)
    assert np.array_equal(*results) and not np.array_equal(coarse[0], coarse[1])
    assert np.array_equal(sample.shifted(moves[0]), sample.crop)


@pytest.mark.parametrize("convert", [lambda levels: levels, lambda levels: np.dstack([levels / 255] * 3)])
def test_an_image_in_memory_is_scored_as_its_file_is(make, demo, convert):
    gallery = Gallery(tuple(faces.face(demo.named[f"s{person}/1.png"], GREY) for person in range(1, 5)))
    model, file = Outlier().fit(gallery), demo.named["s3/2.png"]
    entry = guessed(Entry.in_memory(convert(np.asarray(make.image("s3/2.png"))), "frame"))
    assert np.array(entry.eyes) == pytest.approx(np.array(file.eyes), abs=0.3)
    own, expected = (
        model.scores(faces.sample(each, GREY, (), 0)) for each in (entry.with_eyes(file.eyes), file)
    )
    assert own == pytest.approx(expected, rel=1e-3)
    other = Entry.in_memory(np.asarray(make.image("s4/2.png")), "frame").with_eyes(file.eyes)
    assert not np.allclose(model.scores(faces.sample(other, GREY, (), 0)), own)


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((4, 4, 2)), np.zeros((0, 4)), np.array([["a"]])])
def test_an_array_that_is_no_image_is_refused(array):
    with pytest.raises(UserError, match="shape"):
        Entry.in_memory(array, "frame")

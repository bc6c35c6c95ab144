"""Arrays and Pillow images are read as the same pictures in files are."""

import numpy as np
import pytest
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.data.eyes.write import save_eyes
from outlierviz.data.images import ImageArray
from outlierviz.data.loading import dataset_of, entries_of

GREY = np.random.default_rng(0).integers(0, 256, (20, 16), np.uint8)
RGB = np.dstack([GREY] * 3)
DARK = GREY // 8


def turned_by_its_tag():
    image = Image.fromarray(np.rot90(GREY))
    image.getexif()[0x0112] = 6
    return image


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (GREY / 255, GREY),
        (DARK / 255, DARK),
        (DARK.astype(int), DARK),
        (GREY.astype(np.uint16) * 257, GREY),
        (GREY[..., None], GREY),
        (np.asfortranarray(RGB), GREY),
        (np.dstack([RGB / 255, np.ones(GREY.shape)]), GREY),
        (Image.fromarray(RGB), GREY),
        (Image.fromarray(GREY).convert("P"), GREY),
        (Image.fromarray(GREY.astype(np.uint16) * 257), GREY),
        (turned_by_its_tag(), GREY),
    ],
)
def test_every_form_of_an_image_gives_the_same_pixels(image, expected):
    np.testing.assert_allclose(ImageArray.of(image).read().pixels, expected / 255, atol=1e-5)


def test_a_dark_image_stays_dark_among_its_set():
    _, dark = entries_of([GREY.astype(float), DARK / 40], people=["ann", "bob"])
    np.testing.assert_allclose(dark.pixels.read().pixels, DARK / 40 / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({"ann": [GREY, RGB], "bob": RGB}, ["ann/1", "ann/2", "bob/1"]),
        ({"images": np.array([GREY] * 3), "target": np.array([7, 2, 7])}, ["7/1", "2/1", "7/2"]),
        (
            {"images": np.array([RGB] * 2), "target": [1, 0], "target_names": ["ann", "bob"]},
            ["bob/1", "ann/1"],
        ),
    ],
)
def test_collections_know_their_people(given, names):
    assert [entry.name for entry in entries_of(given)] == names


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (3, {}, "not an int"),
        ([], {}, "no image"),
        ([GREY, "a.png"], {}, "At index 1: An image is an array or a Pillow image, not a str"),
        ([GREY * np.nan], {}, "NaN"),
        ([RGB.transpose(2, 0, 1)], {}, r"shape \(3, 20, 16\)"),
        (np.zeros((5, 4096)), {"people": range(5)}, r"5 items for 1 image.*\(n, h, w\)"),
        ([GREY], {"people": "ann"}, "a list with an item for each image"),
        ([GREY], {"eyes": [(1, 2, 3)]}, "two points"),
        ([GREY], {"eyes": [(1, 2, 300, 2)]}, "outside the image"),
        ([GREY], {}, "give their people"),
    ],
)
def test_what_is_no_set_of_faces_is_refused_with_the_cause(given, options, message):
    with pytest.raises(UserError, match=message):
        dataset_of(entries_of(given, **options))


def test_eyes_placed_on_an_array_are_written_nowhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ann").mkdir()
    data = dataset_of(entries_of({"ann": GREY}), "none")
    report = save_eyes(data, [data.entries[0].with_eyes(((3, 8), (12, 8)))])
    assert "in memory" in report.message
    assert not list(tmp_path.rglob("*.csv"))

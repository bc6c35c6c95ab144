from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number
from outlierviz.data.dataset import Source
from outlierviz.data.faces import photo
from outlierviz.data.loading import load
from outlierviz.imaging.degrade.apply import EFFECTS, degrade
from outlierviz.imaging.degrade.kinds import AMOUNTS, PLACES, Amount, Degradation, Degradations
from outlierviz.imaging.degrade.painting import Painting, Sticker, Stroke
from outlierviz.imaging.degrade.render import packed
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import cut

FRAME = CropTemplate.standard((64, 64))
GREY = np.full((64, 64), 0.5, np.float32)


def on_grey(*layers, seed=0):
    return degrade(GREY, FRAME.eyes, FRAME, layers, seed=seed)


@pytest.mark.parametrize("place", PLACES)
def test_a_block_covers_its_share_wherever_it_lies(place):
    assert (on_grey(Degradation("black", 0.25, place)) == 0).sum() == 32 * 32


@pytest.mark.parametrize(
    ("place", "region"),
    [
        ("top-right", np.s_[:32, 32:]),
        ("centre", np.s_[16:48, 16:48]),
        ("bottom", np.s_[48:]),
        ("left", np.s_[:, :16]),
    ],
)
def test_places(place, region):
    assert (on_grey(Degradation("white", 0.25, place))[region] == 1).all()


def test_a_block_follows_the_eyes_in_a_tilted_larger_photo():
    eyes, image = ((150, 200), (260, 170)), np.full((500, 500), 0.5, np.float32)
    crop = cut(degrade(image, eyes, FRAME, [Degradation("black", 0.25, "centre")]), eyes, FRAME, key=0).crop
    assert (crop < 0.25).mean() == pytest.approx(0.25, abs=0.005) and crop[18:46, 18:46].max() < 0.01


@pytest.mark.parametrize(
    ("kind", "rows"), [("sunglasses", (15, 35)), ("scarf", (40, 63)), ("mask", (30, 63))]
)
def test_covers_lie_where_they_are_worn_and_scale(kind, rows):
    covered, smaller = (on_grey(Degradation(kind, amount)) != 0.5 for amount in (1, 0.5))
    used = np.flatnonzero(covered.any(axis=1))
    assert rows[0] <= used[0] and used[-1] <= rows[1] and 0 < smaller.sum() < 0.6 * covered.sum()


def test_offset_adds_and_clips():
    assert on_grey(Degradation("offset", -0.2)) == pytest.approx(0.3)
    assert (on_grey(Degradation("offset", 0.8)) == 1).all()


def test_blur_spreads_a_point_over_a_disc_of_that_width():
    point = np.zeros((64, 64), np.float32)
    point[30, 30] = 1
    blurred = degrade(point, FRAME.eyes, FRAME, [Degradation("blur", 9)])
    assert (blurred[30] > 1e-6).sum() == 9 and blurred[26, 26] < 1e-6 and blurred.sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", AMOUNTS)
def test_every_kind_is_drawn_and_the_photo_on_display_is_the_one_that_is_scored(kind):
    shown = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    scored, layers = shown / np.float32(255), [Degradation(kind, AMOUNTS[kind].usual)]
    as_bytes, as_floats = (degrade(image, FRAME.eyes, FRAME, layers) for image in (shown, scored))
    assert (as_bytes.dtype, as_floats.dtype) == (np.uint8, np.float32)
    assert not np.array_equal(as_floats, scored)
    assert abs(as_bytes / 255 - as_floats).mean() < 0.01


def test_a_new_effect_needs_only_its_amount_and_its_function(monkeypatch):
    monkeypatch.setitem(AMOUNTS, "dim", Amount(Number(0, 1, 0.1), 0.5, "the share of light lost"))
    monkeypatch.setitem(EFFECTS, "dim", lambda image, amount, zoom, seed: image * (1 - amount))
    layers = Degradations().parse("dim+dim:0.2").steps
    assert on_grey(*layers) == pytest.approx(GREY * 0.4)
    assert (degrade(np.full((64, 64, 3), 200, np.uint8), FRAME.eyes, FRAME, layers) == 80).all()


@pytest.mark.parametrize("kind", AMOUNTS)
def test_an_amount_of_zero_changes_nothing(kind):
    assert np.array_equal(on_grey(Degradation(kind, 0)), GREY)


def test_randomness_comes_from_the_seed_and_the_path_and_a_dragged_eye_leaves_the_cover():
    entry, layers = load(Source()).entries[0], (Degradation("noise", 0.3),)

    def drawn(entry, seed):
        return photo(entry, 1, FRAME, layers, seed).pixels.tobytes()

    moved = entry.with_eyes(((20, 40), (70, 60))).with_eyes(((22, 44), (70, 60)))
    assert drawn(entry, 0) == drawn(moved, 0)
    assert len({drawn(entry, 0), drawn(entry, 1), drawn(replace(entry, person="s99"), 0)}) == 3


def test_marks_lie_in_order_and_the_eraser_takes_off_only_paint():
    white = Stroke("rectangle", "white", 0.1, ((0.5 / 64, 0.5 / 64), (31.5 / 64, 15.5 / 64)))
    black = Stroke("brush", "black", 5 / 64, ((8.5 / 64, 8.5 / 64), (8.5 / 64, 40.5 / 64)))
    eraser = Stroke("eraser", "black", 9 / 64, ((24.5 / 64, 8.5 / 64),))
    assert np.array_equal(np.argwhere(on_grey(Painting((white,))) == 1).max(axis=0), (15, 31))
    painted = on_grey(Painting((white, black, eraser)))
    assert [painted[8, 8], painted[30, 8], painted[8, 16], painted[8, 24], painted[30, 30]] == [
        0,
        0,
        1,
        0.5,
        0.5,
    ]


def test_a_picture_keeps_its_transparency_and_a_damaged_one_is_refused():
    half = Image.fromarray(
        np.dstack([np.full((20, 20), 255), np.tile([0] * 10 + [255] * 10, (20, 1))]).astype("u1")
    )
    painted = on_grey(Painting((Sticker("picture", (0.5, 0.5), 1, packed(half)),)))
    assert (painted[32, 20], painted[32, 44], painted[2, 44]) == (0.5, 1, 0.5)
    with pytest.raises(UserError, match="damaged"):
        on_grey(Painting((Sticker("picture", (0.5, 0.5), 1, "bm90IGEgUE5H"),)))

"""The elastic search against a plain NumPy transcription."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter

from outlierviz.methods.elastic.tiles import (
    cell_words,
    features,
    mirrored,
    place_tiles,
    span_of,
    working_size,
)
from tests.methods.invented import picture


def plain(image, test, side, radius):
    reach, (_, height, width) = max(radius, 4), image.shape
    padded = np.pad(test.astype(int), ((0, 0), (reach, reach), (reach, reach)), mode="edge")
    steps = range(-reach, reach + 1)
    moves = np.array(
        sorted(((x, y) for x in steps for y in steps), key=lambda move: move[0] ** 2 + move[1] ** 2)
    )
    gaps = [abs(image - padded[:, y : y + height, x : x + width]).sum(axis=0) for x, y in moves + reach]
    tiles = np.array([sliding_window_view(gap, (side, side))[::4, ::4].mean(axis=(2, 3)) for gap in gaps])
    allowed = abs(moves).max(axis=1) <= radius
    shifts = moves[allowed][tiles[allowed].argmin(axis=0)]
    stray = abs(shifts - uniform_filter(shifts.astype(float), (3, 3, 1), mode="nearest")).sum(axis=2)
    return (tiles[allowed].min(axis=0) + 1) / (tiles.mean(axis=0) + 1) * (1 + 0.2 * stray), shifts


def placed(images, test, span, radius):
    costs, shifts = place_tiles(cell_words(images), len(images), [test], span, radius)
    return costs[0], shifts[0]


@given(
    span=st.integers(1, 8),
    extra=st.tuples(st.integers(0, 12), st.integers(0, 12)),
    radius=st.integers(0, 6),
    levels=st.sampled_from([1, 2, 256]),
    seed=st.integers(0, 1000),
)
@example(span=8, extra=(0, 1), radius=12, levels=256, seed=0)
def test_the_search_is_the_plain_one(span, extra, radius, levels, seed):
    shape = (11, 3, *(4 * (span + more) for more in extra))
    test, *images = np.random.default_rng(seed).integers(levels, size=shape, dtype=np.uint8)
    for image, costs, shifts in zip(images, *placed(images, test, span, radius), strict=True):
        expected_costs, expected_shifts = plain(image, test, 4 * span, radius)
        np.testing.assert_array_equal(shifts, expected_shifts)
        np.testing.assert_allclose(costs, expected_costs, rtol=1e-5)


def test_the_largest_distances_do_not_overflow():
    black = np.zeros((3, 32, 36), np.uint8)
    costs, shifts = placed([black], black + 255, 8, 12)
    assert costs.tolist() == [[[1, 1]]]
    assert not shifts.any()


@given(dx=st.integers(-4, 4), dy=st.integers(-4, 4))
def test_tiles_follow_a_moved_image(dx, dy):
    image = np.random.default_rng(0).integers(256, size=(3, 48, 40), dtype=np.uint8)
    costs, shifts = placed([image], np.roll(image, (dy, dx), (1, 2)), 3, 4)
    assert (shifts == (dx, dy)).all()
    assert costs[0, 1:-1, 1:-1].max() < 0.01


def test_mirrored_features_are_those_of_the_mirror_image():
    grey = picture(0, 0, (80, 60))
    gaps = abs(mirrored(features(grey)).astype(int) - features(grey[:, ::-1].copy()))
    assert gaps.max() <= 1
    assert gaps.mean() < 0.001


def test_side_lighting_hardly_changes_the_features():
    grey = picture(0, 0, (80, 60))
    lit, other = grey * np.linspace(0.2, 1, 60, dtype=np.float32), picture(1, 0, (80, 60))
    near, far = (abs(features(each).astype(int) - features(grey)).mean() for each in (lit, other))
    assert near < far / 10


@pytest.mark.parametrize(
    ("crop", "working"), [((160, 120), (80, 60)), ((16, 16), (72, 72)), ((16, 512), (32, 400))]
)
def test_the_working_size(crop, working):
    assert working_size(crop) == working


def test_a_tile_is_rounded_to_whole_cells():
    assert [span_of(tile) for tile in (4, 5, 6, 13, 32)] == [1, 1, 2, 3, 8]

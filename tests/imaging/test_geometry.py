import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates, uniform_filter

from outlierviz.imaging.geometry import CropTemplate, shift_grid, to_photo, transform
from outlierviz.imaging.kernels import normalise, warp
from outlierviz.imaging.samples import cut

FRAME = CropTemplate.standard()
odd = st.integers(1, 25).map(lambda n: 2 * n + 1)


def test_the_eyes_land_on_their_fractions_of_the_crop():
    image = np.zeros((300, 300), np.float32)
    image[140, 100] = image[125, 152] = 1
    crop = cut(image, ((100, 140), (152, 125)), FRAME, key=0).crop
    assert [np.unravel_index(half.argmax(), half.shape) for half in np.hsplit(crop, 2)] == [
        (60, 33),
        (60, 27),
    ]


def test_each_shift_moves_one_eye_by_whole_crop_pixels_and_leaves_the_other():
    moves, cells = shift_grid((3, 5))
    assert cells.shape == (2, 3, 5) and len(moves) == 2 * 15 - 1 and not moves[0].any()
    eyes = (100.0, 50.0), (208.0, 50.0)  # Two photo pixels to a crop pixel.
    landed = transform(to_photo(FRAME, eyes, moves), np.array(FRAME.eyes))
    assert landed[cells[0, 0, 4]] == pytest.approx(np.array([(104, 48), (208, 50)]))
    assert landed[cells[1, 2, 1]] == pytest.approx(np.array([(100, 50), (206, 52)]))
    together, cells = shift_grid((3, 5), together=True)
    assert cells.shape == (1, 3, 5) and np.array_equal(together[:, 0], together[:, 1]) and len(together) == 15


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 99))
def test_warping_is_bilinear_and_continues_the_edges(height, width, seed):
    random = np.random.default_rng(seed)
    image, matrix = random.random((height, width), dtype=np.float32), random.normal(0, (1, 1, 10), (2, 3))
    y, x = np.indices((19, 23))
    expected = map_coordinates(
        image.astype(float), np.tensordot(matrix, [x, y, x**0], 1)[::-1], order=1, mode="nearest"
    )
    assert warp(image, matrix, (19, 23)) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(warp(image, np.eye(2, 3), image.shape), image)


def test_fine_stripes_in_a_large_photo_do_not_alias_into_the_crop():
    stripes = np.tile(np.float32([0, 1]), (1200, 600))
    assert np.ptp(cut(stripes, ((450, 500), (763, 500)), FRAME, key=0).crop) < 0.01


@given(st.integers(1, 40), st.integers(1, 40), odd, odd, st.integers(0, 99))
def test_normalising_follows_definition_1(height, width, rows, columns, seed):
    image = np.random.default_rng(seed).random((height, width), dtype=np.float32)
    image[: height // 2, : width // 2] = seed % 2  # A black or a white block.
    exact = image.astype(float)
    mean, square = (uniform_filter(each, (rows, columns), mode="reflect") for each in (exact, exact**2))
    expected = (exact - mean) / np.sqrt(np.maximum(square - mean**2, 1 / 255**2))
    assert normalise(image, (rows, columns)) == pytest.approx(expected, abs=1e-5)

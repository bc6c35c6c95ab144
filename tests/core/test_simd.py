"""The kernels' vectors against NumPy, and the kernels that are built on them at awkward sizes."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

from outlierviz.core.simd import (
    blank,
    byte_distances,
    clipped_bytes,
    converted,
    load,
    logarithm,
    place_values,
    repeated,
    root,
    running_sums,
    store,
)
from outlierviz.methods.outlier.kernels import LANES, kept_sums, kept_sums_over


def test_a_blank_array_starts_on_a_cache_line_and_has_room_after_it():
    array = blank((3, 5), np.float32)
    assert array.ctypes.data % 64 == 0 and array.flags.c_contiguous
    assert array.base.ctypes.data + array.base.nbytes - (array.ctypes.data + array.nbytes) >= 64


def test_operators_work_lane_by_lane():
    @njit
    def run(values, whole):
        for start in range(0, len(values), 8):
            vector = load(values, start, 8) * 10 + repeated(-3, np.float64, 8)
            store(whole, start, converted(min(abs(vector), 12), np.int32) >> 1)

    values, whole = np.random.default_rng(0).normal(size=24), np.empty(24, np.int32)
    run(values, whole)
    assert np.array_equal(whole, np.minimum(abs(values * 10 - 3), 12).astype(int) >> 1)


def test_roots_logarithms_and_quotients_are_numpys():
    @njit
    def run(values, out):
        store(out, 0, logarithm(load(values, 0, 8)) / root(load(values, 0, 8)))

    run(values := np.geomspace(0.01, 90, 8), out := np.empty(8))
    assert out == pytest.approx(np.log(values) / np.sqrt(values), rel=1e-14)


def test_running_sums_add_each_row_in_its_own_order():
    @njit
    def run(planes):
        totals = repeated(0, np.float64, 4)
        for x in range(0, 10, 2):
            totals = running_sums(planes, x, 40 + x, 10, totals)

    run(planes := np.random.default_rng(0).normal(size=(2, 4, 10)))
    assert not planes[1, :, 0].any() and np.array_equal(planes[1, :, 1:], planes[0].cumsum(axis=1)[:, :-1])


def check_bytes():
    @njit
    def run(many, eight, out):
        store(out, 0, byte_distances(load(many, 0, 64), load(eight, 0, 8)))

    *many, eight = np.random.default_rng(0).integers(256, size=(9, 8), dtype=np.uint8)
    run(np.array(many), eight, out := np.empty(8, np.uint64))
    assert np.array_equal(
        out.view(np.uint16).reshape(8, 4).sum(axis=1), abs(np.int16(many) - eight).sum(axis=1)
    )

    @njit
    def clip(numbers, out):
        store(out, 0, clipped_bytes(load(numbers, 0, 32)))

    clip(numbers := np.uint16([0, 256, 32767, *range(1, 400, 14)]), clipped := np.empty(32, np.uint8))
    assert sorted(clipped) == sorted(numbers.clip(0, 255))

    @njit
    def join(high, low, out):
        store(out, 0, place_values(load(high, 0, 16), load(low, 0, 16), 256))

    high, low = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 16), np.int16)
    high[:2], low[:2] = (-(2**15), 2**15 - 1), (-(2**15), 2**15 - 1)
    join(high, low, joined := np.empty(16, np.int32))
    assert sorted(joined) == sorted(high.astype(int) * 256 + low)


def test_the_steps_on_bytes_are_the_same_with_and_without_avx2():
    check_bytes()
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    code = "from tests.core.test_simd import check_bytes; check_bytes()"
    assert subprocess.run([sys.executable, "-c", code], env=plain, check=False).returncode == 0


@pytest.mark.parametrize("width", [LANES, 101 * LANES, 2100 * LANES])
@pytest.mark.parametrize("spread", [0, 900, 16383])
def test_sums_of_kept_differences_never_overflow(width, spread):
    images = np.random.default_rng(0).integers(-spread, spread + 1, (5, width), np.int16)
    gallery, tests, limits = images[:3], images[3:], np.array([0, 1200, 32766])
    apart = abs(gallery[:, None].astype(int) - tests)
    kept = apart <= limits[:, None, None, None]
    plain, binned = np.zeros((2, 2, 3, 3, 2), np.int64)
    for limit, sums, counts in zip(limits.tolist(), *plain, strict=True):
        kept_sums(gallery, tests, limit, sums, counts)
    kept_sums_over(gallery, tests, limits, *binned)
    wanted = (apart * kept).sum(axis=-1), kept.sum(axis=-1)
    assert np.array_equal(plain, wanted) and np.array_equal(binned, wanted)

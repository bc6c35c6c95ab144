"""The comparison loops, on fixed-point pixels. Their sums are whole numbers, and so exact.

A pixel has 24 bits: a coarse 16, which are enough to search for the best shift, and a fine 8. Every score
that is reported comes from `rescore`, which reads both. Images are rows of a 2-D array, zero-padded to a
multiple of `LANES`. A `difference` is |gallery − test|, and a pixel is kept if that is at most the `limit`.
"""

from typing import Any

import numpy as np

from outlierviz.core.kernel import kernel
from outlierviz.core.simd import (
    blank,
    clipped_bytes,
    converted,
    excess,
    load,
    place_values,
    repeated,
    store,
    total,
    viewed,
)
from outlierviz.imaging.kernels import FINE

LANES = 32
GROUP = 2
"""Gallery images that share each load of a test pixel."""

_SPAN = 3200  # Pixels at a time: a group's fit in the first-level cache, and all the tests' in the second.


@kernel()
def kept_sums(gallery: Any, tests: Any, limit: int, sums: Any, counts: Any) -> None:
    """Add the sum and the number of kept differences to zeroed (len(gallery), len(tests)) arrays (Eq. 4).

    A pixel's slack is how far its difference stays under the limit plus one, and 0 if it is not kept. Slacks
    are added in 16 bits for as long a run as cannot overflow, which is twice as fast as in 32. A span's
    counts fit in 8 bits.
    """
    last, width, bound = len(gallery) - 1, gallery.shape[1], limit + 1
    run, zero = 0xFFFF // bound * LANES, repeated(0, np.uint16, LANES)
    bounds, none = zero + bound, repeated(0, np.uint8, LANES)
    unit = none + min(bound, 1)  # Given a plain 1, LLVM counts in a slower way.
    for start in range(0, width, _SPAN):
        stop = min(start + _SPAN, width)
        for one in range(0, last + 1, GROUP):
            two = min(one + 1, last)
            for test in range(len(tests)):
                count_one = count_two = none
                sum_one = sum_two = viewed(zero, np.uint32)
                first = start
                while first < stop:
                    slack_one = slack_two = zero
                    for x in range(first, min(first + run, stop), LANES):
                        pixels = load(tests, test * width + x, LANES)
                        apart = abs(load(gallery, one * width + x, LANES) - pixels)
                        slack = excess(bounds, viewed(apart, np.uint16))
                        slack_one, count_one = slack_one + slack, count_one + min(clipped_bytes(slack), unit)
                        apart = abs(load(gallery, two * width + x, LANES) - pixels)
                        slack = excess(bounds, viewed(apart, np.uint16))
                        slack_two, count_two = slack_two + slack, count_two + min(clipped_bytes(slack), unit)
                    sum_one += (viewed(slack_one, np.uint32) & 0xFFFF) + (viewed(slack_one, np.uint32) >> 16)
                    sum_two += (viewed(slack_two, np.uint32) & 0xFFFF) + (viewed(slack_two, np.uint32) >> 16)
                    first += run
                kept_one, kept_two = (
                    total(converted(count_one, np.int16)),
                    total(converted(count_two, np.int16)),
                )
                sums[one, test] += kept_one * bound - total(sum_one)
                counts[one, test] += kept_one
                if two > one:
                    sums[two, test] += kept_two * bound - total(sum_two)
                    counts[two, test] += kept_two


@kernel()
def kept_sums_over(gallery: Any, tests: Any, limits: Any, sums: Any, counts: Any) -> None:
    """`kept_sums` at each of the rising limits, from one histogram per pair: (len(limits), gallery, tests).

    It is bound by its one store per pixel, which is twice as fast to a 32-bit bin as to a narrower one. The
    differences are taken in short runs, and read back four to a word.
    """
    run, width, one, low_bits = 4 * LANES, gallery.shape[1], np.uint32(1), np.uint64(0xFFFF)
    histogram, words = np.zeros(2**15 + 1, np.uint32), np.empty(run // 4, np.uint64)
    for row in range(len(gallery)):
        for test in range(len(tests)):
            histogram[: limits[-1] + 1] = 0  # The bins above are never read.
            for start in range(0, width, run):
                length = min(run, width - start)
                for x in range(0, length, LANES):
                    own = load(gallery, row * width + start + x, LANES)
                    apart = abs(own - load(tests, test * width + start + x, LANES))
                    store(words, x // 4, viewed(apart, np.uint64))
                for i in range(length // 4):
                    word = words[i]
                    histogram[word & low_bits] += one
                    histogram[word >> np.uint64(16) & low_bits] += one
                    histogram[word >> np.uint64(32) & low_bits] += one
                    histogram[word >> np.uint64(48)] += one
            kept_sum, count, low = np.uint64(0), np.uint64(0), 0
            for which in range(len(limits)):
                for value in range(np.uint32(low), np.uint32(limits[which] + 1)):
                    kept_sum += histogram[value] * np.uint32(value)
                    count += histogram[value]
                sums[which, row, test], counts[which, row, test] = kept_sum, count
                low = limits[which] + 1


def rescore(gallery: Any, tests: Any, chosen: Any, limits: Any, sums: Any, counts: Any) -> None:
    """`kept_sums` in full precision, at each limit, of each gallery image with one test.

    `gallery` and `tests` are (coarse, fine); `chosen`, `sums` and `counts` are (len(limits), gallery images).
    """
    _rescore(*gallery, *tests, np.ascontiguousarray(chosen), limits, blank((_SPAN,), np.int32), sums, counts)


@kernel()
def _rescore(
    coarse: Any,
    fine: Any,
    test_coarse: Any,
    test_fine: Any,
    chosen: Any,
    limits: Any,
    differences: Any,
    sums: Any,
    counts: Any,
) -> None:
    """A span's differences serve for as long as the limits choose the same test. Its sums fit in 32 bits."""
    width, zero = coarse.shape[1], repeated(0, np.int32, 16)
    for row in range(len(coarse)):
        for start in range(0, width, _SPAN):
            length, test = min(_SPAN, width - start), -1
            for which in range(len(limits)):
                if chosen[which, row] != test:
                    test = chosen[which, row]
                    own, other = row * width + start, test * width + start
                    for x in range(0, length, 16):
                        steps = load(coarse, own + x, 16) - load(test_coarse, other + x, 16)
                        rest = converted(load(fine, own + x, 16), np.int16)
                        rest = rest - converted(load(test_fine, other + x, 16), np.int16)
                        store(differences, x, abs(place_values(steps, rest, FINE)))
                kept_sum, tally, bound = zero, zero, limits[which] + 1
                for x in range(0, length, 16):
                    difference = load(differences, x, 16)
                    kept = (difference - bound) >> 31  # −1, with every bit set, where the pixel is kept.
                    kept_sum, tally = kept_sum + (difference & kept), tally + kept
                sums[which, row] += total(converted(kept_sum, np.int64))
                counts[which, row] -= total(tally)


@kernel()
def hide(rows: Any, seen: Any, low: int, high: int, mark: int) -> None:
    """Clip the seen pixels of each row to a range, and set the others to the mark."""
    least, most, unseen = np.int16(low), np.int16(high), np.int16(mark)
    for number in range(len(rows)):
        row = rows[number]
        for i in range(len(seen)):
            clipped = min(max(row[i], least), most)
            row[i] = clipped if seen[i] else unseen


@kernel(fastmath=True)
def moments(gallery: Any, pairs: Any, high: int | None, out: Any) -> None:
    """For (k, 2) pairs of rows, the sums of the signed difference, its magnitude and its square, and the
    number of pixels left out, which are those above `high` in either row: (k, 4). None is quicker.
    """
    for pair in range(len(pairs)):
        for start in range(0, gallery.shape[1], _SPAN):
            one, other = (
                gallery[pairs[pair, 0], start : start + _SPAN],
                gallery[pairs[pair, 1], start : start + _SPAN],
            )
            signed = magnitude = unseen = np.int32(0)
            square = np.float32(0)
            for i in range(len(one)):
                hidden = False if high is None else max(one[i], other[i]) > np.int16(high)
                difference = np.int32(0) if hidden else np.int32(np.int16(one[i] - other[i]))
                unseen = np.int32(unseen + hidden)
                signed = np.int32(signed + difference)
                magnitude = np.int32(magnitude + abs(difference))
                square += np.float32(difference) ** 2
            out[pair, 0] += signed
            out[pair, 1] += magnitude
            out[pair, 2] += square
            out[pair, 3] += unseen

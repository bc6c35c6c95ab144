"""PEM's loops, on float32 images that are rows of a 2-D array.

They allocate nothing and use no array expressions, which keeps their compilation short.
"""

from typing import Any

import numpy as np
from numba import njit

from outlierviz.core.kernel import kernel
from outlierviz.core.simd import converted, load, logarithm, repeated, root, store

LANES = 16
"""The rows that robust PCA takes are padded with zeros to a multiple of this."""
BLOCK = 32
"""Pixels whose mixtures are fitted together, as one vector."""

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf"}
_kernel = kernel(error_model="numpy", fastmath=_FAST)


@njit(nogil=True, fastmath=_FAST)
def _exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to within 1e-5 and never 0, as exp(x / 32)³². The library's does not vectorise."""
    f = np.float32
    y = max(x, f(-20)) * f(1 / 32)
    y = y * (y * (y * (y * (y * f(1 / 120) + f(1 / 24)) + f(1 / 6)) + f(1 / 2)) + f(1)) + f(1)
    for _ in range(4):
        y = y * y
    return y * y


@_kernel
def descend(
    images: Any, lows: Any, errors: Any, schedule: Any, first: int, last: int, work: Any, small: Any
) -> int:
    """Accelerated proximal gradient steps on ‖I − L − E‖² / 2, from `first` up to `last`. Returns L's rank.

    Step n reads `lows[n % 2]` and `errors[n % 2]`, and replaces the other two, which are older. `schedule[n]`
    is its momentum, and by how much it shrinks E's entries and L's singular values. Those come from the M×M
    Gram matrix, in float64 lest the small ones be lost: `work` is (2, M, K), and `small` (3, M, M).
    """
    count, rank = len(images), 0
    unshrunk, shrunk, gram, scaled, shrinking = work[0], work[1], small[0], small[1], small[2]
    for step in range(first, last):
        momentum, slight, cut = schedule[step, 0], schedule[step, 1], schedule[step, 2]
        now, then = step % 2 * images.size, (1 - step % 2) * images.size
        for at in range(0, images.size, LANES):
            low, error = load(lows, now + at, LANES), load(errors, now + at, LANES)
            low = low + (low - load(lows, then + at, LANES)) * momentum
            error = error + (error - load(errors, then + at, LANES)) * momentum
            change = (load(images, at, LANES) - low - error) * 0.5
            error = error + change
            store(unshrunk, at, converted(low + change, np.float64))
            store(errors, then + at, error - min(max(error, -slight), slight))
        np.dot(unshrunk, unshrunk.T, gram)
        squares, vectors = np.linalg.eigh(gram)
        rank = 0
        for j in range(count):
            rank += squares[j] > cut * cut
            kept = 1 - cut / np.sqrt(squares[j]) if squares[j] > cut * cut else 0.0
            for i in range(count):
                scaled[j, i] = vectors[i, j] * kept
        np.dot(vectors, scaled, shrinking)
        np.dot(shrinking, unshrunk, shrunk)
        for at in range(0, images.size, LANES):
            store(lows, then + at, converted(load(shrunk, at, LANES), np.float32))
    return rank


@_kernel
def improve(values: Any, starts: Any, blocks: Any, floor: Any, rounds: int, work: Any) -> None:
    """Rounds of EM on the (n, 3, c, BLOCK) ω, μ and σ of some blocks of pixels. `work` is (6, c, BLOCK).

    Pixel k's samples are `values[starts + k]`.
    """
    plane, zero = blocks.shape[2] * BLOCK, repeated(0, np.float32, BLOCK)
    height, rate, share, mass, first, second = 0, plane, 2 * plane, 3 * plane, 4 * plane, 5 * plane
    for turn in range(len(blocks) * rounds):
        mixtures, start = blocks[turn // rounds], turn // rounds * BLOCK
        for i in range(0, plane, BLOCK):
            deviation = load(mixtures, 2 * plane + i, BLOCK)
            store(work, height + i, logarithm(load(mixtures, i, BLOCK) / deviation))
            store(work, rate + i, (zero + 0.5) / (deviation * deviation))
        for i in range(mass, second + plane, BLOCK):
            store(work, i, zero)
        for sample in range(len(starts)):
            y, highest, whole = load(values, start + starts[sample], BLOCK), zero - 1e30, zero
            for i in range(0, plane, BLOCK):
                away = y - load(mixtures, plane + i, BLOCK)
                log = load(work, height + i, BLOCK) - load(work, rate + i, BLOCK) * away * away
                store(work, share + i, log)
                highest = max(highest, log)
            for i in range(0, plane, BLOCK):
                density = _exp(load(work, share + i, BLOCK) - highest)
                store(work, share + i, density)
                whole += density
            whole = (zero + 1) / whole
            for i in range(0, plane, BLOCK):
                part = load(work, share + i, BLOCK) * whole
                store(work, mass + i, load(work, mass + i, BLOCK) + part)
                store(work, first + i, load(work, first + i, BLOCK) + part * y)
                store(work, second + i, load(work, second + i, BLOCK) + part * y * y)
        for i in range(0, plane, BLOCK):
            weight = load(work, mass + i, BLOCK)
            mean = load(work, first + i, BLOCK) / weight
            variance = load(work, second + i, BLOCK) / weight - mean * mean
            store(mixtures, i, weight / len(starts))
            store(mixtures, plane + i, mean)
            store(mixtures, 2 * plane + i, max(root(max(variance, 0)), floor))


@_kernel
def judge(test: Any, low: Any, lengths: Any, mixtures: Any, weights: Any, out: Any) -> float:
    """PEMS (Eq. 8). `out` (2, K) receives the error (Eq. 5) and the similarity (Eq. 6), and `weights` w.

    `test` is (2, K): the image, and the same less its mean. `lengths` are those of L's rows less their means.
    """
    f = np.float32
    count, width = low.shape
    scale = 0.0
    for m in range(count):
        product = f(0)
        for k in range(width):
            product += test[1, k] * low[m, k]
        weights[m] = product / lengths[m] if lengths[m] > 0 else 0.0
        scale += abs(weights[m])
    for k in range(width):
        out[0, k] = test[0, k]
        out[1, k] = 0
    for m in range(count):
        weights[m] = weights[m] / scale if scale > 0 else 1 / count
        weight = weights[m]
        for k in range(width):
            out[0, k] -= weight * low[m, k]
    for i in range(mixtures.shape[1]):
        for k in range(width):
            away = (out[0, k] - mixtures[1, i, k]) / mixtures[2, i, k]
            out[1, k] += mixtures[0, i, k] * _exp(f(-0.5) * away * away)
    total = 0.0
    for k in range(width):
        total += np.float64(out[1, k]) * out[1, k]
    return float(total**0.5)

"""PEM's loops, on float32 images that are rows of a 2-D array.

They allocate nothing and use no array expressions, which keeps their compilation short.
"""

from typing import Any

import numpy as np
from numba import njit

from outlierviz.core.numba_kernel import kernel

BLOCK = 256
"""Pixels whose mixtures are fitted together, in the first-level cache."""

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf"}
_kernel = kernel(error_model="numpy", fastmath=_FAST)


@njit(nogil=True, fastmath=_FAST)
def _exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to within 1e-5 and never 0, as exp(x / 32)³². The library's does not vectorise."""
    f = np.float32
    y = (x if x > -20 else f(-20)) * f(1 / 32)
    y = f(1) + y * (f(1) + y * (f(1 / 2) + y * (f(1 / 6) + y * (f(1 / 24) + y * f(1 / 120)))))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@_kernel
def descend(images: Any, lows: Any, errors: Any, now: int, momentum: Any, cut: Any, out: Any) -> None:
    """One accelerated gradient step on ‖I − L − E‖² / 2, from `lows[now]` and `errors[now]`.

    The previous iterates are at `1 - now`. The new E, shrunk by `cut`, replaces its own; `out` receives
    the new L, as yet unshrunk.
    """
    count, width = images.shape
    for m in range(count):
        for k in range(width):
            low = lows[now, m, k] + momentum * (lows[now, m, k] - lows[1 - now, m, k])
            error = errors[now, m, k] + momentum * (errors[now, m, k] - errors[1 - now, m, k])
            step = np.float32(0.5) * (images[m, k] - low - error)
            error += step
            out[m, k] = low + step
            errors[1 - now, m, k] = error - (cut if error > cut else -cut if error < -cut else error)


@_kernel
def improve(values: Any, starts: Any, mixtures: Any, floor: Any, rounds: int, work: Any) -> None:
    """Rounds of EM on the (3, c, BLOCK) ω, μ and σ of a block of pixels. `work` is (7, c, BLOCK).

    Pixel k's samples are `values[starts + k]`.
    """
    f, parts = np.float32, mixtures.shape[1]
    height, rate, share, mass, first, second, common = 0, 1, 2, 3, 4, 5, 6
    for _ in range(rounds):
        for i in range(parts):
            for k in range(BLOCK):
                work[height, i, k] = np.log(mixtures[0, i, k] / mixtures[2, i, k])
                work[rate, i, k] = f(0.5) / (mixtures[2, i, k] * mixtures[2, i, k])
                work[mass, i, k] = work[first, i, k] = work[second, i, k] = 0
        for sample in range(len(starts)):
            y = values[starts[sample] :]
            for k in range(BLOCK):
                work[common, 0, k] = -1e30
            for i in range(parts):
                for k in range(BLOCK):
                    away = y[k] - mixtures[1, i, k]
                    log = work[height, i, k] - work[rate, i, k] * away * away
                    work[share, i, k] = log
                    work[common, 0, k] = log if log > work[common, 0, k] else work[common, 0, k]
            for i in range(parts):
                for k in range(BLOCK):
                    work[share, i, k] = _exp(work[share, i, k] - work[common, 0, k])
            for k in range(BLOCK):
                work[common, 0, k] = 0
            for i in range(parts):
                for k in range(BLOCK):
                    work[common, 0, k] += work[share, i, k]
            for i in range(parts):
                for k in range(BLOCK):
                    part = work[share, i, k] / work[common, 0, k]
                    work[mass, i, k] += part
                    work[first, i, k] += part * y[k]
                    work[second, i, k] += part * y[k] * y[k]
        for i in range(parts):
            for k in range(BLOCK):
                mean = work[first, i, k] / work[mass, i, k]
                variance = work[second, i, k] / work[mass, i, k] - mean * mean
                mixtures[0, i, k] = work[mass, i, k] / len(starts)
                mixtures[1, i, k] = mean
                mixtures[2, i, k] = np.sqrt(variance) if variance > floor * floor else floor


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

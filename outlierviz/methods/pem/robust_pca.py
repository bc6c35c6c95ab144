"""Robust PCA by accelerated proximal gradient: Section 2.1 of the paper."""

import math

import numpy as np

from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.pem.kernels import LANES, descend

STEPS = 100
DECAY = 0.9
LEAST = 1e-3
"""The penalty μ starts at ‖I‖₂, and falls by `DECAY` each step until it is this share of that."""

_PCA_WORK = 50_000_000  # Products between checkpoints: a few milliseconds.


def _schedule(largest: float, sparsity: float, width: int) -> Floats:
    """For each step: its momentum, and by how much it shrinks E's entries and L's singular values."""
    steps, before, pace = [], 1.0, 1.0
    for step in range(STEPS):
        cut = largest * max(DECAY**step, LEAST) / 2
        steps.append(((before - 1) / pace, cut * sparsity / width**0.5, cut))
        before, pace = pace, (1 + math.sqrt(1 + 4 * pace * pace)) / 2
    return np.array(steps)


@serial_blas
def robust_pca(images: Floats, sparsity: float) -> tuple[Floats, Floats, int]:
    """Split (M, K) float32 images into L + E, with the least ‖L‖* + λ‖E‖₁ (Eqs. 1–3). λ is `sparsity` / √K.

    Returns L, E and the rank of L.
    """
    count, width = images.shape
    largest = math.sqrt(np.linalg.eigvalsh(images @ images.T)[-1])
    schedule = _schedule(largest, sparsity, width)
    padded = np.pad(images, ((0, 0), (0, -width % LANES)))
    # Momentum needs the last two steps, so L and E each have two copies, which take turns.
    lows, errors = np.zeros((2, 2, *padded.shape), np.float32)
    work, small = np.empty((2, *padded.shape)), np.empty((3, count, count))
    stride, rank = max(1, _PCA_WORK // (count * padded.size)), 0
    steps = STEPS if largest > 0 else 0  # Blank images need no splitting.
    for first in range(0, steps, stride):
        raise_if_cancelled()
        rank = descend(padded, lows, errors, schedule, first, min(first + stride, STEPS), work, small)
    return lows[STEPS % 2, :, :width].copy(), errors[STEPS % 2, :, :width].copy(), rank

"""A Gaussian mixture for each pixel's errors: Section 2.2 of the paper.

Mixtures are arrays (3, c, ...) of the c components' weights ω, means μ and deviations σ.
"""

import math

import numpy as np

from outlierviz.core.simd import blank
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats, Size
from outlierviz.methods.pem.kernels import BLOCK, improve

ROUNDS = 15
"""Of EM. The paper gives no rule for stopping, and a fixed number lets all pixels be fitted in step."""

_MIXTURE_WORK = 250_000  # Samples between checkpoints: a few milliseconds.


def padded(errors: Floats, neighbourhood: Size) -> Floats:
    """(M, h, w) errors with reflected borders, so that pixel (y, x)'s neighbourhood starts at (y, x)."""
    above, beside = (side // 2 for side in neighbourhood)
    return np.pad(errors, ((0, 0), (above, above), (beside, beside)), "symmetric")


def start(components: int, spread: float) -> Floats:
    """Where EM starts, (3, c): equal weights, means of 0, and deviations that double, from `spread`."""
    deviations = spread * 2.0 ** np.arange(components)
    return np.array([np.full(components, 1 / components), np.zeros(components), deviations], np.float32)


def fit_mixtures(errors: Floats, neighbourhood: Size, first: Floats, *, floor: float) -> Floats:
    """Each pixel's mixture (Eq. 4), (3, c, h, w), by EM from `first` on (M, h, w) float32 errors."""
    count, height, width = errors.shape
    planes = padded(errors, neighbourhood)
    # In a flattened plane, a neighbour is a fixed offset. The margins are fitted too, and then dropped.
    starts = np.ravel_multi_index(tuple(np.indices((count, *neighbourhood))), planes.shape).ravel()
    values = np.pad(planes.ravel(), (0, BLOCK + planes.shape[2]))
    length = height * planes.shape[2]
    blocks = blank((math.ceil(length / BLOCK), *first.shape, BLOCK), np.float32)
    blocks[:] = first[..., None]
    work = blank((6, first.shape[1], BLOCK), np.float32)
    stride = max(1, _MIXTURE_WORK // (len(starts) * BLOCK))
    for number in range(0, len(blocks), stride):
        raise_if_cancelled()
        some = blocks[number : number + stride]
        improve(values[number * BLOCK :], starts, some, np.float32(floor), ROUNDS, work)
    whole = np.moveaxis(blocks, 0, 2).reshape(*first.shape, -1)[..., :length]
    return np.ascontiguousarray(whole.reshape(*first.shape, height, -1)[..., :width])


def densities(mixture: Floats, values: Floats) -> Floats:
    """Each weighted component of one (3, c) mixture at n values: (c, n). Their sum is Eq. 4."""
    weights, means, deviations = mixture[..., None]
    bells = np.exp(-0.5 * ((values - means) / deviations) ** 2)
    return np.asarray(weights * bells / (deviations * math.sqrt(2 * math.pi)))

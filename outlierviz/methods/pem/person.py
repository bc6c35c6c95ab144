"""One person's model, which depends on their own faces alone, and its verdict on a test image.

It is made by robust PCA (Section 2.1 of the paper), and a Gaussian mixture for each pixel's errors (Section
2.2). Mixtures are arrays (3, c, ...) of the c components' weights ω, means μ and deviations σ.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.simd import blank
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats, Size
from outlierviz.imaging.geometry import shrink, shrunk_size
from outlierviz.imaging.kernels import normalise
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.pem.kernels import BLOCK, LANES, descend, improve, judge
from outlierviz.methods.pem.parameters import PemParameters

K = 4096
"""Pixels of a face. The paper gives no size, but says that its 32×32 block is a quarter of one."""
WINDOW = (7, 7)
"""Of the local normalisation. The paper names none, but raw pixels fall far short of its results."""

_FLAT = 1e-5  # A deviation below this is rounding, with which nothing correlates.


def prepare(crop: Floats, pixels: str) -> Floats:
    """The crop shrunk to about K pixels, and normalised unless `pixels` is raw."""
    small = shrink(crop, shrunk_size((crop.shape[0], crop.shape[1]), K))
    return normalise(small, WINDOW) if pixels == "normalised" else small


def centred(images: Floats) -> Floats:
    """(n, K) rows less their means; zero for a flat one."""
    rest = images - images.sum(axis=1, keepdims=True) / images.shape[1]
    rest[abs(rest).max(axis=1) <= _FLAT] = 0
    return np.asarray(rest)


@cached(results=8)
def query(sample: Sample, pixels: str) -> Floats:
    """(2, K): the prepared test image, and the same less its mean. With the mesh, a third row: 1 if seen."""
    image = prepare(sample.crop, pixels).reshape(1, -1)
    rows = [image, centred(image)]
    if sample.seen is not None:
        seen = prepare(sample.seen.astype(np.float32), "raw").reshape(1, -1) > 0.5
        rows.append(seen.astype(np.float32))
    return np.concatenate(rows, dtype=np.float32)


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


UNITS = {"normalised": 1.0, "raw": 20 / 255}
"""What a σ floor of 1 stands for."""
COLLAPSED = 0.01
"""L has collapsed if its norm is no more than this share of I's."""


@dataclass(frozen=True, eq=False)
class Decomposition:
    """I = L + E (Eq. 1), each (M, K)."""

    size: Size
    images: Floats
    low: Floats
    errors: Floats
    rank: int
    lengths: Floats
    """Of L's rows, less their means."""
    collapsed: bool

    @property
    def nbytes(self) -> int:
        return self.images.nbytes + self.low.nbytes + self.errors.nbytes


@cached(results=64, megabytes=32)
def _split(person: Gallery, pixels: str, sparsity: float) -> Decomposition:
    images = np.array([prepare(face.crop, pixels).ravel() for face in person.faces], np.float32)
    low, errors, rank = robust_pca(images, sparsity)
    collapsed = bool(np.square(low).sum() <= COLLAPSED**2 * np.square(images).sum())
    lengths = np.linalg.norm(centred(low), axis=1)
    return Decomposition(shrunk_size(person.size, K), images, low, errors, rank, lengths, collapsed)


@dataclass(frozen=True, eq=False)
class PersonModel:
    key: Hashable
    name: str
    method: PemParameters
    split: Decomposition
    mixtures: Floats
    """(3, c, K): ω, μ and σ."""

    @property
    def nbytes(self) -> int:
        return self.split.nbytes + self.mixtures.nbytes


@cached(results=64, megabytes=32)
def fit_person(method: PemParameters, person: Gallery) -> PersonModel:
    """The PEM of one person's two or more faces."""
    split = _split(person, method.pixels, method.sparsity)
    raise_if_cancelled()
    floor = method.sigma_floor * UNITS[method.pixels]
    errors, first = split.errors.reshape(-1, *split.size), start(method.components, floor)
    mixtures = fit_mixtures(errors, method.neighbourhood, first, floor=floor).reshape(*first.shape, -1)
    return PersonModel((method, person.key), person.faces[0].person, method, split, mixtures)


class Similarity(NamedTuple):
    score: float
    """PEMS (Eq. 8)."""
    weights: Floats
    """w, (M,)."""
    images: Floats
    """(2, h, w)."""

    @property
    def error(self) -> Floats:
        return np.asarray(self.images[0])

    @property
    def similarity(self) -> Floats:
        return np.asarray(self.images[1])


def similarity_to(person: PersonModel, test: Floats) -> Similarity:
    """How like the person a `query` is (Section 2.3)."""
    split = person.split
    weights, out = np.empty(len(split.low), np.float32), np.empty((2, test.shape[1]), np.float32)
    score = judge(test, split.low, split.lengths, person.mixtures, weights, out)
    if len(test) > 2:  # The third row says which pixels are seen, and the others count for nothing.
        out *= test[2]
        score = float(np.square(out[1], dtype=float).sum() ** 0.5)
    return Similarity(score, weights, out.reshape(2, *split.size))

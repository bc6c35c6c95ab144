"""One person's model, which depends on their own faces alone, and its verdict on a test image."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats, Size
from outlierviz.imaging.geometry import shrunk_size
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.pem.kernels import judge
from outlierviz.methods.pem.mixture import fit_mixtures, start
from outlierviz.methods.pem.parameters import PemParameters
from outlierviz.methods.pem.preprocessing import K, centred, prepare
from outlierviz.methods.pem.robust_pca import robust_pca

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

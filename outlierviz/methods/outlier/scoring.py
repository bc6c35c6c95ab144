"""The outlier method fitted to a gallery: σ, and each image's score at its best shift (Section 4.2)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.kernels import FINE, LARGEST
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.outlier.encoding import EncodedImages, Encoding, gallery_rows, shifted_rows
from outlierviz.methods.outlier.kernels import GROUP, kept_sums, kept_sums_over, moments, rescore
from outlierviz.methods.outlier.parameters import WINDOW, OutlierParameters

MOST_PAIRS = 5000
"""It holds every pair of the paper's 100 gallery images, and bounds the time for a larger gallery."""
_SIGMA_BLOCK = 50_000_000  # Pixel pairs between checkpoints: a few milliseconds.

TYPICAL = {
    ("normalised", "delta"): 0.39,
    ("normalised", "signed"): 0.6,
    ("raw", "delta"): 0.09,
    ("raw", "signed"): 0.13,
}
"""σ for a gallery of one person, which has no pair to measure it on."""


@lru_cache(maxsize=4)
def _sample_of(total: int) -> Integers:
    return np.sort(np.random.default_rng(0).choice(total, MOST_PAIRS, replace=False))


@cached(results=4)
def stranger_pairs(gallery: Gallery) -> Integers:
    """(k, 2) indices of images of different people: every such pair, or a seeded sample of `MOST_PAIRS`."""
    groups = list(gallery.people.values())
    order = np.concatenate(groups)
    # With the images ordered by person, each one pairs with all those after its own person's last.
    sizes = [len(group) for group in groups]
    partners = len(order) - np.repeat(np.cumsum(sizes), sizes)
    ends = np.cumsum(partners)
    total = int(ends[-1])
    picks = np.arange(total) if total <= MOST_PAIRS else _sample_of(total)
    first = np.searchsorted(ends, picks, side="right")
    return np.stack([order[first], order[len(order) - (ends[first] - picks)]], axis=1)


@cached(results=64)
def deviations(gallery: Gallery, encoding: Encoding) -> dict[str, float]:
    """The mean over different people's pairs of the standard deviation, of δ and of its signed form."""
    rows, pairs = gallery_rows(gallery, encoding).coarse, stranger_pairs(gallery)
    # For each pair: the sums of the differences, of their sizes and of their squares, and the unseen pixels.
    sums = np.zeros((len(pairs), 4))
    high = LARGEST if encoding.masked else None
    pieces = blocks(len(pairs), most=_SIGMA_BLOCK // encoding.count)
    thread_map(lambda block: moments(rows, pairs[block], high, sums[block]), pieces)
    signed, magnitude, square = sums.T[:3] / np.maximum(encoding.count - sums[:, 3], 1)
    return {
        reading: float(np.sqrt(np.maximum(square - mean**2, 0)).mean()) / encoding.gain / math.sqrt(2)
        for reading, mean in (("delta", magnitude), ("signed", signed))
    }


_SEARCH_BLOCK = 200_000_000  # Pixel pairs between checkpoints: a few milliseconds.
_MOST_SUMS = 4096  # Gallery images times values of θ in a block, which bounds the memory of its sums.
_HISTOGRAM = 10  # A histogram costs as much as so many plain passes.


@dataclass(frozen=True, eq=False)
class ShiftScores:
    """Each is (values of θ, gallery images)."""

    shifts: Integers
    scores: Floats
    shares: Floats
    """Of outliers, among the pixels that are seen in both images."""


def _means(sums: Integers, counts: Integers, encoding: Encoding) -> tuple[Floats, Integers]:
    """The mean difference of the kept pixels, infinite where there is none, and their number."""
    kept = counts - (encoding.width - encoding.count)
    return np.divide(sums, kept, where=kept > 0, out=np.full(sums.shape, np.inf)), kept


def _best_shifts(gallery: Integers, tests: Integers, encoding: Encoding, thetas: Sequence[float]) -> Integers:
    """By the coarse pixels, for rising θ."""
    if len(tests) == 1:
        return np.zeros((len(thetas), len(gallery)), np.intp)
    limits = [encoding.limit(theta) for theta in thetas]
    sums, counts = np.zeros((2, len(limits), len(gallery), len(tests)), np.int64)
    # Many limits share one histogram, but not an infinite one, since a histogram that wide is slow to add up.
    near = sum(limit < encoding.limit(math.inf) for limit in limits)
    binned = near if near >= _HISTOGRAM else 0
    if binned:
        kept_sums_over(gallery, tests, np.array(limits[:binned]), sums[:binned], counts[:binned])
    for which in range(binned, len(limits)):
        kept_sums(gallery, tests, limits[which], sums[which], counts[which])
    return np.asarray(_means(sums, counts, encoding)[0].argmin(axis=2))


def score(
    gallery: EncodedImages,
    tests: EncodedImages,
    shifts: Integers,
    encoding: Encoding,
    thetas: Sequence[float],
) -> ShiftScores:
    """The mean δ of the pixels that are kept (Eq. 4), at given shifts."""
    if encoding.masked:  # One more pass, which drops only the unseen pixels, counts those that both show.
        shifts = np.repeat(shifts, 2, axis=0)
        thetas = [each for theta in thetas for each in (theta, math.inf)]
    sums, counts = np.zeros((2, *shifts.shape), np.int64)
    limits = np.array([encoding.limit(theta, FINE) for theta in thetas])
    rescore((gallery.coarse, gallery.fine), (tests.coarse, tests.fine), shifts, limits, sums, counts)
    means, kept = _means(sums, counts, encoding)
    scores = means / (encoding.gain * FINE * math.sqrt(2))
    if encoding.masked:
        return ShiftScores(shifts[::2], scores[::2], 1 - kept[::2] / np.maximum(kept[1::2], 1))
    return ShiftScores(shifts, scores, 1 - kept / encoding.count)


def search(
    gallery: EncodedImages, tests: EncodedImages, encoding: Encoding, thetas: Sequence[float]
) -> ShiftScores:
    """Find each gallery image's best shift among the tests, and its score there, at each θ."""
    rising = sorted(set(thetas))
    places = [rising.index(theta) for theta in thetas]

    def part(block: slice) -> ShiftScores:
        shifts = _best_shifts(gallery.coarse[block], tests.coarse, encoding, rising)
        return score(gallery[block], tests, shifts, encoding, rising)

    passes = min(len(rising), _HISTOGRAM)
    most = min(_SEARCH_BLOCK // (tests.coarse.size * passes), _MOST_SUMS // len(rising))
    parts = thread_map(part, blocks(len(gallery), most=most, multiple=GROUP))
    return ShiftScores(
        shifts=np.hstack([each.shifts for each in parts])[places],
        scores=np.hstack([each.scores for each in parts])[places],
        shares=np.hstack([each.shares for each in parts])[places],
    )


def encoding_for(method: OutlierParameters, size: Size, *, masked: bool) -> Encoding:
    window = WINDOW.resolve(method.window, size) if method.pixels == "normalised" else None
    return Encoding(size, window, masked)


def theta_for(threshold: float, sigma: float) -> float:
    return math.inf if threshold == math.inf else threshold * sigma


@dataclass(frozen=True, eq=False)
class OutlierScorer:
    method: OutlierParameters
    gallery: Gallery
    encoding: Encoding
    rows: EncodedImages
    sigma: float

    @property
    def key(self) -> tuple[OutlierParameters, bytes]:
        return self.method, self.gallery.key

    @property
    def theta(self) -> float:
        return theta_for(self.method.threshold, self.sigma)

    @property
    def notes(self) -> tuple[str, ...]:
        if len(self.gallery.people) > 1:
            return ()
        return (
            f"σ is measured between people, and the gallery has only one: the typical {self.sigma} is used.",
        )

    def tests(self, sample: Sample) -> EncodedImages:
        return shifted_rows(sample, self.encoding, self.method.shifts, self.method.shift_mode == "together")

    def scores(self, sample: Sample) -> Floats:
        return self.measure(sample)[0]

    def measure(self, sample: Sample) -> tuple[Floats, Floats]:
        found = best_shifts(self, sample)
        return found.scores[0], found.shares[0]

    def scores_over(self, sample: Sample, values: Sequence[float]) -> Floats:
        thetas = [theta_for(threshold, self.sigma) for threshold in values]
        return search(self.rows, self.tests(sample), self.encoding, thetas).scores


@cached(results=16)
def best_shifts(model: OutlierScorer, sample: Sample) -> ShiftScores:
    return search(model.rows, model.tests(sample), model.encoding, [model.theta])

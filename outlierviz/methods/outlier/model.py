"""The outlier method fitted to a gallery: Section 4.2 of the paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, spread
from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.sample import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.outlier import WINDOW, Outlier
from outlierviz.methods.outlier.kernels import GROUP, LARGEST, kept_sums, kept_sums_over
from outlierviz.methods.outlier.pixels import Encoding, gallery_rows, shifted_rows
from outlierviz.methods.outlier.sigma import TYPICAL, deviations
from outlierviz.methods.panels import Explanation, Row

_BLOCK = 200_000_000  # Pixel pairs between checkpoints: a few milliseconds.


def encoding_for(method: Outlier, size: Size) -> Encoding:
    return Encoding(size, WINDOW.resolve(method.window, size) if method.pixels == "normalised" else None)


def theta_for(threshold: float, sigma: float) -> float:
    return math.inf if threshold == math.inf else threshold * sigma


def _means(sums: Integers, counts: Integers, encoding: Encoding) -> tuple[Floats, Floats]:
    """The mean δ of the kept pixels, infinite where none is kept, and the share of outliers."""
    kept = counts - (encoding.width - encoding.count)
    means = np.divide(
        sums, kept * (encoding.gain * math.sqrt(2)), where=kept > 0, out=np.full(sums.shape, np.inf)
    )
    return means, 1 - kept / encoding.count


def compare(gallery: Integers, tests: Integers, encoding: Encoding, theta: float) -> tuple[Floats, Floats]:
    """The score and the share of outliers of every pair of rows, each (len(gallery), len(tests))."""
    sums, counts = np.zeros((2, len(gallery), len(tests)), np.int64)
    limit = encoding.limit(theta)
    pieces = blocks(len(gallery), most=_BLOCK // tests.size, multiple=GROUP)
    spread(lambda block: kept_sums(gallery[block], tests, limit, sums[block], counts[block]), pieces)
    return _means(sums, counts, encoding)


def compare_over(gallery: Integers, tests: Integers, encoding: Encoding, thetas: Sequence[float]) -> Floats:
    """Each gallery row's best score over the tests, at each θ: (len(thetas), len(gallery))."""
    limits, places = np.unique([encoding.limit(theta) for theta in thetas], return_inverse=True)

    # A histogram costs as much as a dozen plain passes, and more if it must reach a far limit, such as ∞.
    near = int(np.searchsorted(limits, 2 * LARGEST))
    binned = near if near > 10 else 0

    def best(block: slice) -> Floats:
        sums, counts = np.zeros((2, len(limits), len(gallery[block]), len(tests)), np.int64)
        if binned:
            kept_sums_over(gallery[block], tests, limits[:binned], sums[:binned], counts[:binned])
        for which in range(binned, len(limits)):
            kept_sums(gallery[block], tests, int(limits[which]), sums[which], counts[which])
        return np.asarray(_means(sums, counts, encoding)[0].min(axis=2))

    pieces = blocks(len(gallery), most=min(64, _BLOCK // 8 // tests.size), multiple=GROUP)
    return np.hstack(spread(best, pieces))[places]


@dataclass(frozen=True, eq=False)
class OutlierModel(Model):
    method: Outlier
    gallery: Gallery
    encoding: Encoding
    rows: Integers
    sigma: float

    @property
    def key(self) -> tuple[Outlier, bytes]:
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

    def tests(self, sample: Sample) -> Integers:
        return shifted_rows(sample, self.encoding, self.method.shifts, self.method.shift_mode == "together")

    def scores(self, sample: Sample) -> Floats:
        return self.assess(sample)[0]

    def assess(self, sample: Sample) -> tuple[Floats, Floats]:
        scores, shares = every_shift(self, sample)
        best = np.arange(len(scores)), scores.argmin(axis=1)
        return scores[best], shares[best]

    def scores_over(self, sample: Sample, values: Sequence[float]) -> Floats:
        thetas = [theta_for(threshold, self.sigma) for threshold in values]
        return compare_over(self.rows, self.tests(sample), self.encoding, thetas)

    def explain(self, sample: Sample, index: int) -> Explanation:
        from outlierviz.methods.outlier.explain import explain

        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: tuple[float, float]) -> tuple[Row, ...]:
        from outlierviz.methods.outlier.decision import decision

        return decision(self, sample, shown)


@cached
def every_shift(model: OutlierModel, sample: Sample) -> tuple[Floats, Floats]:
    """The scores and the shares of outliers, each (gallery images, shifts)."""
    return compare(model.rows, model.tests(sample), model.encoding, model.theta)


def fit(method: Outlier, gallery: Gallery) -> OutlierModel:
    encoding = encoding_for(method, gallery.size)
    rows = gallery_rows(gallery, encoding)
    alone = len(gallery.people) == 1
    sigma = TYPICAL[method.pixels, method.sigma] if alone else deviations(gallery, encoding)[method.sigma]
    return OutlierModel(method, gallery, encoding, rows, sigma)

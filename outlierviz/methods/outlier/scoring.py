"""The outlier method fitted to a gallery: Section 4.2 of the paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from outlierviz.core.cache import cached
from outlierviz.core.types import Floats, Size
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.outlier.encoding import EncodedImages, Encoding, shifted_rows
from outlierviz.methods.outlier.parameters import WINDOW, OutlierParameters
from outlierviz.methods.outlier.shift_search import ShiftScores, search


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
        return self._scores_over(self.rows, sample, values)

    def few_scores_over(self, sample: Sample, values: Sequence[float], indices: Sequence[int]) -> Floats:
        return self._scores_over(self.rows[list(indices)], sample, values)

    def _scores_over(self, rows: EncodedImages, sample: Sample, values: Sequence[float]) -> Floats:
        thetas = [theta_for(threshold, self.sigma) for threshold in values]
        return search(rows, self.tests(sample), self.encoding, thetas).scores


@cached(results=16)
def best_shifts(model: OutlierScorer, sample: Sample) -> ShiftScores:
    return search(model.rows, model.tests(sample), model.encoding, [model.theta])

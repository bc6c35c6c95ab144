"""A blend fitted to a gallery: a model for each of its methods."""

from collections.abc import Sequence

import numpy as np

from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Method, Model

FEW = 5
"""With fewer gallery images than this, standardised scores say little more than their order."""


def spread_of(scores: Floats) -> float:
    """The standard deviation of one test image's scores; 1 if they do not vary."""
    finite = scores[np.isfinite(scores)]
    spread = float(finite.std()) if finite.size else 0.0
    return spread or 1.0


def standardised(scores: Floats, method: Method) -> Floats:
    """By how many standard deviations each score is better than their mean. NaN where there is no score."""
    finite = np.isfinite(scores)
    centred = np.where(finite, scores - (scores[finite].mean() if finite.any() else 0), np.nan)
    return np.asarray((centred if method.higher_wins else -centred) / spread_of(scores))


class BlendModel(Model):
    def __init__(self, methods: Sequence[Method], gallery: Gallery) -> None:
        self.methods = tuple(methods)
        self.galleries = tuple(gallery.part(number) for number in range(len(methods)))
        self.models = tuple(method.fit(own) for method, own in zip(methods, self.galleries, strict=True))
        self._owners = gallery.owners

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if len(self.galleries[0]) < FEW:
            notes.append(
                f"A blend is rough with fewer than {FEW} gallery images, and may tie where its methods "
                "disagree."
            )
        for model in self.models:
            notes += model.notes
        return tuple(dict.fromkeys(notes))

    def best_images(self, number: int, scores: Floats) -> Integers:
        """For each gallery image, that image of its person which one of the methods scores best."""
        costs = -scores if self.methods[number].higher_wins else scores
        # Sort by person and then by cost, so that each person's first image is their best.
        order = np.lexsort((np.where(np.isfinite(costs), costs, np.inf), self._owners))
        return np.asarray(order[np.searchsorted(self._owners[order], self._owners)])

    def scores(self, sample: Sample) -> Floats:
        """Each method brings its own best image of a person. So whoever wins by both wins the blend."""
        total = np.zeros(len(self._owners))
        for number, (method, model) in enumerate(zip(self.methods, self.models, strict=True)):
            scores = np.asarray(model.scores(sample.part(number)), float).reshape(total.shape)
            total += standardised(scores, method)[self.best_images(number, scores)]
        return total

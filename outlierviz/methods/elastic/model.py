"""The elastic method fitted to a gallery: from the tiles' costs to a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.sample import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.elastic.crowd import FEWEST, Crowd, crowd_of
from outlierviz.methods.elastic.features import features, mirrored, resized
from outlierviz.methods.elastic.tiles import place_tiles, span_of
from outlierviz.methods.panels import Explanation, Row

MIRROR = 1.03
"""The factor on a mirrored match, which must be clearly the better one to count."""

_SLACK = 1  # Added to every cost, so that a tile which is the same in all images has the ratio 1, not 0/0.


@cached
def both_ways(sample: Sample) -> tuple[Integers, Integers]:
    """The features of the sample and of its mirror image."""
    image = features(resized(sample.crop))
    return image, mirrored(image)


def handicapped(costs: Floats, handicaps: Floats) -> Floats:
    return costs * handicaps[:, None, None] + _SLACK


def ratios_to(usual: Floats, costs: Floats) -> Floats:
    """(2, n, tiles): handicapped costs over the usual ones in the same place, as is and mirrored."""
    ratios = (costs / usual[:, None]).reshape(*costs.shape[:2], -1)
    ratios[1] *= MIRROR
    return ratios


def running_means(ratios: Floats) -> Floats:
    """Along the last axis, the mean of the lowest one, the lowest two, and so on."""
    return np.sort(ratios).cumsum(axis=-1) / np.arange(1, ratios.shape[-1] + 1, dtype=np.float32)


def kept_count(keep: float, tiles: int) -> int:
    return max(1, round(keep * tiles))


@dataclass(frozen=True, eq=False)
class Searched:
    usual: Floats
    """(2, rows, columns): each tile's mean cost over the crowd, against the test image and its mirror."""
    scores: Floats
    """(tiles, n): row k has the scores with k + 1 tiles kept."""


@cached
def _searched(gallery: Gallery, sample: Sample, span: int, radius: int) -> Searched:
    crowd = crowd_of(gallery)
    costs = handicapped(place_tiles(crowd.planes, both_ways(sample), span, radius)[0], crowd.handicaps)
    usual = np.einsum("n,mnyx->myx", crowd.weights, costs)
    return Searched(usual, running_means(ratios_to(usual, costs[:, : len(gallery)])).min(axis=0).T)


@dataclass(frozen=True, eq=False)
class ElasticModel(Model):
    method: Elastic
    gallery: Gallery
    crowd: Crowd
    """Held so that the cache finds it for as long as the model lives."""

    @property
    def notes(self) -> tuple[str, ...]:
        if len(self.gallery.people) >= FEWEST:
            return ()
        return (
            f"Tiles are judged against other people's, and the gallery has fewer than {FEWEST}: "
            "random patterns stand in for the rest.",
        )

    def searched(self, sample: Sample) -> Searched:
        return _searched(self.gallery, sample, span_of(self.method.tile), self.method.radius)

    def scores(self, sample: Sample) -> Floats:
        return np.asarray(self.scores_over(sample, [self.method.keep])[0])

    def scores_over(self, sample: Sample, values: Sequence[float]) -> Floats:
        scores = self.searched(sample).scores
        return scores[[kept_count(keep, len(scores)) - 1 for keep in values]].astype(float)

    def explain(self, sample: Sample, index: int) -> Explanation:
        from outlierviz.methods.elastic.explain import explain

        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: tuple[float, float]) -> tuple[Row, ...]:
        from outlierviz.methods.elastic.explain import contest

        return contest(self, sample, shown)


def fit(method: Elastic, gallery: Gallery) -> ElasticModel:
    return ElasticModel(method, gallery, crowd_of(gallery))

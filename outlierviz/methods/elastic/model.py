"""The elastic method as a `Model`: its scores together with its pictures."""

from outlierviz.core.types import Point
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.elastic.explain import contest, explain
from outlierviz.methods.elastic.parameters import ElasticParameters
from outlierviz.methods.elastic.scoring import ElasticScorer, gallery_words
from outlierviz.methods.panels import Explanation, Row


class ElasticModel(ElasticScorer, Model):
    def explain(self, sample: Sample, index: int) -> Explanation:
        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        return contest(self, sample, shown)


def fit(method: ElasticParameters, gallery: Gallery) -> ElasticModel:
    return ElasticModel(method, gallery, gallery_words(gallery))

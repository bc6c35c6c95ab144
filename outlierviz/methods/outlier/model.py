"""The outlier method as a `Model`: its scores together with its pictures."""

from outlierviz.core.types import Point
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.outlier.encoding import gallery_rows
from outlierviz.methods.outlier.explain import explain
from outlierviz.methods.outlier.parameters import OutlierParameters
from outlierviz.methods.outlier.scoring import OutlierScorer, encoding_for
from outlierviz.methods.outlier.sigma import TYPICAL, deviations
from outlierviz.methods.outlier.threshold_charts import decision
from outlierviz.methods.panels import Explanation, Row


class OutlierModel(OutlierScorer, Model):
    def explain(self, sample: Sample, index: int) -> Explanation:
        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        return decision(self, sample, shown)


def fit(method: OutlierParameters, gallery: Gallery) -> OutlierModel:
    encoding = encoding_for(method, gallery.size, masked=gallery.masked)
    rows = gallery_rows(gallery, encoding)
    alone = len(gallery.people) == 1
    sigma = TYPICAL[method.pixels, method.sigma] if alone else deviations(gallery, encoding)[method.sigma]
    return OutlierModel(method, gallery, encoding, rows, sigma)

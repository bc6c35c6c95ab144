"""Elastic outliers, our own method: each tile finds its place, and those that still disagree are dropped."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from outlierviz.core.types import Floats
from outlierviz.methods.base import Method, Model
from outlierviz.methods.elastic.parameters import ElasticParameters

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Gallery, Sample
    from outlierviz.methods.panels import Explanation


@dataclass(frozen=True)
class Elastic(ElasticParameters, Method):
    """How the best-matching tiles, each at its own best shift, compare with other people's in their place."""

    name = "elastic"
    title = "Elastic outliers"
    short_title = "Elastic"
    score_is = "how well the best tiles fit, compared with other people's tiles"
    red_means = "Red pixels lie under none of the best-fitting tiles, and are ignored."
    view = "A against B"
    one_pass = "keep"

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.elastic.model import fit

        return fit(self, gallery)

    def preview(self, sample: Sample, person: Gallery, index: int, last: Explanation) -> Explanation | None:
        from outlierviz.methods.elastic.model import preview

        return preview(self, sample, person.faces[index], last)

    def evidence(self, a: Explanation, b: Explanation) -> Floats:
        from outlierviz.methods.elastic.model import evidence

        return evidence(a, b)

    def ablation(self) -> tuple[str, Method] | None:
        return None if self.keep == 1 else ("With every tile kept", replace(self, keep=1.0))

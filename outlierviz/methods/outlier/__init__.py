"""Inter-image outliers (James and Dimitrijev, 2010)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from outlierviz.core.types import Floats, Point
from outlierviz.methods.base import OUTLIERS, Method, Model
from outlierviz.methods.outlier.parameters import OutlierParameters

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Face, Gallery, Sample
    from outlierviz.methods.panels import Explanation, Stage


@dataclass(frozen=True)
class Outlier(OutlierParameters, Method):
    """The mean distance between two images' pixels, leaving out those that differ by more than θ."""

    name = "outlier"
    title = "Inter-image outliers"
    short_title = "Outlier method"
    score_is = "the mean difference of the pixels that are not red"
    red_means = "Red pixels differ too much and are ignored, so more red is no worse."
    measurements = (OUTLIERS,)
    view = "Decision"
    one_pass = "threshold"

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.outlier.model import fit

        return fit(self, gallery)

    def preview(self, sample: Sample, person: Gallery, index: int, last: Explanation) -> Explanation | None:
        from outlierviz.methods.outlier.model import preview

        return preview(self, sample, person.faces[index], last)

    def evidence(self, a: Explanation, b: Explanation) -> Floats:
        from outlierviz.methods.outlier.model import evidence

        return evidence(a, b)

    def steps(self, sample: Sample, face: Face, explanation: Explanation, spot: Point) -> tuple[Stage, ...]:
        from outlierviz.methods.outlier.steps import steps

        return steps(self, sample, face, explanation, spot)

    def ablation(self) -> tuple[str, Method] | None:
        plainer = replace(self, threshold=math.inf)
        return None if plainer == self else ("With no outliers removed", plainer)

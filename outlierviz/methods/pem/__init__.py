"""The probabilistic error model (Liu, Xie and Lam, 2012)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from outlierviz.core.types import Floats, Point
from outlierviz.methods.base import Method, Model
from outlierviz.methods.pem.parameters import PemParameters

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Face, Gallery, Sample
    from outlierviz.methods.panels import Explanation, Stage


@dataclass(frozen=True)
class Pem(PemParameters, Method):
    """How usual, pixel by pixel, a test image's errors are among those of a person's own images."""

    name = "pem"
    title = "Probabilistic error model"
    higher_wins = True
    short_title = "PEM"
    score_is = "how usual the face's pixels are for that person"
    per_person = True
    view = "PEM model"

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.pem.model import fit

        return fit(self, gallery)

    def evidence(self, a: Explanation, b: Explanation) -> Floats:
        from outlierviz.methods.pem.model import evidence

        return evidence(a, b)

    def steps(self, sample: Sample, face: Face, explanation: Explanation, spot: Point) -> tuple[Stage, ...]:
        from outlierviz.methods.pem.model import steps

        return steps(sample, explanation, spot)

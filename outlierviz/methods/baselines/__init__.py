"""The methods with which the two papers compare their own."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from outlierviz.core.parameters import Number, Parameter
from outlierviz.core.types import Floats, Size
from outlierviz.methods.base import Method, Model
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.outlier.parameters import PIXELS, SHIFT_MODE, SHIFTS, WINDOW

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Gallery, Sample
    from outlierviz.methods.panels import Explanation

DIMENSIONS = Parameter(
    "dimensions",
    "Dimensions",
    Number(1, 500),
    100,
    "The number of principal components kept; a small gallery has fewer.",
)


@dataclass(frozen=True)
class TemplateMatching(Method):
    """A method that compares the outlier method's own pixels, at the same shifts."""

    window: Size | None = WINDOW.field()
    shifts: Size = SHIFTS.field()
    pixels: str = PIXELS.field()
    shift_mode: str = SHIFT_MODE.field()

    @property
    def outlier(self) -> Outlier:
        """The outlier method with these settings and θ = ∞."""
        return Outlier(threshold=math.inf).with_parameters(self.values())


class Nearest(TemplateMatching):
    """The mean distance between two images' pixels, all of them: the outlier paper's N-N method."""

    name = "nearest"
    title = "Nearest neighbour"
    score_is = "the mean difference of all pixels"

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.baselines.templates import NearestModel

        return NearestModel(self.outlier.fit(gallery))

    def preview(self, sample: Sample, person: Gallery, index: int, last: Explanation) -> Explanation | None:
        from outlierviz.methods.baselines.templates import without_threshold

        return without_threshold(self.outlier.preview(sample, person, index, last))

    def evidence(self, a: Explanation, b: Explanation) -> Floats:
        return self.outlier.evidence(a, b)


class Correlation(TemplateMatching):
    """The Pearson correlation of two images' pixels."""

    name = "correlation"
    title = "Correlation"
    score_is = "the correlation of the pixels"
    higher_wins = True

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.baselines.templates import fit_correlation

        return fit_correlation(self.outlier, gallery)


@dataclass(frozen=True)
class Subspace(Method):
    """A method that projects PEM's pixels onto a few axes, and classifies them there."""

    higher_wins = True
    score_is = "how alike the two are in their shares of the basis faces"
    view = "Basis faces"
    projection: ClassVar[str]
    """`principal`, `discriminant` or `independent`."""
    classifier: ClassVar[str] = "cosine"
    """`cosine` or `svm`."""

    dimensions: int = DIMENSIONS.field()
    pixels: str = PIXELS.field()

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.baselines.subspaces import fit

        return fit(self.name, self.projection, self.classifier, self.dimensions, self.pixels, gallery)


class Pca(Subspace):
    """Eigenfaces: the cosine between two images' principal components."""

    name = "pca"
    title = "PCA (eigenfaces)"
    projection = "principal"


class Lda(Subspace):
    """Fisherfaces: the cosine between two images on the axes that best tell the gallery's people apart."""

    name = "lda"
    title = "LDA (Fisherfaces)"
    projection = "discriminant"


class Ica(Subspace):
    """The cosine between two images' shares of statistically independent basis images."""

    name = "ica"
    title = "ICA"
    projection = "independent"


class PcaSvm(Subspace):
    """A linear support vector machine for each person, on principal components."""

    name = "pca-svm"
    title = "PCA with an SVM"
    projection, classifier = "principal", "svm"
    score_is = "how surely that person's classifier accepts the face"


class IcaSvm(Subspace):
    """A linear support vector machine for each person, on independent components."""

    name = "ica-svm"
    title = "ICA with an SVM"
    projection, classifier = "independent", "svm"
    score_is = "how surely that person's classifier accepts the face"


@dataclass(frozen=True)
class Src(Method):
    """What a person's images leave unexplained, once the gallery and a sparse error rebuild the test."""

    name = "src"
    title = "Sparse representation"
    score_is = "how badly that person's photos alone rebuild the test face"

    pixels: str = PIXELS.field()

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.baselines.sparse import fit

        return fit(self.pixels, gallery)


class Lbph(Method):
    """The χ² distance between two images' histograms of local binary patterns."""

    name = "lbph"
    title = "LBP histograms"
    score_is = "the distance between histograms of small patterns"

    def fit(self, gallery: Gallery) -> Model:
        from outlierviz.methods.baselines.lbph import fit

        return fit(gallery)

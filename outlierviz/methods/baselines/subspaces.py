"""PCA, LDA and ICA, each followed by the cosine or by support vector machines."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.covariance import shrunk_covariance
from sklearn.decomposition import PCA, fastica
from sklearn.svm import LinearSVC

from outlierviz.core.errors import UserError
from outlierviz.core.threads import raise_if_cancelled, thread_map
from outlierviz.core.types import Floats, Integers, Point
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.baselines.common import owners, unit
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.panels import Picture, Row
from outlierviz.methods.pem.parameters import MEND
from outlierviz.methods.pem.person import prepare

SHRINKAGE = 0.5
"""With few images of each person, LDA's covariance is singular, so it is shrunk halfway to the identity."""
ICA_ROUNDS = 50
"""A fixed number, since the last few axes never settle."""
C = 1.0
"""The SVMs' penalty: scikit-learn's default."""
SHOWN_AXES = 8
"""As many basis faces as fit in a row."""

_FLAT = 1e-3  # A singular value or a difference below this is rounding.


@dataclass(frozen=True, eq=False)
class SubspaceModel(Model):
    pixels: str
    mean: Floats
    axes: Floats
    """(d, K)."""
    templates: Floats
    """(n, d): each gallery image's own features, or the normal of its person's SVM."""
    offsets: Floats

    def scores(self, sample: Sample) -> Floats:
        image = prepare(sample.crop, self.pixels).ravel()
        with serial_blas:
            return np.asarray(self.templates @ unit(self.axes @ (image - self.mean)) + self.offsets, float)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        """The first basis faces; and the test face as they rebuild it, which is all that the method sees."""
        test = prepare(sample.crop, self.pixels)
        greys = (-2.5, 2.5) if self.pixels == "normalised" else (0.0, 1.0)
        with serial_blas:
            shares = np.linalg.lstsq(self.axes.T, test.ravel() - self.mean, rcond=None)[0]
            rebuilt = (self.mean + shares @ self.axes).reshape(test.shape)
        basis = tuple(
            Picture(str(number), axis.reshape(test.shape), (-3 * float(axis.std()), 3 * float(axis.std())))
            for number, axis in enumerate(self.axes[:SHOWN_AXES], 1)
        )
        reach = (greys[1] - greys[0]) / 2
        faces = (
            Picture("Test", test, greys),
            Picture("The gallery's mean", self.mean.reshape(test.shape), greys),
            Picture("Test, rebuilt", rebuilt, greys, caption="All that the method sees"),
            Picture("What is lost", test - rebuilt, (-reach, reach)),
        )
        return (
            Row(f"The first {len(basis)} of {len(self.axes)} basis faces", basis),
            Row("The test face, rebuilt from the mean and all the basis faces", faces),
        )


def _principal(axes: Floats, features: Floats, people: Integers) -> Floats:
    return axes


def _discriminant(axes: Floats, features: Floats, people: Integers) -> Floats:
    firsts = np.unique(people, return_index=True)[1]
    if abs(features - features[firsts[people]]).max() < _FLAT:
        raise UserError(f"lda needs two different gallery images of a person: {MEND}.")
    # One pooled covariance, since scikit-learn's LDA makes one for each person and cannot be cancelled.
    means = np.zeros((len(firsts), features.shape[1]))
    np.add.at(means, people, features)
    means /= np.bincount(people)[:, None]
    within, total = (
        shrunk_covariance(rest.T @ rest / len(rest), SHRINKAGE)
        for rest in (features - means[people], features - features.mean(axis=0, dtype=float))
    )
    directions = linalg.eigh(total - within, within)[1][:, ::-1]
    return np.asarray(directions[:, : len(firsts) - 1].T @ axes)


def _independent(axes: Floats, features: Floats, people: Integers) -> Floats:
    """Independent basis images, scaled so that each one's share varies equally over the gallery."""
    # In float32 the rotation can lose its orthogonality and diverge.
    white, rotation = np.ascontiguousarray(axes.T, float) * axes.shape[1] ** 0.5, np.eye(len(axes))
    # Round by round, so that it can be cancelled. No change exceeds a tolerance of 2, so it never warns.
    for _ in range(ICA_ROUNDS):
        raise_if_cancelled()
        rotation = fastica(white, whiten=False, w_init=rotation, max_iter=1, tol=2, compute_sources=False)[1]
    return np.asarray(rotation @ axes / (features @ rotation.T).std(axis=0)[:, None], np.float32)


def _cosines(features: Floats, people: Integers) -> tuple[Floats, Floats]:
    return features, np.zeros(len(features))


def _machines(features: Floats, people: Integers) -> tuple[Floats, Floats]:
    """One against the rest. The primal solver has no randomness, and few enough steps never to warn."""
    machines = thread_map(
        lambda person: LinearSVC(C=C, dual=False, class_weight="balanced").fit(features, people == person),
        range(people.max() + 1),
        label="Fitting the SVMs",
    )
    normals, offsets = zip(*((each.coef_[0], each.intercept_[0]) for each in machines), strict=True)
    return np.array(normals)[people], np.array(offsets)[people]


_PROJECTIONS = {"principal": _principal, "discriminant": _discriminant, "independent": _independent}
_CLASSIFIERS = {"cosine": _cosines, "svm": _machines}


def fit(
    name: str, projection: str, classifier: str, dimensions: int, pixels: str, gallery: Gallery
) -> SubspaceModel:
    project, classify = _PROJECTIONS[projection], _CLASSIFIERS[classifier]
    if len(gallery.people) == 1 and (project is _discriminant or classify is _machines):
        raise UserError(f"{name} needs at least two people in the gallery: add another person's images.")
    images = np.array(
        thread_map(lambda face: prepare(face.crop, pixels).ravel(), gallery.faces, label=f"Fitting {name}")
    )
    mean, people = images.mean(axis=0), owners(gallery)
    images -= mean
    if abs(images).max() < _FLAT:
        raise UserError(f"{name} needs at least two different gallery images: add some.")
    with serial_blas:
        raise_if_cancelled()
        pca = PCA(min(dimensions, len(images) - 1, images.shape[1]), random_state=0).fit(images)
        axes = pca.components_[pca.singular_values_ >= _FLAT * pca.singular_values_[0]]
        raise_if_cancelled()
        axes = project(axes, images @ axes.T, people).astype(np.float32)
        return SubspaceModel(pixels, mean, axes, *classify(unit(images @ axes.T), people))

import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_info

from outlierviz.core.errors import UserError
from outlierviz.imaging.kernels import normalise
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.baselines import (
    Correlation,
    Ica,
    IcaSvm,
    Lbph,
    Lda,
    Nearest,
    Pca,
    PcaSvm,
    Src,
    lbph,
    subspaces,
)
from outlierviz.methods.baselines.common import unit
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.pem import Pem
from tests.methods.invented import face_of, gallery_of, picture, probe_of, sample_of, winner


def test_nearest_is_the_outlier_method_without_a_threshold():
    gallery, sample = gallery_of(2, 2), probe_of(0)
    settings = {"window": 9, "shifts": "3x5", "shift_mode": "together"}
    model = Nearest(**settings).fit(gallery)
    scores = Outlier(threshold=math.inf, **settings).fit(gallery).scores(sample)
    assert np.array_equal(model.scores(sample), scores)
    explanation = model.explain(sample, 3)
    for each in (explanation, Nearest(**settings).preview(sample, gallery.of("p1"), 1, explanation)):
        _, test, pairs = each.panels
        assert each.score == scores[3] == pytest.approx(pairs.delta.mean())
        assert (test.outliers, pairs.theta, pairs.handle) == (None, None, None)


@pytest.mark.parametrize("pixels", ["normalised", "raw"])
def test_correlation_is_pearsons(pixels):
    size = (21, 17)
    gallery, sample = gallery_of(70, 70, size=size), probe_of(1, size)
    crops = [sample.crop, *(face.crop for face in gallery.faces)]
    rows = [(crop if pixels == "raw" else normalise(crop, (5, 5))).ravel() for crop in crops]
    scores = Correlation(window=5, shifts=0, pixels=pixels).fit(gallery).scores(sample)
    assert scores == pytest.approx(np.corrcoef(rows)[0, 1:], abs=1e-3)


def test_correlation_takes_the_best_shift():
    gallery, sample = gallery_of(1), sample_of(np.roll(picture(0, 0), 2, axis=0))
    still, moved = (Correlation(shifts=n, shift_mode="together").fit(gallery).scores(sample) for n in (0, 5))
    assert still[0] < 0.5 < 0.9 < moved[0]


def test_pca_is_the_cosine_on_the_leading_axes():
    gallery, sample = gallery_of(2, 2, 2, 2), probe_of(2)
    images = np.array([face.crop.ravel() for face in gallery.faces])
    mean = images.mean(axis=0)
    axes = np.linalg.svd(images - mean, full_matrices=False)[2][:3]
    expected = unit((images - mean) @ axes.T) @ unit(axes @ (sample.crop.ravel() - mean))
    assert Pca(dimensions=3, pixels="raw").fit(gallery).scores(sample) == pytest.approx(expected, abs=1e-4)


def test_lda_ignores_what_varies_within_people():
    def lit(person, shot, light):
        return 0.2 * picture(person, shot) + np.float32(0.4 + light)

    lights = {0: (-0.2, 0, 0.2), 1: (-0.2, 0, 0.2), 2: (0,)}
    faces = [face_of(f"p{p}", lit(p, i, light)) for p in lights for i, light in enumerate(lights[p])]
    lda, pca = (
        method(pixels="raw").fit(Gallery(tuple(faces))).scores(sample_of(lit(0, 9, 0.2)))
        for method in (Lda, Pca)
    )
    assert lda[:3].min() > 0.9 > 0 > lda[3:].max()
    assert pca[5] > 0.9 > 0 > pca[0]


def test_lda_has_the_axes_of_scikit_learns():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(5), [2, 3, 4, 5, 6])
    features = rng.normal(size=(20, 8)) + 2 * rng.normal(size=(5, 8))[people]
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=subspaces.SHRINKAGE).fit(features, people)
    assert abs(subspaces._discriminant(np.eye(8), features, people)) == pytest.approx(
        abs(lda.scalings_[:, :4].T)
    )


def test_pem_refuses_too_many_images_of_one_person():
    faces = gallery_of(2, 2).faces
    with pytest.raises(UserError, match=r"at most 1,000 gallery images of a person.*1,002"):
        Pem().fit(Gallery((*faces, *faces[:1] * 1000)))


def test_ica_finds_independent_basis_images():
    random = np.random.default_rng(0)
    sources = random.laplace(size=(3, 40 * 32))
    images = (0.5 + 0.02 * random.normal(size=(12, 3)) @ sources).astype(np.float32).reshape(12, 40, 32)
    gallery = Gallery(tuple(face_of(str(i), image) for i, image in enumerate(images)))
    axes = Ica(pixels="raw").fit(gallery).axes
    assert len(axes) == 3
    assert abs(np.corrcoef(sources, axes)[:3, 3:]).max(axis=1).min() > 0.99


@pytest.mark.parametrize("method", [PcaSvm(), IcaSvm()])
def test_only_the_true_persons_machine_accepts(method):
    gallery = gallery_of(*[1] * 24)
    assert np.flatnonzero(method.fit(gallery).scores(probe_of(11)) > 0).tolist() == [11]


def test_src_reaches_the_linear_programmes_optimum():
    size = (16, 16)
    model = Src().fit(gallery_of(3, 3, 3, size=size))
    test = unit(normalise(picture(1, 99, size), (7, 7)).ravel())
    x, e = model.represent(test)
    both = np.hstack([model.atoms.T, np.eye(256)])
    least = linprog(np.ones(2 * 265), A_eq=np.hstack([both, -both]), b_eq=test).fun
    assert x @ model.atoms + e == pytest.approx(test, abs=1e-5)
    assert abs(x).sum() + abs(e).sum() == pytest.approx(least, rel=0.02)


def test_src_puts_a_block_into_the_occlusion_term():
    size, method = (32, 32), Src(pixels="raw")
    gallery, image = gallery_of(3, 3, 3, size=size), picture(1, 99, size)
    image[:12, :12] = 0
    model = method.fit(gallery)
    errors = abs(model.represent(unit(image.ravel()))[1]).reshape(size)
    assert errors[:12, :12].mean() > 10 * errors[12:].mean()
    assert winner(method, gallery, model.scores(sample_of(image))) == "p1"


def test_lbph_gives_opencvs_own_distance():
    gallery, sample = gallery_of(2, 2), probe_of(1)
    test, *faces = (np.rint(each.crop * 255).astype(np.uint8) for each in (sample, *gallery.faces))
    recogniser = cv2.face.LBPHFaceRecognizer.create(lbph.RADIUS, lbph.NEIGHBOURS, lbph.GRID, lbph.GRID)
    recogniser.train(faces, np.arange(4, dtype=np.int32))
    scores = Lbph().fit(gallery).scores(sample)
    assert (scores.argmin(), scores.min()) == recogniser.predict(test)


@pytest.mark.parametrize(
    ("method", "counts", "need"),
    [
        (Pca(), (1,), "two different gallery images"),
        (Lda(), (3,), "two people"),
        (Lda(), (1, 1, 1), "first:2"),
        (PcaSvm(), (3,), "two people"),
    ],
)
def test_an_unsuitable_gallery_is_refused(method, counts, need):
    with pytest.raises(UserError, match=need):
        method.fit(gallery_of(*counts))


def test_blas_gets_its_threads_back_when_the_last_thread_leaves():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    before, first = threads(), serial_blas
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with serial_blas:
            other.submit(first.__exit__, None, None, None).result()
            assert threads() == {1}
        assert threads() == before

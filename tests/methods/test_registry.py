"""Every built-in method, through the interface alone."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import UserError
from outlierviz.core.threads import task
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.base import Model
from outlierviz.methods.registry import METHODS, method, parameters
from tests.methods.invented import face_of, flat, gallery_of, picture, probe_of, sample_of, winner


# A network needs a file and colour crops. It has test_network.py.
@pytest.fixture(params=[*(name for name in METHODS if name != "network"), "pca+elastic"])
def each(request):
    return method(request.param)


def test_the_order():
    ours, others = "outlier pem elastic", "nearest correlation pca lda ica pca-svm ica-svm src lbph network"
    assert " ".join(METHODS) == f"{ours} {others}"


def test_importing_loads_no_numpy():
    code = "import sys, outlierviz.methods.registry; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_unknown_names_are_refused_with_the_choices():
    with pytest.raises(UserError, match="choose from outlier, pem"):
        method("eigenfaces")
    with pytest.raises(UserError, match="it has sparsity"):
        method("pem", threshold=2)


def test_a_shared_name_is_a_shared_declaration(each):
    assert each.title
    assert all(parameters()[parameter.name] is parameter for parameter in each.parameters())


def test_methods_survive_pickling_and_their_own_record(each):
    assert pickle.loads(pickle.dumps(each)) == each == method(each.name, **each.values())


@pytest.mark.parametrize("size", [(16, 16), (17, 19), (16, 45), (67, 33), (161, 121)], ids=str)
def test_people_are_recognised_at_any_size(each, size):
    gallery = gallery_of(2, 3, 4, size=size)
    model = each.fit(gallery)
    for person in range(3):
        scores = model.scores(probe_of(person, size))
        assert scores.shape == (9,)
        assert np.isfinite(scores).all()
        assert winner(each, gallery, scores) == f"p{person}"


@pytest.mark.parametrize("pixels", ["normalised", "raw"])
def test_flat_blocks_give_finite_scores(each, pixels):
    blocked = [picture(0, 5), picture(1, 5)]
    blocked[0][:20], blocked[1][:, 16:] = 0, 1
    extra = [face_of(f"p{person}", image) for person, image in enumerate(blocked)]
    gallery = Gallery((*gallery_of(2, 2).faces, *extra, face_of("flat", flat(0)), face_of("flat", flat(1))))
    model = each.with_parameters({"pixels": pixels, "threshold": 10}).fit(gallery)
    for image in (*blocked, flat(0), flat(0.5), flat(1)):
        assert np.isfinite(model.scores(sample_of(image))).all()


GALLERIES = {
    "one image": lambda: gallery_of(1),
    "one person": lambda: gallery_of(3),
    "one image each": lambda: gallery_of(1, 1),
    "duplicates": lambda: Gallery(gallery_of(1, 1).faces * 2),
    "all the same": lambda: Gallery(tuple(face_of(name, picture(0, 0)) for name in "aabb")),
    "all black": lambda: Gallery(tuple(face_of(name, flat(0)) for name in "aabb")),
}


SUBSPACES = {"pca", "lda", "ica", "pca-svm", "ica-svm", "pca+elastic"}
REFUSED_BY = {
    "one image": {"pem", *SUBSPACES},
    "one person": {"lda", "pca-svm", "ica-svm"},
    "one image each": {"pem", "lda"},
    "duplicates": {"lda"},
    "all the same": SUBSPACES,
    "all black": SUBSPACES,
}


@pytest.mark.parametrize("kind", GALLERIES)
def test_a_poor_gallery_is_refused_only_by_the_methods_that_need_more(each, kind):
    gallery = GALLERIES[kind]()
    if each.name in REFUSED_BY[kind]:
        with pytest.raises(UserError, match=r"needs.*: add"):
            each.fit(gallery)
    else:
        scores = each.fit(gallery).scores(probe_of(0))
        assert scores.shape == (len(gallery),)
        assert not np.isnan(scores).any()


def test_threads_change_no_score(each):
    gallery, samples = gallery_of(3, 3, 2, 2), [probe_of(person) for person in range(12)]
    clear_cache()
    with task(jobs=1):
        alone = list(map(each.fit(gallery).scores, samples))
    clear_cache()
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(each.fit, [gallery] * 2))
        for model in models:
            assert np.array_equal(list(pool.map(model.scores, samples)), alone)


def test_an_explanation_has_the_score_that_ranked(each):
    model, sample = each.fit(gallery_of(2, 2)), probe_of(1)
    explanation = model.explain(sample, 3)
    assert (explanation is not None) == (type(model).explain is not Model.explain)
    assert bool(model.inspect(sample, (3, 0), (0.5, 0.5))) == bool(each.view)
    if explanation:
        assert explanation.score == model.scores(sample)[3]

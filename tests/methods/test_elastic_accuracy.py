"""The elastic method on real faces, from the image files."""

import pytest

from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.run import evaluate
from outlierviz.matching.settings import Settings
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.outlier import Outlier


@pytest.fixture
def demo():
    return load(Source())


def errors(dataset, method, protocol, **options):
    return len(evaluate(dataset, Settings(method, protocol, **options)).failures)


def test_the_demo(demo):
    assert evaluate(demo, Settings(Elastic(), "first:1")).accuracy >= 0.88
    assert errors(demo, Elastic(), "first:5") <= 3


def test_half_covered_faces_have_half_the_outlier_methods_errors(demo):
    ours, theirs = (
        errors(demo, each, "first:1", degrade="texture:0.5@bottom") for each in (Elastic(), Outlier())
    )
    assert ours <= theirs / 2


def test_yale_b(datasets):
    assert evaluate(load(Source(datasets / "yaleb")), Settings(Elastic())).accuracy >= 0.995

"""PEM on real faces, from the image files."""

import numpy as np

from outlierviz.data.dataset import Source
from outlierviz.data.faces import sample
from outlierviz.data.loading import load
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.matching.gallery import enrol
from outlierviz.matching.protocols import split
from outlierviz.methods.pem import Pem
from tests.methods.invented import winner

PLACES = ("top-left", "top-right", "bottom-left", "bottom-right", "centre")
PAPER = {"black": 0.9611, "white": 0.9544, "noise": 0.9778}


def accuracy(parts, template, layers=()):
    gallery = enrol(parts.gallery, template).gallery
    model = Pem().fit(gallery)

    def right(entry):
        return winner(Pem(), gallery, model.scores(sample(entry, template, layers, 0))) == entry.person

    return np.mean([entry.eyes is not None and right(entry) for entry in parts.probes])


def test_the_demo_is_four_fifths_right():
    data = load(Source())
    assert accuracy(split(data, "first:5", 0), data.template) >= 0.8


def test_the_papers_block_experiment(datasets):
    data = load(Source(datasets / "caltech"))
    parts, template = split(data, "random:10", 0), data.template.resized((64, 64))
    for kind, published in PAPER.items():
        found = [accuracy(parts, template, (Degradation(kind, 0.25, place),)) for place in PLACES]
        assert np.mean(found) >= published - 0.02, kind

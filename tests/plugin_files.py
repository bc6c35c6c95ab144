"""A plug-in for tests, and the means to change and to unload it."""

from outlierviz.imaging.degrade.kinds import CUSTOM
from outlierviz.methods import plugins
from outlierviz.methods.registry import METHODS

SOURCE = """
from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import outlierviz as ov
from outlierviz.methods.panels import Explanation, Picture

FACTOR = 1
POWER = ov.Parameter("power", "Power", ov.Number(1, 4), 1, "Of the differences.")
TOP = ov.Parameter("top", "Top", ov.Number(0, 9), 0, "It is called like an option of match.")
THRESHOLD = ov.Parameter("threshold", "Level", ov.Number(0, 255), 0, "The outlier method has one too.")


class GapModel(ov.Model):
    def __init__(self, method, gallery):
        self.method, self.crops = method, np.array([face.crop for face in gallery.faces])

    def scores(self, sample):
        gaps = (abs(self.crops - sample.crop) ** self.method.power).mean(axis=(1, 2), dtype=float)
        return FACTOR * gaps + self.method.top + self.method.threshold

    def explain(self, sample, index):
        picture = Picture("Gap", abs(self.crops[index] - sample.crop))
        return Explanation(self.scores(sample)[index], (picture,))


@dataclass(frozen=True)
class Gap(ov.Method):
    name = "gap"
    power: int = POWER.field()
    top: int = TOP.field()
    threshold: int = THRESHOLD.field()

    def fit(self, gallery):
        return GapModel(self, gallery)


@ov.degradation(ov.Number(0, 1, 0.05), usual=0.25, meaning="the noise's standard deviation")
def grain(image, amount, rng):
    return image + rng.normal(0, amount, image.shape)
"""


def edit(path, old, new):
    """Change a file as editors do: write another, and put that in its place."""
    text = path.read_text()
    assert old in text
    path.with_suffix(".new").write_text(text.replace(old, new))
    path.with_suffix(".new").replace(path)


def unload():
    """Take every plug-in out of the registry, as if the program had started again."""
    for each in plugins.added_methods():
        del METHODS[each.name]
    CUSTOM.clear()
    plugins.PLUGINS.clear()
    plugins.failures.clear()
    plugins.load_installed.cache_clear()

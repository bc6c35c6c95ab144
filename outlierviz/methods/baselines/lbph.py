"""OpenCV's histograms of local binary patterns (Ahonen, Hadid and Pietikäinen, 2006)."""

from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model

RADIUS = 2
"""With 8 neighbours, this is the operator of the paper."""
WARPED_RADIUS = 4
"""With the mesh, the face fills the crop, and its texture is larger."""
NEIGHBOURS = 8
GRID = 8
"""Cells along each side: OpenCV's default."""


def _histograms(crop: Floats, radius: int) -> Floats:
    """A recogniser trained on the one image yields its histograms, and is not shared between threads."""
    recogniser = cv2.face.LBPHFaceRecognizer.create(radius, NEIGHBOURS, GRID, GRID)
    recogniser.train([np.rint(crop * 255).astype(np.uint8)], np.zeros(1, np.int32))
    return np.asarray(recogniser.getHistograms()[0])


@dataclass(frozen=True, eq=False)
class LbphModel(Model):
    histograms: tuple[Floats, ...]
    radius: int

    def scores(self, sample: Sample) -> Floats:
        test = _histograms(sample.crop, self.radius)
        return np.array([cv2.compareHist(each, test, cv2.HISTCMP_CHISQR_ALT) for each in self.histograms])


def fit(gallery: Gallery) -> LbphModel:
    radius = WARPED_RADIUS if gallery.masked else RADIUS
    histograms = thread_map(lambda face: _histograms(face.crop, radius), gallery.faces, label="Fitting LBPH")
    return LbphModel(tuple(histograms), radius)

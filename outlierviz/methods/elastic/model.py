"""The elastic method fitted to a gallery."""

from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.sample import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.elastic.kernels import search


def features(crop: Floats) -> Integers:
    factor = (5000 / crop.size) ** 0.5 / 4
    height, width = (4 * max(8, round(side * factor)) for side in crop.shape)
    log = np.log(shrink(crop, (height, width)) + np.float32(0.01))
    d = cv2.GaussianBlur(log, (0, 0), 0.6) - cv2.GaussianBlur(log, (0, 0), 1.5)
    gx, gy = (cv2.Sobel(2 * d, -1, i, 1 - i, ksize=1) for i in (1, 0))
    size = cv2.blur(np.hypot(gx, gy), (3, 3)) + 0.01
    stack = np.stack([gx / size, gy / size, 0.6 * d / (cv2.blur(abs(d), (5, 5)) + 0.0025)])
    return np.asarray(np.rint(stack * 48 + 128).clip(0, 255), np.uint8)


def planes(image: Integers) -> Integers:
    _, height, width = image.shape
    return image.reshape(3, height // 4, 4, width // 4, 4).transpose(2, 4, 0, 1, 3).reshape(4, 12, -1)


@dataclass(frozen=True, eq=False)
class ElasticModel(Model):
    method: Elastic
    rows: Integers

    def scores(self, sample: Sample) -> Floats:
        r, span, image = self.method.radius, self.method.tile // 4, features(sample.crop)
        _, height, width = image.shape
        padded = np.pad(image, ((0, 0), (r, r + 2 * r % 4), (r, r)), mode="edge")
        test = np.stack([planes(padded[:, :, x : x + width]) for x in range(2 * r + 1)])
        out = np.empty((len(self.rows), height * width // 16), np.int32)
        search(self.rows, test, np.argwhere(np.ones((2 * r + 1,) * 2)), width // 4, span, out)
        tiles = (
            out.reshape(len(out), height // 4, -1)[:, : height // 4 - span + 1, : width // 4 - span + 1] >> 10
        )
        tiles = tiles.reshape(len(out), -1)
        ratios = np.sort(tiles / (tiles.mean(axis=0) + 1), axis=1)
        return np.asarray(ratios[:, : max(1, round(self.method.keep * ratios.shape[1]))].mean(axis=1))


def fit(method: Elastic, gallery: Gallery) -> ElasticModel:
    return ElasticModel(method, np.stack([planes(features(face.crop)) for face in gallery.faces]))

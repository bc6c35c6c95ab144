"""Find faces and their pupils in a grey image, offline."""

import math
from dataclasses import dataclass

import numpy as np

from outlierviz.imaging.eyes.nets import Floats, Network, Pyramid, View

VERSION = "1"

_DETECT = Network("face_detection_short_range", ("regressors", "classificators"))
_MESH = Network("face_landmark", ("conv2d_21", "conv2d_31"))
_ANCHORS = np.array(
    [((x + 0.5) / n, (y + 0.5) / n) for n, k in ((16, 2), (8, 6)) for y, x, _ in np.ndindex(n, n, k)]
)


@dataclass(frozen=True)
class Found:
    """A face: its pupils (x, y), the image's left first; a confidence in [0, 1]; its box (x, y, w, h)."""

    eyes: tuple[tuple[float, float], tuple[float, float]]
    confidence: float
    box: tuple[float, float, float, float]


def find_faces(image: Floats) -> list[Found]:
    """The faces in a grey (h, w) image in [0, 1], largest first; empty when there is none."""
    pyramid = Pyramid(image)
    view = View(np.array(image.shape[::-1]) / 2, max(image.shape) * 1.2)
    boxes, logits = _DETECT(pyramid.cut(view, 128) * 2 - 1)
    best = logits.argmax()
    if logits[best] < 0:
        return []
    row = boxes.reshape(-1, 8, 2)[best] / 128
    centre, _, left, right = view.to_image(row + _ANCHORS[best])[:4]
    side = float(row[1].max() * view.side)
    for _ in range(2):
        face = View(centre, 1.5 * side, math.atan2(*(right - left)[::-1]))
        mesh = face.to_image(_MESH(pyramid.cut(face, 192))[0].reshape(-1, 3)[:, :2] / 192)
        left, right = mesh[[33, 133, 159, 145]].mean(0), mesh[[362, 263, 386, 374]].mean(0)
        centre, side = (mesh.min(0) + mesh.max(0)) / 2, float(np.ptp(mesh, axis=0).max())
    (lx, ly), (rx, ry), (x, y) = left.tolist(), right.tolist(), (centre - side / 2).tolist()
    return [Found(((lx, ly), (rx, ry)), 1 / (1 + math.exp(-logits[best])), (x, y, side, side))]

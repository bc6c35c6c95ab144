"""Alignment by the detector's five points, as networks expect: turned, scaled and moved, never warped."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlierviz.core.types import Eyes, Floats
from outlierviz.imaging.alignment import Alignment, Patch
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Photo, Sample, cut


def fitted_eyes(points: Floats, template: CropTemplate) -> Eyes:
    """Where in the photo the template's eyes lie, once five points are laid on the template's landmarks.

    The fit is the similarity transform with the least squared error in the crop.
    """
    found = points @ (1, 1j)
    wanted = np.array(template.landmarks) @ (1, 1j)
    arms = found - found.mean()
    zoom = (arms.conj() * (wanted - wanted.mean())).sum() / np.square(abs(arms)).sum()
    left, right = (complex(found.mean() + (complex(*eye) - wanted.mean()) / zoom) for eye in template.eyes)
    return (left.real, left.imag), (right.real, right.imag)


@dataclass(frozen=True)
class ByLandmarks(Alignment):
    """Its `eyes` are the face's own, which need not fall exactly on the template's."""

    fitted: Alignment
    """The two-eye alignment that cuts the same crop."""

    def crop(self, image: Floats, move: Floats | None = None) -> Floats:
        return self.fitted.crop(image, move)

    def to_image(self, points: Floats) -> Floats:
        return self.fitted.to_image(points)

    def to_crop(self, points: Floats) -> Floats:
        return self.fitted.to_crop(points)

    def laid_on_image(self, values: NDArray[Any]) -> Patch:
        return self.fitted.laid_on_image(values)


def cut_by_landmarks(
    photo: Photo, eyes: Eyes, points: Floats, template: CropTemplate, key: Hashable
) -> Sample:
    """The sample of the face that has these eyes and these five points, both in the source image."""
    fitted = photo.inward(fitted_eyes(points, template))
    made = cut(photo.pixels, fitted, template, key=key)
    (a, b), (c, d) = (np.array(photo.inward(eyes)) + np.subtract(made.eyes[0], fitted[0])).tolist()
    return replace(made, alignment=ByLandmarks(((a, b), (c, d)), made.template, made.alignment))


def own_framing(sample: Sample) -> CropTemplate:
    """The template by which this face's two eyes alone would give its crop."""
    (a, b), (c, d) = sample.alignment.to_crop(np.array(sample.eyes)).tolist()
    return replace(sample.template, eyes=((a, b), (c, d)))

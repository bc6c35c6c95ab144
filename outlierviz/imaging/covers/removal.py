"""Taking a covered part out of every face alike, so that what two people both wear cannot make them match."""

import math
from dataclasses import replace

import cv2
import numpy as np

from outlierviz.core.types import Mask
from outlierviz.imaging.geometry import CropTemplate, filled
from outlierviz.imaging.mesh.views import pixels_per_unit
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.regions import BROWS, CHEEKS, EYES, MOUTH, NOSE
from outlierviz.imaging.samples import Face, Sample

Band = tuple[float, float]
"""From where to where below the eyes, in distances between the eyes."""

_BANDS: dict[str, Band] = {
    BROWS: (-math.inf, -0.15),
    EYES: (-0.45, 0.5),
    NOSE: (0.25, 0.95),
    CHEEKS: (0.25, 0.95),
    MOUTH: (0.65, math.inf),
}
"""What goes with each hidden region. It is a band across the whole crop, and wider than the region, because
a cover's rim, straps and frames are as alike on two people as its middle is."""


def bands_over(regions: set[str]) -> tuple[Band, ...]:
    """The bands that take out covers over these regions."""
    return tuple(sorted({_BANDS[region] for region in regions}))


def _outside(bands: tuple[Band, ...], template: CropTemplate) -> Mask:
    """(H, W): the pixels of a crop that lie in none of the bands."""
    height, width = template.size
    (_, left_y), (_, right_y) = template.eyes
    # A turned view brings the eyes together, and leaves the face its height.
    unit = math.dist(*template.eyes) if template.turn is None else pixels_per_unit(template.size)
    down = (np.arange(height) - (left_y + right_y) / 2) / unit
    rows = np.ones(height, bool)
    for top, bottom in bands:
        rows &= (down < top) | (down > bottom)
    return np.repeat(rows[:, None], width, axis=1)


@serial_opencv
def face_without(face: Face, bands: tuple[Band, ...], template: CropTemplate) -> Face:
    """A gallery face of this template, with the bands unseen and smoothed over."""
    if not bands:
        return face
    if face.parts:
        parts = tuple(
            face_without(part, bands, own) for part, own in zip(face.parts, template.parts, strict=True)
        )
        return replace(parts[template.shown], key=(face.key, bands), person=face.person, parts=parts)
    kept = _outside(bands, template.framed)
    seen = kept if face.seen is None else kept & face.seen
    return replace(face, key=(face.key, bands), crop=filled(face.crop, kept), seen=seen)


@serial_opencv
def sample_without(sample: Sample, bands: tuple[Band, ...], template: CropTemplate) -> Sample:
    """A test image of this template, with the bands unseen and smoothed over in each of its shifts too."""
    if not bands:
        return sample
    if sample.parts:
        parts = tuple(
            sample_without(part, bands, own) for part, own in zip(sample.parts, template.parts, strict=True)
        )
        return replace(parts[template.shown], key=(sample.key, bands), parts=parts)
    kept = _outside(bands, template.framed)
    patch = sample.alignment.laid_on_image(kept.view(np.uint8))
    kept_in_image = cv2.warpAffine(
        patch.values,
        patch.matrix,
        sample.image.shape[1::-1],
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    seen = kept if sample.seen is None else kept & sample.seen
    return replace(sample, key=(sample.key, bands), image=filled(sample.image, kept_in_image > 0), seen=seen)

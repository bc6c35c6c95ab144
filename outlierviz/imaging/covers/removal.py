"""Taking a part out of every face alike.

A cover goes so that what two people both wear cannot make them match, and a region to see what it decides.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from outlierviz.core.types import REGION_WORDS, Mask
from outlierviz.imaging.geometry import CropTemplate, filled
from outlierviz.imaging.mesh.views import pixels_per_unit
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.regions import BROWS, CHEEKS, EYES, MOUTH, NOSE, template_regions
from outlierviz.imaging.samples import Face, Sample

Band = tuple[float, float]
"""From where to where below the eyes, in distances between the eyes."""
Removed = tuple[Band, ...] | str
"""Some bands, or the word for a region."""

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


def leaves_too_little(regions: Collection[str]) -> bool:
    """Whether covers over these regions leave too little of a face to tell people apart."""
    return EYES in regions and not {NOSE, CHEEKS, MOUTH}.isdisjoint(regions)


def region_areas(template: CropTemplate) -> dict[str, int]:
    """The pixels in each region that a crop shows, by its word. The mesh leaves no background."""
    areas = np.bincount(template_regions(template.framed).ravel()).tolist()
    return {word: area for word, area in zip(REGION_WORDS, areas, strict=False) if area}


def _outside(removed: Removed, template: CropTemplate) -> Mask:
    """(H, W): the pixels of a crop that are kept."""
    if isinstance(removed, str):
        return np.asarray(template_regions(template) != REGION_WORDS.index(removed))
    height, width = template.size
    (_, left_y), (_, right_y) = template.eyes
    # A turned view brings the eyes together, and leaves the face its height.
    unit = math.dist(*template.eyes) if template.turn is None else pixels_per_unit(template.size)
    down = (np.arange(height) - (left_y + right_y) / 2) / unit
    rows = np.ones(height, bool)
    for top, bottom in removed:
        rows &= (down < top) | (down > bottom)
    return np.repeat(rows[:, None], width, axis=1)


@serial_opencv
def face_without(face: Face, removed: Removed, template: CropTemplate) -> Face:
    """A gallery face of this template, with what is removed unseen and smoothed over."""
    if not removed:
        return face
    if face.parts:
        parts = tuple(
            face_without(part, removed, own) for part, own in zip(face.parts, template.parts, strict=True)
        )
        return replace(parts[template.shown], key=(face.key, removed), person=face.person, parts=parts)
    kept = _outside(removed, template.framed)
    seen = kept if face.seen is None else kept & face.seen
    return replace(face, key=(face.key, removed), crop=filled(face.crop, kept), seen=seen)


@serial_opencv
def sample_without(sample: Sample, removed: Removed, template: CropTemplate) -> Sample:
    """A test image of this template, with what is removed unseen and smoothed over, in its shifts too."""
    if not removed:
        return sample
    if sample.parts:
        parts = tuple(
            sample_without(part, removed, own) for part, own in zip(sample.parts, template.parts, strict=True)
        )
        return replace(parts[template.shown], key=(sample.key, removed), parts=parts)
    kept = _outside(removed, template.framed)
    patch = sample.alignment.laid_on_image(kept.view(np.uint8))
    kept_in_image = cv2.warpAffine(
        patch.values,
        patch.matrix,
        sample.image.shape[1::-1],
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    seen = kept if sample.seen is None else kept & sample.seen
    image = filled(sample.image, kept_in_image > 0)
    return replace(sample, key=(sample.key, removed), image=image, seen=seen)

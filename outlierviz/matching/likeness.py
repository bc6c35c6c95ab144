"""How alike faces are, by which the names of a data set are checked.

The quick likeness is no recognition method: it needs no fitting, has no parameters, and only has to tell
which few pairs almost surely show one face. A face is described by the directions of its edges in a grid of
cells. It sees nothing across poses, which is what the slower `close_likeness` is for.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.covers import cover_of
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face, is_kept_on_disk, sample
from outlierviz.imaging.covers.removal import bands_over, face_without, leaves_too_little, sample_without
from outlierviz.imaging.geometry import CropTemplate, coarsest_reduction, shrink, to_photo
from outlierviz.imaging.mesh.views import turned
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.regions import EYES
from outlierviz.imaging.samples import Gallery
from outlierviz.matching.costs import costs_of
from outlierviz.matching.gallery import enrol
from outlierviz.methods.fitted import FittedMethod
from outlierviz.methods.registry import method

_LABEL = "Checking the names"

SAME_FACE = 0.8
"""The likeness above which two pictures almost surely show one face.

About one pair of strangers in a hundred reaches it in the hardest case measured: London's studio photos in
one pose, under one drawn mask. Of one person's pairs, about half do in Caltech, a tenth in the demo, and
hardly any in press photos.
"""
BEYOND_LOOK_ALIKES = 0.84
"""A stricter level for single pairs, which half as many of those masked strangers reach."""
SAME_PICTURE = 0.985
"""The likeness above which one picture is a copy of the other."""

_FACE = CropTemplate((64, 56), ((14, 18), (41, 18)))
"""From the brows to the chin, with the nose on the middle line so that the crop can be mirrored."""
_CELL = 4
"""The side of a cell in pixels, which is about the error in the place of an eye."""
_DIRECTIONS = np.linspace(0, 2 * np.pi, 8, endpoint=False, dtype=np.float32)


def _crop(entry: Entry) -> Floats:
    """The aligned face. OpenCV cuts it, since loading the compiled warp would take longer than the check.

    A large photo gives it from its usual crop, which is kept, so that the gallery need not decode it again.
    """
    assert entry.eyes
    if is_kept_on_disk(entry):
        usual = CropTemplate.standard()
        pixels, eyes = face(entry, usual).crop, usual.eyes
    else:
        photo = entry.pixels.read(coarsest_reduction(_FACE, entry.eyes))
        pixels, eyes = photo.pixels, photo.inward(entry.eyes)
    # Cut at twice the size and then shrunk, against aliasing.
    finer = _FACE.resized((2 * _FACE.size[0], 2 * _FACE.size[1]))
    crop = cv2.warpAffine(
        pixels,
        to_photo(finer, eyes),
        finer.size[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return shrink(np.asarray(crop, np.float32), _FACE.size)


def _edges(crop: Floats) -> Floats:
    """How strong the edges are in each cell and direction, as (rows, columns, directions).

    The logarithm, the band-pass filter and the division by the local contrast each take out some of the
    lighting. The small offsets keep the noise of dark and flat areas down.
    """
    grey = np.log(crop + np.float32(0.02))
    band = cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    across = cv2.Sobel(band, -1, 1, 0, ksize=1)
    down = cv2.Sobel(band, -1, 0, 1, ksize=1)
    contrast = cv2.blur(np.hypot(across, down), (5, 5)) + 0.01
    slopes = across[..., None] * np.cos(_DIRECTIONS) + down[..., None] * np.sin(_DIRECTIONS)
    rising = np.maximum(slopes / contrast[..., None], 0)
    pooled = cv2.GaussianBlur(rising**1.5, (0, 0), 0.4 * _CELL)
    cells = np.sqrt(pooled[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL])
    return np.asarray(cells - cells.mean(axis=-1, keepdims=True))


@serial_opencv
def _describe(entry: Entry) -> Floats:
    """Two unit vectors, for the upper and the lower half of the face. Zeros if the image cannot be read.

    The face is added to its mirror image, so that it matters less from which side it is lit or seen.
    """
    try:
        crop = _crop(entry)
    except UserError:
        crop = np.zeros(_FACE.size, np.float32)
    both_ways = _edges(crop) + _edges(crop[:, ::-1])
    halves = both_ways[:, : both_ways.shape[1] // 2].reshape(2, -1)
    return np.asarray(halves / (np.linalg.norm(halves, axis=1, keepdims=True) + 1e-6))


def likeness(entries: Sequence[Entry]) -> Floats:
    """How alike each two faces are, as an (n, n) matrix with values up to 1.

    It is the lower of the correlations of their upper and of their lower halves, so that a scarf or
    sunglasses that both wear make no likeness.
    """
    faces = np.array(thread_map(_describe, entries, label=_LABEL))
    return np.asarray(np.einsum("ihk,jhk->ijh", faces, faces).min(axis=2))


@cached(results=1, megabytes=1)
def close_likeness(entries: tuple[Entry, ...]) -> Floats:
    """How alike each two faces are to the elastic method, when turned to the front. NaN for a face left out.

    What is covered on any face is taken out of all, since a shared scarf makes strangers alike. If that
    would leave too little, the faces with covered eyes are left out instead.
    """
    elastic = method("elastic")
    template = turned(elastic.template(CropTemplate.standard()), 0)
    matrix = np.full((len(entries), len(entries)), np.nan)
    try:
        enrolment = enrol(entries, template)
    except UserError:  # None can be decoded, which is reported where they are used.
        return matrix
    faces = dict(zip(enrolment.entries, enrolment.gallery.faces, strict=True))
    covers = thread_map(lambda entry: cover_of(entry, template).regions, enrolment.entries, label=_LABEL)
    covered = dict(zip(enrolment.entries, covers, strict=True))
    if leaves_too_little(set().union(*covers)):
        covered = {entry: regions for entry, regions in covered.items() if EYES not in regions}
    if not covered:
        return matrix

    bands = bands_over(set().union(*covered.values()))
    gallery = Gallery(tuple(face_without(faces[entry], bands, template) for entry in covered))
    fit = FittedMethod.of(elastic, gallery)

    def scores_of(entry: Entry) -> Floats:
        return fit.scores(sample_without(sample(entry, template, (), 0), bands, template))

    scores = np.array(thread_map(scores_of, list(covered), label=_LABEL))
    usable = [entries.index(entry) for entry in covered]
    matrix[np.ix_(usable, usable)] = -costs_of(scores, higher_wins=elastic.higher_wins)
    return np.asarray((matrix + matrix.T) / 2)

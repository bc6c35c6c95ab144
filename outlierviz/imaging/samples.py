"""From a photo to what the methods see: samples for testing, faces for the gallery."""

import hashlib
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from outlierviz.core.types import Eyes, Floats, Integers, Mask, Point, Size
from outlierviz.imaging.alignment import Alignment, TwoEyes
from outlierviz.imaging.geometry import (
    INNER_FACE,
    INNER_FACE_DROP,
    MAX_SHIFTS,
    CropTemplate,
    scale,
    shift_grid,
    to_photo,
    transform,
)
from outlierviz.imaging.opencv import serial_opencv

if TYPE_CHECKING:
    from outlierviz.imaging.mesh.warp import MeshWarp

LARGE_GALLERY_MB = 200
"""The size of each cache of galleries, or of what is made from them. It is 2,600 crops of AR's size.

Below it, the last result is still there while the next is made, and lends it all that has not changed. Above
it, the last goes first, since two would fill a laptop's memory.
"""


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright image, perhaps reduced by a whole factor.

    Parameters
    ----------
    pixels : (h, w) or (h, w, 3) array
        Grey or RGB, as float32 in [0, 1]. A photo that is only for display holds bytes.
    size : (int, int)
        The height and the width of the upright source image.
    reduction : int, optional
        How many source pixels one of `pixels` spans.
    origin : (float, float), optional
        Where the centre of `pixels[0, 0]` lies in the source image.
    """

    pixels: Floats
    size: Size
    reduction: int = 1
    origin: Point = (0.0, 0.0)

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes

    def inward(self, eyes: Eyes) -> Eyes:
        """Points of the source image, as points of `pixels`."""
        ox, oy = self.origin
        left, right = (((x - ox) / self.reduction, (y - oy) / self.reduction) for x, y in eyes)
        return left, right


@dataclass(frozen=True)
class Sample:
    """A test image, as a method receives it. Most methods need only its `crop`.

    Parameters
    ----------
    key : hashable
        Samples with equal keys are equal.
    image : (h, w) or (h, w, 3) float32 array
        The part of the photo around the face, without the detail that is too fine for the crop. With the
        mesh, it is already warped to the view.
    alignment : Alignment
        How `image` maps to the crop.
    seen : (H, W) array of bool, optional
        With the mesh, the pixels of the crop that the photo shows. The others hold a smooth blend of these.
    warp : MeshWarp, optional
        With the mesh, how the source image maps to the crop. ``warp.mesh.turn`` is the head's turn.
    parts : tuple of Sample, optional
        For a blend of methods whose crops differ, the sample of each. The other fields are those of one.
    """

    key: Hashable
    image: Floats = field(compare=False, repr=False)
    alignment: Alignment
    seen: Mask | None = field(default=None, compare=False, repr=False, kw_only=True)
    warp: "MeshWarp | None" = field(default=None, compare=False, repr=False, kw_only=True)
    parts: "tuple[Sample, ...]" = field(default=(), compare=False, repr=False, kw_only=True)

    def part(self, number: int) -> "Sample":
        """The sample for one method of a blend."""
        return self.parts[number] if self.parts else self

    @property
    def eyes(self) -> Eyes:
        """The eyes in `image`."""
        return self.alignment.eyes

    @property
    def template(self) -> CropTemplate:
        """The size of the crop, and where its eyes are."""
        return self.alignment.template

    @property
    def unseen(self) -> Mask | None:
        """The opposite of `seen`."""
        return None if self.seen is None else ~self.seen

    @cached_property
    def crop(self) -> Floats:
        """The aligned face, as float32 in [0, 1]: (H, W), or (H, W, 3) RGB for a colour template."""
        return self.alignment.crop(self.image)

    @cached_property
    def photo_corners(self) -> Floats | None:
        """(4, 2): the corners of the photo in the crop, if the crop reaches beyond them."""
        if self.warp:  # `seen` tells what the photo shows.
            return None
        height, width = self.image.shape[:2]
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
        reached = self.alignment.to_image(self.template.corners)
        if (reached >= corners[0] - 1).all() and (reached <= corners[2] + 1).all():  # A pixel is no border.
            return None
        return self.alignment.to_crop(corners)

    def shifted(self, move: Floats) -> Floats:
        """The crop after each eye has moved by its row of the (2, 2) `move`: (dx, dy) in crop pixels."""
        return self.alignment.crop(self.image, move)


@dataclass(frozen=True)
class Face:
    """One gallery image, aligned.

    Parameters
    ----------
    key : hashable
        Faces with equal keys have equal crops.
    person : str
    crop : (H, W) or (H, W, 3) float32 array
        Grey, or RGB for a colour template, in [0, 1].
    seen : (H, W) array of bool, optional
        With the mesh, the pixels of the crop that the photo shows.
    parts : tuple of Face, optional
        For a blend of methods whose crops differ, the face of each. The other fields are those of one.
    from_file : bool, optional
        Whether the photo is a file. Nothing is ever kept on disk of one that is only in memory.
    photo_corners : (4, 2) array, optional
        As `Sample.photo_corners`.
    """

    key: Hashable
    person: str
    crop: Floats = field(compare=False, repr=False)
    seen: Mask | None = field(default=None, compare=False, repr=False)
    parts: "tuple[Face, ...]" = field(default=(), compare=False, repr=False, kw_only=True)
    from_file: bool = field(default=False, compare=False, repr=False, kw_only=True)
    photo_corners: Floats | None = field(default=None, compare=False, repr=False, kw_only=True)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(repr((self.key, self.person)).encode()).digest()


@dataclass(frozen=True, eq=False)
class Gallery:
    """The faces that a method is fitted to.

    Parameters
    ----------
    faces : tuple of Face
        At least one, and all of one size.
    """

    faces: tuple[Face, ...]

    def __len__(self) -> int:
        return len(self.faces)

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(b"".join(face.digest for face in self.faces)).digest()

    @property
    def nbytes(self) -> int:
        parts = self.faces[0].parts or self.faces[:1]
        return len(self) * sum(
            each.crop.nbytes + (0 if each.seen is None else each.seen.size) for each in parts
        )

    @property
    def masked(self) -> bool:
        """Whether its faces say which of their pixels are seen."""
        return self.faces[0].seen is not None

    @property
    def size(self) -> Size:
        """The height and the width of the crops."""
        height, width = self.faces[0].crop.shape[:2]
        return height, width

    @cached_property
    def people(self) -> dict[str, tuple[int, ...]]:
        """Each person's indices into `faces`, in order of first appearance."""
        people: dict[str, list[int]] = {}
        for index, face in enumerate(self.faces):
            people.setdefault(face.person, []).append(index)
        return {person: tuple(indices) for person, indices in people.items()}

    @cached_property
    def owners(self) -> Integers:
        """Each face's index into `people`."""
        numbers = {person: number for number, person in enumerate(self.people)}
        return np.array([numbers[face.person] for face in self.faces])

    def part(self, number: int) -> "Gallery":
        """The gallery for one method of a blend."""
        if not self.faces[0].parts:
            return self
        return Gallery(tuple(replace(face.parts[number], person=face.person) for face in self.faces))

    def of(self, person: str) -> "Gallery":
        """One person's faces."""
        own = self.people[person]
        return self if len(own) == len(self.faces) else Gallery(tuple([self.faces[index] for index in own]))


def invented_border(size: Size, crops: Iterable[Sample | Face]) -> Mask | None:
    """(H, W): the pixels that lie outside its photo in any of these crops of one size. None if none do.

    A crop continues the photo's edge there. Methods compare those pixels, but they show nothing of anyone.
    """
    border = np.zeros(size, bool)
    for crop in crops:
        if crop.photo_corners is not None:
            inside = np.zeros(size, np.uint8)
            cv2.fillConvexPoly(inside, np.rint(crop.photo_corners).astype(np.int32), 1)
            border |= inside == 0
    return border if border.any() else None


@lru_cache(maxsize=32)
def _reach(template: CropTemplate) -> Floats:
    """The corners (4, 2), in crop coordinates, of a box that holds every shifted crop."""
    moves, _ = shift_grid((MAX_SHIFTS, MAX_SHIFTS))
    corners = transform(to_photo(template, template.eyes, moves), template.corners).reshape(-1, 2)
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def surroundings(shape: tuple[int, ...], eyes: Eyes, template: CropTemplate) -> tuple[slice, slice]:
    """The rows and columns of an image that any shifted crop may read, with room for the low-pass."""
    if shape[0] * shape[1] <= 2 * template.size[0] * template.size[1]:  # Too small to be worth cutting.
        return slice(0, shape[0]), slice(0, shape[1])
    corners = transform(to_photo(template, eyes), _reach(template))
    margin = 2 + 2 * scale(template, eyes)
    (left, top), (right, bottom) = corners.min(axis=0) - margin, corners.max(axis=0) + margin

    def span(start: float, stop: float, length: int) -> slice:
        first = min(max(0, int(start)), length - 1)
        return slice(first, min(max(first + 1, int(stop) + 2), length))

    return span(top, bottom, shape[0]), span(left, right, shape[1])


def _inner_face_alone(image: Floats, eyes: Eyes) -> Floats:
    """The image with everything outside an oval on the face faded to the mean of what is inside it."""
    left, right = (complex(*eye) for eye in eyes)
    rows, columns = np.indices(image.shape[:2])
    place = (columns + 1j * rows - (left + right) / 2) / (right - left) - 1j * INNER_FACE_DROP
    radius = 2 * np.hypot(place.imag / INNER_FACE[0], place.real / INNER_FACE[1])
    weight = ((1.25 - radius) / 0.2).clip(0, 1).reshape(radius.shape + (1,) * (image.ndim - 2))
    mean = (image * weight).sum(axis=(0, 1)) / max(weight.sum(), 1e-9)
    return np.asarray(mean + weight * (image - mean), np.float32)


def cut(image: Floats, eyes: Eyes, template: CropTemplate, *, key: Hashable) -> Sample:
    """Make the sample for one face. Detail that is too fine for the crop is blurred, so that none aliases.

    Parameters
    ----------
    image : (h, w) or (h, w, 3) float32 array
    eyes : ((float, float), (float, float))
        The eyes in the image, in the template's order.
    template : CropTemplate
    key : hashable
        Stands for all the other arguments in caches.

    Returns
    -------
    Sample
    """
    template = template.framed
    rows, columns = surroundings(image.shape, eyes, template)
    region = np.array(image[rows, columns], np.float32, order="C")
    if (factor := scale(template, eyes)) > 1.05:
        sigma = 0.5 * math.sqrt(factor**2 - 1)
        with serial_opencv:
            cv2.GaussianBlur(region, (0, 0), sigma, region, borderType=cv2.BORDER_REPLICATE)
    left, right = ((x - columns.start, y - rows.start) for x, y in eyes)
    if template.face_only:
        region = _inner_face_alone(region, (left, right))
    return Sample(key, region, TwoEyes((left, right), template))

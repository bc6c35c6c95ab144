"""What covers the face in an image: what is found in the picture, and what the program has drawn on it."""

import math
from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.types import Eyes, Floats, Integers, Mask, Point
from outlierviz.data import faces
from outlierviz.data.crowd import crowd, frontal_views, person_shown
from outlierviz.data.dataset import Entry
from outlierviz.imaging.covers.finder import VIEW_SIZE, BareFaces, find_hidden
from outlierviz.imaging.degrade.apply import Layer, degrade
from outlierviz.imaging.degrade.kinds import BLOCKS, COVERS, Degradation
from outlierviz.imaging.degrade.painting import Painting
from outlierviz.imaging.geometry import CropTemplate, scale, to_photo, transform
from outlierviz.imaging.mesh.fit import FaceMesh
from outlierviz.imaging.mesh.views import turned, view_points
from outlierviz.imaging.regions import (
    BACKGROUND,
    CHEEKS,
    EYES,
    MOUTH,
    NOSE,
    REGIONS,
    region_map,
    view_region_map,
)
from outlierviz.imaging.samples import Sample

FOUND_NAME = "cover"
"""The finder does not tell a mask from a scarf or a book."""

_HIDDEN_SHARE = 0.4  # A region is named as hidden from this share. One lens hides nearly half of the eyes.
_FEATURES = EYES, NOSE, CHEEKS, MOUTH
_DARK = 0.25  # Of the face's own highlights, so that dark skin is no shadow.
_SHADOWED_SHARE = (
    0.35  # No face of London, however dark, passes 0.3; under Yale B's hard lights most pass 0.4.
)
_GRID = 256  # The most pixels along a side of a stencil.
_MARGIN = 0.75  # How far a method's own crop may reach beyond the data's, in eye distances.


@dataclass(frozen=True, eq=False)
class _Stencil:
    """Hidden pixels, on an upright grid that lies over the source image."""

    hidden: Floats
    """1 where the face is hidden, and 0 elsewhere."""
    origin: Point
    pitch: float

    def in_crop(self, sample: Sample, eyes: Eyes) -> Mask:
        """The stencil in a crop of the image, whose face has these eyes."""
        if sample.warp:
            return sample.warp.sampled(self.hidden, self.origin, self.pitch) > 0.5
        # A sample's image is a part of the photo, perhaps reduced. Its eyes tell which part.
        step = math.dist(*eyes) / math.dist(*sample.eyes) / self.pitch
        x, y = (np.subtract(eyes[0], self.origin) / self.pitch - step * np.array(sample.eyes[0])).tolist()
        matrix = np.array([(step, 0, x), (0, step, y)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        on_image = cv2.warpAffine(self.hidden, matrix, sample.image.shape[1::-1], flags=flags)
        return sample.alignment.crop(np.asarray(on_image, np.float32)) > 0.5


@dataclass(frozen=True, eq=False)
class Cover:
    """What hides part of a face. It is false if nothing does, or if that cannot be told."""

    name: str = ""
    """Such as "scarf" or "paint" for what the program drew, and "cover" for what was found."""
    regions: tuple[str, ...] = ()
    """The regions that it hides, as `REGIONS` spells them. A small cover may hide none."""
    outlines: tuple[Floats, ...] = field(default=(), repr=False)
    """Of what was found: polygons, each (k, 2), in the source image."""
    stencils: tuple[_Stencil, ...] = field(default=(), repr=False)
    eyes: Eyes | None = field(default=None, repr=False)
    """Those of the entry, by which its samples are cut."""

    def __bool__(self) -> bool:
        return bool(self.stencils)

    @property
    def words(self) -> str:
        """Such as "the scarf" or "a cover over the mouth". Empty if it hides no region."""
        if not self.regions:
            return ""
        if self.name != FOUND_NAME:
            return f"the {self.name}"
        places = [word for region, word in ((EYES, "eyes"), (MOUTH, "mouth")) if region in self.regions]
        return f"a cover over the {' and '.join(places or [NOSE])}"

    def mask_in(self, sample: Sample) -> Mask:
        """(H, W): the hidden pixels in the crop of any sample of the entry."""
        mask = np.zeros(sample.template.size, bool)
        if self.eyes:
            for stencil in self.stencils:
                mask |= stencil.in_crop(sample, self.eyes)
        return mask


NO_COVER = Cover()


def cover_of(entry: Entry, template: CropTemplate, layers: tuple[Layer, ...] = (), seed: int = 0) -> Cover:
    """All that covers the entry's face, once it is degraded. Both halves of the work are cached.

    The template only says how the layers are laid out, so every method has the same cover. Raises UserError
    if the image cannot be decoded.
    """
    return with_drawn(found_cover(entry, template, layers, seed), entry, template, layers, seed)


def found_cover(entry: Entry, template: CropTemplate, layers: tuple[Layer, ...] = (), seed: int = 0) -> Cover:
    """The cover that the picture itself shows. Finding it takes a mesh.

    What the built-in layers hide is known, and blur hides nothing, so the photo is searched without them.
    Only what a user's own degradation does has to be looked at.
    """
    if any(isinstance(layer, Degradation) and layer.custom for layer in layers):
        return _found(entry, template.layout or template, layers, seed)
    return _found(entry, CropTemplate.standard(), (), 0)


def with_drawn(
    found: Cover, entry: Entry, template: CropTemplate, layers: tuple[Layer, ...], seed: int
) -> Cover:
    """A cover that was found in the entry's photo, together with what the layers hide. This is quick."""
    anchor, hiding = entry.anchor or entry.eyes, tuple(filter(_drawn_name, layers))
    drawn = NO_COVER
    if anchor and hiding:
        drawn = _drawn(anchor, template.layout or template, hiding, faces.seed_for(entry, seed))
    if not (found and drawn):
        return replace(found or drawn, eyes=entry.eyes)
    return Cover(
        name="covers",
        regions=tuple(region for region in REGIONS if region in found.regions + drawn.regions),
        outlines=found.outlines,
        stencils=found.stencils + drawn.stencils,
        eyes=entry.eyes,
    )


def in_deep_shadow(
    entry: Entry, template: CropTemplate, layers: tuple[Layer, ...] = (), seed: int = 0
) -> bool:
    """Whether much of the face is far darker than the rest. Methods take such a shadow for a feature."""
    small = replace(CropTemplate.standard(VIEW_SIZE), layout=template.layout or template)
    features = np.isin(region_map(small.size, small.eyes), [REGIONS.index(name) for name in _FEATURES])
    levels = faces.sample(entry, small, layers, seed).crop[features]
    return bool((levels < _DARK * np.quantile(levels, 0.95)).mean() > _SHADOWED_SHARE)


def view_template(layout: CropTemplate) -> CropTemplate:
    """The template of the frontal view in which covers are found."""
    return turned(replace(CropTemplate.standard(VIEW_SIZE), colour=True, layout=layout), 0)


@cache
def _bare_faces() -> BareFaces:
    return BareFaces.of(frontal_views())


@cached(results=1024)  # Most are bare, and the others hold 16 kB.
def _found(entry: Entry, layout: CropTemplate, layers: tuple[Layer, ...], seed: int) -> Cover:
    if entry.eyes is None:
        return NO_COVER
    mesh = faces.mesh(entry, layout, layers, seed)
    view = faces.warped(entry, view_template(layout), layers, seed, mesh)
    assert view.warp is not None and view.seen is not None
    person = person_shown(entry)
    members = np.array([member.person != person for member in crowd()])
    hidden = find_hidden(view.crop, view.seen, mesh, _bare_faces(), members)
    if hidden is None or _is_profile(entry):
        return NO_COVER
    named = {feature.region for feature in hidden.features}
    named.update(_hidden_regions(view_region_map(VIEW_SIZE, VIEW_SIZE, 0), hidden.pixels))
    outlines = _outlines(hidden.pixels, view.warp.mesh, entry.eyes)
    if not outlines:
        return NO_COVER
    regions = tuple(region for region in REGIONS if region in named)
    return Cover(FOUND_NAME, regions, outlines, (_filled(outlines),), entry.eyes)


def _is_profile(entry: Entry) -> bool:
    """Whether the tip of the nose lies beyond an eye. A mesh often takes such a turn for a smaller one."""
    points = faces.five_points(entry)
    if points is None:
        return False
    left, right, nose = points[:3]
    across = right - left
    return not 0 < (nose - left) @ across < across @ across


def _outlines(pixels: Mask, mesh: FaceMesh, eyes: Eyes) -> tuple[Floats, ...]:
    """For each part of a cover in the frontal view, the convex hull of the mesh's points under it.

    The view leaves out the rim of the face. A cover that reaches the view's edge is taken to go on to it.
    """
    grown = cv2.dilate(pixels.view(np.uint8), np.ones((3, 3), np.uint8))
    count, parts = cv2.connectedComponents(grown)
    height, width = VIEW_SIZE
    x, y = np.rint(view_points(VIEW_SIZE, 0)[:, :2]).astype(int).T
    part_of_point = parts[y.clip(0, height - 1), x.clip(0, width - 1)]
    # A mesh falls short of a chin that it cannot see, so the chin of an average face is taken in too.
    average, on_chin = FaceMesh.by_eyes(eyes), y >= height
    outlines = []
    for part in range(1, count):
        under = part_of_point == part
        points = np.concatenate([mesh.points[under, :2], average.points[under & on_chin, :2]])
        if len(points) > 2:
            outlines.append(np.asarray(cv2.convexHull(points.astype(np.float32)), float)[:, 0])
    return tuple(outlines)


def _filled(outlines: tuple[Floats, ...]) -> _Stencil:
    side = 64  # The outlines are no finer than the view in which they were found.
    corners = np.concatenate(outlines)
    pitch = float(np.ptp(corners, axis=0).max()) / (side - 3)
    left, top = (corners.min(axis=0) - pitch).tolist()
    hidden = np.zeros((side, side), np.float32)
    for outline in outlines:
        cv2.fillConvexPoly(hidden, np.rint((outline - (left, top)) / pitch).astype(np.int32), 1)
    return _Stencil(hidden, (left, top), pitch)


def _drawn_name(layer: Layer) -> str:
    """A word for what a layer draws over the face; empty if it draws nothing."""
    if isinstance(layer, Painting):
        return "paint"
    if layer.kind in COVERS:
        return layer.kind
    return "block" if layer.kind in BLOCKS else ""


@cached(results=8)
def _drawn(anchor: Eyes, layout: CropTemplate, layers: tuple[Layer, ...], seed: int) -> Cover:
    corners = transform(to_photo(layout, anchor), layout.corners)
    margin = _MARGIN * math.dist(*anchor)
    origin, extent = corners.min(axis=0) - margin, np.ptp(corners, axis=0) + 2 * margin
    pitch = max(scale(layout, anchor), float(extent.max()) / _GRID)
    width, height = np.ceil(extent / pitch).astype(int).tolist()
    left_eye, right_eye = ((x, y) for x, y in ((np.array(anchor) - origin) / pitch).round(2).tolist())

    # A cover turns a black and a white picture to the same grey.
    black, white = (
        degrade(np.full((height, width), level, np.float32), (left_eye, right_eye), layout, layers, seed=seed)
        for level in (0, 1)
    )
    hidden = 1 - (white - black)
    if hidden.max() <= 0.5:
        return NO_COVER
    names = set(map(_drawn_name, layers))
    return Cover(
        name=names.pop() if len(names) == 1 else "covers",
        regions=_hidden_regions(region_map((height, width), (left_eye, right_eye)), hidden > 0.5),
        stencils=(_Stencil(hidden, (origin[0], origin[1]), pitch),),
    )


def _hidden_regions(numbers: Integers, hidden: Mask) -> tuple[str, ...]:
    """The regions of the face of which much is hidden. `numbers` are each pixel's index into `REGIONS`."""
    areas = np.bincount(numbers.ravel(), minlength=len(REGIONS))
    hidden_areas = np.bincount(numbers[hidden], minlength=len(REGIONS))
    return tuple(
        region
        for region, area, hidden_area in zip(REGIONS, areas, hidden_areas, strict=True)
        if region != BACKGROUND and hidden_area > _HIDDEN_SHARE * area
    )

"""From an entry to its pixels. The window and the batch both come through here."""

import zlib
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.cache import kept_array
from outlierviz.data.dataset import NOMINAL, Entry
from outlierviz.data.duplicates import note_thumbnail
from outlierviz.data.eyes.detect import detections_in
from outlierviz.data.images import ImageFile, PixelFormat, PixelSource
from outlierviz.imaging.covers.removal import face_without, sample_without
from outlierviz.imaging.degrade.apply import Layer, degrade
from outlierviz.imaging.eyes.detector import close_up
from outlierviz.imaging.eyes.networks import Pyramid
from outlierviz.imaging.geometry import CropTemplate, coarsest_reduction
from outlierviz.imaging.landmarks import cut_by_landmarks, fitted_eyes
from outlierviz.imaging.mesh.fit import FaceMesh, SearchArea, fit_face
from outlierviz.imaging.samples import Face, Photo, Sample, cut

if TYPE_CHECKING:
    from outlierviz.imaging.mesh.warp import MeshWarp

SMALL = 2**20
"""Photos of up to this many pixels are always decoded whole."""


@cached(results=16, megabytes=64)
def _decoded(source: PixelSource, reduction: int, pixel_format: PixelFormat) -> Photo:
    decoded = source.read(reduction, pixel_format)
    if pixel_format != "display" and isinstance(source, ImageFile):
        note_thumbnail(source, decoded.pixels)
    return decoded


@cached(results=4, megabytes=64)
def _degraded(
    source: PixelSource,
    reduction: int,
    pixel_format: PixelFormat,
    anchor: Eyes,
    layout: CropTemplate,
    layers: tuple[Layer, ...],
    seed: int,
) -> Photo:
    clean = _decoded(source, reduction, pixel_format)
    return replace(clean, pixels=degrade(clean.pixels, clean.inward(anchor), layout, layers, seed=seed))


def _draw(entry: Entry) -> str:
    """What seeds an image's degradation: its path in a folder per person, however it was in fact opened."""
    return f"{entry.person}/{entry.path.name}" if entry.person else entry.path.name


def seed_for(entry: Entry, seed: int) -> int:
    """The seed of this image's own degradation."""
    return zlib.crc32(_draw(entry).encode(errors="replace"), seed)


def photo(
    entry: Entry,
    reduction: int,
    template: CropTemplate,
    layers: tuple[Layer, ...] = (),
    seed: int = 0,
    *,
    display: bool = False,
) -> Photo:
    """The whole picture, degraded around the eyes as they were loaded.

    It is grey or RGB as the template says. For `display` it holds bytes, in colour if the picture has any.
    """
    if entry.problem:
        raise UserError(f"{entry.name}: {entry.problem}")
    pixel_format: PixelFormat = "display" if display else "colour" if template.colour else "grey"
    anchor = entry.anchor or entry.eyes
    if not layers or anchor is None:
        return _decoded(entry.pixels, reduction, pixel_format)
    seed = seed_for(entry, seed)
    return _degraded(entry.pixels, reduction, pixel_format, anchor, template.layout or template, layers, seed)


def _reduction(entry: Entry, eyes: Eyes, template: CropTemplate) -> int:
    """A photo is halved until it is small, or as coarse as the crop allows."""
    reduction, coarsest = 1, coarsest_reduction(template, eyes)
    while entry.size[0] * entry.size[1] > SMALL * reduction**2 and reduction < coarsest:
        reduction *= 2
    return reduction


def _key(entry: Entry, template: CropTemplate, damage: Hashable = None) -> Hashable:
    return entry.pixels.key, entry.eyes, template, damage


def _eyes(entry: Entry) -> Eyes:
    if entry.eyes is None:
        raise UserError(f"{entry.name}: {entry.problem or 'no face was found, so its eyes must be placed.'}")
    return entry.eyes


def _damage(entry: Entry, layers: tuple[Layer, ...], seed: int) -> Hashable:
    return (_draw(entry), entry.anchor or entry.eyes, layers, seed) if layers else None


class _MeshSearch:
    """The fit of one mesh. Its key holds only the rounded place of the eyes, so a drag seldom refits."""

    def __init__(self, entry: Entry, layout: CropTemplate, layers: tuple[Layer, ...], seed: int) -> None:
        self.entry, self.layout, self.layers, self.seed = entry, layout, layers, seed
        self.area = SearchArea.around(_eyes(entry))
        self.key = entry.pixels.key, self.area, layers and (layout, _damage(entry, layers, seed))

    def values(self) -> Floats:
        """The points in the source image, flattened, and then the presence."""
        reduction = _reduction(self.entry, ((0, 0), (self.area.unit, 0)), CropTemplate.standard())
        whole = photo(self.entry, reduction, self.layout, self.layers, self.seed)
        centre, _ = whole.inward((self.area.centre, self.area.centre))
        found = fit_face(whole.pixels, SearchArea(centre, self.area.unit / whole.reduction, self.area.angle))
        return np.append(found.points * whole.reduction + (*whole.origin, 0), found.presence)


@cached(results=10_000)  # 11 kB each. A batch needs every mesh twice: to choose the views, and to warp.
def _fitted(search: _MeshSearch) -> FaceMesh:
    values = (
        search.values() if search.layers else kept_array(search.entry, "-mesh", search.area, search.values)
    )
    return FaceMesh(values[:-1].reshape(-1, 3).astype(float), float(values[-1]))


def mesh(entry: Entry, template: CropTemplate, layers: tuple[Layer, ...] = (), seed: int = 0) -> FaceMesh:
    """The mesh of the entry's face, fitted to the photo as it is degraded, before its eyes correct it."""
    if entry.tracked_mesh and not layers and entry.tracked_mesh.suits(_eyes(entry)):
        found = entry.tracked_mesh
    else:
        search = _MeshSearch(entry, replace(template.layout or template, colour=False), layers, seed)
        found = _fitted(search)
    return found if found.fitted and found.suits(_eyes(entry)) else FaceMesh.by_eyes(_eyes(entry))


@cached(results=16)
def warp_of(entry: Entry, template: CropTemplate, by: FaceMesh) -> "MeshWarp":
    """How a mesh, once the entry's eyes have corrected it, takes the source image to a turned template."""
    from outlierviz.imaging.mesh.warp import MeshWarp  # Late, because numba is slow to import.

    eyes = _eyes(entry)  # Nominal ones say nothing of this face, and correct nothing.
    return MeshWarp(eyes, template, by if entry.source == NOMINAL else by.held_by(eyes))


@cached(results=16)
def warped(
    entry: Entry, template: CropTemplate, layers: tuple[Layer, ...], seed: int, by: FaceMesh
) -> Sample:
    """The entry as a test image, warped by a mesh to the view of a turned template."""
    if template.without:
        return sample_without(warped(entry, template.whole, layers, seed, by), template.without, template)
    eyes, warp = _eyes(entry), warp_of(entry, template, by)
    key = _key(entry, template, (_damage(entry, layers, seed), by.key, entry.source == NOMINAL))
    whole = photo(entry, _reduction(entry, eyes, template), template, layers, seed)
    image, seen = warp.warped(whole.pixels, whole.origin, whole.reduction)
    return Sample(key, image, warp.shifter, seen=seen, warp=warp)


def five_points(entry: Entry, degraded: Photo | None = None) -> Floats | None:
    """The detector's points on the entry's face; None if it sees no face that has the entry's eyes.

    Eyes that someone gave take the place of the detector's, so that dragging one moves a network's crop.
    """
    eyes = _eyes(entry)
    found = next((each for each in detections_in(entry) if each.has_eyes(eyes)), None)
    if found and degraded:  # What a cover hides must not help to align the face.
        square = found.reduced(degraded.reduction, degraded.origin).square
        found = close_up(Pyramid(degraded.pixels), square)
        found = found and found.enlarged(degraded.reduction, degraded.origin)
    if found is None or not found.has_eyes(eyes):
        return None
    return np.concatenate([eyes, found.points[2:]]) if entry.given else found.points


@cached(results=16)
def sample(entry: Entry, template: CropTemplate, layers: tuple[Layer, ...], seed: int) -> Sample:
    """The entry as a test image. Raises UserError if it cannot be decoded or has no eyes."""
    if template.parts:
        parts = tuple(sample(entry, part, layers, seed) for part in template.parts)
        return replace(parts[template.shown], key=tuple(part.key for part in parts), parts=parts)
    if template.without:
        return sample_without(sample(entry, template.whole, layers, seed), template.without, template)
    if template.turn is not None:
        return warped(entry, template, layers, seed, mesh(entry, template, layers, seed))
    eyes = _eyes(entry)
    key = _key(entry, template, _damage(entry, layers, seed))
    points = five_points(entry) if template.landmarks else None
    crop_eyes = eyes if points is None else fitted_eyes(points, template)
    whole = photo(entry, _reduction(entry, crop_eyes, template), template, layers, seed)
    if points is not None and layers:
        points = five_points(entry, whole)
    if points is not None:
        return cut_by_landmarks(whole, eyes, points, template, (key, entry.given))
    return cut(whole.pixels, whole.inward(eyes), template, key=key)


def is_kept_on_disk(entry: Entry) -> bool:
    """Whether its `face` is. A large photo is slow to decode, but in memory while its eyes are moved."""
    return entry.size[0] * entry.size[1] > 2 * SMALL and entry.eyes is not None and entry.anchor is None


@cached(results=64)
def face(entry: Entry, template: CropTemplate) -> Face:
    """The entry as a gallery image."""
    if template.parts:
        parts = tuple(face(entry, part) for part in template.parts)
        return replace(parts[template.shown], key=tuple(part.key for part in parts), parts=parts)
    if template.without:
        return face_without(face(entry, template.whole), template.without, template)

    def values() -> Floats:
        made = sample(entry, template, (), 0)
        return np.concatenate([part.ravel() for part in (made.crop, made.seen) if part is not None])

    view = "" if template.turn is None else f"{template.turn:+d}"
    framing = "-face" if template.face_only else ""
    recipe = entry.eyes, template, bool(view or template.landmarks) and entry.source
    if is_kept_on_disk(entry):
        flat = kept_array(entry, f"-{'x'.join(map(str, template.shape))}{view}{framing}", recipe, values)
        crop, shown = np.split(flat, [np.prod(template.shape)])
        crop, seen = crop.reshape(template.shape).copy(), shown.reshape(template.size) > 0 if view else None
        photo_corners = None  # A crop seldom leaves so large a photo.
    else:
        made = sample(entry, template, (), 0)
        crop, seen, photo_corners = made.crop, made.seen, made.photo_corners
    return Face(
        _key(entry, template, recipe[2] or None),
        entry.person or entry.name,
        crop,
        seen,
        from_file=not entry.array,
        photo_corners=photo_corners,
    )

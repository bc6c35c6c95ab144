"""Warping a face to a view, triangle by triangle, and telling which of the view's pixels the photo shows."""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.types import Floats, Mask, Point, Size
from outlierviz.imaging.alignment import Alignment, Patch, TwoEyes
from outlierviz.imaging.geometry import filled
from outlierviz.imaging.mesh.fit import FaceMesh, mean_shape, triangle_areas
from outlierviz.imaging.mesh.raster import Raster
from outlierviz.imaging.mesh.views import pixels_per_unit, view_points
from outlierviz.imaging.opencv import serial_opencv

MARGIN = 6
"""Pixels that are warped beyond each side of the crop, for its shifts to read."""

_CROP = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
_SQUEEZED = 0.25  # Skin that has less than this share of its area in the view is seen too nearly edge on.
_BEHIND = 0.2  # Skin that lies this many eye distances behind other skin is hidden by it.
_DEPTH_GRID = 80  # The side of the depth map. It only finds what the nose or a cheek hides, so it is coarse.
_PATCH_GRID = 200  # The side of a picture that is laid back on the photo: about as fine as a crop.


def _areas(points: Floats) -> Floats:
    """Around each point, the sum of its `triangle_areas`."""
    return np.bincount(mean_shape().triangles.ravel(), np.repeat(triangle_areas(points), 3)).astype(float)


@lru_cache(maxsize=8)
def _view(size: Size, turn: int) -> tuple[Raster, Floats, Floats]:
    """The view with its margin; and the points' areas in it and from the front, in eye distances."""
    points = view_points(size, turn)
    raster = Raster.of(points + np.array([MARGIN, MARGIN, 0]), (size[0] + 2 * MARGIN, size[1] + 2 * MARGIN))
    return raster, _areas(points / pixels_per_unit(size)), _areas(mean_shape().points)


def _carried(points: Floats, source: Floats, target: Floats) -> Floats:
    """Where (k, 2) points that lie on one mesh lie on another. Beyond the mesh they follow its rim."""
    inside, within = _through_triangles(points, source, target)
    return np.asarray(np.where(inside[:, None], within, _along_the_rim(points, source, target)))


def _through_triangles(points: Floats, source: Floats, target: Floats) -> tuple[Mask, Floats]:
    """Which points lie in a triangle of the source, and their places in the target by the nearest such."""
    triangles = mean_shape().triangles
    # As complex numbers, for which the imaginary part of conj(u)·v is the cross product.
    first, second, third = (source[triangles[:, corner], :2] @ (1, 1j) for corner in range(3))
    offsets, one, other = (points @ (1, 1j))[:, None] - first, second - first, third - first
    with np.errstate(divide="ignore", invalid="ignore"):
        area = (one.conj() * other).imag
        b, c = (offsets.conj() * other).imag / area, (one.conj() * offsets).imag / area
        barycentric = np.stack([1 - b - c, b, c], axis=2)
        in_triangle = barycentric.min(axis=2) > -1e-9
        depths = np.where(in_triangle, (barycentric * source[triangles, 2]).sum(axis=2), np.inf)
    nearest, every = depths.argmin(axis=1), np.arange(len(points))
    places = np.einsum("kc,kci->ki", barycentric[every, nearest], target[triangles[nearest], :2])
    return np.isfinite(depths[every, nearest]), places


def _along_the_rim(points: Floats, source: Floats, target: Floats) -> Floats:
    """The affine map that fits the meshes best, corrected by its error at the nearest of their points."""
    affine = np.linalg.lstsq(np.column_stack([source[:, :2], np.ones(len(source))]), target[:, :2])[0]
    misfit = target[:, :2] - source[:, :2] @ affine[:2] - affine[2]
    # The weights fall so steeply that only the nearest few points count.
    weights = 1 / (np.square(points[:, None] - source[:, :2]).sum(axis=2) + 1e-6) ** 3
    return np.asarray(points @ affine[:2] + affine[2] + weights / weights.sum(axis=1, keepdims=True) @ misfit)


@dataclass(frozen=True)
class MeshWarp(Alignment):
    """The alignment that lays a face's mesh on the view of a turned template.

    Parameters
    ----------
    eyes : ((float, float), (float, float))
    template : CropTemplate
        Its `turn` names the view.
    mesh : FaceMesh
        In the image's pixels.
    """

    mesh: FaceMesh = field(repr=False)

    @property
    def _turn(self) -> int:
        return self.template.turn or 0

    @property
    def shifter(self) -> TwoEyes:
        """How the crop, and each of its shifts, is cut from what `warped` gives."""
        left, right = ((x + MARGIN, y + MARGIN) for x, y in self.template.eyes)
        return TwoEyes((left, right), self.template)

    @cached_property
    def _traced(self) -> tuple[Floats, Floats, Mask]:
        """For each pixel of the view: its x and its y in the image, and whether it faces the camera there."""
        raster, in_view, frontal = _view(self.template.size, self._turn)
        points, unit = self.mesh.points, self.mesh.pose.scale
        facing = (_areas(points / unit) - _SQUEEZED * abs(in_view)) / frontal
        x, y, depth, facing = raster.spread(np.column_stack([points, facing]))
        corner, zoom = points.min(axis=0), (_DEPTH_GRID - 1) / np.ptp(points[:, :2], axis=0).max()
        front = Raster.of((points - corner) * (zoom, zoom, 1), (_DEPTH_GRID, _DEPTH_GRID)).depths
        (left, top, nearest), zoom = corner.tolist(), float(zoom)
        in_front = cv2.remap(front, (x - left) * zoom, (y - top) * zoom, cv2.INTER_NEAREST)
        return x, y, raster.inside & (facing > 0) & (depth - nearest <= in_front + _BEHIND * unit)

    def warped(self, image: Floats, origin: Point = (0, 0), reduction: int = 1) -> tuple[Floats, Mask]:
        """The view with its `MARGIN`, and which pixels of the crop within it the image shows.

        The image may be a reduced one, whose first pixel lies at `origin`.
        """
        (height, width), points = image.shape[:2], (self.mesh.points[:, :2] - origin) / reduction
        factor = self.mesh.pose.scale / reduction / pixels_per_unit(self.template.size)
        sigma = 0.4 * math.sqrt(max(factor**2 - 1, 0))
        reach, last = 2 + 4 * sigma, (width - 1, height - 1)
        left, top = (points.min(axis=0) - reach).clip(0, last).astype(int).tolist()
        right, bottom = (points.max(axis=0) + reach).clip(0, last).astype(int).tolist()
        region = np.array(image[top : bottom + 1, left : right + 1], np.float32)
        with serial_opencv:
            x, y = self._places(origin, reduction)
            seen = self._traced[2] & (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)
            if sigma > 0.15:  # Detail that is too fine for the crop would alias.
                cv2.GaussianBlur(region, (0, 0), sigma, region, borderType=cv2.BORDER_REPLICATE)
            view = cv2.remap(region, x - left, y - top, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            return filled(np.asarray(view), seen), seen[_CROP].copy()

    def _places(self, origin: Point, pitch: float) -> tuple[Floats, Floats]:
        x, y, _ = self._traced
        return (x - float(origin[0])) / pitch, (y - float(origin[1])) / pitch

    def sampled(self, plane: Floats, origin: Point, pitch: float) -> Floats:
        """(H, W): a plane's values at the crop's pixels. Its grid has this origin and pitch in the image."""
        x, y = self._places(origin, pitch)
        return np.asarray(
            cv2.remap(plane, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)[_CROP], np.float32
        )

    def crop(self, image: Floats, move: Floats | None = None) -> Floats:
        return self.shifter.crop(self.warped(image)[0], move)

    def laid_on_image(self, values: NDArray[Any]) -> Patch:
        points, size = self.mesh.points, self.template.size
        corner, pitch = points.min(axis=0), np.ptp(points[:, :2], axis=0).max() / (_PATCH_GRID - 1)
        raster = Raster.of((points - corner) / pitch, (_PATCH_GRID, _PATCH_GRID))
        zoom = np.divide(values.shape[:2], size)[::-1]
        x, y = raster.spread((view_points(size, self._turn)[:, :2] + 0.5) * zoom - 0.5)
        x[~raster.inside] = -9  # Well outside the values, so these pixels stay clear.
        with serial_opencv:
            carried = np.asarray(cv2.remap(values, x, y, cv2.INTER_NEAREST))
        return Patch(carried, np.array([(pitch, 0, corner[0]), (0, pitch, corner[1])]))

    def to_image(self, points: Floats) -> Floats:
        return _carried(points, view_points(self.template.size, self._turn), self.mesh.points)

    def to_crop(self, points: Floats) -> Floats:
        return _carried(points, self.mesh.points, view_points(self.template.size, self._turn))

"""The named regions of a face in its crop, placed by the eyes."""

from functools import lru_cache

import numpy as np

from outlierviz.core.types import Eyes, Floats, Integers, Mask, Size
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import mean_shape
from outlierviz.imaging.mesh.views import view_points

EYES, BROWS, NOSE, CHEEKS, MOUTH, BACKGROUND = REGIONS = (
    "eyes",
    "brows and forehead",
    "nose",
    "cheeks",
    "mouth and chin",
    "hair and background",
)


@lru_cache(maxsize=16)
def region_map(size: Size, eyes: Eyes, crop: Size | None = None) -> Integers:
    """Say to which region each pixel of a crop belongs.

    The regions are those of an average face. They are not fitted to this one.

    Parameters
    ----------
    size : (int, int)
        The height and the width of the map.
    eyes : ((float, float), (float, float))
        Where the eyes are in the crop, the one on its left first.
    crop : (int, int), optional
        The crop's size, if the map covers it at another resolution.

    Returns
    -------
    (h, w) uint8 array
        Indices into `REGIONS`. The array is shared, and read-only.

    Examples
    --------
    >>> REGIONS[region_map((160, 120), ((33, 60), (87, 60)))[60, 33]]
    'eyes'
    """
    y, x = (
        (np.arange(side) + 0.5) * whole / side - 0.5 for side, whole in zip(size, crop or size, strict=True)
    )
    left, right = (complex(*eye) for eye in eyes)
    # Across and down from between the eyes, in units of the distance between them.
    place = (x + 1j * y[:, None] - (left + right) / 2) / (right - left)
    across, down = abs(place.real), place.imag
    return _regions(across, down, outside=across**2.4 + (abs(down - 0.42) / 1.36) ** 2.4 > 1)


@lru_cache(maxsize=16)
def view_region_map(size: Size, crop: Size, turn: int) -> Integers:
    """`region_map` for a crop that is warped by the mesh. The regions turn with the view."""
    from outlierviz.imaging.mesh.raster import Raster  # Late, because numba is slow to import.

    zoom = np.array([size[1] / crop[1], size[0] / crop[0], 1])
    raster = Raster.of((view_points(crop, turn) + 0.5) * zoom - 0.5, size)
    across, down = raster.spread(mean_shape().points[:, :2])
    # Nothing beyond the mesh is seen, so there is no background. The rim joins the forehead or the cheeks.
    rim = np.where(np.arange(size[0]) < size[0] / 3, -1.0, 0.5)[:, None]
    across, down = np.where(raster.inside, abs(across), 1), np.where(raster.inside, down, rim)
    return _regions(across, down, outside=np.zeros(size, bool))


def template_regions(template: CropTemplate) -> Integers:
    """The `region_map` that all crops of a template share."""
    if template.turn is None:
        return region_map(template.size, template.eyes)
    return view_region_map(template.size, template.size, template.turn)


def _regions(across: Floats, down: Floats, *, outside: Mask) -> Integers:
    tests = {
        BACKGROUND: outside,
        BROWS: down < -0.17,
        NOSE: (down < 0.82) & (across < 0.17 + 0.3 * down.clip(0)),
        EYES: down < 0.25,
        MOUTH: (down >= 0.82) & (across < 0.62),
    }
    numbers = np.select(list(tests.values()), list(map(REGIONS.index, tests)), REGIONS.index(CHEEKS))
    numbers = numbers.astype(np.uint8)
    numbers.setflags(write=False)
    return numbers

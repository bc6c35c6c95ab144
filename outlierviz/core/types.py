"""Names for the shapes of data that cross layers."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats: TypeAlias = NDArray[np.floating[Any]]
    Integers: TypeAlias = NDArray[np.integer[Any]]
    Mask: TypeAlias = NDArray[np.bool_]
else:  # So that declaring a method, and with it `--help`, does not load NumPy.
    Floats = Integers = Mask = Any

Size: TypeAlias = tuple[int, int]
"""Height and width, as in the papers."""

Point: TypeAlias = tuple[float, float]
"""(x, y), with pixel centres at whole numbers."""

Eyes: TypeAlias = tuple[Point, Point]
"""The eye that is on the left when the face is seen upright, then the other."""

Landmarks: TypeAlias = tuple[Point, ...]
"""For each landmark: the points of the face mesh whose mean it is, and where in a crop it belongs."""

REGION_WORDS = "eyes", "forehead", "nose", "cheeks", "mouth", "background"
"""One word for each of `imaging.regions.REGIONS`, in order. They are here because options load no NumPy."""

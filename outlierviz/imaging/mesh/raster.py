"""Drawing a mesh's triangles on a grid of pixels, and carrying values from their corners to the pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outlierviz.core.kernel import kernel
from outlierviz.core.types import Floats, Integers, Mask, Size
from outlierviz.imaging.mesh.fit import mean_shape


@dataclass(frozen=True, eq=False)
class Raster:
    """The nearest triangle at each pixel."""

    triangles: Integers
    """(h, w): its index, or −1 outside the mesh."""
    weights: Floats
    """(h, w, 3): the pixel's barycentric coordinates in it."""
    depths: Floats
    """(h, w): infinite outside the mesh."""

    @classmethod
    def of(cls, points: Floats, size: Size) -> "Raster":
        """Draw the mesh that has these (468, 3) points, given in pixels of the grid."""
        drawn = cls(
            np.full(size, -1, np.int32), np.empty((*size, 3), np.float32), np.full(size, np.inf, np.float32)
        )
        corners = np.ascontiguousarray(points[mean_shape().triangles], float)
        _draw(corners, drawn.triangles, drawn.weights, drawn.depths)
        return drawn

    @property
    def inside(self) -> Mask:
        return np.asarray(self.triangles >= 0)

    def spread(self, values: Floats) -> Floats:
        """(k, h, w) float32: the (468, k) values of the points, interpolated. They are 0 outside the mesh."""
        out = np.zeros((values.shape[1], *self.triangles.shape), np.float32)
        corners = np.ascontiguousarray(values.T[:, mean_shape().triangles], np.float32)
        _spread(self.triangles, self.weights, corners, out)
        return out


@kernel()
def _draw(corners: Any, triangles: Any, weights: Any, depths: Any) -> None:
    height, width = depths.shape
    for index in range(len(corners)):
        ax, ay, az = corners[index, 0, 0], corners[index, 0, 1], corners[index, 0, 2]
        bx, by, bz = corners[index, 1, 0], corners[index, 1, 1], corners[index, 1, 2]
        cx, cy, cz = corners[index, 2, 0], corners[index, 2, 1], corners[index, 2, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-9:
            continue
        for y in range(max(0, int(np.ceil(min(ay, by, cy)))), min(height, int(max(ay, by, cy)) + 1)):
            for x in range(max(0, int(np.ceil(min(ax, bx, cx)))), min(width, int(max(ax, bx, cx)) + 1)):
                b = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                c = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area
                a = 1 - b - c
                depth = a * az + b * bz + c * cz
                if min(a, b, c) > -1e-6 and depth < depths[y, x]:
                    triangles[y, x], depths[y, x] = index, depth
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = a, b, c


@kernel()
def _spread(triangles: Any, weights: Any, corners: Any, out: Any) -> None:
    for y in range(triangles.shape[0]):
        for x in range(triangles.shape[1]):
            index = triangles[y, x]
            if index >= 0:
                a, b, c = weights[y, x, 0], weights[y, x, 1], weights[y, x, 2]
                for k in range(len(out)):
                    out[k, y, x] = (
                        a * corners[k, index, 0] + b * corners[k, index, 1] + c * corners[k, index, 2]
                    )

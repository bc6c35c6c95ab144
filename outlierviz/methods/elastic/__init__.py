"""Elastic outliers, our own method: each tile finds its own place, and those that still disagree are dropped."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from outlierviz.core.parameters import Number, Parameter
from outlierviz.methods.base import Method, Model

if TYPE_CHECKING:
    from outlierviz.imaging.sample import Gallery

TILE = Parameter(
    "tile",
    "Tile size",
    Number(4, 32, 4, unit="px"),
    16,
    "The side of a tile, in steps of 4 pixels of the crop as resized to about 5,000 pixels.",
)
RADIUS = Parameter(
    "radius",
    "Search radius",
    Number(0, 12, unit="px"),
    4,
    "How far each tile may shift along each axis, in the same pixels as the tile size.",
)
KEEP = Parameter(
    "keep",
    "Share kept",
    Number(0.01, 1, 0.01),
    0.33,
    "The share of the tiles that make the score. The rest, which match worst, are outliers.",
)


@dataclass(frozen=True)
class Elastic(Method):
    """The mean distance of the best-matching tiles, each at its own best shift."""

    name = "elastic"
    title = "Elastic outliers"
    explains = True

    tile: int = TILE.field()
    radius: int = RADIUS.field()
    keep: float = KEEP.field()

    def fit(self, gallery: "Gallery") -> Model:
        from outlierviz.methods.elastic.model import fit

        return fit(self, gallery)

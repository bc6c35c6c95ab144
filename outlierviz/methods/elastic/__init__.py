"""Elastic outliers, our own method: each tile finds its place, and those that still disagree are dropped."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from outlierviz.core.parameters import Number, Parameter
from outlierviz.methods.base import Method, Model
from outlierviz.methods.panels import Explanation

if TYPE_CHECKING:
    from outlierviz.imaging.sample import Gallery, Sample

TILE = Parameter(
    "tile",
    "Tile size",
    Number(4, 32, 4, unit="px"),
    8,
    "A tile's side, rounded to a multiple of 4, on the crop resized to about 5,000 pixels (80×60).",
)
RADIUS = Parameter(
    "radius",
    "Search radius",
    Number(0, 12, unit="px"),
    4,
    "How far each tile may shift along each axis, in the same pixels as the tile size; 0 for no shifts.",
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
    """How the best-matching tiles, each at its own best shift, compare with other people's in their place."""

    name = "elastic"
    title = "Elastic outliers"
    explains = True
    inside = "A against B"
    one_pass = "keep"

    tile: int = TILE.field()
    radius: int = RADIUS.field()
    keep: float = KEEP.field()

    def fit(self, gallery: "Gallery") -> Model:
        from outlierviz.methods.elastic.model import fit

        return fit(self, gallery)

    def preview(
        self, sample: "Sample", person: "Gallery", index: int, last: Explanation | None
    ) -> Explanation | None:
        from outlierviz.methods.elastic.explain import preview

        return preview(self, sample, person.faces[index], last)

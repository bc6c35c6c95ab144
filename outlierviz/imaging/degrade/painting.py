"""What a user has painted, as data. Points are fractions of the crop around the eyes as loaded."""

from dataclasses import asdict, dataclass
from typing import Any

from outlierviz.core.parameters import Choice, Kind, Number
from outlierviz.core.types import Point
from outlierviz.imaging.degrade.kinds import BLOCKS, COVERS

TOOLS = ("brush", "rectangle", "eraser")
PLACE = Number(-0.5, 1.5, 0.01)
"""Paint reaches half a crop beyond each side."""
WIDTH = Number(0.01, 0.5, 0.01)
SCALE = Number(0.1, 3, 0.05)
PICTURE_SIDE = 256
"""A user's picture is kept at no more than this size."""


@dataclass(frozen=True)
class Stroke:
    """One drag of the brush, the rectangle or the eraser."""

    tool: str
    fill: str
    width: float
    """As a fraction of the crop's width."""
    points: tuple[Point, ...]
    """The path; for a rectangle, its first and last are opposite corners."""


@dataclass(frozen=True)
class Sticker:
    """A cover or a picture that the user has put on the face."""

    kind: str
    """A drawn cover, or `picture`."""
    centre: Point
    scale: float = 1.0
    picture: str = ""
    """A small PNG in base 64, so that it travels with the workspace."""


@dataclass(frozen=True)
class Painting:
    """Everything that is painted on a face."""

    marks: tuple[Stroke | Sticker, ...]
    """From the bottom up."""


def _point(value: Any) -> Point:
    x, y = map(PLACE.parse, value)
    return x, y


def _mark(value: Any) -> Stroke | Sticker:
    if "tool" in value:
        stroke = Stroke(**value)
        first, *rest = map(_point, stroke.points)
        tool, fill = Choice(TOOLS).parse(stroke.tool), Choice(BLOCKS).parse(stroke.fill)
        return Stroke(tool, fill, WIDTH.parse(stroke.width), (first, *rest))
    sticker = Sticker(**value)
    kind = Choice((*COVERS, "picture")).parse(sticker.kind)
    return Sticker(kind, _point(sticker.centre), SCALE.parse(sticker.scale), str(sticker.picture))


class Paintings(Kind):
    """Reads a painting from JSON values, and writes it."""

    expects = "a list of strokes and stickers, as the window saves them"

    def parse(self, value: Any) -> Painting:
        return value if isinstance(value, Painting) else Painting(tuple(map(_mark, value)))

    def json(self, value: Painting) -> list[dict[str, Any]]:
        return [asdict(mark) for mark in value.marks]

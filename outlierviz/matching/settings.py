"""Everything but the data that decides a result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from outlierviz.core.parameters import Choice, Number, Pair, Parameter, Parameterised
from outlierviz.core.types import REGION_WORDS, Size
from outlierviz.imaging.degrade.kinds import Degradation, Degradations
from outlierviz.imaging.degrade.painting import Painting, Paintings
from outlierviz.methods.base import Method
from outlierviz.methods.registry import full_name, method, with_values

if TYPE_CHECKING:
    from outlierviz.imaging.degrade.apply import Layer
    from outlierviz.imaging.geometry import CropTemplate

SIZE = Parameter(
    "size",
    "Crop size",
    Pair(16, 512),
    None,
    "The crop's height × width; by default 160x120, or the images' own size if they are already aligned.",
    rare=True,
)
FACE = "face"
CROP = Parameter(
    "crop",
    "Crop",
    Choice(("whole", FACE)),
    "whole",
    "Compare the whole crop, or only the face, with hair and background left out of every image.",
    rare=True,
)
NOTHING = "nothing"
WITHOUT = Parameter(
    "without",
    "Without",
    Choice((NOTHING, *REGION_WORDS)),
    NOTHING,
    "Leave one region out of every face, in the gallery too, to see what it decides.",
    rare=True,
)
EYES, MESH = "eyes", "mesh"
WARP_WORDS = {EYES: "aligned by two eyes", MESH: "aligned by the mesh"}
WARP = Parameter(
    "warp",
    "Align by",
    Choice((EYES, MESH)),
    None,
    "Line faces up by their two eyes alone, or warp them by a 3-D mesh, which undoes a turn of "
    "the head; by default the mesh where the program finds the eyes itself.",
)
DEGRADE = Parameter(
    "degrade",
    "Degrade",
    Degradations(),
    None,
    "Cover or spoil the test images: scarf:1 draws a scarf, black:0.25@centre blacks out the middle quarter, "
    "offset:-0.3 darkens them, and mask:1+blur:5 does two things.",
)
PAINT = Parameter(
    "paint", "Painting", Paintings(), None, "Lay the painting in this workspace file over the test images."
)
STRANGERS = Parameter(
    "strangers",
    "Strangers",
    Number(0, 1, 0.05),
    0.0,
    "The share of the people who are kept out of the gallery, so that all their images test as strangers.",
    rare=True,
)
RISK = Parameter(
    "risk",
    "Risk of naming a stranger",
    Number(0, 1, 0.005),
    0.02,
    "The winner is named only if at most this share of the bundled strangers stood out as far.",
    rare=True,
)
SEED = Parameter(
    "seed",
    "Seed",
    Number(0, 2**31 - 1),
    0,
    "The seed of random protocols, strangers and degradations.",
    rare=True,
)


def alignment_words(method: Method, warp: str) -> str:
    return f"aligned by {method.aligned_by}" if method.aligned_by else WARP_WORDS[warp]


@dataclass(frozen=True, eq=False)
class Settings(Parameterised):
    method: Method = field(default_factory=method)
    protocol: str | None = None
    """None means the data set's own."""
    size: Size | None = SIZE.field()
    degrade: Degradation | None = DEGRADE.field()
    paint: Painting | None = PAINT.field()
    seed: int = SEED.field()
    crop: str = CROP.field()
    warp: str | None = WARP.field()
    """None means the data set's own."""
    strangers: float = STRANGERS.field()
    risk: float = RISK.field()
    without: str = WITHOUT.field()

    @property
    def _identity(self) -> tuple[Any, ...]:
        """The method stands here by its key, since a user's may have fields that cannot be hashed."""
        return self.method.key, *(value for name, value in vars(self).items() if name != "method")

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Settings) and self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self._identity)

    @classmethod
    def names(cls) -> set[str]:
        """What no method's parameter can be called for short. One that is so called goes by its full name."""
        return {each.name for each in fields(cls)}

    @property
    def layers(self) -> "tuple[Layer, ...]":
        """What is done to each test image, one step after another."""
        return *(self.degrade.steps if self.degrade else ()), *([self.paint] if self.paint else [])

    @property
    def needs_pupils(self) -> bool:
        """Whether the exact eyes decide any score. Covers and the inner face are placed by them too."""
        return self.method.needs_pupils or bool(self.layers) or self.crop == FACE

    def template(self, usual: "CropTemplate") -> "CropTemplate":
        """The crop that these settings make of a data set's own."""
        sized = replace(usual.resized(self.size), without=None if self.without == NOTHING else self.without)
        return replace(sized, face_only=True) if self.crop == FACE else sized

    def warp_of(self, method: Method) -> str:
        """What aligns a method's crops. One that says where its eyes go is never warped."""
        return MESH if self.warp == MESH and method.warpable else EYES

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with those of the values that are its own parameters or its method's."""
        (chosen,) = with_values([self.method], {name: values[name] for name in values.keys() - self.names()})
        return replace(self.with_parameters(values), method=chosen)

    def record(self, size: Size | None = None) -> dict[str, Any]:
        """One flat mapping in strict JSON. With the crop's size, automatic values are spelled out."""
        own = (replace(self, size=size) if size else self).values()
        own["warp"] = self.warp and self.warp_of(self.method)
        renamed = {
            p.name: full_name(self.method, p) for p in self.method.parameters() if p.name in self.names()
        }
        of_method = {renamed.get(name, name): value for name, value in self.method.values(size).items()}
        return {"method": self.method.name, **of_method, **own, "protocol": self.protocol}

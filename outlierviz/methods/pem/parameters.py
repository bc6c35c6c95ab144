"""PEM's parameters."""

from dataclasses import dataclass

from outlierviz.core.parameters import Number, Pair, Parameter, Parameterised
from outlierviz.core.types import Size
from outlierviz.methods.outlier.parameters import PIXELS

MEND = "add images, or use a protocol such as first:2"
"""What to do about a person who has only one gallery image."""
SPARSITY = Parameter(
    "sparsity",
    "Sparsity λ",
    Number(0.5, 2, 0.05),
    1.0,
    "The higher it is, the fewer differences count as errors. Too low a value calls the whole face an error.",
)
SIGMA_FLOOR = Parameter(
    "sigma_floor",
    "σ floor",
    Number(0.05, 2, 0.05),
    0.5,
    "How narrow a bell curve may be. For raw pixels, 1 stands for 8% of the way from black to white.",
)
NEIGHBOURHOOD = Parameter(
    "neighbourhood",
    "Neighbourhood",
    Pair(1, 9, odd=True),
    (3, 3),
    "The pixels around each one from whose errors its mixture is fitted.",
)
COMPONENTS = Parameter(
    "components",
    "Components",
    Number(1, 5),
    2,
    "The number of bell curves in each pixel's mixture.",
    rare=True,
)


@dataclass(frozen=True)
class PemParameters(Parameterised):
    sparsity: float = SPARSITY.field()
    sigma_floor: float = SIGMA_FLOOR.field()
    neighbourhood: Size = NEIGHBOURHOOD.field()
    components: int = COMPONENTS.field()
    pixels: str = PIXELS.field()

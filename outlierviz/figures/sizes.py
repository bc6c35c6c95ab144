"""The sizes in which a figure can be exported."""

from dataclasses import dataclass
from typing import NamedTuple

from outlierviz.core.errors import UserError


class Paper(NamedTuple):
    """The room for a figure, in inches."""

    title: str
    width: float
    height: float
    exact: bool = False
    """Whether the figure has this very shape. If not, the height is only what it tries to stay within."""


AUTO = "auto"
PAPERS = {
    "column": Paper("One column", 3.4, 8.5),
    "double": Paper("Two columns", 7.0, 8.5),
    # Beamer's slide. Filling PowerPoint's, which is 2.1 times as wide, its 8-point text has 17 points.
    "slide": Paper("16:9 slide", 6.4, 3.6, exact=True),
}
SIZES = (AUTO, *PAPERS)


@dataclass(frozen=True)
class FigureFormat:
    """How a figure is laid out.

    Parameters
    ----------
    size : {"auto", "column", "double", "slide"}
        With "auto" the figure is as large as its panels would like to be.
    captions : bool
        Whether it has its heading and the sentences that explain it. The panels' own titles always stay.
    """

    size: str = AUTO
    captions: bool = True

    def __post_init__(self) -> None:
        if self.size not in SIZES:
            raise UserError(f"There is no figure size {self.size!r}: choose from {', '.join(SIZES)}.")

    @property
    def paper(self) -> Paper | None:
        return PAPERS.get(self.size)


USUAL = FigureFormat()

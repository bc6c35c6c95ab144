"""The one interface behind which every method stands."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar

from outlierviz.core.parameters import Parameterised
from outlierviz.core.types import Floats
from outlierviz.methods.panels import Explanation, Row

if TYPE_CHECKING:
    from outlierviz.imaging.sample import Gallery, Sample


class Model(ABC):
    """A method fitted to a gallery. It never changes, and several threads may use it at once."""

    @abstractmethod
    def scores(self, sample: "Sample") -> Floats:
        """One score per gallery image, (n,). A method that scores people repeats each person's score.

        NaN marks an image that the method cannot score, for a reason that `notes` gives.
        """

    def assess(self, sample: "Sample") -> "tuple[Floats, Floats | None]":
        """The scores, and each gallery image's share of outliers if the method has any."""
        return self.scores(sample), None

    def scores_over(self, sample: "Sample", values: Sequence[Any]) -> Floats:
        """(len(values), n): exactly what `scores` gives at each value of the `one_pass` parameter."""
        raise NotImplementedError

    def explain(self, sample: "Sample", index: int) -> Explanation | None:
        """The pictures behind one gallery image's score."""
        return None

    def inspect(self, sample: "Sample", shown: tuple[int, ...], spot: tuple[float, float]) -> tuple[Row, ...]:
        """The view named by the method's `inside`, for the one or two gallery images shown.

        `spot` is the pixel of interest: (x, y) as fractions of the crop's width and height, in [0, 1).
        """
        return ()

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about this fit."""
        return ()


@dataclass(frozen=True)
class Method(Parameterised, ABC):
    """A frozen dataclass whose fields are the method's parameters. Heavy imports wait for `fit`."""

    name: ClassVar[str]
    title: ClassVar[str] = ""
    higher_wins: ClassVar[bool] = False
    explains: ClassVar[bool] = False
    """Whether its models explain their scores."""
    inside: ClassVar[str] = ""
    """The title of the view that its models' `inspect` gives, if any."""
    one_pass: ClassVar[str] = ""
    """The parameter, if any, for which its models' `scores_over` scores a whole grid at once."""

    @property
    def key(self) -> object:
        """What its fits are cached by. With hidden or mutable state, it is always refitted."""
        plain = len(vars(self)) == len(fields(self)) and all(
            isinstance(each, Hashable) for each in vars(self).values()
        )
        return self if plain else object()

    @abstractmethod
    def fit(self, gallery: "Gallery") -> Model:
        """Raises UserError, saying what is needed, if the gallery does not suit the method."""

    def preview(
        self, sample: "Sample", person: "Gallery", index: int, last: Explanation | None
    ) -> Explanation | None:
        """A quick explanation of image `index` of one person's faces, without fitting the whole gallery.

        It may lean on the last explanation of the same candidate, and is then provisional.
        """
        return None

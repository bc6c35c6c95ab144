"""Parameters, each declared once. Sliders, options and saved files are all made from the declaration."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, Self, cast

from outlierviz.core.errors import UserError
from outlierviz.core.text import option_for
from outlierviz.core.types import Size


class Kind(ABC):
    """The values that a parameter may take."""

    @property
    @abstractmethod
    def expects(self) -> str:
        """The allowed values in words, such as "a number from 0 to 1"."""

    @abstractmethod
    def parse(self, value: Any) -> Any:
        """The value proper, from itself, its text or its JSON form. Raises ValueError or TypeError."""

    def json(self, value: Any) -> Any:
        """The value in strict JSON. Unless it is a list, its `str` is what one types."""
        return value

    def stored(self, value: Any) -> Any:
        """A value from a saved file, made harmless to `parse`. Raises UserError if it cannot be."""
        return value

    def argument(self, value: Any) -> Any:
        """What a command on this computer gives for the value."""
        return self.json(value)


@dataclass(frozen=True)
class Number(Kind):
    """A range of numbers, which the window shows as a slider.

    Parameters
    ----------
    low, high : float
        The least and the greatest value.
    step : int or float
        The slider's step. An `int` here makes the parameter a whole number.
    unit : str
        Shown after the value.
    infinite : bool
        Whether ``inf`` is allowed too.

    Examples
    --------
    >>> Number(0, 8, 0.5, unit="px").parse("2.5")
    2.5
    """

    low: float
    high: float
    step: float = 1
    unit: str = ""
    infinite: bool = False

    @property
    def expects(self) -> str:
        number = "a whole number" if isinstance(self.step, int) else "a number"
        return f"{number} from {self.low:.10g} to {self.high:.10g}" + (", or inf" if self.infinite else "")

    def parse(self, value: Any) -> float:
        number = float(value)
        if self.infinite and number == math.inf:
            return number
        whole = isinstance(self.step, int)
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            raise ValueError
        return int(number) if whole else number

    def nearest(self, value: float) -> float:
        """The nearest value that the parameter's slider can take."""
        stepped = round(self.low + round((value - self.low) / self.step) * self.step, 9)
        return float(self.parse(min(max(stepped, self.low), self.high)))

    def json(self, value: float) -> float | str:
        return "inf" if value == math.inf else value


@dataclass(frozen=True)
class Pair(Kind):
    """Height × width, typed as `17x13`, or as `9` for a square."""

    low: int
    high: int
    odd: bool = False
    """Whether both must be odd. Where the least is 1, 0 then means 1."""
    names: tuple[str, str] = ("height", "width")

    @property
    def expects(self) -> str:
        numbers = "odd numbers" if self.odd else "whole numbers"
        return f"one or two {numbers} from {self.low} to the limit of {self.high}, as N or HxW"

    def parse(self, value: Any) -> Size:
        parts = value if isinstance(value, tuple | list) else re.split("[xX×]", str(value))
        sides = [Number(0, self.high).parse(part) for part in parts]
        if len(sides) == 1:
            sides *= 2
        height, width = (max(1, int(side)) for side in sides)
        any_even = height % 2 == 0 or width % 2 == 0
        if min(height, width) < self.low or (self.odd and any_even):
            raise ValueError
        return height, width

    def nearest(self, sides: Iterable[float]) -> Size:
        """An allowed pair close to any two numbers."""
        whole = (int(side) | 1 if self.odd else round(side) for side in sides)
        height, width = (min(max(side, self.low), self.high) for side in whole)
        return height, width

    def json(self, value: Size) -> str:
        return f"{value[0]}x{value[1]}"


@dataclass(frozen=True)
class Choice(Kind):
    """One of a few words, which the window shows as buttons.

    Parameters
    ----------
    options : tuple of str
        The words, in lower case.

    Examples
    --------
    >>> Choice(("mean", "median")).parse("Mean")
    'mean'
    """

    options: tuple[str, ...]

    @property
    def expects(self) -> str:
        return f"{', '.join(self.options[:-1])} or {self.options[-1]}"

    def parse(self, value: Any) -> str:
        if (text := str(value).strip().lower()) not in self.options:
            raise ValueError
        return text


@dataclass(frozen=True)
class OpenChoice(Choice):
    """One of a few words, or other text."""

    other: str
    """What else may be typed, in words."""
    parse_other: Callable[[str], str]

    @property
    def expects(self) -> str:
        return f"{', '.join(self.options)} or {self.other}"

    def parse(self, value: Any) -> str:
        text = str(value).strip()
        return text.lower() if text.lower() in self.options else self.parse_other(text)


@dataclass(frozen=True)
class Parameter:
    """The declaration of one parameter, from which its slider, its option and its saved form are made.

    A parameter belongs to the methods that use this declaration. They share its value in the window. Another
    declaration of the same name is another parameter.

    Parameters
    ----------
    name : str
        The name of the dataclass field that holds it.
    label : str
        Its name in the window and in messages.
    kind : Number or Choice
        The values that it may take.
    default : object
        Its value unless the user gives another.
    help : str
        A sentence that says what it does.
    auto : callable, optional
        Gives the value that None stands for, from the crop's height and width.
    rare : bool
        Whether its control is folded away at first.

    Examples
    --------
    >>> BLUR = Parameter("blur", "Blur", Number(0, 8, 0.5), 3.0, "Smoothing before the gradient.")
    >>> @dataclass(frozen=True)
    ... class Edges(Method):
    ...     blur: float = BLUR.field()
    """

    name: str
    label: str
    kind: Kind
    default: Any
    help: str
    auto: Callable[[Size], Any] | None = None
    rare: bool = False

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def option(self) -> str:
        return option_for(self.name)

    def parse(self, value: Any) -> Any:
        if self.default is None and (value is None or (isinstance(value, str) and value in ("auto", "none"))):
            return None
        try:
            return self.kind.parse(value)
        except (ValueError, TypeError, OverflowError):
            raise UserError(
                f"{self.label} takes {self.kind.expects}, not {value!r}.", setting=self.name
            ) from None

    def json(self, value: Any) -> Any:
        return None if value is None else self.kind.json(value)

    def resolve(self, value: Any, size: Size) -> Any:
        return self.auto(size) if value is None and self.auto else value

    def field(self) -> Any:
        """The dataclass field of the same name that holds this parameter."""
        return field(default=self.default, metadata={"parameter": self})


@lru_cache
def _declared_by(holder: Any) -> tuple[Parameter, ...]:
    return tuple(each.metadata["parameter"] for each in fields(holder) if "parameter" in each.metadata)


@dataclass(frozen=True)
class Parameterised:
    """A frozen dataclass whose parameter fields are checked, and may be given as text."""

    def __post_init__(self) -> None:
        for parameter in self.parameters():
            object.__setattr__(self, parameter.name, parameter.parse(getattr(self, parameter.name)))

    @classmethod
    def parameters(cls) -> tuple[Parameter, ...]:
        return _declared_by(cast(type, cls))

    def with_parameters(self, values: Mapping[str, Any]) -> Self:
        """A copy with those of the values that are parameters of this object."""
        changes = {each.name: values[each.name] for each in self.parameters() if each.name in values}
        return replace(self, **changes) if changes else self

    def values(self, size: Size | None = None) -> dict[str, Any]:
        """The parameters in strict JSON. With a crop size, automatic values are spelled out."""
        values = {each: getattr(self, each.name) for each in self.parameters()}
        return {
            each.name: each.json(each.resolve(value, size) if size else value)
            for each, value in values.items()
        }

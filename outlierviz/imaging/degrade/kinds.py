"""The kinds of degradation, built in or a user's own. One is written KIND:AMOUNT[@PLACE], and + joins them.

A built-in kind is declared here, where no numerical library is loaded, and is drawn in one other place:

| To add | Declare it in | Draw it in |
|---|---|---|
| An effect on the whole photo, such as blur | `AMOUNTS` | `apply.EFFECTS` |
| A cover that is worn, such as a scarf | `COVERS` | `occluders.DESIGNS` |
| What a block is filled with | `BLOCKS` | `occluders.fill` |

An amount of 0 must change nothing, so that a sweep can start there.
The window, the command line, sweeps and saved files all follow. The manual's reference lists the kinds.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.parameters import Kind, Number
from outlierviz.core.text import kind_of
from outlierviz.core.types import Eyes, Floats

NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True, eq=False)
class CustomDegradation:
    """A function as a kind of degradation. No two are equal, so no cache confuses two versions of one."""

    name: str
    function: Callable[..., Any]
    amounts: Number | None = None
    """None if it takes no amount."""
    usual: float = 0.0
    meaning: str = ""

    @classmethod
    def undeclared(cls, function: Callable[..., Any]) -> "CustomDegradation":
        """A plain function. The brackets in its name keep saved results from taking it for another kind."""
        name = str(getattr(function, "__name__", "")).lower()
        return cls(f"{name if NAME.fullmatch(name) else 'function'}()", function)

    @classmethod
    def missing(cls, written: str) -> "CustomDegradation":
        """Stands for a degradation in saved results that this program does not have."""

        def refuse(image: Floats) -> Floats:
            raise UserError("it is not here, so load its plug-in and open the results again")

        return cls(written, refuse)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<Degradation {self.name}>"

    @cached_property
    def _takes(self) -> frozenset[str]:
        with suppress(ValueError):  # A function that is written in C may have no signature.
            return frozenset(list(inspect.signature(self.function).parameters)[1:])
        return frozenset()

    def applied(self, plane: Floats, amount: float, eyes: Eyes, seed: int) -> Floats:
        """Degrade one grey image in [0, 1]. Whatever goes wrong becomes a `MethodError`."""
        import numpy as np

        offered = {"eyes": eyes, "rng": np.random.default_rng([seed, 2])}
        if self.amounts:
            offered["amount"] = amount
        keywords = {name: value for name, value in offered.items() if name in self._takes}
        try:
            made = self.function(plane.copy(), **keywords)
            if np.shape(made) != plane.shape:
                raise UserError(f"it must return an image of the shape {plane.shape}, not {kind_of(made)}")
            values = np.asarray(made, np.float32)
            if np.asarray(made).dtype == np.uint8 and values.max() > 1:
                values /= 255
            # Noise may overshoot 1, and is clipped. A mean this far above it is a scale of 0 to 255.
            if not np.isfinite(values).all() or values.mean() > 4:
                raise UserError("it must return numbers from 0 for black to 1 for white")
        except MemoryError:
            raise
        except UserError as error:
            raise MethodError(f"The degradation {self.name} failed: {str(error).rstrip('.')}.") from error
        except Exception as error:
            raise MethodError.of(f"The degradation {self.name} failed", error) from error
        return values.clip(0, 1)


BLOCKS = ("black", "white", "noise", "texture")
COVERS = ("sunglasses", "scarf", "mask")
MOST_STEPS = 16
"""The limit on the degradations that are applied one after another."""


class Amount(NamedTuple):
    """What the number after a kind's colon may be."""

    allowed: Number
    usual: float
    """It applies when none is given."""
    meaning: str


AMOUNTS: dict[str, Amount] = {
    **dict.fromkeys(COVERS, Amount(Number(0, 2, 0.05), 1.0, "its size")),
    **dict.fromkeys(BLOCKS, Amount(Number(0, 1, 0.01), 0.25, "the share of the crop that it covers")),
    "offset": Amount(Number(-1, 1, 0.01), 0.3, "the brightness added"),
    "blur": Amount(Number(0, 40, 0.5), 5.0, "the disc's width in crop pixels"),
}
"""Every built-in kind, with its amount."""

CUSTOM: dict[str, CustomDegradation] = {}
"""The kinds that plug-ins have added."""

PLACES: dict[str, tuple[float, float] | None] = {
    "random": None,
    "centre": (0.5, 0.5),
    "top": (0.5, 0),
    "bottom": (0.5, 1),
    "left": (0, 0.5),
    "right": (1, 0.5),
    "top-left": (0, 0),
    "top-right": (1, 0),
    "bottom-left": (0, 1),
    "bottom-right": (1, 1),
}
"""Where a block lies, as fractions (across, down) of the room that it leaves."""


class Feature(NamedTuple):
    """A part of an average face, on which a block can be centred."""

    drop: float
    """How far it is below the eyes, in units of the distance between them."""
    aspect: float
    """The block's width over its height."""


FEATURES = {"eyes": Feature(0.0, 3.5), "nose": Feature(0.55, 0.85), "mouth": Feature(1.1, 2.0)}


def fractions(place: str) -> tuple[float, float] | None:
    """The fractions of the crop, across and down, in a place that is written as X,Y."""
    across, comma, down = place.partition(",")
    return (float(across), float(down)) if comma else None


def _place(written: str) -> str:
    place = written.strip().replace("center", "centre").replace("_", "-") or "random"
    if place in PLACES or place in FEATURES:
        return place
    with suppress(ValueError):
        if (point := fractions(place)) and all(0 <= each <= 1 for each in point):
            return ",".join(f"{each:.10g}" for each in point)
    raise UserError(
        f"There is no place {place!r}: choose from {', '.join([*PLACES, *FEATURES])}, or give the block's "
        "centre as fractions of the crop from 0 to 1, across and down, as in 0.5,0.3."
    )


@dataclass(frozen=True)
class Degradation:
    """One way of spoiling a test image, and any others that follow it.

    Parameters
    ----------
    kind : str
        One of `AMOUNTS`, such as ``"scarf"`` or ``"blur"``.
    amount : float
        How much; `AMOUNTS` gives its range and its meaning for each kind.
    place : str, optional
        For a block, one of `PLACES` or `FEATURES`, or its centre in fractions of the crop: ``"0.5,0.3"``.
    then : Degradation, optional
        What is applied next.
    custom : CustomDegradation, optional
        The function that does it, unless the kind is built in.
    """

    kind: str
    amount: float
    place: str = "random"
    then: "Degradation | None" = None
    custom: CustomDegradation | None = None

    @property
    def amounts(self) -> Amount | None:
        """None for a function that takes no amount."""
        if self.custom is None:
            return AMOUNTS[self.kind]
        if self.custom.amounts is None:
            return None
        return Amount(self.custom.amounts, self.custom.usual, self.custom.meaning)

    @property
    def is_registered(self) -> bool:
        """Whether its text alone finds it again, as a command or another process must."""
        return all(step.custom is CUSTOM.get(step.kind) for step in self.steps)

    @property
    def steps(self) -> "tuple[Degradation, ...]":
        """This degradation and those that follow it, each by itself."""
        return (replace(self, then=None), *self.then.steps) if self.then else (self,)

    def __str__(self) -> str:
        text = self.kind
        if self.amounts:
            text += f":{self.amount:.10g}"
        if self.place != "random":
            text += f"@{self.place}"
        if self.then:
            text += f"+{self.then}"
        return text


def degradation(
    amounts: Number | None = None, usual: float | None = None, meaning: str = "its strength"
) -> Callable[[Callable[..., Any]], CustomDegradation]:
    """Declare a function as a kind of degradation, which a plug-in offers under the function's name.

    The function takes a photo, as float32 of the shape (h, w) in [0, 1], and returns one of that shape. A
    colour photo is given one channel at a time. If it has parameters called ``amount``, ``eyes`` or ``rng``,
    it also gets the amount, the two eyes as (x, y), and a NumPy generator that is seeded for that photo.

    Parameters
    ----------
    amounts : Number, optional
        The range of its amount, if it takes one.
    usual : float, optional
        The amount unless the user gives another; by default, the middle of the range.
    meaning : str
        What the amount is, as a phrase.

    Examples
    --------
    >>> @ov.degradation(ov.Number(0, 1, 0.05), usual=0.2, meaning="the noise's standard deviation")
    ... def grain(image, amount, rng):
    ...     return image + rng.normal(0, amount, image.shape)
    """
    if not isinstance(amounts, Number | None):
        raise UserError("Write @ov.degradation() or @ov.degradation(ov.Number(...)), with its brackets.")

    def declare(function: Callable[..., Any]) -> CustomDegradation:
        name = str(getattr(function, "__name__", "")).lower()
        if not NAME.fullmatch(name) or name in (*AMOUNTS, "none", "auto"):
            raise UserError(f"A degradation cannot be called {name!r}: give the function another name.")
        if amounts is None:
            return CustomDegradation(name, function)
        middle = type(amounts.step)((amounts.low + amounts.high) / 2)
        try:
            amount = amounts.parse(middle if usual is None else usual)
        except (ValueError, TypeError):
            raise UserError(f"The usual amount of {name} must be {amounts.expects}.") from None
        return CustomDegradation(name, function, amounts, amount, meaning)

    return declare


def _parts(text: str) -> list[str]:
    """The text of each step. A + before a digit is the sign of an amount."""
    return [part.strip() for part in re.split(r"\+(?=\s*[a-z])", text.lower())]


def saved_degradation(text: str) -> Degradation | None:
    """The degradation of saved results. A kind that is not here keeps its text, and cannot be applied."""
    known = (*AMOUNTS, *CUSTOM, "none")
    steps: list[str | CustomDegradation] = []
    for part in _parts(text):
        kind = re.split("[:@]", part)[0]
        steps.append(part if kind in known else CustomDegradation.missing(part))
    return Degradations().parse(steps)


class Degradations(Kind):
    """Reads a degradation from its text or from a function, and writes it."""

    @property
    def expects(self) -> str:
        kinds = ", ".join([*AMOUNTS, *CUSTOM])
        return f"KIND:AMOUNT[@PLACE] or several joined by +, where KIND is a plug-in's or one of {kinds}"

    def parse(self, value: Any) -> Degradation | None:
        steps = list(self._steps(value))
        if len(steps) > MOST_STEPS:
            raise UserError(f"{len(steps)} degradations are past the limit of {MOST_STEPS}: leave some out.")
        following = None
        for step in reversed(steps):
            following = replace(step, then=following)
        return following

    def _steps(self, value: Any) -> Iterator[Degradation]:
        if isinstance(value, list | tuple):
            for each in value:
                yield from self._steps(each)
        elif isinstance(value, Degradation):
            for step in value.steps:  # Each is read again from its text, which checks its amount and place.
                yield self._step(str(step), step.custom) if step.amounts else step
        elif callable(value):
            custom = value if isinstance(value, CustomDegradation) else CustomDegradation.undeclared(value)
            yield Degradation(custom.name, custom.usual, custom=custom)
        else:
            yield from (self._step(part) for part in _parts(str(value)) if part != "none")

    def _step(self, written: str, custom: CustomDegradation | None = None) -> Degradation:
        text, _, place = written.partition("@")
        kind, _, amount = text.partition(":")
        custom = custom or CUSTOM.get(kind)
        if not (custom or kind in AMOUNTS):
            raise ValueError
        step = Degradation(kind, 0.0, _place(place), custom=custom)
        if step.place != "random" and kind not in BLOCKS:
            raise UserError(f"Only blocks have a place: leave @{step.place} out after {kind}.")
        if step.amounts is None:
            if amount:
                raise UserError(f"{kind} takes no amount: leave :{amount} out.")
            return step
        allowed, usual, meaning = step.amounts
        try:
            return replace(step, amount=allowed.parse(amount or usual))
        except ValueError:
            raise UserError(
                f"The amount of {kind} is {meaning}: {allowed.expects}, not {amount!r}."
            ) from None

    def json(self, value: Degradation) -> str:
        return str(value)

"""What a sweep varies: one or two parameters, each with its values."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, DecimalException
from functools import cached_property
from itertools import islice
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Choice, Pair, Parameter
from outlierviz.core.types import Size
from outlierviz.imaging.degrade.kinds import Degradations
from outlierviz.imaging.degrade.painting import Paintings
from outlierviz.matching.settings import RISK, SEED, SIZE, Settings
from outlierviz.methods.network.files import ModelFiles

AMOUNT = "amount"
"""The name under which the amount of the first degradation is varied."""
MOST_VALUES = 256
MOST_POINTS = 4096
MOST_MEASUREMENTS = 16384
"""The limit on the points of all methods at all seeds together.

All three limits are far past what a chart can show. They refuse a mistyped step before it runs for days.
"""


@dataclass(frozen=True)
class Axis:
    parameter: Parameter
    values: tuple[Any, ...]
    applies: bool = True
    """False if the parameter is another method's, so that this one's accuracy stays level along it."""

    @property
    def name(self) -> str:
        return self.parameter.name

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each value as one would type it."""
        return tuple(self._label(self.parameter.json(value)) for value in self.values)

    def _label(self, value: object) -> str:
        if value is None:
            return "auto" if self.parameter.auto or self.name == "size" else "none"
        return f"{value:.10g}" if isinstance(value, float) else str(value)


def variable(settings: Settings) -> dict[str, Parameter]:
    """The parameters that a sweep of these settings can vary."""
    parameters = *settings.method.parameters(), *settings.parameters()
    found = {p.name: p for p in parameters if not isinstance(p.kind, Paintings | ModelFiles)}
    found.pop(RISK.name)  # It decides who is named, and leaves the accuracy alone.
    if settings.degrade and settings.degrade.amounts:
        kind = settings.degrade.kind
        amounts, usual, meaning = settings.degrade.amounts
        found[AMOUNT] = Parameter(AMOUNT, f"Amount of {kind}", amounts, usual, f"{meaning.capitalize()}.")
    return found


def suggested_values(parameter: Parameter, size: Size) -> list[str]:
    """A few values to try of a parameter that is no number, for a crop of this size."""
    match kind := parameter.kind:
        case _ if parameter is SIZE:
            return ["40x30", "80x60", "160x120"]
        case Pair() if parameter.auto:  # In the crop's shape, as the linked sliders keep it.
            usual = parameter.auto(size)
            heights = (int(usual[0] * factor) | 1 for factor in (0.2, 0.4, 0.55, 0.75, 1.25, 1.5, 2))
            pairs = {usual, *(kind.nearest((height, height * size[1] / size[0])) for height in heights)}
            return [kind.json(pair) for pair in sorted(pairs)]
        case Pair():
            sides = [side for side in (1, 3, 5, 7, 11, 17, 25) if kind.low <= side <= kind.high]
            return [str(side) for side in (sides[:4] if kind.low == 1 else sides or [kind.low])]
        case Choice():
            return list(kind.options)
        case Degradations():
            return ["none", "scarf:1", "black:0.25", "blur:5"]
    return []


def applied(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """The settings at one point of a sweep."""
    settings = settings.changed(values)
    if AMOUNT in values and settings.degrade:
        return replace(settings, degrade=replace(settings.degrade, amount=values[AMOUNT]))
    return settings


def _expanded(name: str, item: str) -> Iterable[str]:
    """The values of FROM:TO:STEP, counted in decimal so that each is the number that one would type."""
    parts = item.split(":")
    if len(parts) == 1 or parts[0][:1].isalpha():
        return [item]
    try:
        start, stop, step = map(Decimal, parts)
        steps = (stop - start) / step
        # Past the limit the count no longer matters, and it may be infinite.
        count = math.floor(min(steps, Decimal(MOST_VALUES))) + 1 if steps >= 0 else 0
    except (ValueError, DecimalException):
        count = 0
    if count < 1:
        raise UserError(f"{name}={item} is no range: write FROM:TO:STEP, as in 0.5:4:0.25.", setting="vary")
    notation = "g" if abs(start) > 1e9 else "f"  # 1e999 is not to be written out in full.
    return [format((start + index * step).normalize(), notation) for index in range(count)]


def _axis(parameter: Parameter, given: Any) -> Axis:
    name = parameter.name
    if isinstance(given, str):
        typed = re.findall(r"(?:@[\d.\s]+,|[^,])+", given)  # The comma in black@0.5,0.3 divides no values.
        given = (value for item in typed if item.strip() for value in _expanded(name, item.strip()))
    elif not isinstance(given, Iterable):
        given = [given]
    items = list(islice(given, MOST_VALUES + 1))
    if not items:
        raise UserError(f"{name} has no values: write FROM:TO:STEP or A,B,C.", setting="vary")
    if len(items) > MOST_VALUES:
        raise UserError(
            f"{name} is past the limit of {MOST_VALUES} values: take a larger step.", setting="vary"
        )
    try:
        return Axis(parameter, tuple(dict.fromkeys(map(parameter.parse, items))))
    except UserError as error:
        raise UserError(str(error), setting="vary") from None


def variable_in(plan: Sequence[Settings]) -> dict[str, Parameter]:
    """The parameters that any of the methods can vary. Of two with one name, it is the first method's."""
    found: dict[str, Parameter] = {}
    for settings in plan:
        found |= {name: p for name, p in variable(settings).items() if name not in found}
    return found


def axes_for_each(
    plan: Sequence[Settings], vary: Mapping[str, Any], repeats: int = 1
) -> list[tuple[Axis, ...]]:
    """Each method's checked axes. Values are an iterable, or text such as `0.5:4:0.25,inf` or `5,9,15`."""
    known = variable_in(plan)
    named = {}
    for name, values in vary.items():
        if isinstance(values, Iterator):  # Each method reads them again.
            values = list(islice(values, MOST_VALUES + 1))
        named[name.strip().lower().replace("-", "_")] = values
    if not 1 <= len(named) <= 2 or len(named) < len(vary):
        raise UserError("A sweep varies one parameter, or two different ones.", setting="vary")
    if AMOUNT in named and (AMOUNT not in known or "degrade" in named):
        raise UserError(
            "Varying the amount needs one kind of degradation: choose one, such as black.", setting="degrade"
        )
    if repeats < 1:
        raise UserError("A sweep is made at least once.", setting="repeats")
    if repeats > 1 and SEED.name in named:
        raise UserError("Repeats vary the seed already: vary something else.", setting="repeats")
    for name in named.keys() - known.keys():
        methods = " and ".join(settings.method.name for settings in plan)
        raise UserError(
            f"{methods} {'have' if len(plan) > 1 else 'has'} no parameter {name!r}: vary {', '.join(known)}."
        )
    found = []
    for parameters in map(variable, plan):
        axes = [_axis(parameters.get(name, known[name]), values) for name, values in named.items()]
        found.append(tuple(replace(axis, applies=axis.name in parameters) for axis in axes))
    for first, *others in zip(*found, strict=True):
        if any(len(axis.values) != len(first.values) for axis in others):
            raise UserError(f"These methods read {first.name} differently: sweep them apart.", setting="vary")
    if (points := math.prod(len(axis.values) for axis in found[0])) > MOST_POINTS:
        raise UserError(f"{points:,} points are past a sweep's limit of {MOST_POINTS:,}: take larger steps.")
    if (total := points * len(plan) * repeats) > MOST_MEASUREMENTS:
        raise UserError(
            f"The points, methods and repeats make {total:,} measurements, which is past the limit of "
            f"{MOST_MEASUREMENTS:,}: take larger steps, or fewer repeats."
        )
    return found

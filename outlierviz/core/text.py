"""Small pieces of text that several layers write."""

import json
import math
from collections.abc import Iterable
from typing import Any


def plural(count: int, one: str, many: str = "") -> str:
    noun = one if count == 1 else (many or f"{one}s")
    return f"{count:,} {noun}"


def some(names: Iterable[str], most: int = 4) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def kind_of(value: object) -> str:
    """A value's type in words, for a message that must not print the value itself."""
    if value is None:
        return "None"
    shape = () if isinstance(value, type) else tuple(getattr(value, "shape", ()))
    if shape:
        return f"an array of the shape {shape}"
    name = type(value).__name__
    article = "an" if name[0].lower() in "aeiou" else "a"
    return f"{article} {name}"


def ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def option_for(setting: str) -> str:
    """The command line's option for a setting: `person_pattern` is `--person-pattern`."""
    return "--" + setting.replace("_", "-")


def score_text(score: float) -> str:
    return f"{score:#.4g}".rstrip(".") if math.isfinite(score) else "no score"


def strict_json(value: Any, *, indent: int | None = 2) -> str:
    """JSON that any parser reads: numbers that are not finite become null."""
    finite = json.loads(json.dumps(value), parse_constant=lambda name: None)
    return json.dumps(finite, indent=indent, ensure_ascii=False)


def spreadsheet_cell(value: Any) -> Any:
    """A value for a CSV that people open: text that a spreadsheet would run as a formula gets a quote."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def in_sentence(label: str) -> str:
    """A label as it stands inside a sentence. An abbreviation keeps its capitals."""
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]

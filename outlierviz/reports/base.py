"""The one description of a result, which every front end renders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.core.text import plural
from outlierviz.methods.panels import Row


class Report:
    """What there is to say of one result.

    Each kind of result has a subclass, and each part is worked out when it is first read. The terminal, the
    window, pages, exported files and notebooks lay these parts out, and compute nothing of their own.
    """

    title: str = ""
    subtitle: str = ""

    @cached_property
    def lines(self) -> list[str]:
        """The result in sentences."""
        return []

    @cached_property
    def warnings(self) -> list[str]:
        """What went wrong on the way, or makes the figures doubtful."""
        return []

    @cached_property
    def main_tables(self) -> list[TextTable]:
        return []

    @cached_property
    def further_tables(self) -> list[TextTable]:
        """The details, for which a terminal has no room."""
        return []

    @property
    def tables(self) -> list[TextTable]:
        return self.main_tables + self.further_tables

    @cached_property
    def panels(self) -> list[Row]:
        """The figure."""
        return []

    @cached_property
    def record(self) -> dict[str, Any]:
        """What `--json` prints. The manual documents its keys."""
        return {}


def chosen_names(labels: Sequence[str], names: Sequence[str]) -> list[str]:
    """The user's names for runs or methods, or their automatic labels if no names are given."""
    if names and len(names) != len(labels):
        given = plural(len(names), "name was", "names were")
        raise UserError(f"{given} given for {'; '.join(labels)}: give one for each.", setting="name")
    return list(names or labels)

"""The user's own names for runs, put in place of the automatic ones in charts and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from outlierviz.core.errors import UserError
from outlierviz.core.text_formatting import plural
from outlierviz.core.text_table import TextTable
from outlierviz.methods.panels import Curves, Grid, Panel, Row


def naming(labels: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Each automatic label with the name that is given for it, if any names are given."""
    names = [names] if isinstance(names, str) else names
    if names and len(names) != len(labels):
        given = plural(len(names), "name was", "names were")
        raise UserError(f"{given} given for {'; '.join(labels)}: give one for each.", setting="name")
    return dict(zip(labels, names, strict=False))


def _renamed(label: str, names: Mapping[str, str]) -> str:
    """A label is a run's own, or that followed by a comma and more, as in "pem, EER 3.1%"."""
    known = max((each for each in names if f"{label}, ".startswith(f"{each}, ")), key=len, default=None)
    return label if known is None else names[known] + label[len(known) :]


def curve_labels(rows: Sequence[Row]) -> list[str]:
    """The labels of the curves that stand for runs, without those that only add to another."""
    charts = (panel for row in rows for panel in row.panels if isinstance(panel, Curves))
    labels = dict.fromkeys(
        s.label for chart in charts for s in chart.series if s.role == "series" and s.label
    )
    return [label for label in labels if not any(label.startswith(f"{other}, ") for other in labels)]


def _renamed_panel(panel: Panel, names: Mapping[str, str]) -> Panel:
    if isinstance(panel, Curves):
        return replace(panel, series=tuple(replace(s, label=_renamed(s.label, names)) for s in panel.series))
    if isinstance(panel, Grid):
        rows, columns = (
            tuple(_renamed(label, names) for label in side) for side in (panel.rows, panel.columns)
        )
        return replace(panel, rows=rows, columns=columns)
    return panel


def renamed_rows(rows: Sequence[Row], names: Mapping[str, str]) -> list[Row]:
    return [
        Row(_renamed(row.title, names), tuple(_renamed_panel(each, names) for each in row.panels))
        for row in rows
    ]


def renamed_table(table: TextTable, names: Mapping[str, str]) -> TextTable:
    cells = tuple(
        (*(_renamed(c, names) if isinstance(c, str) else c for c in row[: table.left]), *row[table.left :])
        for row in table.cells
    )
    return replace(table, header=tuple(_renamed(each, names) for each in table.header), cells=cells)

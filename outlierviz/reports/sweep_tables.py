"""Sweeps as tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from outlierviz.core.text_table import Cell, TextTable
from outlierviz.documents.output_folder import write_table
from outlierviz.evaluation.probe_outcomes import Status
from outlierviz.evaluation.sweep.result import Sweep, SweepPoint
from outlierviz.reports.run_json import counts_json
from outlierviz.reports.run_tables import accuracy_cell, accuracy_title
from outlierviz.reports.run_text import interval_text, percent, right_text
from outlierviz.reports.sweep_charts import lines


def _accuracy(point: SweepPoint | None) -> Cell:
    return accuracy_cell([each.tally for each in point.repeats] if point else [])


def sweep_table(*sweeps: Sweep) -> TextTable:
    """A row for each value of the first axis, and a column for each method and value of any second."""
    (first, *rest), repeats, columns = sweeps[0].axes, sweeps[0].repeats, lines(sweeps)
    cells: list[tuple[Cell, ...]]
    if not (rest or sweeps[1:] or repeats > 1):
        tallies = ((first.labels[point.index[0]], point.tally) for point in sweeps[0].points)
        cells = [(label, right_text(t), percent(t.accuracy), interval_text(t)) for label, t in tallies]
        header = first.name, "Right", "Accuracy", "95% interval"
        return TextTable("Rank-1 accuracy", header, tuple(cells))
    cells = [(label, *(_accuracy(line.point(n)) for line in columns)) for n, label in enumerate(first.labels)]
    return TextTable(
        accuracy_title(repeats),
        (
            " \\ ".join(axis.name for axis in (first, *rest)),
            *(line.label(method=len(sweeps) > 1, parameter=False) for line in columns),
        ),
        tuple(cells),
    )


def point_rows(sweeps: Sequence[Sweep]) -> Iterator[dict[str, Any]]:
    for sweep in sweeps:
        for point in sweep.points:
            interval = (None, None) if point.repeated else point.tally.interval
            yield (
                {axis.name: axis.parameter.json(point.values[axis.name]) for axis in sweep.axes}
                | {"accuracy": point.accuracy, "correct": point.tally.correct, "probes": point.tally.probes}
                | dict(zip(("interval_low", "interval_high"), interval, strict=True))
                | counts_json(point.counts)
                | {"skipped": point.counts[Status.SKIPPED]}
                | {"method": point.method, "repeats": sweep.repeats, "deviation": point.deviation}
            )


def write_points(path: Path, sweeps: Sequence[Sweep]) -> None:
    """Write a row for each point. There must be a finished one."""
    rows = list(point_rows(sweeps))
    write_table(path, [list(rows[0]), *(list(row.values()) for row in rows)])

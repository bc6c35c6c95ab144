"""What the Batch tab says and draws of a run, beside another or not. No Qt here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from outlierviz.core.text_formatting import plural
from outlierviz.evaluation.experiments import TextTable
from outlierviz.evaluation.probe_outcomes import Tally
from outlierviz.evaluation.repeated_runs import deviation, pooled, repeats
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.run_difference import RunDifference
from outlierviz.methods.panels import Curves, Note, Row
from outlierviz.reports import run_charts
from outlierviz.reports.error_rate_text import named_text, short_text
from outlierviz.reports.run_tables import each_run_table, rates_table
from outlierviz.reports.run_text import interval_text, percent, right_text

Named = tuple[str, Run]

_TALLY = ("Right", "Accuracy", "95% interval")


@dataclass(frozen=True, eq=False)
class RunSummary:
    change: str
    rates: str
    rows: tuple[Row, ...]
    tables: tuple[TextTable, ...]


def _change_text(before: Run, after: Run) -> str:
    change = RunDifference(before, after)
    return f"{change.summary}  ·  {change.significance}" if change.pairs else change.summary


def summarise(shown: Named, beside: Named | None, batch: Sequence[Run], first: Run | None) -> RunSummary:
    """`first` is the run before its eyes were corrected, if the one on show is a corrected run."""
    run = shown[1]
    changes = [_change_text(first, run)] if first else []
    if beside and beside[1] is not first:
        changes.append(f"From {beside[0]}: {_change_text(beside[1], run)}")
    curves = (
        _curves_side_by_side(chart, shown, beside, batch)
        for chart in (run_charts.cmc_chart, run_charts.roc_chart, run_charts.det_chart)
    )
    grids = [
        run_charts.conditions_chart(batch),
        run_charts.confusion_chart(run),
        run_charts.shares_chart(run),
    ]
    tables = [
        each_run_table(batch),
        rates_table(batch),
        _tallies_table("Condition", lambda each: each.conditions, shown, beside),
        _tallies_table("Turn of the head", lambda each: each.by_turn, shown, beside),
        _skipped_table(run),
    ]
    if isinstance(grids[0], Note):  # Without conditions, the other charts fill two rows.
        grids = grids[1:]
    return RunSummary(
        "\n".join(changes),
        ". ".join(filter(None, (short_text(run), named_text([run])))),
        (Row("", tuple(curves)), Row("", (run_charts.scores_chart(run), *grids))),
        tuple(table for table in tables if table.cells),
    )


def repeats_text(run: Run, batch: Sequence[Run]) -> str:
    """Describe the repeats to which the run belongs, if it is one of several."""
    group = next(each for each in repeats(batch) if run in each)
    if len(group) == 1:
        return ""
    accuracy, spread = pooled([each.tally for each in group]).accuracy, 100 * deviation(group)
    return f"{percent(accuracy)} right over {len(group)} repeats (standard deviation {spread:.1f} points)"


def _curves_side_by_side(
    chart: Callable[[Sequence[Run]], Curves | Note], shown: Named, beside: Named | None, batch: Sequence[Run]
) -> Curves | Note:
    """The batch's curves, or those of two runs from different batches, under their own names."""
    if beside is None or beside[1] in batch:
        return chart(batch)
    panels = [
        (name, run, panel) for name, run in (shown, beside) if isinstance(panel := chart([run]), Curves)
    ]
    series = tuple(
        replace(each, label=name + each.label.removeprefix(run.settings.method.name))
        for name, run, panel in panels
        for each in panel.series
    )
    return replace(panels[0][2], series=series) if panels else chart(batch)


def _figures(tally: Tally) -> tuple[str, ...]:
    return right_text(tally), percent(tally.accuracy), interval_text(tally)


def _tallies_table(
    heading: str, tallies: Callable[[Run], dict[str, Tally]], shown: Named, beside: Named | None
) -> TextTable:
    others = [beside] if beside else []
    rows = tuple(
        (
            name,
            *_figures(tally),
            *(percent(tallies(run).get(name, Tally(0, 0)).accuracy) for _, run in others),
        )
        for name, tally in tallies(shown[1]).items()
    )
    return TextTable(
        f"{shown[0]}, by {heading.lower()}", (heading, *_TALLY, *(name for name, _ in others)), rows
    )


def _skipped_table(run: Run, most: int = 100) -> TextTable:
    rows = tuple((entry.name, why) for entry, why in run.skipped)
    title = f"{plural(len(rows), 'file')} skipped" + (f", of which the first {most}" if rows[most:] else "")
    return TextTable(title, ("File", "Why"), rows[:most], 2)

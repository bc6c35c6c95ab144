"""Runs as tables, for export. Repeats are pooled."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

from outlierviz.core.text_formatting import plural
from outlierviz.core.text_table import MISSING, Cell, Estimate, NumberText, TextTable
from outlierviz.data.file_scanning import natural
from outlierviz.evaluation.metrics import confusions, outlier_shares
from outlierviz.evaluation.probe_outcomes import Status, Tally
from outlierviz.evaluation.repeated_runs import pooled, repeats, standard_deviation
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.run_difference import RunDifference
from outlierviz.reports.error_rate_text import rates_rows
from outlierviz.reports.run_charts import MOST_CONFUSED
from outlierviz.reports.run_text import damage_text, interval_text, labels, percent, right_text

Groups = dict[str, list[Run]]
"""Each run's label, with its repeats."""


def group_labels(runs: Sequence[Run]) -> list[str]:
    """A label for each run, in which its repeats share."""
    return labels([group[0] for group in repeats(runs)])


def accuracy_cell(tallies: Sequence[Tally]) -> Cell:
    """An accuracy in percent: with its interval, or with its standard deviation if there are repeats."""
    if not (whole := pooled(tallies)).probes:
        return MISSING
    value, deviation, *ends = (
        float(f"{100 * each:.1f}") for each in (whole.accuracy, standard_deviation(tallies), *whole.interval)
    )
    if math.isnan(deviation):
        return Estimate.of(value, *ends)
    return NumberText.of(f"{value} ± {deviation}", {"": value, ", SD": deviation})


def accuracy_title(repeated: int, by: str = "") -> str:
    return f"Rank-1 accuracy (%){by}" + f", ± the standard deviation over {repeated} repeats" * (repeated > 1)


def _summary_table(groups: Groups) -> TextTable:
    rows = tuple(
        (
            *(label, runs[0].protocol, accuracy_cell([run.tally for run in runs])),
            *(runs[0].tally.probes, len(runs[0].people)),
        )
        for label, runs in groups.items()
    )
    header = "Run", "Protocol", "Accuracy", "Test images", "People"
    damages = {
        damage_text(runs[0].settings) for runs in groups.values()
    }  # Where they differ, the labels say so.
    title = accuracy_title(max(map(len, groups.values()))) + ("" if len(damages) > 1 else damages.pop())
    return TextTable(title, header, rows, 2)


def each_run_table(runs: Sequence[Run]) -> TextTable:
    rows = tuple(
        (
            *(name, run.protocol, right_text(run.tally), percent(run.accuracy), interval_text(run.tally)),
            *(len(run.skipped), run.counts[Status.NO_FACE]),
        )
        for name, run in zip(labels(runs), runs, strict=True)
    )
    header = "Run", "Protocol", "Right", "Accuracy", "95% interval", "Skipped", "No face"
    return TextTable("This batch", header, rows, 2)


def rates_table(runs: Sequence[Run]) -> TextTable:
    title = f"Error rates, with {plural(len(runs[0].people), 'person', 'people')} enrolled"
    return TextTable(title, ("Rate", *group_labels(runs)), rates_rows(repeats(runs)))


def _divided_table(groups: Groups, heading: str, parts: Callable[[Run], dict[str, Tally]]) -> TextTable:
    found = [list(map(parts, runs)) for runs in groups.values()]
    names = sorted({name for group in found for each in group for name in each}, key=natural)
    rows = tuple(
        (name, *(accuracy_cell([each[name] for each in group if name in each]) for group in found))
        for name in names
    )
    return TextTable(accuracy_title(max(map(len, found)), f" by {heading.lower()}"), (heading, *groups), rows)


def _changes_table(groups: Groups) -> TextTable:
    single = {label: runs[0] for label, runs in groups.items() if len(runs) == 1}
    changes = ((a, b, RunDifference(single[a], single[b])) for a, b in combinations(single, 2))
    rows = tuple(
        (a, b, len(each.fixed), len(each.broke), round(each.p, 3) if each.p >= 0.001 else "< 0.001")
        for a, b, each in changes
        if each.pairs
    )
    return TextTable("McNemar's exact test", ("From", "To", "Fixed", "Broke", "p"), rows, 2)


def _first_run_tables(groups: Groups) -> tuple[TextTable, ...]:
    """What is given only for the first of a run's repeats."""
    firsts = [(label, runs[0]) for label, runs in groups.items()]
    seed = ", at the first seed" * any(runs[1:] for runs in groups.values())
    confused = tuple((label, *pair) for label, run in firsts for pair in confusions(run)[:MOST_CONFUSED])
    shares = tuple(
        (label, name or "all", *map(percent, (each.same, each.deviation, each.different)))
        for label, run in firsts
        for name, each in outlier_shares(run).items()
    )
    return (
        TextTable(
            f"Most confused people{seed}", ("Run", "True person", "Mistaken for", "Test images"), confused, 3
        ),
        TextTable(
            f"Share of outliers{seed}", ("Run", "Condition", "True person", "SD", "Other people"), shares, 2
        ),
    )


def run_tables(runs: Sequence[Run]) -> list[TextTable]:
    """Every table of a batch that has a row, with the accuracies first."""
    groups = dict(zip(group_labels(runs), repeats(runs), strict=True))
    tables = (
        _summary_table(groups),
        rates_table(runs),
        _divided_table(groups, "Condition", lambda run: run.conditions),
        _divided_table(groups, "Turn of the head", lambda run: run.by_turn),
        _changes_table(groups),
        each_run_table(runs),
        *_first_run_tables(groups),
    )
    return [table for table in tables if table.cells]

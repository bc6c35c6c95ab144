"""The tables and the charts of any kind of result, under the names that the user gave its runs."""

from collections.abc import Sequence
from typing import TypeAlias

from outlierviz.core.errors import UserError
from outlierviz.core.text_table import TextTable
from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.evaluation.failure_diagnosis import Diagnosis
from outlierviz.evaluation.pairs.run import PairRun
from outlierviz.evaluation.pairs.two_photos_as_gallery_and_probe import Verification
from outlierviz.evaluation.probe_vs_gallery_result import Comparison
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep
from outlierviz.methods.panels import Note, Row
from outlierviz.reports import run_charts
from outlierviz.reports.custom_run_names import naming, renamed_rows, renamed_table
from outlierviz.reports.diagnosis_charts import diagnosis_rows
from outlierviz.reports.match_tables import match_tables, score_cell
from outlierviz.reports.pair_results import pair_charts, pairs_tables
from outlierviz.reports.run_tables import group_labels, run_tables
from outlierviz.reports.sweep_charts import sweep_chart
from outlierviz.reports.sweep_tables import sweep_table

Result: TypeAlias = (
    Comparison
    | Verification
    | PairRun
    | Diagnosis
    | ExperimentResult
    | Run
    | Sweep
    | Sequence[Run]
    | Sequence[Sweep]
)

CHARTS = {
    "cmc": run_charts.cmc_chart,
    "roc": run_charts.roc_chart,
    "det": run_charts.det_chart,
    "conditions": run_charts.conditions_chart,
}
"""The charts that set runs side by side."""


def _members(result: Result) -> tuple[list[Run], list[Sweep]]:
    items = list(result) if isinstance(result, Sequence) else [result]
    runs, sweeps = [r for r in items if isinstance(r, Run)], [s for s in items if isinstance(s, Sweep)]
    if isinstance(result, Sequence) and not 0 < len(items) == max(len(runs), len(sweeps)):
        raise UserError("Give one result, a list of runs, or the sweeps of several methods.")
    return runs, sweeps


def names_for(result: Result, names: Sequence[str]) -> dict[str, str]:
    """The labels of the result's runs or methods, each with the name that is given for it."""
    runs, sweeps = _members(result)
    if isinstance(result, PairRun):
        return naming([result.settings.method.name], names)
    if names and not (runs or sweeps):
        raise UserError("Only the runs of a batch and the methods of a sweep can be named.")
    return naming(group_labels(runs) if runs else [each.label for each in sweeps], names)


def result_tables(result: Result, names: Sequence[str] = ()) -> list[TextTable]:
    runs, sweeps = _members(result)
    match result:
        case Comparison():
            tables = match_tables(result)
        case Verification():
            cells = result.verdict, score_cell(result.score), score_cell(result.stranger_chance)
            tables = [TextTable("Two photos", ("Verdict", "Score", "A stranger's chance"), (cells,))]
        case PairRun():
            tables = pairs_tables(result)
        case Diagnosis():
            tables = [TextTable(result.summary, ("Mended by", "Named first", "In all"), tuple(result.table))]
        case ExperimentResult():
            tables = list(result.tables)
        case _:
            tables = run_tables(runs) if runs else [sweep_table(*sweeps)]
    given = names_for(result, names)
    return [renamed_table(each, given) for each in tables]


def _run_rows(runs: Sequence[Run], charts: Sequence[str]) -> list[Row]:
    for unknown in set(charts) - CHARTS.keys():
        raise UserError(f"There is no chart {unknown!r}: choose from {', '.join(CHARTS)}.", setting="chart")
    panels = [CHARTS[name](runs) for name in charts or CHARTS]
    return [Row("", tuple([each for each in panels if charts or not isinstance(each, Note)] or panels))]


def result_rows(result: Result, names: Sequence[str] = (), charts: Sequence[str] | None = None) -> list[Row]:
    """The panels of anything but a comparison or two photos.

    Of runs, `charts` names some of `CHARTS`. If it is empty, all are drawn that have something to show; if it
    is None, each run's own charts are drawn as well.
    """
    runs, sweeps = _members(result)
    rows: Sequence[Row]
    if isinstance(result, Diagnosis):
        rows = diagnosis_rows(result)
    elif isinstance(result, PairRun):
        rows = pair_charts(result)
    elif isinstance(result, ExperimentResult):
        if not (rows := result.rows):
            raise UserError(f"{result.name} has tables, and no figure.")
    elif runs:
        rows = run_charts.run_rows(runs) if charts is None else _run_rows(runs, charts)
    else:
        rows = [Row("", (sweep_chart(*sweeps),))]
    return renamed_rows(rows, names_for(result, names))

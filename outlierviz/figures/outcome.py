"""An experiment's outcome, as files named after it, so that one folder can hold every experiment."""

from collections.abc import Iterable
from pathlib import Path

from outlierviz.core.text import strict_json
from outlierviz.documents import output
from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.figures.dispatch import report_figure
from outlierviz.figures.export import save_figure
from outlierviz.figures.html import page
from outlierviz.reports.experiment import ExperimentReport
from outlierviz.reports.formats import save_in_every_format, table_files


def save_outcome(
    outcome: ExperimentResult, folder: Path, *, overwrite: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Write NAME.html with everything, NAME.json, the tables as .csv, .md and .tex, and any figure as .pdf.

    Files of these names are replaced only with `overwrite`, and never if they are among the `inputs`.
    """
    output.check(folder, outcome_files(outcome.name), overwrite=overwrite, inputs=inputs)
    report = ExperimentReport(outcome)
    with output.filling(folder, overwrite=overwrite) as draft:
        html, record, picture, *_ = (draft / name for name in outcome_files(outcome.name))
        output.write_text(html, page("outcome.html.jinja", report=report))
        output.write_text(record, strict_json(report.record))
        save_in_every_format(report.tables, draft, outcome.name)
        if report.panels:
            save_figure(report_figure(report), picture)


def outcome_files(name: str) -> list[str]:
    return [f"{name}.{suffix}" for suffix in ("html", "json", "pdf")] + table_files(name)

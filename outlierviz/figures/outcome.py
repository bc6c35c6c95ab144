"""An experiment's outcome, as files named after it, so that one folder can hold every experiment."""

from collections.abc import Iterable
from pathlib import Path

from outlierviz.core.text_formatting import strict_json
from outlierviz.documents import output_folder
from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.figures.export import save_figure
from outlierviz.figures.figure_dispatch import result_figure
from outlierviz.figures.self_contained_html import figure_address, page
from outlierviz.figures.size_presets import USUAL
from outlierviz.reports.table_formats import save_in_every_format, table_files


def save_outcome(
    outcome: ExperimentResult, folder: Path, *, overwrite: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Write NAME.html with everything, NAME.json, the tables as .csv, .md and .tex, and any figure as .pdf.

    Files of these names are replaced only with `overwrite`, and never if they are among the `inputs`.
    """
    output_folder.check(folder, outcome_files(outcome.name), overwrite=overwrite, inputs=inputs)
    figure = figure_address(outcome.rows) if outcome.rows else ""
    with output_folder.filling(folder, overwrite=overwrite) as draft:
        html, record, picture, *_ = (draft / name for name in outcome_files(outcome.name))
        output_folder.write_text(html, page("outcome.html.jinja", outcome=outcome, figure=figure))
        output_folder.write_text(record, strict_json(outcome.record()))
        save_in_every_format(outcome.tables, draft, outcome.name)
        if outcome.rows:
            save_figure(result_figure(outcome, USUAL), picture)


def outcome_files(name: str) -> list[str]:
    return [f"{name}.{suffix}" for suffix in ("html", "json", "pdf")] + table_files(name)

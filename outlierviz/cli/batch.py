"""`outlierviz batch`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from outlierviz.cli import options
from outlierviz.cli.exports import Exports, export_options, name_option
from outlierviz.cli.options import introduced, named_files, repeats_option, shared_options
from outlierviz.cli.terminal import print_report, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.evaluation.cluster import connected
from outlierviz.evaluation.findings.diagnosis import diagnose
from outlierviz.evaluation.groups import evaluate_batch
from outlierviz.evaluation.subgroups import USUAL_CUTOFF, Cutoff, Grouping
from outlierviz.reports.base import chosen_names
from outlierviz.reports.batch import CHARTS, BatchReport
from outlierviz.reports.findings import FindingsReport
from outlierviz.reports.folder import REPORT, check_results_folder, save_results
from outlierviz.reports.scores import LONG, SCORE_FORMATS, save_scores, score_files


@click.command("batch")
@repeats_option("Repeat what is random with so many seeds.")
@click.option(
    "--why", is_flag=True, help="Add the findings: suspect labels, what failures share, and what would help."
)
@export_options
@click.option(
    "--chart",
    "charts",
    multiple=True,
    type=click.Choice(CHARTS),
    help="Draw only this in --figure. It can be repeated.",
)
@name_option
@click.option(
    "--scores", type=options.PATH, metavar="FILE", help="Write the scores, one comparison to a line."
)
@click.option(
    "--scores-format", type=click.Choice(list(SCORE_FORMATS)), help="The format of --scores.  [default: long]"
)
@click.option(
    "--by", metavar="COLUMN", help="Split the run by a column of the manifest or of --people-table."
)
@click.option(
    "--people-table",
    type=options.PATH,
    metavar="FILE",
    help="A table with a row for each person.  [default: people.csv in DATA]",
)
@click.option(
    "--by-cutoff",
    metavar="RATE%|SCORE",
    help="The threshold of all groups: a rate of false matches, or a score.  [default: 1%]",
)
@shared_options
def command(
    repeats: int,
    why: bool,
    exports: Exports,
    charts: tuple[str, ...],
    names: tuple[str, ...],
    scores: Path | None,
    scores_format: str | None,
    by: str | None,
    by_cutoff: str | None,
    out: Path | None,
    overwrite: bool,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Recognise every test image, and report the accuracy.

    DATA is a folder, a manifest or a workspace; by default the demo. --method takes several names, with
    commas between them.
    """
    methods = [settings.method.name for settings in options.settings_from(chosen, warn=False)]
    if (charts and not exports.figure) or (scores_format and not scores):
        raise UserError("--chart needs --figure FILE, and --scores-format needs --scores FILE.")
    if (chosen["people_table"] or by_cutoff) and not by:
        raise UserError("--people-table and --by-cutoff serve to split a run: add --by COLUMN.")
    if by_cutoff and Cutoff.parse(by_cutoff).score is not None and len(methods) > 1:
        raise UserError("Each method has its own scores: give --by-cutoff as a rate, such as 0.1%.")
    chosen_names(methods, names)
    score_paths = score_files(scores, scores_format or LONG, len(methods) * repeats) if scores else []
    exports.check(named_files(chosen), out, score_paths)
    if out:
        check_results_folder(out, len(methods) * repeats, overwrite=overwrite, inputs=named_files(chosen))

    with working(jobs), connected(scheduler):
        dataset, plan = introduced(chosen, kept=bool(out) or why)
        grouping = (
            Grouping.read(dataset, by, chosen["people_table"], by_cutoff or USUAL_CUTOFF) if by else None
        )
        runs = evaluate_batch(dataset, plan, repeats=repeats)
    if grouping:
        runs = runs.map(lambda run: replace(run, grouping=grouping))
    report = BatchReport.of(runs, names)
    with working(jobs):
        if why:
            firsts = (group.first for group in report.groups)
            report.findings = {run: FindingsReport(diagnose(run, report.groups)) for run in firsts}
        print_report(report, as_json=as_json)
        if out:
            from outlierviz.figures.html import batch_page

            save_results(
                runs, out, page=batch_page, names=names, findings=report.findings, overwrite=overwrite
            )
            say(f"Saved in {out}: read {REPORT}, or open the folder with outlierviz gui.")
    exports.save(report, runs[0].dataset, charts)
    if scores:
        written = save_scores(report.groups, scores, scores_format or LONG)
        say(f"The scores are in {some(map(str, written))}.")

"""`outlierviz sweep`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from outlierviz.cli import options
from outlierviz.cli.exports import Exports, export_options, name_option
from outlierviz.cli.options import introduced, named_files, repeats_option, shared_options
from outlierviz.cli.terminal import print_report, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.documents import output
from outlierviz.evaluation.cluster import connected
from outlierviz.evaluation.split import checked_split
from outlierviz.evaluation.sweep import result
from outlierviz.evaluation.sweep.axes import axes_for_each
from outlierviz.evaluation.sweep.run import sweep_all
from outlierviz.reports.base import chosen_names
from outlierviz.reports.folder import SWEEP_FILES, save_sweep
from outlierviz.reports.sweep import SweepReport


@click.command("sweep")
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="A parameter, or the amount of --degrade, with FROM:TO:STEP or A,B,C. Give it once or twice.",
)
@click.option(
    "--holdout", is_flag=True, help="Pick the best setting on half the people; report it on the rest."
)
@repeats_option("Measure each point with so many seeds, for error bars.")
@export_options
@name_option
@shared_options
def command(
    vary: tuple[str, ...],
    holdout: bool,
    repeats: int,
    exports: Exports,
    names: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Measure accuracy over a range of one or two parameters, as in --vary threshold=0.5:4:0.25.

    DATA is a folder, a manifest or a workspace; by default the demo. --method takes several names, with
    commas between them. If a sweep is interrupted, the same command resumes it.
    """
    plan = list(options.settings_from(chosen, warn=False))
    ranges = {name: values for name, _, values in (text.partition("=") for text in vary)}
    if len(ranges) < len(vary):
        raise UserError("--vary names the same parameter twice: list all of its values in one, with commas.")
    if not options.is_workspace(chosen["data"]):  # Refuse a mistake before the data are read.
        axes_for_each(plan, ranges, repeats)
    chosen_names([settings.method.name for settings in plan], names)
    exports.check(named_files(chosen), out)
    if out:
        output.check(out, SWEEP_FILES, overwrite=overwrite, inputs=named_files(chosen))
    with working(jobs), connected(scheduler):
        dataset, plan = introduced(chosen)
        if holdout:  # Refuse too few people before the work, not after it.
            result.halves(checked_split(dataset, plan[0]), plan[0].seed)
        sweeps = sweep_all(dataset, plan, ranges, repeats=repeats)
    if resumed := sum(sweep.resumed for sweep in sweeps):
        say(f"Resumed from {plural(resumed, 'finished point')}.")
    holdouts = [result.holdout(sweep) for sweep in sweeps] if holdout else []
    report = SweepReport(sweeps, holdouts, names)
    print_report(report, as_json=as_json)
    if out:
        from outlierviz.figures.dispatch import report_figure
        from outlierviz.figures.export import save_figure

        save_sweep(report, out, picture=partial(save_figure, report_figure(report)), overwrite=overwrite)
        say(f"Saved in {out}.")
    exports.save(report, dataset)

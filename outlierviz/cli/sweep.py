"""`outlierviz sweep`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli import options
from outlierviz.cli.batch_options import introduced, named_files, say_skipped, shared_options
from outlierviz.cli.export_options import Exports, check_names, export_options, name_option
from outlierviz.cli.terminal_output import print_json, print_table, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.text_formatting import plural
from outlierviz.evaluation.settings import Settings
from outlierviz.evaluation.sweep.parameter_axes import axes_for_each

if TYPE_CHECKING:
    from outlierviz.evaluation.sweep.holdout import Holdout
    from outlierviz.evaluation.sweep.result import SweepGroup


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
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Measure each point with so many seeds, for error bars.",
)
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
    plan: Sequence[Settings] = options.settings_from(chosen, warn=False)
    ranges = {name: values for name, _, values in (text.partition("=") for text in vary)}
    if len(ranges) < len(vary):
        raise UserError("--vary names the same parameter twice: list all of its values in one, with commas.")
    if not options.is_workspace(chosen["data"]):  # Refuse a mistake before the data are read.
        axes_for_each(plan, ranges, repeats)
    check_names(names, [each.method.name for each in plan])
    exports.check(named_files(chosen), out)

    from outlierviz.documents import output_folder
    from outlierviz.evaluation.accuracy_caveats import warnings
    from outlierviz.evaluation.dask_cluster import connected
    from outlierviz.evaluation.prepared_split import checked_split
    from outlierviz.evaluation.sweep import holdout as holding
    from outlierviz.evaluation.sweep.runner import sweep_all
    from outlierviz.reports.results_folder import SWEEP_FILES, save_sweep
    from outlierviz.reports.sweep_json import sweep_json

    if out:
        output_folder.check(out, SWEEP_FILES, overwrite=overwrite, inputs=named_files(chosen))
    with working(jobs), connected(scheduler):
        dataset, plan = introduced(chosen)
        if holdout:  # Refuse too few people before the work, not after it.
            holding.halves(checked_split(dataset, plan[0]), plan[0].seed)
        sweeps = sweep_all(dataset, plan, ranges, repeats=repeats)
    held = [holding.holdout(each) for each in sweeps if holdout]
    if resumed := sum(each.resumed for each in sweeps):
        say(f"Resumed from {plural(resumed, 'finished point')}.")
    say_skipped([pair for each in sweeps for pair in each.skipped])
    say(*dict.fromkeys(line for each in sweeps for line in warnings(each.duplicates, each.notes)))
    if as_json:
        print_json(sweep_json(sweeps, held))
    else:
        _print(sweeps, held)
    if out:
        save_sweep(sweeps, out, held=held, picture=partial(_draw, sweeps), overwrite=overwrite)
        say(f"Saved in {out}.")
    exports.save(sweeps, dataset, names)


def _draw(sweeps: "SweepGroup", path: Path) -> None:
    from outlierviz.figures.export import save_figure
    from outlierviz.figures.panel_layout import panels_figure
    from outlierviz.methods.panels import Row
    from outlierviz.reports.sweep_charts import sweep_chart
    from outlierviz.reports.sweep_text import sweep_title

    save_figure(panels_figure([Row("", (sweep_chart(*sweeps),))], sweep_title(sweeps)), path)


def _print(sweeps: "SweepGroup", held: Sequence["Holdout"]) -> None:
    from outlierviz.reports.sweep_tables import sweep_table
    from outlierviz.reports.sweep_text import holdout_text, point_accuracy_text, point_text, sweep_beside

    table = sweep_table(*sweeps)
    click.echo(table.title)
    print_table(table.header, table.rows)
    click.echo("\n" + "\n".join(dict.fromkeys(map(sweep_beside, sweeps))))
    for number, each in enumerate(sweeps):
        method = f"{each.label}: " * (len(sweeps) > 1)
        if each.best:
            click.echo(f"{method}Best at {point_text(each, each.best)}: {point_accuracy_text(each.best)}")
        if held:
            click.echo(method + holdout_text(each, held[number]))

"""`outlierviz reproduce`."""

from pathlib import Path
from typing import Any

import click

from outlierviz.cli import options
from outlierviz.cli.exports import Exports, export_options
from outlierviz.cli.options import introduced, named_files
from outlierviz.cli.terminal import print_json, print_report, print_table, say, working
from outlierviz.core.errors import UserError
from outlierviz.documents.output import check, input_files
from outlierviz.evaluation import experiments
from outlierviz.evaluation.experiments.catalogue import FAITHFULNESS
from outlierviz.matching.settings import SEED, SIZE
from outlierviz.reports.experiment import ExperimentReport


@click.command("reproduce")
@click.argument("name", metavar="[EXPERIMENT]", required=False)
@click.argument("data", required=False, type=options.PATH)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Save the tables and the figure in this folder."
)
@click.option("--overwrite", is_flag=True, help="Replace this experiment's files in --out.")
@options.settings_options
@export_options
@options.source_options
@options.run_options
def command(
    name: str | None,
    exports: Exports,
    out: Path | None,
    overwrite: bool,
    jobs: int | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Run one of the papers' experiments, and show our figures beside theirs.

    Without EXPERIMENT, they are listed. DATA is a folder of faces or a manifest; the default is the demo.
    Only faithfulness, which tests the explanations, takes a method and its settings.
    """
    if name is None:
        _list(as_json)
        return
    experiment = experiments.experiment(name)
    if name != FAITHFULNESS:
        options.refuse(chosen, {"method", *options.given(chosen)} - {SEED.name, SIZE.name}, name)
    settings = options.settings_from(chosen)
    seed, size = settings[0].seed, settings[0].size
    if not (chosen["data"] or experiment.demo):
        raise UserError(f"{name} cannot run on the demo: give it the folder of {experiment.needs}.")
    if exports.figure and not experiment.has_figure:
        raise UserError(f"{name} has tables, and no figure: use --table FILE.")
    exports.check(named_files(chosen), out)
    if out:
        from outlierviz.figures.outcome import outcome_files, save_outcome

        check(out, outcome_files(name), overwrite=overwrite, inputs=named_files(chosen))
    with working(jobs):
        dataset, _ = introduced(chosen | {"gallery": None})
        outcome = experiments.run(
            name, dataset, protocol=chosen["protocol"], seed=seed, size=size, settings=settings
        )
    report = ExperimentReport(outcome)
    print_report(report, as_json=as_json)
    if out:
        save_outcome(outcome, out, overwrite=overwrite, inputs=input_files(dataset))
        say(f"Saved in {out}: read {name}.html.")
    elif outcome.rows and not exports.figure:
        say("Add --out DIR for the figure.")
    exports.save(report, dataset)


def _list(as_json: bool) -> None:
    listed = experiments.EXPERIMENTS.values()
    if as_json:
        print_json({"experiments": [{"name": e.name, "title": e.title, "demo": e.demo} for e in listed]})
    else:
        rows = [
            (each.name, each.title, each.needs.partition(",")[0] or "any, or the demo") for each in listed
        ]
        print_table(("Experiment", "What it gives", "Data"), rows, left=3)

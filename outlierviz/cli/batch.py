"""`outlierviz batch`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli import options
from outlierviz.cli.batch_options import LISTED, introduced, named_files, say_skipped, shared_options
from outlierviz.cli.export_options import Exports, check_names, export_options, name_option
from outlierviz.cli.terminal_output import print_json, print_table, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.text_formatting import plural, score_text, some
from outlierviz.reports.score_file_formats import LONG, SCORE_FORMATS, score_files

if TYPE_CHECKING:
    from outlierviz.evaluation.run import Run


@click.command("batch")
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Repeat what is random with so many seeds.",
)
@export_options
@click.option(
    "--chart",
    "charts",
    multiple=True,
    type=click.Choice(["cmc", "roc", "det", "conditions"]),
    help="Draw only this in --figure. It can be repeated.",
)
@name_option
@click.option(
    "--scores", type=options.PATH, metavar="FILE", help="Write the scores, one comparison to a line."
)
@click.option(
    "--scores-format", type=click.Choice(list(SCORE_FORMATS)), help="The format of --scores.  [default: long]"
)
@shared_options
def command(
    repeats: int,
    exports: Exports,
    charts: tuple[str, ...],
    names: tuple[str, ...],
    scores: Path | None,
    scores_format: str | None,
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
    methods = [each.method.name for each in options.settings_from(chosen, warn=False)]
    if (charts and not exports.figure) or (scores_format and not scores):
        raise UserError("--chart needs --figure FILE, and --scores-format needs --scores FILE.")
    check_names(names, methods)
    score_paths = score_files(scores, scores_format or LONG, len(methods) * repeats) if scores else []
    exports.check(named_files(chosen), out, score_paths)

    from outlierviz.evaluation.accuracy_caveats import warnings
    from outlierviz.evaluation.dask_cluster import connected
    from outlierviz.evaluation.run import evaluate_all
    from outlierviz.reports.run_json import batch_json

    if out:
        from outlierviz.reports.results_folder import REPORT, check_results_folder, save_results

        check_results_folder(out, len(methods) * repeats, overwrite=overwrite, inputs=named_files(chosen))
    with working(jobs), connected(scheduler):
        runs = evaluate_all(*introduced(chosen, kept=bool(out)), repeats=repeats)
    say_skipped([pair for run in runs for pair in run.skipped])
    say(*dict.fromkeys(line for run in runs for line in warnings(run.duplicates, run.notes)))
    if as_json:
        print_json(batch_json(runs))
    else:
        _print(runs)
    if out:
        from outlierviz.figures.html_report import report

        with working(jobs):
            save_results(runs, out, report=report, overwrite=overwrite)
        say(f"Saved in {out}: read {REPORT}, or open the folder with outlierviz gui.")
    exports.save(runs, runs[0].dataset, names, charts)
    if scores:
        from outlierviz.reports.score_export import save_scores
        from outlierviz.reports.tables_and_charts import names_for

        written = save_scores(runs, scores, scores_format or LONG, names=names_for(runs, names))
        say(f"The scores are in {some(map(str, written))}.")


def _print(runs: Sequence["Run"]) -> None:
    from outlierviz.evaluation.repeated_runs import repeats
    from outlierviz.evaluation.run_difference import RunDifference

    groups = repeats(runs)
    for number, group in enumerate(groups):
        first = group[0]
        gallery = f"{plural(len(first.enrolled), 'image')} of {plural(len(first.people), 'person', 'people')}"
        click.echo(("\n" if number else "") + f"{first.settings.method.name}, against {gallery}")
        if group[1:]:
            _print_repeats(group)
        else:
            _print_run(first)
    for group in groups[1:]:
        if not group[1:] and (change := RunDifference(runs[0], group[0])).pairs:
            names = f"{runs[0].settings.method.name} to {group[0].settings.method.name}"
            click.echo(f"\nFrom {names}: {change.significance}")


def _print_run(run: "Run") -> None:
    from outlierviz.reports.error_rate_text import rates_lines
    from outlierviz.reports.run_text import accuracy_text, beside, interval_text, percent

    click.echo("\n".join([accuracy_text(run.tally), beside(run), *rates_lines([run])]))
    for heading, tallies in (("Condition", run.conditions), ("Turn of the head", run.by_turn)):
        rows = [
            (name, f"{tally.correct:,}", f"{tally.probes:,}", percent(tally.accuracy), interval_text(tally))
            for name, tally in tallies.items()
        ]
        if rows:
            click.echo()
            print_table((heading, "Right", "Images", "Accuracy", "95% interval"), rows)
    apart = [
        (
            each.entry.name,
            each.winner.person,
            "yes" if run.named[row] else "no",
            score_text(each.winner.score),
        )
        for row in (~run.named).argsort(kind="stable")
        if (each := run.outcomes[row]).winner and not each.status.counted
    ]
    if apart:
        click.echo()
        print_table(
            ("Left out of the accuracy", "Closest match", "Stands out", "Score"), apart[:LISTED], left=3
        )
        if apart[LISTED:]:
            click.echo(f"… and {len(apart) - LISTED:,} more: --json and --out list them all.")


def _print_repeats(runs: Sequence["Run"]) -> None:
    from outlierviz.evaluation.repeated_runs import deviation, pooled, pooled_conditions, pooled_turns
    from outlierviz.reports.error_rate_text import rates_lines
    from outlierviz.reports.run_text import beside, percent

    spread = f"standard deviation {100 * deviation(runs):.1f} points"
    click.echo(
        f"{percent(pooled([run.tally for run in runs]).accuracy)} right over {len(runs)} repeats ({spread})"
    )
    click.echo("".join(f"{line}\n" for line in rates_lines(runs)))
    print_table(
        ("Seed", "Accuracy", "Right", ""),
        [
            (
                str(run.settings.seed),
                percent(run.accuracy),
                f"{run.correct:,} of {run.tally.probes:,}",
                beside(run),
            )
            for run in runs
        ],
        left=4,
    )
    for heading, tallies in (
        ("Condition", pooled_conditions(runs)),
        ("Turn of the head", pooled_turns(runs)),
    ):
        if rows := [
            (name, f"{t.correct:,}", f"{t.probes:,}", percent(t.accuracy)) for name, t in tallies.items()
        ]:
            click.echo()
            print_table((heading, "Right", "Tests", "Accuracy"), rows)

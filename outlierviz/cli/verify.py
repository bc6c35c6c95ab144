"""`outlierviz verify`: whether two photos, or each pair in a list, show the same person."""

from pathlib import Path
from typing import Any

import click

from outlierviz.cli import options
from outlierviz.cli.exports import export_options
from outlierviz.cli.gui import show
from outlierviz.cli.options import named_files
from outlierviz.cli.terminal import print_json, print_report, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.text import score_text
from outlierviz.evaluation.pairs import evaluate_pairs
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import FOR_PAIRS
from outlierviz.reports.folder import check_pairs_folder, save_pairs
from outlierviz.reports.pairs import PairsReport


@click.command("verify")
@click.argument("paths", metavar="A B | --pairs FILE [DATA]", nargs=-1, type=options.PATH)
@click.option("--pairs", type=options.PATH, metavar="FILE", help="LFW's list, or a table of pairs.")
@click.option("--out", type=options.PATH, metavar="DIR", help="Save the score of each pair in this folder.")
@click.option("--overwrite", is_flag=True, help="Replace the results that --out holds already.")
@click.option("--show", is_flag=True, help="Then open the window, on the photos or on the list's errors.")
@export_options
@options.source_options
@options.settings_options
@options.run_options
def command(paths: tuple[Path, ...], pairs: Path | None, **chosen: Any) -> None:
    """Tell whether two photos show the same person, or measure that on a list of pairs.

    The method is elastic unless --method names another. A table of pairs has two paths, then 1 for the same
    person or 0 for different people, and perhaps a fold. Its images are in the folder DATA.
    """
    if len(paths) > 1 if pairs else len(paths) != 2:
        raise click.UsageError("Give two photos, or --pairs FILE and the folder of its images.")
    options.refuse(chosen, ["protocol", "strangers", "person_pattern"], "verify, which has no gallery")
    options.refuse(chosen, ["risk"] if pairs else ["out"], "a list of pairs" if pairs else "two photos")
    settings, *others = options.settings_from(chosen | {"method": chosen["method"] or FOR_PAIRS})
    if others:
        raise UserError("--method takes one name here; batch takes several.")
    chosen["exports"].check([*paths, *([pairs] if pairs else []), *named_files(chosen)], chosen["out"])
    if pairs:
        _list(pairs, paths[0] if paths else None, settings, chosen)
    else:
        _two(*paths, settings=settings, chosen=chosen)


def _two(*photos: Path, settings: "Settings", chosen: dict[str, Any]) -> None:
    from outlierviz.cli.match import draw
    from outlierviz.data.summary import PROBLEM, summary
    from outlierviz.documents.output import input_files
    from outlierviz.evaluation.verification import Verification, two_photos
    from outlierviz.reports.dispatch import report_of
    from outlierviz.reports.match import look_alikes_line

    with working(chosen["jobs"]):
        workspace = two_photos(photos[0], photos[1], settings, options.source_from(chosen))
        for entry in workspace.dataset.entries:
            if not entry.eyes:
                raise UserError(f"{entry.path}: no face was found. Give its eyes in a table.", setting="eyes")
        say(*(line for line in summary(workspace.dataset) if line.startswith(PROBLEM)))
        result = Verification.of(workspace)
        comparison = result.comparison
        _ = comparison.decision  # While Ctrl-C and --jobs still apply.
        say(*comparison.notes, *map(str, comparison.errors))
        if (exports := chosen["exports"]).figure:
            draw(comparison, workspace, exports)
        exports.save_tables(report_of(result).tables, input_files(workspace.dataset))
    if chosen["as_json"]:
        names = "answer", "score", "same", "deviations", "stranger_chance", "verdict"
        parameters = workspace.settings.record(workspace.template.size)
        others = {"look_alikes": [each.person for each in result.look_alikes], "parameters": parameters}
        print_json({name: getattr(result, name) for name in names} | others)
    else:
        better = "higher" if settings.method.higher_wins else "lower"
        click.echo("\n".join(filter(None, [result.verdict, look_alikes_line(comparison)])))
        click.echo(f"Score by {settings.method.name}: {score_text(result.score)} ({better} is closer)")
    if chosen["show"]:
        show(lambda: workspace)


def _list(path: Path, data: Path | None, settings: Settings, chosen: dict[str, Any]) -> None:
    out, overwrite = chosen["out"], chosen["overwrite"]
    if out:
        check_pairs_folder(out, overwrite=overwrite, inputs=[path, *named_files(chosen)])
    with working(chosen["jobs"]):
        run = evaluate_pairs(path, options.source_from(chosen | {"data": data}), settings)
    report = PairsReport(run)
    print_report(report, as_json=chosen["as_json"])
    if out:
        save_pairs(report, out, overwrite=overwrite)
        say(f"Saved in {out}.")
    chosen["exports"].save(report, run.dataset)
    if chosen["show"]:
        show(lambda: run)

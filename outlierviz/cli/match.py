"""`outlierviz match`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli import options
from outlierviz.cli.exports import Exports, export_options
from outlierviz.cli.options import named_files
from outlierviz.cli.page import check_page_name, save_page
from outlierviz.cli.terminal import print_json, print_table, say, working
from outlierviz.core.errors import UserError

if TYPE_CHECKING:
    from outlierviz.core.tables import TextTable
    from outlierviz.explain.comparison import Comparison
    from outlierviz.explain.remedies import Remedies
    from outlierviz.matching.workspace import Workspace

_POINTS = "X,Y,X,Y"


@click.command("match")
@click.argument("probes", metavar="IMAGE", type=options.PATH)
@click.option("--gallery", type=options.PATH, metavar="DIR", help="The gallery.  [default: the demo's]")
@click.option("--data", type=options.PATH, metavar="DATA", help="Or: data whose gallery the protocol picks.")
@click.option("--at", metavar=_POINTS, help="The test image's eyes, if not those on file or found.")
@click.option("--anchor", metavar=_POINTS, help="The eyes around which --degrade is laid out, if others.")
@click.option("--why", is_flag=True, help="Say where the result was decided, and what would change it.")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="People in the table.")
@click.option("--page", type=options.PATH, metavar="FILE.html", help="Write the case as one web page.")
@export_options
@options.source_options
@options.settings_options
@options.run_options
def command(
    exports: Exports, page: Path | None, top: int, why: bool, jobs: int | None, as_json: bool, **chosen: Any
) -> None:
    """Rank everyone in a gallery by how well they match one test image.

    IMAGE may also be a workspace file, which then gives the data, the eyes and the settings.
    """
    if chosen["probes"].is_dir():
        raise UserError(f"{chosen['probes']} is a folder: name one image, or run batch --probes on it.")
    if page:
        check_page_name(page, "page")
    exports.check(named_files(chosen), others=[page] if page else [])

    from outlierviz.documents.output import input_files
    from outlierviz.evaluation.outcomes import understood
    from outlierviz.explain.compare import compare
    from outlierviz.matching.protocols import duplicates
    from outlierviz.reports.match import match_tables, why_json

    with working(jobs):
        workspace = options.workspace_from(chosen, "probes")
        workspace = workspace.placed(_points(chosen, "at"), _points(chosen, "anchor"))
        case = workspace.case()
        if not (case.probe.eyes or case.probe.problem):
            raise UserError(f"{case.probe.name}: no face was found. Give its eyes with --at {_POINTS}.")
        case.sample()  # A test image that cannot be used is all that needs saying.
        if not (chosen["data"] or chosen["gallery"] or options.is_workspace(chosen["probes"])):
            say("The gallery is the demo's. For your own, give --gallery or --data.")
        say(*understood(workspace.dataset, workspace.split))
        result = compare(case)
        say(*(f"Skipped {entry.name}: {reason}" for entry, reason in result.enrolment.failed), *result.notes)
        for twin, _ in duplicates(replace(workspace.split, probes=(result.case.probe,))):
            say(f"The test image is the same picture as {twin.name} in the gallery.")
        say(*map(str, result.errors), *filter(None, [result.doubt]))
        tried = _remedies(result, workspace) if why else None
        reasons = {} if tried is None else why_json(result, tried)
        if exports.figure:
            draw(result, workspace, exports)
        exports.save_tables(match_tables(result, top, tried), input_files(workspace.dataset))
        if page:
            from outlierviz.figures.web_page import case_page

            save_page(case_page(workspace), page)
    if as_json:
        print_json(_record(result, workspace.split.name) | reasons)
    else:
        _print(result, top)
        if tried is not None:
            _print_why(result)
            _print_remedies(tried)


def draw(result: "Comparison", workspace: "Workspace", exports: Exports) -> None:
    from outlierviz.explain.compare import explained, view_rows
    from outlierviz.figures import style
    from outlierviz.figures.comparison import comparison_figure
    from outlierviz.figures.layout import panels_figure

    opacity = style.OPACITY if workspace.opacity is None else workspace.opacity
    if workspace.view:
        drawn = panels_figure(
            view_rows(result, workspace),
            result.verdict,
            opacity=opacity,
            form=exports.form,
        )
    else:
        drawn = comparison_figure(
            explained(result), opacity=opacity, offered=workspace.methods, form=exports.form
        )
    exports.save_figure(drawn, workspace.dataset)


def _points(chosen: dict[str, Any], name: str) -> tuple[tuple[float, float], tuple[float, float]] | None:
    if chosen[name] is None:
        return None
    try:
        x, y, u, v = map(float, chosen[name].split(","))
    except ValueError:
        raise UserError(f"--{name} takes four numbers, {_POINTS}, not {chosen[name]!r}.") from None
    return (x, y), (u, v)


def _record(result: "Comparison", protocol: str) -> dict[str, Any]:
    entries, case = result.enrolment.entries, result.case
    return {
        "ranking": [
            {"person": each.person, "image": entries[each.index].name, "score": each.score}
            for each in result.ranking
        ],
        "verdict": result.verdict,
        "stands_out": result.stands_out,
        "stranger_chance": result.stranger_chance,
        "look_alikes": [each.person for each in result.look_alikes],
        "covered": result.covered,
        "eyes": case.probe.eyes,
        "turn": result.sample.warp and round(result.sample.warp.mesh.turn, 1),
        "skipped": [{"path": entry.name, "reason": why} for entry, why in result.enrolment.failed],
        "parameters": case.settings.record(case.template.size) | {"protocol": protocol},
    }


def _print(result: "Comparison", top: int) -> None:
    from outlierviz.reports.match import look_alikes_line, ranking_table

    lines = result.verdict, look_alikes_line(result), result.alignment
    click.echo("\n".join(filter(None, lines)) + "\n")
    _print_table(ranking_table(result, top))


def _print_table(table: "TextTable") -> None:
    print_table(table.header, table.rows, left=table.left)


def _print_why(result: "Comparison") -> None:
    from outlierviz.reports.match import evidence_table

    if result.without_key_step:
        click.echo(f"\n{result.without_key_step}")
    if (evidence := result.evidence) is None:
        click.echo("\nThere is no evidence map: it needs two people who both have a score.")
        return
    table = evidence_table(evidence)
    hint = "".join(f" To see it, give --{name} {value}." for name, value in result.trial.change.items())
    click.echo(f"\n{table.title}: {evidence.sentence}{hint}\n")
    _print_table(table)


def _remedies(result: "Comparison", workspace: "Workspace") -> "Remedies":
    from outlierviz.explain.search import remedies

    return remedies(result, workspace.methods)


def _print_remedies(tried: "Remedies") -> None:
    from outlierviz.reports.match import remedies_table

    click.echo(f"\n{tried.sentence}\n")
    _print_table(remedies_table(tried))
    say(*(f"Not tried. {each}" for each in tried.left_out))

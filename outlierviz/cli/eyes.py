"""`outlierviz eyes`."""

from dataclasses import replace
from pathlib import Path

import click

from outlierviz.cli import options
from outlierviz.cli.terminal import print_json, say, working
from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo
from outlierviz.core.text import plural
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import DOUBT, FOUND, Source
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.eyes.read import EYE_TABLE
from outlierviz.data.eyes.write import check_export, export_eyes
from outlierviz.data.listing import root_of
from outlierviz.data.loading import load


@click.command("eyes")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="The table.  [default: eyes.csv in DIR]")
@click.option("--trust", is_flag=True, help="Do not check the eyes that are given against the faces.")
@options.run_options
def command(folder: Path, out: Path | None, trust: bool, jobs: int | None, as_json: bool) -> None:
    """Find the eyes in every photo of a folder or manifest, and write them to a table.

    Eyes that someone placed or corrected are kept. Earlier guesses are made afresh. Photos with no face,
    a doubtful one or several are listed.
    """
    out = out or root_of(folder) / EYE_TABLE
    if out.resolve() == folder.resolve() or in_demo(out.resolve()):
        raise UserError(f"{out} is an input, and is not rewritten: name another file with --out.")
    if folder.exists():
        check_export(out)
    with working(jobs):
        # Who is who does not matter here, so a pattern that fits everything stands in for the layout.
        loaded = load(Source(folder, align="eyes", person_pattern=".+", trust=trust)).entries
        entries = thread_map(
            lambda entry: guessed(replace(entry, source="")) if entry.source == FOUND else entry,
            loaded,
            label="Finding eyes",
        )
        kept = {entry.name for entry in export_eyes(entries, out)} | {e.name for e in entries if e.given}
    rest = [entry for entry in entries if entry.name not in kept]
    found = [entry for entry in rest if entry.eyes]
    doubtful = [entry.name for entry in sorted(found, key=lambda e: e.confidence) if entry.confidence < DOUBT]
    several = [entry.name for entry in found if entry.several_faces]
    missing = [entry.name for entry in rest if not (entry.eyes or entry.problem)]
    skipped = [entry for entry in rest if entry.problem]
    say(*(f"Skipped {entry.name}: {entry.problem}" for entry in skipped))
    if as_json:
        print_json(
            {
                "out": str(out),
                "found": len(found),
                "kept": len(kept),
                "doubtful": doubtful,
                "several_faces": several,
                "no_face": missing,
                "skipped": [{"path": entry.name, "reason": entry.problem} for entry in skipped],
            }
        )
        return
    click.echo(
        f"{out}: eyes found in {plural(len(found), 'photo')}, kept as given in {len(kept)}, "
        f"no face in {len(missing)}, {len(skipped)} skipped."
    )
    for label, names in (("No face", missing), ("Doubtful", doubtful), ("Several faces", several)):
        for name in names:
            click.echo(f"{label}: {name}")
    if missing or doubtful or several:
        say("Place or check these in the window's Eyes tab.")

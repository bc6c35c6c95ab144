"""`outlierviz page`."""

from pathlib import Path

import click

from outlierviz.cli import options
from outlierviz.cli.terminal import say, working
from outlierviz.core.errors import UserError
from outlierviz.documents.lessons import built_in
from outlierviz.documents.output import check
from outlierviz.matching.opening import demo


@click.command("page")
@click.argument("source", metavar="[LESSON | WORKSPACE]", type=options.PATH, required=False)
@click.option("--out", type=options.PATH, metavar="FILE.html", required=True, help="The page to write.")
@click.option("--plugin", multiple=True, metavar="FILE", expose_value=False, help="Load this plug-in first.")
def command(source: Path | None, out: Path) -> None:
    """Write a lesson or a case as one web page, which needs no program and no network.

    LESSON is a file, or the number of a built-in lesson. The default is the case on which the window opens.
    """
    from outlierviz.figures.web_page import case_page, lesson_page

    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{out} would not open in a browser: end its name in .html.", setting="out")
    check(out.parent, [out.name], overwrite=True, inputs=[source] if source else ())
    numbered = {Path(str(number)): path for number, path in enumerate(built_in(), 1)}
    with working(None):
        if source is None:
            page = case_page(demo())
        elif options.is_workspace(source):
            page = case_page(options.workspace_from({"data": source}, "data"))
        else:
            page = lesson_page(numbered.get(source, source))
    say(page.whose)
    page.save(out)
    say(f"Saved {out}")

"""`outlierviz page`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from outlierviz.cli import options
from outlierviz.cli.terminal import say, working
from outlierviz.core.errors import UserError
from outlierviz.documents.archive import ARCHIVE_SUFFIX
from outlierviz.documents.lessons import built_in, read_lesson
from outlierviz.documents.output import check
from outlierviz.matching.opening import demo

if TYPE_CHECKING:
    from outlierviz.figures.web_page import WebPage


@click.command("page")
@click.argument("source", metavar="[LESSON | WORKSPACE]", type=options.PATH, required=False)
@click.option("--out", type=options.PATH, metavar="FILE.html", required=True, help="The page to write.")
@click.option("--plugin", multiple=True, metavar="FILE", expose_value=False, help="Load this plug-in first.")
def command(source: Path | None, out: Path) -> None:
    """Write a lesson or a case as one web page, which needs no program and no network.

    LESSON is a file, or the number of a built-in lesson. The default is the case on which the window opens.
    """
    from outlierviz.figures.web_page import case_page, lesson_page

    check_page_name(out, "out")
    check(out.parent, [out.name], overwrite=True, inputs=[source] if source else ())
    with working(None):
        if source is None:
            page = case_page(demo())
        elif options.is_workspace(source):
            page = case_page(options.workspace_from({"data": source}, "data"))
        else:
            page = lesson_page(_lesson_file(source))
    save_page(page, out)


def _lesson_file(source: Path) -> Path:
    numbered = {str(number): path for number, path in enumerate(built_in(), 1)}
    if str(source) in numbered:
        return numbered[str(source)]
    if source.suffix.lower() in (".toml", ARCHIVE_SUFFIX):
        return source
    titles = "; ".join(f"{number}, {read_lesson(path).title}" for number, path in numbered.items())
    raise UserError(
        f"{source} is no lesson and no workspace. For one photo, run match with --page. "
        f"The built-in lessons are {titles}."
    )


def check_page_name(path: Path, option: str) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{path} would not open in a browser: end its name in .html.", setting=option)


def save_page(page: "WebPage", path: Path) -> None:
    say(page.whose)
    page.save(path)
    say(f"Saved {path}")

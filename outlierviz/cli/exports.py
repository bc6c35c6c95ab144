"""The options with which a command writes its tables and its figure, ready for a paper."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli.options import PATH
from outlierviz.cli.terminal import say
from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.documents.output import input_files, refuse_inputs
from outlierviz.figures.sizes import AUTO, SIZES, FigureFormat
from outlierviz.reports.base import Report
from outlierviz.reports.formats import save_tables, table_suffix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


name_option = click.option(
    "--name",
    "names",
    multiple=True,
    metavar="TEXT",
    help="What exports call a method. Give it once for each.",
)


@dataclass(frozen=True)
class Exports:
    """What the options ask to have written."""

    table: Path | None
    figure: Path | None
    form: FigureFormat

    def check(self, inputs: Iterable[Path], out: Path | None = None, others: Sequence[Path] = ()) -> None:
        """Refuse, before the work, files that cannot be written. The folder `out` will have been made."""
        paths = [path for path in (self.table, self.figure, *others) if path]
        if not paths:
            return
        if self.table:
            table_suffix(self.table)
        if self.figure:
            from outlierviz.figures.export import figure_suffix

            figure_suffix(self.figure)
        for path in paths:
            folder_will_exist = path.parent.is_dir() or (out and path.parent.resolve() == out.resolve())
            if path.is_dir() or not folder_will_exist:
                raise UserError(f"{path} cannot be written: name a file in a folder that exists.")
        if len({path.resolve() for path in paths}) < len(paths):
            raise UserError("Two exports would go to the same file: give each its own.")
        refuse_inputs(paths, inputs)

    def save_tables(self, tables: Sequence[TextTable], inputs: Iterable[Path]) -> None:
        if self.table:
            save_tables(tables, self.table, inputs=inputs)

    def save_figure(self, drawn: "Figure", dataset: Dataset) -> None:
        from outlierviz.figures.canvas import font_warning
        from outlierviz.figures.export import save_figure

        assert self.figure is not None
        save_figure(drawn, self.figure, sources=dataset)
        if self.figure.suffix.lower() != ".svg" and (warning := font_warning(drawn)):
            say(f"{self.figure}: {warning} An SVG figure keeps them as text.")

    def save(self, report: Report, dataset: Dataset, charts: Sequence[str] = ()) -> None:
        """Write the report's tables and its figure, if they are asked for."""
        if self.table:
            self.save_tables(report.tables, input_files(dataset))
        if self.figure:
            from outlierviz.figures.dispatch import report_figure

            self.save_figure(report_figure(report, self.form, charts), dataset)


def export_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which receives them together as `exports`."""

    @click.option("--table", type=PATH, metavar="FILE", help="Write the tables: .csv, .md or .tex.")
    @click.option("--figure", type=PATH, metavar="FILE", help="Draw the result: .pdf, .svg or .png.")
    @click.option(
        "--figure-size",
        type=click.Choice(SIZES),
        help="One column wide, two, or a 16:9 slide.  [default: auto]",
    )
    @click.option(
        "--no-captions", is_flag=True, help="Leave the heading and the explanations out of --figure."
    )
    @wraps(function)
    def command(
        table: Path | None, figure: Path | None, figure_size: str | None, no_captions: bool, **rest: Any
    ) -> None:
        if (figure_size or no_captions) and not figure:
            raise UserError("--figure-size and --no-captions shape a figure: add --figure FILE.")
        function(exports=Exports(table, figure, FigureFormat(figure_size or AUTO, not no_captions)), **rest)

    return command

"""The options with which a command writes its tables and its figure, ready for a paper."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli.options import PATH
from outlierviz.cli.terminal_output import say
from outlierviz.core.errors import UserError
from outlierviz.figures.size_presets import AUTO, SIZES, FigureFormat

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from outlierviz.core.text_table import TextTable
    from outlierviz.data.dataset import Dataset
    from outlierviz.reports.tables_and_charts import Result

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
        if not (paths := [each for each in (self.table, self.figure, *others) if each]):
            return
        from outlierviz.documents.input_overwrite_guard import refuse_inputs
        from outlierviz.reports.table_formats import table_suffix

        if self.table:
            table_suffix(self.table)
        if self.figure:
            from outlierviz.figures.export import figure_suffix

            figure_suffix(self.figure)
        for path in paths:
            if path.is_dir() or not (
                path.parent.is_dir() or (out and path.parent.resolve() == out.resolve())
            ):
                raise UserError(f"{path} cannot be written: name a file in a folder that exists.")
        if len({each.resolve() for each in paths}) < len(paths):
            raise UserError("Two exports would go to the same file: give each its own.")
        refuse_inputs(paths, inputs)

    def save_tables(self, tables: "Sequence[TextTable]", inputs: Iterable[Path]) -> None:
        if self.table:
            from outlierviz.reports.table_formats import save_tables

            save_tables(tables, self.table, inputs=inputs)

    def save_figure(self, drawn: "Figure", dataset: "Dataset") -> None:
        from outlierviz.figures.export import save_figure
        from outlierviz.figures.headless_figure import font_warning

        assert self.figure is not None
        save_figure(drawn, self.figure, sources=dataset)
        if self.figure.suffix.lower() != ".svg" and (warning := font_warning(drawn)):
            say(f"{self.figure}: {warning} An SVG figure keeps them as text.")

    def save(
        self, result: "Result", dataset: "Dataset", names: Sequence[str] = (), charts: Sequence[str] = ()
    ) -> None:
        """Write the result's tables and its figure, if they are asked for."""
        if self.table:
            from outlierviz.documents.input_overwrite_guard import input_files
            from outlierviz.reports.tables_and_charts import result_tables

            self.save_tables(result_tables(result, names), input_files(dataset))
        if self.figure:
            from outlierviz.figures.figure_dispatch import result_figure

            self.save_figure(result_figure(result, self.form, names, charts), dataset)


def check_names(names: Sequence[str], methods: Sequence[str]) -> None:
    if names:
        from outlierviz.reports.custom_run_names import naming

        naming(methods, names)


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

"""Exporting figures, tables and scores to a file or to the clipboard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.documents.input_overwrite_guard import input_files
from outlierviz.evaluation.groups import RunGroup
from outlierviz.explain.comparison import Comparison
from outlierviz.figures import style
from outlierviz.figures.sizes import USUAL, FigureFormat
from outlierviz.gui.model.session import Session
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.figure_dialog import FigureChoice, FigureDialog
from outlierviz.gui.widgets import dialogs
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Row
from outlierviz.reports.charts import with_legend_names
from outlierviz.reports.formats import FORMATS, as_csv, save_tables
from outlierviz.reports.scores import SCORE_FORMATS, save_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROVISIONAL = "This is still being computed: export it when it has settled."


@runtime_checkable
class ShowsTable(Protocol):
    """A widget whose table can be exported from its context menu."""

    def shown_table(self) -> TextTable | None:
        """None if it is empty, or provisional."""


@dataclass(frozen=True)
class Export:
    """Something to export. matplotlib is loaded, and draws, only in the background."""

    name: str
    content: Sequence[Row] | Comparison
    title: str = ""
    opacity: float = style.OPACITY
    tables: Sequence[TextTable] = ()
    """If there are any, they are what is on show, and every kind of export gives them."""
    offered: Sequence[Method] = ()
    """The methods from which a failure's remedies take their parameters."""
    form: FigureFormat = USUAL
    names: Mapping[str, str] = field(default_factory=dict)
    """The labels of runs, each with what the figure calls it."""

    def figure(self) -> "Figure":
        from outlierviz.figures.comparison import comparison_figure
        from outlierviz.figures.panel_layout import panels_figure

        if isinstance(self.content, Comparison):
            return comparison_figure(self.content, opacity=self.opacity, offered=self.offered, form=self.form)
        rows = with_legend_names(self.content, self.names)
        return panels_figure(rows, self.title, opacity=self.opacity, form=self.form)

    def save_figure(self, path: Path, sources: Dataset | None = None) -> None:
        from outlierviz.figures.export import save_figure

        save_figure(self.figure(), path, sources=sources)

    def save_numbers(self, path: Path, sources: Dataset | None = None) -> None:
        from outlierviz.figures.comparison import comparison_rows
        from outlierviz.figures.export import save_numbers

        rows = comparison_rows(self.content) if isinstance(self.content, Comparison) else self.content
        save_numbers(rows, path, sources=sources)


class Exporter:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def save_figure(self, source: Callable[[], Export]) -> None:
        kinds = {"PDF": "pdf", "SVG": "svg", "PNG": "png"}
        self._save_export(source, "Export figure", kinds, Export.save_figure)

    def save_numbers(self, source: Callable[[], Export]) -> None:
        self._save_export(
            source, "Export numbers", {"CSV": "csv", "NumPy arrays": "npz"}, Export.save_numbers
        )

    def _save_export(
        self,
        source: Callable[[], Export],
        title: str,
        kinds: dict[str, str],
        write: Callable[[Export, Path, Dataset | None], None],
    ) -> None:
        if (export := self._export_or_warn(source)) is None:
            return
        if export.tables:
            self._save_tables(export)
        elif path := dialogs.ask_target(self._window, title, export.name, kinds):
            workspace = self._session.store.state.workspace
            self._save(partial(write, export, path, workspace.dataset if workspace else None), path)

    def copy_figure(self, source: Callable[[], Export]) -> None:
        if (export := self._export_or_warn(source)) and export.tables:
            self._copy_tables(export.tables, "csv")
        elif export:

            def work() -> bytes:
                from outlierviz.figures.export import png_bytes

                return png_bytes(export.figure())

            def done(picture: bytes) -> None:
                QApplication.clipboard().setImage(QImage.fromData(picture))
                self._session.said.emit("The figure is on the clipboard.")

            self._session.jobs.start("Drawing", work, done)

    def shape_figure(self, source: Callable[[], Export]) -> None:
        """Open the dialog in which a figure is given its size, its captions and its runs' names."""
        if (export := self._export_or_warn(source)) is None:
            return
        if export.tables:
            self._save_tables(export)
            return
        rows = () if isinstance(export.content, Comparison) else export.content

        def shaped(choice: FigureChoice) -> Export:
            return replace(
                export, content=choice.rows or export.content, form=choice.form, names=choice.names
            )

        parent = QApplication.activeWindow() or self._window
        dialog = FigureDialog(
            rows, export.names, lambda choice: shaped(choice).figure(), self._session.jobs, parent
        )
        dialog.save_asked.connect(lambda: self.save_figure(partial(shaped, dialog.choice)))
        dialog.copy_asked.connect(lambda: self.copy_figure(partial(shaped, dialog.choice)))
        dialog.show()

    def save_scores(self, score_format: str) -> None:
        """Write the scores of the run that the Batch tab shows."""
        if (shown := self._session.run_history.shown) is None:
            self._session.warned.emit("There are no scores to export: run a batch first.")
            return
        run, (title, suffix) = shown.run, SCORE_FORMATS[score_format]
        if path := dialogs.ask_target(
            self._window, f"Export the scores of {shown.name}", "scores", {title: suffix}
        ):
            self._save(partial(save_scores, RunGroup([run]).groups, path, score_format), path)

    def _save(self, work: Callable[[], object], path: Path) -> None:
        self._session.jobs.start(
            "Saving", work, lambda _: self._session.said.emit(f"Saved {path}"), essential=True
        )

    def _table_menu(self, table: TextTable, menu: QMenu) -> QMenu:
        menu.addAction("Export the table…", partial(self._save_tables, Export("table", (), tables=[table])))
        for suffix, purpose in (("csv", "for a spreadsheet"), ("md", "as Markdown"), ("tex", "as LaTeX")):
            menu.addAction(f"Copy the table {purpose}", partial(self._copy_tables, [table], suffix))
        return menu

    def _copy_tables(self, tables: Sequence[TextTable], suffix: str) -> None:
        text = as_csv(tables, "excel-tab") if suffix == "csv" else FORMATS[suffix][1](tables)
        QApplication.clipboard().setText(text)
        self._session.said.emit("The table is on the clipboard.")

    def menu_for(self, widget: QWidget | None) -> QMenu | None:
        """What can be exported of the table, the panel or the grid of panels in which this widget lies."""
        view = None
        while widget is not None and not isinstance(widget, PanelGrid):
            if isinstance(widget, ShowsTable) and (table := widget.shown_table()):
                return self._table_menu(table, QMenu(self._window))
            if isinstance(widget, PanelView):
                view = widget
            widget = widget.parentWidget()
        if widget is None or not widget.rows:
            return None
        panel_grid = widget
        several = sum(len(row.panels) for row in panel_grid.rows) > 1
        choices: dict[str, Sequence[Row]] = {}
        if view:
            choices["this panel"] = [Row("", (view.panel,))]
        elif not several:
            choices["this panel"] = panel_grid.rows
        if several:
            choices["these panels"] = panel_grid.rows
        menu, provisional = QMenu(self._window), panel_grid.provisional
        for what, rows in choices.items():

            def source(rows: Sequence[Row] = rows) -> Export:
                if provisional:
                    raise UserError(PROVISIONAL)
                return Export("figure", rows, opacity=panel_grid.marks.opacity)

            menu.addAction(f"Export {what}…", partial(self.save_figure, source))
            menu.addAction(f"Export {what} for a paper or slide…", partial(self.shape_figure, source))
            menu.addAction(f"Copy {what}", partial(self.copy_figure, source))
            menu.addAction(f"Export the numbers of {what}…", partial(self.save_numbers, source))
            menu.addSeparator()
        if isinstance(panel_grid, ShowsTable) and (table := panel_grid.shown_table()):
            self._table_menu(table, menu)
        return menu

    def _save_tables(self, export: Export) -> None:
        kinds = {title: suffix for suffix, (title, _) in FORMATS.items()}
        if path := dialogs.ask_target(self._window, "Export table", export.name, kinds):
            workspace = self._session.store.state.workspace
            inputs = input_files(workspace.dataset) if workspace else ()
            self._save(partial(save_tables, export.tables, path, inputs=inputs), path)

    def _export_or_warn(self, source: Callable[[], Export]) -> Export | None:
        try:
            return source()
        except UserError as error:
            self._session.warned.emit(str(error))
            return None

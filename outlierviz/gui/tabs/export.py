"""Exporting figures, tables, scores and folders of results. Nothing is replaced unasked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QLineEdit, QMenu, QMessageBox, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.documents.notes import CaseNotes
from outlierviz.documents.output import input_files
from outlierviz.evaluation.groups import RunGroup
from outlierviz.explain.comparison import Comparison
from outlierviz.figures import style
from outlierviz.figures.sizes import AUTO, PAPERS, USUAL, FigureFormat
from outlierviz.gui.model.history import Batch
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.pages import ScrollPage
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, button, column, combo, label, row, tip
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Note, Row
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.charts import legend_names, with_legend_names
from outlierviz.reports.folder import check_results_folder, save_results
from outlierviz.reports.formats import FORMATS, as_csv, save_tables
from outlierviz.reports.scores import SCORE_FORMATS, save_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAUSE = 200
"""The milliseconds after the last edit at which the preview is drawn."""
_DPI = 96
"""The preview's pixels to an inch, at which it is about as large on screen as on paper."""


@dataclass(frozen=True)
class FigureChoice:
    form: FigureFormat
    names: Mapping[str, str]
    rows: Sequence[Row]
    """The panels that are ticked; empty if the figure has no choice of panels."""


class FigureDialog(QDialog):
    save_asked, copy_asked = Signal(), Signal()

    def __init__(
        self,
        rows: Sequence[Row],
        labels: Iterable[str],
        draw: Callable[[FigureChoice], "Figure"],
        jobs: Jobs,
        parent: QWidget,
    ) -> None:
        """`labels` are those of the runs, if the curves do not give them. `draw` runs in the background."""
        super().__init__(parent)
        self._rows, self._draw = rows, draw
        self._drawing = drawing = LatestJob(jobs)
        # A dialog that goes with its parent window never emits `finished`.
        self.destroyed.connect(lambda: drawing.cancel())
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE)
        self._timer.timeout.connect(self._redraw)
        self.setWindowTitle("Export for a Paper or Slide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self.paper, self.captions = combo("The figure's size"), QCheckBox("Heading and captions")
        for name, paper in PAPERS.items():
            self.paper.addItem(paper.title, name)
        self.paper.addItem("Its natural size", AUTO)
        self.paper.setCurrentIndex(max(0, self.paper.findData(dialogs.preferences().value("figure_size"))))
        self.captions.setToolTip(
            tip("The sentences that explain the figure. A paper has a caption of its own.")
        )
        self.names = {each: QLineEdit(placeholderText=each) for each in [*labels] or legend_names(rows)}
        panels = [panel for each in rows for panel in each.panels]
        drawn = {panel.title for panel in panels if not isinstance(panel, Note)}
        titles = dict.fromkeys(panel.title for panel in panels if panel.title in drawn and panel.title)
        self.panels = {each: QCheckBox(each.replace("&", "&&")) for each in titles if len(titles) > 1}
        for each, line in self.names.items():
            line.setAccessibleName(f"Name for {each}")
            line.textEdited.connect(self._on_edited)
        for box in self.panels.values():
            box.setChecked(True)
        for box in (self.captions, *self.panels.values()):
            box.toggled.connect(self._on_edited)
        self.paper.activated.connect(self._on_edited)

        controls: list[QWidget] = [label("Size", "strong"), self.paper, self.captions]
        for title, widgets in (
            ("Names in the figure", self.names.values()),
            ("Panels", self.panels.values()),
        ):
            controls += [label(title, "strong"), *widgets] if widgets else []
        side = ScrollPage(boxed(column(*controls, STRETCH)))
        side.setFixedWidth(15 * theme.em())
        self.preview, self.note = label(), label(role="muted")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.save, self.copy = (
            button("Save…", self.save_asked.emit, primary=True),
            button("Copy", self.copy_asked.emit),
        )
        self.save.setDefault(True)
        foot = row(self.note, self.copy, self.save, button("Close", self.close))
        foot.setStretch(0, 1)
        self.setLayout(column(row(side, ScrollPage(self.preview), spacing=12), foot, margin=12))
        wanted = QSize(15 * theme.em() + round(7.8 * _DPI), 36 * theme.em())
        self.resize(wanted.boundedTo(self.screen().availableSize() * 0.92))
        self.finished.connect(self._cancel)
        self._redraw()

    @property
    def choice(self) -> FigureChoice:
        """Charts that are left in one row can be laid out afresh; rows with titles stay apart."""
        left_out = {title for title, box in self.panels.items() if not box.isChecked()}
        rows = [
            Row(each.title, kept)
            for each in self._rows
            if (kept := tuple(p for p in each.panels if p.title not in left_out and not isinstance(p, Note)))
        ]
        form = FigureFormat(self.paper.currentData(), self.captions.isChecked())
        if form.paper and rows and not any(each.title for each in rows):
            rows = [Row("", tuple(panel for each in rows for panel in each.panels))]
        return FigureChoice(
            form, {each: line.text().strip() or each for each, line in self.names.items()}, rows
        )

    def _on_edited(self) -> None:
        ticked = [box for box in self.panels.values() if box.isChecked()]
        for box in self.panels.values():
            box.setEnabled(ticked != [box])  # The last panel stays.
        dialogs.preferences().setValue("figure_size", self.paper.currentData())
        self.note.setText("Drawing…")
        self._timer.start()

    def _cancel(self) -> None:
        self._timer.stop()
        self._drawing.cancel()

    def _redraw(self) -> None:
        self._cancel()
        choice, ratio, draw = self.choice, self.devicePixelRatioF(), self._draw

        def work() -> tuple[bytes, str]:
            from outlierviz.figures.export import png_bytes

            figure = draw(choice)
            width, height = figure.get_size_inches()
            dpi = round(_DPI * ratio * min(1, 7.2 / width))
            return png_bytes(figure, dpi=dpi), f"{width:.1f} × {height:.1f} inches"

        def done(drawn: tuple[bytes, str]) -> None:
            picture = QPixmap.fromImage(QImage.fromData(drawn[0]))
            picture.setDevicePixelRatio(ratio)
            self.preview.setPixmap(picture)
            self.note.setText(drawn[1])

        self.note.setText("Drawing…")
        self._drawing.start("Drawing", work, done, failed=self.note.setText, quiet=True)


def save_folder(
    parent: QWidget,
    session: Session,
    check: Callable[..., None],
    save: Callable[..., None],
    *,
    title: str = "Save in a folder",
    saved: Callable[[Path], object] | None = None,
) -> None:
    """Ask for a folder, and fill it in the background. `check` and `save` take it, and `overwrite`."""
    if (folder := dialogs.ask_folder(parent, title)) is None:
        return
    overwrite = False

    def work() -> None:
        save(folder, overwrite=overwrite)

    def done(_: None) -> None:
        session.said.emit(f"Saved in {folder}")
        if saved:
            saved(folder)
            session.work_changed.emit()

    try:
        check(folder, overwrite=True)
    except UserError as error:
        session.warned.emit(str(error))
        return
    try:
        check(folder, overwrite=False)
    except UserError:
        if not (overwrite := _may_replace(parent, folder)):
            return
    session.jobs.start("Saving", work, done, essential=True)


def _may_replace(parent: QWidget, folder: Path) -> bool:
    buttons = QMessageBox.StandardButton
    text = f"{folder} has files of the names that would be saved. Replace them?"
    box = QMessageBox(QMessageBox.Icon.Question, "Replace files?", text, buttons.Yes | buttons.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Yes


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
        from outlierviz.figures.layout import panels_figure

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


def _page(report: BatchReport, annotations: CaseNotes) -> str:
    from outlierviz.figures.html import batch_page

    return batch_page(report, annotations)


def save_batch(batch: Batch, session: Session, parent: QWidget) -> None:
    """Ask for a folder, and save the batch there in the background, with its report and its notes."""

    def saved(folder: Path) -> None:
        batch.folder = folder

    notes = dict(session.notebook.of(batch.runs[0].dataset))
    check = partial(check_results_folder, runs=len(batch.runs))
    save = partial(save_results, batch.runs, page=_page, annotations=notes)
    save_folder(parent, session, check, save, title=f"Save batch #{batch.number} in a folder", saved=saved)

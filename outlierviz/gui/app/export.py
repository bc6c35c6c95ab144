"""The one dialog for exports, and the context menus that export a panel or a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QLineEdit, QMenu, QStackedWidget, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.documents.output import input_files
from outlierviz.evaluation.groups import RunGroup
from outlierviz.explain.comparison import Comparison
from outlierviz.figures.sizes import AUTO, PAPERS, USUAL, FigureFormat
from outlierviz.gui.app.animation import Recording, sliders_on_show
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.export import PROVISIONAL, Export, ShowsTable
from outlierviz.gui.tabs.pages import ScrollPage
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    Segments,
    boxed,
    button,
    column,
    combo,
    label,
    plain,
    row,
    tip,
)
from outlierviz.methods.outlier.parameters import THRESHOLD
from outlierviz.methods.panels import Note, Row
from outlierviz.reports.charts import legend_names
from outlierviz.reports.formats import FORMATS, as_csv, save_tables
from outlierviz.reports.scores import SCORE_FORMATS, save_scores

if TYPE_CHECKING:
    from outlierviz.figures.web_page import WebPage

_PAUSE = 200
"""The milliseconds after the last edit at which the preview is drawn."""
_DPI = 96
"""The preview's pixels to an inch, at which it is about as large on screen as on paper."""


class FigureOptions(QWidget):
    """A figure's size, captions, names and panels, beside a preview of it."""

    def __init__(self, export: Export, jobs: Jobs) -> None:
        super().__init__()
        self._export = export
        self._rows = () if isinstance(export.content, Comparison) else export.content
        self._drawing = drawing = LatestJob(jobs)
        self.destroyed.connect(lambda: drawing.cancel())
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE)
        self._timer.timeout.connect(self._redraw)

        self.paper = combo("The figure's size")
        self.paper.addItem("Its natural size", AUTO)
        for name, paper in PAPERS.items():
            self.paper.addItem(paper.title, name)
        self.paper.setCurrentIndex(max(0, self.paper.findData(dialogs.preferences().value("figure_size"))))
        self.captions = QCheckBox("Heading and captions")
        self.captions.setChecked(self.paper.currentData() == AUTO)
        self.captions.setToolTip(tip("The sentences that explain the figure. A paper has its own caption."))
        runs = list(export.names) or legend_names(self._rows)
        self.names = {run: QLineEdit(placeholderText=run) for run in runs}
        panels = [panel for each in self._rows for panel in each.panels if not isinstance(panel, Note)]
        titles = dict.fromkeys(panel.title for panel in panels if panel.title)
        self.panels = {title: QCheckBox(plain(title)) for title in titles if len(titles) > 1}
        for box in self.panels.values():
            box.setChecked(True)
        for run, line in self.names.items():
            line.setAccessibleName(f"Name for {run}")
            line.textEdited.connect(self._on_edited)
        for box in (self.captions, *self.panels.values()):
            box.toggled.connect(self._on_edited)
        self.paper.activated.connect(self._on_edited)

        self.preview, self.inches = label(), label("Drawing…", "muted", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        controls: list[QWidget] = [label("Size", "strong"), self.paper, self.inches, self.captions]
        if self.names:
            controls += [label("Names in the figure", "strong"), *self.names.values()]
        if self.panels:
            controls += [label("Panels", "strong"), *self.panels.values()]
        side = ScrollPage(boxed(column(*controls, STRETCH)))
        side.setFixedWidth(15 * theme.em())
        self._sheet = ScrollPage(self.preview)
        self.setLayout(row(side, self._sheet, spacing=12))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._timer.start()

    def chosen(self) -> Export:
        """The figure as the controls ask for it."""
        form = FigureFormat(self.paper.currentData(), self.captions.isChecked())
        left_out = {title for title, box in self.panels.items() if not box.isChecked()}
        rows = []
        for each in self._rows:
            panels = [panel for panel in each.panels if panel.title not in left_out]
            if form != USUAL:
                panels = [panel for panel in panels if not isinstance(panel, Note)]
            if panels:
                rows.append(replace(each, panels=tuple(panels)))
        if form.paper and rows and not any(each.title for each in rows):  # They can be laid out afresh.
            rows = [Row("", tuple(panel for each in rows for panel in each.panels))]
        names = {run: line.text().strip() or run for run, line in self.names.items()}
        return replace(self._export, content=rows or self._export.content, form=form, names=names)

    def _on_edited(self) -> None:
        ticked = [box for box in self.panels.values() if box.isChecked()]
        for box in self.panels.values():
            box.setEnabled(ticked != [box])  # The last panel stays.
        dialogs.preferences().setValue("figure_size", self.paper.currentData())
        self.inches.setText("Drawing…")
        self._timer.start()

    def _redraw(self) -> None:
        export, ratio = self.chosen(), self.devicePixelRatioF()
        room = self._sheet.width() - 2 * theme.em()  # Its scroll bar may be yet to come.

        def work() -> tuple[bytes, str]:
            from outlierviz.figures.export import png_bytes

            figure = export.figure()
            width, height = figure.get_size_inches()
            dpi = round(ratio * min(_DPI, room / width))
            return png_bytes(figure, dpi=dpi), f"{width:.1f} × {height:.1f} inches"

        def done(drawn: tuple[bytes, str]) -> None:
            picture = QPixmap.fromImage(QImage.fromData(drawn[0]))
            picture.setDevicePixelRatio(ratio)
            self.preview.setPixmap(picture)
            self.inches.setText(drawn[1])

        self._drawing.cancel()
        self._drawing.start("Drawing", work, done, failed=self.inches.setText, quiet=True)


@dataclass(frozen=True)
class Offer:
    """One kind of export, as the dialog offers it."""

    words: str
    options: QWidget | None = None
    save: Callable[[], object] | None = None
    copy: Callable[[], object] | None = None


class ExportDialog(QDialog):
    def __init__(self, offers: Mapping[str, Offer], session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.offers, self.offer = offers, next(iter(offers.values()))
        self.kinds, self._sheets = Segments({kind: kind for kind in offers}), QStackedWidget()
        for offer in offers.values():
            sheet = column(label(offer.words, wrap=True), spacing=10)
            if isinstance(offer.options, FigureOptions):
                sheet.addWidget(offer.options, 1)
            else:
                sheet.addLayout(column(offer.options, STRETCH), 1)
            self._sheets.addWidget(boxed(sheet))
        self.message = label(role="muted", wrap=True)
        for said in (session.said, session.warned):  # The dialog may hide the line of status.
            said.connect(self.message.setText)
        self.copy = button("Copy", lambda: self.offer.copy and self.offer.copy())
        self.save = button("Save…", lambda: self.offer.save and self.offer.save(), primary=True)
        self.save.setDefault(True)
        foot = row(self.message, self.copy, self.save, button("Close", self.close))
        foot.setStretch(0, 1)
        self.setLayout(column(self.kinds, self._sheets, foot, margin=12, spacing=10))
        if isinstance(self.offer.options, FigureOptions):
            wanted = QSize(20 * theme.em() + round(PAPERS["double"].width * _DPI), 38 * theme.em())
        else:
            wanted = QSize(32 * theme.em(), 12 * theme.em())
        self.resize(wanted.boundedTo(self.screen().availableSize() * 0.92))
        self.kinds.chosen.connect(self._show)
        self._show(next(iter(offers)))

    def _show(self, kind: str) -> None:
        self.offer = self.offers[kind]
        self.kinds.press(kind)
        self._sheets.setCurrentIndex(list(self.offers).index(kind))
        self.save.setEnabled(self.offer.save is not None)
        self.copy.setVisible(self.offer.copy is not None)


class Exporter:
    """Nothing is replaced unasked, and no input ever."""

    def __init__(self, session: Session, body: WindowBody) -> None:
        self._session, self._body = session, body
        self._making_page = LatestJob(session.jobs)

    @property
    def _parent(self) -> QWidget:
        return QApplication.activeWindow() or self._body.window()

    @property
    def _dataset(self) -> Dataset | None:
        workspace = self._session.store.state.workspace
        return workspace.dataset if workspace else None

    def export_tab(self, lesson: Path | None) -> None:
        """Open the dialog with all that the tab can give. `lesson` is the one on show."""
        offers = self._offers(self._body.page().exportable)
        if self._session.store.state.tab == Tab.COMPARE:
            offers["Web page"] = self._web_page(lesson)
            offers["Animation"] = self._animation()
        if self._session.run_history.shown:
            offers["Scores"] = self._scores()
        ExportDialog(offers, self._session, self._parent).show()

    def _export_panels(self, source: Callable[[], Export]) -> None:
        ExportDialog(self._offers(source), self._session, self._parent).show()

    def _offers(self, source: Callable[[], Export]) -> dict[str, Offer]:
        try:
            export = source()
        except UserError as error:
            return {"Figure": Offer(str(error))}
        if export.tables:
            words = "The tables on show, as CSV, Markdown or LaTeX. Copy is for a spreadsheet."
            save = partial(self._save_tables, export.name, export.tables)
            return {"Table": Offer(words, save=save, copy=partial(self._copy_tables, export.tables, "csv"))}
        options = FigureOptions(export, self._session.jobs)

        def save_figure() -> None:
            write = partial(options.chosen().save_figure, sources=self._dataset)
            self._save(export.name, {"PDF": "pdf", "SVG": "svg", "PNG": "png"}, write)

        def save_numbers() -> None:
            write = partial(export.save_numbers, sources=self._dataset)
            self._save(export.name, {"CSV": "csv", "NumPy arrays": "npz"}, write)

        words = "What is on show, for a paper or a slide, as PDF, SVG or PNG."
        return {
            "Figure": Offer(words, options, save_figure, partial(self.copy_figure, options.chosen)),
            "Numbers": Offer("The numbers behind each panel, as CSV or NumPy arrays.", save=save_numbers),
        }

    def _web_page(self, lesson: Path | None) -> Offer:
        workspace = self._session.store.workspace

        def work() -> "WebPage":
            from outlierviz.figures.web_page import case_page, lesson_page

            return lesson_page(lesson) if lesson else case_page(workspace)

        def done(page: "WebPage") -> None:
            if dialogs.agrees(self._parent, "Share these faces?", f"{page.whose} Save it?"):
                self._save(lesson.stem if lesson else "case", {"Web page": "html"}, page.save)

        def make() -> None:
            if not self._making_page.running:
                self._session.said.emit("Making the page, which may take a minute…")
                self._making_page.start("Making the page", work, done)

        what = "This whole lesson" if lesson else "This case, with its steps,"
        words = "as one page whose sliders move. It needs no program and no network, and works on a phone."
        return Offer(f"{what} {words} You are told whose faces it holds before it is saved.", save=make)

    def _animation(self) -> Offer:
        if self._session.store.workspace.playing:
            return Offer("Freeze the picture first, and then export the animation.")
        if not (sliders := sliders_on_show(self._body)):
            return Offer("No slider is on show, so there is nothing to animate.")
        choice = combo("The slider to move")
        choice.addItems(list(sliders))
        choice.setCurrentText(THRESHOLD.label)

        def record() -> None:
            dialog, slider = choice.window(), sliders[choice.currentText()]
            if path := dialogs.ask_target(dialog, "Export", "animation", {"GIF": "gif", "MP4": "mp4"}):
                dialog.close()
                Recording(self._session, self._body, slider, path)

        return Offer("The window, while this slider goes from end to end, as GIF or MP4.", choice, record)

    def _scores(self) -> Offer:
        shown = self._session.run_history.shown
        assert shown is not None
        choice = combo("The file's format")
        for name, (title, _) in SCORE_FORMATS.items():
            choice.addItem(title, name)

        def save() -> None:
            name, groups = choice.currentData(), RunGroup([shown.run]).groups
            self._save("scores", dict([SCORE_FORMATS[name]]), lambda path: save_scores(groups, path, name))

        return Offer(f"The score of each test image against the gallery, in {shown.name}.", choice, save)

    def _save(self, name: str, kinds: dict[str, str], write: Callable[[Path], object]) -> None:
        """Ask for a file of one of these kinds, and write it in the background."""
        if path := dialogs.ask_target(self._parent, "Export", name, kinds):
            said = self._session.said
            self._session.jobs.start(
                "Saving", partial(write, path), lambda _: said.emit(f"Saved {path}"), essential=True
            )

    def _save_tables(self, name: str, tables: Sequence[TextTable]) -> None:
        kinds = {title: suffix for suffix, (title, _) in FORMATS.items()}
        inputs = input_files(self._dataset) if self._dataset else ()
        self._save(name, kinds, partial(save_tables, tables, inputs=inputs))

    def _copy_tables(self, tables: Sequence[TextTable], suffix: str) -> None:
        text = as_csv(tables, "excel-tab") if suffix == "csv" else FORMATS[suffix][1](tables)
        QApplication.clipboard().setText(text)
        self._session.said.emit("The table is on the clipboard.")

    def copy_figure(self, source: Callable[[], Export]) -> None:
        try:
            export = source()
        except UserError as error:
            self._session.warned.emit(str(error))
            return
        if export.tables:
            self._copy_tables(export.tables, "csv")
            return

        def work() -> bytes:
            from outlierviz.figures.export import png_bytes

            return png_bytes(export.figure())

        def done(picture: bytes) -> None:
            QApplication.clipboard().setImage(QImage.fromData(picture))
            self._session.said.emit("The figure is on the clipboard.")

        self._session.jobs.start("Drawing", work, done)

    def menu_for(self, widget: QWidget | None) -> QMenu | None:
        """What can be exported of the table, the panel or the grid of panels in which this widget lies."""
        view = None
        while widget is not None and not isinstance(widget, PanelGrid):
            if isinstance(widget, ShowsTable) and (table := widget.shown_table()):
                return self._table_menu(table, QMenu(self._body.window()))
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
        menu, provisional = QMenu(self._body.window()), panel_grid.provisional
        for what, rows in choices.items():

            def source(rows: Sequence[Row] = rows) -> Export:
                if provisional:
                    raise UserError(PROVISIONAL)
                return Export("figure", rows, opacity=panel_grid.marks.opacity)

            menu.addAction(f"Export {what}…", partial(self._export_panels, source))
            menu.addAction(f"Copy {what}", partial(self.copy_figure, source))
        menu.addSeparator()
        if isinstance(panel_grid, ShowsTable) and (table := panel_grid.shown_table()):
            self._table_menu(table, menu)
        return menu

    def _table_menu(self, table: TextTable, menu: QMenu) -> QMenu:
        menu.addAction("Export the table…", partial(self._save_tables, "table", [table]))
        for suffix, purpose in (("csv", "for a spreadsheet"), ("md", "as Markdown"), ("tex", "as LaTeX")):
            menu.addAction(f"Copy the table {purpose}", partial(self._copy_tables, [table], suffix))
        return menu

"""The dialog in which a figure is shaped for a paper or a slide, beside a preview."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from outlierviz.figures.sizes import AUTO, PAPERS, FigureFormat
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.tabs.pages import ScrollPage
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, button, column, combo, label, row, tip
from outlierviz.methods.panels import Note, Row
from outlierviz.reports.charts import legend_names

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

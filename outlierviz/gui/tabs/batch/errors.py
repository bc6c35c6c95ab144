"""A threshold dragged along the ROC of a run or a list of pairs, and the comparisons that it gets wrong."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from outlierviz.core.text import score_text
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.metrics import ErrorList, Trial, counted_errors
from outlierviz.evaluation.pairs import PairRun
from outlierviz.evaluation.verification import listed_pair
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.model.unsaved import unsaved_workspace
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.panels.base import Marks
from outlierviz.gui.panels.charts import CurvesView
from outlierviz.gui.tabs.export import save_folder
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, button, column, label, row
from outlierviz.gui.widgets.face_table import Column, FaceTable, TableCell
from outlierviz.gui.widgets.thumbnails import Portrait
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Curves
from outlierviz.reports.charts import roc_chart, roc_points
from outlierviz.reports.folder import check_pairs_folder, save_pairs
from outlierviz.reports.pairs import PairsReport


class ThresholdCurve(CurvesView):
    """One curve with a handle, which follows the mouse and the arrow keys from point to point."""

    moved = Signal(int)

    def __init__(self) -> None:
        self.place = 0
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The threshold on the ROC")
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.viewport().installEventFilter(self)

    def move_to(self, place: int) -> None:
        self.place = min(max(place, 0), len(self.panel.series[0].x) - 1)
        self.remark()
        self.moved.emit(self.place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (
            isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton and self.panel
        ):
            return False
        at = self.box.mapSceneToView(self.plot.mapToScene(event.position().toPoint()))
        (x, y), (across, up) = self.placed(self.panel.series[0]), self.box.viewPixelSize()
        self.setFocus()
        self.move_to(int(np.hypot((x - at.x()) / across, (y - at.y()) / up).argmin()))
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.panel and (step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))):
            self.move_to(self.place + step)
        else:
            event.ignore()

    def draw_marks(self, painter: QPainter) -> None:
        if self.panel:
            x, y = self.placed(self.panel.series[0])
            at, colours = self.box.mapFromView(QPointF(x[self.place], y[self.place])), theme.colours()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(colours.card))
            painter.drawEllipse(at, 6, 6)


class ErrorsPage(QWidget):
    opened = Signal(object)
    """The `Trial` that was clicked."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.errors: ErrorList | None = None
        self.curve, self.summary = ThresholdCurve(), ElidedLine()
        self.titles = ElidedLine("strong"), ElidedLine("strong")
        columns = [Column("Test image", 1, self._test_cell), Column("Against", 1, self._enrolled_cell)]
        self.tables = tuple(FaceTable(jobs, columns, lambda trial: trial.name) for _ in self.titles)
        self._thresholds: Floats = np.empty(0)
        self._template, self._settings, self._unit = CropTemplate.standard(), Settings(), ""
        lists = (
            column(title, table, spacing=2) for title, table in zip(self.titles, self.tables, strict=True)
        )
        parts = row(self.curve, *lists, spacing=12)
        for number in range(3):
            parts.setStretch(number, 1)
        self.setLayout(layout := column(self.summary, parts))
        layout.setStretch(1, 1)
        self.curve.moved.connect(self._show_place)
        for table in self.tables:
            table.opened.connect(
                lambda _, table=table: self.opened.emit(table.rows[table.currentIndex().row()])
            )

    @property
    def in_use(self) -> bool:
        """Whether one of the errors has been chosen."""
        return any(table.currentIndex().isValid() for table in self.tables)

    def clear(self, why: str) -> None:
        self.errors = None
        self.curve.plot.hide()
        self.show_trials([], [], why)

    def show_errors(
        self, errors: ErrorList, template: CropTemplate, settings: Settings, unit: str = "score"
    ) -> None:
        """Start at the equal error rate. `unit` says what the numbers are."""
        self._template, self._settings, self._unit = template, settings, unit
        chart = roc_chart([("", errors.tradeoff)])
        if not isinstance(chart, Curves):
            self.clear(chart.caption)
            return
        self.errors, self._thresholds, self.curve.place = errors, roc_points(errors.tradeoff)[0], 0
        self.curve.plot.show()
        self.curve.show_panel(replace(chart, caption="Drag the ring along the curve."), Marks())
        self.curve.move_to(int(np.searchsorted(self._thresholds, errors.tradeoff.eer_threshold)))

    def show_trials(
        self, accepted: Sequence[Trial], rejected: Sequence[Trial], summary: str, *, unlisted: int = 0
    ) -> None:
        """List errors. `unlisted` is the number of false accepts beyond those given."""
        self.summary.setText(summary)
        closest = f", the closest {len(accepted):,} listed" if unlisted else ""
        self.titles[0].setText(f"Other people accepted: {len(accepted) + unlisted:,}{closest}")
        self.titles[1].setText(f"True person rejected: {len(rejected):,}")
        for table, trials in zip(self.tables, (accepted, rejected), strict=True):
            table.fill(trials, "None." if self.errors else "")

    def step(self, steps: int) -> Trial | None:
        """Move to the next or the previous error, through both lists."""
        places = [(table, number) for table in self.tables for number in range(len(table.rows))]
        if not places:
            return None
        chosen = [n for n, (table, number) in enumerate(places) if table.currentIndex().row() == number]
        # With none chosen, a step forwards goes to the first, and a step back to the last.
        goal = chosen[0] + steps if chosen else min(steps, 0)
        table, number = places[goal % len(places)]
        for other in self.tables:
            other.setCurrentIndex(other.cells.index(-1, 0))
        table.go_to(number)
        trial: Trial = table.rows[number]
        return trial

    def _show_place(self, place: int) -> None:
        assert self.errors is not None
        tradeoff, threshold = self.errors.tradeoff, float(self._thresholds[place])
        (false, true), (accepted, rejected) = tradeoff.rates(threshold), self.errors.at(threshold)
        summary = (
            f"Accepting {self._number(threshold)} or better lets in {100 * false:.3g}% of other people "
            f"(FAR) and {true:.1%} of true people (TAR). Click an error to see its pixels."
        )
        self.show_trials(
            accepted, rejected, summary, unlisted=int(tradeoff.accepted(threshold)[0]) - len(accepted)
        )

    def _number(self, cost: float) -> str:
        if self.errors is None or not math.isfinite(cost):
            return "no score"
        return f"{self._unit} {score_text(self.errors.tradeoff.score(cost))}"

    def _test_cell(self, trial: Trial) -> TableCell:
        portrait = Portrait.tested(trial.test, self._template, self._settings)
        return TableCell(trial.test.name, self._number(trial.cost), portrait=portrait)

    def _enrolled_cell(self, trial: Trial) -> TableCell:
        return TableCell(trial.enrolled.name, portrait=Portrait(trial.enrolled, self._template))


_COUNTED = (
    "These errors count in the accuracy, each at its own fold's threshold. Click one to see its pixels."
)
_OTHER_LINE = "The list judged this pair by a threshold from its other pairs. Here it is judged by itself."


class PairsPage(QWidget):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.run: PairRun | None = None
        self.headline, self.details = ElidedLine(scale=1.3), label(role="muted", wrap=True)
        self.errors = ErrorsPage(session.jobs)
        self.counted = button("Counted Errors", self._show_counted, help="List the pairs that count as wrong")
        self.done = button("Close", self.closed.emit, help="Drop these results, and go back to the batches")
        self.save = button("Save…", self._save, help="Save the score of each pair in a folder")
        top = row(self.headline, self.counted, self.save, self.done)
        top.setStretch(0, 1)
        self.setLayout(layout := column(top, self.details, self.errors))
        layout.setStretch(2, 1)
        self.errors.opened.connect(self.open_trial)

    def show_run(self, run: PairRun) -> None:
        self.run, report = run, PairsReport(run)
        self.headline.setText(f"{report.label} on {run.path.name}: {report.title}")
        self.details.setText(". ".join(report.details))
        if errors := ErrorList.of_pairs(run):
            template = run.settings.template(run.dataset.template)
            self.errors.show_errors(errors, template, run.settings, "deviations" if run.relative else "score")
        else:
            self.errors.clear("")
        self._show_counted()
        if self._session.store.state.workspace is None:
            self._open(run.pairs[0].first, run.pairs[0].second, Tab.BATCH)

    def open_trial(self, trial: Trial) -> None:
        self._open(trial.enrolled, trial.test, Tab.COMPARE)

    def _save(self) -> None:
        assert self.run is not None
        check = partial(check_pairs_folder, inputs=[self.run.path])
        save_folder(self, self._session, check, partial(save_pairs, PairsReport(self.run)))

    def _show_counted(self) -> None:
        assert self.run is not None
        self.errors.show_trials(*counted_errors(self.run), _COUNTED)

    def _open(self, first: Entry, second: Entry, tab: Tab) -> None:
        assert self.run is not None
        session = self._session
        session.store.finish()

        def done(pair: Workspace) -> None:
            if own := session.store.own_workspace:
                pair = replace(pair, methods=own.methods).using(pair.settings)
            if session.may_lose(unsaved_workspace(session.parts_replaced_by(pair))):
                session.open_workspace(pair, None, tab=tab)
                if tab is Tab.COMPARE:
                    session.said.emit(_OTHER_LINE)

        session.jobs.start("Opening", partial(listed_pair, self.run, first, second), done)

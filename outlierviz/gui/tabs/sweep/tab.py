"""The Sweep tab: accuracy against one parameter or two, and the failures wherever the sliders stand."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.documents import output
from outlierviz.evaluation.outcomes import warnings
from outlierviz.evaluation.sweep.result import Holdout, Sweep, SweepGroup, SweepPoint, holdout
from outlierviz.evaluation.sweep.run import sweep_all
from outlierviz.gui.model.session import Session, SweepPlan, SweepRecord, restore_result
from outlierviz.gui.model.state import State, Tab
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.export import PROVISIONAL, Export, save_folder
from outlierviz.gui.tabs.sweep.chart import SliderPosition, SweepChart, profile, slider_position
from outlierviz.gui.tabs.sweep.sidebar import SweepSidebar
from outlierviz.gui.widgets.basic import (
    ElidedLine,
    Segments,
    WrappedCaption,
    boxed,
    button,
    column,
    defining_tip,
    label,
    row,
)
from outlierviz.gui.widgets.face_table import Column, FaceTable, TableCell
from outlierviz.gui.widgets.thumbnails import Portrait
from outlierviz.matching.opening import refreshed
from outlierviz.matching.settings import Settings
from outlierviz.methods.panels import Grid, Row
from outlierviz.reports.command import command_words
from outlierviz.reports.folder import SWEEP_FILES, save_sweep
from outlierviz.reports.sweep import SweepReport, point_text, positions, sweep_caveats
from outlierviz.reports.text import accuracy_text

Failure = tuple[Entry, Entry | None]

_OFF_GRID = "The sliders are on no finished point. Click one to list its failures."


class FailureList(FaceTable):
    def __init__(self, jobs: Jobs) -> None:
        columns = [Column("Test image", 3.4, self._test), Column("Winner", 2.2, self._winner)]
        super().__init__(jobs, columns, lambda failure: failure[0].name)
        self._dataset: Dataset | None = None
        self._point: SweepPoint | None = None

    def show_point(self, dataset: Dataset, point: SweepPoint | None) -> None:
        self._dataset, self._point = dataset, point
        self.fill(point.failures if point else (), "No test image fails here." if point else _OFF_GRID)

    def _portrait(self, entry: Entry, *, tested: bool) -> Portrait:
        assert self._dataset is not None and self._point is not None
        settings = self._point.settings
        template = settings.template(self._dataset.template)
        return Portrait.tested(entry, template, settings) if tested else Portrait(entry, template)

    def _test(self, failure: Failure) -> TableCell:
        entry = failure[0]
        return TableCell(entry.name, entry.condition, portrait=self._portrait(entry, tested=True))

    def _winner(self, failure: Failure) -> TableCell:
        test, winner = failure
        if winner is None:
            return TableCell("no score" if test.eyes else "no face", colour="muted")
        return TableCell(winner.person or winner.name, portrait=self._portrait(winner, tested=False))


_EMPTY = (
    "Choose what to vary on the left, and press Sweep.\n"
    "The accuracy will be drawn here, and will then follow the sliders, with its failures."
)
_RUNNING = "Sweeping…\nPoints appear as each pass over the test images ends."


class SweepTab(Page):
    side: SweepSidebar
    profiled = Signal(object)
    """The `Profile` to draw under a slider, or None."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self.point: SweepPoint | None = None
        """The one whose accuracy and failures are on show."""
        self._holding = LatestJob(session.jobs)
        self.side, self.chart = SweepSidebar(session), SweepChart(_EMPTY)
        self.headline, self.accounting, self.count = (
            ElidedLine(scale=1.3),
            WrappedCaption(),
            ElidedLine("strong"),
        )
        self.held, self.notes = label(role="strong", wrap=True), label(role="warning", wrap=True)
        self.views = Segments({"map": "Heat map", "curves": "Curves"})
        self.views.describe(
            {
                "map": "A colour for the accuracy at each pair of values",
                "curves": "The accuracy over the first setting, with a line for each value of the second",
            }
        )
        self.save = button(
            "Save…", self.save_sweep, help="Save the points, the table and the chart in a folder"
        )
        self.failures = FailureList(session.jobs)
        self.hint = ElidedLine("muted", 0.88)
        top, foot = row(self.headline, self.save), row(self.hint, self.views)
        for line in (top, foot):
            line.setStretch(0, 1)
        self._head = boxed(column(top, self.accounting, self.held, self.notes, spacing=4))
        self._list = boxed(column(self.count, self.failures, margin=8, spacing=2), card=True)
        cards = row(boxed(column(self.chart, foot, margin=8, spacing=2), card=True), self._list)
        cards.setStretch(0, 2)
        cards.setStretch(1, 1)
        self.setLayout(layout := column(self._head, cards, spacing=5))
        layout.setStretch(1, 1)
        for widget in (self._head, self._list, self.held, self.views):
            widget.hide()
        self.views.press("map")

        self.side.run_button.pressed.connect(self._run)
        self.side.run_button.running_changed.connect(self._on_running_changed)
        self.side.edited.connect(self._update_button_text)
        self.side.holdout.toggled.connect(self._hold_out)
        self.views.chosen.connect(lambda: self._show(self.sweeps) if self.sweeps else None)
        self.chart.chosen.connect(self._set_sliders)
        self.failures.opened.connect(self._open_case)
        self._store.changed.connect(self._on_state_changed)

    @property
    def sweeps(self) -> SweepGroup:
        return self.session.sweep.result if self.session.sweep else SweepGroup()

    @property
    def sweep(self) -> Sweep | None:
        """That of the method on the sliders, or else the first."""
        begun = [sweep for sweep in self.sweeps if sweep.points]
        for sweep in begun:
            if sweep.label == self._store.workspace.settings.method.name:
                return sweep
        return begun[0] if begun else None

    @property
    def complete(self) -> bool:
        return self.session.sweep is not None and self.session.sweep.complete

    def step(self, steps: int) -> None:
        self.failures.step(steps)

    def command(self) -> Callable[[], list[str]]:
        """The command for the sweep on show, or else for the one that the button would start."""
        plan = self.session.sweep.plan if self.session.sweep else self._wanted()
        held_out = self.side.holdout.isChecked()

        def spelt_out() -> list[str]:
            if plan is None:
                raise UserError("There is no command yet: mend the values to vary, on the left.")
            dataset, settings, vary, repeats = plan
            words = command_words(dataset, settings, "sweep")
            for name, values in vary.items():
                words += "--vary", f"{name}={values}"
            if repeats > 1:
                words += "--repeats", str(repeats)
            if held_out:
                words.append("--holdout")
            return words

        return spelt_out

    def exportable(self) -> Export:
        if self.sweep is None:
            raise UserError("There is nothing to export: run a sweep first.")
        if self.chart.provisional:
            raise UserError(PROVISIONAL)
        return self._export()

    def _export(self) -> Export:
        assert self.chart.panel is not None
        return Export(
            "sweep",
            [Row("", (self.chart.panel,))],
            SweepReport(self.sweeps).title,
            names={each.label: each.label for each in self.sweeps},
        )

    def _wanted(self) -> SweepPlan | None:
        try:
            return self.side.plan()
        except UserError:
            return None

    def _resumes(self, plan: SweepPlan | None) -> bool:
        record = self.session.sweep
        return record is not None and not record.complete and record.plan == plan

    def _run(self) -> None:
        if (plan := self._wanted()) and self.session.may_lose(self.session.unsaved_sweep()):
            self.start(plan)

    def start(self, plan: SweepPlan) -> None:
        """Sweep, in place of the sweep on show."""
        run_button = self.side.run_button
        known = len(self.sweeps.points) if self._resumes(plan) else 0

        def show(so_far: SweepGroup) -> None:
            if len(so_far.points) >= known:  # A resumed sweep first goes through what is drawn already.
                self.session.sweep = SweepRecord(plan, so_far)
                self.session.work_changed.emit()
                self._hold_out()
                self._show(so_far)

        def arrived(so_far: SweepGroup) -> None:
            self.session.jobs.post(partial(show, so_far))

        def work() -> SweepGroup:
            dataset = refreshed(plan.dataset)
            return sweep_all(dataset, plan.settings, plan.vary, repeats=plan.repeats, arrived=arrived)

        def done(result: SweepGroup) -> None:
            if resumed := sum(each.resumed for each in result):
                self.session.said.emit(f"Resumed from {plural(resumed, 'finished point')}.")

        run_button.start("Starting the sweep", work, done)

    def _on_running_changed(self) -> None:
        running = self.side.run_button.job is not None
        self.chart.provisional, self.chart.empty = running, _RUNNING if running else _EMPTY
        self.chart.update()
        self._update_button_text()
        self._hold_out()
        self._follow_sliders()

    def _update_button_text(self) -> None:
        resumes = not self.complete and self._resumes(self._wanted())
        self.side.run_button.go.setText("Resume" if resumes else "Sweep")

    def _show(self, result: SweepGroup) -> None:
        first, *second = result[0].axes
        both = bool(second) and positions(first) is not None
        self.views.setVisible(both)
        self.chart.show_sweep(result, curves=not second or self.views.buttons["curves"].isChecked())
        key = "Frame: the best. Ring: the sliders. A click sets them."
        self.hint.setText(
            key if isinstance(self.chart.panel, Grid) else "Click on a curve to set the sliders."
        )
        self.save.setEnabled(self.complete)
        self._head.show()
        self._list.show()
        self._follow_sliders()

    def _hold_out(self) -> None:
        self._holding.cancel()
        self.held.hide()
        if (record := self.session.sweep) is None:
            return
        record.holdouts, result = (), record.result
        if not record.complete or not self.side.holdout.isChecked():
            return

        def say(text: str) -> None:
            self.held.setText(text)
            self.held.show()

        def done(held: tuple[Holdout, ...]) -> None:
            record.holdouts = held
            say("\n".join(SweepReport(result, held).holdout_lines))

        self._holding.start(
            "Holding people out", lambda: tuple(map(holdout, result)), done, failed=say, quiet=True
        )

    def _on_state_changed(self, old: State, new: State) -> None:
        if self.sweep and (new.workspace is not old.workspace or new.tab != old.tab):
            self._update_button_text()
            self._follow_sliders()

    def _follow_sliders(self) -> None:
        """Follow the sliders. This only looks things up, so it keeps pace with a drag."""
        if (result := self.sweep) is None:
            return
        position = slider_position(result, self._store.workspace)
        self.profiled.emit(profile(result, position))
        if self._store.state.tab != Tab.SWEEP:
            return
        self.chart.stand_at(point := position.point)
        self._describe(result, position)
        if point is not self.point or point is None:
            self.point = point
            self.failures.show_point(result.dataset, point)
            seed = f" at seed {point.settings.seed}" if point and point.repeated else ""
            self.count.setText(plural(len(self.failures.rows), "failure") + seed if point else "Failures")

    def _describe(self, result: Sweep, position: SliderPosition) -> None:
        point = position.point or result.best or result.points[0]
        text = accuracy_text(*point.tallies)
        if position.point is None:
            where, text = "Best, at", f"At best {text}"
        else:
            where = "At" if position.exact else "Nearest point, at"
        if len(self.sweeps) > 1:
            text = f"{result.label}: {text}"
        self.headline.setText(text, "muted" if position.changed else "text")
        self.accounting.setText(f"{where} {point_text(result, point)}. {sweep_caveats(result, point)}")
        self.accounting.setToolTip(defining_tip("", self.accounting.text()))
        lines = list(warnings(result.duplicates, result.notes))
        if not (self.complete or self.side.run_button.job):
            whole = self.sweeps.planned
            lines.insert(0, f"Stopped after {len(self.sweeps.points):,} of {whole:,} points.")
        if position.changed:
            lines.insert(
                0, f"This sweep no longer matches the present settings ({', '.join(position.changed)})."
            )
        self.notes.setText(" ".join(lines))
        self.notes.setVisible(bool(lines))

    def _restore(self, settings: Settings, probe: str | None, tab: Tab) -> None:
        """Give the workspace a point's settings, and keep any eyes that were corrected since the sweep."""
        assert self.sweep is not None
        own, swept = self._store.workspace.dataset, self.sweep.dataset
        restore_result(self.session, own if own.source == swept.source else swept, settings, probe, tab)

    def _set_sliders(self, point: SweepPoint) -> None:
        paint = point.settings.paint or self._store.workspace.settings.paint
        self._restore(replace(point.settings, paint=paint), None, Tab.SWEEP)

    def _open_case(self, name: str) -> None:
        if self.point:
            self._restore(self.point.settings, name, Tab.COMPARE)

    def save_sweep(self) -> None:
        record, export = self.session.sweep, self._export()
        assert record is not None

        def saved(folder: Path) -> None:
            record.folder = folder

        check = partial(output.check, names=SWEEP_FILES)
        save = partial(save_sweep, SweepReport(record.result, record.holdouts), picture=export.save_figure)
        save_folder(self, self.session, check, save, title="Save the sweep in a folder", saved=saved)

"""The Batch tab: what to run, every test image recognised, and each failure one click away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.data.dataset import Dataset, Entry, EyeEdit
from outlierviz.data.eyes.write import placed_since
from outlierviz.documents.results import MissingMethod, Results
from outlierviz.evaluation.findings.changes import Change
from outlierviz.evaluation.groups import RunGroup, evaluate_batch
from outlierviz.evaluation.metrics import Trial
from outlierviz.evaluation.outcomes import Status, warnings
from outlierviz.evaluation.pairs import PairRun
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.split import is_random
from outlierviz.gui.model.history import Batch, RunRecord, with_outcomes
from outlierviz.gui.model.session import Restored, Session, differences, restore_result, scores_agree
from outlierviz.gui.model.state import State, Tab
from outlierviz.gui.model.unsaved import unsaved_batch
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.batch.cases import CaseTable
from outlierviz.gui.tabs.batch.charts import ChartsPage
from outlierviz.gui.tabs.batch.errors import PairsPage
from outlierviz.gui.tabs.batch.findings import FindingsPage
from outlierviz.gui.tabs.batch.ranking import SavedRanking
from outlierviz.gui.tabs.controls import MethodList, PaintAllBox, RunButton, repeats_box
from outlierviz.gui.tabs.export import Export, save_batch
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    Segments,
    boxed,
    button,
    column,
    combo,
    label,
    row,
)
from outlierviz.gui.widgets.controls import protocol_box
from outlierviz.matching.opening import refreshed
from outlierviz.matching.settings import Settings
from outlierviz.reports.command import command_words, pairs_words
from outlierviz.reports.findings import Finding
from outlierviz.reports.pairs import PairsReport
from outlierviz.reports.text import accuracy_text, damage_text, percent


class BatchSidebar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._store = session, session.store
        self.protocol = protocol_box(session)
        self.methods, self.repeats = MethodList(), repeats_box()
        self.paint_all, self.run_button = PaintAllBox(self._store, self), RunButton(session, "Run")
        top = row(label("Protocol"), self.protocol, self.repeats)
        self.setLayout(column(top, self.methods, self.paint_all, self.run_button))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

        self._store.changed.connect(self._on_state_changed)
        self._on_state_changed(State(), self._store.state)

    def plan(self) -> tuple[list[Settings], int]:
        """The settings of each ticked method, the one on the sliders first, and the repeats."""
        workspace = self._store.workspace
        plan = self.methods.plan(workspace, self.paint_all.settings())
        plan.sort(key=lambda each: each.method.name != workspace.settings.method.name)
        return plan, self.repeats.value() if self._random else 1

    @property
    def _random(self) -> bool:
        return is_random(self._store.workspace.settings, self._store.workspace.split.name)

    def _on_state_changed(self, old: State, new: State) -> None:
        self.setEnabled(new.workspace is not None)
        if (workspace := new.workspace) is None or (new.tab != Tab.BATCH and old.workspace):
            return
        self.repeats.setEnabled(self._random)
        if not self._random:
            self.repeats.setValue(1)
        self.methods.follow(workspace)


_PAIRS = "pairs"
_EMPTY = (
    "Press Run to recognise every test image with the settings on the left.\n"
    "The accuracy, the charts and every failure will appear here."
)
_VIEWS = {
    "cases": "Each test image with its winner, as a list or as faces",
    "findings": "Why the failures failed: suspect labels, what they share, and what would help",
    "charts": "The accuracy and the error rates, as charts and as tables",
}
_RUNNING = "Recognising every test image…\nThe other tabs can be used meanwhile."


def _line(record: RunRecord) -> str:
    """What stands under the accuracy. The charts' page has the whole account."""
    run = record.run
    parts = [f"{plural(len(run.people), 'person', 'people')} in the gallery{damage_text(run.settings)}"]
    if faceless := run.counts[Status.NO_FACE]:
        parts.append(f"{plural(faceless, 'face')} not found (wrong)")
    if left_out := len(run.outcomes) - run.tally.probes:
        parts.append(f"{plural(left_out, 'test image')} left out")
    if len(record.group.runs) > 1:
        parts.append(accuracy_text(*record.group.tallies))
    return "  ·  ".join(parts)


class BatchTab(Page):
    side: BatchSidebar

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self.side = BatchSidebar(session)
        self.run_history, self.notebook = session.run_history, session.notebook
        self.headline, self.line = ElidedLine(scale=1.3), ElidedLine("muted")
        self.notes = label(role="warning", wrap=True)
        self.save = button("Save…", self._save, help="Save the scores, the table and a report in a folder")
        self.runs, self.others = combo("The run on show"), combo("A run to set it beside")
        self.views = Segments({view: view.title() for view in _VIEWS})
        self.views.describe(_VIEWS)
        self.cases, self.charts = CaseTable(session.jobs), ChartsPage(session.jobs)
        self.findings, self.pairs = FindingsPage(session), PairsPage(session)
        self.empty = PanelGrid(_EMPTY)
        self.saved_ranking = SavedRanking(session.jobs, self)
        self._view = ""
        self._drawn: tuple[RunRecord | None, RunRecord | None] = None, None

        self._parts: dict[str, QWidget] = {
            "cases": self.cases,
            "findings": self.findings,
            "charts": self.charts,
            _PAIRS: self.pairs,
            "": self.empty,
        }
        self._stack = QStackedWidget()
        for part in self._parts.values():
            self._stack.addWidget(part)
        top = row(self.headline, self.save)
        top.setStretch(0, 1)
        self._choice_of_runs = boxed(row(label("Run"), self.runs, label("beside"), self.others))
        bar = row(self.views, self._choice_of_runs, STRETCH, spacing=16)
        bar.setStretch(1, 100)
        self._head = boxed(column(top, self.line, self.notes, bar, spacing=4))
        layout = column(self._head, boxed(column(self._stack, margin=8), card=True), spacing=5)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._head.hide()
        self._show_view("")

        self.side.run_button.pressed.connect(self._run)
        self.side.run_button.running_changed.connect(self._on_running_changed)
        self.run_history.changed.connect(self._show_run)
        self.notebook.loaded.connect(self.cases.refill)
        self.runs.activated.connect(lambda: self._on_run_chosen(self.runs.currentData()))
        self.others.activated.connect(lambda: self.run_history.show(self._shown, self.others.currentData()))
        self.views.chosen.connect(self._on_view_chosen)
        self.findings.change_wanted.connect(self._run_changed)
        self.charts.errors.opened.connect(self._open_trial)
        self.charts.compared.connect(self._show_difference)
        self.pairs.closed.connect(self._close_pairs)
        self.findings.chosen.connect(self._show_group)
        self.cases.table.opened.connect(self._open_case)
        self.cases.table.typed.connect(self._annotate)
        self._store.changed.connect(self._update_warnings)

    def open_results(self, stored: Results | PairRun) -> None:
        if isinstance(stored, PairRun):
            self._head.hide()
            self._show_view(_PAIRS)
            self._store.set(tab=Tab.BATCH)
            self.pairs.show_run(stored)
            return
        run, oldest = stored.runs[0], self.run_history.next_to_go
        if oldest and not self.session.may_lose(unsaved_batch(oldest)):
            return
        if restore_result(self.session, run.dataset, run.settings, None, Tab.BATCH) is not Restored.DECLINED:
            self._store.set(tab=Tab.BATCH)
            self.add_results(stored, folder=stored.folder, replacing=oldest)

    def add_results(self, stored: Results, *, folder: Path | None, replacing: Batch | None = None) -> None:
        """Show results without touching the workspace. They count as unsaved if they have no `folder`."""
        dataset, altered = stored.runs[0].dataset, frozenset(stored.changed + stored.gone)
        self.notebook.add_from_results(dataset, stored.annotations)
        batch = Batch(RunGroup.of_saved(stored.runs), folder, stored.warnings, altered)
        self.run_history.add(batch, replacing=replacing)
        same = [entry for entry in dataset.entries if entry.name not in altered]
        self.session.jobs.start(
            "Reading eyes", partial(placed_since, same), partial(self._apply_later_eyes, dataset), quiet=True
        )

    def _apply_later_eyes(self, opened: Dataset, entries: list[Entry]) -> None:
        """Treat eyes that were placed after the run as corrections to it, so that edits start from them."""
        if not entries:
            return
        if (workspace := self._store.state.workspace) and scores_agree(workspace.dataset, opened):
            self._store.edit(workspace.with_entries(*entries))
        else:
            self.run_history.correct([EyeEdit(opened.named[entry.name], entry) for entry in entries])
        self.session.warned.emit(
            f"The eyes of {plural(len(entries), 'image')} were corrected after this run."
        )

    def step_failure(self, steps: int) -> None:
        """Open the next or the previous case in the table that is still wrong."""
        if self._view == _PAIRS or (self._view == "charts" and self.charts.errors.in_use):
            errors = self.pairs.errors if self._view == _PAIRS else self.charts.errors
            if trial := errors.step(steps):
                errors.opened.emit(trial)
            else:
                self.session.said.emit("The Batch tab lists no error.")
            return
        table = self.cases.table
        failed = [number for number, case in enumerate(table.rows) if case.now.status.failed]
        if not failed:
            none = (
                "The Batch tab lists no failure."
                if self.run_history.shown
                else "Run a batch first, to find failures."
            )
            self.session.said.emit(none)
            return
        current, order = table.currentIndex().row(), failed if steps > 0 else failed[::-1]
        ahead = [number for number in order if (number - current) * steps > 0]
        goal = ahead[0] if ahead else order[0]  # After the last comes the first.
        table.go_to(goal)
        self.session.said.emit(f"Failure {failed.index(goal) + 1:,} of {len(failed):,} in {self._shown.name}")
        self._open_case(table.rows[goal].name)

    def step(self, steps: int) -> None:
        self.cases.table.step(steps)

    def command(self) -> Callable[[], list[str]]:
        """The command for the batch on show, or else for the one that Run would start."""
        if self._view == _PAIRS and self.pairs.run:
            return partial(pairs_words, self.pairs.run)
        if shown := self.run_history.shown:
            groups = shown.batch.runs.groups
            dataset, plan = shown.run.dataset, [group.first.settings for group in groups]
            count = len(groups[0].runs)
        else:
            dataset, (plan, count) = self._store.workspace.dataset, self.side.plan()
        repeats = ["--repeats", str(count)] if count > 1 else []
        split = self.charts.groups.command_words
        return lambda: command_words(dataset, plan) + repeats + split

    def exportable(self) -> Export:
        if self._view == _PAIRS and (pairs := self.pairs.run):
            report = PairsReport(pairs)
            return Export("pairs", report.panels, report.title)
        if self.run_history.shown is None:
            raise UserError("There is nothing to export: run a batch first.")
        if self._view == "cases":
            return self.cases.exportable()
        if self._view == "charts":
            return self.charts.exportable()
        return self.findings.exportable()

    @property
    def _shown(self) -> RunRecord:
        assert self.run_history.shown is not None
        return self.run_history.shown

    def _run(self) -> None:
        self._start(self._store.workspace.dataset, *self.side.plan())

    def _run_changed(self, run: Run, change: Change) -> None:
        """Put a run's settings on the sliders with one of them changed, and set the new run beside it."""
        if self.side.run_button.job:
            self.session.said.emit("A batch is running: wait for it, or cancel it.")
            return
        record = self._shown if self._shown.run is run else self._shown.first
        settings = run.settings.changed(change.settings)
        if restore_result(self.session, run.dataset, settings, None, Tab.BATCH) is Restored.DONE:
            self._start(run.dataset, [settings], 1, beside=record)

    def _start(
        self, dataset: Dataset, plan: list[Settings], repeats: int, beside: RunRecord | None = None
    ) -> None:
        oldest = self.run_history.next_to_go
        if oldest and not self.session.may_lose(unsaved_batch(oldest)):
            return

        def done(runs: RunGroup) -> None:
            self.run_history.add(Batch(runs), replacing=oldest)
            if beside and beside in self.run_history.records:
                self.run_history.show(self._shown, beside)

        self.side.run_button.start(
            "Starting the batch",
            lambda: with_outcomes(evaluate_batch(refreshed(dataset), plan, repeats=repeats)),
            done,
        )

    def _on_running_changed(self) -> None:
        running = self.side.run_button.job is not None
        self.run_history.set_running(running)
        self.session.work_changed.emit()
        self.empty.show_rows((), empty=_RUNNING if running else _EMPTY)

    def _on_run_chosen(self, record: RunRecord) -> None:
        """Choosing the run beside swaps the two."""
        other = self._shown if record == self.run_history.beside else self.run_history.beside
        self.run_history.show(record, record.origin or (None if other == record.derived else other))

    def _open_case(self, name: str) -> None:
        self._store.finish()
        record = self._shown
        if isinstance(record.run.settings.method, MissingMethod):
            self.saved_ranking.show_case(record.run, name)
            return
        restored = restore_result(self.session, record.dataset, record.run.settings, name, Tab.COMPARE)
        if restored is not Restored.DONE:
            return
        if altered := sorted(record.batch.altered & {name, *(entry.name for entry in record.run.enrolled)}):
            which = name if name in altered else altered[0]
            self.session.warned.emit(f"{which} has changed or gone, so these scores are not the run's.")
        elif record.derived and not record.batch.pending:
            self.session.said.emit(
                f"These eyes and labels are {record.name}'s. Your corrections are in {record.derived.name}."
            )

    def _open_trial(self, trial: Trial) -> None:
        """Open a case with the person whom the threshold let in as row B."""
        self._open_case(trial.test.name)
        workspace = self._store.state.workspace
        if workspace and self._store.state.tab == Tab.COMPARE and not trial.genuine:
            self._store.edit(replace(workspace, pinned=(None, trial.enrolled.person or trial.enrolled.name)))

    def _close_pairs(self) -> None:
        self.pairs.run = None
        self._head.setVisible(self.run_history.shown is not None)
        self._show_view("cases" if self.run_history.shown else "")

    def _annotate(self, name: str, field: str, text: str) -> None:
        record = self._shown
        self.notebook.write(
            record.run.dataset, record.batch.folder or record.first.batch.folder, name, field, text
        )
        self.cases.offer_tags()

    def _save(self) -> None:
        save_batch(self._shown.batch, self.session, self)

    def _on_view_chosen(self, view: str) -> None:
        self._show_view(view)
        if view == "findings" and self.findings.report is None:
            self.findings.ask()

    def _show_view(self, view: str) -> None:
        self.views.press(view)
        self._view = view
        self._stack.setCurrentWidget(self._parts[view])

    def _show_group(self, group: Finding) -> None:
        self.cases.show_group(group)
        self._show_view("cases")

    def _show_run(self) -> None:
        shown, other = self._shown, self.run_history.beside
        self._update_warnings()
        if self._drawn == (shown, other):
            return
        self._drawn, run = (shown, other), shown.run
        self._head.show()
        self._show_view("cases" if self._view in ("", _PAIRS) else self._view)
        self.headline.setText(accuracy_text(run.tally))
        self.line.setText(_line(shown), "muted")
        self._offer_runs()
        first = shown.origin.run if shown.origin else None
        self.cases.show_run(run, other.run if other else None, self.notebook.of(run.dataset), first)
        self.charts.show_runs(shown, other)

    def _offer_runs(self) -> None:
        self.runs.clear()
        self.others.clear()
        self.others.addItem("no other run", None)
        for record in self.run_history.records:
            for box, chosen in ((self.runs, self.run_history.shown), (self.others, self.run_history.beside)):
                if box is self.runs or record != self.run_history.shown:
                    box.addItem(f"{record.name}: {percent(record.run.accuracy)}", record)
                    if record == chosen:
                        box.setCurrentIndex(box.count() - 1)
        self._choice_of_runs.setVisible(self.others.count() > 1)

    def _show_difference(self, sentence: str) -> None:
        self.line.setText(sentence, "strong")
        if self._shown.origin and self._store.state.tab != Tab.BATCH:
            self.session.said.emit(f"{self._shown.first.name}: {sentence}")

    def _update_warnings(self) -> None:
        """Say what the user must know of the run, and whether it still matches the sliders."""
        record, workspace = self.run_history.shown, self._store.state.workspace
        if record is None or self._store.state.tab != Tab.BATCH:
            return
        run, lines = record.run, list(record.batch.warnings)
        if record.batch.pending:
            waiting = "Your latest corrections are not scored yet: choose this run again to score them."
            lines.append("Scoring your corrections…" if self.run_history.deriving.running else waiting)
        if workspace:
            # The other methods and seeds of its batch are no reason to run it again.
            now, same_batch = workspace.settings, [each.settings for each in record.first.batch.runs]
            ignoring = []
            if any(settings.method.name == now.method.name for settings in same_batch):
                ignoring.append("method")
            if any(settings.seed == now.seed for settings in same_batch):
                ignoring.append("seed")
            # Corrected labels reach the workspace only when one of their cases is opened.
            dataset = record.dataset
            if record.origin and not workspace.dataset.source.subset:
                dataset = record.first.batch.corrected_data
            if changed := differences(workspace, dataset, run.settings, ignoring=ignoring):
                lines.append(f"This run no longer matches the present settings ({', '.join(changed)}).")
        notes = record.first.run.notes  # The line above says that a run is corrected.
        self.notes.setText(" ".join((*lines, *warnings(run.duplicates, notes))))
        self.notes.setVisible(bool(self.notes.text()))

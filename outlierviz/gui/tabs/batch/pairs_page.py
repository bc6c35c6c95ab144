"""A list of pairs in the Batch tab: its accuracy, and each error one click from its pixels."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from outlierviz.data.dataset import Entry
from outlierviz.evaluation.false_accepts_rejects import ErrorList, Trial, counted_errors
from outlierviz.evaluation.pairs_run import PairRun
from outlierviz.evaluation.verification import listed_pair
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.model.unsaved import unsaved_workspace
from outlierviz.gui.tabs.batch.errors import ErrorsPage
from outlierviz.gui.tabs.save_folder import save_folder
from outlierviz.gui.widgets.basic import ElidedLine, button, column, label, row
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.folder import check_pairs_folder, save_pairs
from outlierviz.reports.pairs import PairsReport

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

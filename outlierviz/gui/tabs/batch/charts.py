"""A batch in figures, on one page: the whole account, the charts, the errors at a threshold, the tables."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.core.text import plural
from outlierviz.evaluation.groups import Repeats, RunDifference
from outlierviz.evaluation.metrics import ErrorList
from outlierviz.evaluation.run import Run
from outlierviz.gui.model.history import RunRecord
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.tabs.batch.errors import ErrorsPage
from outlierviz.gui.tabs.batch.groups import GroupsBox
from outlierviz.gui.tabs.export import PROVISIONAL, Export
from outlierviz.gui.tabs.pages import ChartGrid, ScrollPage, TableWidget
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column, defining_tip, label
from outlierviz.methods.panels import Row
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.charts import NO_COMPARISONS, run_charts
from outlierviz.reports.rates import rate_lines
from outlierviz.reports.text import accuracy_text, run_caveats

_ERRORS_HEIGHT = 20  # In lines of text: a chart, or four errors in each list.


def _correction(difference: RunDifference) -> str:
    """Other labels make another test, so the two accuracies are stated and not compared."""
    if not difference.relabelled:
        return difference.sentence
    images = plural(len(difference.relabelled), "image")
    return (
        f"Corrected, with {images} relabelled or left out. At first: {accuracy_text(difference.before.tally)}"
    )


@dataclass(frozen=True, eq=False)
class _Summary:
    """The parts of a report that the page shows, all read beforehand, since that takes a while."""

    changes: list[str]
    account: list[str]
    rows: list[Row]
    tables: list[TextTable]

    @classmethod
    def of(cls, shown: RunRecord, beside: RunRecord | None) -> "_Summary":
        """The report is of the whole batch, or of just the two runs if they are from different batches."""
        if beside and beside.batch is not shown.batch:
            report = BatchReport([Repeats(record.name, (record.run,)) for record in (beside, shown)])
        else:
            report = BatchReport.of(shown.batch.runs)
        changes = [_correction(RunDifference(shown.origin.run, shown.run))] if shown.origin else []
        if beside and beside != shown.origin:
            changes.append(f"From {beside.name}: {RunDifference(beside.run, shown.run).sentence}")
        account = [run_caveats(shown.run), ". ".join(rate_lines([shown.run]))]
        if len(shown.group.runs) > 1:
            account.append(accuracy_text(*shown.group.tallies))
        rows = [report.side_by_side(), Row("", run_charts(shown.run))]
        return cls(changes, account, rows, report.tables)


class ChartsPage(ScrollPage):
    compared = Signal(str)
    """How the run differs from its uncorrected self, or else from the run beside it."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.accounting, self.change = label(role="muted", wrap=True), label(role="strong", wrap=True)
        self.grid, self.errors = ChartGrid(), ErrorsPage(jobs)
        self.groups = GroupsBox(jobs)
        self._sheet = column(spacing=20)
        self._tables: list[TableWidget] = []
        self._run: Run | None = None
        self._errors_of: Run | None = None
        self._summarising, self._listing = LatestJob(jobs), LatestJob(jobs)
        account = column(self.change, self.accounting, self.groups)
        self.fill(boxed(column(account, self.grid, self.errors, self._sheet, STRETCH, spacing=16, margin=6)))
        theme.current.changed.connect(self._fit)
        self._fit()

    def show_runs(self, shown: RunRecord, beside: RunRecord | None) -> None:
        self._run, self.grid.provisional = shown.run, True
        self.groups.show_runs(shown.batch.runs)
        work = partial(_Summary.of, shown, beside)
        self._summarising.start("Summarising", work, self._show_summary, quiet=True)
        self._list_errors()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_errors()

    def exportable(self) -> Export:
        """The charts, or the tables once the charts have been scrolled out of sight."""
        if self._run is None or self.grid.provisional:
            raise UserError(PROVISIONAL)
        if self.verticalScrollBar().value() > self.grid.geometry().bottom():
            return Export("tables", (), tables=[table.shown_table() for table in self._tables])
        return Export("batch", self.grid.rows, f"{accuracy_text(self._run.tally)}. {run_caveats(self._run)}")

    def _fit(self) -> None:
        self.errors.setFixedHeight(_ERRORS_HEIGHT * theme.em())

    def _show_summary(self, summary: _Summary) -> None:
        self.accounting.setText("\n".join(summary.account).strip())
        self.accounting.setToolTip(defining_tip("", self.accounting.text()))
        self.change.setText("\n".join(summary.changes))
        self.change.setVisible(bool(summary.changes))
        self.grid.show_charts(summary.rows)
        self.grid.provisional = False
        for table in self._tables:
            table.deleteLater()
        self._tables = [TableWidget(table) for table in summary.tables]
        for table in self._tables:
            self._sheet.addWidget(table)
        if summary.changes:
            self.compared.emit(summary.changes[0])

    def _list_errors(self) -> None:
        """Work out the errors of the run, once the page is on show."""
        run = self._run
        if run is None or run is self._errors_of or not self.isVisible():
            return

        def done(errors: ErrorList | None) -> None:
            if errors:
                self.errors.show_errors(errors, run.template, run.settings)
            else:
                self.errors.clear(NO_COMPARISONS)

        self._errors_of = run
        self.errors.clear("Sorting the comparisons…")
        self._listing.start("Listing errors", partial(ErrorList.of_run, run), done, quiet=True)

"""The chooser of a column by which a batch is split, with the table of each method's groups."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.data.people import own_columns, read_people, usual_people_table
from outlierviz.evaluation.groups import RunGroup
from outlierviz.evaluation.subgroups import USUAL_CUTOFF
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.tabs.pages import TableWidget
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import STRETCH, boxed, button, column, combo, label, row, tip
from outlierviz.reports.batch import BatchReport


def _people_headings(dataset: Dataset, table: Path | None) -> list[str]:
    table = table or usual_people_table(dataset)
    return list(read_people(table, dataset.people)) if table else []


def _split(runs: RunGroup, by: str, table: Path | None, cutoff: str) -> list[tuple[TextTable, list[str]]]:
    report = BatchReport.of(runs.by(by, table, cutoff))
    return [(split.table, split.lines) for split in report.splits.values()]


class GroupsBox(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.chooser = combo("A column of the manifest, or of a table with a row for each person")
        self.open_table = button("Table of People…", self._ask_table, help="Open a CSV file of your groups")
        self.cutoff = QLineEdit(placeholderText=USUAL_CUTOFF)
        self.cutoff.setToolTip(tip("A rate of false matches over the whole run, such as 0.1%, or a score"))
        self.problem = label(role="warning", wrap=True)
        self.tables: list[TableWidget] = []
        self._cutoff_row = boxed(row(label("Cutoff"), self.cutoff))
        self._sheet = boxed(column())
        self._runs = RunGroup()
        self._people_table: Path | None = None
        self._wanted = ""
        self._reading, self._splitting = LatestJob(jobs), LatestJob(jobs)
        choices = row(label("Split by"), self.chooser, self.open_table, self._cutoff_row, STRETCH)
        self._layout = column(choices, self.problem, self._sheet)
        self.setLayout(self._layout)
        self.chooser.activated.connect(self._on_column_chosen)
        self.cutoff.editingFinished.connect(self._split)

    def show_runs(self, runs: RunGroup) -> None:
        """The choice stays while the data do."""
        if not self._runs or self._runs[0].dataset.source != runs[0].dataset.source:
            self._people_table = None
            self._wanted = ""
        self._runs = runs
        self._read_headings()

    @property
    def command_words(self) -> list[str]:
        """The options of `batch` for the split on show."""
        if not self.tables:
            return []
        values = {
            "by": self._wanted,
            "people-table": self._people_table,
            "by-cutoff": self.cutoff.text().strip(),
        }
        return [f"--{option}={value}" for option, value in values.items() if value]

    def _ask_table(self) -> None:
        if path := dialogs.ask_file(self, "Open a table of people", "Tables (*.csv *.tsv *.txt)"):
            self._people_table = path
            self._read_headings()

    def _read_headings(self) -> None:
        self._splitting.cancel()
        self._show_tables([])
        work = partial(_people_headings, self._runs[0].dataset, self._people_table)
        self._reading.start("Reading the groups", work, self._offer, failed=self._on_unreadable, quiet=True)

    def _on_unreadable(self, problem: str) -> None:
        self._people_table = None
        self._offer([], problem)

    def _offer(self, people_headings: list[str], problem: str = "") -> None:
        self.chooser.clear()
        self.chooser.addItem("nothing", "")
        for heading in dict.fromkeys([*people_headings, *own_columns(self._runs[0].dataset)]):
            self.chooser.addItem(heading, heading)
        self.chooser.setMinimumContentsLength(12)  # Room for a usual heading.
        self.chooser.setCurrentIndex(max(0, self.chooser.findData(self._wanted)))
        self._on_column_chosen()
        self._say(problem)

    def _on_column_chosen(self) -> None:
        self._wanted = self.chooser.currentData()
        self._split()

    def _split(self) -> None:
        self._splitting.cancel()
        self._say("")
        self._cutoff_row.setVisible(bool(self._wanted))
        if not self._wanted:
            self._show_tables([])
            return
        cutoff = self.cutoff.text().strip() or USUAL_CUTOFF
        work = partial(_split, self._runs, self._wanted, self._people_table, cutoff)
        self._splitting.start("Splitting", work, self._show_tables, failed=self._on_failed, quiet=True)

    def _on_failed(self, problem: str) -> None:
        self._show_tables([])
        self._say(problem)

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _show_tables(self, splits: list[tuple[TextTable, list[str]]]) -> None:
        sheet = column()
        self.tables = []
        for table, lines in splits:
            self.tables.append(TableWidget(table))
            sheet.addWidget(self.tables[-1])
            sheet.addWidget(label(f"{'. '.join(lines)}.", "muted", wrap=True))
        earlier, self._sheet = self._sheet, boxed(sheet)
        self._layout.replaceWidget(earlier, self._sheet)
        earlier.hide()
        earlier.deleteLater()

"""A run's failures, grouped by what mends them, by person, and by the gallery face that wins them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from outlierviz.evaluation.run import Run
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.widgets.basic import column, label, row
from outlierviz.gui.widgets.face_table import Column, FaceTable, TableCell
from outlierviz.gui.widgets.thumbnails import Portrait
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Row

_HINT = "A click on a line shows its faces."
_STOPPED = "The search was stopped. Choose another view and then this one to start it again."


@dataclass(frozen=True, eq=False)
class FailureGroup:
    cell: TableCell
    words: str
    """What its failures have in common, such as "Failures of s7"."""
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Diagnosed:
    summary: str
    groups: list[FailureGroup]
    rows: tuple[Row, ...]
    """The figure that stands for the page in an export."""


def _people_and_winners(run: Run) -> tuple[list[FailureGroup], list[FailureGroup]]:
    from outlierviz.evaluation.diagnosis import by_person, wrong_winners

    faces = {entry.person: Portrait(entry, run.template) for entry in reversed(run.enrolled)}
    people = [
        FailureGroup(TableCell(person, portrait=faces.get(person)), f"Failures of {person}", names)
        for person, names in by_person(run).items()
    ]
    winners = []
    for name, names in wrong_winners(run).items():
        entry = run.dataset.named[name]
        cell = TableCell(name, entry.person or "", portrait=Portrait(entry, run.template))
        winners.append(FailureGroup(cell, f"Failures that {name} wins", names))
    return people, winners


def _diagnosed(run: Run, offered: Sequence[Method]) -> _Diagnosed:
    from outlierviz.evaluation.diagnosis import diagnose
    from outlierviz.reports.diagnosis import diagnosis_rows

    diagnosis, groups = diagnose(run, offered), []
    for title, names in diagnosis.by_remedy.items():
        mended = len(diagnosis.mended_by[title])
        cell = TableCell(title, f"mends {mended:,} in all" if mended > len(names) else "")
        groups.append(FailureGroup(cell, f"First remedy: {title}", names))
    return _Diagnosed(diagnosis.summary, groups, diagnosis_rows(diagnosis))


class CausesPage(QWidget):
    """The remedies are tried in the background, once the page is on show."""

    chosen = Signal(object)
    """A `FailureGroup` was clicked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._run: Run | None = None
        self._grouping, self._search = LatestJob(session.jobs), LatestJob(session.jobs)
        self.diagnosed: _Diagnosed | None = None
        self.summary = label(wrap=True)
        titles = "First remedy that mends it", "True person", "Gallery face that wins"
        self.remedies, self.people, self.winners = tables = [self._table(title) for title in titles]
        abreast = row(*tables, spacing=18)
        for number, share in enumerate((6, 4, 5)):
            abreast.setStretch(number, share)
        self.setLayout(column(self.summary, abreast))

    def _table(self, title: str) -> FaceTable:
        def count(group: FailureGroup) -> TableCell:
            return TableCell(f"{len(group.names):,}")

        columns = [Column(title, 7.5, lambda group: group.cell), Column("Failures", 2.5, count)]
        table = FaceTable(self._session.jobs, columns, lambda group: group.words)
        table.opened.connect(lambda: self.chosen.emit(table.rows[table.currentIndex().row()]))
        return table

    def show_run(self, run: Run) -> None:
        if run is not self._run:
            self._grouping.cancel()
            self._search.cancel()
            self._run, self.diagnosed = run, None
            for table in (self.remedies, self.people, self.winners):
                table.fill((), "")
            self._start()

    def showEvent(self, event: QShowEvent) -> None:
        self._start()

    def _start(self) -> None:
        if not (self._run and self.isVisible()) or self._search.running or self.diagnosed:
            return
        say = self.summary.setText
        say(f"Trying every remedy on every failure… {_HINT}")
        group = partial(_people_and_winners, self._run)
        self._grouping.start("Grouping the failures", group, self._show_groups, quiet=True)
        search = partial(_diagnosed, self._run, self._session.store.workspace.methods)
        self._search.start(
            "Trying remedies", search, self._show_remedies, failed=say, stopped=partial(say, _STOPPED)
        )

    def _show_groups(self, groups: tuple[list[FailureGroup], list[FailureGroup]]) -> None:
        self.people.fill(groups[0], "")
        self.winners.fill(groups[1], "")

    def _show_remedies(self, diagnosed: _Diagnosed) -> None:
        self.diagnosed = diagnosed
        self.summary.setText(f"{diagnosed.summary} {_HINT}" if diagnosed.groups else diagnosed.summary)
        self.remedies.fill(diagnosed.groups, "")

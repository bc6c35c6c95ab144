"""A run's test images: their columns, and how they are filtered and sorted."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from outlierviz.core.text import ordinal, score_text
from outlierviz.data.files import natural
from outlierviz.evaluation.annotations import Annotation, Annotations
from outlierviz.evaluation.outcomes import Match, Outcome, Status
from outlierviz.evaluation.run import Run
from outlierviz.gui.batch.table import Cell, Column, FaceTable
from outlierviz.gui.thumbnails import Portrait
from outlierviz.gui.widgets import Line, column, combo, row
from outlierviz.gui.work import Jobs

ALL, FAILURES = "All test images", "Failures"

_MARGIN = 5  # The column by which the table is sorted at first.


@dataclass(frozen=True, eq=False)
class Listed:
    now: Outcome
    before: Outcome | None
    """In the run beside, if it counts in both."""
    anchor: Outcome
    """What decides its place: after corrections the first run's outcome, so that a mended case stays put."""

    @property
    def name(self) -> str:
        return self.now.entry.name

    @property
    def fixed(self) -> bool:
        return bool(self.before and self.before.status.failed and not self.now.status.failed)

    @property
    def broke(self) -> bool:
        return bool(self.before and self.now.status.failed and not self.before.status.failed)


def _result(case: Listed) -> Cell:
    status, change = case.now.status, "fixed" if case.fixed else "broke" if case.broke else ""
    if not status.counted:
        return Cell(status, case.now.reason or "left out", "muted")
    if status.failed:
        return Cell(f"✗ {status}", change or case.now.reason, "warning")
    return Cell(f"✓ {status}", change, "good")


def _figure(case: Listed, text: Callable[[Outcome], str]) -> Cell:
    now, before = text(case.now), case.before and text(case.before)
    return Cell(now, f"was {before}" if before and before != now else "")


def _rank(outcome: Outcome) -> str:
    return ordinal(outcome.rank) if outcome.rank else "–"


def _margin(outcome: Outcome) -> str:
    return f"{outcome.margin:+.1%}".replace("-", "−") if math.isfinite(outcome.margin) else "–"


def _margin_order(case: Listed) -> tuple[int, float]:
    """The worst first. Failures that have no margin follow those that have one."""
    status, margin = case.anchor.status, case.anchor.margin
    return 0 if status.failed else 1 if status.counted else 2, math.inf if math.isnan(margin) else margin


class Cases(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._run: Run | None = None
        self._all: list[Listed] = []
        self._notes: Annotations = {}
        self._kinds: dict[str, Callable[[Listed], bool]] = {
            ALL: lambda case: True,
            FAILURES: lambda case: case.now.status.failed or case.anchor.status.failed,
            "Right": lambda case: case.now.status is Status.RIGHT,
            "Fixed": lambda case: case.fixed,
            "Broke": lambda case: case.broke,
            "No face found": lambda case: case.now.status is Status.NO_FACE,
            "Left out or skipped": lambda case: not case.now.status.counted,
            "With a tag or note": lambda case: self._note(case) != Annotation(),
        }
        self.table = FaceTable(jobs, self._columns(), lambda case: case.name)
        self.kind, self.condition = combo("Which test images to list"), combo("Only this condition")
        self.person, self.count = combo("Only the test images of this person"), Line("muted")
        self.kind.addItems(list(self._kinds))
        self.kind.setCurrentText(FAILURES)
        filters = row(self.kind, self.condition, self.person, self.count, spacing=8)
        for number, share in enumerate((3, 3, 3, 7)):
            filters.setStretch(number, share)
        self.setLayout(column(filters, self.table))
        header = self.table.horizontalHeader()
        header.setSortIndicator(_MARGIN, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._from_the_top)
        for box in (self.kind, self.condition, self.person):
            box.activated.connect(self._from_the_top)

    def show_run(self, run: Run, beside: Run | None, notes: Annotations, *, derived: bool) -> None:
        self._run, self._notes = run, notes
        others = {
            each.entry.name: each for each in (beside.outcomes if beside else ()) if each.status.counted
        }
        pairs = (
            (each, others.get(each.entry.name) if each.status.counted else None) for each in run.outcomes
        )
        self._all = [Listed(now, before, before if derived and before else now) for now, before in pairs]
        _offer(self.condition, "Any condition", (entry.condition for entry in run.split.probes))
        _offer(self.person, "Anyone", (entry.person for entry in run.split.probes))
        self.refill()

    def refill(self) -> None:
        wanted, header = self._kinds[self.kind.currentText()], self.table.horizontalHeader()
        condition, person = self.condition.currentData(), self.person.currentData()
        rows = [
            case
            for case in self._all
            if wanted(case)
            and condition in (None, case.now.entry.condition)
            and person in (None, case.now.entry.person)
        ]
        if order := self.table.cells.columns[header.sortIndicatorSection()].order:
            rows.sort(key=order, reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder)
        perfect = self.kind.currentText() == FAILURES and not any(map(wanted, self._all))
        why = "No test image failed." if perfect else "No test image passes these filters."
        self.table.fill(rows, f"{why} Choose “{ALL}” above to see the others.")
        self.count.setText(f"{len(rows):,} of {len(self._all):,}  ·  a click opens one in Compare")

    def _from_the_top(self) -> None:
        self.refill()
        self.table.scrollToTop()
        self.table.horizontalHeader().viewport().update()

    def _note(self, case: Listed) -> Annotation:
        return self._notes.get(case.name, Annotation())

    def _test(self, case: Listed) -> Cell:
        assert self._run is not None
        entry = case.now.entry
        portrait = Portrait.tested(entry, self._run.frame, self._run.settings)
        return Cell(entry.name, entry.condition, portrait=portrait)

    def _match(self, match: Match | None, person: str | None = None) -> Cell:
        assert self._run is not None
        if match is None:
            return Cell(person or "–", colour="muted")
        return Cell(match.person, score_text(match.score), portrait=Portrait(match.entry, self._run.frame))

    def _columns(self) -> list[Column]:
        def typed(field: str, share: float) -> Column:
            def text(case: Listed) -> str:
                return str(getattr(self._note(case), field))

            return Column(
                field.title(), share, lambda c: Cell(text(c)), lambda c: (not text(c), text(c)), field
            )

        return [
            Column("Test image", 11.5, self._test, lambda case: natural(case.name)),
            Column(
                "True person",
                9,
                lambda case: self._match(case.now.truth, case.now.entry.person),
                lambda case: natural(case.now.entry.person or ""),
            ),
            Column(
                "Winner",
                9,
                lambda case: self._match(case.now.winner),
                lambda case: natural(case.now.winner.person if case.now.winner else ""),
            ),
            Column("Result", 6, _result, lambda case: (not case.now.status.failed, case.now.status)),
            Column(
                "True rank", 7, lambda case: _figure(case, _rank), lambda case: case.anchor.rank or math.inf
            ),
            Column("Margin", 7.5, lambda case: _figure(case, _margin), _margin_order),
            typed("tag", 5),
            typed("note", 8),
        ]


def _offer(box: QComboBox, everything: str, values: Iterable[str | None]) -> None:
    """The choice stays, if it is still on offer."""
    chosen = box.currentData()
    box.clear()
    box.addItem(everything, None)
    for value in sorted(set(filter(None, values)), key=natural):
        box.addItem(value, value)
    box.setCurrentIndex(max(0, box.findData(chosen)))
    box.setEnabled(box.count() > 1)

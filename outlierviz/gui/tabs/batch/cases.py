"""A run's test images, filtered and sorted: as a table, or as faces that are large enough to judge."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QListView,
    QStackedWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, TextTable
from outlierviz.core.text import ordinal, score_text
from outlierviz.data.files import natural
from outlierviz.documents.notes import CaseNote, CaseNotes
from outlierviz.evaluation.groups import RunDifference
from outlierviz.evaluation.outcomes import BestImage, Outcome, Status
from outlierviz.evaluation.run import Run
from outlierviz.gui.model.history import named_winners
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.tabs.batch.maps import MapsPage
from outlierviz.gui.tabs.export import PROVISIONAL, Export
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, column, combo, plain, row, small_button, tip
from outlierviz.gui.widgets.drawing import CENTRE, SMALL, draw_text
from outlierviz.gui.widgets.face_table import Column, FaceTable, Index, TableCell, draw_face
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.reports.findings import Finding

LEAST_WIDTH = 13
"""Of a tile, in lines of text."""

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_PAD, _GAP = 6, 3
_FACE_SHAPE = 0.75
"""A face's width over its height, as in the papers' 160×120 crops."""


@dataclass(frozen=True)
class Tile:
    test: TableCell
    """The large face, with the image's name, the result in words and their colour."""
    beside: tuple[TableCell, ...]
    """Up to two small gallery faces, each with a word written on it."""


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "FaceGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, line = self._grid, theme.colours(), theme.em()
        tile, box = grid.tile_of(grid.table.rows[index.row()]), QRectF(option.rect)
        if index.row() == grid.table.currentIndex().row():
            painter.fillRect(box, QColor(colours.tint))
        box.adjust(_PAD, _PAD, -_PAD, -_PAD)
        height = box.height() - 2 * line
        large, half = QRectF(box.left(), box.top(), _FACE_SHAPE * height, height), (height - _GAP) / 2
        frames = [
            QRectF(large.right() + _GAP, box.top() + n * (half + _GAP), _FACE_SHAPE * half, half)
            for n in (0, 1)
        ]
        for frame, cell in zip((large, *frames), (tile.test, *tile.beside), strict=False):
            if cell.portrait:
                draw_face(painter, frame, cell.portrait, grid.thumbnails)
        painter.setFont(theme.font(SMALL))
        for frame, cell in zip(frames, tile.beside, strict=False):
            strip = QRectF(frame.left(), frame.bottom() - theme.em(SMALL), frame.width(), theme.em(SMALL))
            painter.fillRect(strip, QColor(0, 0, 0, 150))
            painter.setPen(QColor("#ffffff"))
            draw_text(painter, strip, cell.text)
        words = QRectF(box.left(), large.bottom() + 1, box.width(), line)
        painter.setPen(getattr(colours, tile.test.colour))
        draw_text(painter, words.translated(0, line), tile.test.detail, _LEFT)
        painter.setFont(theme.font())
        painter.setPen(colours.text)
        draw_text(painter, words, tile.test.text, _LEFT)


class FaceGrid(QListView):
    """Another view of a table: it has the same rows and the same current one, and opens them likewise."""

    def __init__(self, jobs: Jobs, table: FaceTable, tile_of: Callable[[Any], Tile]) -> None:
        super().__init__()
        self.table, self.tile_of, self.thumbnails = table, tile_of, Thumbnails(jobs, self)
        self.setModel(table.cells)
        self.setSelectionModel(table.selectionModel())
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName("Faces")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._open)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().currentRowChanged.connect(lambda: self.viewport().update())
        theme.current.changed.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.currentIndex().isValid():
            self._open(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.table.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colours().muted)
                painter.drawText(self.viewport().rect(), CENTRE | Qt.TextFlag.TextWordWrap, self.table.empty)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _open(self, index: QModelIndex) -> None:
        self.table.opened.emit(self.table.name_of(self.table.rows[index.row()]))

    def _fit(self) -> None:
        """The tiles share the width. Each holds a face and, beside it, two of half its size."""
        room, line = max(self.viewport().width() - 2, LEAST_WIDTH * theme.em()), theme.em()
        abreast = room // (LEAST_WIDTH * line)
        width = room // abreast
        face_height = round((width - 2 * _PAD - _GAP) / (1.5 * _FACE_SHAPE))
        self.setGridSize(QSize(width, face_height + 2 * (line + _PAD)))
        self.verticalScrollBar().setSingleStep(2 * line)


class CaseFilter(Enum):
    """Which test images are listed. The values are the words in the list of filters."""

    ALL = "All test images"
    FAILURES = "Failures"
    RIGHT = "Right"
    FIXED = "Fixed"
    BROKE = "Broke"
    NO_FACE = "No face found"
    STRANGERS_NAMED = "Strangers who are named"
    NOT_NAMED = "Right, but not named"
    LEFT_OUT = "Left out or skipped"
    ANNOTATED = "With a tag or note"


_MARGIN = 5  # The column by which the table is sorted at first.


@dataclass(frozen=True, eq=False)
class CaseRow:
    now: Outcome
    before: Outcome | None
    """In the run beside, if it counts in both."""
    first: Outcome
    """The outcome before any correction. It decides the row's place, so that a mended case stays put."""
    named: bool | None = None
    """Whether the winner stands out, if that is known."""

    @property
    def name(self) -> str:
        return self.now.entry.name

    @property
    def fixed(self) -> bool:
        return bool(self.before and self.before.status.failed and not self.now.status.failed)

    @property
    def broke(self) -> bool:
        return bool(self.before and self.now.status.failed and not self.before.status.failed)


def _result(case: CaseRow) -> TableCell:
    status, change = case.now.status, ""
    if case.fixed or case.broke:
        change = "fixed" if case.fixed else "broke"
    if not status.counted:
        words = {True: "named", False: "not named", None: "left out"}[case.named]
        wrongly = case.named and status is Status.UNENROLLED
        return TableCell(status, case.now.reason or words, "warning" if wrongly else "muted")
    if status.failed:
        return TableCell(f"✗ {status}", change or case.now.reason, "warning")
    return TableCell(f"✓ {status}", change or ("not named" if case.named is False else ""), "good")


def _figure(case: CaseRow, text: Callable[[Outcome], str]) -> TableCell:
    now, before = text(case.now), case.before and text(case.before)
    return TableCell(now, f"was {before}" if before and before != now else "")


def _rank(outcome: Outcome) -> str:
    return ordinal(outcome.rank) if outcome.rank else "–"


def _margin(outcome: Outcome) -> str:
    return f"{outcome.margin:+.1%}".replace("-", "−") if math.isfinite(outcome.margin) else "–"


def _margin_order(case: CaseRow) -> tuple[bool, bool, float]:
    """Failures, then the right ones, then those left out; each by its margin, and last if it has none."""
    status, margin = case.first.status, case.first.margin
    return not status.failed, not status.counted, math.inf if math.isnan(margin) else margin


class CaseTable(QWidget):
    """The filters, over the test images that pass them: as a table or as faces, under their mean map."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._run: Run | None = None
        self._first: Run | None = None
        self._all: list[CaseRow] = []
        self._notes: CaseNotes = {}
        self._filters: dict[CaseFilter, Callable[[CaseRow], bool]] = {
            CaseFilter.ALL: lambda case: True,
            CaseFilter.FAILURES: lambda case: case.now.status.failed or case.first.status.failed,
            CaseFilter.RIGHT: lambda case: case.now.status is Status.RIGHT,
            CaseFilter.FIXED: lambda case: case.fixed,
            CaseFilter.BROKE: lambda case: case.broke,
            CaseFilter.NO_FACE: lambda case: case.now.status is Status.NO_FACE,
            CaseFilter.STRANGERS_NAMED: lambda case: (
                case.now.status is Status.UNENROLLED and bool(case.named)
            ),
            CaseFilter.NOT_NAMED: lambda case: case.now.status is Status.RIGHT and case.named is False,
            CaseFilter.LEFT_OUT: lambda case: not case.now.status.counted,
            CaseFilter.ANNOTATED: lambda case: self._note(case) != CaseNote(),
        }
        self.table = FaceTable(jobs, self._columns(), lambda case: case.name)
        self.kind, self.condition = combo("Which test images to list"), combo("Only this condition")
        self.person, self.count = combo("Only the test images of this person"), ElidedLine("muted")
        for each in CaseFilter:
            self.kind.addItem(each.value, each)
        self.kind.setCurrentIndex(list(CaseFilter).index(CaseFilter.FAILURES))
        self.tag = combo("Only the test images with this tag")
        self._group: Finding | None = None
        self.group = small_button(
            help="Only this group is listed. Click to list the others too.", role="chip"
        )
        self.group.hide()
        self.faces, self.maps = FaceGrid(jobs, self.table, self._tile), MapsPage(jobs)
        self.as_faces, self.with_map = QCheckBox("Large faces"), QCheckBox("Mean map")
        self.as_faces.setToolTip(tip("Each test face beside the true person's and the winner's"))
        self.with_map.setToolTip(tip("Where on the face the evidence lies, averaged over the listed images"))
        self._listing = QStackedWidget()
        for view in (self.table, self.faces):
            self._listing.addWidget(view)
        filters = row(self.kind, self.condition, self.person, self.tag, self.as_faces, self.with_map)
        listed = row(self.group, self.count)
        listed.setStretch(1, 1)
        layout = column(filters, listed, self.maps, self._listing)
        for stretched in (2, 3):
            layout.setStretch(stretched, 1)
        self.setLayout(layout)
        self.maps.hide()

        header = self.table.horizontalHeader()
        header.setSortIndicator(_MARGIN, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._from_the_top)
        for box in (self.kind, self.condition, self.person, self.tag):
            box.activated.connect(self._from_the_top)
        self.as_faces.toggled.connect(self._listing.setCurrentIndex)
        self.with_map.toggled.connect(self.maps.setVisible)
        self.group.clicked.connect(lambda: self.show_group(None))

    def showEvent(self, event: QShowEvent) -> None:
        if self._run:  # Tags may have been typed in Compare.
            self.refill()

    def show_group(self, group: Finding | None) -> None:
        """List just the failures of one finding, whatever the filters were; with None, all failures."""
        self._group = group
        if group:
            self.as_faces.setChecked(True)
            self.with_map.setChecked(True)
        self.kind.setCurrentIndex(self.kind.findData(CaseFilter.FAILURES))
        for box in (self.condition, self.person, self.tag):
            box.setCurrentIndex(0)
        self._from_the_top()

    def offer_tags(self) -> None:
        _offer(self.tag, "Any tag", (self._note(case).tag.strip() for case in self._all))

    def show_run(self, run: Run, beside: Run | None, notes: CaseNotes, first: Run | None) -> None:
        """`first` is the run before its eyes were corrected, whose outcomes then decide the order."""
        if self._run not in (run, first) and (first is None or first is not self._first):
            self._group = None  # A group outlasts corrections, so that one can work through it.
        self._run, self._first, self._notes = run, first, notes
        pairs = RunDifference(beside, run).pairs if beside else ()
        others = {after.entry.name: before for before, after in pairs}
        firsts = {o.entry.name: o for o in (first.outcomes if first else ()) if o.status.counted}
        self._all = [
            CaseRow(now, others.get(now.entry.name), firsts.get(now.entry.name, now), named)
            for now, named in zip(run.outcomes, named_winners(run), strict=True)
        ]
        _offer(self.condition, "Any condition", (entry.condition for entry in run.split.probes))
        _offer(self.person, "Anyone", (entry.person for entry in run.split.probes))
        self.refill()

    def refill(self) -> None:
        wanted, header = self._filters[self.kind.currentData()], self.table.horizontalHeader()
        self.offer_tags()
        condition, person, tag = (box.currentData() for box in (self.condition, self.person, self.tag))
        group = set(self._group.names) if self._group else None
        rows = [
            case
            for case in self._all
            if wanted(case)
            and condition in (None, case.now.entry.condition)
            and person in (None, case.now.entry.person)
            and tag in (None, self._note(case).tag.strip())
            and (group is None or case.name in group)
        ]
        if order := self.table.cells.columns[header.sortIndicatorSection()].order:
            rows.sort(key=order, reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder)
        perfect = self.kind.currentData() is CaseFilter.FAILURES and not any(map(wanted, self._all))
        why = "No test image failed." if perfect else "No test image passes these filters."
        if self.kind.currentData() is CaseFilter.NOT_NAMED and all(case.named is None for case in self._all):
            why = "Who is named is worked out only in a batch with strangers or unlabelled images."
        self.table.fill(rows, f"{why} Choose “{CaseFilter.ALL.value}” above to see the others.")
        self.count.setText(f"{len(rows):,} of {len(self._all):,}  ·  a click opens one in Compare")
        if self._group:
            room = self.width() // 2
            words = self.fontMetrics().elidedText(self._group.sentence, Qt.TextElideMode.ElideRight, room)
            self.group.setText(plain(f"{words}  ✕"))
        self.group.setVisible(self._group is not None)
        self.faces.viewport().update()
        if self._run:
            self.maps.show_group(self._run, frozenset(case.name for case in rows))

    def exportable(self) -> Export:
        """The mean map if it is on show, and else the list."""
        if not self.with_map.isChecked():
            return Export("cases", (), tables=(self.listed(),))
        if not self.maps.rows:
            raise UserError(PROVISIONAL)
        return Export("maps", self.maps.rows)

    def listed(self) -> TextTable:
        """The cases that pass the filters, in their present order, for export."""

        def cells(case: CaseRow) -> tuple[Cell, ...]:
            now, note = case.now, self._note(case)
            about = (
                case.name,
                now.entry.condition,
                now.entry.person,
                now.winner.person if now.winner else None,
            )
            return *about, str(now.status), now.rank, now.margin, note.tag, note.note

        header = "Test image", "Condition", "True person", "Winner", "Result", "True rank", "Margin"
        return TextTable(
            self.kind.currentData().value, (*header, "Tag", "Note"), tuple(map(cells, self.table.rows))
        )

    def _from_the_top(self) -> None:
        self.refill()
        self.table.scrollToTop()
        self.faces.scrollToTop()
        self.table.horizontalHeader().viewport().update()

    def _note(self, case: CaseRow) -> CaseNote:
        return self._notes.get(case.name, CaseNote())

    def _test(self, case: CaseRow) -> TableCell:
        assert self._run is not None
        entry = case.now.entry
        portrait = Portrait.tested(entry, self._run.template, self._run.settings)
        return TableCell(entry.name, entry.condition, portrait=portrait)

    def _match(self, match: BestImage | None, person: str | None = None) -> TableCell:
        assert self._run is not None
        if match is None:
            return TableCell(person or "–", colour="muted")
        return TableCell(
            match.person, score_text(match.score), portrait=Portrait(match.entry, self._run.template)
        )

    def _tile(self, case: CaseRow) -> Tile:
        now, result = case.now, _result(case)
        wrong = now.winner if now.status is not Status.RIGHT else None
        beside = [("true", now.truth), ("winner", wrong)]
        words = f"✗ taken for {wrong.person}" if wrong and now.status.failed else result.text
        details = words, _margin(now) if now.truth else "", self._note(case).tag
        return Tile(
            replace(self._test(case), detail="  ·  ".join(filter(None, details)), colour=result.colour),
            tuple(replace(self._match(match), text=role) for role, match in beside if match),
        )

    def _columns(self) -> list[Column]:
        def typed(field: str, share: float) -> Column:
            def text(case: CaseRow) -> str:
                return str(getattr(self._note(case), field))

            return Column(
                field.title(), share, lambda c: TableCell(text(c)), lambda c: (not text(c), text(c)), field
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
                "True rank", 7, lambda case: _figure(case, _rank), lambda case: case.first.rank or math.inf
            ),
            Column("Margin", 7.5, lambda case: _figure(case, _margin), _margin_order),
            typed("tag", 5),
            typed("note", 8),
        ]


def _offer(box: QComboBox, everything: str, values: Iterable[str | None]) -> None:
    """Refill a list of choices, keeping the chosen one if it is still among them."""
    chosen = box.currentData()
    box.clear()
    box.addItem(everything, None)
    for value in sorted(set(filter(None, values)), key=natural):
        box.addItem(value, value)
    box.setCurrentIndex(max(0, box.findData(chosen)))
    box.setVisible(box.count() > 1)

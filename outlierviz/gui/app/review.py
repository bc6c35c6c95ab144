"""What was understood of the data, and the means to correct it."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableView,
    QWidget,
)

from outlierviz.data.dataset import Source
from outlierviz.data.listing import is_manifest
from outlierviz.evaluation.outcomes import understood
from outlierviz.gui.app.opening import Opener
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import State
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import STRETCH, Segments, button, column, label, row, tip
from outlierviz.gui.widgets.controls import protocol_box
from outlierviz.matching.opening import OpeningStopped
from outlierviz.matching.workspace import Workspace

_COLUMNS = "Image", "Person", "Condition", "Role", "Eyes"
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Images(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, ...]] = []

    def show(self, workspace: Workspace) -> None:
        split = workspace.split
        used = {
            entry.name: (entry, role)
            for role, own in (("gallery", split.gallery), ("test", split.probes))
            for entry in own
        }
        self.beginResetModel()
        self.rows = []
        for listed in workspace.dataset.entries:
            entry, role = used.get(listed.name, (listed, "not used"))
            if entry.problem:
                eyes = f"skipped: {entry.problem}"
            else:
                eyes = entry.source if entry.eyes else "no face found"
            self.rows.append((entry.name, entry.person or "unknown", entry.condition, role, eyes))
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        text = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(text)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return _COLUMNS[section]
        return None


class DataDialog(QDialog):
    def __init__(self, session: Session, opener: Opener, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._opener = session, opener
        self.summary = QPlainTextEdit(readOnly=True)
        self.summary.setFixedHeight(9 * theme.em())
        self._stopped: OpeningStopped | None = None
        self.images, self._table = _Images(), QTableView()
        table = self._table
        table.setModel(self.images)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(theme.em() + 6)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setAlternatingRowColors(True)

        self.protocol = protocol_box(session)
        self.align = Segments({"auto": "decide for me", "eyes": "by the eyes", "none": "already aligned"})
        self.align.setToolTip(
            tip("Whether the faces still have to be lined up by their eyes, or are crops that already match")
        )
        self.align.chosen.connect(lambda value: self._reread(align=value))
        self.pattern = QLineEdit(
            placeholderText=r"A regular expression, such as ^([a-z]+)_ ; then press Enter"
        )
        self.pattern.setToolTip(tip("Finds the person in each file's name or path, in its first group."))
        self.pattern.returnPressed.connect(
            lambda: self._reread(person_pattern=self.pattern.text().strip() or None)
        )
        self.trust = QCheckBox("Trust the names and the given eyes, whatever the faces suggest")
        self.trust.clicked.connect(lambda checked: self._reread(trust=checked))
        self.eyes, self.manifest = label(role="muted"), label(role="muted")
        self.problem = label(role="warning", wrap=True)
        self.choose_manifest = button(
            "Choose…", self._choose_manifest, help="A table that lists each photo and its person"
        )
        choose_eyes = button("Choose…", self._choose_eyes, help="A table of where the eyes are in each photo")
        close = button("Close", self.close, help="Keep this reading, and go back")
        for each in (self.choose_manifest, choose_eyes, close):
            each.setAutoDefault(False)
        self._form = form = QFormLayout()
        form.addRow("Gallery", self.protocol)
        form.addRow("Alignment", self.align)
        form.addRow("Person pattern", self.pattern)
        form.addRow("Manifest", row(self.manifest, STRETCH, self.choose_manifest))
        form.addRow("Eye table", row(self.eyes, STRETCH, choose_eyes))
        form.addRow("", self.trust)
        self.setLayout(
            column(self.summary, table, form, self.problem, row(STRETCH, close), spacing=10, margin=12)
        )
        session.store.changed.connect(self._follow_workspace)
        session.store.opened.connect(self._show_opened)
        session.warned.connect(self.problem.setText)
        self.finished.connect(self._give_up)

    def present(self, stopped: OpeningStopped | None = None) -> None:
        """Show the data that are open, or the reason why some could not be opened."""
        self._stopped = stopped or self._stopped
        self._show()
        if not self.isVisible():
            self._fit()
        self.show()
        self.raise_()

    @property
    def _source(self) -> Source:
        return self._stopped.source if self._stopped else self._session.store.workspace.dataset.source

    def _fit(self) -> None:
        self.resize(46 * theme.em(), (24 if self._stopped else 42) * theme.em())

    def _give_up(self) -> None:
        """Go back to the data that are open. If none are, the failed ones can still be corrected."""
        if self._session.store.state.workspace:
            self._stopped = None

    def _show_opened(self) -> None:
        if self._stopped:
            self._stopped = None
            self._show()
            self._fit()

    def _follow_workspace(self, old: State, new: State) -> None:
        if self.isVisible() and new.workspace and new.workspace is not old.workspace:
            self._show()

    def _show(self) -> None:
        source, stopped = self._source, self._stopped
        self.setWindowTitle("The data could not be opened" if stopped else "What was read")
        self._table.setVisible(not stopped)
        self._form.setRowVisible(self.protocol, not stopped)
        if stopped:
            self.summary.setPlainText(str(stopped))
        else:
            workspace = self._session.store.workspace
            self.summary.setPlainText("\n".join(understood(workspace.dataset, workspace.split)))
            self.images.show(workspace)
        listed = source.gallery or source.data
        self.align.press(source.align)
        self.pattern.setText(source.person_pattern or "")
        self.trust.setChecked(source.trust)
        self.manifest.setText(listed.name if listed and is_manifest(listed) else "a table of path and person")
        self.eyes.setText(source.eyes.name if source.eyes else "eyes.csv beside the data, if there is one")
        self.problem.clear()

    def _choose_manifest(self) -> None:
        if path := dialogs.ask_file(self, "Choose a manifest", "Tables (*.csv *.tsv *.txt)"):
            if self._source.gallery:
                self._reread(gallery=path, person_pattern=None)
            else:
                self._reread(data=path, person_pattern=None)

    def _choose_eyes(self) -> None:
        if path := dialogs.ask_file(self, "Choose a table or list of eyes", "All files (*)"):
            self._reread(eyes=path)

    def _reread(self, **changes: Any) -> None:
        self._opener.open_source(replace(self._source, **changes))

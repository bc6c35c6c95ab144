"""What to run: the protocol, the repeats and the methods."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QSpinBox, QWidget

from outlierviz.evaluation.protocols import offered
from outlierviz.evaluation.settings import Settings
from outlierviz.gui import theme
from outlierviz.gui.batch.launcher import Launcher, MaskBox
from outlierviz.gui.session import Session
from outlierviz.gui.state import State
from outlierviz.gui.widgets import calm, column, combo, label, row, tip

MOST_REPEATS = 20

_NAME, _ON, _OFF = Qt.ItemDataRole.UserRole, Qt.CheckState.Checked, Qt.CheckState.Unchecked


class BatchSide(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._store = session, session.store
        self.protocol = combo("Which images are the gallery. You can also type one, such as random:3.")
        self.protocol.setEditable(True)
        self.protocol.setInsertPolicy(self.protocol.InsertPolicy.NoInsert)
        self.protocol.setCompleter(None)  # type: ignore[arg-type]
        self.repeats = QSpinBox(minimum=1, maximum=MOST_REPEATS, prefix="× ")
        self.repeats.setAccessibleName("Repeats")
        self.repeats.setToolTip(tip("Repeats: so many seeds of a random protocol or degradation"))
        calm(self.repeats)
        self.methods = QListWidget()
        self.methods.setAccessibleName("Methods")
        self.methods.setToolTip(tip("The methods to run, each with the parameters that it has below"))
        self.methods.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.methods.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.methods.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.methods.setMinimumHeight(4 * theme.em())
        self.mask_box, self.launcher = MaskBox(self._store, self), Launcher(session, "Run")
        top = row(label("Protocol"), self.protocol, self.repeats)
        self.setLayout(layout := column(top, self.methods, self.mask_box, self.launcher))
        layout.setStretch(1, 1)
        self._method = ""

        self.protocol.activated.connect(self._set_protocol)
        if typed := self.protocol.lineEdit():  # Merely losing the focus must not bring an old text back.
            typed.editingFinished.connect(lambda: self._set_protocol() if typed.isModified() else None)
        self.methods.itemChanged.connect(lambda: self.launcher.go.setEnabled(bool(self._ticked)))
        self._store.changed.connect(self._follow)
        self._store.opened.connect(self._offer_protocols)
        self._follow(State(), self._store.state)
        self._offer_protocols()

    def plan(self) -> tuple[list[Settings], int]:
        """The settings of each ticked method, the one on the sliders first, and the repeats."""
        settings, ticked = self.mask_box.settings(), self._ticked or [self._method]
        methods = sorted(self._store.workspace.methods, key=lambda each: each.name != self._method)
        repeats = self.repeats.value() if self._random else 1
        return [replace(settings, method=each) for each in methods if each.name in ticked], repeats

    @property
    def _items(self) -> list[QListWidgetItem]:
        return [self.methods.item(number) for number in range(self.methods.count())]

    @property
    def _ticked(self) -> list[str]:
        return [item.data(_NAME) for item in self._items if item.checkState() == _ON]

    @property
    def _random(self) -> bool:
        workspace = self._store.workspace
        return workspace.split.name.startswith("random") or bool(workspace.settings.layers)

    def _set_protocol(self) -> None:
        text = self.protocol.currentText().strip()
        if text != self._store.workspace.split.name:
            self._session.change({"protocol": text or None})

    def _offer_protocols(self) -> None:
        if workspace := self._store.state.workspace:
            self.protocol.clear()
            self.protocol.addItems(offered(workspace.dataset))
            self.protocol.setEditText(workspace.split.name)

    def _follow(self, old: State, new: State) -> None:
        self.setEnabled(new.workspace is not None)
        if (workspace := new.workspace) is None or (new.tab != "Batch" and old.workspace):
            return
        if self.protocol.currentText() != workspace.split.name:
            self.protocol.setEditText(workspace.split.name)
        self.repeats.setEnabled(self._random)
        if not self._random:
            self.repeats.setValue(1)
        ticked, method = self._ticked, workspace.settings.method.name
        if method != self._method and len(ticked) < 2:
            ticked = [method]  # A lone tick follows the method on the sliders.
        self._method = method
        if [item.data(_NAME) for item in self._items] != [each.name for each in workspace.methods]:
            self.methods.clear()
            for each in workspace.methods:
                item = QListWidgetItem(each.title or each.name, self.methods)
                item.setData(_NAME, each.name)
        for item in self._items:
            item.setCheckState(_ON if item.data(_NAME) in ticked else _OFF)

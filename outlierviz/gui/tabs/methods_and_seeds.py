"""The controls with which a batch or a sweep is given several methods and several seeds."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QSpinBox

from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import calm, tip
from outlierviz.gui.widgets.controls import method_tip
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace

MOST_REPEATS = 20
"""Every run is held in memory and listed by name. The command line takes more."""

_NAME, _ON, _OFF = Qt.ItemDataRole.UserRole, Qt.CheckState.Checked, Qt.CheckState.Unchecked


def repeats_box() -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=MOST_REPEATS, prefix="× ")
    box.setAccessibleName("Repeats")
    box.setToolTip(tip("Run it so many times, drawing whatever is random afresh each time"))
    calm(box)
    return box


class MethodList(QListWidget):
    """The workspace's methods, each with a box to tick."""

    toggled = Signal()
    """The user has changed a tick."""

    def __init__(self) -> None:
        super().__init__()
        self._method, self._following = "", False
        self.setAccessibleName("Methods")
        self.setToolTip(tip("The methods to run, each with the parameters that it has below"))
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(4 * theme.em())
        self.itemChanged.connect(lambda: None if self._following else self.toggled.emit())

    @property
    def _items(self) -> list[QListWidgetItem]:
        return [self.item(number) for number in range(self.count())]

    @property
    def ticked(self) -> list[str]:
        return [item.data(_NAME) for item in self._items if item.checkState() == _ON]

    def plan(self, workspace: Workspace, settings: Settings) -> list[Settings]:
        """The settings with each ticked method in the list's order, or else with the one on the sliders."""
        ticked = self.ticked or [workspace.settings.method.name]
        return [replace(settings, method=each) for each in workspace.methods if each.name in ticked]

    def follow(self, workspace: Workspace) -> None:
        """List the workspace's methods. A lone tick follows the method on the sliders."""
        ticked, method = self.ticked, workspace.settings.method.name
        if method != self._method and len(ticked) < 2:
            ticked = [method]
        self._method, self._following = method, True
        if [item.data(_NAME) for item in self._items] != [each.name for each in workspace.methods]:
            self.clear()
            for each in workspace.methods:
                item = QListWidgetItem(each.title or each.name, self)
                item.setData(_NAME, each.name)
                item.setToolTip(method_tip(each))
        for item in self._items:
            item.setCheckState(_ON if item.data(_NAME) in ticked else _OFF)
        self._following = False

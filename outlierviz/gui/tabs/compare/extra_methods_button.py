"""The button that sets other methods' pictures beside those of the method that ranks."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from outlierviz.gui.model.state import Store
from outlierviz.gui.widgets.basic import IconButton


class ExplainerButton(IconButton):
    def __init__(self, store: Store) -> None:
        super().__init__("columns", "Add to the rows: other methods' pictures, or the score at each shift")
        self._store = store
        self.small_maps = QAction("The score at each shift of the eyes", self, checkable=True)
        self.setMenu(QMenu(self))
        self.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.menu().aboutToShow.connect(self._list_methods)
        store.changed.connect(lambda old, new: self.setVisible(new.offers("view")))
        self.hide()

    def _list_methods(self) -> None:
        workspace, menu = self._store.workspace, self.menu()
        shown = [each.name for each in workspace.columns]
        menu.clear()
        for each in workspace.methods:
            action = menu.addAction((each.title or each.name).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(each.name in shown)
            action.setEnabled(each.name != workspace.settings.method.name)
            action.toggled.connect(partial(self._set_shown, each.name))
        menu.addSeparator()
        menu.addAction(self.small_maps)

    def _set_shown(self, name: str, shown: bool) -> None:
        workspace = self._store.workspace
        others = [m.name for m in workspace.columns if m.name not in (name, workspace.settings.method.name)]
        self._store.edit(replace(workspace, explainers=(*others, *[name] * shown), view=""))

"""What to run: the protocol, the repeats and the methods."""

from PySide6.QtWidgets import QWidget

from outlierviz.evaluation.split import is_random
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import State, Tab
from outlierviz.gui.tabs.controls import PaintAllBox, RunButton
from outlierviz.gui.tabs.methods_and_seeds import MethodList, repeats_box
from outlierviz.gui.widgets.basic import column, label, row
from outlierviz.gui.widgets.protocol_box import protocol_box
from outlierviz.matching.settings import Settings


class BatchSidebar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._store = session, session.store
        self.protocol = protocol_box(session)
        self.methods, self.repeats = MethodList(), repeats_box()
        self.paint_all, self.run_button = PaintAllBox(self._store, self), RunButton(session, "Run")
        top = row(label("Protocol"), self.protocol, self.repeats)
        self.setLayout(layout := column(top, self.methods, self.paint_all, self.run_button))
        layout.setStretch(1, 1)

        self.methods.toggled.connect(self._on_methods_toggled)
        self._store.changed.connect(self._on_state_changed)
        self._on_state_changed(State(), self._store.state)

    def plan(self) -> tuple[list[Settings], int]:
        """The settings of each ticked method, the one on the sliders first, and the repeats."""
        workspace = self._store.workspace
        plan = self.methods.plan(workspace, self.paint_all.settings())
        plan.sort(key=lambda each: each.method.name != workspace.settings.method.name)
        return plan, self.repeats.value() if self._random else 1

    @property
    def _random(self) -> bool:
        return is_random(self._store.workspace.settings, self._store.workspace.split.name)

    def _on_methods_toggled(self) -> None:
        self.run_button.go.setEnabled(bool(self.methods.ticked))

    def _on_state_changed(self, old: State, new: State) -> None:
        self.setEnabled(new.workspace is not None)
        if (workspace := new.workspace) is None or (new.tab != Tab.BATCH and old.workspace):
            return
        self.repeats.setEnabled(self._random)
        if not self._random:
            self.repeats.setValue(1)
        self.methods.follow(workspace)
        self._on_methods_toggled()

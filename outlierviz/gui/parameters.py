"""The method and its parameters, shared by all tabs."""

from PySide6.QtWidgets import QWidget

from outlierviz.core.parameters import Parameter
from outlierviz.evaluation.comparison import illustrator_of
from outlierviz.evaluation.protocols import offered
from outlierviz.evaluation.workspace import Workspace
from outlierviz.gui.controls import Control, NumberControl, control_for
from outlierviz.gui.session import Session
from outlierviz.gui.state import State
from outlierviz.gui.sweep.curve import AccuracyCurve, Profile
from outlierviz.gui.widgets import Fold, boxed, column, combo, label, row


class ParameterPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.controls: dict[str, Control] = {}
        self.method = combo("The method that ranks the gallery")
        self.protocol = combo("Which images are the gallery. You can also type one, such as random:3.")
        self.protocol.setEditable(True)
        self.protocol.setInsertPolicy(self.protocol.InsertPolicy.NoInsert)
        self.protocol.setCompleter(None)  # type: ignore[arg-type]
        self._method_row = boxed(row(label("Method"), self.method))
        self._protocol_row = boxed(row(label("Protocol"), self.protocol))
        self._usual, self._rare = column(spacing=6), column(self._protocol_row, spacing=6)
        self.more = Fold("More", self._rare)
        self.setLayout(column(self._method_row, self._usual, self.more, spacing=6))
        self._made: dict[Parameter, Control | None] = {}
        self._plan: object = None
        self.curve = AccuracyCurve(self)
        self.method.activated.connect(lambda: session.change({"method": self.method.currentData()}))
        self.protocol.activated.connect(self._set_protocol)
        self.protocol.lineEdit().editingFinished.connect(self._set_protocol)  # type: ignore[union-attr]
        session.store.changed.connect(self._follow)
        session.store.opened.connect(self._offer_protocols)
        self.setEnabled(False)

    def show_profile(self, profile: Profile | None) -> None:
        """Draw a sweep's accuracy under the slider of its parameter, if that is on show."""
        control = self.controls.get(profile.name) if profile else None
        self.curve.show_under(control if isinstance(control, NumberControl) else None, profile)

    def _set_protocol(self) -> None:
        text = self.protocol.currentText().strip()
        if text != self._session.store.workspace.split.name:
            self._session.change({"protocol": text or None})

    def _offer_protocols(self) -> None:
        workspace = self._session.store.workspace
        self.protocol.clear()
        self.protocol.addItems(offered(workspace.dataset))
        self.protocol.setEditText(workspace.split.name)

    def _follow(self, old: State, new: State) -> None:
        pointing = new.spot != old.spot or new.selection is not old.selection
        if (workspace := new.workspace) is None or (pointing and workspace is old.workspace):
            return
        self.setEnabled(True)
        settings, size = workspace.settings, workspace.frame.size
        usual, rare = _wanted(workspace, new)
        names = [each.name for each in workspace.methods]
        if (plan := (list(usual), list(rare), names, new.only)) != self._plan:
            self._plan = plan
            self._rebuild(workspace, new.only, usual, rare)
        self.method.setCurrentIndex(names.index(settings.method.name))
        if self.protocol.currentText() != workspace.split.name:
            self.protocol.setEditText(workspace.split.name)
        for parameter, value in (usual | rare).items():
            if control := self._made[parameter]:
                control.show_value(value, size)

    def _rebuild(
        self,
        workspace: Workspace,
        only: frozenset[str] | None,
        usual: dict[Parameter, object],
        rare: dict[Parameter, object],
    ) -> None:
        self.method.clear()
        for each in workspace.methods:
            self.method.addItem(each.title or each.name, each.name)
        self._method_row.setVisible(only is None or "method" in only)
        self.more.setVisible(only is None)
        self.controls = {}
        for layout, parameters in ((self._usual, usual), (self._rare, rare)):
            for parameter in parameters:
                if control := self._control(parameter):
                    self.controls[parameter.name] = control
                    layout.addWidget(control)
        for control in filter(None, self._made.values()):
            control.setVisible(control in self.controls.values())

    def _control(self, parameter: Parameter) -> Control | None:
        if parameter not in self._made:
            self._made[parameter] = control = control_for(parameter)
            if control:
                name, session = parameter.name, self._session
                control.edited.connect(
                    lambda value, dragging: session.change({name: value}, gesture=name if dragging else None)
                )
                control.released.connect(session.store.finish)
        return self._made[parameter]


def _wanted(workspace: Workspace, state: State) -> tuple[dict[Parameter, object], dict[Parameter, object]]:
    """The parameters on show and those folded away, with their values.

    They are the ranking method's, those of the method whose pictures are on screen, and the general ones.
    """
    settings, methods = workspace.settings, {each.name: each for each in workspace.methods}
    ranker = settings.method
    usual: dict[Parameter, object] = {}
    rare: dict[Parameter, object] = {}
    pictured = workspace.view or illustrator_of(ranker)
    for owner in (ranker, methods[pictured], settings):
        minor = (
            owner is not ranker and owner is not settings and not (workspace.view and state.tab == "Compare")
        )
        for parameter in owner.parameters():
            if parameter in usual or parameter in rare or (minor and state.tab != "Compare"):
                continue
            if state.only is None:
                (rare if parameter.rare or minor else usual)[parameter] = getattr(owner, parameter.name)
            elif parameter.name in state.only:
                usual[parameter] = getattr(owner, parameter.name)
    return usual, rare

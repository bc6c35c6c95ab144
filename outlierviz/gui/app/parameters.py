"""The method and its parameters, shared by all tabs, and the loading of the plug-ins that add to them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Choice, Parameter
from outlierviz.data.files import stamp
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.model.workers import LatestJob, Problem
from outlierviz.gui.tabs.sweep.chart import AccuracyCurve, Profile
from outlierviz.gui.widgets.basic import Fold, IconButton, boxed, column, combo, label, plain, row
from outlierviz.gui.widgets.controls import (
    Control,
    ModelControl,
    NumberControl,
    control_for,
    method_tip,
    protocol_box,
)
from outlierviz.matching.settings import WARP
from outlierviz.matching.workspace import Workspace, lags_behind, with_latest_plugins
from outlierviz.methods import plugins
from outlierviz.methods.base import Method
from outlierviz.methods.blend import JOIN
from outlierviz.methods.network.files import ModelFiles
from outlierviz.methods.network.runtime import embedder
from outlierviz.methods.registry import full_name

_Values = dict[Parameter, tuple[str, object]]


class ParameterPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.controls: dict[str, Control] = {}
        self.method = combo("The method that ranks the gallery")
        self.protocol = protocol_box(session)
        self.blend = IconButton(
            "blend", "Blend this method with another, by putting their scores on one scale and adding them"
        )
        self.blend.setMenu(QMenu(self.blend))
        self.blend.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.blend.menu().aboutToShow.connect(self._list_blends)
        self._method_row = boxed(row(label("Method"), self.method, self.blend))
        self._protocol_row = boxed(row(label("Protocol"), self.protocol))
        self._usual, self._rare = column(spacing=6), column(self._protocol_row, spacing=6)
        self.more = Fold("More", self._rare)
        self.setLayout(column(self._method_row, self._usual, self.more, spacing=6))
        self._made: dict[Parameter, Control | None] = {}
        self._plan: object = None
        self._values: _Values = {}
        self._lent: dict[str, QBoxLayout] = {}
        self.curve = AccuracyCurve(self)
        self.method.activated.connect(lambda: session.change({"method": self.method.currentData()}))
        session.store.changed.connect(self._show_state)
        self.setEnabled(False)

    def show_profile(self, profile: Profile | None) -> None:
        """Draw a sweep's accuracy under the slider of its parameter, if that is on show."""
        control = self.controls.get(profile.name) if profile else None
        self.curve.show_under(control if isinstance(control, NumberControl) else None, profile)

    def lend(self, places: dict[str, QBoxLayout]) -> None:
        """Put the controls of these parameters in the stages at which they act, while Compare is on show."""
        if places != self._lent:
            self._lent = places
            self._show_state(state := self._session.store.state, state)

    def _list_blends(self) -> None:
        """Offer every other method. The one that is blended in is ticked, and a click takes it out."""
        workspace, menu = self._session.store.workspace, self.blend.menu()
        ranker = workspace.settings.method
        first, *others = (each.name for each in ranker.parts or (ranker,))
        menu.clear()
        for each in workspace.methods:
            if each.name != first and not each.parts:
                action = menu.addAction(plain(each.title or each.name))
                action.setCheckable(True)
                action.setChecked(each.name in others)
                name = first if each.name in others else first + JOIN + each.name
                action.triggered.connect(
                    lambda checked=False, name=name: self._session.change({"method": name})
                )

    def _show_state(self, old: State, new: State) -> None:
        pointing = new.spot != old.spot or new.selection is not old.selection
        if (workspace := new.workspace) is None or (pointing and workspace is old.workspace):
            return
        self.setEnabled(True)
        settings, size = workspace.settings, workspace.template.size
        lent = self._lent if new.tab == Tab.COMPARE else {}
        usual, rare = _wanted(workspace, new, lent)
        names = [each.name for each in workspace.methods]
        plan = list(usual), list(rare), names, new.controls, new.detailed, lent
        if plan != self._plan:
            self._plan = plan
            self._rebuild(new, lent, usual, rare)
        self.method.setCurrentIndex(names.index(settings.method.name))
        self._values = usual | rare
        for parameter, (_, value) in self._values.items():
            if control := self._made[parameter]:
                control.show_value(value, size)

    def _rebuild(self, state: State, lent: dict[str, QBoxLayout], usual: _Values, rare: _Values) -> None:
        self.method.clear()
        for each in self._session.store.workspace.methods:
            self.method.addItem(each.title or each.name, each.name)
            self.method.setItemData(self.method.count() - 1, method_tip(each), Qt.ItemDataRole.ToolTipRole)
        self._method_row.setVisible(state.offers("method"))
        for widget in (self.more, self.blend):
            widget.setVisible(state.mode is Mode.WORK and state.detailed)
        self.controls = {}
        for layout, parameters in ((self._usual, usual), (self._rare, rare)):
            for parameter in parameters:
                if control := self._control(parameter):
                    first = self.controls.setdefault(parameter.name, control) is control
                    shelf = lent.get(parameter.name) if first else None
                    control.plain = shelf is not None or not state.detailed
                    if shelf is None:
                        layout.addWidget(control)
                    else:
                        shelf.removeWidget(control)
                        shelf.insertWidget(shelf.count() - 1, control)
        for parameter, control in self._made.items():
            if control:
                control.setVisible(parameter in usual or parameter in rare)

    def _control(self, parameter: Parameter) -> Control | None:
        if parameter not in self._made:
            of_model = isinstance(parameter.kind, ModelFiles)
            self._made[parameter] = control = ModelControl(parameter) if of_model else control_for(parameter)
            if isinstance(control, ModelControl):
                control.requested.connect(partial(self._load_model, control))
            if control:
                control.edited.connect(partial(self._set, parameter))
                control.released.connect(self._session.store.finish)
        return self._made[parameter]

    def _load_model(self, control: ModelControl, request: object) -> None:
        """Read or fetch a network in the background. One that cannot be run leaves the present one in use."""
        name, _ = self._values[control.parameter]

        def load() -> object:
            file = control.parameter.parse(request)
            embedder(file)
            return file

        control.setEnabled(False)
        self._session.jobs.start(
            "Loading the network",
            load,
            lambda file: self._session.change({name: file}),
            ended=lambda: control.setEnabled(True),
        )

    def _set(self, parameter: Parameter, value: object, dragging: bool) -> None:
        if parameter in self._values:
            name, _ = self._values[parameter]
            self._session.change({name: value}, gesture=name if dragging else None)


def _wanted(workspace: Workspace, state: State, lent: dict[str, QBoxLayout]) -> tuple[_Values, _Values]:
    """The parameters on show and those folded away, each with the name that sets it and its value.

    On show are those of the method whose own view is open, or else of the one that ranks. Those of the
    methods that only explain are folded away, and so are a blend's, for which there is no room. Without
    Details, a choice among words is folded away too, unless a stage has a place for it.
    """
    settings, comparing = workspace.settings, state.tab == Tab.COMPARE
    chief = (comparing and workspace.viewed) or settings.method
    usual: _Values = {}
    rare: _Values = {}
    methods = chief, settings.method, *(workspace.columns if comparing else ())
    for owner in (*methods, settings):
        minor = owner is not settings and (owner is not chief or bool(chief.parts))
        for parameter in owner.parameters():
            if parameter in usual or parameter in rare:
                continue
            if parameter is WARP and not any(each.warpable for each in methods):
                continue
            name = full_name(owner, parameter) if isinstance(owner, Method) else parameter.name
            if state.mode is Mode.WORK:
                # A network is of no use until its file is chosen, so that control is never folded away.
                folded = parameter.rare or (minor and not isinstance(parameter.kind, ModelFiles))
                if isinstance(parameter.kind, Choice) and not (state.detailed or parameter.name in lent):
                    folded = True
                (rare if folded else usual)[parameter] = name, getattr(owner, parameter.name)
            elif state.offers(parameter.name):
                usual[parameter] = name, getattr(owner, parameter.name)
    return usual, rare


_Stamps = dict[Path, tuple[int, int]]


def _stamps(path: Path) -> _Stamps:
    """The present stamps of a plug-in's file, and of those that it imported."""
    loaded = plugins.PLUGINS.get(path)
    return {file: stamp(file) for file in (path, *(loaded.helpers if loaded else ()))}


def _read(path: Path) -> plugins.Plugin | UserError:
    try:
        return plugins.read_plugin(path)
    except UserError as error:
        return error


class PluginLoader(QObject):
    """A plug-in's code runs in the background, one file at a time. The registry changes on this thread."""

    mended = Signal()
    """A plug-in that had failed has loaded."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._tried: dict[Path, _Stamps] = {p: _stamps(p) for p in plugins.PLUGINS if isinstance(p, Path)}
        """Each plug-in's files as they were when it was last run."""
        self._failed: set[Path] = set()
        self._job = LatestJob(session.jobs)
        self._pause = QTimer(self, singleShot=True, interval=150)  # An editor saves in several steps.
        self._pause.timeout.connect(self._load_next)
        self._watcher = QFileSystemWatcher(self)
        for signal in (self._watcher.fileChanged, self._watcher.directoryChanged):
            signal.connect(lambda: self._pause.start())
        self._watch()
        self._unreported = list(plugins.failures)
        session.store.opened.connect(self._on_workspace_opened)

    def load(self, path: Path) -> None:
        """Load a file that the user has chosen."""
        self._tried[path.resolve()] = {}
        self._load_next()

    def _watch(self) -> None:
        """A file that an editor replaces drops out of the watch, so its folder is watched as well."""
        files = {file for stamps in self._tried.values() for file in stamps}
        paths = {str(each) for file in files for each in (file, file.parent) if each.exists()}
        if new := paths.difference(self._watcher.files(), self._watcher.directories()):
            self._watcher.addPaths(sorted(new))

    def _load_next(self) -> None:
        if self._job.running:
            return
        self._watch()
        for path, then in self._tried.items():
            if (now := _stamps(path)) != then and (path.exists() or not then):
                self._tried[path] = now
                work, done = partial(_read, path), partial(self._on_read, path)
                self._job.start(f"Loading {path.name}", work, done, ended=self._load_next)
                return

    def _on_read(self, path: Path, found: plugins.Plugin | UserError) -> None:
        again = path in plugins.PLUGINS
        try:
            if isinstance(found, UserError):
                raise found
            plugins.add(found)
        except UserError as error:
            self._failed.add(path)
            self._report(error, " Its earlier version stays in use." if again else "")
            return
        self._tried[path] = {file: self._tried[path].get(file, now) for file, now in _stamps(path).items()}
        if path in self._failed:
            self._failed.remove(path)
            self.mended.emit()
        self._renew()
        self._session.said.emit(
            f"{'Reloaded' if again else 'Loaded'} {found.name}: {', '.join(found.names)}."
        )

    def _renew(self) -> None:
        self._session.baseline.renew(with_latest_plugins)
        self._session.store.renew(with_latest_plugins)

    def _report(self, error: UserError, sequel: str) -> None:
        self._session.warned.emit(f"{error}{sequel}")
        self._session.explained.emit(Problem.of(error).details)

    def _on_workspace_opened(self) -> None:
        if lags_behind(self._session.store.workspace):  # As a lesson's step may, which was read earlier.
            self._renew()
        # An installed plug-in's failure waits until a problem with the data cannot replace it.
        while self._unreported:
            QTimer.singleShot(0, self, partial(self._report, self._unreported.pop(), " It is left out."))

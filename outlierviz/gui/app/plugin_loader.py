"""Loading plug-ins into the open window, and again whenever their files are saved."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from outlierviz.core.errors import UserError
from outlierviz.data.files import stamp
from outlierviz.gui.model.error_message import Problem
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import LatestJob
from outlierviz.matching.refresh_after_plugin_reload import lags_behind, with_latest_plugins
from outlierviz.methods import plugins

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
        # An installed plug-in's failure waits until the banner on the data cannot replace it.
        while self._unreported:
            QTimer.singleShot(0, self, partial(self._report, self._unreported.pop(), " It is left out."))

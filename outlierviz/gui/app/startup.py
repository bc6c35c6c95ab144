"""Starting Qt, and running the window."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlierviz.gui.app.qt_check import check_display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from outlierviz.gui.app.opening import Opened

_log = logging.getLogger(__name__)

_LIBRARY = 20  # So many new modules are taken for a library.


def application() -> "QApplication":
    """The one QApplication, set up for a window that shares the interpreter with busy threads."""
    check_display()

    from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from outlierviz.gui.app.overrides import guard_overrides
    from outlierviz.gui.widgets import theme

    guard_overrides()

    def leave(kind: QtMsgType, context: Any, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            _log.critical(
                "outlierviz: no window can open: check QT_QPA_PLATFORM. %s", message.splitlines()[0]
            )
            os._exit(1)

    app = QApplication.instance()
    if not isinstance(app, QApplication):
        qInstallMessageHandler(leave)
        app = QApplication(["outlierviz"])
        qInstallMessageHandler(None)
    if not app.property("outlierviz"):
        app.setProperty("outlierviz", True)
        theme.install(app)
        # Qt objects must die on this thread, so the collector runs here rather than wherever it falls due.
        # The timer also lets Python see Ctrl-C.
        timer = QTimer(app, interval=250)
        timer.timeout.connect(_Collector())
        timer.start()
    gc.disable()
    sys.setswitchinterval(0.0005)
    return app


class _Collector:
    """Collects the garbage that is due."""

    def __init__(self) -> None:
        self._modules = 0

    def __call__(self) -> None:
        imported, self._modules = len(sys.modules) - self._modules, len(sys.modules)
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if imported > _LIBRARY and not gc.get_freeze_count():
            # A library's objects live on, so they go to the oldest generation without being searched.
            gc.freeze()
            gc.unfreeze()
        elif any(due):
            gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))


def launch(opener: "Callable[[], Opened]", path: Path | None = None, video: Path | None = None) -> bool:
    """Show the window until it is closed. Returns whether all background work has ended by then."""
    collecting, interval = gc.isenabled(), sys.getswitchinterval()
    app = application()

    from PySide6.QtCore import Qt, QTimer

    from outlierviz.data.cache import tidy_cache
    from outlierviz.gui.app.opening import LESSONS
    from outlierviz.gui.app.overrides import reporting_errors
    from outlierviz.gui.app.window import Window
    from outlierviz.imaging.opencv import serial_opencv

    window = Window()
    window.show()
    if path and path.suffix.lower() in LESSONS:
        window.opener.open_anything(path)
    else:
        window.opener.open(opener, path=path)
    if video:  # It waits for the gallery, or its start would be missed.
        window.session.drawn.connect(
            lambda: window.opener.open_tests(video), Qt.ConnectionType.SingleShotConnection
        )
    threading.Thread(target=tidy_cache, name="outlierviz-tidy", daemon=True).start()
    endings = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    previous = {
        each: signal.signal(each, lambda *_: QTimer.singleShot(0, window.close_unasked)) for each in endings
    }
    try:
        with serial_opencv, reporting_errors(window.session):
            app.exec()
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
        sys.setswitchinterval(interval)
        if collecting:
            gc.enable()
    return window.session.ended

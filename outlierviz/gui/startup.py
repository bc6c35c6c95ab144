"""Starting Qt, or saying why it cannot start. Left to itself, Qt aborts and blames the wrong library."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlierviz.core.errors import UserError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from outlierviz.gui.opening import Opened

PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 "
    "fonts-dejavu-core"
)
_WITHOUT = "The other commands, such as batch, need none."


def load_libraries(*, x11: bool) -> None:
    """Raise a UserError that names the first system library that Qt lacks."""
    try:
        from PySide6 import QtCore, QtSvg, QtWidgets  # noqa: F401

        if x11:
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins) / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        raise UserError(
            f"Qt cannot load ({error}). On Debian or Ubuntu, run: sudo apt-get install {PACKAGES}"
        ) from None


def check_display() -> None:
    platform, display = os.environ.get("QT_QPA_PLATFORM", ""), os.environ.get("DISPLAY")
    wayland = not platform and os.environ.get("WAYLAND_DISPLAY")
    x11 = sys.platform == "linux" and platform in ("", "xcb") and not wayland
    if x11 and not display:
        raise UserError(f"There is no display: run this on a desktop, or through ssh -X. {_WITHOUT}")
    load_libraries(x11=x11)
    if x11:
        xcb = ctypes.CDLL("libxcb.so.1")
        xcb.xcb_connect.restype = ctypes.c_void_p
        connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
        failed = xcb.xcb_connection_has_error(connection)
        _connections.append(connection)
        if failed:
            raise UserError(f"The display {display} does not answer: check DISPLAY. {_WITHOUT}")


_connections: list[Any] = []  # Kept open: an X server resets when its last client leaves.


def application() -> "QApplication":
    """The one QApplication, set up for a window that shares the interpreter with busy threads."""
    check_display()

    from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from outlierviz.gui import theme

    def leave(kind: QtMsgType, context: Any, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(
                f"outlierviz: no window can open: check QT_QPA_PLATFORM. {message}",
                file=sys.stderr,
                flush=True,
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
        timer.timeout.connect(_collect)
        timer.start()
    gc.disable()
    sys.setswitchinterval(0.0005)
    return app


def _collect() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if any(due):
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))


def launch(opener: "Callable[[], Opened]") -> bool:
    """Show the window until it is closed. Returns whether all background work has ended by then."""
    collecting, interval = gc.isenabled(), sys.getswitchinterval()
    app = application()

    from outlierviz.gui.window import Window

    window = Window()
    window.show()
    window.opener.open(opener)
    previous = signal.signal(signal.SIGINT, lambda number, frame: window.close())
    try:
        app.exec()
    finally:
        signal.signal(signal.SIGINT, previous)
        sys.setswitchinterval(interval)
        if collecting:
            gc.enable()
    return window.session.ended

"""Whether Qt can start, and if not, why. Left to itself, Qt aborts and blames the wrong library.

Run as a program, this prints the Debian packages to install and fails, if anything is missing.
"""

import ctypes
import os
import sys
from pathlib import Path

from outlierviz.core.errors import UserError

PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1 "
    "fonts-dejavu-core"
)
_WITHOUT = "The other commands, such as batch, need none."


def _load_libraries(*, x11: bool) -> None:
    try:
        from PySide6 import QtCore, QtSvg, QtWidgets  # noqa: F401

        if x11:
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins) / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        mend = f"On Debian or Ubuntu, run: sudo apt-get install {PACKAGES}"
        raise UserError(f"Qt cannot load ({error}). {mend}") from None


def check_display() -> None:
    """Raise a UserError that names the missing display or system library."""
    platform, display = os.environ.get("QT_QPA_PLATFORM", ""), os.environ.get("DISPLAY")
    wayland = not platform and os.environ.get("WAYLAND_DISPLAY")
    x11 = sys.platform == "linux" and platform in ("", "xcb") and not wayland
    if x11 and not display:
        raise UserError(f"There is no display: run this on a desktop, or through ssh -X. {_WITHOUT}")
    _load_libraries(x11=x11)
    if x11:
        xcb = ctypes.CDLL("libxcb.so.1")
        xcb.xcb_connect.restype = ctypes.c_void_p
        # The connection stays open, since an X server resets when its last client leaves.
        if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
            raise UserError(f"The display {display} does not answer: check DISPLAY. {_WITHOUT}")


def _complete() -> bool:
    try:
        _load_libraries(x11=True)
    except UserError:
        return False
    from PySide6.QtGui import QFontDatabase, QGuiApplication

    QGuiApplication(["outlierviz", "-platform", "offscreen"])
    return bool(QFontDatabase.families())


if __name__ == "__main__" and not _complete():
    print(PACKAGES)
    sys.exit(1)

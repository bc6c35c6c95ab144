"""The window with PUT's gallery, 2,200 images of 360×360; and with a crop of an odd size."""

import resource
import sys
import time

import numpy as np

import outlierviz as ov
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.benchmarks.drags import gallery_eye, slider, timed
from tests.benchmarks.frames import eye_path
from tests.benchmarks.inputs import put_sized
from tests.gui.driver import Driver

PATHS = {
    "θ": slider("threshold", 20, 80),
    "the window": slider("window", 10, 26),
    "a test eye": lambda ui: eye_path(ui, 200),
    "a gallery eye": gallery_eye,
}


def first(count, path):
    def shorter(ui):
        widget, points = path(ui)
        return widget, points[:count]

    return shorter


class TimedDriver(Driver):
    """Notes when the first complete picture was painted, which is what the `start` benchmark times too."""

    full_at = None

    def settle(self):
        if self.full_at is None:
            self.until(lambda: self.session.up_to_date)
            self.window.repaint()
            self.full_at = time.perf_counter()
        return super().settle()


def measure():
    with put_sized(tests=1) as folder:
        Driver().close()  # Compiles, if need be.
        start = time.perf_counter()
        ui = TimedDriver(lambda: Workspace.of(ov.load(folder), Settings(protocol="first:22", size=360)))
        yield "PUT's size: opening, to the first full picture", ui.full_at - start, "s", ""
        yield "PUT's size: opening, until all has settled", time.perf_counter() - start, "s", ""
        for name, path in PATHS.items():
            yield f"PUT's size, dragging {name}: both rows, median", np.median(timed(ui, path)), "ms", "≤ 33"
            seconds = np.median(timed(ui, first(6, path), ranked=True)) / 1000
            yield f"PUT's size, dragging {name}: the ranking, median", seconds, "s", "≤ 1.5"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        yield "PUT's size: peak memory", peak / 1e9, "GB", "≤ 2.5"
        ui.window.opener.open(lambda: Workspace.of(ov.load(folder), Settings(size="173x97")))
        yield (
            "Crops of 173×97, dragging a test eye: both rows, median",
            np.median(timed(ui.settle(), PATHS["a test eye"])),
            "ms",
            "≤ 16",
        )
        ui.close()

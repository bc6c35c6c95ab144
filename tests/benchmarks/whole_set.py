"""How fast the window follows θ with 2,500 test images. Run: python -m tests.benchmarks.whole_set"""

import time

import numpy as np
from PySide6.QtCore import QEvent, QObject

from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.text import accuracy_text
from tests.benchmarks.inputs import faces
from tests.gui.driver import Driver


class Repaints(QObject):
    """Times something from its event until these widgets have all been painted."""

    def __init__(self, ui, *widgets):
        super().__init__()
        self._ui, self._widgets, self._due = ui, widgets, set()
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._due.discard(watched)
        return False

    def milliseconds(self, act, *arguments):
        self._due, start = set(self._widgets), time.perf_counter()
        act(*arguments)
        self._ui.until(lambda: not self._due)
        return 1000 * (time.perf_counter() - start)


def drag(ui, *widgets):
    """Each step of a drag to another point of the grid: there and back, twice."""
    tab, slider, times = ui.window.page("Sweep"), ui.control("threshold").editor.slider, []
    repaints, curve = Repaints(ui, *widgets), ui.window.parameters.curve
    ui.slide(slider, 5, release=False)
    for steps in [*range(10, 125, 5), *range(115, 0, -5)] * 2:
        times.append(repaints.milliseconds(ui.mouse, "drag", slider, ui.handle(slider, steps)))
        point = tab.sweep.at(threshold=steps / 20)
        assert curve.profile.now == (steps / 20, point.accuracy)
        if tab.isVisible():
            assert tab.headline.text() == accuracy_text(point.tally)
            assert len(tab.failures.rows) == point.tally.probes - point.tally.correct
    ui.mouse("release", slider, ui.handle(slider))
    ui.settle()
    return times


def scroll(ui):
    """Through all of a batch's cases, a page at a time, so that every thumbnail is new."""
    tab = ui.menu("Batch").window.page()
    ui.click(tab.side.run_button.go).choose(tab.cases.kind, "All test images")
    table = tab.cases.table
    assert len(table.rows) == 2500
    bar, repaints = table.verticalScrollBar(), Repaints(ui, table.viewport())
    return [repaints.milliseconds(bar.setValue, top) for top in range(1, bar.maximum(), bar.pageStep())]


def measure():
    """(what, value, unit, target) for each figure. The degradation is there to give many failures."""
    with faces() as folder:
        ui = Driver(lambda: Workspace.of(load(Source(folder)), Settings().changed({"degrade": "black:0.3"})))
        try:
            tab, curve = ui.menu("Sweep").window.page(), ui.window.parameters.curve
            ui.click(tab.side.run_button.go)
            most = max(len(point.failures) for point in tab.sweep.points)
            times = {
                f"Accuracy and up to {most:,} failures of 2,500 test images follow θ": drag(
                    ui, curve, tab.failures.viewport(), tab.chart.views[0][0].plot.viewport()
                ),
                "Their accuracy follows θ in Compare": drag(ui.menu("Compare"), curve),
                "A page of the table of 2,500 cases": scroll(ui),
            }
        finally:
            ui.close()
    return [
        (f"{what}, {name}", float(np.percentile(each, share)), "ms", "≤ 33")
        for what, each in times.items()
        for name, share in (("median", 50), ("95th percentile", 95))
    ]


if __name__ == "__main__":
    for what, value, unit, target in measure():
        print(f"{what}: {value:.3g} {unit} (target {target})")

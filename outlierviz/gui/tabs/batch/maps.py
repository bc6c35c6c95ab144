"""The mean evidence and the mean outliers of the listed test images."""

from functools import partial

from PySide6.QtGui import QShowEvent

from outlierviz.evaluation.run import Run
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.methods.panels import Row

_STOPPED = "The averaging was stopped. Hide the mean map and show it again to start afresh."


def _row(run: Run, names: frozenset[str]) -> Row:
    from outlierviz.evaluation.maps import group_maps
    from outlierviz.reports.findings import maps_row

    return maps_row(group_maps(run, names))


class MapsPage(PanelGrid):
    """The maps are worked out in the background, and only while they are on show."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._group: tuple[Run, frozenset[str]] | None = None
        self._job = LatestJob(jobs)

    def show_group(self, run: Run, names: frozenset[str]) -> None:
        if self._group != (run, names):
            self._job.cancel()
            self._group = run, names
            self.show_rows(())
            self._start()

    def showEvent(self, event: QShowEvent) -> None:
        self._start()

    def _start(self) -> None:
        if not (self._group and self.isVisible()) or self._job.running or self.rows:
            return
        self.show_rows((), empty="Averaging the maps of the test images that pass these filters…")
        self._job.start(
            "Averaging the maps",
            partial(_row, *self._group),
            lambda row: self.show_rows([row]),
            failed=lambda problem: self.show_rows((), empty=problem),
            stopped=lambda: self.show_rows((), empty=_STOPPED),
        )

"""The test images that fail at one point of a sweep, each with the gallery image that won."""

from outlierviz.data.dataset import Dataset, Entry
from outlierviz.evaluation.sweep.result import SweepPoint
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets.face_table import Column, FaceTable, TableCell
from outlierviz.gui.widgets.thumbnails import Portrait

Failure = tuple[Entry, Entry | None]

_OFF_GRID = "The sliders are on no finished point. Click one to list its failures."


class FailureList(FaceTable):
    def __init__(self, jobs: Jobs) -> None:
        columns = [Column("Test image", 3.4, self._test), Column("Winner", 2.2, self._winner)]
        super().__init__(jobs, columns, lambda failure: failure[0].name)
        self._dataset: Dataset | None = None
        self._point: SweepPoint | None = None

    def show_point(self, dataset: Dataset, point: SweepPoint | None) -> None:
        self._dataset, self._point = dataset, point
        self.fill(point.failures if point else (), "No test image fails here." if point else _OFF_GRID)

    def _portrait(self, entry: Entry, *, tested: bool) -> Portrait:
        assert self._dataset is not None and self._point is not None
        settings = self._point.settings
        template = settings.template(self._dataset.template)
        return Portrait.tested(entry, template, settings) if tested else Portrait(entry, template)

    def _test(self, failure: Failure) -> TableCell:
        entry = failure[0]
        return TableCell(entry.name, entry.condition, portrait=self._portrait(entry, tested=True))

    def _winner(self, failure: Failure) -> TableCell:
        test, winner = failure
        if winner is None:
            return TableCell("no score" if test.eyes else "no face", colour="muted")
        return TableCell(winner.person or winner.name, portrait=self._portrait(winner, tested=False))

"""A case of a method that is not installed: its ranking, from the saved scores."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from outlierviz.core.text import ordinal, score_text
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.run import Run
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, ElidedLine, button, column, label, row
from outlierviz.gui.widgets.face_table import Column, FaceTable, TableCell
from outlierviz.gui.widgets.thumbnails import Portrait
from outlierviz.matching.costs import best_images, costs_of


class _Place(NamedTuple):
    rank: int
    image: Portrait
    entry: Entry
    score: float
    true_person: bool


def _places(run: Run, test: Entry) -> list[_Place]:
    if test.name in run.unusable:
        return []
    scores = run.scores[run.split.probes.index(test)]
    best = best_images(costs_of(scores, higher_wins=run.settings.method.higher_wins), run.owners)
    ranked = ((run.enrolled[column], float(scores[column])) for column in best)
    return [
        _Place(rank, Portrait(entry, run.template), entry, score, entry.person == test.person)
        for rank, (entry, score) in enumerate(ranked, 1)
    ]


def _rank(place: _Place) -> TableCell:
    if place.true_person:
        return TableCell(ordinal(place.rank), "true person", "good")
    return TableCell(ordinal(place.rank))


class SavedRanking(QDialog):
    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Saved ranking")
        self.headline, self.reason = ElidedLine(scale=1.3), label(role="muted", wrap=True)
        columns = [
            Column("Rank", 1.2, _rank),
            Column("Person", 3, lambda p: TableCell(p.entry.person or "", p.entry.name, portrait=p.image)),
            Column("Score", 1.2, lambda place: TableCell(score_text(place.score))),
        ]
        self.table = FaceTable(jobs, columns, lambda place: place.entry.name)
        self.table.viewport().setCursor(Qt.CursorShape.ArrowCursor)
        foot = row(STRETCH, button("Close", self.close, help="Go back to the batch"))
        self.setLayout(column(self.headline, self.reason, self.table, foot, margin=12))
        self.resize(28 * theme.em(), 30 * theme.em())

    def show_case(self, run: Run, name: str) -> None:
        method = run.settings.method
        self.headline.setText(f"{name}, by {method.title or method.name}")
        self.reason.setText(
            f"This method is not installed, so Compare cannot draw the case. These are its saved scores, "
            f"of which the {'highest' if method.higher_wins else 'lowest'} wins."
        )
        self.table.fill(_places(run, run.dataset.named[name]), f"It has no scores: {run.unusable.get(name)}.")
        self.table.scrollToTop()
        self.show()
        self.raise_()

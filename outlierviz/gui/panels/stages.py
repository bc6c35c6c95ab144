"""A view's rows of panels. Stages stand side by side: pictures, then the equation, then the controls."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Signal
from PySide6.QtWidgets import QFrame

from outlierviz.gui.panels.base import EquationView, PanelView
from outlierviz.gui.panels.grid import PanelGrid, sizes_in_a_row
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column
from outlierviz.methods.panels import Stage

_GAP = 12
# In lines of text. They are fixed, so that a drag moves nothing: three fractions, a sentence, one control.
_EQUATION, _SENTENCE, _CONTROL = 7, 5, 2.5
_WORDED = 9  # The least width of a column, in lines of text, at which a sentence takes about five lines.


class StageGrid(PanelGrid):
    staged = Signal(object)
    """The layout in which each parameter's control belongs, by the parameter's name."""

    def __init__(self) -> None:
        super().__init__()
        self._shelves: list[QFrame] = []

    @property
    def shown_views(self) -> list[PanelView]:
        """The first stage is the photo, which the left column shows with its eyes."""
        photo = self.views[0] if self.has_stages else []
        return [view for view in super().shown_views if view not in photo]

    @property
    def has_stages(self) -> bool:
        return bool(self.rows) and isinstance(self.rows[0], Stage)

    def _place(self, rows: dict[int, list[PanelView]]) -> list[QRect]:
        stages = [stage for number in rows if isinstance(stage := self.rows[number], Stage)]
        while len(self._shelves) < len(stages):
            self._shelves.append(boxed(column(STRETCH, spacing=2)))
            self._shelves[-1].setParent(self)
        for number, shelf in enumerate(self._shelves):
            shelf.setVisible(number < len(stages))
        shelved = list(zip(stages, self._shelves, strict=False))
        self.staged.emit({name: shelf.layout() for stage, shelf in shelved for name in stage.parameters})
        if not stages:
            return super()._place(rows)
        line, pitch = theme.em(), (self.width() + _GAP) // len(stages)
        most = max(len(stage.parameters) for stage in stages)
        top, controls = line + 6, self.height() - round(most * _CONTROL * line)
        # A lecturer says the sentences, and in narrow columns they would leave the faces no room.
        worded = pitch >= _WORDED * line and not theme.current.large
        words = min((_EQUATION + _SENTENCE * worded) * line, (controls - top) // 2)
        headings = []
        for number, (views, shelf) in enumerate(zip(rows.values(), self._shelves, strict=False)):
            left, width = number * pitch, pitch - _GAP
            headings.append(QRect(left, 0, width, line + 2))
            shelf.setGeometry(left, controls, width, self.height() - controls)
            equations = [view for view in views if isinstance(view, EquationView)]
            for equation in equations:
                equation.worded = worded
            pictures = [view for view in views if not isinstance(view, EquationView)]
            _stack(pictures, QRect(left, top, width, controls - words - top - 4), least=2)
            _stack(equations, QRect(left, controls - words, width, words), least=1)
        return headings


def _stack(views: Sequence[PanelView], box: QRect, *, least: int) -> None:
    """One view above another, each with its share of the box as if there were at `least` so many."""
    height = box.height() // max(len(views), least)
    for number, view in enumerate(views):
        (size,) = sizes_in_a_row([view], box.width(), height - 2)
        view.setGeometry(box.left(), box.top() + number * height, size.width(), size.height())
        view.show()

"""The whole set's accuracy, drawn small under the slider that it depends on."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.controls import LabelledSlider, NumberControl


@dataclass(frozen=True)
class Profile:
    name: str
    """The parameter's."""
    points: tuple[tuple[float, float], ...]
    """Each value with its accuracy, from left to right."""
    now: tuple[float, float] | None
    """The point nearest to the slider; None if other settings have made the curve out of date."""
    words: str


class AccuracyCurve(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.profile: Profile | None = None
        self._editor: LabelledSlider | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Accuracy of the whole set")
        theme.current.changed.connect(self.updateGeometry)
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * theme.em())

    def show_under(self, control: NumberControl | None, profile: Profile | None) -> None:
        self.profile = profile
        if control and control.editor is not self._editor:
            self._editor = control.editor
            control.layout().addWidget(self)  # type: ignore[union-attr]
        self.setVisible(bool(control and profile))
        self.setToolTip(tip(profile.words if profile else ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (profile := self.profile) is None or (editor := self._editor) is None:
            return
        colours, bottom = theme.colours(), self.height() - 2
        low, high = (pick(accuracy for _, accuracy in profile.points) for pick in (min, max))
        x_of = editor.x_mapping()

        def spot(value: float, accuracy: float) -> QPointF:
            share = (accuracy - low) / (high - low) if high > low else 0.5
            return QPointF(x_of(value), bottom - 2 - share * (bottom - 6))

        line = [spot(*point) for point in profile.points if math.isfinite(point[0])]
        ink = QColor(colours.accent if profile.now else colours.muted)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if profile.now and line:
                painter.setBrush(QColor(colours.tint))
                painter.drawPolygon(QPolygonF([*line, *(QPointF(line[end].x(), bottom) for end in (-1, 0))]))
            painter.setPen(QPen(ink, 1.5, Qt.PenStyle.SolidLine if profile.now else Qt.PenStyle.DotLine))
            painter.drawPolyline(QPolygonF(line))
            if profile.now:
                painter.setBrush(ink)
                painter.drawEllipse(spot(*profile.now), 2.5, 2.5)
            box = QRectF(editor.box.x(), 0, editor.box.width() - 4, self.height() / 2)
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
            painter.setFont(theme.font(0.82))
            painter.setPen(colours.muted)
            painter.drawText(
                box.translated(0, box.height() - 2), right, "whole set" if profile.now else "date"
            )
            if profile.now:
                painter.setFont(theme.font(bold=True))
                painter.setPen(colours.text)
            painter.drawText(
                box.translated(0, 1), right, f"{profile.now[1]:.1%}" if profile.now else "out of"
            )

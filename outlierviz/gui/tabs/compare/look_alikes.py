"""The five look-alikes that the winner had to beat, so that anyone can check the decision by eye."""

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.workers import Jobs
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.drawing import SMALL, draw_image, draw_text
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.decision import LOOK_ALIKES, LookAlike

_TEMPLATE = CropTemplate.standard()
_FACE_WIDTH = 2.6  # In lines of text.
_GAP = 2


class LookAlikesCard(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.look_alikes: tuple[LookAlike, ...] = ()
        self.caption = ""
        self.stale = False
        self.thumbnails = Thumbnails(jobs, self)
        self.thumbnails.arrived.connect(self.update)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.setAccessibleName("The look-alikes of the test face")

    def sizeHint(self) -> QSize:
        return QSize(round(LOOK_ALIKES * (_FACE_WIDTH * theme.em() + _GAP)), 0)

    def show_decision(self, decided: Comparison | None) -> None:
        """Without a decision, the last look-alikes stay, greyed, so that a drag moves nothing."""
        if decided is None and self.stale:
            return
        self.stale = decided is None
        if decided:
            self.look_alikes = decided.decision.look_alikes
            self.caption = _caption(decided)
        self.update()

    def boxes(self) -> list[QRectF]:
        height, width = _TEMPLATE.size
        pitch = self.width() / LOOK_ALIKES
        tall = min(self.height() - theme.em(), (pitch - _GAP) * height / width)
        wide = tall * width / height
        return [QRectF(place * pitch, theme.em(), wide, tall) for place in range(len(self.look_alikes))]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(0.45 if self.stale else 1)
            painter.setFont(theme.font(SMALL))
            painter.setPen(theme.colours().muted)
            draw_text(
                painter, QRectF(0, 0, self.width(), theme.em()), self.caption, Qt.AlignmentFlag.AlignTop
            )
            for look_alike, box in zip(self.look_alikes, self.boxes(), strict=True):
                height = round(box.height() * self.devicePixelRatioF())
                image = self.thumbnails.get(Portrait(look_alike.entry, _TEMPLATE), height)
                if image and not image.isNull():
                    draw_image(painter, box, image)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.look_alikes:
            names = ", ".join(each.person for each in self.look_alikes)
            text = f"The other people who are most like the test face, in the gallery or bundled: {names}."
            QToolTip.showText(event.globalPos(), tip(text), self)
            return True
        return super().event(event)


def _caption(decided: Comparison) -> str:
    if not decided.decision.measured:
        return "Not set against look-alikes"
    return "Clearly closer than these five" if decided.stands_out else "Not clearly closer than these five"

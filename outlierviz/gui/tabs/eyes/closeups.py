"""The left column: the aligned crop, and a magnifier for each eye."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.core.types import Floats, Point
from outlierviz.gui.tabs.eyes.sheet import draw_guides
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, IconButton, boxed, column, label, row, tip
from outlierviz.gui.widgets.drawing import (
    CENTRE,
    SMALL,
    draw_image,
    draw_text,
    haloed,
    levels,
    qimage,
)
from outlierviz.gui.widgets.eye_editor import PhotoView
from outlierviz.gui.widgets.photo import GROUND, DisplayImage, draw_eye
from outlierviz.imaging.geometry import CropTemplate


def _draw_empty(painter: QPainter, box: QRectF, text: str) -> None:
    painter.fillRect(box, QColor(theme.colours().window))
    painter.setPen(theme.colours().muted)
    painter.setFont(theme.font(SMALL))
    painter.drawText(box.adjusted(6, 0, -6, 0), CENTRE | Qt.TextFlag.TextWordWrap, text)


class CropView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.crop: Floats | None = None
        self.template = CropTemplate.standard()
        self.empty = ""
        self._image = QImage()
        self.setToolTip(tip("What the methods see. The pupils belong where the guides cross."))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 80)

    def show_crop(self, crop: Floats | None) -> None:
        self.crop, self._image = crop, QImage() if crop is None else qimage(levels(crop))
        self.update()

    @property
    def box(self) -> QRectF:
        size = QSizeF(*self.template.size[::-1]).scaled(
            QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio
        )
        box = QRectF(QPointF(), size)
        box.moveCenter(QRectF(self.rect()).center())
        return box

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.crop is None:
                _draw_empty(painter, self.box, self.empty)
            else:
                draw_image(painter, self.box, self._image)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_guides(painter, self.box, self.template)


class Magnifier(QWidget):
    """The source's own pixels around a point, which is in the middle."""

    def __init__(self) -> None:
        super().__init__()
        self.display_image: DisplayImage | None = None
        self.point: Point | None = None
        self.sign = ""
        """`guessed`, `placed`, or nothing for the mouse."""
        self.active = False
        self.span = math.inf
        """About how many source pixels to show across."""
        self.least = 1.0
        """Screen pixels to a source pixel, at least."""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(50, 50 + theme.em())

    @property
    def box(self) -> QRectF:
        return QRectF(0, 0, self.width(), self.height() - theme.em() - 2)

    @property
    def zoom(self) -> int:
        return max(1, round(min(max(self.least, self.width() / self.span), self.width() / 9)))

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.box
        with QPainter(self) as painter:
            if self.display_image is None or self.point is None:
                _draw_empty(painter, box, "Point at an eye" if self.display_image else "")
                return
            x, y = self.point
            painter.setFont(theme.font(SMALL, bold=self.active))
            painter.setPen(theme.colours().text if self.active else theme.colours().muted)
            caption = QRectF(0, box.bottom() + 2, box.width(), theme.em())
            draw_text(painter, caption, f"{round(x, 1):g}, {round(y, 1):g}")
            painter.setClipRect(box)
            painter.fillRect(box, QColor(GROUND))
            self.display_image.draw(painter, box, QPointF(x, y), self.zoom)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.sign:
                radius = 0.24 * min(box.width(), box.height())
                draw_eye(painter, box.center(), radius, guessed=self.sign == "guessed")
            else:
                half = QPointF(1, 1) * (self.zoom / 2 + 2)
                for pen in haloed():
                    painter.setPen(pen)
                    painter.drawRect(QRectF(box.center() - half, box.center() + half))


class Closeups(QWidget):
    def __init__(self, photo: PhotoView, step: Callable[[int], object]) -> None:
        super().__init__()
        self._photo = photo
        self.name = ElidedLine("strong")
        self.previous = IconButton("previous", "Previous image (Page Up)", lambda: step(-1))
        self.next = IconButton("next", "Next image (Page Down)", lambda: step(1))
        self.crop, self.magnifiers, self.zoom = CropView(), (Magnifier(), Magnifier()), label(role="muted")
        heading = row(self.previous, self.next, self.name, spacing=3)
        heading.setStretch(2, 1)
        lenses = column(
            row(label("Magnifier", "heading"), None, self.zoom), row(*self.magnifiers), margin=8, spacing=4
        )
        cards = (
            boxed(lenses, card=True),
            boxed(column(label("Aligned crop", "heading"), self.crop, margin=8, spacing=4), card=True),
        )
        self.setLayout(layout := column(heading, *cards, spacing=5))
        for card, share in zip(cards, (1, 2), strict=True):
            layout.setStretchFactor(card, share)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.magnify(None)

    def magnify(self, pointer: Point | None) -> None:
        """Show the two eyes; or, in place of the nearer or the missing one, the pixel under the mouse."""
        photo, entry = self._photo, self._photo.entry
        eyes = entry.eyes if entry else None
        sign = "placed" if entry and entry.given else "guessed"
        shown: list[tuple[Point | None, str]] = [(eye, sign) for eye in eyes or (None, None)]
        active = photo.active
        if first := photo.first_click:
            shown, active = [(first, "placed"), (None, "")], 1
        elif pointer:
            active = int(math.dist(pointer, eyes[1]) < math.dist(pointer, eyes[0])) if eyes else 0
        if pointer:
            shown[active] = pointer, ""
        for number, (lens, (point, mark)) in enumerate(zip(self.magnifiers, shown, strict=True)):
            lens.display_image, lens.point, lens.sign, lens.active = (
                photo.detail,
                point,
                mark,
                number == active,
            )
            if not photo.dragging:  # An eye's width or so, and at least twice as large as in the photo.
                lens.span, lens.least = 0.55 * math.dist(*eyes) if eyes else math.inf, 2 * photo.scale
            lens.update()
        halved = photo.detail is not None and photo.detail.reduction > 1
        self.zoom.setText(f"{'halved, ' * halved}×{self.magnifiers[0].zoom}" if photo.detail else "")

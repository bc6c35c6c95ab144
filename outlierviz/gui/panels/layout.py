"""Where the views of a grid go. A view with an `aspect` keeps its shape; the others share the rest."""

from PySide6.QtCore import QRect, QSize

from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.widgets import theme

_GAP = 10

Band = tuple[bool, list[PanelView]]
"""Whether a row has a heading, and its views."""


def arrange(bands: list[Band], box: QRect) -> list[QRect]:
    """Place and show the views, and return a box for each row's heading."""
    shaped = [all(view.aspect for view in views) for _, views in bands]
    if len(bands) > 2 and all(shaped[:-1]) and (len(bands) > 3 or not shaped[-1]):
        # Several rows of small pictures would be tiny above the last one, so it stands beside them.
        titled, last = bands[-1]
        left = QRect(box.topLeft(), QSize(box.width() // 2, box.height()))
        headings = _stack(bands[:-1], left)
        used = max((view.geometry().right() for _, views in bands[:-1] for view in views), default=0)
        parts = [view for view in last if view.aspect], [view for view in last if not view.aspect]
        halves = [(titled and not number, views) for number, views in enumerate(filter(None, parts))]
        return headings + _stack(halves, box.adjusted(used + 3 * _GAP, 0, 0, 0))[:1]
    return _stack(bands, box)


def picture_height(views: list[PanelView], width: int, height: float) -> int:
    """How high the content of the lowest of these views would be, in one row of this size."""
    return min(
        size.height() - view.trim[1] for view, size in zip(views, _sizes(views, width, height), strict=True)
    )


def _stack(bands: list[Band], box: QRect) -> list[QRect]:
    """Rows of shaped views take no more height than they can use, if other rows can use the rest."""
    heading, width = theme.em() + 2, box.width()
    room = box.height() - sum(heading for titled, _ in bands if titled) - _GAP // 2 * (len(bands) - 1)
    heights = [room / len(bands) for _ in bands]
    growing = [number for number, (_, views) in enumerate(bands) if not all(view.aspect for view in views)]
    if growing:
        for number, (_, views) in enumerate(bands):
            if number not in growing:
                sizes = _sizes(views, width, heights[number])
                heights[number] = max((size.height() for size in sizes), default=0)
        extra = (room - sum(heights)) / len(growing)
        for number in growing:
            heights[number] += extra
    top, headings = box.top(), []
    for (titled, views), height in zip(bands, heights, strict=True):
        headings.append(QRect(box.left(), top, width, heading))
        if titled:
            top += heading
        sizes = _sizes(views, width, height)
        spare = width - sum(size.width() + _GAP for size in sizes) + _GAP
        space = 0 if titled else spare // (len(views) + 1)
        left = box.left() + space
        for view, size in zip(views, sizes, strict=True):
            above = 0 if titled else (int(height) - size.height()) // 2
            view.setGeometry(left, top + above, size.width(), size.height())
            view.show()
            left += size.width() + _GAP + space
        top += int(height) + _GAP // 2
    return headings


def _sizes(views: list[PanelView], width: int, height: float) -> list[QSize]:
    """Shaped views are equally high, axes included."""
    shaped = {view: aspect for view in views if (aspect := view.aspect)}
    free = len(views) - len(shaped)
    width -= _GAP * (len(views) - 1)
    free_share = min(0.8, 0.4 * free)  # Each chart gets two fifths of the width, and pictures keep a fifth.
    trims = sum(view.trim[0] - view.axes[1] * aspect for view, aspect in shaped.items())
    room = width * (1 - free_share) - trims
    sizes = {}
    for view, aspect in shaped.items():
        side = max(8, int(min(room / sum(shaped.values()) - view.axes[1], height - view.trim[1])))
        sizes[view] = QSize(round(side * aspect) + view.trim[0], side + view.trim[1])
    rest = QSize((width - sum(size.width() for size in sizes.values())) // max(free, 1), int(height))
    return [sizes.get(view, rest) for view in views]

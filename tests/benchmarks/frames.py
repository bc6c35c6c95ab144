"""Timing the Compare tab, from a mouse event until the pixels that it causes have been painted."""

import math
import time

import numpy as np
from PySide6.QtCore import QEvent, QObject

from outlierviz.core import cache


def drag(ui, widget, points, *, ranked=False):
    """The milliseconds of each step that changes something, until both rows or also the ranking are painted.

    The next step follows at once, so it meets whatever work the last one left running.
    """
    session, times, painted = ui.session, [], []
    ui.mouse("press", widget, points[0])
    ui.settle()
    spy = Spy(ui.compare.rows[1].board.views[0][1], painted)
    for point in points[1:]:
        forget_all_but_the_newest()
        before, start = ui.store.state, time.perf_counter()
        ui.mouse("drag", widget, point)
        if ui.store.state.workspace is not before.workspace:
            ui.until(lambda: session.scene.workspace is ui.workspace and shows(session.scene, ranked))
        elif ui.store.state.selection is before.selection:
            continue
        ui.app.processEvents()
        times.append(1000 * (time.perf_counter() - start))
    assert len(painted) >= len(times) > len(points) / 3, "the steps were not painted"
    spy.deleteLater()
    ui.mouse("release", widget, points[-1])
    ui.settle()
    return np.array(times)


def forget_all_but_the_newest():
    """So that a step which comes round again is computed again. Each stage keeps what the two rows show."""
    with cache._lock:
        for stage in cache._stages:
            while len(stage.kept) > 4:
                stage.shed()


def shows(scene, ranked):
    return scene.comparison is not None and not (ranked and scene.comparison.provisional)


class Spy(QObject):
    def __init__(self, widget, painted):
        super().__init__()
        self._painted = painted
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._painted.append(watched.panel)
        return False


def there_and_back(low, high, count):
    values = [*range(low, high), *range(high, low, -1)]
    return (values * count)[:count]


def slider_path(ui, slider, low, high, count):
    return slider, [
        ui.handle(slider),
        *(ui.handle(slider, value) for value in there_and_back(low, high, count)),
    ]


def spiral(centre, radius, count):
    turns = (complex(*centre) + radius * (0.4 + 0.6 * n / count) * 1j ** (n / 5) for n in range(count))
    return [(z.real, z.imag) for z in turns]


def eye_path(ui, count):
    photo = ui.compare.side.photo
    left, right = photo.entry.eyes
    return photo, [
        photo.position_of(point) for point in (left, *spiral(left, math.dist(left, right) / 5, count))
    ]

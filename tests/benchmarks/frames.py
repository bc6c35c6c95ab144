"""Timing the Compare tab, from a mouse event until the pixels that it causes have been painted."""

import math
import time

import numpy as np
from PySide6.QtCore import QEvent, QObject

from outlierviz.core.cache import _caches

KEPT = 4
"""How many results each stage of the cache keeps between two steps."""


class Spy(QObject):
    """Notes what was on show when row B's test face, or the last face of the steps, was last painted."""

    def __init__(self, ui):
        super().__init__()
        self._ui, self._scene, self._selection = ui, None, None
        tab = ui.compare
        self._face = tab.view_grid.views[-1][0] if ui.workspace.view else tab.rows[1].panel_grid.views[0][1]
        self._face.installEventFilter(self)
        ui.session.drawn.connect(self._ask_for_paint)

    def _ask_for_paint(self):
        """A face that has not changed would not be painted, and so would never be seen to be current."""
        self._face.update(self._face.body)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self._ui.session.scene.comparison:
            self._scene, self._selection = self._ui.session.scene, watched.marks.selection
        return False

    def saw(self, *, ranked):
        state, scene = self._ui.store.state, self._scene
        current = scene and scene.workspace is state.workspace and self._selection is state.selection
        return current and not (ranked and scene.comparison.provisional)


def drag(ui, widget, points, *, ranked=False):
    """The milliseconds of each step that changes something, until both rows or also the ranking are painted.

    The next step follows at once, so it meets whatever work the last one left running.
    """
    spy, times = Spy(ui), []
    ui.mouse("press", widget, points[0])
    ui.settle()
    for point in points[1:]:
        forget_all_but_the_newest()
        before, start = ui.store.state, time.perf_counter()
        ui.mouse("drag", widget, point)
        now = ui.store.state
        if now.selection is not before.selection or content(now.workspace) != content(before.workspace):
            ui.until(lambda: spy.saw(ranked=ranked), seconds=20)
            times.append(1000 * (time.perf_counter() - start))
    assert len(times) > len(points) / 3, "the drag changed nothing"
    spy.deleteLater()
    ui.mouse("release", widget, points[-1])
    ui.settle()
    return np.array(times)


def content(workspace):
    return workspace.settings, workspace.subject


def forget_all_but_the_newest():
    """So that a step which comes round again is computed again. Each stage keeps what the two rows show."""
    for cache in _caches:
        with cache._lock:
            while len(cache._kept) > KEPT:
                cache._bytes -= cache._size_of(cache._kept.popitem(last=False)[1])


def again_and_again(low, high, count):
    """From low to high, over and over. Turning back would meet the steps that the cache still holds."""
    assert high - low > KEPT
    return ([*range(low, high + 1)] * count)[:count]


def slider_path(ui, slider, low, high, count):
    return slider, [
        ui.handle(slider),
        *(ui.handle(slider, value) for value in again_and_again(low, high, count)),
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

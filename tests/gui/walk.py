"""A seeded random walk through the real window, which uses whatever is on show.

It never starts a camera and never fetches a model: it leaves their buttons alone, and both are stubbed out.
"""

import random
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QDialog,
    QMenu,
    QSlider,
    QToolButton,
    QWidget,
)

from outlierviz.core import cache
from outlierviz.core.errors import UserError
from outlierviz.documents.lessons import built_in
from outlierviz.explain.compare import compare, explained
from outlierviz.gui.app.gallery import GalleryBar
from outlierviz.gui.model import feed
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.tabs.compare.ranking import ScoreStrip
from outlierviz.gui.widgets.controls import ModelControl
from outlierviz.gui.widgets.eye_editor import PhotoView
from outlierviz.gui.widgets.timeline import Timeline
from outlierviz.methods.network import files
from outlierviz.methods.panels import Picture
from tests.gui.walk_starts import STARTS, own_folder
from tests.small import write_faces

MENUS = (
    *("Undo", "Undo", "Redo", "Next Image", "Previous Image", "Next Failure", "Copy as Command"),
    *("Show All Panels", "Next Step", "Previous Step", "Restart Step", "Freeze or Resume"),
)
TEACHING = (
    "Next Step",
    "Next Step",
    "Next Step",
    "Previous Step",
    "Lecture Mode",
    "Lecture Mode",
    "Leave Lesson",
)
ONE_STEP = (
    'format = "outlierviz lesson"\nversion = 2\ntitle = "Mine"\n[[step]]\ntitle = "One"\ntext = "Look."\n'
)
TABS = "Compare", "Compare", "Compare", "Batch", "Sweep", "Eyes"
KEYS = (
    *(Qt.Key.Key_Left, Qt.Key.Key_Down, Qt.Key.Key_Escape, Qt.Key.Key_Escape, Qt.Key.Key_Return),
    *(Qt.Key.Key_2, Qt.Key.Key_Backspace, Qt.Key.Key_X, Qt.Key.Key_F5),
)


def _is_forbidden(widget):
    """Whether this is the button that fetches a model, or the one that starts the camera."""
    owner = widget.parentWidget()
    fetches = isinstance(owner, ModelControl) and widget is owner.sface
    return fetches or (isinstance(owner, GalleryBar) and widget is owner.camera)


class Walk:
    def __init__(self, ui, folder, seed=0):
        """The walk writes its faces and its video in `folder`."""
        self.ui, self.folder, self.random = ui, folder, random.Random(seed)
        self.faults = []
        ui.session.warned.connect(self._hear)
        ui.session.drawn.connect(lambda: self._hear(ui.session.scene.problem))

    def fresh_faces(self, **counts):
        """A new folder of faces, since the walk may have moved the eyes or removed the people of the last."""
        return write_faces(Path(tempfile.mkdtemp(dir=self.folder)) / "faces", **counts)

    def _refuse(self, *_):
        self.faults.append("The walk has asked for a camera or a download.")
        raise UserError(self.faults[-1])

    def _hear(self, message):
        if "Something went wrong" in message:
            self.faults.append(message)

    @contextmanager
    def watching(self):
        """Collects exceptions from slots and threads, and turns down every dialog."""

        def decline():
            if dialog := self.ui.app.activePopupWidget() or self.ui.app.activeModalWidget():
                dialog.reject() if isinstance(dialog, QDialog) else dialog.close()

        hooks, timer = (sys.excepthook, threading.excepthook), QTimer(interval=20, timeout=decline)
        sys.excepthook = lambda *details: (self.faults.append(details[1]), sys.__excepthook__(*details))
        threading.excepthook = self.faults.append
        timer.start()
        try:
            with (
                patch.object(files, "fetch", self._refuse),
                patch.object(feed, "Camera", self._refuse),
            ):
                yield
        finally:
            timer.stop()
            sys.excepthook, threading.excepthook = hooks

    def take(self, steps, starts=STARTS):
        """Share the steps among the starts. Most steps do not wait for the work of the one before."""
        actions = {self.slide: 18, self.press: 20, self.choose: 6, self.draw: 24, self.key: 8, self.menu: 12}
        actions |= {self.tab: 4, self.cancel: 3, self.resize: 0.5}
        actions |= {self.pick: 4, self.enlarge: 3, self.panel_menu: 3, self.move_line: 3, self.teach: 3}
        with self.watching():
            for start in self.random.sample(starts, len(starts)):
                self.rest()
                self._reset()
                start(self)
                for action in self.random.choices(
                    list(actions), list(actions.values()), k=steps // len(starts)
                ):
                    action()
                    self.ui.app.processEvents()
                    if self.random.random() < 0.3:
                        self.ui.until(lambda: self.ui.session.worker.idle)
            self.rest()

    def _reset(self):
        """Leave any lesson, and go back to the usual method, so that the next start can be reached."""
        if self.ui.action("Leave Lesson").isEnabled():
            self.ui.menu("Leave Lesson")
        self.ui.session.change({"method": "outlier"})

    def rest(self):
        self.ui.window.menus.live_bar.feed.freeze()
        for job in self.ui.session.jobs.running:
            job.cancel()
        self.ui.settle()

    def _any(self, *kinds):
        shown = (each for each in self.ui.window.findChildren(QWidget) if isinstance(each, kinds))
        usable = [each for each in shown if each.isVisible() and each.isEnabled() and not _is_forbidden(each)]
        return self.random.choice(usable) if usable else None

    def stroke(self, widget, points):
        for kind, point in zip(
            ["press", *["drag"] * (len(points) - 1), "release"], [*points, points[-1]], strict=True
        ):
            self.ui.mouse(kind, widget, point)
            self.ui.app.processEvents()

    def slide(self):
        if slider := self._any(QSlider):
            stops = [self.random.randint(0, slider.maximum()) for _ in range(3)]
            self.stroke(slider, [self.ui.handle(slider), *(self.ui.handle(slider, stop) for stop in stops)])

    def press(self):
        if button := self._any(QAbstractButton):
            self.stroke(button, [button.rect().center()])

    def choose(self):
        if (box := self._any(QComboBox)) and box.count():
            box.showPopup()
            box.view().setCurrentIndex(box.model().index(self.random.randrange(box.count()), 0))
            QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def draw(self):
        if widget := self._any(PanelView, PhotoView, ScoreStrip, Timeline, QAbstractScrollArea):
            widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            points = [
                QPointF(self.random.uniform(0, widget.width()), self.random.uniform(0, widget.height()))
                for _ in range(self.random.choice((1, 1, 4)))
            ]
            self.ui.mouse("hover", widget, points[0])
            self.stroke(widget, points)

    def key(self):
        self.ui.window.activateWindow()
        self.ui.app.processEvents()
        QTest.keyClick(self.ui.window.focusWidget() or self.ui.window, self.random.choice(KEYS))

    def menu(self):
        if (action := self.ui.action(self.random.choice(MENUS))).isEnabled():
            action.trigger()

    def teach(self):
        """Open a lesson, then turn its pages, switch lecture mode and leave it, faster than it can follow."""
        (short := self.folder / "short.toml").write_text(ONE_STEP)
        self.ui.window.opener.open_anything(self.random.choice([short, self.random.choice(built_in())]))
        if self.random.random() < 0.8:
            self.ui.until(lambda: all("lesson" not in job.title for job in self.ui.session.jobs.running))
        for name in self.random.choices(TEACHING, k=6):
            if (action := self.ui.action(name)).isEnabled():
                action.trigger()
            self.ui.app.processEvents()

    def tab(self):
        self.ui.action(self.random.choice(TABS)).trigger()

    def cancel(self):
        self.stroke(self.ui.window.status.cancel, [self.ui.window.status.cancel.rect().center()])

    def pick_from(self, menu):
        menu.aboutToShow.emit()
        if usable := [each for each in menu.actions() if each.isEnabled() and each.text()]:
            self.random.choice(usable).trigger()

    def pick(self):
        """Choose from a button's menu, such as that of the blends or of the remedies."""
        if buttons := [b for b in self.ui.window.findChildren(QToolButton) if b.isVisible() and b.menu()]:
            self.pick_from(self.random.choice(buttons).menu())

    def enlarge(self):
        if view := self._any(PanelView):
            widget = view.plot.viewport() if hasattr(view, "plot") else view
            for kind in ("press", "release", "double", "release"):
                self.ui.mouse(kind, widget, widget.rect().center())

    def panel_menu(self):
        """Right-click a panel, and hide, enlarge, copy or export it."""
        if view := self._any(PanelView):
            window, at = self.ui.window, view.mapTo(self.ui.window, view.rect().center())
            self.ui.app.sendEvent(
                window, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, window.mapToGlobal(at))
            )
            for menu in [each for each in window.findChildren(QMenu) if each.isVisible()]:
                menu.hide()
                self.pick_from(menu)

    def move_line(self):
        if (strip := self._any(ScoreStrip)) and 0 <= strip.line_x <= strip.width():
            stops = strip.line_x, *(self.random.uniform(-9, strip.width() + 9) for _ in range(2))
            self.stroke(strip, [QPointF(x, strip.height() / 2) for x in stops])

    def resize(self):
        self.ui.window.resize(self.random.randint(900, 1500), self.random.randint(540, 900))

    def _shows_a_ranking(self):
        ui = self.ui.menu("Show All Panels").menu("Compare")
        if (usual := ui.compare.views.buttons[""]).isVisible():
            ui.click(usual)
        return ui.session.scene.comparison and not ui.session.scene.problem

    def agrees(self):
        """Whether the ranking and the pictures on screen are those of a fresh computation."""
        ui = self.ui
        if not self._shows_a_ranking():  # Such as PEM with one image each.
            ui.window.menus.live_bar.feed.stop()
            self._reset()
            own_folder(self)
        if ui.compare.blink.isActive():
            ui.key("Esc", ui.compare)
        shown = ui.compare.ranking.comparison.ranking
        drawn = [view.panel for row in ui.compare.rows for view in row.panel_grid.all_views]
        cache.clear_cache()
        fresh = explained(compare(ui.workspace.case()))
        panels = zip(drawn, (panel for row in fresh.panels for panel in row), strict=True)
        alike = all((one.values == other.values).all() for one, other in panels if isinstance(one, Picture))
        return alike and repr(shown) == repr(fresh.ranking) and fresh.verdict in ui.compare.verdict.text()

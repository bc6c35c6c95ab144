"""Uses the real window with real events. Tests, benchmarks and screenshots share it."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QStyle, QStyleOptionSlider

from outlierviz.gui.app import opening
from outlierviz.gui.app.closing import Answer
from outlierviz.gui.app.export import ExportDialog
from outlierviz.gui.app.startup import application
from outlierviz.gui.app.window import Window
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.dialogs import preferences

LEFT, NO_BUTTON, NO_KEY = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def pixels(source):
    """What a widget draws, or what a QImage holds: (h, w, 4) RGBA."""
    image = source if isinstance(source, QImage) else source.grab().toImage()
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)


def is_red(colours):
    return (
        (colours[..., 0] - colours[..., 1] > 90)
        & (colours[..., 0] - colours[..., 2] > 90)
        & (abs(colours[..., 1] - colours[..., 2]) < 30)
    )


def scarf():
    """The demo on the face whose numbers most tests know."""
    return opening.demo().showing("s7/8.png")


class Driver:
    def __init__(self, opener=scarf, size=(1280, 720), *, details=True):
        """Most tests need the controls behind Details. With None, the window decides."""
        self.app = application()
        if details is not None:
            preferences().setValue("details", details)
        self.window = Window()
        self.questions = []
        """The unsaved work that the window asked about. Until `ask_for_real`, the answer is Discard."""
        self.window.guard.ask = self._discard
        self.session, self.store = self.window.session, self.window.session.store
        self.compare = self.window.page("Compare")
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.window.opener.open(opener)
        self.settle()

    def _discard(self, work):
        self.questions.append([each.words for each in work])
        return Answer.DISCARD

    def ask_for_real(self):
        vars(self.window.guard).pop("ask", None)

    @property
    def workspace(self):
        return self.store.workspace

    @property
    def comparison(self):
        assert self.session.up_to_date
        return self.session.scene.comparison

    def until(self, condition, seconds=180):
        """Run the event loop until the condition holds. The limit only ends a test that would hang."""
        deadline, tick = time.monotonic() + seconds, QTimer(interval=2)
        tick.start()
        while not condition():
            assert time.monotonic() < deadline, "the window never got there"
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        tick.stop()

    def settle(self):
        """Wait for all background work, and for what it draws."""
        for _ in range(3):
            self.app.processEvents()
            self.until(lambda: self.session.idle)
        self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return self

    def close(self):
        self.window.guard.ask = self._discard
        self.window.close()
        self.window.deleteLater()
        self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if (theme.current.choice, theme.current.large) != ("system", False):
            theme.choose("system", large=False)

    def mouse(self, kind, widget, point, modifiers=NO_KEY, button=LEFT):
        """`press`, `drag`, `release`, `hover` or `double`, at a point that may lie between pixels."""
        kinds = QEvent.Type
        event, changed, held = {
            "press": (kinds.MouseButtonPress, button, button),
            "double": (kinds.MouseButtonDblClick, button, button),
            "drag": (kinds.MouseMove, NO_BUTTON, button),
            "hover": (kinds.MouseMove, NO_BUTTON, NO_BUTTON),
            "release": (kinds.MouseButtonRelease, button, NO_BUTTON),
        }[kind]
        if kind == "press" and widget.focusPolicy() & Qt.FocusPolicy.ClickFocus:
            widget.setFocus()
        point = QPointF(point)
        QApplication.sendEvent(
            widget, QMouseEvent(event, point, widget.mapToGlobal(point), changed, held, modifiers)
        )

    def click(self, widget, point=None, modifiers=NO_KEY):
        assert widget.isVisible()
        point = widget.rect().center() if point is None else point
        for kind in ("press", "release"):
            self.mouse(kind, widget, point, modifiers)
        return self.settle()

    def drag(self, widget, points, modifiers=NO_KEY, *, release=True):
        assert widget.isVisible()
        self.mouse("press", widget, points[0], modifiers)
        for point in points[1:]:
            self.mouse("drag", widget, point, modifiers)
            self.app.processEvents()
        if release:
            self.mouse("release", widget, points[-1], modifiers)
        return self.settle()

    def hover(self, widget, point):
        self.mouse("hover", widget, point)
        return self.settle()

    def wheel(self, widget, point, notches):
        point, turn = QPointF(point), QPoint(0, 120 * notches)
        phase = Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            widget,
            QWheelEvent(point, widget.mapToGlobal(point), QPoint(), turn, NO_BUTTON, NO_KEY, phase, False),
        )
        return self.settle()

    def key(self, keys, widget=None):
        """Keys such as "Ctrl+Z", to the widget with the focus."""
        combination = QKeySequence(keys)[0]
        target = widget or self.window.focusWidget() or self.window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        return self.settle()

    def type(self, widget, text):
        """Replace a box's text, and press Enter."""
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        return self.key("Return", widget)

    def choose(self, box, text):
        """Pick an item of a combo box through its list."""
        assert box.isVisible() and box.findText(text) >= 0
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.window.activateWindow()
        return self.settle()

    def action(self, text):
        [action] = [each for each in self.window.menus.actions if each.text() == text]
        return action

    def menu(self, text):
        action = self.action(text)
        assert action.isEnabled()
        action.trigger()
        return self.settle()

    def export(self, kind):
        """Open the export dialog, unless it is open, at one kind of export."""
        dialog = self.window.findChild(ExportDialog) or self.menu("Export…").window.findChild(ExportDialog)
        self.click(dialog.kinds.buttons[kind])
        return dialog

    def control(self, name):
        return self.window.parameters.controls[name]

    @staticmethod
    def handle(slider, value=None):
        """Where a slider's handle is, or would be at a value."""
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        option.sliderPosition = slider.value() if value is None else value
        parts = QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, slider
        return slider.style().subControlRect(*parts).center()

    def slide(self, slider, value, *, release=True):
        return self.drag(slider, [self.handle(slider), self.handle(slider, value)], release=release)

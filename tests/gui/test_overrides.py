"""Each error here is one that C raises, for which Python 3.11 makes no object until it is caught."""

import gc

import pytest
from PySide6.QtCore import QAbstractListModel
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QPushButton, QWidget

from outlierviz.gui.app.overrides import reporting_errors

pytestmark = pytest.mark.qt_no_exception_capture
MESSAGE = "Something went wrong (IndexError: "


def fail(self, *arguments):
    return ()[len(arguments)]


def fail_while_painting(self, event):
    painter = QPainter(self)
    return ()[painter.isActive()]


def widget_with(name, override=fail):
    widget = type("Faulty", (QWidget,), {name: override})()
    widget.setMinimumSize(20, 20)
    return widget


def list_with(name):
    view = QListView()
    methods = {"rowCount": lambda *_: 2, "data": lambda *_: None, name: fail}
    view.setModel(type("Faulty", (QAbstractListModel,), methods)(view))
    return view


@pytest.mark.parametrize(
    "make",
    [
        lambda: widget_with("resizeEvent"),
        lambda: widget_with("paintEvent", fail_while_painting),
        lambda: widget_with("sizeHint"),
        lambda: list_with("data"),
    ],
    ids=["resizeEvent", "paintEvent", "sizeHint", "data"],
)
def test_an_error_in_an_override_gives_the_usual_message_and_keeps_the_work(ui, make):
    ui.session.change({"threshold": 1.5})
    warnings, widget = [], make()
    ui.session.warned.connect(warnings.append)

    def add():
        ui.window.centralWidget().layout().addWidget(widget)
        widget.show()
        ui.window.grab()

    with reporting_errors(ui.session):
        ui.session.jobs.post(add)
        ui.until(lambda: warnings)
        widget.hide()
        widget.deleteLater()
        ui.settle()
    gc.collect()
    assert warnings[0].startswith(MESSAGE) and "tuple index out of range" in warnings[0]
    assert ui.window.isVisible() and ui.comparison and ui.workspace.settings.method.threshold == 1.5


def test_a_window_that_fails_to_ask_about_unsaved_work_stays_open(ui):
    ui.session.change({"threshold": 1.5})
    ui.window.guard.ask = fail
    with reporting_errors(ui.session):
        ui.window.close()
    assert ui.window.isVisible() and ui.session.unsaved_work()


def test_an_override_that_is_a_slot_gets_only_the_arguments_that_it_takes(ui):
    class Counter(QWidget):
        count = 0

        def update(self):
            self.count += 1

    counter, button = Counter(), QPushButton()
    button.toggled.connect(counter.update)
    button.toggled.emit(True)
    assert counter.count == 1

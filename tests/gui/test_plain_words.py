"""Tooltips that define, one Open for everything, and the manual."""

import html
import re
import shutil

import pytest
from PySide6.QtCore import QPointF, QTimer, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QPushButton,
    QSlider,
    QTabBar,
    QWidget,
)

from outlierviz.core.files import manual_folder
from outlierviz.documents.lessons import built_in
from outlierviz.gui.model.state import Tab
from outlierviz.gui.widgets.basic import definitions
from tests.gui.driver import is_red, pixels
from tests.gui.student import lesson_bar, start

CONTROLS = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider
WITH_OWN_PARTS = QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QMenuBar, QTabBar


def tooltips(window):
    """Each control's label, and the tooltip that the mouse finds on it, which may be that of its group."""
    for widget in window.findChildren(QWidget):
        label = widget.text() if isinstance(widget, QAbstractButton) else widget.accessibleName()
        unused = isinstance(widget, QAbstractButton) and not label and widget.icon().isNull()
        if isinstance(widget, CONTROLS) and not (unused or isinstance(widget.parent(), WITH_OWN_PARTS)):
            owner = widget
            while not (owner.toolTip() or owner.isWindow()):
                owner = owner.parentWidget()
            yield label or type(widget).__name__, html.unescape(re.sub("<[^>]+>", " ", owner.toolTip()))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def test_no_controls_tooltip_is_missing_or_merely_repeats_its_label(ui):
    start(ui, built_in()[0]).leave()
    ui.settle().menu("Add This View as a Step…")
    for tab in Tab:
        ui.window.page(tab)
    assert ui.window.menus.live_bar and ui.window.menus.gallery_bar and ui.window.menus.manual
    found = list(tooltips(ui.window))
    bar = ui.window.body.tab_bar
    found += [(bar.tabText(number), bar.tabToolTip(number)) for number in range(bar.count())]
    assert len(found) > 100
    assert not [
        (label, tip) for label, tip in found if len(words(tip) - words(label) - {"p"}) < 3 or " --" in tip
    ]


def test_the_symbols_and_abbreviations_on_the_first_screen_are_defined_where_they_stand(ui):
    views = ui.compare.rows[0].panel_grid.views[0]
    plot, similarity = (view.tooltip_at(QPointF(view.width() / 2, 2)) for view in views[2:])
    assert "<b>θ</b>" in plot and "<b>σ</b>" in plot and "<b>PEMS</b>" in similarity
    assert (
        "<b>stands out</b>" in ui.compare.verdict.toolTip()
        and "<b>σ</b>" in ui.control("threshold").toolTip()
    )
    assert [term for term, _ in definitions("TAR at FAR 1%, so far; Outliers, an outlier")] == [
        "TAR",
        "FAR",
        "outliers",
    ]


def open_in_dialog(ui, path, *, from_inside=False):
    def choose():
        dialog = ui.app.activeModalWidget()
        dialog.setDirectory(str(path if from_inside else path.parent))
        if not from_inside:
            QTest.keyClicks(dialog.findChild(QLineEdit, "fileNameEdit"), path.name)
        wanted = "Open This Folder" if from_inside else "Open"
        next(each for each in dialog.findChildren(QPushButton) if each.text().strip("&") == wanted).click()
        if dialog.isVisible():
            dialog.reject()

    QTimer.singleShot(0, choose)
    ui.menu("Open…")


@pytest.mark.parametrize("from_inside", [False, True])
def test_one_open_takes_a_folder_a_photo_a_workspace_and_a_lesson(ui, tmp_path, demo_folder, from_inside):
    for person in ("s1", "s2"):
        shutil.copytree(demo_folder / person, tmp_path / "faces" / person)
    ui.window.opener.save(saved := tmp_path / "mine.json")
    open_in_dialog(ui.settle(), tmp_path / "faces", from_inside=from_inside)
    assert len(ui.comparison.ranking) == 2
    open_in_dialog(ui, demo_folder / "s2" / "9.png")
    assert ui.workspace.test.path.samefile(demo_folder / "s2" / "9.png") and len(ui.comparison.ranking) == 2
    open_in_dialog(ui, saved)
    assert len(ui.comparison.ranking) == 40
    open_in_dialog(ui, built_in()[0])
    assert lesson_bar(ui).title.text() == "Who is this?"


def test_help_shows_every_page_of_the_manual_follows_its_links_and_finds_words(ui):
    manual = ui.menu("Manual").window.menus.manual
    assert manual.isVisible() and manual.contents.count() == len(list(manual_folder().glob("*.md")))
    assert manual.text.toPlainText().startswith(manual.contents.item(0).text())
    assert not manual.text.horizontalScrollBar().maximum()
    assert is_red(pixels(manual.text)).any()  # The screenshot's outliers.
    manual.text.anchorClicked.emit(QUrl("teaching.md#writing-your-own"))
    assert manual.contents.currentItem().text() == "Teaching" and manual.text.verticalScrollBar().value()
    ui.type(manual.search, "detection error trade-off")
    assert manual.text.textCursor().selectedText().lower() == "detection error trade-off"

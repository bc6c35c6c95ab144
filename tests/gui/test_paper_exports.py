"""Exporting tables, shaped figures and scores from the window."""

import csv
import threading

from PIL import Image
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from outlierviz.gui.app.export import FigureOptions
from outlierviz.gui.tabs.export import Export
from outlierviz.gui.tabs.pages import TableWidget
from outlierviz.gui.widgets import dialogs
from tests.gui.test_batch import opening, ran, spoilt_faces


def pick(ui, text):
    menu = QApplication.activePopupWidget()
    [action] = [each for each in menu.actions() if each.text() == text]
    ui.click(menu, menu.actionGeometry(action).center())


def right_click(widget):
    middle = widget.rect().center()
    QApplication.sendEvent(
        widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, middle, widget.mapToGlobal(middle))
    )


def test_every_kind_of_table_has_the_three_formats(drive, tmp_path, monkeypatch):
    ui = drive(opening(spoilt_faces(tmp_path / "faces")))
    right_click(ui.compare.ranking.viewport())
    pick(ui, "Copy the table as Markdown")
    first = [cell.strip() for cell in QApplication.clipboard().text().splitlines()[4].split("|")]
    assert first[1:3] == ["1", ui.session.scene.comparison.ranking[0].person]

    tab = ran(ui)
    run = tab.run_history.shown.run
    right_click(tab.cases.table.viewport())
    pick(ui, "Copy the table as LaTeX")
    assert all(each.entry.name in QApplication.clipboard().text() for each in run.failures) and run.failures

    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "table.tex")
    table = ui.click(tab.views.buttons["charts"]).window.findChild(TableWidget)
    tab.charts.ensureWidgetVisible(table.export)
    ui.click(table.export)
    pick(ui, "Export the table…")
    assert f"{100 * run.accuracy:.1f} (" in (tmp_path / "table.tex").read_text(encoding="utf-8")

    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "scores.csv")
    ui.click(ui.export("Scores").save)
    lines = list(csv.DictReader((tmp_path / "scores.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(lines) == run.scores.size


def test_a_figure_is_shaped_beside_its_preview(drive, tmp_path, monkeypatch):
    tab = ran(ui := drive(opening(spoilt_faces(tmp_path / "faces"))))
    ui.click(tab.views.buttons["charts"])
    dialog = ui.export("Figure")
    options = dialog.offer.options
    ui.choose(options.paper, "One column").click(options.captions, QPoint(8, options.captions.height() // 2))
    for title, box in options.panels.items():
        if title != "Cumulative match":
            ui.click(box, QPoint(8, box.height() // 2))
    QTest.keyClicks(options.names["outlier"], "Ours")
    ui.until(lambda: options.inches.text().endswith("inches"))
    assert options.inches.text().startswith("3.4 × 2.")
    assert options.preview.pixmap().width() == round(3.4 * 96)
    for name in ("figure.svg", "figure.png"):
        monkeypatch.setattr(dialogs, "_answer", lambda _, name=name: tmp_path / name)
        ui.click(dialog.save)
    drawn = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert ">Ours<" in drawn and "outlier" not in drawn and "How often" not in drawn and "ROC" not in drawn
    with Image.open(tmp_path / "figure.png") as picture:
        assert picture.width == 3.4 * 300
    dialog.close()


def test_a_preview_is_given_up_when_its_dialog_goes_with_its_parent(ui, monkeypatch):
    gate, parent = threading.Event(), QWidget()
    monkeypatch.setattr(Export, "figure", lambda _: gate.wait())
    FigureOptions(Export("figure", ()), ui.session.jobs).setParent(parent)
    parent.show()
    ui.until(lambda: ui.session.jobs.running)
    [job] = ui.session.jobs.running
    parent.deleteLater()
    ui.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gate.set()
    assert job.cancelled

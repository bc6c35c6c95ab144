"""The window loads a plug-in, and follows its file."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QPlainTextEdit

import outlierviz as ov
from outlierviz.core.errors import MethodError
from outlierviz.gui.model.session import differences, restore_result
from outlierviz.gui.model.state import Tab
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods import plugins
from tests.plugin_files import edit
from tests.small import small


@pytest.fixture
def loaded(drive, plugin, tmp_path, monkeypatch):
    """The window, after the plug-in was loaded through the menu and its method was chosen."""
    ui = drive(lambda: Workspace.of(small(tmp_path), Settings(ov.method("nearest"))))
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: plugin)
    ui.menu("Load Plug-in…")
    assert not ui.session.unsaved_work()
    return ui.choose(ui.window.parameters.method, "gap")


def saved(ui, path, old, new):
    """Save a change, and wait until the window has taken it in."""
    before = ui.workspace
    edit(path, old, new)
    ui.until(lambda: ui.workspace is not before, 30)
    return ui.settle()


def test_a_saved_file_is_reloaded_and_a_broken_one_keeps_the_earlier_code(loaded, plugin):
    ui, banner = loaded, loaded.window.banner
    first = ui.comparison.scores
    ui.type(ui.control("power").editor.box, "2")
    squared, earlier = ui.comparison.scores, ui.workspace.settings
    assert [view.panel.title for view in ui.compare.rows[0].panel_grid.views[0]] == ["Gap"]
    np.testing.assert_allclose(saved(ui, plugin, "FACTOR = 1", "FACTOR = 2").comparison.scores, 2 * squared)
    np.testing.assert_allclose(ui.menu("Undo").comparison.scores, 2 * first)

    edit(plugin, "FACTOR = 2", "FACTOR = 2 / 0")
    ui.until(banner.details.isVisible, 30)
    assert "ZeroDivisionError" in banner.text.text() and "stays in use" in banner.text.text()
    ui.click(banner.details)
    assert "FACTOR = 2 / 0" in banner.findChild(QPlainTextEdit).toPlainText()
    np.testing.assert_allclose(ui.comparison.scores, 2 * first)
    np.testing.assert_allclose(saved(ui, plugin, "2 / 0", "3").comparison.scores, 3 * first)
    assert not banner.isVisible()

    settings = ov.evaluate(ui.workspace.dataset, earlier.method).settings
    assert "the plug-in" in differences(ui.workspace, ui.workspace.dataset, settings)
    restore_result(ui.session, ui.workspace.dataset, settings, None, Tab.COMPARE)
    np.testing.assert_allclose(ui.settle().comparison.scores, 3 * squared)
    assert saved(ui, plugin, '"gap"', '"other"').workspace.settings.method.name == "outlier"
    assert ui.window.parameters.method.findText("gap") < 0 <= ui.window.parameters.method.findText("other")


def test_its_degradation_is_offered_and_reloaded_and_the_command_names_the_file(loaded, plugin):
    ui = loaded
    clean = ui.comparison.scores
    ui.choose(ui.control("degrade").kind, "grain")
    assert ui.control("degrade").editor.box.value() == 0.25
    assert (ui.comparison.scores > clean).all()
    ui.menu("Copy as Command")
    assert all(word in QApplication.clipboard().text() for word in (f"--plugin {plugin}", "grain:0.25"))
    np.testing.assert_allclose(saved(ui, plugin, "(0, amount", "(0, 0").comparison.scores, clean, 1e-4)


def test_an_installed_plugin_that_failed_is_reported(drive, plugin):
    plugins.failures.append(MethodError("The plug-in broken failed.", details="Traceback"))
    banner = drive().window.banner
    assert "broken failed. It is left out." in banner.text.text() and banner.details.isVisible()


def test_arrays_open_in_the_window(drive, tmp_path):
    files = small(tmp_path).entries
    images = [np.asarray(Image.open(each.path)) for each in files]
    data = ov.load(images, people=[each.person for each in files], align="none")
    ui = drive(lambda: Workspace.of(data, Settings(ov.method("nearest"))))
    assert (ui.comparison.case.probe.name, ui.key("PgDown").comparison.case.probe.name) == ("s1/2", "s1/3")
    ui.menu("Copy as Command")
    assert "put together in Python" in ui.window.banner.text.text()

"""Unsaved work is offered back after a crash or a signal."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.errors import UserError
from outlierviz.gui.app.closing import recovery_root
from outlierviz.gui.model import autosave
from tests.gui.test_batch import opening, ran, spoilt_faces
from tests.gui.test_files import drop, filed, nudged
from tests.gui.test_unsaved import marked, paint
from tests.plugin_files import unload

# Sets θ, and sends itself the signal: at once, or for SIGKILL once a copy has been kept.
SCRIPT = """
import signal, sys
from PySide6.QtCore import QTimer
from outlierviz.gui.app import opening, startup
from outlierviz.gui.app.closing import recovery_root

app, number = startup.application(), int(sys.argv[1])

def step():
    [session] = [each.session for each in app.topLevelWidgets() if hasattr(each, "session")]
    if session.store.state.workspace and not session.unsaved_work():
        session.change({"threshold": 1.25})
    elif session.unsaved_work() and (number != signal.SIGKILL or any(recovery_root().glob("*/index.json"))):
        timer.stop()
        signal.raise_signal(number)

timer = QTimer(interval=20, timeout=step)
timer.start()
startup.launch(opening.demo)
"""


def restored(ui):
    return ui.click(ui.window.guard.recovery_offer.buttons[0])


@pytest.mark.skipif(sys.platform == "win32", reason="It uses POSIX signals and permissions")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_changed_workspace_outlasts_a_signal(drive, name):
    ended = subprocess.run([sys.executable, "-c", SCRIPT, str(signal.Signals[name].value)], timeout=120)
    assert ended.returncode == (-signal.SIGKILL if name == "SIGKILL" else 0)
    assert recovery_root().stat().st_mode & 0o777 == 0o700
    ui = restored(drive())
    assert ui.workspace.settings.method.threshold == 1.25 and marked(ui)
    ui.window.close()
    assert len(ui.questions) == 1 and not any(recovery_root().iterdir())


def test_every_kind_of_work_comes_back(drive, tmp_path, monkeypatch):
    def full(*_):
        raise UserError("No space is left.")

    ui = drive(opening(folder := spoilt_faces(tmp_path / "faces")))
    painting, run = paint(ui), ran(ui).run_history.shown.run
    swept = ui.click(ui.menu("Sweep").window.page().side.run_button.go).session.sweep.result
    with monkeypatch.context() as patch:
        patch.setattr(autosave, "save_eyes", full)
        entry = nudged(ui.menu("Compare").click(ui.compare.tools.tools.buttons["select"]))
        ui.window.close_unasked()
    assert ui.questions == [] and filed(folder, entry.name) != entry.eyes

    later = restored(drive())
    assert later.workspace.settings.paint == painting and filed(folder, entry.name) == entry.eyes
    assert np.array_equal(later.session.run_history.batches[0].runs[0].scores, run.scores)
    assert later.session.sweep.result.accuracies.shape == swept.accuracies.shape
    assert [each.kind.name for each in later.session.unsaved_work()] == ["WORKSPACE", "BATCH", "SWEEP"]


def test_a_running_windows_work_is_not_offered_and_later_keeps_the_offer(drive):
    first = drive()
    first.window.guard.recovery_writer.timer.setInterval(1)
    paint(first)
    first.until(lambda: any(recovery_root().glob("*/index.json")))
    assert not drive().window.guard.recovery_offer.isVisible()
    first.window.close_unasked()
    for button, left in ((2, True), (1, False)):
        ui = drive()
        offer = ui.window.guard.recovery_offer
        assert "the painting" in offer.text.text()
        ui.click(offer.buttons[button])
        assert not offer.isVisible() and any(recovery_root().iterdir()) is left


def warnings_of(ui):
    warnings = []
    ui.session.warned.connect(warnings.append)
    return warnings


@pytest.mark.parametrize("ranker", ["gap", "outlier"])
def test_a_copy_that_needs_a_plugin_is_kept_until_that_is_loaded(drive, plugin, ranker):
    ov.load_plugin(plugin)
    ui = drive()
    ui.session.change({"method": ranker, "power": 2})
    ui.settle().window.close_unasked()
    unload()
    warnings = warnings_of(ui := drive())
    restored(ui).window.close()
    assert "The method gap is not installed" in warnings[0]
    ov.load_plugin(plugin)
    workspace = restored(drive()).workspace
    assert workspace.settings.method.name == ranker and workspace.method("gap").power == 2


def test_a_demo_workspace_that_needs_a_plugin_says_so_and_is_not_saved_over(drive, plugin, tmp_path):
    ov.load_plugin(plugin)
    ui = drive()
    ui.session.change({"method": "gap"})
    ui.window.opener.save(path := tmp_path / "mine.json")
    ui.settle().window.close()
    unload()
    warnings = warnings_of(ui := drive())
    assert drop(ui, path).window.opener.path is None
    assert "gap, is not installed: outlier takes its place" in warnings[0]

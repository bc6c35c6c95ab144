"""What the Batch tab must not lose or overwrite: corrections, notes, and saved results."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from outlierviz.documents import results
from outlierviz.documents.notes import CaseNote
from outlierviz.evaluation import run
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.photo import IMAGES
from outlierviz.reports.folder import save_results
from outlierviz.reports.text import accuracy_text
from tests.gui.test_batch import (
    SLIP,
    SPOILT,
    assert_scores_are,
    click_cell,
    opening,
    ran,
    shown,
    spoilt_faces,
)


@pytest.fixture
def folder(tmp_path):
    return spoilt_faces(tmp_path / "faces")


def mend(ui):
    """Put the test image's eyes right, without waiting for what follows."""
    ui.store.edit(ui.workspace.placed(tuple((x, y - SLIP) for x, y in ui.workspace.test.eyes)))


def test_corrections_derive_a_run_and_outlast_the_next_failure(drive, folder):
    ui = drive(opening(folder))
    tab = ran(ui)
    first, table = tab.run_history.shown.run, tab.cases.table
    before, listed = first.scores.copy(), shown(table)
    ui.key("F")
    for name in listed:
        assert ui.workspace.test.name == name
        if name in SPOILT:
            mend(ui)
        ui.key("F")
    derived = tab.run_history.shown.run
    assert np.array_equal(first.scores, before)
    assert np.array_equal(derived.scores, run.evaluate(ui.workspace.dataset, first.settings).scores)
    assert (folder / "eyes.csv").read_text().count(",placed,") == 3
    ui.menu("Batch")
    assert derived.correct > first.correct and derived.notes[0].startswith("This is a corrected run")
    assert "after 3 corrections" in tab.line.text()
    assert tab.charts.change.text().startswith(
        f"{100 * first.accuracy:.1f} → {100 * derived.accuracy:.1f} after 3 corrections"
    )
    assert shown(table) == listed
    assert shown(table, 3).count("✓ right") == derived.correct - first.correct

    # The first run's case has the first run's eyes, and opening it takes nothing from the file.
    on_file = (folder / "eyes.csv").read_bytes()
    ui.choose(tab.runs, tab.runs.itemText(0))
    click_cell(ui, table, shown(table).index(SPOILT[0]))
    assert_scores_are(ui, first)
    ui.choose(ui.menu("Batch").window.page().runs, tab.runs.itemText(1))
    click_cell(ui, table, shown(table).index(SPOILT[0]))
    assert_scores_are(ui, derived)
    assert (folder / "eyes.csv").read_bytes() == on_file


def test_undoing_the_only_correction_removes_the_derived_run(drive, folder):
    ui = drive(opening(folder))
    tab = ran(ui)
    click_cell(ui, tab.cases.table, shown(tab.cases.table).index(SPOILT[0]))
    ui.session.said.connect((said := []).append)
    mend(ui)
    ui.settle()
    assert any("after 1 correction" in text for text in said)
    ui.key("Ctrl+Z")
    assert [kept.name for kept in tab.run_history.records] == [
        "Batch #1 (outlier)"
    ] and tab.run_history.beside is None


def test_a_note_outlasts_closing_in_mid_word(drive, folder):
    ui = drive(opening(folder))
    table = ran(ui).cases.table
    click_cell(ui, table, 1, 7)
    assert ui.store.state.tab == "Batch"
    QTest.keyClicks(ui.window.focusWidget(), "<b>far</b> off")
    ui.window.close()
    again = drive(opening(folder))
    assert shown(ran(again).cases.table, 7)[:2] == ["", "<b>far</b> off"]


def test_saved_results_reopen_without_their_images(drive, folder, tmp_path, monkeypatch):
    ui, out, answers = drive(opening(folder)), tmp_path / "out", [False, True]
    tab = ran(ui)
    first, names = tab.run_history.shown.run, shown(tab.cases.table)
    click_cell(ui, tab.cases.table, 0, 6)
    ui.type(ui.window.focusWidget(), "=eyes")
    out.mkdir()
    (out / "images.csv").write_text("mine")
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: out)
    monkeypatch.setattr(dialogs, "agrees", lambda *_: answers.pop(0))
    ui.click(tab.save)
    assert [each.read_text() for each in out.iterdir()] == ["mine"]
    ui.click(tab.save)
    assert "'=eyes" in (out / "images.csv").read_text() and "=eyes" in (out / "report.html").read_text()
    click_cell(ui, tab.cases.table, 0, 7)
    ui.type(ui.window.focusWidget(), "later")
    assert results.read_results(out).annotations == {names[0]: CaseNote("=eyes", "later")}
    ui.window.close()

    monkeypatch.setenv("OUTLIERVIZ_HOME", str(tmp_path / "another"))
    (folder / "eyes.csv").unlink()
    shutil.copy(folder / "p1/1-2.bmp", folder / names[1])
    later = drive(lambda: results.read_results(out))
    tab = later.window.page()
    assert (
        later.store.state.tab == "Batch"
        and f"1 image has changed since the run: {names[1]}" in tab.notes.text()
    )
    click_cell(later, tab.cases.table, 0)
    assert_scores_are(later, first)
    later.key("F")
    assert "has changed or gone" in later.window.banner.text.text()
    assert not (folder / "eyes.csv").exists()
    later.window.close()

    shutil.rmtree(folder)
    last = drive(lambda: results.read_results(out))
    tab = last.window.page()
    assert tab.headline.text() == accuracy_text(first.tally) and "40 images have gone" in tab.notes.text()
    assert shown(tab.cases.table) == names and shown(tab.cases.table, 6)[0] == "=eyes"
    assert last.key("F").session.scene.problem


def test_a_face_that_was_not_found_and_a_gallery_eye_can_be_mended(drive, folder):
    def without_eyes():
        workspace = opening(folder)()
        return workspace.with_entries(replace(workspace.dataset.named["p3/3-2.bmp"], eyes=None, source=""))

    ui = drive(without_eyes)
    tab = ran(ui)
    first, table, enrolled = (
        tab.run_history.shown.run,
        tab.cases.table,
        ui.workspace.dataset.named["p1/1-1.bmp"],
    )
    assert "1 face not found (wrong)" in tab.charts.accounting.text() and shown(table, 3)[-1] == "✗ no face"
    own = [
        each for key, each in IMAGES.kept.items() if isinstance(key, tuple) and table.thumbnails._view in key
    ]
    assert own and not any(each.image.isNull() for each in own)
    ui.key("Shift+F")
    ui.store.edit(ui.workspace.placed(enrolled.eyes))
    ui.store.edit(ui.workspace.with_entries(enrolled.with_eyes(tuple((x + 2, y) for x, y in enrolled.eyes))))
    ui.menu("Batch")
    assert (
        "0 faces not found" in tab.charts.accounting.text()
        and "after 2 corrections" in tab.charts.change.text()
    )
    assert np.array_equal(
        tab.run_history.shown.run.scores, run.evaluate(ui.workspace.dataset, first.settings).scores
    )


def test_eyes_moved_during_a_run_count_and_other_data_do_not_lose_them(drive, folder):
    ui = drive(lambda: opening(folder)().showing(SPOILT[0]))
    tab = ui.menu("Batch").window.page()
    tab.side.run_button.go.click()
    mend(ui)
    assert "after 1 correction" in ui.settle().window.page().charts.change.text()
    ui.menu("Open Demo")
    assert "(the data)" in tab.notes.text()
    ui.window.opener.save(folder / "demo.json")
    assert ui.settle().window.opener.path
    click_cell(ui, tab.cases.table, shown(tab.cases.table).index(SPOILT[0]))
    assert ui.workspace.test.source == "placed" and ui.window.opener.path is None
    assert_scores_are(ui, tab.run_history.shown.run)


def test_eyes_placed_after_a_run_are_its_corrections_when_it_is_reopened(drive, folder, tmp_path):
    ui = drive(opening(folder))
    first = ran(ui).run_history.shown.run
    save_results([first], tmp_path / "out")
    entry = ui.workspace.dataset.named[SPOILT[0]]
    mended = entry.with_eyes(tuple((x, y - SLIP) for x, y in entry.eyes))
    ui.store.edit(ui.workspace.with_entries(mended))
    ui.settle().window.close()
    table = (folder / "eyes.csv").read_bytes()

    later = drive(lambda: results.read_results(tmp_path / "out"))
    run_history = later.window.page().run_history
    later.until(lambda: run_history.shown.origin)
    assert later.workspace.dataset.named[entry.name].eyes == mended.eyes
    assert (run_history.shown.origin.run.correct, run_history.shown.run.correct) == (
        first.correct,
        first.correct + 1,
    )
    assert later.key("Ctrl+Z") and (folder / "eyes.csv").read_bytes() == table

import shutil

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest

from outlierviz.documents.lessons import built_in
from outlierviz.gui.widgets import dialogs, theme
from tests.gui.student import lesson_bar, predict, start

HEAD = 'format = "outlierviz lesson"\nversion = 1\ntitle = "Mine"\n'


def shown(ui):
    """The controls that can be seen."""
    panel, tab = ui.window.parameters, ui.compare
    widgets = panel.controls | {
        "method": panel.method,
        "more": panel.more,
        "view": tab.views,
        "paint": tab.tools.tools,
        "opacity": tab.tools.opacity,
        "evidence": tab.evidence,
        "scores": tab.ranking.scores,
        "readout": tab.readouts[0],
    }
    return {name for name, widget in widgets.items() if widget.isVisible()}


def test_the_menu_starts_a_lesson_and_buttons_and_a_clicker_walk_it(ui):
    bar = lesson_bar(ui)
    texts = [action.text() for action in ui.window.menus.lessons.actions()]
    assert texts[0] == "1. Pixel pairs" and texts[8] == "9. Strangers" and texts[11] == "Open Lesson…"
    assert not bar.isVisible() and not any(key.isEnabled() for key in ui.window.menus.lesson_steps)
    ui.menu("2. Lighting")
    photo = ui.workspace.test.name
    assert bar.count.text() == "Lighting, 1 of 4" and not bar.back.isEnabled()
    assert ui.key("PgUp").comparison.correct and bar.next.text() == "Answer"
    assert not predict(ui).key("PgDown").comparison.correct and bar.task.text().startswith("The whole cloud")
    assert ui.key("PgUp").comparison.correct and bar.task.text().startswith("Predict:")
    predict(ui).click(bar.next).key("Alt+Right").key("Right").key("]")
    assert bar.title.text() == "More light, wrong person" and ui.workspace.test.name == photo
    assert bar.title.geometry().top() < bar.text.geometry().bottom() and bar.isAncestorOf(bar.text)
    ui.click(ui.control("pixels").choices.buttons["normalised"])
    assert ui.comparison.correct
    ui.click(bar.again)
    assert bar.count.text() == "Lighting, 2 of 4" and not ui.comparison.correct
    for _ in range(5):
        predict(ui).key("PgDown")
    assert bar.next.text() == "Next lesson"
    ui.click(bar.next)
    assert bar.count.text() == "Outliers under a scarf, 1 of 5"
    ui.key("Ctrl+L").key("PgDown")
    assert ui.workspace.test.name == "s7/9.png"


def test_a_step_shows_only_the_panels_that_it_has_taught(ui):
    def titles():
        return [
            [view.panel.title for view in row.panel_grid.views[0] if view.isVisible()]
            for row in ui.compare.rows
        ]

    bar = start(ui, built_in()[0])
    assert titles() == [["Gallery", "Test"]] * 2 and "stands out" not in ui.compare.verdict.text()
    predict(ui).click(bar.next).click(bar.next)
    assert titles() == [["Gallery", "Test", "Pixel pairs"]] * 2 and "θ" not in ui.compare.readouts[0].text()
    ui.key("Ctrl+L")
    assert len(titles()[0]) == 4


def test_a_teacher_adds_a_view_as_a_step_and_hands_the_lesson_out(ui, tmp_path, monkeypatch):
    ui.session.change({"threshold": 1.5})
    grid = ui.settle().compare.rows[0].panel_grid
    grid.hide_view(grid.views[0][3])
    scores, lesson, packed = ui.comparison.scores, tmp_path / "Week 3.toml", tmp_path / "out.zip"
    dialog = ui.menu("Add This View as a Step…").window.menus.step_dialog
    assert "needs a title" in ui.click(dialog.add).window.menus.step_dialog.problem.text()
    QTest.keyClicks(dialog.lines["title"], 'A "narrow" band')
    QTest.keyClicks(dialog.text, "Look at the red.")
    dialog.controls["threshold"].click()
    monkeypatch.setattr(dialogs, "ask_target", lambda *_, **__: lesson)
    assert not ui.click(dialog.add).window.menus.step_dialog.isVisible()
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: lesson)
    monkeypatch.setattr(dialogs, "ask_target", lambda *_: packed)
    ui.menu("Export Lesson with Its Photos…").menu("Open Demo")
    for each in tmp_path.glob("Week*"):
        each.unlink()
    bar = start(ui, packed)
    assert (bar.count.text(), bar.title.text()) == ("Week 3, 1 of 1", 'A "narrow" band')
    assert (
        shown(ui) == {"threshold"} and len(grid.shown_views) == 3 and (ui.comparison.scores == scores).all()
    )


def test_a_teacher_records_an_answer_and_a_student_commits_before_seeing_it(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_target", lambda *_, **__: tmp_path / "mine.toml")
    dialog = ui.menu("Add This View as a Step…").window.menus.step_dialog
    for key, text in {"title": "t", "predict": "Who?", "choices": "Me | *You & I", "answer": "So."}.items():
        QTest.keyClicks(dialog.lines[key], text)
    QTest.keyClicks(dialog.text, "Words.")
    ui.click(dialog.add).session.change({"threshold": 5})
    ui.settle().menu("Use This View as That Step's Answer")
    bar = start(ui, tmp_path / "mine.toml")
    assert not ui.click(bar.next).window.menus.lesson_bar.answered
    assert ui.workspace.settings.method.threshold == 2
    ui.click(bar.choices.buttons["You & I"]).click(bar.next)
    assert bar.text.text().endswith("✓ You chose “You & I”.") and not bar.choices.isVisible()
    assert ui.workspace.settings.method.threshold == 5
    ui.click(bar.back)
    assert not any(each.isChecked() for each in bar.choices.buttons.values())


def test_a_lesson_is_saved_as_a_page_only_once_its_faces_are_agreed_to(ui, tmp_path, monkeypatch):
    (path := tmp_path / "mine.toml").write_text(HEAD + '[[step]]\ntitle = "a"\ntext = "My words."')
    start(ui, path)
    questions, page = [], tmp_path / "mine.html"
    monkeypatch.setattr(dialogs, "agrees", lambda *asked: questions.append(asked[-1]) or len(questions) > 1)
    monkeypatch.setattr(dialogs, "ask_target", lambda *_: page)
    dialog = ui.export("Web page")
    ui.click(dialog.save)
    assert ", ".join(row.candidate.person for row in ui.comparison.rows) in questions[0] and not page.exists()
    ui.click(dialog.save)
    assert "My words." in page.read_text(encoding="utf-8")


def test_leaving_restores_what_was_open_and_spares_its_file(ui, tmp_path):
    ui.window.opener.save(path := tmp_path / "mine.json")
    ui.settle().click(ui.compare.tools.tools.buttons["brush"])
    before, controls = ui.store.state, shown(ui)
    bar = start(ui, built_in()[0])
    start(ui, built_in()[2])
    assert ui.window.opener.path is None and ui.store.state.brush.tool == "select"
    ui.key("Ctrl+L")
    assert ui.workspace is before.workspace and ui.store.state.brush == before.brush and shown(ui) == controls
    assert ui.window.opener.path == path and not bar.isVisible()


def test_the_marked_pixel_returns_when_the_mouse_leaves(ui):
    start(ui, built_in()[0])
    predict(ui).key("PgDown").key("PgDown")
    face, line = ui.compare.rows[0].panel_grid.views[0][1], ui.compare.readouts[0]
    ui.hover(face, face.position_of((0.2, 0.8)))
    assert "x 60, y 30" not in line.text()
    ui.app.sendEvent(face, QEvent(QEvent.Type.Leave))
    ui.settle()
    assert "x 60, y 30" in line.text()


def test_opening_other_data_ends_the_lesson(ui):
    bar = start(ui, built_in()[1])
    ui.menu("Open Demo")
    assert not any(key.isEnabled() for key in ui.window.menus.lesson_steps)
    assert not bar.isVisible() and ui.workspace.test.name == "s12/9.png" and "more" in shown(ui)


def test_a_teachers_own_lesson_keeps_text_as_text_and_writes_nothing(ui, tmp_path, demo_folder, monkeypatch):
    for person in ("s1", "s2"):
        shutil.copytree(demo_folder / person, tmp_path / "faces" / person)
    ui.window.opener.open_path(tmp_path / "faces")
    ui.settle().window.opener.save(tmp_path / "faces.json")
    ui.settle().menu("Open Demo")
    step = f'[[step]]\nworkspace = "faces.json"\ntitle = "<i>&t"\ntext = "<b>x</b> {"w" * 300}"\n'
    (path := tmp_path / "mine.toml").write_text(HEAD + step)
    files = set(tmp_path.rglob("*"))
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: path)
    bar = lesson_bar(ui)
    ui.menu("Open Lesson…")
    assert len(ui.comparison.ranking) == 2 and bar.title.text() == "<i>&t" and not bar.task.isVisible()
    assert bar.text.text().startswith("<b>x</b>") and bar.text.textFormat() == Qt.TextFormat.PlainText
    assert ui.window.width() == 1280
    photo, eyes = ui.compare.side.photo, ui.workspace.test.eyes
    ui.drag(photo, [photo.position_of(eyes[1]), photo.position_of((eyes[1][0], eyes[1][1] + 6))])
    assert ui.workspace.test.eyes != eyes and bar.next.text() == "Finish"
    ui.click(bar.next)
    assert len(ui.comparison.ranking) == 40 and set(tmp_path.rglob("*")) == files


def test_an_unsound_lesson_changes_nothing(ui, tmp_path):
    (path := tmp_path / "bad.toml").write_text(HEAD + '[[step]]\ntitle = "a"\ntext = "b"\nview = "x"')
    before = ui.workspace
    assert not start(ui, path).isVisible() and ui.workspace is before
    assert "bad.toml, step 1: there is no view 'x'" in ui.window.banner.text.text()


def test_the_left_column_cannot_fold_away_with_a_steps_control(ui):
    ui.key("F9")
    assert not ui.window.body.sidebar.isVisible()
    start(ui, built_in()[1])
    assert ui.control("degrade").isVisible()
    assert ui.key("F9").control("degrade").isVisible()
    assert not ui.key("Ctrl+L").key("F9").window.body.sidebar.isVisible()


def test_a_lesson_leaves_the_window_as_low_as_a_screen_at_200_percent(drive):
    ui = drive(size=(960, 540))
    start(ui, built_in()[0])
    assert ui.window.size().toTuple() == (960, 540)


def test_every_step_fits_a_projector_and_shows_only_its_controls(ui):
    theme.choose(large=True)
    for path in built_in():
        bar = start(ui, path)
        for index, stage in enumerate(bar.stages):
            bar.go(index - bar.index)
            ui.settle()
            assert shown(ui) == set(stage.step.controls)
            assert (
                ui.window.size().toTuple() == (1280, 720)
                and not ui.window.body.sidebar.verticalScrollBar().maximum()
            )
            assert all(each.height() >= each.heightForWidth(each.width()) for each in (bar.text, bar.task))


@pytest.mark.parametrize("size", [(1280, 720), (960, 540)])
def test_no_words_are_cut_short_in_any_step(ui, monkeypatch, size):
    """The second size is that of a 1920×1080 screen at 200%."""
    cut, elide = set(), QFontMetrics.elidedText

    def watched(metrics, text, *how):
        if (shown := elide(metrics, text, *how)) != text:
            cut.add(text)
        return shown

    ui.window.resize(*size)
    for path in built_in():
        bar = start(ui, path)
        for index in range(len(bar.stages)):
            bar.go(index - bar.index)
            ui.settle()
            with monkeypatch.context() as patch:
                patch.setattr(QFontMetrics, "elidedText", watched)
                ui.window.grab()
            assert not cut and ui.window.size().toTuple() == size, (path.name, index)

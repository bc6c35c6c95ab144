"""A camera, a video or a pasted picture as the test image."""

import json
import os
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from outlierviz.cli.main import main
from outlierviz.core.files import london_folder
from outlierviz.data.dataset import Source
from outlierviz.gui.model.state import Tab
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import is_red, pixels
from tests.gui.test_files import answer, drop
from tests.videos import CLIPS, Cameras, damage, london, write_video


@pytest.fixture
def ui(drive, tmp_path):
    for person, expression in product(("013", "034", "070"), ("neutral", "smiling")):
        (folder := tmp_path / "faces" / person).mkdir(parents=True, exist_ok=True)
        shutil.copy(london_folder() / person / f"{expression}_front.jpg", folder)
    return drive(lambda: Workspace.of(open_dataset(Source(tmp_path / "faces")), Settings(warp="eyes")))


@pytest.fixture
def cameras(monkeypatch):
    cameras = Cameras(monkeypatch)
    cameras.shows = london("013", "smiling")
    return cameras


def leader(ui):
    comparison = ui.session.scene.comparison
    return comparison.ranking[0].person if comparison and comparison.case.probe.array else None


def frames_pass(ui, count):
    feed = ui.window.menus.live_bar.feed
    for _ in range(count):
        ui.until(lambda last=feed.frame: feed.frame is not last)


def start_camera(ui):
    ui.action("Start Camera").trigger()
    ui.until(lambda: leader(ui))
    return ui.window.menus.live_bar


def red_around_the_mouth(ui):
    face = is_red(pixels(ui.compare.rows[0].panel_grid.all_views[1]))
    return face[round(0.6 * len(face)) :].sum()


def stored():
    """The user's files, but for a method's trials, which are of the bundled people alone."""
    files = (path for path in Path(os.environ["OUTLIERVIZ_HOME"]).rglob("*") if path.is_file())
    return {path for path in files if path.parent.name != "trials"}


def test_a_cover_turns_red_while_the_ranking_holds_and_nothing_is_stored(ui, cameras, tmp_path):
    before = stored()
    assert not cameras.opened and "live_bar" not in vars(ui.window.menus)
    bar = start_camera(ui)
    assert leader(ui) == "013" and bar.isVisible() and "camera is on" in bar.sign.text()
    bare = red_around_the_mouth(ui)
    cameras.scarf = True
    frames_pass(ui, 6)
    ui.click(bar.freeze)
    assert leader(ui) == "013" and red_around_the_mouth(ui) > 1.2 * bare
    assert not (ui.store.can_undo or ui.session.unsaved_work() or ui.window.isWindowModified())
    assert stored() == before

    ui.window.opener.save(saved := tmp_path / "work.json")
    ui.settle()
    assert "Camera" not in saved.read_text() and json.loads(saved.read_text())["test_image"].endswith(".jpg")
    answer(kept := tmp_path / "kept.png")
    ui.click(bar.keep)
    assert np.array_equal(Image.open(kept), ui.workspace.frame.array.array)
    ui.click(bar.stop).until(lambda: not cameras.on)
    assert not bar.isVisible() and ui.workspace.frame is None and ui.compare.side.names.currentText()


def test_a_frozen_frame_takes_every_tool_and_undo_keeps_it(ui, cameras):
    start_camera(ui)
    ui.key("Ctrl+F")
    frame, photo, score = ui.workspace.frame, ui.compare.side.photo, ui.comparison.ranking[0].score
    eye = photo.position_of(frame.eyes[0])
    ui.drag(photo, [eye, eye + QPointF(3, 3), eye + QPointF(6, 6)])
    assert ui.workspace.frame.eyes != frame.eyes and ui.comparison.ranking[0].score != score
    ui.key("Ctrl+Z")
    assert ui.workspace.frame == frame and ui.comparison.ranking[0].score == score
    assert ui.compare.exportable()
    for tab in Tab:
        ui.menu(tab.value)
        assert ui.window.menus.live_bar.isVisible()
    ui.menu("Copy as Command").menu("Compare").menu("Copy as Command")
    assert "only in memory" in ui.window.banner.text.text()
    ui.menu("Next Image").until(lambda: not cameras.on)
    assert ui.workspace.frame is None
    assert ui.menu("Undo").workspace.frame is None


def test_a_change_of_method_while_it_plays_is_one_step_to_undo(ui, cameras):
    start_camera(ui)
    ui.session.change({"method": "elastic"})
    frames_pass(ui, 3)
    assert ui.session.scene.comparison.case.method.name == "elastic"
    ui.action("Undo").trigger()
    frames_pass(ui, 3)
    assert ui.workspace.settings.method.name == "outlier" and not ui.store.can_undo
    ui.window.close()
    assert not cameras.on


def test_no_camera_a_busy_one_and_one_unplugged_each_get_a_line(ui, cameras):
    cameras.present = False
    bar = ui.menu("Start Camera").window.menus.live_bar
    ui.until(lambda: "Camera 1 was not found" in bar.text.text())
    cameras.present, cameras.sending = True, False
    ui.click(bar.freeze).until(lambda: "Camera 1 is busy" in bar.text.text())
    cameras.sending = True
    bar.camera.stepUp()
    ui.until(lambda: leader(ui))
    cameras.sending = False
    ui.until(lambda: "unplugged" in bar.text.text())
    assert cameras.opened == [0, 0, 1] and not cameras.on and "camera is on" not in bar.sign.text()


def test_the_timeline_of_a_dropped_video_shows_who_leads_and_can_be_scrubbed(ui, tmp_path):
    write_video(path := tmp_path / "class.mp4", [london("013")] * 5 + [None] * 2 + [london("034")] * 5)
    bar = drop(ui, path).window.menus.live_bar
    ui.until(lambda: not bar.feed.playing)
    timeline = bar.timeline
    ui.drag(timeline, [QPointF(timeline.width() * share, 5) for share in (0.1, 0.5, 0.8)])
    ui.until(lambda: bar.feed.frame.number == 9 and ui.session.up_to_date)
    assert leader(ui) == "034" and ui.compare.side.names.placeholderText() == "class.mp4"
    ui.key("Left", timeline).until(lambda: bar.feed.frame.number == 8)
    ui.session.change({"method": "elastic"})
    assert not any(timeline.moments)
    ui.until(lambda: all(timeline.moments))
    assert [person for person, _ in timeline.bands()] == ["013", "", "034"]
    drawn = pixels(timeline)
    assert (drawn[1, 20] != drawn[1, -20]).any()


def test_a_damaged_video_gets_a_line(ui, tmp_path):
    (path := tmp_path / "cut.mp4").write_bytes(b"\0" * 100)
    bar = drop(ui, path).window.menus.live_bar
    ui.until(lambda: "cut.mp4 is not a video that can be read" in bar.text.text())


def test_a_video_that_is_damaged_in_the_middle_says_so_and_plays_on(ui, tmp_path):
    write_video(path := tmp_path / "clip.mp4", [None] * 90, size=(64, 64), rate=90)
    damage(path)
    warnings = []
    ui.session.warned.connect(warnings.append)
    feed = drop(ui, path).window.menus.live_bar.feed
    ui.until(lambda: not feed.playing)
    assert feed.frame.number == len(feed.reader.times) - 1
    assert warnings == ["clip.mp4 is damaged at 0:00: some of its frames are lost."]


def test_the_timeline_of_a_video_with_an_uneven_rate_goes_by_time(ui):
    ui.window.opener.open_tests(CLIPS / "browser.webm")
    bar = ui.window.menus.live_bar
    ui.until(lambda: bar.feed.frame)
    bar.leaders.pause.timeout.disconnect()
    ui.drag(bar.timeline, [QPointF(bar.timeline.width() * 3.55 / 6, 5)] * 2)
    ui.until(lambda: bar.feed.frame.number == 95)
    assert bar.time.text() == "0:03 of 0:06"


def test_a_picture_is_pasted_as_the_test_image(ui):
    QApplication.clipboard().setText("words")
    assert "holds no picture" in ui.key("Ctrl+V").window.banner.text.text()
    QApplication.clipboard().setImage(QImage(str(london("034", "smiling").path)))
    assert leader(ui.key("Ctrl+V")) == "034" and not ui.session.unsaved_work()
    QApplication.clipboard().clear()


def test_the_command_plays_a_video_that_is_given_as_the_test_image(monkeypatch):
    launched = []
    monkeypatch.setattr("outlierviz.cli.gui.show", lambda *arguments: launched.extend(arguments))
    main(["gui", "--probe", str(CLIPS / "wide.MTS")])
    opener, _, video = launched
    assert video == CLIPS / "wide.MTS" and opener().dataset.source == Source()

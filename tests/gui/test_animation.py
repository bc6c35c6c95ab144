import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from outlierviz.figures.animation import save_animation
from outlierviz.gui.app import animation
from outlierviz.gui.widgets import dialogs
from tests.gui.driver import is_red, pixels


def record(ui, monkeypatch, path):
    monkeypatch.setattr(animation, "MOST_FRAMES", 4)
    monkeypatch.setattr(dialogs, "ask_target", lambda *_: path)
    dialog = ui.export("Animation")
    assert dialog.offer.options.currentText() == "Threshold θ"
    dialog.save.click()
    return ui.window.findChild(animation.Recording)


def frames_of(path):
    if path.suffix == ".gif":
        with Image.open(path) as image:
            return [np.array(each.convert("RGB"), int) for each in ImageSequence.Iterator(image)]
    video, frames = cv2.VideoCapture(str(path)), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame[..., ::-1].astype(int))
    return frames


@pytest.mark.parametrize("name", ["é.gif", "é.mp4"])
def test_the_red_drains_away_as_theta_rises_and_nothing_is_changed(ui, tmp_path, monkeypatch, name):
    before = ui.workspace
    record(ui, monkeypatch, tmp_path / name)
    ui.until((tmp_path / name).exists, seconds=60)
    red = [is_red(frame).sum() for frame in frames_of(tmp_path / name)]
    assert len(red) == 4 and red[0] > 2 * red[1] > 4 * red[3]
    assert ui.settle().workspace is before and not ui.store.can_undo


def test_cancelling_writes_nothing_and_puts_the_slider_back(ui, tmp_path, monkeypatch):
    before = ui.workspace
    ui.key("Esc", record(ui, monkeypatch, tmp_path / "a.gif"))
    assert ui.workspace is before and ui.control("threshold").editor.box.value() == 2
    assert not (tmp_path / "a.gif").exists()


def test_each_frame_is_final_and_the_faces_stay_where_they_are(ui, tmp_path, monkeypatch):
    seen, body = [], ui.window.body
    grab, grid = body.grab, ui.compare.rows[0].panel_grid

    def noting():
        shown = ui.comparison
        place = grid.mapTo(body, grid.rect().topLeft()).y(), grid.height()
        seen.append((place, shown.correct, ui.session.decider.decided(shown) is shown))
        return grab()

    monkeypatch.setattr(body, "grab", noting)
    record(ui, monkeypatch, tmp_path / "a.gif")
    ui.until((tmp_path / "a.gif").exists, seconds=60)
    places, correct, decided = map(set, zip(*seen, strict=True))
    assert len(places) == 1 and correct == {True, False} and decided == {True}


def test_a_gif_keeps_the_colours_of_the_window(ui, tmp_path):
    frame = pixels(ui.window.body)[..., :3]
    save_animation([frame.astype(np.uint8)], tmp_path / "a.gif")
    assert abs(frames_of(tmp_path / "a.gif")[0] - frame).max() < 24

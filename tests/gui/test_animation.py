import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtWidgets import QInputDialog

from outlierviz.gui.app import animation
from outlierviz.gui.widgets import dialogs
from tests.gui.driver import is_red


def record(ui, monkeypatch, path):
    monkeypatch.setattr(animation, "MOST_FRAMES", 4)
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("Threshold θ", True))
    monkeypatch.setattr(dialogs, "ask_target", lambda *_: path)
    ui.action("Export Animation of a Slider…").trigger()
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

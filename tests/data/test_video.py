"""Reading videos, and following a face through their frames."""

import os
import shutil
import sys
import weakref
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from outlierviz.core.errors import UserError
from outlierviz.data import video
from outlierviz.data.faces import mesh, sample
from outlierviz.data.files import is_video
from outlierviz.data.video import Camera, EyeFollower, VideoFile
from outlierviz.imaging.geometry import CropTemplate
from tests.systems import WINDOWS
from tests.videos import CLIPS, Cameras, damage, frame, london, write_video

DISTANCE = 360 / 7


def followed(entries, **options):
    """Each frame's followed eyes and true eyes."""
    follower, found, true = EyeFollower("clip"), [], []
    for number, entry in enumerate(entries):
        pixels, eyes = frame(entry, number, **options)
        found.append(follower.entry(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), number / 30).eyes)
        true.append(eyes)
    return found, true


@pytest.fixture
def searches(monkeypatch):
    calls, real = [], video.guessed
    monkeypatch.setattr(video, "guessed", lambda entry: calls.append(entry.name) or real(entry))
    return calls


@pytest.mark.parametrize("scarf", [False, True])
def test_a_moving_face_is_searched_for_once_and_then_tracked(searches, scarf):
    found, true = followed([london("013")] * 40, scarf=scarf)
    assert len(searches) == 1
    assert np.linalg.norm(np.subtract(found, true), axis=2).max() < 0.07 * DISTANCE


def test_the_eyes_of_a_still_face_stay_still_under_noise():
    found, _ = followed([london("013")] * 30, sway=0)
    assert np.linalg.norm(np.diff(found, axis=0), axis=2).max() < 0.005 * DISTANCE


def test_a_face_that_leaves_has_no_eyes_and_is_found_again(searches):
    found, _ = followed([london("013")] * 2 + [None] * 6 + [london("034")] * 10)
    assert found[1] and not any(found[2:8]) and found[-1]
    assert len(searches) == 3


def test_a_tracked_mesh_is_the_one_that_a_fit_of_the_frame_gives():
    follower, template = EyeFollower("clip"), CropTemplate.standard()
    *_, entry = (follower.entry(frame(london("013"), number)[0], number / 30) for number in range(4))
    tracked, fitted = mesh(entry, template), mesh(replace(entry, tracked_mesh=None), template)
    assert tracked is entry.tracked_mesh
    assert np.linalg.norm((tracked.points - fitted.points)[:, :2], axis=1).mean() < 0.03 * DISTANCE


def test_the_cache_keeps_no_frame_alive():
    entry = EyeFollower("clip").entry(frame(london("013"))[0], 0)
    pixels, template = weakref.ref(entry.array.array), CropTemplate.standard()
    assert sample(entry, template, (), 0) is sample(replace(entry), template, (), 0)
    del entry
    assert pixels() is None


def test_frames_are_read_in_any_order(tmp_path):
    entries = [london("013")] * 80 + [None] * 10
    write_video(path := tmp_path / ("clip é%d.mp4" if WINDOWS else "a: clip é%d.mp4"), entries)
    with closing(VideoFile(path)) as clip:
        assert (len(clip.times), clip.times.duration) == (90, pytest.approx(3))
        for number in (0, 5, 79, 80, 20, 89):
            wanted = frame(entries[number], number)[0][..., ::-1]
            assert np.abs(clip.read(number) - wanted.astype(int)).mean() < 4
        assert clip.read(90) is None


def number_in(pixels):
    """A frame of `CLIPS` shows its number in binary, as eight upright bars."""
    bars = cv2.resize(pixels, (8, 1), interpolation=cv2.INTER_AREA)[0, :, 0]
    return sum(2**bit for bit in range(8) if bars[bit] > 128)


@pytest.mark.parametrize("name", ["uneven.mp4", "browser.webm"])
@pytest.mark.parametrize("has_ffmpeg", [True, False])
def test_frames_are_found_by_their_time_stamps(monkeypatch, name, has_ffmpeg):
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda backend: has_ffmpeg)
    video._frame_times.cache_clear()
    with closing(VideoFile(CLIPS / name)) as clip:
        assert clip.times.duration == pytest.approx(6, abs=0.02) and not clip.damage
        for seconds, number in ((5.55, 115), (1.02, 30), (3.55, 95), (0, 0), (5.99, 119), (2.99, 89)):
            assert number_in(clip.read(clip.times.number_at(seconds))) == number


def test_oblong_pixels_are_stretched_whichever_way_the_camera_was_held():
    shapes = [VideoFile(CLIPS / name).read(0).shape[:2] for name in ("wide.MTS", "wide-upright.3gp")]
    assert shapes == [(32, 128), (128, 32)] and all(map(is_video, CLIPS.glob("wide*")))


def test_damage_is_said_and_the_frames_after_it_are_read(tmp_path):
    write_video(path := tmp_path / "clip.mp4", [None] * 90, size=(64, 64))
    damage(path)
    with closing(VideoFile(path)) as clip:
        frames = [clip.read(number) for number in range(len(clip.times))]
        assert frames[-1] is not None and clip.damage.startswith("clip.mp4 is damaged at 0:0")
    write_video(path := tmp_path / "clip.avi", [None] * 90)
    os.truncate(path, path.stat().st_size // 2)
    assert "to 0:03: it may be damaged or cut short" in VideoFile(path).damage


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names")
def test_a_path_that_is_not_utf_8(tmp_path):
    shutil.copy(CLIPS / "uneven.mp4", path := tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert number_in(VideoFile(path).read(7)) == 7


def test_on_macos_a_camera_that_does_not_open_may_be_waiting_for_permission(monkeypatch):
    Cameras(monkeypatch).present = False
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UserError, match="If macOS is asking, allow it"):
        Camera(0)


def test_what_is_no_local_video_is_refused_by_name(tmp_path, monkeypatch):
    (path := tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(UserError, match=r"notes\.mp4 is not a video"):
        VideoFile(path)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: pytest.fail("OpenCV was given an address"))
    with pytest.raises(UserError, match="not a file on this computer"):
        VideoFile(Path("rtsp://camera.invalid/clip.mp4"))

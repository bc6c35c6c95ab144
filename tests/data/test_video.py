"""Reading videos, and following a face through their frames."""

import tracemalloc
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
from outlierviz.data.video import EyeFollower, VideoFile
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.views import turned
from outlierviz.imaging.mesh.warp import MeshWarp
from tests.videos import frame, london, write_video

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


def test_the_cache_knows_what_a_frames_warp_will_hold():
    entry, template = london("013"), turned(CropTemplate.standard(), 0)
    warp = MeshWarp(entry.eyes, template, mesh(entry, template))
    warp.crop(np.ones((9, 9), np.float32))  # This compiles the kernels.
    tracemalloc.start()
    fresh = replace(warp)
    expected, _ = fresh.nbytes, fresh.crop(np.ones((9, 9), np.float32)).shape
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held == pytest.approx(expected, rel=0.1)


def test_frames_are_read_in_any_order(tmp_path):
    entries = [london("013")] * 80 + [None] * 10
    write_video(path := tmp_path / "a: clip é%d.mp4", entries)
    with closing(VideoFile(path)) as clip:
        assert (clip.rate, clip.length) == (30, 90)
        for number in (0, 5, 79, 80, 20, 89):
            wanted = frame(entries[number], number)[0][..., ::-1]
            assert np.abs(clip.read(number) - wanted.astype(int)).mean() < 4
        assert clip.read(90) is None


def test_what_is_no_local_video_is_refused_by_name(tmp_path, monkeypatch):
    (path := tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(UserError, match=r"notes\.mp4 is not a video"):
        VideoFile(path)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: pytest.fail("OpenCV was given an address"))
    with pytest.raises(UserError, match="not a file on this computer"):
        VideoFile(Path("rtsp://camera.invalid/clip.mp4"))

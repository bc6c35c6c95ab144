"""From an empty gallery to a face that is known under a scarf, by the events of the test that does it."""

import tempfile
import time
from pathlib import Path

import pytest

from tests.gui import test_gallery
from tests.gui.driver import Driver
from tests.gui.test_files import answer


def measure():
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        ui, folder = Driver(), Path(scratch) / "class"
        start = time.perf_counter()
        answer(folder)
        bar = ui.key("Ctrl+N").window.menus.gallery_bar
        test_gallery.test_three_people_are_enrolled_from_the_camera_and_one_is_known_under_a_scarf(
            ui, bar, folder, patch
        )
        seconds = time.perf_counter() - start
        ui.close()
    yield "Enrolling three people from a camera, and knowing one under a scarf", seconds, "s", "≤ 60"

"""How photos are shown: in colour, at any angle, and with the eyes of the picture that is there now."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage

from outlierviz.cli.main import main
from outlierviz.core.files import user_folder
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.documents import results
from outlierviz.gui.widgets import photo
from tests.data.conftest import Maker
from tests.gui.driver import pixels
from tests.gui.test_eyes import click_eyes, eyes_tab, on


@pytest.fixture
def make(tmp_path):
    return Maker(tmp_path.resolve(), load(Source()))


def green_share(widget):
    red, green, blue = np.moveaxis(pixels(widget)[..., :3], 2, 0)
    return ((green > 1.5 * red) & (green > 1.5 * blue) & (green > 40)).mean()


def test_the_photo_the_magnifiers_and_the_thumbnails_are_in_colour(drive, make):
    for name in ("s1/1.png", "s1/2.png", "s2/1.png", "s2/2.png"):
        tinted = np.asarray(make.photo(name))[..., None] * [0.5, 1, 0.5]
        Image.fromarray(tinted.astype(np.uint8)).save(make.path(name))
    ui = drive(on(make.root), size=(1600, 1000))
    strip = ui.compare.ranking
    strip.repaint()
    ui.until(lambda: strip.thumbnails.idle)
    assert green_share(strip.viewport()) > 0.02 and green_share(ui.compare.side.photo) > 0.4
    tab = eyes_tab(ui)
    assert min(map(green_share, (tab.photo, *tab.side.magnifiers))) > 0.4
    assert green_share(tab.sheet.viewport()) > 0.02
    assert green_share(tab.side.crop) == 0  # It shows what the methods see.


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_two_clicks_on_a_turned_face_give_an_upright_crop(drive, make, turns):
    photo, eyes = np.asarray(make.photo("s1/1.png")), np.round(np.add(make.eyes(), (120, 50)))
    for _ in range(turns):
        photo, eyes = np.rot90(photo), np.c_[eyes[:, 1], photo.shape[1] - 1 - eyes[:, 0]]
    Image.fromarray(photo).save(make.path("s1/1.png"))
    make.table("eyes.csv", {"s1/1.png": ((10, 10), (40, 10))}, "placed")
    ui, expected = drive(on(source := Source(make.root, align="eyes"))), tuple(map(tuple, eyes.tolist()))
    tab = eyes_tab(ui)
    ui.key("0", tab.photo)
    click_eyes(ui, tab.photo, sorted(expected, reverse=turns == 3))
    assert tab.entry.eyes == load(source).entries[0].eyes == expected
    start = tab.photo.position_of(expected[0])
    ui.drag(tab.photo, [start, tab.photo.position_of(tuple(eyes[0] + 3))])
    assert tab.entry.eyes == (tuple(eyes[0] + 3), expected[1])
    ui.key("U", tab.photo)
    assert tab.entry.eyes == load(source).entries[0].eyes == (expected[1], tuple(eyes[0] + 3))


def test_a_saved_case_whose_picture_has_changed_gets_new_eyes(drive, make):
    for name in ("s1/1.png", "s1/2.png", "s2/1.png"):
        make.photo(name).save(make.path(f"faces/{name}"))
    main(["batch", str(make.root / "faces"), "--out", str(make.root / "out")])
    make.photo("s1/2.png", at=(20, 90)).save(make.path("faces/s1/2.png"))
    ui = drive(lambda: results.read_results(make.root / "out"))
    ui.window.page().cases.table.opened.emit("s1/2.png")
    ui.settle()
    assert ui.comparison.case.probe.eyes == load(Source(make.root / "faces")).named["s1/2.png"].eyes
    assert ui.comparison.case.probe.eyes[1][0] < 112


def test_the_file_menu_clears_the_cache(drive, make):
    make.photo("s1/1.png").save(make.path("s1/1.png"))
    ui = drive(on(make.root))
    assert any((user_folder("cache") / "guesses").rglob("*"))
    next(action for action in ui.window.menus.actions if action.text() == "Clear Cached Faces").trigger()
    ui.settle()
    assert not (user_folder("cache") / "guesses").exists()


def test_the_image_cache_keeps_its_budget_apart_from_what_views_hold(monkeypatch):
    monkeypatch.setattr(photo, "BUDGET", 25_000)
    cache, view = photo.ImageCache(), photo.ImageCache()
    cache.hold(view, ["large"])
    cache.put("large", QImage(), 10**6)
    for key in "abac":
        if not cache.get(key):
            cache.put(key, QImage(), 10_000)
    assert set(cache.kept) == {"large", "a", "c"}
    cache.hold(view, [])
    assert set(cache.kept) == {"a", "c"} and cache.nbytes < 25_000

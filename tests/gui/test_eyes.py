"""Working through a set in the Eyes tab."""

import csv
import shutil
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QApplication

from outlierviz.data import faces, images
from outlierviz.data.dataset import Source
from outlierviz.data.images import read_photo
from outlierviz.data.loading import load
from outlierviz.gui.tabs.eyes.sheet import kind_of, worst_first
from outlierviz.gui.widgets import photo, theme
from outlierviz.gui.widgets.photo import GUESSED, PLACED
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.data.conftest import Maker
from tests.gui.driver import is_red, pixels

PLACES = (150.0, 100.0), (186.0, 102.0)


def saved(table):
    """Each row of an eye table: its eyes and their source."""
    if not table.exists():
        return {}
    with table.open(encoding="utf-8-sig", newline="") as file:
        return {
            row["path"]: (
                tuple((float(row[f"{side}_x"]), float(row[f"{side}_y"])) for side in ("left", "right")),
                row["source"],
            )
            for row in csv.DictReader(file)
        }


def on(source):
    source = source if isinstance(source, Source) else Source(source)
    return lambda: Workspace.of(load(source), Settings())


def eyes_tab(ui):
    ui.key("Ctrl+4")
    tab = ui.window.page("Eyes")
    ui.until(lambda: tab.sheet.thumbnails.idle and ui.session.idle)
    return tab


def click_eyes(ui, photo, eyes=PLACES):
    for eye in eyes:
        ui.click(photo, photo.position_of(eye))


def go_to(ui, tab, name):
    ui.click(tab.sheet.viewport(), tab.sheet.cells()[tab.order.index(name)].center())
    assert tab.entry.name == name


def count_of(colour, drawn, within=40):
    return int((abs(drawn[..., :3] - QColor(colour).getRgb()[:3]).max(axis=-1) < within).sum())


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    make = Maker(tmp_path_factory.mktemp("photos"), load(Source()))
    make.photo("s1/1.png").save(make.path("ann/1.png"))
    make.noise().save(make.path("ann/wall.png"))
    make.photo("s5/1.png", at=(-32, 50)).save(make.path("bob/leaning.png"))
    pair = make.photo("s2/2.png", (420, 220), (20, 50))
    pair.paste(make.image("s4/1.png").resize((138, 168)), (240, 20))
    pair.save(make.path("bob/pair.png"))
    make.path("bob/torn.png").write_bytes(b"")
    return make.root


@pytest.fixture
def folder(photos, tmp_path):
    return shutil.copytree(photos, tmp_path.resolve() / "class")


@pytest.fixture
def work(drive, folder):
    ui = drive(on(folder))
    return ui, eyes_tab(ui)


def test_a_set_is_worked_through_worst_first(work, folder):
    ui, tab = work
    order, named = list(tab.order), ui.workspace.dataset.named
    assert [kind_of(named[name]) for name in order] == [
        "no face",
        "doubtful",
        "guessed",
        "guessed",
        "skipped",
    ]
    assert [named[name].several_faces for name in order[2:4]] == [True, False]
    assert tab.headline.text() == "2 photos left to check: 1 with no face, 1 doubtful"
    assert tab.entry.name == "ann/wall.png" and tab.side.crop.crop is None

    ui.key("Return")
    assert tab.index == 0 and not (folder / "eyes.csv").exists()
    click_eyes(ui, tab.photo, PLACES[::-1])
    assert tab.entry.name == "bob/leaning.png"
    assert tab.headline.text() == "1 photo left to check: 1 doubtful"
    guess = tab.entry.eyes
    click_eyes(ui, tab.photo, guess[:1])
    ui.key("Return")
    assert tab.entry.source == "found"
    ui.key("Escape").key("Return")
    assert saved(folder / "eyes.csv") == {
        "ann/wall.png": (PLACES, "placed"),
        "bob/leaning.png": (guess, "placed"),
    }
    assert (tab.order, tab.index) == (order, 2)
    assert tab.headline.text() == "✓  Nothing doubtful; 2 guesses unchecked"

    ui.key("Ctrl+Z").key("Ctrl+Z")
    assert tab.entry.name == "ann/wall.png" and tab.entry.eyes is None
    assert saved(folder / "eyes.csv") == {}
    ui.key("PgUp")
    assert "empty" in tab.photo.empty and tab.photo.photo is None
    ui.key("Ctrl+Y")
    assert tab.entry.name == "ann/wall.png" and saved(folder / "eyes.csv") == {
        "ann/wall.png": (PLACES, "placed")
    }
    ui.key("]").key("]").key("N")
    assert tab.entry.name == "bob/leaning.png"
    ui.click(tab.orders.buttons["name"])
    assert tab.order == sorted(order) and tab.entry.name == "bob/leaning.png"


def test_the_crop_follows_a_drag_and_the_guess_comes_back(work, folder):
    ui, tab = work
    go_to(ui, tab, "ann/1.png")
    photo, guess, before = tab.photo, tab.entry, pixels(tab.side.crop)
    assert count_of(GUESSED, pixels(photo)) > 20 and not count_of(PLACED, pixels(photo))

    path = [photo.position_of(guess.eyes[0]), photo.position_of((140, 110))]
    ui.drag(photo, path, release=False)
    assert tab.entry.eyes == ((140, 110), guess.eyes[1]) and tab.readout.text() == "x 140, y 110"
    assert np.array_equal(tab.side.crop.crop, faces.sample(tab.entry, ui.workspace.template, (), 0).crop)
    assert abs(pixels(tab.side.crop) - before).mean() > 3
    assert count_of(PLACED, pixels(photo)) > 20 and not count_of(GUESSED, pixels(photo))
    assert not (folder / "eyes.csv").exists()
    ui.mouse("release", photo, path[1])
    ui.settle()
    assert saved(folder / "eyes.csv") == {"ann/1.png": (tab.entry.eyes, "placed")}

    ui.key("Backspace")
    assert tab.entry == guess and saved(folder / "eyes.csv") == {}
    assert np.array_equal(pixels(tab.side.crop), before)


def test_eyes_placed_on_an_earlier_day_go_back_to_what_a_fresh_start_gives(drive, folder):
    header = "path,left_x,left_y,right_x,right_y,source\n"
    names = "ann/1.png", "ann/wall.png", "bob/pair.png"
    (folder / "eyes.csv").write_text(header + "".join(f"{name},10,10,40,10,placed\n" for name in names))
    (folder / "given.csv").write_text(header + "bob/pair.png,50,90,80,90,\n")
    source = Source(folder, eyes=folder / "given.csv")
    ui = drive(on(source))
    tab = eyes_tab(ui)
    for name in names:
        go_to(ui, tab, name)
        ui.key("Backspace")
    now, fresh = ui.workspace.dataset.named, load(source).named
    assert [now[name].source for name in names] == ["found", "", "eyes file"]
    assert now == fresh and saved(folder / "eyes.csv") == {}


def test_another_face_is_outlined_and_can_be_chosen(work, folder):
    ui, tab = work
    go_to(ui, tab, "bob/pair.png")
    largest, ((other, offer),) = tab.entry.eyes, tab.photo.offers().items()
    assert largest[0][0] > 240 and other[1][0] < 112
    assert tab.photo.rect().contains(offer.toRect())
    assert count_of("#ffffff", pixels(tab.photo.grab(offer.toRect()).toImage()), 90) > 50
    ui.click(tab.photo, offer.center())
    assert saved(folder / "eyes.csv") == {"bob/pair.png": (other, "placed")}
    assert tab.photo.others == (largest,) and tab.entry.anchor is None
    ui.key("O")
    assert saved(folder / "eyes.csv") == {"bob/pair.png": (largest, "placed")}


def test_the_sheet_marks_what_needs_checking(work):
    ui, tab = work
    ui.key("G")
    ui.until(lambda: tab.sheet.thumbnails.idle)
    assert not tab.photo.isVisible()
    drawn = pixels(tab.sheet.viewport())
    cells = [drawn[box.top() : box.bottom(), box.left() : box.right()] for box in tab.sheet.cells().values()]
    assert [count_of(theme.colours().warning, cell, 10) > 500 for cell in cells] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert [(cell[..., 2] - cell[..., 0] > 40)[6:80, 6:-6].sum() > 20 for cell in cells[1:]] == [True] * 3 + [
        False
    ]
    assert not is_red(drawn).any()
    ui.key("Right").key("Right")
    assert tab.index == 2
    for kind in ("press", "release", "double", "release"):
        ui.mouse(kind, tab.sheet.viewport(), tab.sheet.cells()[3].center())
    ui.settle()
    assert tab.index == 3 and tab.photo.hasFocus()


def test_it_goes_to_and_from_compare(ui):
    tab = eyes_tab(ui)
    assert tab.entry.name == "s7/8.png" and tab.index in tab.sheet.cells()
    assert tab.headline.text() == "✓  Nothing left to check"
    ui.key("PgDown").key("C")
    assert ui.store.state.tab == "Compare" and ui.comparison.case.probe.name == "s7/9.png"
    ui.key("PgDown")
    assert eyes_tab(ui).entry.name == "s7/10.png"
    ui.key("PgDown").key("C")
    assert ui.workspace.subject.name == ui.comparison.rows[1].entry.name == "s8/1.png"


def test_the_command_finds_the_same_eyes(work, folder):
    ui, _ = work
    ui.menu("Copy as Command")
    assert ui.window.page().command()() == [
        "outlierviz",
        "eyes",
        str(folder),
        "--out",
        str(folder / "eyes.csv"),
    ]
    assert QApplication.clipboard().text().startswith("outlierviz eyes ")


def test_a_large_set_is_decoded_in_the_background_and_only_where_it_is_seen(drive, tmp_path, monkeypatch):
    picture, rows = tmp_path / "0.png", ["path,person,left_x,left_y,right_x,right_y"]
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (40, 32), np.uint8)).save(picture)
    content = picture.read_bytes()
    for number in range(1, 2601):
        (tmp_path / f"{number}.png").write_bytes(content)
        rows.append(f"{number}.png,p{number % 2},8,14,22,14")
    (tmp_path / "list.csv").write_text("\n".join(rows))
    ui, read = drive(on(tmp_path / "list.csv")), []

    def watched(path, *how):
        read.append((path.stem, threading.current_thread()))
        return read_photo(path, *how)

    monkeypatch.setattr(images, "read_photo", watched)
    monkeypatch.setattr(photo, "BUDGET", 300_000)
    tab = eyes_tab(ui)
    ui.key("End", tab.sheet.verticalScrollBar())
    ui.until(lambda: tab.sheet.thumbnails.idle)
    assert max(tab.sheet.cells()) == 2599
    assert "2600" in dict(read) and "1300" not in dict(read) and len(dict(read)) < 100
    assert threading.main_thread() not in [thread for _, thread in read]
    sizes = [each.nbytes for each in photo.IMAGES.kept.values() if isinstance(each.image, QImage)]
    assert 0 < sum(sizes) <= 300_000
    box = tab.sheet.cells()[2599].adjusted(8, 8, -8, -70)
    assert abs(pixels(tab.sheet.viewport().grab(box).toImage())[..., 0].mean() - 127) < 10


def test_given_eyes_come_after_every_guess(folder):
    entries = load(Source(folder)).entries
    placed = entries[0].with_eyes(PLACES)
    assert worst_first([placed, *entries[1:]])[-2:] == [placed, entries[-1]]

"""The first screen, and the evidence card beside the rows."""

import shutil
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.explain.compare import compare
from outlierviz.explain.contest import SHARP
from outlierviz.gui.app import opening
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import is_red, pixels
from tests.small import write_faces


def drawn_map(ui):
    (view,) = ui.compare.evidence.map.views[0]
    return view


def blueness(view):
    colours = pixels(view.image)
    return colours[..., 2] - colours[..., 0]


def test_the_first_screen_says_who_won_why_and_what_red_means(drive):
    ui = drive(opening.demo)
    tab, card = ui.compare, ui.compare.evidence
    assert "Recognised as s12" in tab.verdict.text()
    plain = ov.match(ov.load(), ui.workspace.test.name, degrade="scarf:1", threshold="inf")
    assert not plain.correct
    assert tab.verdict.reason == f"With no outliers removed, {plain.ranking[0].person} would win."
    assert card.isVisible() and card.title.text().startswith("Why s12 and not")
    assert card.sentence.text() == ui.comparison.evidence.sentence and not card.kind.isVisible()
    assert "Red pixels" in tab.readouts[0].text() and "lowest wins" in tab.readouts[0].text()
    assert not is_red(pixels(card)).any()


def test_show_me_does_what_the_sentence_says_and_undo_takes_it_back(drive):
    ui = drive(opening.demo)
    widget = ui.compare.evidence.sentence
    steps = (ui.workspace.stepped(count) for count in range(40))
    before = next(each for each in steps if "wins" in compare(each.case()).trial.sentence)
    ui.store.edit(before)
    first_winner = ui.settle().comparison.ranking[0].person
    said, removal = widget.text(), ui.comparison.trial.removals[0]
    assert f" {removal.winner} wins." in said and removal.winner != first_winner
    ui.click(widget.button)
    assert ui.comparison.ranking[0].person == removal.winner
    assert ui.workspace.settings.without == removal.word and ui.comparison.sample.unseen.any()
    assert widget.text().startswith("Every face is now without") and widget.button.text() == "Put it back"
    ui.key("Ctrl+Z")
    assert ui.workspace is before and widget.text() == said
    ui.click(widget.button)
    ui.click(widget.button)
    assert ui.workspace.settings == before.settings and widget.text() == said


def test_the_face_is_blue_where_it_favours_a_and_orange_where_b(ui):
    values, blue = ui.comparison.evidence.values, blueness(drawn_map(ui))
    strong = (abs(values) > 0.3 * abs(values).max()) & ~ui.comparison.evidence.border
    assert np.array_equal(np.sign(blue[strong]), np.sign(values[strong])) and (values[strong] < 0).any()


def test_the_map_follows_a_drag_and_takes_paint(ui):
    before = blueness(drawn_map(ui))
    ui.slide(ui.control("threshold").editor.slider, 70, release=False)
    assert not np.array_equal(blueness(drawn_map(ui)), before)
    a, b = (row.score for row in ui.comparison.rows)
    assert ui.compare.evidence.evidence.values.sum() == pytest.approx(b - a, rel=1e-3)
    view = drawn_map(ui.key("B"))
    ui.drag(view, [view.position_of((x, 0.2)) for x in (0.2, 0.5, 0.8)])
    assert ui.compare.evidence.evidence.mask("covers")[32, 60]


def test_the_map_joins_the_pointer_and_a_bar_selects_its_region(ui):
    view, evidence = drawn_map(ui), ui.comparison.evidence
    y, x = np.unravel_index(evidence.values.argmin(), evidence.values.shape)
    ui.hover(view, view.position_of(((x + 0.5) / 120, (y + 0.5) / 160)))
    assert ui.compare.rows[0].panel_grid.marks.spot == view.marks.spot is not None
    assert ui.compare.readouts[1].text().endswith(f"favours {evidence.people[1]}")
    (bars,) = ui.compare.evidence.bars.views[0]
    whole = pixels(view.image)[..., :3]
    ui.click(bars, bars.line(0).center())
    dimmed = np.where((evidence.mask("eyes") | evidence.border)[..., None], whole, whole // 3)
    assert np.array_equal(pixels(view.image)[..., :3], dimmed)
    assert np.array_equal(ui.compare.rows[1].panel_grid.marks.selection.mask, evidence.mask("eyes"))
    assert ui.compare.readouts[0].text().endswith(f"favours s7 by {bars.panel.values[0]:.1f}%")


def test_x_blinks_between_the_gallery_face_and_the_test_face(ui):
    first = ui.compare.rows[0].panel_grid.views[0][0]
    still = pixels(first.image)
    ui.key("X")
    ui.until(lambda: is_red(pixels(first.image)).any())
    ui.until(lambda: np.array_equal(pixels(first.image), still))
    ui.key("X")
    assert not ui.compare.blink.isActive() and first.panel.title == "Gallery"


def test_an_estimate_says_so_and_is_provisional_until_it_is_sharp(drive, tmp_path):
    gate = threading.Event()

    class Gated(ov.Model):
        def __init__(self, gallery):
            self.crops = np.array([face.crop for face in gallery.faces])

        def scores(self, sample):
            if isinstance(sample.key[-1], tuple) and sample.key[-1][1:] == (
                SHARP,
                0,
            ):  # The ranking and the first estimate pass.
                gate.wait()
            return abs(self.crops - sample.crop).mean(axis=(1, 2))

    @dataclass(frozen=True)
    class Mine(ov.Method):
        name = "mine"

        def fit(self, gallery):
            return Gated(gallery)

    gate.set()
    ui = drive(lambda: Workspace.of(ov.load(write_faces(tmp_path / "faces")), Settings(Mine())))
    card = ui.compare.evidence
    assert card.kind.isVisible() and card.kind.text() == "An estimate" and not card.map.provisional
    gate.clear()
    ui.store.edit(ui.workspace.stepped(1))
    ui.until(lambda: card.evidence and not card.evidence.final)
    rough, said, provisional = blueness(drawn_map(ui)), card.kind.text(), card.map.provisional
    gate.set()
    assert "sharpening" in said and provisional
    assert ui.settle().compare.evidence.evidence.final and not np.array_equal(blueness(drawn_map(ui)), rough)


def test_a_gallery_of_one_has_no_card(drive, tmp_path):
    ui = drive(lambda: Workspace.of(ov.load(write_faces(tmp_path / "one", people=1)), Settings()))
    assert ui.comparison.ranking and not ui.compare.evidence.isVisible()


def test_a_long_name_and_its_condition_are_on_show(drive, tmp_path, demo_folder):
    name = "a_very_long_name_that_no_list_would_hold_2024-05-17_final.png"
    shutil.copy(demo_folder / "s1/2.png", tmp_path / name)
    rows = (f"{demo_folder}/s{n}/1.png,s{n},gallery,plain" for n in (1, 2))
    (tmp_path / "list.csv").write_text(
        "\n".join(["path,person,role,condition", *rows, f"{name},s1,probe,sun"])
    )
    ui = drive(lambda: Workspace.of(ov.load(tmp_path / "list.csv"), Settings()))
    caption = ui.compare.side.caption
    assert (
        caption.isVisible()
        and caption.text().replace("\N{ZERO WIDTH SPACE}", "") == f"{name}\nCondition: sun"
    )
    assert caption.height() >= caption.heightForWidth(caption.width())


def test_the_opacity_of_red_is_offered_only_while_something_is_red(ui):
    assert ui.compare.tools.opacity.isVisible()
    ui.choose(ui.window.parameters.method, ov.method("pca").title)
    assert not ui.compare.tools.opacity.isVisible()
    ui.choose(ui.window.parameters.method, ov.method("outlier").title)
    assert ui.compare.tools.opacity.isVisible()

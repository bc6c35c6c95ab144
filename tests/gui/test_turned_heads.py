"""The mesh in the window, on the colour demo."""

import math
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage

import outlierviz as ov
from outlierviz.core.files import london_folder
from outlierviz.figures import style
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.batch import BatchReport

TEST = "013/neutral_right_3quarter.jpg"
NOSE, CHEEK = 1, 205  # Points of the mesh.


@pytest.fixture
def ui(drive, tmp_path):
    for person in sorted(london_folder().glob("0*"))[:4]:
        shutil.copytree(person, tmp_path / person.name, ignore=shutil.ignore_patterns("smiling*", "*left*"))
    return drive(lambda: Workspace.of(ov.load(tmp_path), Settings()).showing(TEST))


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def drawn_by(ui, marks):
    """Where on the photo a choice of marks draws, as points of the photo, and in which colours."""
    photo = ui.compare.side.photo
    plain = pixels(ui.choose(ui.compare.side.marks, "Plain").compare.side.photo)
    marked = pixels(ui.choose(ui.compare.side.marks, marks).compare.side.photo)
    changed = abs(marked - plain).max(axis=2) > 25
    changed[: ui.compare.side.marks.geometry().bottom() + 2] = False
    corner = np.array(photo.point_at(QPointF()))
    return corner + (np.argwhere(changed)[:, ::-1] + 0.5) / photo.scale, marked[changed]


def test_the_file_menu_opens_the_colour_demo_on_a_turned_head_that_is_recognised(drive):
    ui = drive().menu("Open Colour Demo (Turned Heads)")
    assert ui.comparison.correct and ui.comparison.sample.warp.mesh.turn < -30
    entry = ui.workspace.test
    ui.store.edit(ui.workspace.with_entries(entry.with_eyes(np.add(entry.eyes, 1))))
    ui.settle().session.autosaver.flush()
    assert [path.name for path in london_folder().rglob("*.csv")] == ["people.csv"]


def test_the_mesh_the_turns_and_the_unseen_are_drawn_until_the_switch_says_eyes(ui):
    photo, mesh = ui.compare.side.photo, ui.comparison.sample.warp.mesh
    points, _ = drawn_by(ui, "Mesh")
    assert np.ptp(points, axis=0) == pytest.approx(np.ptp(mesh.points[:, :2], axis=0), rel=0.25)
    assert photo.badge == f"turned {mesh.turn:.0f}° right" and ui.compare.rows[0].heading.lines[4]

    def hatched():
        return (
            (pixels(ui.compare.rows[0].panel_grid.views[0][1]) == style.rgb(style.UNSEEN)).all(axis=2).sum()
        )

    assert hatched() > 100
    ui.click(ui.control("warp").choices.buttons["eyes"])
    assert (ui.comparison.sample.warp, photo.overlay, photo.badge, hatched()) == (None, None, "", 0)


@pytest.mark.parametrize("warp", ["mesh", "eyes"])
def test_outliers_and_evidence_lie_on_the_photo_where_they_were_scored(ui, warp):
    ui.click(ui.control("warp").choices.buttons[warp])
    alignment, result = ui.compare.side.alignment(ui.workspace.test), ui.comparison

    def at(values, points):
        x, y = np.rint(alignment.to_crop(points)).clip(0, (119, 159)).astype(int).T
        return values[y, x]

    points, colours = drawn_by(ui, "Outliers")
    red, outliers = (
        points[colours[:, 0] > colours[:, 2] + 90][::7],
        result.rows[0].explanation.panels[1].outliers,
    )
    assert len(red) > 30 and at(outliers, red).mean() > 3 * outliers.mean()
    points, colours = drawn_by(ui, "Evidence")
    blue = points[colours[:, 2] > colours[:, 0] + 30][::7]
    assert len(blue) > 10 and (at(result.evidence.values, blue) > 0).mean() > 0.9


def test_pointing_and_painting_go_through_the_warp(ui):
    photo, face = ui.compare.side.photo, ui.compare.rows[0].panel_grid.views[0][1]
    cheek = tuple(ui.comparison.sample.warp.mesh.points[CHEEK, :2])
    spot = ui.hover(photo, photo.position_of(cheek)).store.state.spot
    assert math.dist(ui.hover(face, face.position_of(spot)).compare.side.photo.spot, cheek) < 2
    before = ui.click(ui.compare.tools.tools.buttons["brush"]).session.scene.photo.pixels
    ui.drag(face, [face.position_of(spot), face.position_of((spot[0], spot[1] + 0.01))])
    painted = np.argwhere((ui.session.scene.photo.pixels != before).any(axis=2))[:, ::-1]
    assert math.dist(painted.mean(axis=0), cheek) < 4


def test_dragging_an_eye_moves_the_mesh_before_the_button_is_released(ui):
    photo, before = ui.compare.side.photo, ui.comparison.sample.warp.mesh.points
    (x, y), drawn = photo.entry.eyes[0], photo.overlay
    ui.drag(photo, [photo.position_of(point) for point in ((x, y), (x, y + 3), (x, y + 7))], release=False)
    moved = ui.comparison.sample.warp.mesh.points - before
    assert moved[159, 1] == pytest.approx(7, abs=2) and abs(moved[NOSE, 1]) < 3 and photo.overlay is not drawn


def test_the_window_says_when_two_eyes_had_to_serve(ui):
    ui.session.change({"degrade": "noise:1"})
    assert ui.settle().compare.side.photo.badge == "aligned by two eyes"
    assert ui.compare.notes.isVisible() and "No mesh fits" in ui.compare.notes.text()


def test_a_batch_gives_the_accuracy_by_turn(ui):
    run = ov.evaluate(ui.workspace.dataset, "elastic")
    tables = {table.title: table for table in BatchReport.of([run]).tables}
    rows = tables["Rank-1 accuracy (%) by turn of the head"].cells
    assert sum(row[2] for row in rows) == 4 and {row[1] for row in rows} == {100}

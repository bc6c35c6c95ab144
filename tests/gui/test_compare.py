"""What the Compare tab draws, and how it follows the controls."""

import math
import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import outlierviz as ov
from outlierviz.core import cache
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.figures import style
from outlierviz.gui.widgets import theme
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.outlier import Outlier
from tests.gui.driver import is_red, pixels
from tests.small import write_faces


def views(ui, row=0):
    """The gallery face, the test face, the scatter plot and the PEM image."""
    return ui.compare.rows[row].panel_grid.views[0]


def beyond_theta(pairs):
    return abs(pairs.gallery - pairs.test) / math.sqrt(2) > pairs.theta


def afresh(ui):
    cache.clear_cache()
    return compare(ui.workspace.case()).ranking


def test_a_covered_face_is_recognised_and_its_cover_is_red(ui):
    assert ui.compare.verdict.text().startswith(
        "✓  Recognised as s7, who stands out despite the scarf: ahead of"
    )
    assert [row.heading.lines[1] for row in ui.compare.rows] == ["true person", "best rival"]
    red = is_red(pixels(views(ui)[1].image))
    assert red[105:].mean() > 2 * red[:100].mean() > 0


@pytest.mark.parametrize("mode", ["normalised", "raw"])
def test_on_screen_the_red_pixels_are_exactly_those_beyond_theta(drive, mode):
    ui = drive(size=(2000, 1100))  # Large enough for every pixel to be a square.
    ui.click(ui.control("pixels").choices.buttons[mode])
    ui.slide(ui.control("threshold").editor.slider, 30)
    for row in (0, 1):
        _, face, scatter, _ = views(ui, row)
        assert scatter.panel.theta == pytest.approx(
            ui.workspace.settings.method.threshold * scatter.panel.handle[1]
        )
        assert (scatter.panel.gallery.min() >= 0) == (face.panel.values.min() >= 0) == (mode == "raw")
        box, (y, x) = face.content, np.indices((160, 120)) + 0.5
        drawn = pixels(face)[
            (box.top() + y * box.height() / 160).astype(int), (x * box.width() / 120).astype(int)
        ]
        assert np.array_equal(is_red(drawn), beyond_theta(scatter.panel)) and is_red(drawn).any()


def test_the_scatters_red_points_are_exactly_those_outside_the_band(ui):
    scatter = views(ui)[2]
    pairs, (low, _, extent), image = scatter.panel, scatter.area, pixels(scatter.image)
    seen = (np.minimum(pairs.test, pairs.gallery) > low) & (
        np.maximum(pairs.test, pairs.gallery) < low + extent
    )
    assert seen.mean() > 0.995 and extent < 1.25 * np.ptp(
        np.quantile([pairs.test, pairs.gallery], [0.001, 0.999])
    )
    bins = tuple(
        ((each[seen] - low) / extent * len(image) * (1 - 1e-6)).astype(int)
        for each in (pairs.test, pairs.gallery)
    )
    expected, occupied = np.zeros((2, *image.shape[:2]), bool)
    occupied[bins] = True
    expected[tuple(each[beyond_theta(pairs)[seen]] for each in bins)] = True
    assert np.array_equal(image[..., 3] > 0, occupied)
    assert np.array_equal((image == (*style.rgb(style.OUTLIER), 255)).all(axis=2), expected)

    screen = pixels(scatter.plot.viewport())

    def at(x, y):
        return screen[int((point := scatter.position_of(x, y)).y()), int(point.x())]

    assert is_red(at(1, -0.8)) and not is_red(at(0.5, 0.3))
    assert at(-2.5, 2.3)[1] < 245 < at(2.3, 1.9)[1]  # The regions outside the band are shaded.


def test_the_windows_scores_are_the_batchs(ui):
    ui.type(ui.control("window").editors[0].box, "11")
    ui.slide(ui.control("shifts").editors[0].slider, 1)
    ui.key("PgDown")
    settings = ui.workspace.settings
    assert (settings.method.window, settings.method.shifts, ui.workspace.test.name) == (
        (11, 9),
        (3, 3),
        "s7/9.png",
    )
    shown = ui.comparison
    cache.clear_cache()
    run = evaluate(ui.workspace.dataset, settings)
    scores = run.scores[run.split.probes.index(ui.workspace.test)]
    assert [each.score for each in shown.ranking] == [scores[each.index] for each in shown.ranking]
    pairs = views(ui)[2].panel
    assert pairs.delta[~pairs.outliers].mean() == pytest.approx(shown.rows[0].candidate.score, rel=1e-12)
    assert f"{shown.rows[0].candidate.score:.4f}" in ui.compare.rows[0].heading.lines[2]


def test_dragging_the_bands_edge_sets_theta_as_one_step_to_undo(ui):
    scatter = views(ui)[2]
    edge, sigma = scatter.panel.theta * math.sqrt(2), scatter.panel.handle[1]
    path = [scatter.position_of(0, -offset) for offset in (edge, edge * 1.2, 3 * sigma * math.sqrt(2))]
    ui.drag(scatter.plot.viewport(), path)
    assert ui.control("threshold").editor.box.value() == 3
    assert scatter.panel.theta == pytest.approx(3 * sigma)
    ui.key("Ctrl+Z")
    assert ui.workspace.settings.method.threshold == 2 and not ui.store.can_undo
    ui.key("Ctrl+Shift+Z")
    assert scatter.panel.theta == pytest.approx(3 * sigma)


def test_the_top_of_the_slider_removes_nothing_and_reset_goes_back(ui):
    control = ui.control("threshold")
    ui.slide(control.editor.slider, control.editor.slider.maximum())
    assert control.editor.box.text() == "∞ σ" and not is_red(pixels(views(ui)[1])).any()
    ui.type(control.editor.box, "1,5")
    assert ui.workspace.settings.method.threshold == 1.5
    ui.click(control.reset)
    assert ui.workspace.settings.method == Outlier()


def test_unlinked_sides_move_alone_and_the_shift_maps_mark_the_winner(ui):
    control = ui.control("shifts")
    ui.click(control.link)
    ui.slide(control.editors[1].slider, 3)
    ui.compare.explainers.small_maps.trigger()
    grids = [view.panel for view in ui.settle().compare.rows[0].small_maps.views if view.isVisible()]
    assert [grid.values.shape for grid in grids] == [(5, 7), (5, 7)]
    won = {grid.values[grid.best] for grid in grids if grid.best}
    assert won == {min(grid.values.min() for grid in grids)} == {ui.comparison.rows[0].candidate.score}


def test_pointing_at_a_pixel_reads_out_its_arithmetic_and_marks_it_everywhere(ui):
    others = [ui.compare.side.photo, *views(ui, 1)]
    before, (_, face, scatter, similarity) = [pixels(view) for view in others], views(ui)
    y, x = map(int, np.argwhere(scatter.panel.outliers)[2000])
    ui.hover(face, face.position_of(((x + 0.5) / 120, (y + 0.5) / 160)) - QPointF(0.5, 0.5))
    text, pairs = ui.compare.readouts[0].text().replace("−", "-"), scatter.panel
    assert (
        f"x {x}, y {y}" in text and f"gallery {pairs.gallery[y, x]:.3f}" in text and "similarity 0." in text
    )
    assert f"{pairs.delta[y, x]:.3f} > θ {pairs.theta:.3f}: outlier" in text
    assert all((pixels(view) != was).any() for view, was in zip(others, before, strict=True))
    far = np.unravel_index(pairs.delta.argmax(), pairs.delta.shape)
    ui.hover(scatter.plot.viewport(), scatter.position_of(pairs.gallery[far], pairs.test[far]))
    assert f"x {far[1]}, y {far[0]}" in ui.compare.readouts[0].text() and similarity.marks.spot


def test_everything_follows_an_eye_during_the_drag_and_the_gallery_is_left_alone(ui):
    photo, (left, right) = ui.compare.side.photo, ui.workspace.test.eyes
    before, ranking = [pixels(view.image) for view in views(ui)], ui.comparison.ranking
    fit = ui.comparison.fit
    ui.drag(photo, [photo.position_of(left), photo.position_of((25, 48))], release=False)
    assert ui.workspace.test.eyes == ((25, 48), right) and ui.comparison.fit is fit
    assert all(
        (pixels(view.image) != was).any() for view, was in list(zip(views(ui), before, strict=True))[1::2]
    )
    ui.type(ui.control("threshold").editor.box, "1.5")
    assert ui.comparison.fit.model.rows is fit.model.rows  # θ normalises nothing again.
    assert ui.comparison.ranking == afresh(ui) != ranking


def test_a_gallery_eye_renews_sigma_and_every_score_and_refits_only_that_person(ui):
    ui.click(ui.compare.side.whose.buttons["A"])
    photo, entry, was = ui.compare.side.photo, ui.comparison.rows[0].entry, ui.comparison
    sigma = views(ui)[2].panel.handle[1]

    def pem_of_each_person():
        return ui.workspace.method("pem").fit(ui.comparison.enrolment.gallery).people

    before = pem_of_each_person()
    assert photo.entry.name == entry.name
    for point in ((60, 40), (25, 56)):
        ui.click(photo, photo.position_of(point))
    assert ui.comparison.rows[0].entry.name == entry.name and ui.comparison.rows[0].entry.eyes == (
        (25, 56),
        (60, 40),
    )
    assert views(ui)[2].panel.handle[1] != sigma
    after = pem_of_each_person()
    assert [person for person in after if after[person] is not before[person]] == [entry.person]
    assert ui.comparison.ranking == afresh(ui) != was.ranking


def test_the_ranking_puts_anyone_in_a_row_and_keys_step_through_the_tests(ui):
    strip, ranking = ui.compare.ranking, ui.comparison.ranking
    ui.click(strip.viewport(), strip.cards()[4].center())
    ui.click(strip.viewport(), strip.cards()[2].center(), Qt.KeyboardModifier.ShiftModifier)
    assert [row.heading.lines[0] for row in ui.compare.rows] == [ranking[2].person, ranking[4].person]
    ui.click(ui.compare.rows[0].heading.unpin)
    assert ui.compare.rows[0].heading.lines[:2] == ("s7", "true person")
    ui.key("Left", ui.compare)
    assert ui.compare.side.names.currentText() == "s7/7.png" and ui.workspace.pinned == (None, None)


def test_a_failure_keeps_the_true_person_in_row_a_and_in_view(ui):
    ui.choose(ui.control("degrade").kind, "noise")
    ui.type(ui.control("degrade").editor.box, "1")
    ui.key("PgDown").key("PgDown").key("PgDown")
    result, strip = ui.comparison, ui.compare.ranking
    assert result.true_rank > 1 and ui.compare.verdict.text().startswith(
        f"✗  {result.ranking[0].person} wins"
    )
    assert ui.compare.verdict.reason.startswith("Nobody is named")
    assert [row.candidate.person for row in result.rows] == ["s8", result.ranking[0].person]
    assert strip.viewport().rect().contains(strip.cards()[result.true_rank - 1])


def test_the_papers_two_methods_share_the_rows_whichever_ranks(ui):
    titles = ["Gallery", "Test, with outliers", "Pixel pairs"]
    for method, credit in zip(ui.workspace.methods, ("", "Outlier method: "), strict=False):
        ui.choose(ui.window.parameters.method, method.title)
        assert ui.comparison.ranking == compare(ui.workspace.case()).ranking
        for row in (0, 1):
            drawn = [view.panel.title for view in views(ui, row)]
            assert drawn == [*(credit + title for title in titles), "PEM similarity"]
    similarity = views(ui)[-1].panel.values
    assert np.linalg.norm(similarity) == pytest.approx(ui.comparison.rows[0].candidate.score, 1e-4)


def test_with_one_image_each_pem_gives_up_its_room_and_its_view_says_why(drive, tmp_path):
    ui = drive(lambda: Workspace.of(ov.load(write_faces(tmp_path / "faces")), Settings()))
    assert [view.panel.title for view in views(ui)] == ["Gallery", "Test, with outliers", "Pixel pairs"]
    ui.click(ui.compare.views.buttons["pem"])
    assert (
        ui.comparison.correct
        and ui.comparison.verdict in ui.compare.verdict.text()
        and "first:2" in ui.compare.view_grid.views[0][0].panel.caption
    )
    ui.click(ui.compare.views.buttons[""]).choose(ui.window.parameters.method, "Probabilistic error model")
    assert ui.compare.verdict.text() == "No ranking" and "first:2" in ui.compare.rows[0].panel_grid.empty
    assert not ui.compare.rows[0].panel_grid.rows


def test_the_model_view_follows_the_pixel_and_the_decision_view_follows_theta(ui):
    panel_grid = ui.compare.view_grid
    ui.click(ui.compare.views.buttons["pem"])
    assert "rank" in panel_grid.rows[1].title and [len(row.panels) for row in panel_grid.rows[:3]] == [
        5,
        5,
        5,
    ]
    face, curves = panel_grid.views[3][0], panel_grid.views[3][-1]
    for spot in ((0.3, 0.8), (0.6, 0.2)):
        ui.hover(face, face.position_of(spot))
        errors, (x, y) = panel_grid.rows[3].panels[2].values, ui.store.state.spot
        assert curves.panel.marks[0].x == pytest.approx(
            errors[int(y * len(errors)), int(x * errors.shape[1])]
        )
    ui.click(ui.compare.viewed_row.buttons["1"])
    assert ui.comparison.rows[1].candidate.person in panel_grid.rows[0].title

    ui.click(ui.compare.views.buttons["outlier"])
    ui.type(ui.control("threshold").editor.box, "3")
    distances, scores = (view.panel for view in panel_grid.views[0])
    assert distances.marks[1].x == pytest.approx(3 * distances.marks[0].x)
    at_theta = {each.label.split()[-1]: np.interp(3, each.x, each.y) for each in scores.series}
    assert min(at_theta, key=at_theta.get) == ui.comparison.ranking[0].person
    assert np.array_equal(panel_grid.views[0][1].items[0].getData()[1], scores.series[0].y)


def test_while_a_slow_method_ranks_the_rows_are_live_marked_and_not_exported(drive):
    gate = threading.Event()

    class Slow(ov.Model):
        def scores(self, sample):
            gate.wait(60)
            return np.arange(200.0)

    @dataclass(frozen=True)
    class Mine(ov.Method):
        name = "mine"
        knob: int = ov.Parameter("knob", "Knob", ov.Number(0, 9), 1, "Does nothing.").field()

        def fit(self, gallery):
            return Slow()

    gate.set()
    ui = drive(lambda: Workspace.of(ov.load(), Settings(Mine())))
    assert ui.comparison.ranking[0].person == "s1" and ui.control("knob").isVisible()
    gate.clear()
    ui.session._pipeline._seconds = 1.0
    ui.session.change({"degrade": "black:0.5@top"})
    ui.until(lambda: not views(ui)[1].panel.values[20:60, 20:100].any())
    assert ui.compare.waiting.text() == "updating…"
    ui.action("Copy Figure").trigger()
    assert "still being computed" in ui.window.banner.text.text() and not ui.session.jobs.running
    gate.set()
    assert ui.settle().compare.waiting.text() == ""


@pytest.mark.parametrize(("size", "large"), [((1280, 720), False), ((960, 540), False), ((1280, 720), True)])
def test_nothing_is_clipped(drive, size, large):
    ui = drive(size=size)
    theme.choose("dark", large=large)
    ui.key("B")
    for view in ("", "steps", "outlier", "pem"):
        ui.store.edit(replace(ui.workspace, view=view))
        ui.settle()
        assert ui.window.size().toTuple() == size
        for panel_grid in filter(lambda panel_grid: panel_grid.isVisible(), ui.compare.panel_grids):
            boxes = [each.geometry() for each in panel_grid.shown_views]
            assert boxes and all(panel_grid.rect().contains(box) for box in boxes)
            assert not any(one.intersects(other) for n, one in enumerate(boxes) for other in boxes[:n])
    assert pixels(ui.window)[-3, -3, :3].max() < 50

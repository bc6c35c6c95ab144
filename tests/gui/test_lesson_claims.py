"""What each step says is true, and so is what it says will happen when its suggestion is tried."""

import math

import numpy as np
import pytest

from outlierviz.core.text import ordinal
from outlierviz.documents.lessons import built_in, read_lesson
from tests.gui.driver import pixels
from tests.gui.student import Student, lesson_bar

SCARF = np.s_[105:]
PUPIL = 59.6, 50.6


def lift(pairs):
    return pairs.test - pairs.gallery


def step_1_1(s):
    a, b = s.result.rows
    s.reads(f"such as {s.winner}")
    assert (a.role, b.role) == ("true person", "best rival") and a.candidate.score < b.candidate.score
    strip = s.ui.compare.ranking
    s.ui.click(strip.viewport(), strip.cards()[2].center())
    chosen = s.result.rows[1].candidate
    s.reads(f"of {chosen.person}, who is 3rd", f"Click {chosen.person} in", f"{chosen.person} is in place B")
    assert chosen.score > b.candidate.score


def step_1_2(s):
    assert s.ui.store.state.spot[1] < 0.25 and min(s.read_out("gallery")[0], s.read_out("test")[0]) > 0.7
    s.ui.hover(s.view(0, 1), s.view(0, 1).position_of((0.275, 0.375)))
    assert max(s.read_out("gallery")[0], s.read_out("test")[0]) < 0.35


def step_1_3(s):
    gallery, test, delta = (s.read_out(name)[1] for name in ("gallery", "test", "√2 ="))
    gap = test - gallery
    s.reads(f"is {gallery:.2f} and {test:.2f}", f"is {gap:.2f} long", f"δ = {gap:.2f} / √2 = {delta:.2f}")
    assert math.dist((gallery, test), [(gallery + test) / 2] * 2) == pytest.approx(delta, abs=0.001)
    plot = s.view(1, 2)
    drawn = pixels(plot.plot.viewport())
    for side in ((gallery, gallery + gap / 2), (gallery + gap / 2, test)):
        x, y = plot.position_of(*side).toPoint().toTuple()
        around = drawn[y - 3 : y + 4, x - 3 : x + 4, :3]
        assert around.min(axis=2).max() > 150 and around.max(axis=2).min() < 110
    photo = s.ui.compare.side.photo
    s.ui.hover(photo, photo.position_of((45, 32)))
    assert max(s.read_out("√2 =")) < delta / 3


def step_1_4(s):
    a, b = (row.candidate.score for row in s.result.rows)
    assert [a, b] == pytest.approx([each.delta.mean() for each in s.pairs], rel=1e-4)
    s.reads(f"diagonal and scores {a:.3f}", f"out and scores {b:.3f}")
    plot = s.view(1, 2)
    s.ui.drag(
        plot.plot.viewport(),
        [plot.position_of(*at) for at in ((0.1, 0.35), (0.1, 0.9), (0.65, 0.9))],
    )
    chosen = s.ui.store.state.selection.mask
    assert chosen.sum() > 500 and lift(s.pairs[1])[chosen].min() > 0.15
    s.reveal()
    assert lift(s.pairs[1])[s.ui.store.state.selection.mask].mean() > 0.2


def equation(s, stage):
    """The lines of a stage of Steps, counted from 1."""
    return s.ui.session.scene.view[stage - 1].panels[-1].lines


def step_1_5(s):
    delta, mean = equation(s, 4), equation(s, 6)
    face = s.ui.compare.view_grid.views[1][0]
    s.ui.hover(face, face.position_of((0.5, 0.2)))
    assert equation(s, 4) != delta and equation(s, 6) == mean
    s.reveal()
    assert equation(s, 4) != delta and equation(s, 6) == mean


def step_2_1(s):
    s.reads(f"{s.winner} wins easily")
    assert float(s.lead[:-1]) > 50 and abs(lift(s.pairs[0]).mean()) < 0.02
    s.enter("degrade", 0.2)
    s.reads("up to 0.2", f"{s.truth} loses")
    assert not s.result.correct and (lift(s.pairs[0]) > 0.1).mean() > 0.95


def step_2_2(s):
    s.reads(f"{s.truth} has fallen to {ordinal(s.result.true_rank)}", f"winner, {s.winner},")
    assert (lift(s.pairs[0]) > 0.1).mean() > 0.95 and s.pairs[1].gallery.mean() > s.pairs[
        0
    ].gallery.mean() + 0.1
    s.ui.click(s.ui.control("pixels").choices.buttons["normalised"])
    s.reads(f"{s.winner} wins again")
    assert s.result.correct and abs(lift(s.pairs[0]).mean()) < 0.02


def step_2_3(s):
    s.reads(f"score is {s.result.rows[0].candidate.score:.2f}", "up to 0.2")
    assert equation(s, 3)[0] == "t, g = {x − m}/{s}"
    for offset in (0.1, 0.2):
        s.enter("degrade", offset)
        assert s.ui.workspace.settings.degrade.amount == offset
        s.reads(f"stays at {s.result.rows[0].candidate.score:.2f}")


def step_2_4(s):
    def smoothness():
        face = s.pairs[0].test
        return np.corrcoef(face[2:].ravel(), face[:-2].ravel())[0, 1]

    m, n = (round(editor.box.value()) for editor in s.ui.control("window").editors)
    s.reads(f"here {m}×{n}", f"{s.winner} leads by {s.lead}")
    assert smoothness() > 0.6
    s.enter("window", 3)
    s.reads("down to 3×3", f"shrinks to {s.lead}")
    assert smoothness() < 0.3


def step_3_1(s):
    s.reads(f"recognise {s.winner}", f"Will {s.winner} still")
    assert s.result.correct and not s.pairs[0].outliers.any()
    s.ui.choose(s.ui.control("degrade").kind, "scarf")
    s.reads(f"{s.winner} is closer than {s.truth}")


def step_3_2(s):
    a, b = s.read_out("mean δ")
    s.reads(f"{a:.2f} against the true person, but only {b:.2f} against {s.winner}", f"make {s.winner} win")
    assert s.result.rows[1].candidate.person == s.winner != s.truth
    s.loop(2, 90)
    a, b = s.read_out("mean δ")
    assert a < 0.85 * b


def step_3_3(s):
    red = s.pairs[0].outliers
    s.reads(f"and {s.winner} wins again")
    assert s.result.correct and red[SCARF].sum() > 0.6 * red.sum()
    slider = s.ui.control("threshold").editor.slider
    s.ui.slide(slider, slider.maximum())
    assert not s.pairs[0].outliers.any() and not s.result.correct


def step_3_4(s):
    before = s.result.rows[0].candidate.score
    assert s.step.spot[1] > SCARF.start and equation(s, 5)[-1].endswith("ignored")
    s.enter("threshold", 6)
    s.reads("up to 6")
    assert equation(s, 5)[-1].endswith("kept") and s.result.rows[0].candidate.score > before


def step_3_5(s):
    before = s.pairs[0].outliers
    assert 0.03 < before.mean() < 0.15
    s.ui.click(s.ui.compare.tools.tools.buttons["brush"])
    assert s.ui.compare.tools.fill.currentText() == "noise"
    face = s.view(0, 1)
    s.ui.drag(face, [face.position_of((x, 0.17)) for x in (0.1, 0.5, 0.9)])
    assert s.pairs[0].outliers[20:35].mean() > 2 * before[20:35].mean() and s.result.correct
    s.reads(f"{s.winner} still wins")


def step_4_1(s):
    chart = s.ui.session.scene.view[0].panels[0]
    sigma, theta = (mark.x for mark in chart.marks)
    assert (chart.series[0].style, chart.series[0].role) == ("histogram", "neutral")
    s.reads(f"here {sigma:.2f}", f"usually {theta / sigma:g}σ", "up to 3")
    s.enter("threshold", 3)
    assert [mark.x for mark in s.ui.session.scene.view[0].panels[0].marks] == pytest.approx(
        [sigma, 3 * sigma]
    )


def step_4_2(s):
    s.reads(
        f"At {s.ui.workspace.settings.method.threshold:g}σ", f"{s.pairs[0].outliers.mean():.0%} of the true"
    )
    s.reads(*(f"the scores are about {each.score:.2f}" for each in s.result.ranking))
    s.reads(f"{s.truth} is lost among them", f"find {s.truth}")
    assert s.result.true_rank > 10
    s.enter("threshold", 1)
    s.reads("to 1σ", f"and {s.winner} wins")
    assert s.result.correct


def step_4_3(s):
    s.reads(f"At {s.ui.workspace.settings.method.threshold:g}σ", f"the win to {s.winner}")
    assert max(each.outliers.mean() for each in s.pairs) < 0.01 and not s.result.correct
    s.enter("threshold", 2)
    s.reads("to 2σ", f"and {s.winner} wins")
    assert s.result.correct and s.pairs[0].outliers[SCARF].sum() > s.pairs[0].outliers.sum() / 2


def step_4_4(s):
    series = s.ui.session.scene.view[0].panels[1].series
    lowest = np.argmin([each.y for each in series], axis=0)
    first, last = np.flatnonzero(lowest == 0)[[0, -1]]
    assert not lowest[first:last].any() and (lowest[last + 1 :] == 1).all()
    low, high = series[0].x[[first, last + 1]]
    s.reads(f"curve of {s.truth} is lowest")
    assert low < 0.5 and 4.2 < high < 4.4
    s.enter("threshold", 4.4)
    s.reads(f"By 4.4σ the winner is {s.winner}")


def step_5_1(s):
    s.reads(f"{s.winner} wins")
    red = s.pairs[0].outliers.mean()
    assert s.result.correct and s.ui.workspace.test.eyes[1] == PUPIL
    for down in (6, 15, 10):
        s.drag_right_eye((PUPIL[0], PUPIL[1] + down))
        assert not s.result.correct and s.pairs[0].outliers.mean() > 1.5 * red
    s.reads(f"{s.truth} loses")


def slip(s):
    """How far the right eye is below the pupil, in the photo's pixels."""
    return s.ui.workspace.test.eyes[1][1] - PUPIL[1]


def raised(s):
    """By how many crop pixels the winning shift lifts the right eye."""
    grid = s.result.rows[0].explanation.grids[1]
    return -int(grid.rows[grid.best[0]])


def step_5_2(s):
    s.reads(f"{s.truth} has fallen to {ordinal(s.result.true_rank)}")
    s.enter("shifts", 5)
    s.reads("shifts to 5×5", f"{s.winner} wins again")
    assert s.result.correct and s.ui.workspace.settings.method.shifts == (5, 5) and raised(s) > 0


def step_5_3(s):
    workspace = s.ui.workspace
    error = round(slip(s) * math.dist(*workspace.template.eyes) / math.dist(*workspace.test.anchor))
    s.reads("A {}×{} grid".format(*workspace.settings.method.shifts), f"{s.winner} leads by only {s.lead}")
    assert raised(s) < error
    s.enter("shifts", 15)
    s.reads("shifts to 15×15", f"grows to {s.lead}")
    assert raised(s) == error


def step_5_4(s):
    s.reads(f"{s.truth} is {ordinal(s.result.true_rank)}")
    s.ui.session.change({"shifts": 15})
    assert not s.ui.settle().comparison.correct
    s.ui.key("Ctrl+R")
    s.drag_right_eye(PUPIL)
    s.reads(f"{s.truth} to {ordinal(s.result.true_rank)}")


def step_6_1(s):
    def rows():
        return [np.array([each.values for each in row.panels]) for row in s.ui.session.scene.view[:3]]

    images, shared, errors = rows()
    s.reads(f"the {len(images)} photos of {s.truth}")
    s.reads(f"just {np.linalg.matrix_rank(shared.reshape(len(shared), -1), rtol=1e-4)} pictures")
    assert abs(images - shared - errors).max() < 0.01
    s.enter("sparsity", 1.5)
    s.reads("to 1.5")
    assert abs(rows()[2]).mean() < abs(errors).mean() / 4


def step_6_2(s):
    s.reads(f"photos of {s.truth}", f"photo of {s.truth}")
    s.ui.choose(s.ui.control("degrade").kind, "scarf")
    test, rebuilt, error = (each.values for each in s.ui.session.scene.view[3].panels[:3])
    assert np.allclose(test - rebuilt, error, atol=1e-4)
    assert abs(error[49:]).mean() > 1.5 * abs(error[:42]).mean()


def step_6_3(s):
    def similarity():
        return float(s.ui.session.scene.view[3].panels[-1].caption.split()[-1])

    person = s.result.rows[0].candidate.person
    s.reads(f"photos of {person}", f"usual for {person}", "near 0")
    assert s.ui.store.state.spot[1] > SCARF.start / 160 and similarity() < 0.05
    face, found = s.ui.compare.view_grid.views[3][0], []
    for x in np.linspace(0.25, 0.75, 5):
        for y in (0.13, 0.18, 0.23):
            s.ui.hover(face, face.position_of((x, y)))
            found.append(similarity())
    assert np.median(found) > 0.8
    s.reveal()
    assert similarity() > 0.8


def step_6_4(s):
    images, scores = [row[0].values for row in s.result.panels], [e.score for e in s.result.ranking]
    assert np.linalg.norm(images[0]) == pytest.approx(max(scores), rel=1e-4) and s.result.correct
    s.reads(f"stops at {images[0].min():.0f}", f"So {s.winner} wins")
    dark = [[(part < 0.2).mean() for part in (each[49:], each[:42])] for each in images]
    assert all(scarf > 0.2 and scarf > 1.5 * above for scarf, above in dark), dark
    s.loop(2, 95, column=0)
    a, b = s.read_out("mean similarity")
    assert a > b
    s.reveal()
    s.reads("similarity of {:.2f} against {:.2f}".format(*s.read_out("mean similarity")))


def regions(s):
    """Each region's part of A's lead, as the evidence card draws it."""
    assert s.ui.compare.evidence.isVisible() and s.ui.compare.evidence.evidence.exact
    bars = s.ui.compare.evidence.evidence.bars
    return dict(zip(bars.labels, bars.values, strict=True))


def step_7_1(s):
    def red():
        mask = s.result.panels[0][1].outliers
        return mask[len(mask) * 2 // 3 :].mean(), mask[: len(mask) // 2].mean()

    lower, upper = red()
    s.ui.choose(s.ui.control("degrade").kind, "scarf")
    assert red()[0] > max(lower, 0.8) and red()[1] < upper and s.result.correct
    s.reads(f"{s.winner} still wins")


def step_7_2(s):
    s.reads(f"{s.winner} is ahead of {s.rival} by {s.lead}", f"most for {s.winner}")
    assert not s.ui.compare.evidence.isVisible()
    s.reveal()
    parts = regions(s)
    assert max(parts, key=parts.get) == "brows and forehead"
    assert sum(parts.values()) == pytest.approx(float(s.lead[:-1]), abs=0.06)


def step_7_3(s):
    s.reads(f"favours {s.rival}", f"will favour {s.winner}")
    a, b = ((~row[1].outliers)[55:].mean() for row in s.result.panels)
    assert regions(s)["scarf"] < -5 and b > a and regions(s)["eyes"] > 5
    s.ui.choose(s.ui.control("degrade").kind, "sunglasses")
    assert abs(regions(s)["eyes"]) < 0.5 and regions(s)["mouth and chin"] > 5 and s.result.correct
    s.reads(f"{s.winner} still wins")


def step_7_4(s):
    s.reads(f"here {s.ui.workspace.settings.method.keep}", f"{s.winner} leads by {s.lead}")
    s.enter("keep", 1)
    s.reads("kept” to 1", f"falls to {s.lead}")


def step_8_1(s):
    s.reads(f"front, {s.winner} wins", f"Will {s.winner} still")
    assert float(s.lead[:-1]) > 30 and all("front" in each.name for each in s.result.case.gallery)
    s.ui.choose(s.ui.compare.side.names, turned := "013/neutral_right_3quarter.jpg")
    s.reads(turned, f"{s.truth} is {ordinal(s.result.true_rank)}")


def step_8_2(s):
    assert not s.result.correct
    s.ui.click(s.ui.control("warp").choices.buttons["mesh"])
    s.reads(f"find {s.truth}", f"Yes: {s.winner} wins")
    assert s.result.correct and s.pairs[0].unseen.any() and s.ui.compare.side.photo.overlay


def step_8_3(s):
    s.reads(f"{s.winner} leads by {s.lead}")
    before = float(s.lead[:-1])
    s.ui.choose(s.ui.compare.side.names, frontal := "013/smiling_front.jpg")
    s.reads(frontal)
    assert float(s.lead[:-1]) > before


def step_9_1(s):
    s.reads(f"as {s.winner} is here", f"once {s.truth} is", "to 0.25")
    s.enter("strangers", 0.25)
    s.reads(f"Now {s.winner} wins")
    assert s.result.true_rank is None


def step_9_2(s):
    s.reads(f"{s.winner} lies far from the look-alikes", f"when {s.truth} is", "to 0.25")
    assert s.result.stands_out and s.ui.compare.ranking.scores.isVisible()
    s.enter("strangers", 0.25)
    assert not s.result.stands_out and s.ui.compare.verdict.text().startswith("Not named")


def step_9_3(s):
    risk = s.ui.workspace.settings.risk
    s.reads(f"at most {risk:.0%} of", f"risk, {risk}", "to 0.5")
    s.reads(f"tries {len(s.result.decision.strangers)} strangers")
    assert not s.result.stands_out
    s.enter("risk", 0.5)
    s.reads(f"taken for {s.winner}")
    assert s.result.stands_out and s.winner != s.truth and s.ui.compare.verdict.text().startswith("✗")


def step_10_1(s):
    s.reads(f"{s.truth} is in the gallery", f"door, {s.truth} would", f"lets {s.truth} in", "to 0.25")
    assert s.result.correct and s.result.decision.measured and not s.result.stands_out
    s.enter("risk", 0.25)
    s.reads(f"so {s.winner} is named")
    assert s.result.stands_out


def step_10_2(s):
    s.reads(f"This is {s.truth}", f"happens to {s.truth}", "to 0.25")
    assert s.result.true_rank is None and not s.result.stands_out
    s.enter("risk", 0.25)
    s.reads(f"{s.truth} is taken for {s.winner}")
    assert s.result.stands_out


def step_10_3(s):
    s.reads(f"{s.truth} got in", f"gallery, {s.winner}")
    assert s.result.stands_out and s.result.true_rank is None
    s.ui.choose(s.ui.compare.side.names, other := "s26/10.png")
    s.reads(other, f"stranger {s.truth}")
    workspace = s.ui.workspace
    photos = [entry.name for entry in workspace.split.probes if entry.person == s.truth]
    decisions = [workspace.showing(name).case().match().decision for name in photos]
    assert len(photos) == 10 and not any(each.names(workspace.settings.risk) for each in decisions)


def step_10_4(s):
    s.reads(f"{s.truth} is one of")
    s.ui.choose(s.ui.control("degrade").kind, "mask")
    s.reads(f"{s.winner} is still named")
    assert s.result.correct and s.result.stands_out


STEPS = [
    (lesson, step + 1)
    for lesson, path in enumerate(built_in(), 1)
    for step in range(len(read_lesson(path).steps))
]


@pytest.mark.parametrize(("lesson", "step"), STEPS)
def test_a_step_tells_the_truth(ui, lesson, step):
    check = globals().get(f"step_{lesson}_{step}")
    assert check, "this step has no check"
    student = Student(ui, lesson, step)
    bar, words = lesson_bar(ui), student.step
    assert not student.not_on_screen(f"{words.text} {words.predict}")
    assert " ".join(words.predict.split()) in bar.task.text() and words.answer[:30] not in bar.task.text()
    check(student)
    assert not student.unchecked
    if not bar.answered:  # The answer shows what the student found by hand.
        by_hand = [(row.candidate.person, row.rank) for row in student.result.rows]
        student.reveal()
        assert [(row.candidate.person, row.rank) for row in student.result.rows] == by_hand
    assert bar.task.text() == " ".join(words.answer.split()) and not student.not_on_screen(words.answer)


def test_a_number_that_is_off_or_unchecked_is_noticed(ui):
    student = Student(ui, 1, 4)
    for wrong in ("scores 0.032", "scores 0.03", "31"):
        with pytest.raises(AssertionError):
            student.reads(wrong)
    student.reads("0.031")
    assert student.not_on_screen("0.031 and 19200") == ["19200"]
    assert student.unchecked == ["0.076."]

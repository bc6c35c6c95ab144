"""The strip of scores under the ranking, and its line."""

import numpy as np
from PySide6.QtCore import QPointF

import outlierviz as ov
from outlierviz.matching.settings import RISK, Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import pixels
from tests.small import QUICK, small


def at(strip, x):
    return QPointF(float(x), strip.height() / 2)


def winner_x(ui):
    decision = ui.comparison.decision
    return float(ui.compare.ranking.scores.x_of(decision.costs[decision.person]))


def test_a_stranger_is_named_only_once_the_line_is_dragged_past_the_winner(drive):
    def stranger():
        workspace = Workspace.of(ov.load(), Settings(strangers=0.5))
        return workspace.showing(workspace.split.probes[-1].name)

    ui = drive(stranger)
    strip, scores = ui.compare.ranking.scores, ui.comparison.scores
    assert "nobody in the gallery stands out" in ui.compare.verdict.text() and strip.line_x < winner_x(ui)
    before = pixels(strip)
    ui.drag(strip, [at(strip, strip.line_x), at(strip, strip.line_x + 5), at(strip, winner_x(ui) + 6)])
    assert ui.workspace.settings.risk > RISK.default and ui.comparison.scores is scores
    assert "who stands out" in ui.compare.verdict.text() and not np.array_equal(pixels(strip), before)
    ui.menu("Undo")
    assert ui.workspace.settings.risk == RISK.default and np.array_equal(pixels(strip), before)


def test_a_press_on_the_strip_scrolls_the_ranking_to_that_score(ui):
    ranking = ui.compare.ranking
    assert 39 not in ranking.cards()
    ui.click(ranking.scores, at(ranking.scores, ranking.scores.track.right()))
    assert 39 in ranking.cards() and ui.workspace.settings.risk == RISK.default


def test_a_gallery_of_two_has_a_line_among_the_bundled_people(drive, tmp_path):
    ui = drive(lambda: Workspace.of(small(tmp_path, people=2), QUICK).showing("s2/2.png"))
    strip = ui.compare.ranking.scores
    assert len(ui.comparison.ranking) == 2 and len(ui.comparison.decision.bundled_costs) == 140
    assert (
        winner_x(ui) < strip.line_x < strip.track.right() and "Recognised as s2" in ui.compare.verdict.text()
    )
    marks = pixels(strip)[strip.height() // 2, round(strip.line_x) + 8 : round(strip.track.right()), 0]
    assert (abs(np.diff(marks)) > 40).sum() > 40


def test_the_strip_says_what_was_measured_and_the_look_alikes_are_shown(ui):
    card = ui.compare.look_alikes
    assert ui.compare.ranking.scores.caption == "1 of 142 bundled strangers pass"
    assert card.caption == "Clearly closer than these five" and len(card.boxes()) == 5
    ui.until(lambda: card.thumbnails.idle)
    shown = pixels(card)
    for box in card.boxes():
        assert shown[int(box.top()) + 2 : int(box.bottom()) - 2, int(box.center().x())].std() > 10


def test_no_name_is_given_until_new_settings_have_been_judged(ui):
    seen = []
    ui.session.drawn.connect(lambda: seen.append(ui.compare.verdict.text()))
    ui.session.change({"threshold": 1.85})
    ui.settle()
    assert all("Recognised" not in text for text in seen) and " wins" in seen[-1]
    assert "Recognised as" in ui.compare.verdict.text()

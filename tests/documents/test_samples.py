"""Files that earlier versions wrote open whole, with the numbers that version 0.1.0 gave for them."""

import json
from pathlib import Path

import numpy as np
import pytest

from outlierviz.documents import results
from outlierviz.documents.lessons import open_lesson
from outlierviz.documents.workspace import open_workspace
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from tests.small import Likeness

HERE = Path(__file__).parent
NUMBERS = json.loads((HERE / "version1/numbers.json").read_text())
PROCESSORS = 1e-3
"""The relative difference that another kind of processor may make to these scores."""


@pytest.fixture(params=["version1", "version2"])
def samples(request):
    return HERE / request.param


def assert_ranking(workspace, expected):
    ranking = compare(workspace.case()).ranking[:4]
    assert [each.person for each in ranking] == [person for person, _ in expected]
    assert [each.score for each in ranking] == pytest.approx([score for _, score in expected], PROCESSORS)


def test_a_workspace_keeps_what_was_on_screen(samples):
    workspace = open_workspace(samples / "workspace.outlierviz.json")
    shown = workspace.test.name, workspace.pinned, workspace.editing, workspace.view, workspace.opacity
    assert shown == ("s3/3.png", (None, "s2"), "s2/1.png", "pem", 0.4)
    assert (workspace.test.eyes, workspace.test.anchor) == (
        ((30, 50.5), (63, 52)),
        ((39.1, 53.5), (72.3, 54)),
    )
    assert workspace.dataset.named["s2/1.png"].eyes == ((29, 51), (61.5, 51))
    assert [type(mark).__name__ for mark in workspace.settings.paint.marks] == ["Stroke", "Sticker"]


@pytest.mark.parametrize("method", NUMBERS["workspace"])
def test_a_workspace_gives_the_same_ranking_by_each_method(samples, method):
    workspace = open_workspace(samples / "workspace.outlierviz.json")
    assert_ranking(workspace.changed({"method": method}), NUMBERS["workspace"][method])


def test_a_lesson_gives_the_same_ranking_at_each_step():
    _, steps = open_lesson(HERE / "version1/lesson.toml")
    for step, expected in zip(steps, NUMBERS["lesson"], strict=True):
        assert_ranking(step.workspace, expected)


@pytest.mark.parametrize("name", ["two-methods", "own-method"])
def test_results_keep_their_numbers(samples, name):
    back = results.read_results(samples / name)
    assert back.warnings == ()
    assert NUMBERS[name] == [
        {
            "method": run.settings.method.name,
            "correct": run.correct,
            "winners": [[each.winner.person, each.winner.score] for each in run.outcomes],
        }
        for run in back.runs
    ]


@pytest.mark.parametrize("name", ["two-methods", "own-method"])
def test_the_settings_of_results_give_their_scores_again(samples, name):
    for run in results.read_results(samples / name, methods=[Likeness()]).runs:
        np.testing.assert_allclose(evaluate(run.dataset, run.settings).scores, run.scores, PROCESSORS)


def test_results_keep_their_notes(samples):
    (note,) = results.read_results(samples / "two-methods").annotations.values()
    assert (note.tag, note.note) == ("pose", "Turned a little, Zoë says.")

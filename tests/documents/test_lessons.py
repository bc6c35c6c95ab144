import re
from pathlib import Path

import pytest

from outlierviz.core.errors import UserError
from outlierviz.documents.lessons import Screen, add_answer, built_in, open_lesson, read_lesson
from outlierviz.documents.workspace import WorkspaceDocument, restore, save_workspace

HEAD = 'format = "outlierviz lesson"\nversion = 1\ntitle = "Mine"\n'
STEP = '[[step]]\ntitle = "a"\ntext = "b"\n'


@pytest.fixture
def stages(tmp_path):
    def read(content):
        (path := tmp_path / "mine.toml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return open_lesson(path)[1]

    return read


def test_ten_short_lessons_ask_for_a_prediction_at_every_step():
    lessons = [read_lesson(path) for path in built_in()]
    assert len(lessons) == 10
    assert all(
        3 <= len(each.steps) <= 5 and all(step.predict and step.task and step.answer for step in each.steps)
        for each in lessons
    )


def test_a_step_starts_from_the_lesson_and_never_from_the_step_before(stages):
    shared = 'test_image = "s2/7.png"\nview = "pem"\nsettings = { threshold = 3, shifts = 1 }\n'
    own = 'settings.threshold = inf\nview = "pixels"\npinned = ["", "s9"]\neyes = [[30, 50], [60, 52]]\n'
    first, second = (each.workspace for each in stages("\ufeff" + HEAD + shared + STEP + own + STEP))
    assert (first.settings.method.threshold, first.settings.method.shifts) == (float("inf"), (1, 1))
    assert (first.test.name, first.test.eyes) == ("s2/7.png", ((30, 50), (60, 52)))
    assert (first.view, first.pinned) == ("", (None, "s9"))
    assert (second.settings.method.threshold, second.view, second.pinned) == (3, "pem", (None, None))
    assert second.test.eyes == first.test.anchor != first.test.eyes


def test_marks_are_given_in_pixels_of_the_crop(stages):
    (stage,) = stages(HEAD + STEP + "spot = [59, 0]\nselection = [[9, 2], [4, 30]]")
    assert stage.spot == (59.5 / 120, 0.5 / 160) and stage.region == (slice(2, 31), slice(4, 10))


def test_a_saved_workspace_is_a_step_whose_eyes_stay_its_own(stages, tmp_path):
    eyes = (30, 50), (60, 52)
    saved = restore(WorkspaceDocument(test_image="s1/6.png", settings={"window": 9}), tmp_path).placed(eyes)
    (tmp_path / "steps").mkdir()
    save_workspace(saved, tmp_path / "steps" / "one.json")
    own = 'workspace = "steps/one.json"\nsettings.shifts = 3\n'
    first, second = (each.workspace for each in stages(HEAD + "settings.threshold = 4\n" + STEP + own + STEP))
    method = first.settings.method
    assert (first.test.eyes, method.window, method.shifts, method.threshold) == (eyes, (9, 9), (3, 3), 2)
    assert second.test.name == "s1/6.png" and second.test.eyes != eyes


def test_the_manuals_example_opens(stages):
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    first, second = stages(re.search("```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert first.workspace.settings.degrade.kind == "sunglasses" and "threshold" in second.step.controls


def test_an_answer_changes_only_what_it_names(stages):
    own = 'spot = [1, 1]\nsettings.shifts = 3\nanswer = "c"\n'
    own += "then = { settings.threshold = 1, selection = [[0, 0], [2, 2]] }"
    (stage,) = stages(HEAD + STEP + own)
    before, after = (each.workspace.settings.method for each in (stage, stage.answered))
    assert (before.threshold, after.threshold, after.shifts) == (2, 1, (3, 3))
    assert stage.spot and not stage.answered.spot and stage.answered.region


def test_the_samples_of_both_versions_open():
    old, new = (open_lesson(Path(__file__).parent / f"version{n}/lesson.toml")[1][0] for n in (1, 2))
    assert old.step.controls == ("readout", "legend", "threshold", "window") and old.step.panels is None
    assert (new.step.controls, new.step.panels) == (("readout", "threshold"), (1, 2))
    assert [each.workspace.settings.method.threshold for each in (new, new.answered)] == [2.5, 1]
    assert [each.name for each in new.workspace.columns] == ["outlier"]


def test_an_answer_is_not_recorded_where_the_steps_own_settings_would_override_it(stages, tmp_path):
    (stage,) = stages(text := HEAD + STEP + 'answer = "c"\nsettings.threshold = 3')
    with pytest.raises(UserError, match="was not added from the window"):
        add_answer(tmp_path / "mine.toml", Screen(), stage.workspace)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


MISTAKES = {
    "needs an 'answer'": HEAD + STEP + "then.spot = [1, 1]",
    "needs two of them": HEAD + STEP + 'predict = "p"\nanswer = "a"\nchoices = ["x", "x"]',
    "step 1: 'right' must": HEAD + STEP + 'predict = "p"\nanswer = "a"\nchoices = ["x", "y"]\nright = "X"',
    "Mend 'panels' in step 1": HEAD + STEP + "panels = [0]",
    "is not sound TOML": "title = ",
    "recursion": "a = " + "[" * 5000,
    "is not UTF-8": HEAD.encode("utf-16"),
    "past the limit of 1 MB": "#" * (2**20 + 1),
    "Mend 'version'": "",
    "Mend 'format'": "version = 1",
    "later version": HEAD.replace("1", "3") + "novelty = true",
    "Mend 'step': Field required": HEAD,
    "at most 100": HEAD + STEP * 101,
    "no such key as 'txet' in step 2": HEAD + STEP + STEP.replace("text", "txet"),
    "Mend 'text' in step 1": HEAD + STEP.replace('"b"', '" "'),
    "Mend 'spot' in step 1": HEAD + STEP + "spot = [0.5, 0.5]",
    "step 1: there is no control 'theta': choose from": HEAD + STEP + 'controls = ["theta"]',
    "no setting 'treshold'": HEAD + STEP + "settings.treshold = 1",
    "no method 'os.system'": HEAD + STEP + 'settings.method = "os.system"',
    "['pem']": HEAD + STEP + 'settings.method = ["pem"]',
    "step 2: Threshold θ takes a number": HEAD + STEP + STEP + "settings.threshold = 99",
    "Window takes": HEAD + STEP + "settings.window = 2020-01-01",
    "'s1/1.png' is not a test image": HEAD + STEP + 'test_image = "s1/1.png"',
    "'nobody' is not in the gallery": HEAD + STEP + 'pinned = ["nobody", ""]',
    "[120, 0] is outside the crop": HEAD + STEP + "spot = [120, 0]",
    "is outside the image": HEAD + STEP + "eyes = [[1, 1], [500, 1]]",
    "no workspace file at 'gone.json'": HEAD + STEP + 'workspace = "gone.json"',
    "no workspace file at 'a\\x00'": HEAD + STEP + 'workspace = "a\\u0000"',
    "from the lesson's folder": HEAD + STEP + f"workspace = '{Path(__file__).resolve()}'",
    "is not sound JSON": HEAD + STEP + 'workspace = "mine.toml"',
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_gets_one_line_that_names_the_file(stages, message):
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        stages(MISTAKES[message])
    assert "mine.toml" in str(caught.value) and "\n" not in str(caught.value)


def test_a_folder_is_no_lesson(tmp_path):
    with pytest.raises(UserError, match="is not a file"):
        read_lesson(tmp_path)

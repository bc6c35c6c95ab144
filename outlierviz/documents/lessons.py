"""Reading and writing lessons: TOML files in which each step is a workspace, a few sentences and controls."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write, resource
from outlierviz.core.types import Eyes, Point
from outlierviz.data.dataset import Dataset
from outlierviz.documents.archive import ARCHIVE_SUFFIX, pack, unpack
from outlierviz.documents.reader import Content, FileFormat
from outlierviz.documents.workspace import SUFFIX, WorkspaceDocument, read_document, restore, save_workspace
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import STEPS, Workspace
from outlierviz.methods.blend import JOIN
from outlierviz.methods.registry import DEFAULT, METHODS, parameters

MOST_STEPS = 100

PARTS = "method", "view", "paint", "opacity", "evidence", "scores", "readout", "legend"
"""What a step's `controls` may name, besides parameters."""

ALWAYS_IN_VERSION_1 = "readout", "legend"


Pixel = tuple[int, int]
"""(x, y) in the crop, as the window's readout gives it."""

_Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class _Setup(BaseModel):
    """What is on screen. A lesson gives it for all its steps, and a step changes what it needs to."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    workspace: str | None = None
    """A workspace file, relative to the lesson. Without one, the step uses the demo."""
    test_image: str | None = None
    settings: dict[str, Any] = {}
    view: str | None = None
    pinned: tuple[str, str] | None = None
    """The people in rows A and B; "" leaves a row to the ranking."""
    opacity: Annotated[float, Field(ge=0, le=1)] | None = None
    eyes: Eyes | None = None
    """The test image's eyes, in its own pixels."""
    explainers: tuple[str, ...] | None = None
    """The methods whose pictures stand beside those of the one that ranks."""
    panels: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1)] | None = None
    """The panels on show, counted from 1 along a row, or along the rows of a method's own view."""


class Screen(_Setup):
    controls: tuple[str, ...] = ()
    spot: Pixel | None = None
    selection: tuple[Pixel, Pixel] | None = None
    """Opposite corners of a rectangle, both inside it."""


_Sentences = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
_Choice = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]


class Step(Screen):
    title: _Title
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600)]
    predict: _Sentences = ""
    """A question, to be answered before anything is tried."""
    choices: Annotated[tuple[_Choice, ...], Field(max_length=4)] = ()
    """The student commits to one of these before the answer shows."""
    right: _Choice | None = None
    """The choice that is right, if one is."""
    task: _Sentences = Field("", alias="try")
    answer: _Sentences = ""
    """It stays hidden until the student asks for it."""
    then: Screen | None = None
    """What changes on screen as the answer is shown."""

    @model_validator(mode="after")
    def _is_whole(self) -> "Step":
        if self.then and not self.answer:
            raise ValueError("a step with 'then' needs an 'answer'")
        if self.choices and not (self.predict and self.answer and len(set(self.choices)) > 1):
            raise ValueError("a step with 'choices' needs two of them, a 'predict' and an 'answer'")
        if self.right not in (None, *self.choices):
            raise ValueError("'right' must be spelt as one of the 'choices'")
        return self

    def response(self, choice: str) -> str:
        """What a student who made this choice is told, before the answer."""
        if self.right is None:
            return f"You chose “{choice}”."
        return f"✓ You chose “{choice}”." if choice == self.right else f"✗ You chose “{choice}”."


class Lesson(_Setup):
    format: Literal["outlierviz lesson"]
    version: Annotated[int, Field(ge=1)]
    title: _Title
    controls: tuple[str, ...] = ()
    """On show in every step, beside the step's own."""
    steps: list[Step] = Field(alias="step", min_length=1, max_length=MOST_STEPS)


def _version_1_to_2(content: Content) -> None:
    """Version 1 showed the readout and its legend in every step, and a step's words may speak of them."""
    content["controls"] = [*ALWAYS_IN_VERSION_1, *content.get("controls", ())]


LESSON = FileFormat("lesson", Lesson, (_version_1_to_2,), language="TOML", parse=tomllib.loads, largest=2**20)


@dataclass(frozen=True, eq=False)
class LoadedStep:
    """A step with its data read, and with what it takes from its lesson filled in."""

    step: Step
    workspace: Workspace
    answered: "LoadedStep | None" = None
    """What is on screen with the answer, if that differs."""

    @property
    def spot(self) -> Point | None:
        """The centre of the marked pixel, as fractions of the crop's width and height."""
        (height, width), spot = self.workspace.template.size, self.step.spot
        return None if spot is None else ((spot[0] + 0.5) / width, (spot[1] + 0.5) / height)

    @property
    def region(self) -> tuple[slice, slice] | None:
        """The selected rows and columns of the crop."""
        if self.step.selection is None:
            return None
        across, down = zip(*self.step.selection, strict=True)
        return slice(min(down), max(down) + 1), slice(min(across), max(across) + 1)


def built_in() -> list[Path]:
    """The lessons that ship with the program, in the order in which they are taken."""
    return sorted(resource("lessons").glob("*.toml"), key=lambda path: int(path.name.partition("-")[0]))


def read_lesson(path: Path) -> Lesson:
    """Read the file without its data. `open_lesson` also checks that the steps suit their data."""
    return LESSON.read(path)


def open_lesson(path: Path) -> tuple[Lesson, tuple[LoadedStep, ...]]:
    """Read a lesson, packed or not, and the data of all its steps, so that a mistake is reported at once."""
    packed = path.suffix.lower() == ARCHIVE_SUFFIX
    file = unpack(path) if packed else path
    lesson, steps = read_lesson(file), []
    loaded: Dataset | None = None

    def load(step: Step) -> LoadedStep:
        nonlocal loaded
        _check_names(step)
        if packed and (step.settings or not (step.workspace or "").removesuffix(".json").isalnum()):
            raise UserError("a packed lesson takes its settings only from the workspaces that are in it.")
        content, folder = _document(step, file.resolve().parent)
        # The data are shared without the eyes of any one step.
        loaded = restore(content.model_copy(update={"eyes": {}}), folder, loaded).dataset
        workspace = restore(content, folder, loaded)
        _check_data(workspace, step)
        return LoadedStep(step, workspace.placed(step.eyes) if step.eyes else workspace)

    for number, written in enumerate(lesson.steps, 1):
        try:
            step = _inherited(written, lesson)
            answered = load(_changed(step, step.then)) if step.then else None
            steps.append(replace(load(step), answered=answered))
        except UserError as error:
            raise UserError(f"{path}, step {number}: {error}") from None
    return lesson, tuple(steps)


def _inherited(step: Step, lesson: Lesson) -> Step:
    """Fill in what the step leaves out from the lesson, unless the step names its own workspace file."""
    filled: dict[str, Any] = {"controls": (*lesson.controls, *step.controls)}
    if not step.workspace:
        filled |= {name: getattr(lesson, name) for name in _Setup.model_fields if getattr(step, name) is None}
        filled["settings"] = lesson.settings | step.settings
    return step.model_copy(update=filled)


def _changed(step: Step, then: Screen) -> Step:
    """The step as it stands with its answer. A new spot takes the place of a selection, and the reverse."""
    changes = {name: getattr(then, name) for name in then.model_fields_set}
    if then.spot or then.selection:
        changes = {"spot": None, "selection": None} | changes
    changes["controls"] = (*step.controls, *then.controls)
    return step.model_copy(update=changes | {"settings": step.settings | then.settings})


def _check_names(step: Step) -> None:
    settable = (*parameters(), *(each.name for each in Settings.parameters()))
    controls = tuple(dict.fromkeys((*PARTS, *settable)))
    views = ("pixels", STEPS, *(name for name, each in METHODS.items() if each.view))
    for what, names, known in (
        ("control", step.controls, controls),
        ("setting", tuple(step.settings), ("method", "protocol", *settable)),
        ("method", str(step.settings.get("method", DEFAULT)).split(JOIN), tuple(METHODS)),
        ("method", step.explainers or (), tuple(METHODS)),
        ("view", (step.view or "pixels",), views),
    ):
        for name in names:
            if name not in known:
                raise UserError(f"there is no {what} {name!r}: choose from {', '.join(known)}.")


def _document(setup: _Setup, folder: Path) -> tuple[WorkspaceDocument, Path]:
    """The step's workspace, and the folder from which its paths start."""
    content = WorkspaceDocument()
    if name := setup.workspace:
        # A stranger's lesson must not make this computer call on another one, so no path has an anchor.
        if PureWindowsPath(name).anchor or not os.path.isfile(folder / name):  # noqa: PTH113 (never raises)
            raise UserError(
                f"there is no workspace file at {name!r}: give its path from the lesson's folder."
            )
        content, folder = read_document(folder / name), (folder / name).resolve().parent
    changes = {
        "test_image": setup.test_image,
        "settings": content.settings | setup.settings,
        "view": "" if setup.view == "pixels" else setup.view,
        "pinned": setup.pinned and tuple(person or None for person in setup.pinned),
        "opacity": setup.opacity,
        "explainers": setup.explainers,
    }
    given = {key: value for key, value in changes.items() if value is not None}
    return content.model_copy(update=given), folder


def _check_data(workspace: Workspace, step: Step) -> None:
    """Refuse a step whose image, people or marks are not in the data: its text would not fit."""
    case = workspace.case()
    if workspace.probe not in (None, case.probe.name):
        raise UserError(
            f"{workspace.probe!r} is not a test image under protocol {workspace.split.name}: "
            f"name one such as {case.probe.name!r}."
        )
    for person in filter(None, step.pinned or ()):
        if all(entry.person != person for entry in case.gallery):
            raise UserError(
                f"{person!r} is not in the gallery: pin someone such as {case.gallery[0].person!r}."
            )
    height, width = case.template.size
    for x, y in filter(None, (step.spot, *(step.selection or ()))):
        if not (0 <= x < width and 0 <= y < height):
            raise UserError(f"[{x}, {y}] is outside the crop: keep x below {width} and y below {height}.")


_WORDS = {"title", "text", "predict", "choices", "right", "task", "answer"}
_MARKS = {"controls", "panels", "spot", "selection"}


def _toml(values: Mapping[str, Any]) -> str:
    """Keys whose values are text, numbers or lists. TOML writes those as JSON does, but for one character."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    return "".join(lines).replace("\x7f", "\\u007f")


def _head(title: str) -> str:
    return _toml({"format": "outlierviz lesson", "version": LESSON.version, "title": title})


def _keys(step: Screen, names: set[str]) -> dict[str, Any]:
    return step.model_dump(mode="json", include=names, exclude_defaults=True, by_alias=True)


def _up_to_date(text: str) -> str:
    """A lesson's text in the newest version, with the teacher's comments and layout left as they are."""
    if tomllib.loads(text)["version"] == LESSON.version:
        return text
    newer = _toml({"version": LESSON.version, "controls": ALWAYS_IN_VERSION_1}).rstrip()
    return re.sub(r"(?m)^\s*version\s*=\s*1\b", newer, text, count=1)


def _extend(path: Path, text: str, keys: Mapping[str, Any], workspace: Workspace, number: int) -> None:
    """Write the lesson as `text`, which ends in a table's heading, and these keys with a new workspace."""
    if workspace.frame:
        raise UserError("A step cannot show a picture that is only in memory: keep it, and open that file.")
    workspace.case()
    names = (path.with_name(f"{path.stem}-{each}{SUFFIX}") for each in count(number))
    saved = next(name for name in names if not name.exists())
    text += _toml({**keys, "workspace": saved.name})
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise UserError(f"{path} cannot be added to: write each of its steps under [[step]].") from None
    save_workspace(workspace, saved)
    with atomic_write(path) as file:
        file.write(text.encode())


def add_step(path: Path, step: Step, workspace: Workspace) -> int:
    """Add a step to the end of a lesson, or begin one, with its workspace beside it. Return its number."""
    number = len(read_lesson(path).steps) + 1 if path.exists() else 1
    if number > MOST_STEPS:
        raise UserError(f"{path} has {MOST_STEPS} steps, which is the limit: begin another lesson.")
    text = _up_to_date(path.read_text(encoding="utf-8-sig")) if path.exists() else _head(path.stem[:80])
    _extend(path, text + "\n[[step]]\n", _keys(step, _WORDS | _MARKS), workspace, number)
    return number


def add_answer(path: Path, marks: Screen, workspace: Workspace) -> int:
    """Make this what a lesson's last step shows with its answer. Return that step's number."""
    steps = read_lesson(path).steps
    if steps[-1].then or not steps[-1].answer:
        raise UserError(f"The last step of {path} has no answer, or has a view for it: add another step.")
    # Settings that are written in the step would override those of the recorded view.
    if steps[-1].model_fields_set - _WORDS - _MARKS != {"workspace"}:
        raise UserError(f"The last step of {path} was not added from the window: write its 'then' by hand.")
    text = path.read_text(encoding="utf-8-sig") + "\n[step.then]\n"
    _extend(path, text, _keys(marks, _MARKS), workspace, len(steps))
    return len(steps)


def export_lesson(lesson_path: Path, path: Path) -> int:
    """Pack a lesson into one file, and return how many photos went into it."""
    lesson, steps = open_lesson(lesson_path)
    workspaces: dict[str, Workspace] = {}

    def screen(loaded: LoadedStep) -> str:
        name = f"{len(workspaces) + 1}.json"
        workspaces[name] = loaded.workspace
        return _toml(_keys(loaded.step, _MARKS) | {"workspace": name})

    text = _head(lesson.title)
    for each in steps:
        text += "\n[[step]]\n" + _toml(_keys(each.step, _WORDS)) + screen(each)
        if each.answered:
            text += "[step.then]\n" + screen(each.answered)
    return pack(path, text, workspaces)

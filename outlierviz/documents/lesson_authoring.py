"""Writing lessons: a view added as a step, and a whole lesson packed with its photos."""

import json
import re
import tomllib
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.documents.archive import pack
from outlierviz.documents.lessons import (
    ALWAYS_IN_VERSION_1,
    LESSON,
    MOST_STEPS,
    LoadedStep,
    Step,
    open_lesson,
    read_lesson,
)
from outlierviz.documents.workspace import SUFFIX, save_workspace
from outlierviz.matching.workspace import Workspace

_WORDS = {"title", "text", "predict", "task", "answer"}
_MARKS = {"controls", "panels", "spot", "selection"}


def _toml(values: Mapping[str, Any]) -> str:
    """Keys whose values are text, numbers or lists. TOML writes those as JSON does, but for one character."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    return "".join(lines).replace("\x7f", "\\u007f")


def _head(title: str) -> str:
    return _toml({"format": "outlierviz lesson", "version": LESSON.version, "title": title})


def _keys(step: Step, names: set[str]) -> dict[str, Any]:
    return step.model_dump(mode="json", include=names, exclude_defaults=True, by_alias=True)


def _up_to_date(text: str) -> str:
    """A lesson's text in the newest version, with the teacher's comments and layout left as they are."""
    if tomllib.loads(text)["version"] == LESSON.version:
        return text
    newer = _toml({"version": LESSON.version, "controls": ALWAYS_IN_VERSION_1}).rstrip()
    return re.sub(r"(?m)^\s*version\s*=\s*1\b", newer, text, count=1)


def add_step(path: Path, step: Step, workspace: Workspace) -> int:
    """Add a step to the end of a lesson, or begin one, with its workspace beside it. Return its number."""
    if workspace.frame:
        raise UserError("A step cannot show a picture that is only in memory: keep it, and open that file.")
    workspace.case()
    number = len(read_lesson(path).steps) + 1 if path.exists() else 1
    if number > MOST_STEPS:
        raise UserError(f"{path} has {MOST_STEPS} steps, which is the limit: begin another lesson.")
    text = _up_to_date(path.read_text(encoding="utf-8-sig")) if path.exists() else _head(path.stem[:80])
    names = (path.with_name(f"{path.stem}-{each}{SUFFIX}") for each in count(number))
    saved = next(name for name in names if not name.exists())
    text += "\n[[step]]\n" + _toml(_keys(step, _WORDS | _MARKS) | {"workspace": saved.name})
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise UserError(f"{path} cannot take another step: write each of its steps under [[step]].") from None
    save_workspace(workspace, saved)
    with atomic_write(path) as file:
        file.write(text.encode())
    return number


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

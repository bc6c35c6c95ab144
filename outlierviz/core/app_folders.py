"""Where the program's own files are."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal

import platformdirs


def resource(name: str) -> Path:
    """A file or folder that ships with the program."""
    return Path(import_module("outlierviz.resources").__path__[0]) / name


def manual_folder() -> Path:
    """The manual's pages. They lie beside the resources, in a checkout and in an installed package alike."""
    return resource("lessons").parents[1] / "docs"


LONDON = "demo:london"
"""What users type for the folder of the colour demo."""


@cache
def _resolved(name: str) -> Path:
    return resource(name).resolve()


def london_folder() -> Path:
    return _resolved("london")


def in_demo(path: Path) -> bool:
    """Whether a resolved path lies in one of the two demos, where nothing may be written."""
    return any(path.is_relative_to(folder) for folder in (_resolved("demo"), london_folder()))


def typed_path(path: Path) -> Path:
    """The path that a user means. `demo:london`, and what lies below it, is the colour demo."""
    text = path.as_posix()
    if text == LONDON or text.startswith(f"{LONDON}/"):
        return Path(f"{london_folder()}{text.removeprefix(LONDON)}")
    return path


def user_folder(kind: Literal["cache", "config", "data"]) -> Path:
    """One of the user's own folders, which may not exist yet. OUTLIERVIZ_HOME puts all three in one place."""
    if home := os.environ.get("OUTLIERVIZ_HOME"):
        return Path(home) / kind
    return Path(getattr(platformdirs, f"user_{kind}_dir")("outlierviz", appauthor=False))

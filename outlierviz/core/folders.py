"""Where the program's own files are."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Literal

import platformdirs


def resource(name: str) -> Path:
    """A file or folder that ships with the program."""
    return Path(str(files("outlierviz.resources"))) / name


def user_folder(kind: Literal["cache", "config", "data"]) -> Path:
    """One of the user's own folders, which may not exist yet. OUTLIERVIZ_HOME puts all three in one place."""
    if home := os.environ.get("OUTLIERVIZ_HOME"):
        return Path(home) / kind
    return Path(getattr(platformdirs, f"user_{kind}_dir")("outlierviz", appauthor=False))

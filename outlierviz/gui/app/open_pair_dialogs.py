"""Asking for two photos, or for a list of pairs."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from outlierviz.data.dataset import Source
from outlierviz.evaluation.pairs_run import evaluate_pairs
from outlierviz.evaluation.verification import two_photos
from outlierviz.gui.app.opening import Opener
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.registry import FOR_PAIRS, method


def _settings(current: Workspace | None) -> Settings:
    """The usual method for pairs, unless the user has chosen another for the two photos on show."""
    if current is None:
        return Settings(method(FOR_PAIRS))
    return Settings(current.settings.method if current.pair else current.method(FOR_PAIRS))


def _two_photos(first: Path, second: Path, current: Workspace | None) -> Workspace:
    pair = two_photos(first, second, _settings(current))
    return replace(pair, methods=current.methods, opacity=current.opacity) if current else pair


def ask_two_photos(window: QWidget, opener: Opener, current: Workspace | None) -> None:
    first = dialogs.ask_file(window, "The first photo", dialogs.IMAGES)
    if first and (second := dialogs.ask_file(window, "The second photo", dialogs.IMAGES)):
        opener.open(partial(_two_photos, first, second, current))


def ask_pair_list(window: QWidget, opener: Opener, current: Workspace | None) -> None:
    path = dialogs.ask_file(window, "The list of pairs", "Lists (*.txt *.csv *.tsv);;All files (*)")
    if path and (folder := dialogs.ask_folder(window, "The folder of the listed images")):
        opener.open(partial(evaluate_pairs, path, Source(folder), _settings(current)))

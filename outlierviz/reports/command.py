"""The command line that reproduces a workspace."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.files import LONDON, in_demo, london_folder, user_folder
from outlierviz.core.text import option_for
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.eyes.read import EYE_TABLE, demo_folder
from outlierviz.data.listing import is_manifest, root_of
from outlierviz.documents.workspace import SUFFIX, document, save_workspace
from outlierviz.evaluation.pairs import PairRun
from outlierviz.matching.gallery import usual_warp
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import PAINT, WARP, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.base import Method
from outlierviz.methods.blend import member_fields
from outlierviz.methods.plugins import PLUGINS, added_methods
from outlierviz.methods.registry import full_name, is_registered


def _windows_word(word: str) -> str:
    # PowerShell reads bare commas and a leading @ as syntax, and takes curly quotes for straight ones.
    if word and all(letter.isalnum() or letter in "-_./:\\=" for letter in word):
        return word
    if word and not word.endswith("\\") and set(word).isdisjoint('"“”„$`'):
        return f'"{word}"'
    doubled = str.maketrans({mark: 2 * mark for mark in "'‘’‚‛"})
    return f"'{word.translate(doubled)}'"


def quoted(words: Sequence[str], *, windows: bool = os.name == "nt") -> str:
    """One line for a POSIX shell, or for PowerShell, in which every word stays text.

    Command Prompt knows only double quotes, so those are used wherever PowerShell allows.
    """
    return " ".join(map(_windows_word, words)) if windows else shlex.join(words)


def _typed(path: Path) -> str:
    """A path as one would type it: in full, or from the colour demo's short name."""
    path = path.resolve()
    return (
        (LONDON / path.relative_to(london_folder())).as_posix()
        if path.is_relative_to(london_folder())
        else str(path)
    )


def _option(name: str, value: object) -> list[str]:
    flag, text = option_for(name), _typed(value) if isinstance(value, Path) else str(value)
    if value is True:
        return [flag]
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _snapshot(workspace: Workspace) -> Path:
    """Save the workspace in the user's data folder, under a digest of its content, and return the path."""
    folder = user_folder("data") / "snapshots"
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(repr(document(workspace, folder)).encode()).hexdigest()
    save_workspace(workspace, path := folder / f"{digest[:12]}{SUFFIX}")
    return path


def _start(command: str) -> list[str]:
    """The first words of a command, with the plug-in files that are loaded."""
    files = (place for place in PLUGINS if isinstance(place, Path))
    return ["outlierviz", command, *(word for file in files for word in _option("plugin", file))]


def _require_names(settings: Settings) -> None:
    """Raise UserError if no option can name the method or the degradation."""
    method, degrade = settings.method, settings.degrade
    for name, known in (
        (method.name, is_registered(method)),
        (degrade, not degrade or degrade.is_registered),
    ):
        if not known:
            raise UserError(f"No command can run {name}, which only this program knows: put it in a plug-in.")


def setting_words(workspace: Workspace) -> list[str]:
    """The options for every setting that is not at its default."""
    settings = workspace.settings
    _require_names(settings)
    usual = type(settings)(type(settings.method)()).record() | {"method": type(settings)().method.name}
    usual[WARP.name] = usual_warp(workspace.dataset)
    record = settings.record() | {WARP.name: settings.warp}
    chosen = {name: value for name, value in record.items() if value != usual[name]}
    for parameter in settings.method.parameters():
        if parameter.name in chosen.keys() - Settings.names():
            chosen[parameter.name] = parameter.kind.argument(getattr(settings.method, parameter.name))
    if PAINT.name in chosen:
        chosen[PAINT.name] = _snapshot(workspace)
    full = _plugin_options(settings.method)
    return [word for name, value in chosen.items() for word in _option(full.get(name, name), value)]


def _plugin_options(method: Method) -> dict[str, str]:
    """The full name of each parameter that is a plug-in's, since its short name may be another option's."""
    added = {each.name for each in added_methods()}
    fields = member_fields(method) or {full_name(method, each): each.name for each in method.parameters()}
    return {
        f"{method.name}.{field}" if field in Settings.names() else field: name
        for name, field in fields.items()
        if name.partition(".")[0] in added
    }


def _source_words(workspace: Workspace, *, without: Sequence[str]) -> list[str]:
    named = workspace.dataset.source.given()
    return [word for name, value in named.items() if name not in without for word in _option(name, value)]


def batch_words(workspace: Workspace, command: str = "batch") -> list[str]:
    """The `batch` or `sweep` for a workspace. If some eyes are in no file, it names a saved snapshot."""
    dataset, covered = workspace.dataset, bool(workspace.settings.layers)
    filed = {entry.name: entry.eyes for entry in open_dataset(dataset.source).entries}
    moved = any(entry.eyes != filed.get(entry.name) for entry in dataset.entries)
    anchored = covered and any(entry.anchor and entry.anchor != entry.eyes for entry in dataset.entries)
    if dataset.kept_gallery or moved or anchored:
        return [*_start(command), str(_snapshot(workspace)), *setting_words(workspace)]
    data = dataset.source.data
    named = [] if data is None else [_typed(data)]
    return [
        *_start(command),
        *named,
        *_source_words(workspace, without=["data"]),
        *setting_words(workspace),
    ]


def match_words(workspace: Workspace) -> list[str]:
    """The `match` that gives the ranking on screen.

    Options cannot say everything: not eyes that exist only in the window, for one. So the data are read as
    the command would read them, and if that gives another case, the command names a snapshot.
    """
    _require_names(workspace.settings)
    if workspace.frame:
        raise UserError("No command can name a picture that is only in memory: keep it, and open that file.")
    shown = workspace.case()
    if shown.pair:
        return [*_start("match"), str(_snapshot(workspace))]
    source = workspace.dataset.source
    fresh = Workspace.of(open_dataset(replace(source, probes=shown.probe.path)), workspace.settings).case()
    same_gallery = [(e.path, e.person, e.eyes) for e in shown.gallery] == [
        (e.path, e.person, e.eyes) for e in fresh.gallery
    ]
    same_crop = (fresh.template, fresh.probe.path) == (shown.template, shown.probe.path)
    # The person's name seeds a random degradation.
    same_damage = fresh.probe.person == shown.probe.person or not shown.settings.layers
    usual_figure = not (any(workspace.pinned) or workspace.view)
    if not (same_gallery and same_crop and same_damage and usual_figure):
        return [*_start("match"), str(_snapshot(workspace))]
    words = [*_start("match"), _typed(shown.probe.path), *_source_words(workspace, without=["probes"])]
    anchor = shown.probe.anchor or shown.probe.eyes
    for name, eyes, needed in (
        ("at", shown.probe.eyes, shown.probe.eyes != fresh.probe.eyes),
        ("anchor", anchor, bool(shown.settings.layers) and anchor != fresh.probe.eyes),
    ):
        if eyes and needed:
            words += _option(name, ",".join(repr(value).removesuffix(".0") for eye in eyes for value in eye))
    return words + setting_words(workspace)


def pairs_words(run: PairRun) -> list[str]:
    """The `verify` that scores a list of pairs again."""
    workspace = Workspace.of(run.dataset, run.settings)
    words = [*_start("verify"), "--pairs", str(run.path), str(run.dataset.source.data)]
    words += _source_words(workspace, without=["data"])
    settings = setting_words(workspace)
    if "--method" not in settings:  # `verify` has another default than the other commands.
        words += "--method", run.settings.method.name
    return words + settings


def command_words(dataset: Dataset, plan: Sequence[Settings], command: str = "batch") -> list[str]:
    """The command that runs several methods, whose other settings are alike."""
    workspaces = [Workspace.of(dataset, settings) for settings in plan]
    words = batch_words(workspaces[0], command)
    if len(plan) == 1:
        return words
    start = words[: len(words) - len(setting_words(workspaces[0]))]
    options: dict[str, list[str]] = {}  # Each option with its value, once.
    for workspace in workspaces:
        for word in setting_words(workspace):
            if word.startswith("--"):
                option = options[word] = []
            option.append(word)
    options["--method"] = ["--method", ",".join(settings.method.name for settings in plan)]
    return start + [word for option in options.values() for word in option]


def eyes_words(source: Source, entry: Entry) -> list[str]:
    """The `eyes` command for the folder or manifest that the entry came from."""
    given = (source.gallery or source.data or demo_folder(), source.probes)
    sets = [path.resolve() for path in given if path and (path.is_dir() or is_manifest(path))]
    sets = sets or [entry.path.parent]
    path = next((path for path in reversed(sets) if entry.path.is_relative_to(root_of(path))), sets[0])
    out = root_of(path) / EYE_TABLE
    writable = out != path and not in_demo(out)
    return ["outlierviz", "eyes", str(path), "--out", str(out) if writable else "found-eyes.csv"]

"""Workspaces on disk: one small JSON file, with paths relative to itself."""

import os
import re
from contextlib import suppress
from dataclasses import fields, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.text import plural, strict_json
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import FOUND, PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.check import fits
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.eyes.fingerprint import file_fingerprint, fingerprint, shows
from outlierviz.data.files import readable
from outlierviz.data.tables import fault
from outlierviz.documents.output import input_files, refuse_inputs
from outlierviz.documents.paths import PathReader, PathWriter, path_readers
from outlierviz.documents.reader import Content, FileFormat
from outlierviz.imaging.geometry import ordered
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.protocols import split, with_gallery
from outlierviz.matching.settings import EYES, WARP, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.network import Network
from outlierviz.methods.registry import DEFAULT, method_class, settable, stored_values

SUFFIX = ".outlierviz.json"

_DATA = ("data", "gallery")
_PATHS = (*_DATA, "probes", "eyes")
_NETWORK = re.compile(r"(\w+:\d*/?)?[/\\]{2}")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Place(_Strict):
    relative: str
    absolute: str = ""
    """Tried second. Only version 1 wrote it."""


class _Eyes(_Strict):
    eyes: Eyes
    source: str = "placed"
    confidence: Annotated[float, Field(ge=0, le=1)] = 1.0
    anchor: Eyes | None = None
    length: int | None = None
    """The image file's length in bytes. It is all that version 1 knew of the picture."""
    placed_on: str = ""
    """The picture's fingerprint. With it, the order of the eyes says which way up the face lies."""


class WorkspaceDocument(_Strict):
    """Every field may be left out: the empty document is the demo with the defaults."""

    format: Literal["outlierviz workspace"] = "outlierviz workspace"
    version: int = Field(default_factory=lambda: WORKSPACE.version)
    paths: dict[Literal["data", "gallery", "probes", "eyes"], _Place] = {}
    bookmark: str = ""
    """See `documents.paths`."""
    reading: dict[str, str] = {}
    """The other fields of the `Source`."""
    settings: dict[str, Any] = {}
    """The method, the protocol, and the parameters of all methods."""
    gallery: list[str] | None = None
    """The names of the gallery images, before any strangers are taken out. Version 1 listed none."""
    trust: bool = False
    test_image: str | None = None
    pinned: tuple[str | None, str | None] = (None, None)
    editing: str | None = None
    view: str = ""
    opacity: Annotated[float, Field(ge=0, le=1)] | None = None
    explainers: tuple[str, ...] | None = None
    pair: bool = False
    eyes: dict[str, _Eyes] = {}


def _version_1_to_2(content: Content) -> None:
    """Version 1 did not list its gallery or check its names, and aligned every face by its two eyes."""
    places = [place["relative"] for name, place in content.get("paths", {}).items() if name in _DATA]
    content |= {"gallery": [], "trust": not all(place.startswith("demo:") for place in places)}
    content.setdefault("settings", {})[WARP.name] = EYES
    # It knew no network, so a parameter with one of the network's names is that of the user's own method.
    settings = content["settings"]
    for name in settings.keys() & {each.name for each in Network.parameters()}:
        settings[f"{settings.get('method')}.{name}"] = settings.pop(name)


WORKSPACE: FileFormat[WorkspaceDocument] = FileFormat(
    "workspace", WorkspaceDocument, (_version_1_to_2,), largest=32 * 2**20
)


def _place(path: Path, writer: PathWriter) -> _Place:
    path = path.resolve()
    if readable(str(path)) != str(path):
        raise UserError(
            f"{readable(str(path))} has a name that is not valid text: rename it, then save again."
        )
    return _Place(relative=writer(path))


def _find(place: _Place, readers: list[PathReader]) -> Path:
    # A stranger's file must not make this computer call on another one.
    texts = [text for text in (place.relative, place.absolute) if text and not _NETWORK.match(text)]
    for text, reader in product(texts, readers):
        with suppress(OSError, ValueError, RuntimeError):
            return reader(text).resolve(strict=True)
    where = "beside" if place.relative.startswith("local:") else "back there, seen from"
    raise UserError(f"its data are not at {place.relative!r}. Put them {where} the file.")


def document(workspace: Workspace, folder: Path) -> WorkspaceDocument:
    """The workspace as a file in this folder would hold it."""
    workspace.dataset.source.require_files()
    workspace = replace(workspace, frame=None)
    named, settings = workspace.dataset.source.given(), workspace.settings
    shown = {entry.name for entry in (*workspace.split.gallery, workspace.test) if entry}
    writer = PathWriter(folder, through_root=True)
    return WorkspaceDocument(
        paths={name: _place(path, writer) for name, path in named.items() if isinstance(path, Path)},  # type: ignore[misc]
        bookmark=writer.save_bookmark(),
        reading={name: text for name, text in named.items() if isinstance(text, str)},
        settings={**workspace.unclaimed, **workspace.values()},
        gallery=[entry.name for entry in split(workspace.dataset, settings.protocol, settings.seed).gallery],
        trust=workspace.dataset.source.trust,
        test_image=workspace.test.name if workspace.test else None,
        pinned=workspace.pinned,
        editing=workspace.editing,
        view=workspace.view,
        opacity=workspace.opacity,
        explainers=workspace.explainers,
        pair=workspace.pair,
        eyes={
            entry.name: _Eyes(
                eyes=entry.eyes,
                source=entry.source,
                confidence=entry.confidence,
                anchor=entry.anchor,
                placed_on=fingerprint(entry) if entry.source == PLACED else file_fingerprint(entry),
            )
            for entry in workspace.dataset.entries
            if entry.eyes and (entry.source == PLACED or (entry.name in shown and entry.source != "nominal"))
        },
    )


def save_workspace(workspace: Workspace, path: Path) -> None:
    refuse_inputs([path], input_files(workspace.dataset))
    content = document(workspace, path.resolve().parent)
    parts = {"format": content.format, "version": content.version}
    parts |= content.model_dump(mode="json", exclude_defaults=True)
    lines = (f'  "{name}": {strict_json(part, indent=None)}' for name, part in parts.items())
    with atomic_write(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_document(path: Path) -> WorkspaceDocument:
    """Read a workspace file without its data."""
    return WORKSPACE.read(path)


def _is_its_picture(saved: _Eyes, entry: Entry) -> bool:
    if any(fault(points, entry.size) for points in (saved.eyes, saved.anchor or saved.eyes)):
        return False
    return shows(entry, saved.placed_on) if saved.placed_on else saved.length in (None, entry.stamp[0])


def _with_saved_eyes(dataset: Dataset, content: WorkspaceDocument) -> Dataset:
    """The data with the workspace's eyes, and notes on any that no longer apply."""
    entries, gone, replaced, corrected, older = [], [], [], [], []
    for name in filter(None, dict.fromkeys([content.test_image, *content.eyes])):
        entry, saved = dataset.named.get(name), content.eyes.get(name)
        if entry is None or entry.problem:
            gone.append(name)
        elif saved:
            eyes, anchor = saved.eyes, saved.anchor
            if not saved.placed_on:
                eyes, anchor = ordered(eyes), anchor and ordered(anchor)
            if not _is_its_picture(saved, entry):
                if entry.eyes != eyes:
                    replaced.append(name)
                elif not fits(entry, eyes):  # A table repeats them.
                    replaced.append(name)
                    entries.append(guessed(replace(entry, eyes=None, source="")))
            elif entry.given and saved.source == FOUND:
                corrected.append(name)
            else:
                if entry.source == PLACED and entry.eyes != eyes:
                    older.append(name)
                entries.append(
                    replace(entry, eyes=eyes, source=saved.source, confidence=saved.confidence, anchor=anchor)
                )
    fates = {
        "the file cannot be read now": gone,
        "the picture has changed, so the saved eyes no longer fit and are not used": replaced,
        "eyes placed since take the place of the saved guess": corrected,
        "its eyes are shown, though others have been placed since": older,
    }
    notes = (
        f"For {plural(len(names), 'image')} of the workspace, such as {names[0]}, {fate}."
        for fate, names in fates.items()
        if names
    )
    return replace(dataset.updated(*entries), notes=(*dataset.notes, *notes))


def _with_relative_names(content: WorkspaceDocument, dataset: Dataset) -> WorkspaceDocument:
    """Rename the images that version 1 named by the absolute paths in a manifest."""
    saved = filter(None, (content.test_image, content.editing, *content.eyes))
    absolute = [name for name in saved if name not in dataset.named and Path(name).is_absolute()]
    if not absolute:
        return content
    by_path = {readable(str(entry.path)): entry.name for entry in dataset.entries}
    new: dict[str | None, str] = {name: by_path.get(os.path.normpath(name), name) for name in absolute}
    return content.model_copy(
        update={
            "test_image": new.get(content.test_image, content.test_image),
            "editing": new.get(content.editing, content.editing),
            "eyes": {new.get(name, name): eyes for name, eyes in content.eyes.items()},
        }
    )


def _with_own_gallery(workspace: Workspace, content: WorkspaceDocument) -> Workspace:
    """The workspace with the gallery that it was saved with, whatever files have come since."""
    names, settings = content.gallery or [], workspace.settings
    if content.gallery == []:
        # Version 1 enrolled each person's first image where a folder such as `train` is now the default.
        if settings.protocol is None and workspace.dataset.protocol.startswith("condition:"):
            settings = replace(settings, protocol="first:1")
            workspace = replace(workspace, settings=settings)
        # It kept the eyes of its gallery, of its test image, and of whatever else had placed eyes.
        others = {name: each for name, each in content.eyes.items() if name != content.test_image}
        enrolled = {entry.name for entry in workspace.split.gallery}
        certain = {name for name, each in others.items() if each.source != PLACED}
        names = [*certain, *enrolled.intersection(others)] if certain - enrolled else []
    return replace(
        workspace, dataset=with_gallery(workspace.dataset, settings.protocol, settings.seed, names)
    )


def missing_method(content: WorkspaceDocument) -> str:
    """What to tell the user if the document's method is not installed; else nothing."""
    name = str(content.settings.get("method", DEFAULT))
    if method_class(name):
        return ""
    return (
        f"The workspace's method, {name}, is not installed: {DEFAULT} takes its place. "
        "Load its plug-in, and open the workspace again."
    )


def restore(content: WorkspaceDocument, folder: Path, loaded: Dataset | None = None) -> Workspace:
    """The workspace that a document describes. `loaded` is used if it is of the same source."""
    ways_of_reading = {each.name for each in fields(Source)} - {*_PATHS, "trust"}
    if unknown := content.reading.keys() - ways_of_reading:
        raise UserError(f"it names an unknown way of reading data, {min(unknown)!r}.")
    readers = path_readers(folder, content.bookmark)
    given: dict[str, Any] = {name: _find(place, readers) for name, place in content.paths.items()}
    given |= content.reading
    source = Source(**given, trust=content.trust)
    dataset = loaded if loaded and loaded.source == source else open_dataset(source)
    content = _with_relative_names(content, dataset)
    dataset, notes = _with_saved_eyes(dataset, content), []
    values, fresh = dict(content.settings), Workspace.of(dataset, Settings())
    if not isinstance(values.get("protocol"), str | None):
        raise UserError("its protocol must be text, such as first:5.")
    if note := missing_method(content):
        notes.append(note)
        del values["method"]
    ranker = fresh.method(values.get("method", DEFAULT))
    known = {"method", "protocol"}.union(Settings.names(), *map(settable, [ranker, *fresh.methods]))
    workspace = replace(
        fresh.changed(stored_values([ranker, *fresh.methods], values)),
        dataset=replace(dataset, notes=(*dataset.notes, *notes)),
        probe=content.test_image,
        pinned=content.pinned,
        editing=content.editing if content.editing in dataset.named else None,
        view=content.view if content.view in fresh.views else "",
        opacity=content.opacity,
        pair=content.pair,
        explainers=content.explainers and tuple(name for name in content.explainers if method_class(name)),
        unclaimed={name: value for name, value in values.items() if name not in known},
    )
    return _with_own_gallery(workspace, content).checked()


def open_workspace(path: Path) -> Workspace:
    """Read a workspace file and its data. Nothing is written."""
    content = read_document(path)
    try:
        return restore(content, path.resolve().parent)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None

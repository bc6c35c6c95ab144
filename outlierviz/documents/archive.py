"""A lesson and its photos in one ZIP file, which is safe to open whoever made it.

The archive holds `lesson.toml`, a workspace for each screen, `photos.json`, and the photos. Nothing in it
says where to read: `unpack` writes each workspace's manifest itself, from names that it has checked.
"""

import atexit
import csv
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.files import LONDON, atomic_write, in_demo
from outlierviz.core.parameters import Choice, Number, Pair
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.fingerprint import fingerprint
from outlierviz.data.eyes.read import READERS
from outlierviz.data.images import without_metadata
from outlierviz.documents.output import input_files, refuse_inputs
from outlierviz.documents.workspace import WorkspaceDocument, document, read_document
from outlierviz.matching.settings import DEGRADE, PAINT, STRANGERS, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.blend import JOIN
from outlierviz.methods.registry import METHODS, full_name

ARCHIVE_SUFFIX = ".zip"
MOST_BYTES = 500 * 2**20
"""The limit on an archive's contents, unpacked."""
MOST_FILES = 5000

_LESSON, _PHOTOS = "lesson.toml", "photos.json"
_LARGEST_LIST = 32 * 2**20
_PORTABLE = re.compile(r'[^\x00-\x1f\\:*?"<>|]*[^\x00-\x1f\\:*?"<>|. ]')
"""A name with no character that Windows forbids, and no dot or space at its end. That rules out `..` too."""
_DEVICE = re.compile(r"(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\..*)?", re.IGNORECASE)


class _Photo(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    person: str
    role: str
    eyes: Eyes | None


class _Faces(BaseModel):
    """The photos of one workspace. Workspaces on the same data share a folder."""

    folder: Annotated[int, Field(ge=0, le=MOST_FILES)]
    photos: list[_Photo]


_LISTS = TypeAdapter(
    dict[Annotated[str, StringConstraints(pattern=r"^[a-z0-9]{1,20}\.json$")], _Faces | None]
)
"""For each workspace file, its photos, or None if it shows a demo."""


def _is_photo_name(name: str) -> bool:
    """Whether it stays inside its folder on every system, and would not be read as a table or a sidecar."""
    plain = all(_PORTABLE.fullmatch(part) and not _DEVICE.fullmatch(part) for part in name.split("/"))
    return plain and PureWindowsPath(name).suffix.lower() not in (".csv", ".tsv", ".txt", *READERS)


def _plain_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers, choices and paintings among the settings: nothing that could name a file or a model."""
    names = {"method", "protocol", DEGRADE.name, PAINT.name}
    names |= {each.name for each in Settings.parameters() if isinstance(each.kind, Number | Pair | Choice)}
    others: set[str] = set()
    for method in METHODS.values():
        for each in method.parameters():
            spellings = {each.name, full_name(method(), each)}
            if isinstance(each.kind, Number | Pair | Choice):
                names |= spellings
            else:
                others |= spellings
    return {name: value for name, value in values.items() if name in names - others}


def _check_methods(content: WorkspaceDocument) -> None:
    """Refuse a method that would run anything but the program's own arithmetic, such as a model's file."""
    names = content.settings.get("method"), content.view, *(content.explainers or ())
    for name in (part.strip() for each in names for part in str(each).split(JOIN)):
        method = METHODS.get(name)
        if method and not all(isinstance(each.kind, Number | Pair | Choice) for each in method.parameters()):
            raise UserError(f"The method {name} needs a file of its own, so it cannot be in a packed lesson.")


def _shows_demo(workspace: Workspace) -> bool:
    source = workspace.dataset.source
    whole = not (source.gallery or source.probes or source.eyes or source.person_pattern)
    return whole and (
        source.data is None or (in_demo(source.data.resolve()) and source.data.name == "london")
    )


def pack(path: Path, lesson: str, workspaces: Mapping[str, Workspace]) -> int:
    """Write a lesson's text and its workspaces, by file name, and return how many photos went in.

    Those are the gallery and the test image of each workspace, without the camera's notes of time and place.
    """
    refuse_inputs([path], input_files(*(each.dataset for each in workspaces.values())))
    lists: dict[str, _Faces | None] = {}
    photos: dict[str, Entry] = {}
    sources = list(dict.fromkeys(each.dataset.source for each in workspaces.values()))
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_LESSON, lesson)
        for name, workspace in workspaces.items():
            content = document(workspace, path.resolve().parent)
            _check_methods(content)
            content = content.model_copy(
                update={"bookmark": "", "settings": _plain_settings(content.settings)}
            )
            lists[name] = None
            if not _shows_demo(workspace):
                folder = sources.index(workspace.dataset.source)
                content, lists[name], used = _own_photos(content, workspace, folder)
                photos |= {f"photos{folder}/{key}": entry for key, entry in used.items()}
            archive.writestr(name, content.model_dump_json())
        archive.writestr(_PHOTOS, _LISTS.dump_json(lists))
        for name, entry in photos.items():
            raise_if_cancelled()
            archive.writestr(name, without_metadata(entry.path), zipfile.ZIP_STORED)
            _check_size(archive)
    return len(photos)


def _own_photos(
    content: WorkspaceDocument, workspace: Workspace, folder: int
) -> tuple[WorkspaceDocument, _Faces, dict[str, Entry]]:
    """A workspace cut down to its gallery and test image, their list, and their entries by new name."""
    case, names = workspace.case(), list(workspace.dataset.named)
    used = {
        each.name if _is_photo_name(each.name) else f"photo-{names.index(each.name)}": each
        for each in (*case.gallery, case.probe)
    }
    if any(each.array for each in used.values()):
        raise UserError("One of the lesson's images is not a file: save it, and add that step again.")
    renamed = {each.name: name for name, each in used.items()}
    photos = [
        _Photo(
            name=name,
            person=each.person or "",
            role="probe" if each is case.probe else "gallery",
            eyes=None if each.source == "nominal" else each.eyes,
        )
        for name, each in used.items()
    ]
    changes = {
        "paths": {},
        "gallery": None,
        "trust": True,
        "settings": content.settings | {"protocol": None, STRANGERS.name: 0},
        "test_image": renamed[case.probe.name],
        "editing": renamed.get(content.editing or ""),
        "eyes": {
            name: saved.model_copy(update={"placed_on": fingerprint(each)})
            for name, each in used.items()
            if (saved := content.eyes.get(each.name))
        },
        "reading": {key: value for key, value in content.reading.items() if key == "align"},
    }
    return content.model_copy(update=changes), _Faces(folder=folder, photos=photos), used


def _check_size(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if len(members) > MOST_FILES or sum(each.file_size for each in members) > MOST_BYTES:
        raise UserError(
            f"A packed lesson may hold {MOST_FILES:,} files and {MOST_BYTES >> 20} MB, and no more."
        )


def unpack(path: Path) -> Path:
    """Unpack an archive into a private folder that lasts while the program runs, and return its lesson."""
    folder = Path(tempfile.mkdtemp(prefix="outlierviz-lesson-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive)
            _extract(archive, folder)
    except UserError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UserError(f"{path}: {error}") from None
    except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        shutil.rmtree(folder, ignore_errors=True)
        why = (
            error.strerror
            if isinstance(error, OSError) and error.strerror
            else "it is not one, or is damaged"
        )
        raise UserError(f"{path} could not be opened as a packed lesson: {why}.") from error
    return folder / _LESSON


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    """Only what the list names is taken out, and always as a plain file."""

    def copy(name: str) -> Path:
        raise_if_cancelled()
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile  # The other kinds unpack without a bound on memory.
        if not (target := folder / name).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as packed, target.open("xb") as file:
                shutil.copyfileobj(packed, file)
        return target

    copy(_LESSON)
    if (listing := copy(_PHOTOS)).stat().st_size > _LARGEST_LIST:
        raise zipfile.BadZipFile
    lists = _LISTS.validate_json(listing.read_bytes())
    listing.unlink()
    for name, faces in lists.items():
        content = read_document(copy(name))
        _check_methods(content)
        data = content.paths["data"].relative if "data" in content.paths else None
        if faces:
            for photo in faces.photos:
                if not _is_photo_name(photo.name):
                    raise UserError(f"{photo.name!r} is no name for one of a lesson's photos.")
                copy(f"photos{faces.folder}/{photo.name}")
            data = f"photos{faces.folder}/{name.removesuffix('.json')}.tsv"
            _write_manifest(folder / data, faces.photos)
        elif data not in (None, LONDON):
            raise UserError(f"{name} names data that are not in the lesson.")
        safe = content.model_dump(mode="json") | {
            "paths": {"data": {"relative": data}} if data else {},
            "bookmark": "",
            "reading": {key: value for key, value in content.reading.items() if key == "align"},
            "settings": _plain_settings(content.settings),
        }
        (folder / name).write_text(json.dumps(safe), encoding="utf-8")


def _write_manifest(path: Path, photos: list[_Photo]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, "excel-tab", quoting=csv.QUOTE_ALL)
        table.writerow(("path", "person", "role", "left_x", "left_y", "right_x", "right_y"))
        for each in photos:
            eyes = [value for eye in each.eyes for value in eye] if each.eyes else [""] * 4
            table.writerow((f"./{each.name}", each.person, each.role, *eyes))

"""The first step of opening data: listing the images of a folder or a manifest, with their sizes."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from outlierviz.core.errors import UserError
from outlierviz.core.files import SIZES, keep_named, recall_named
from outlierviz.core.text import some
from outlierviz.core.threads import task, thread_map
from outlierviz.core.types import Size
from outlierviz.data.dataset import Entry
from outlierviz.data.files import (
    IMAGE_SUFFIXES,
    TABLE_SUFFIXES,
    VIDEO_SUFFIXES,
    Spellings,
    natural,
    readable,
    stamp,
    visible_label,
    walk,
)
from outlierviz.data.images import decoding, read_size
from outlierviz.data.manifests import further_columns, read_manifest, stated_role
from outlierviz.data.public_sets import YALE_STRAY
from outlierviz.data.tables import CsvTable

VERSION = 1
"""Raise this when `read_size` changes its answers, so that remembered sizes are not used."""
_MANY = 200
"""Fewer headers are read too quickly to be worth remembering."""


class Header(NamedTuple):
    stamp: tuple[int, int]
    size: Size = (0, 0)
    problem: str = ""
    """Why the file cannot be read, if it cannot."""


def _read(path: Path) -> Header:
    before = stamp(path)
    try:
        return Header(before, read_size(path))
    except UserError as error:
        return Header(before, problem=str(error).removeprefix(f"{path}: "))


def _recalled(name: str) -> list[Header]:
    with suppress(ValueError, TypeError):
        rows = json.loads(recall_named(SIZES, name))
        return [Header((length, time), (height, width)) for length, time, height, width in rows]
    return []


def _read_all(paths: Sequence[Path]) -> list[Header]:
    with decoding, task(jobs=1):  # Headers are parsed in Python, so threads would only wait in turn.
        return thread_map(_read, paths, label="Reading the files")


def read_headers(paths: Sequence[Path]) -> list[Header]:
    """Each file's header. A file that has changed, or that could not be read last time, is read again."""
    if len(paths) < _MANY:
        return _read_all(paths)
    name = hashlib.sha256(b"\0".join([b"%d" % VERSION, *map(os.fsencode, paths)])).hexdigest()
    kept = _recalled(name)
    headers = {
        path: header
        for path, header in zip(paths, kept, strict=False)
        if all(header.size) and header.stamp == stamp(path)
    }
    unknown = [path for path in paths if path not in headers]
    fresh = _read_all(unknown)
    headers.update(zip(unknown, fresh, strict=True))
    if any(not header.problem for header in fresh):
        rows = [(*headers[path].stamp, *headers[path].size) for path in paths]
        keep_named(SIZES, name, json.dumps(rows).encode())
    return [headers[path] for path in paths]


_MENDS = {
    (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"): (
        "is an archive: unpack it, and open the folder."
    ),
    (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"): "is a spreadsheet: save it as CSV, and open that.",
    (".mat", ".npy", ".npz", ".h5", ".hdf5", ".pkl"): (
        "holds arrays: write each face as an image file, in a folder for each person, and open that."
    ),
    (".toml",): "may be a lesson, which is not data: open it from the window's Lessons menu.",
    VIDEO_SUFFIXES: "is a video: play it in the window, or save some frames as images and open those.",
}


@dataclass(frozen=True)
class Listing:
    """The images at one path. The entries have no eyes yet, and only the labels that a manifest states."""

    given: Path
    role: str
    """`gallery` or `probe` if the user gave the path as that."""
    entries: list[Entry]
    manifest: CsvTable | None = None
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    lone: bool = False
    """Whether the path is that of one image."""

    def states(self, column: str) -> bool:
        """Whether there is a manifest with this column."""
        return self.manifest is not None and column in self.manifest.columns


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def root_of(path: Path) -> Path:
    """The folder that a source's names are relative to."""
    return path.resolve() if path.is_dir() else path.parent.resolve()


def _with_headers(entries: Iterable[Entry]) -> list[Entry]:
    """The entries in the natural order of their names, with what their files' headers say."""
    ordered = sorted(entries, key=lambda entry: natural(entry.name))
    headers = read_headers([entry.path for entry in ordered])
    return [
        replace(entry, size=header.size, problem=header.problem, stamp=header.stamp)
        for entry, header in zip(ordered, headers, strict=True)
    ]


def _in_folder(folder: Path, role: str) -> Listing:
    paths = list(walk(folder.resolve()))
    wanted = [(path, name) for path, name in paths if not YALE_STRAY.fullmatch(path.name)]
    entries = _with_headers(Entry(path, name, role=role) for path, name in wanted)
    entries = [each for each in entries if not each.problem or each.path.suffix.lower() in IMAGE_SUFFIXES]
    if not entries:
        raise UserError(
            f"{folder} holds no images: choose a folder with a sub-folder of photos for each person."
        )
    strays = len(paths) - len(wanted)
    note = f"Left out, as is usual for Yale B: {strays} ambient or .bad files."
    return Listing(folder, role, entries, remarks=(note,) if strays else ())


def _relative_names(written: list[str], folder: Path) -> list[str]:
    """A manifest's paths as names. Names are saved and shown, so an absolute path loses its start.

    What remains starts from the manifest's folder or, for files elsewhere, with the folder that they share.
    """
    absolute = {name: Path(name) for name in written if os.path.isabs(name)}  # noqa: PTH117 (far quicker)
    elsewhere = [path.parent for path in absolute.values() if not path.is_relative_to(folder)]
    shared = folder
    with suppress(ValueError, RuntimeError):  # There are none, or they lie on several drives.
        common = Path(os.path.commonpath(elsewhere))
        shared = common if common == Path.home() else common.parent
    names = {
        name: path.relative_to(start).as_posix()
        for start in (shared, folder)
        for name, path in absolute.items()
        if path.is_relative_to(start)
    }
    shortened = [names.get(name, name) for name in written]
    return shortened if len(set(shortened)) == len(set(written)) else written


def _in_manifest(path: Path, role: str) -> Listing:
    """The images of a manifest, without those that it gives the other role."""
    table, on_disk = read_manifest(path), Spellings()
    for row in table.rows:
        if not row["path"]:
            raise UserError(f"{path}, line {row.line} has no path: add one or remove the row.")
    rows = [row for row in table.rows if not role or stated_role(row) in (role, "")]
    names = _relative_names([row.name for row in rows], table.folder)
    further = further_columns(table)
    entries = _with_headers(
        Entry(
            path=on_disk(Path(row.file)),
            name=readable(name),
            person=visible_label(row["person"]) or None,
            condition=visible_label(row["condition"]),
            role=role or stated_role(row),
            columns={heading: visible_label(row[key]) for heading, key in further.items()},
        )
        for row, name in zip(rows, names, strict=True)
    )
    if not entries:
        raise UserError(f"{path} lists no {role or 'usable'} images: add a row for each.")
    if all(entry.stamp == (0, 0) for entry in entries):
        raise UserError(f"{rows[0].where}: no listed file exists. Paths are relative to the table's folder.")
    remark = f"The further columns of {path.name} can split a batch: {some(further, 12)}."
    return Listing(path, role, entries, table, remarks=(remark,) if further else ())


def _lone(given: Path, role: str) -> Listing:
    for suffixes, mend in _MENDS.items():
        if given.suffix.lower() in suffixes:
            raise UserError(f"{given} {mend}")
    path = root_of(given) / given.name
    (entry,) = _with_headers([Entry(path, readable(path.name), role=role)])
    if not role:
        mend = (
            "open the folder that holds the images" if entry.problem else "give one image as the test image"
        )
        raise UserError(f"{given} is neither a folder nor a .csv manifest: {mend}.")
    if entry.problem:
        raise UserError(f"{given}: {entry.problem}")
    return Listing(given, role, [entry], lone=True)


def list_files(folder: Path, files: Iterable[Path]) -> Listing:
    """The listing of just these files, each under a name of its own."""
    root, paths = folder.resolve(), list(files)
    names = _relative_names([path.as_posix() for path in paths], root)
    entries = _with_headers(Entry(path, readable(name)) for path, name in zip(paths, names, strict=True))
    return Listing(folder, "", entries)


def list_images(given: Path, role: str = "") -> Listing:
    """List the images at a path. `role` is empty for data that a protocol splits."""
    if stamp(given) == (0, 0):
        raise UserError(f"{given} does not exist: check the path.")
    if given.is_dir():
        return _in_folder(given, role)
    return _in_manifest(given, role) if is_manifest(given) else _lone(given, role)

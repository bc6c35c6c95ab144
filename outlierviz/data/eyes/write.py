"""Saving eyes: into eyes.csv beside the data, or else into the user's own folder."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import FOUND, PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.check import distance_to_faces, fitted, outdated_rows
from outlierviz.data.eyes.detect import faces_in
from outlierviz.data.eyes.fingerprint import (
    EARLIER,
    EYES_FILE,
    MANIFEST,
    SIDECAR,
    fingerprint,
    picture_in,
    shows,
    source_of,
    write_row,
)
from outlierviz.data.eyes.read import (
    EYE_TABLE,
    eye_tables_above,
    own_table,
    with_given_eyes,
)
from outlierviz.data.files import PathKeys
from outlierviz.data.listing import is_manifest, root_of
from outlierviz.data.tables import ADDED_COLUMNS, COLUMNS, EYE_COLUMNS, CsvRow, CsvTable, fault, read_table

PATIENCE = 3.0
"""Seconds to wait for another process to finish its save."""
_SAME_GUESS = 0.005  # Eye distances, by which the finder's guess may differ between machines.


@dataclass(frozen=True)
class SaveReport:
    path: Path | None
    """None if nothing was to be written, as for the demo."""
    message: str = ""
    """For the user, if the eyes did not go beside the data."""


def _is_read_only(path: Path) -> bool:
    if os.name == "nt" and path.is_dir():
        return False  # Windows marks folders such as Pictures as read-only, and writes in them all the same.
    # The mode as well, which an administrator's rights would override.
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


@contextmanager
def _editing(path: Path) -> Iterator[CsvTable]:
    """The table as it is now, which no other save touches until the block has ended and it is written."""
    try:
        if _is_read_only(path) or _is_read_only(path.parent):
            raise UserError(f"{path if _is_read_only(path) else path.parent} is read-only.")
        if any(path.with_name(mark).exists() for mark in (f"~${path.name}", f".~lock.{path.name}#")):
            raise UserError(f"{path} is open in a spreadsheet.")
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=PATIENCE):
            table = read_table(path) if path.exists() else CsvTable(path)
            # Once it is written again, the table's age no longer shows which rows are older than their files.
            for row in outdated_rows(table):
                row["placed_on"] = EARLIER
            before = [list(row.cells) for row in table.rows]
            yield table
            if before != [row.cells for row in table.rows]:
                for row in table.rows:
                    row.cells += [""] * (len(table.header) - len(row.cells))
                table.write()
    except Timeout as error:
        raise UserError(f"{path} is locked by another program.") from error
    except OSError as error:
        raise UserError(f"{path} could not be written ({error.strerror}).") from error


def _by_file(table: CsvTable, place: PathKeys) -> dict[str, list[CsvRow]]:
    rows: dict[str, list[CsvRow]] = {}
    for row in table.rows:
        rows.setdefault(place(row.file), []).append(row)
    return rows


def _rows_of(entry: Entry, rows: Sequence[CsvRow]) -> list[CsvRow]:
    """The rows that may be written for an entry: all but those with someone's eyes for another picture."""

    def is_for_another(row: CsvRow) -> bool:
        if not row.has_eyes or source_of(row) == FOUND:
            return False
        if picture := picture_in(row):
            return picture != fingerprint(entry) and not shows(entry, picture)
        return source_of(row) == PLACED and bool(fault(row.eyes(), entry.size))

    return [row for row in rows if not is_for_another(row)]


def _needs_a_row(entry: Entry) -> bool:
    """Whether someone gave the eyes, and no other file holds them."""
    return entry.given and entry.source not in (MANIFEST, EYES_FILE, SIDECAR)


def _merge(path: Path, write: Sequence[Entry], withdraw: Sequence[Entry]) -> None:
    """Give some entries rows, and take from others the eyes that were placed."""
    place = PathKeys()
    with _editing(path) as table:
        rows = _by_file(table, place)
        for entry in write:
            listed = rows.setdefault(place(entry.path), [])
            if not (own := _rows_of(entry, listed)):
                own = [table.add(entry.path, absolute=path == own_table())]
                listed += own
            for row in own:
                write_row(row, entry)
        our_columns = {table.columns.get(column) for column in (*COLUMNS, *ADDED_COLUMNS)}
        users_columns = set(range(len(table.header))) - our_columns
        for entry in withdraw:
            for row in _rows_of(entry, rows.get(place(entry.path), ())):
                if source_of(row) == PLACED:
                    write_row(row, None)
                    if not any(row.cells[index].strip() for index in users_columns):
                        table.rows.remove(row)


def _inputs(source: Source) -> set[Path]:
    """The tables that the user gave, which are never written."""
    manifests = [path for path in (source.data, source.gallery, source.probes) if path and is_manifest(path)]
    return {path.resolve() for path in (*manifests, source.eyes) if path}


def _tables_for(entries: Sequence[Entry], source: Source) -> dict[Path, list[Entry]]:
    """Eyes go to the nearest eyes.csv that lists the image, or else to one in the folder that was opened.

    Entries without eyes of their own go to every table that lists them.
    """
    place = PathKeys()
    roots = [root_of(path) for path in (source.data, source.gallery, source.probes) if path]

    @cache
    def listed(path: Path) -> set[str]:
        with suppress(UserError):
            return set(_by_file(read_table(path), place))
        return set()

    tables: dict[Path, list[Entry]] = {}
    for entry in entries:
        paths = [path for path in eye_tables_above(entry.path.parent) if place(entry.path) in listed(path)]
        root = next((root for root in roots if entry.path.is_relative_to(root)), entry.path.parent)
        if _needs_a_row(entry):
            paths = paths[:1] or [root / EYE_TABLE]
        for path in paths:
            tables.setdefault(path, []).append(entry)
    return tables


def save_eyes(dataset: Dataset, entries: Sequence[Entry]) -> SaveReport:
    """Save these entries' eyes. One whose eyes are again a guess, nominal or absent loses its placed row.

    Raises UserError if the eyes are impossible, or if not even the user's own folder can be written.
    """
    lasting = [entry for entry in entries if not (entry.array or in_demo(entry.path))]
    if dataset.source.arrays or (not lasting and any(entry.array for entry in entries)):
        return SaveReport(None, "Eyes placed on an image in memory last until the window is closed.")
    if not lasting:
        return SaveReport(None, "Changes to the demo's eyes last until it is closed." if entries else "")
    for entry in lasting:
        if entry.eyes and entry.given and (wrong := fault(entry.eyes, entry.size)):
            raise UserError(f"{entry.name}: {wrong}. These eyes were not saved.")
    saved, homeless = SaveReport(None), []
    for path, own in _tables_for(lasting, dataset.source).items():
        write = [entry for entry in own if _needs_a_row(entry)]
        try:
            if path.resolve() in _inputs(dataset.source):
                raise UserError(f"{path} was given as an input, so it is not rewritten.")
            _merge(path, write, [entry for entry in own if not _needs_a_row(entry)])
            if not saved.message:
                saved = SaveReport(path)
        except UserError as error:
            if placed := [entry for entry in write if entry.source == PLACED]:
                homeless += placed
                saved = SaveReport(own_table(), f"{error} Your eyes are kept in {own_table()}.")
            elif not homeless:
                saved = SaveReport(None, f"{error} It keeps the eyes that it has.")
    if homeless or own_table().exists():
        with suppress(OSError):  # The merge says what is wrong.
            own_table().parent.mkdir(parents=True, exist_ok=True)
        # The user's own rows win on loading, so those that are now out of date must go.
        _merge(own_table(), homeless, [entry for entry in lasting if entry not in homeless])
    return saved


def move_eyes(old: Path, new: Path) -> None:
    """Make the tables' rows follow a file or a folder that has been moved. Raises UserError."""
    for path in filter(Path.is_file, (*eye_tables_above(old.parent), own_table())):
        if not any(Path(row.file).is_relative_to(old) for row in read_table(path).rows):
            continue
        with _editing(path) as table:
            for row in [row for row in table.rows if Path(row.file).is_relative_to(old)]:
                moved = table.add(new / Path(row.file).relative_to(old), absolute=path == own_table())
                row["path"] = moved["path"]
                table.rows.remove(moved)


def on_file(entries: Sequence[Entry]) -> list[Entry]:
    """The entries with the eyes that are saved for them now, if any. Saving these later puts that back."""
    bare = [replace(entry, eyes=None, source="") for entry in entries]
    return with_given_eyes(bare, (), (), None, trust=True)[0]


def placed_since(entries: Sequence[Entry]) -> list[Entry]:
    """Those entries of a snapshot for which other eyes have been placed and saved, with those eyes."""
    pairs = zip(entries, on_file(entries), strict=True)
    return [
        old.with_eyes(new.eyes)
        for old, new in pairs
        if new.source == PLACED and new.eyes and new.eyes != old.eyes
    ]


def check_export(path: Path) -> None:
    """Raise UserError unless the path is free for an eye table, or holds one."""
    if not path.parent.is_dir() or path.is_dir():
        raise UserError(f"{path} cannot be written: name a file in a folder that exists.")
    if path.exists():
        with suppress(UserError):
            columns = set(read_table(path).columns)
            is_a_manifest = path.name != EYE_TABLE and bool(columns & {"person", "role", "condition"})
            if columns >= {"path", *EYE_COLUMNS} and not is_a_manifest:
                return
        raise UserError(f"{path} exists and is not an eye table: choose another name.")


def _is_corrected(row: CsvRow, entry: Entry) -> bool:
    """Whether a `found` row of version 1 holds eyes that are on a face, and that the finder never gave."""
    if picture_in(row) or not row.has_eyes or entry.problem or fault(row.eyes(), entry.size):
        return False
    eyes, faces = row.eyes(), [face.eyes for face in faces_in(entry)]
    if distance_to_faces(eyes, faces[:1] + ([entry.eyes] if entry.eyes else [])) <= _SAME_GUESS:
        return False
    return not faces or distance_to_faces(eyes, faces) < 1 or math.isfinite(fitted(entry, eyes).error)


def export_eyes(entries: Sequence[Entry], path: Path) -> list[Entry]:
    """Merge the entries' eyes into a table. Returns the entries for which it holds eyes that someone gave."""
    check_export(path)
    thread_map(fingerprint, [entry for entry in entries if entry.eyes], label="Saving the eyes")
    place, kept = PathKeys(), []
    with _editing(path) as table:
        rows = _by_file(table, place)
        for entry in entries:
            own = _rows_of(entry, rows.get(place(entry.path), []))
            for row in own:
                if source_of(row) == FOUND and _is_corrected(row, entry):
                    write_row(row, entry.with_eyes(fitted(entry, row.eyes()).eyes))
                elif source_of(row) == PLACED and not picture_in(row) and row.has_eyes and not entry.problem:
                    row["placed_on"] = fingerprint(entry)
            if any(row.has_eyes and source_of(row) != FOUND for row in own):
                kept.append(entry)
            elif entry.eyes or own:
                for row in own or [table.add(entry.path)]:
                    write_row(row, entry)
        if not path.exists() and not table.rows:
            table.write()
    return kept

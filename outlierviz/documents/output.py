"""Writing outputs. A folder's files appear together, replace others only if allowed, and never an input."""

import csv
import io
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write, draft_in, remove_abandoned_drafts, try_writing
from outlierviz.core.text import spreadsheet_cell
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.data.dataset import Dataset
from outlierviz.data.eyes.read import EYE_TABLE, READERS
from outlierviz.data.people import usual_people_table


def input_files(*datasets: Dataset) -> Iterator[Path]:
    """The files that the data sets may have been read from: images, manifests, eye tables and sidecars."""
    for dataset in dict.fromkeys(datasets):
        yield from (path for path in dataset.source.given().values() if isinstance(path, Path))
        yield from (path for path, _ in dataset.watched)
        folders = {entry.path.parent for entry in dataset.entries}
        yield from {above / EYE_TABLE for folder in folders for above in (folder, *folder.parents)}
        yield from filter(None, [usual_people_table(dataset)])
        for image in (entry.path for entry in dataset.entries):
            yield image
            yield from (image.with_suffix(suffix) for suffix in READERS)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every way to reach a file, be it through a link or in other letter case."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise UserError if one of the outputs is one of the inputs. Permission to overwrite changes nothing."""
    existing = {identity: path for path in outputs if path.is_file() and (identity := _identity(path))}
    if not existing:  # Then the inputs, which may be thousands, need not be looked at.
        return
    for identity in map(_identity, inputs):
        if identity in existing:
            raise UserError(
                f"{existing[identity]} is an input, which is never replaced: choose another place."
            )


def _unwritable(folder: Path, error: OSError) -> UserError:
    return UserError(f"{folder} cannot be written ({error.strerror}): choose another place.")


def _existing(folder: Path) -> Path:
    """The folder, or its nearest ancestor that exists."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if each.exists()), folder)


def check(folder: Path, names: Sequence[str], *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot take these files, or in which they would replace one of the `inputs`."""
    try:
        refuse_inputs((folder / name for name in names), inputs)
        if not (nearest := _existing(folder)).is_dir():
            raise UserError(f"{nearest} is not a folder: name a folder for the results.")
        for path in (folder / name for name in names):
            if path.is_dir():
                raise UserError(f"{path} is a folder, where a file must go: choose another place.")
            if (path.exists() or path.is_symlink()) and not overwrite:
                raise UserError(
                    f"{path} exists already: choose another folder, or allow overwriting.",
                    setting="overwrite",
                )
        try_writing(nearest)
    except OSError as error:
        raise _unwritable(folder, error) from error


def _move(draft: Path, folder: Path) -> None:
    """Move all of the draft's files or none. Windows refuses to replace one that a spreadsheet has open."""
    names = sorted(file.name for file in draft.iterdir())
    folder.mkdir(parents=True, exist_ok=True)
    (earlier := draft_in(draft)).mkdir()
    try:
        for name in names:
            if os.path.lexists(folder / name):
                shutil.copy2(folder / name, earlier / name, follow_symlinks=False)
            (draft / name).replace(folder / name)
    except BaseException as error:
        for moved in (each for each in names if not (draft / each).exists()):
            if os.path.lexists(earlier / moved):
                (earlier / moved).replace(folder / moved)
            else:
                (folder / moved).unlink()
        if isinstance(error, PermissionError):
            raise UserError(
                f"{folder / name} cannot be replaced, so nothing was: close it in any other program."
            ) from error
        raise


@contextmanager
def filling(folder: Path, *, overwrite: bool) -> Iterator[Path]:
    """Make a draft folder, whose files move to `folder` once the block has written them all."""
    nearest = _existing(folder)
    for place in (nearest, nearest.parent):  # A killed run may have started before the folder existed.
        remove_abandoned_drafts(place)
    draft = draft_in(nearest)
    try:
        draft.mkdir()
        try:
            yield draft
        except UserError as error:
            raise UserError(str(error).replace(str(draft), str(folder))) from error
        check(folder, [file.name for file in draft.iterdir()], overwrite=overwrite)
        raise_if_cancelled()
        _move(draft, folder)
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def csv_text(rows: Iterable[Sequence[Any]], dialect: str = "excel") -> str:
    """The rows as CSV, in which text stays text to a spreadsheet and NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, dialect)
    for row in rows:
        raise_if_cancelled()
        # Only NaN differs from itself, whether it is Python's or NumPy's.
        writer.writerow([spreadsheet_cell(value) if value == value else "" for value in row])
    return text.getvalue()


def write_table(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    """Write a CSV that spreadsheets read as UTF-8."""
    write_text(path, "\N{BYTE ORDER MARK}" + csv_text(rows))

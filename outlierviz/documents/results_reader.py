"""Reading the runs in a folder of results, without computing anything."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.core.threads import raise_if_cancelled, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import current_digest, stamp
from outlierviz.documents.paths import PathReader, path_readers
from outlierviz.documents.results import IN_MEMORY, RESULTS, SavedEntry, SavedRun, Snapshot
from outlierviz.documents.user_notes_on_images import CaseNotes, read_notes
from outlierviz.evaluation.run import Run
from outlierviz.methods.base import Method

IMAGES = "images.csv"
RECORD = "results.json"
BINARY = ".npy"
"""The suffix of the matrices in a recovery copy, which only this program reads."""


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    runs: tuple[Run, ...]
    annotations: CaseNotes
    changed: tuple[str, ...]
    """The names of the images whose contents are no longer what was scored."""
    gone: tuple[str, ...]
    in_memory: int = 0
    """How many of the images were arrays in a program."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for the changed images, one for those that are gone, and one for arrays."""
        sentences = []
        if self.in_memory:
            subject = plural(self.in_memory, "image was", "images were")
            sentences.append(f"{subject} only in memory, and cannot be shown.")
        for names, verb in ((self.changed, "changed"), (self.gone, "gone")):
            if names:
                subject = plural(len(names), "image has", "images have")
                listed = ", ".join(names[:5]) + (" and more" if len(names) > 5 else "")
                sentences.append(f"{subject} {verb} since the run: {listed}.")
        return tuple(sentences)


def matrix_files(index: int, measurements: Iterable[str], suffix: str = ".csv") -> list[str]:
    """The names of the files that hold a run's scores and each of its measurements."""
    ending = f"-{index + 1}{suffix}" if index else suffix
    return [name + ending for name in ("scores", *measurements)]


def is_results(path: Path) -> bool:
    """Whether this is a folder of results, or the record in one. Nothing is validated yet."""
    record = path / RECORD if path.is_dir() else path
    with suppress(OSError):
        if record.name == RECORD and record.is_file():
            return b'"outlierviz"' in record.read_bytes()
    return False


def _damaged(path: Path, why: str) -> UserError:
    return UserError(f"{path} cannot be read as results ({why}): restore it, or run the batch again.")


def _read_matrix(path: Path) -> Floats:
    if path.suffix == BINARY:
        return np.asarray(np.load(path), float)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        next(rows, None)
        matrix = []
        for row in rows:
            raise_if_cancelled()
            matrix.append(np.array([float(text) if text else np.nan for text in row[1:]]))
        return np.array(matrix)


def _listed_chances(folder: Path, index: int, saved: SavedRun) -> dict[str, float | None]:
    """The strangers' chances that a run's rows have in the table of images; empty if it lacks them."""
    with suppress(OSError, ValueError, KeyError, csv.Error):
        with (folder / IMAGES).open(encoding="utf-8-sig", newline="") as file:
            cells = [row["stranger_chance"] for row in csv.DictReader(file) if row["run"] == str(index + 1)]
        return {name: float(cell) if cell else None for name, cell in zip(saved.probes, cells, strict=True)}
    return {}


def _read_run(
    index: int, saved: SavedRun, datasets: list[Dataset], folder: Path, own: Sequence[Method], suffix: str
) -> Run:
    shape = len(saved.probes), sum(name not in saved.unusable for name in saved.gallery)
    if saved.stranger_chances is None:
        saved = saved.model_copy(update={"stranger_chances": _listed_chances(folder, index, saved)})
    matrices = []
    for path in (folder / name for name in matrix_files(index, saved.measurements, suffix)):
        if not path.is_file():
            raise _damaged(path, "it is missing")
        try:
            matrices.append(_read_matrix(path))
        except (OSError, ValueError, EOFError, csv.Error) as error:
            raise _damaged(path, "it is not a table of numbers") from error
        if matrices[-1].shape != shape or 0 in shape:
            raise _damaged(path, f"it should have {shape[0]} rows of {shape[1]} numbers")
    try:
        measured = [matrix.astype(np.float32) for matrix in matrices[1:]]
        run = saved.restored(datasets[saved.dataset], matrices[0], measured, own)
    except LookupError as error:
        raise _damaged(folder / RECORD, "a run names data that it does not hold") from error
    except UserError as error:
        raise _damaged(folder / RECORD, str(error).rstrip(".")) from error
    if run.correct != saved.correct:
        raise _damaged(
            folder / matrix_files(index, (), suffix)[0], "its scores do not give the recorded accuracy"
        )
    return run


def _best_reader(snapshot: Snapshot, folder: Path, entries: Sequence[SavedEntry]) -> PathReader:
    """Of the guesses at where the paths start, the first that finds the most images.

    The results may have moved with their data or without them, or the data may have been put beside them.
    """
    guesses = [
        *path_readers(folder, snapshot.bookmark),
        PathReader(folder / snapshot.folder),
        PathReader(folder.parent),
    ]
    sample = entries[:: 1 + len(entries) // 200]  # A wrong guess finds next to none, so 200 are plenty.

    def images_found(reader: PathReader) -> int:
        return sum(any(stamp(reader(entry.path))) for entry in sample)

    return max(guesses, key=images_found)


def read_results(path: Path, *, methods: Sequence[Method] = (), suffix: str = ".csv") -> Results:
    """Open a folder of results, or the record in one. Nothing is written, and no image is decoded.

    A method that is not built in comes back as a `MissingMethod`, unless it is among `methods`.
    """
    record = (path / RECORD if path.is_dir() else path).absolute()
    folder, snapshot = record.parent.resolve(), RESULTS.read(record).snapshot
    saved = [entry for dataset in snapshot.datasets for entry in dataset.entries]
    reader = _best_reader(snapshot, folder, saved)
    paths = list(dict.fromkeys(reader(entry.path) for entry in saved))
    now = thread_map(lambda path: (stamp(path), current_digest(path)), paths, label="Checking the files")
    found, datasets = dict(zip(paths, now, strict=True)), []
    changed: dict[str, None] = {}
    gone: dict[str, None] = {}
    for each in snapshot.datasets:
        dataset, unchanged = each.restored(reader), []
        for entry, then in zip(dataset.entries, each.entries, strict=True):
            current, sha256 = found[entry.path]
            if sha256 == then.sha256 and (sha256 or entry.problem):
                unchanged.append(replace(entry, stamp=current))
            elif then.path.startswith(IN_MEMORY):
                continue
            elif any(current):
                changed[entry.name] = None
            else:
                gone[entry.name] = None
        datasets.append(dataset.updated(*unchanged))
    runs = tuple(
        _read_run(index, run, datasets, folder, methods, suffix) for index, run in enumerate(snapshot.runs)
    )
    arrays = {entry.name for entry in saved if entry.path.startswith(IN_MEMORY)}
    return Results(folder, runs, read_notes(folder), tuple(changed), tuple(gone), len(arrays))

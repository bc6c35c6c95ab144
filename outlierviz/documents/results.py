"""A folder of results: the layout of results.json, and restoring its runs without computing anything."""

import csv
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.core.threads import raise_if_cancelled, thread_map
from outlierviz.core.types import Eyes, Floats, Size
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.fingerprint import fingerprint, remember
from outlierviz.data.files import current_digest, stamp
from outlierviz.documents.notes import CaseNotes, read_notes
from outlierviz.documents.paths import PathReader, PathWriter, path_readers
from outlierviz.documents.reader import Content, FileFormat
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.subgroups import Grouping
from outlierviz.imaging.degrade.kinds import saved_degradation
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Gallery
from outlierviz.matching.protocols import Split
from outlierviz.matching.settings import DEGRADE, EYES, WARP, Settings
from outlierviz.methods.base import OUTLIERS, Method, Model
from outlierviz.methods.blend import JOIN
from outlierviz.methods.fitted import checked_measurement
from outlierviz.methods.registry import method_class, stored_values

_Side = Annotated[int, Field(ge=1, le=512)]
_PATHS = ("data", "gallery", "probes", "eyes")
IN_MEMORY = "memory:"
"""Begins the path of an image that was an array. Its pixels are not saved."""


@dataclass(frozen=True)
class MissingMethod(Method):
    """Stands for a saved method that is not installed. Its scores can be read, but no new ones made."""

    saved: Mapping[str, Any] = field(default_factory=dict, hash=False)
    package: str = ""

    def values(self, size: Size | None = None) -> dict[str, Any]:
        return dict(self.saved)

    def fit(self, gallery: Gallery) -> Model:
        raise UserError(
            f"The method {self.name} is not installed, so only its saved scores can be shown: load its "
            "plug-in, and open the results again."
        )


def _package(method: Method) -> str:
    if method.parts:
        return JOIN.join(map(_package, method.parts))
    return method.package if isinstance(method, MissingMethod) else type(method).__module__.partition(".")[0]


class _Form(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class SavedEntry(_Form):
    path: str
    sha256: str
    """The digest of the file as it was scored, or nothing if that is not known."""
    name: str
    person: str | None
    condition: str
    role: str
    size: Size
    eyes: Eyes | None
    source: str
    confidence: float
    anchor: Eyes | None
    problem: str
    several_faces: bool = False
    columns: dict[str, str] = {}
    placed_on: str = ""
    """For eyes that were placed, the fingerprint of their picture."""

    @classmethod
    def of(cls, entry: Entry, writer: PathWriter, sha256: str) -> "SavedEntry":
        placed_on = fingerprint(entry) if entry.source == PLACED else ""
        path = IN_MEMORY + entry.name if entry.array else writer(entry.path)
        return cls.model_validate(vars(entry) | {"path": path, "sha256": sha256, "placed_on": placed_on})

    def restored(self, reader: PathReader) -> Entry:
        """The entry. It has a stamp that no file has, until the file's contents have been checked."""
        values = self.model_dump(exclude={"path", "sha256", "placed_on"})
        entry = Entry(
            reader(self.path), stamp=(-1, zlib.crc32(self.sha256.encode(errors="replace"))), **values
        )
        remember(entry, self.placed_on)
        return entry


class SavedSource(_Form):
    data: str | None
    gallery: str | None
    probes: str | None
    eyes: str | None
    align: Literal["auto", "eyes", "none"]
    person_pattern: str | None
    trust: bool = False
    arrays: str = ""
    subset: str = ""


class SavedDataset(_Form):
    source: SavedSource
    size: tuple[_Side, _Side]
    eyes: Eyes
    protocol: str
    notes: tuple[str, ...]
    origin: str = ""
    remarks: tuple[str, ...] = ()
    entries: list[SavedEntry]

    @classmethod
    def of(cls, dataset: Dataset, writer: PathWriter, digests: Sequence[str]) -> "SavedDataset":
        source = vars(dataset.source)
        paths = {name: writer(source[name].resolve()) for name in _PATHS if source[name]}
        return cls(
            source=SavedSource.model_validate(source | paths),
            size=dataset.template.size,
            eyes=dataset.template.eyes,
            protocol=dataset.protocol,
            notes=dataset.notes,
            origin=dataset.origin,
            remarks=dataset.remarks,
            entries=[SavedEntry.of(e, writer, sha) for e, sha in zip(dataset.entries, digests, strict=True)],
        )

    def restored(self, reader: PathReader) -> Dataset:
        source = self.source.model_dump()
        paths: dict[str, Any] = {name: reader(source[name]) for name in _PATHS if source[name]}
        entries = tuple(entry.restored(reader) for entry in self.entries)
        return Dataset(
            Source(**source | paths),
            entries,
            CropTemplate(self.size, self.eyes),
            self.protocol,
            self.notes,
            origin=self.origin,
            remarks=self.remarks,
        )


class SavedMethod(_Form):
    name: str
    title: str
    higher_wins: bool
    package: str
    """The top-level package of the method's class. It tells two methods of one name apart."""
    parameters: dict[str, Any]
    resolved: dict[str, Any]
    """The parameters with automatic values spelled out, which only the method itself could do again."""

    @classmethod
    def of(cls, method: Method, size: Size) -> "SavedMethod":
        return cls(
            name=method.name,
            title=method.title,
            higher_wins=method.higher_wins,
            package=_package(method),
            parameters=method.values(),
            resolved=method.values(size),
        )

    def restored(self, own: Sequence[Method]) -> Method:
        """The method from among the caller's `own`, or else from the registry, or else a `MissingMethod`."""
        candidates = list(own)
        registered = method_class(self.name)
        if registered and _package(registered()) == self.package:
            candidates.append(registered())
        for method in candidates:
            if method.name == self.name:
                return method.with_parameters(stored_values([method], self.parameters))
        traits = self.model_dump(include={"name", "title", "higher_wins"})
        missing: Method = type(MissingMethod.__name__, (MissingMethod,), traits)(self.resolved, self.package)
        return missing


class SavedRun(_Form):
    dataset: Annotated[int, Field(ge=0)]
    """An index into the snapshot's data sets."""
    method: SavedMethod
    protocol: str
    settings: dict[str, Any]
    gallery: list[str]
    probes: list[str]
    unusable: dict[str, str]
    duplicates: tuple[tuple[str, str], ...]
    left_out: dict[str, Status] = {}
    """Version 1 counted these test images, and its results keep their numbers."""
    notes: tuple[str, ...]
    measurements: list[Annotated[str, AfterValidator(checked_measurement)]]
    turns: dict[str, float] = {}
    stranger_chances: dict[str, float | None] | None = None
    """By name, where they were worked out. Older results have them only in their table of images."""
    grouping: Grouping | None = None
    correct: int
    """The number of right answers, against which the scores are checked."""

    @classmethod
    def of(cls, run: Run, dataset: int) -> "SavedRun":
        return cls(
            dataset=dataset,
            method=SavedMethod.of(run.settings.method, run.template.size),
            protocol=run.protocol,
            settings=run.settings.values(),
            gallery=[entry.name for entry in run.split.gallery],
            probes=[entry.name for entry in run.split.probes],
            unusable=dict(run.unusable),
            duplicates=run.duplicates,
            left_out=dict(run.left_out),
            notes=run.notes,
            measurements=list(run.measurements),
            turns=dict(run.turns),
            stranger_chances={
                name: None if math.isnan(chance) else chance for name, chance in run.reported_chances.items()
            },
            grouping=run.grouping,
            correct=run.correct,
        )

    def restored(
        self, dataset: Dataset, scores: Floats, measured: Sequence[Floats], own: Sequence[Method]
    ) -> Run:
        """Rebuild the run. Raises KeyError for an image that the data set lacks."""
        gallery, probes = (
            tuple(dataset.named[name] for name in part) for part in (self.gallery, self.probes)
        )
        degrade = saved_degradation(str(self.settings.get(DEGRADE.name)))
        settings = Settings().with_parameters({WARP.name: EYES} | self.settings | {DEGRADE.name: degrade})
        settings = replace(settings, method=self.method.restored(own), protocol=self.protocol)
        parts = Split(self.protocol, gallery, probes)
        measurements = dict(zip(self.measurements, measured, strict=True))
        return Run(
            dataset,
            settings,
            parts,
            scores,
            measurements,
            self.unusable,
            self.duplicates,
            self.notes,
            self.left_out,
            turns=self.turns,
            grouping=self.grouping,
            known_chances={
                name: math.nan if chance is None else chance
                for name, chance in (self.stranger_chances or {}).items()
            },
        )


class Snapshot(_Form):
    bookmark: str = ""
    """See `documents.paths`."""
    folder: str = Field(default="", exclude=True)
    """Where the record was saved. Only version 1 wrote it, in place of a bookmark."""
    datasets: Annotated[list[SavedDataset], Field(min_length=1)]
    runs: Annotated[list[SavedRun], Field(min_length=1)]


class ResultsDocument(_Form):
    """The file's other keys are the summary that `batch --json` prints. They are not read back."""

    snapshot: Snapshot


def _version_1_to_2(content: Content) -> None:
    for run in content["snapshot"]["runs"]:
        method = run["method"]
        method["package"] = "outlierviz" if method.pop("built_in") else ""
        run["measurements"] = [OUTLIERS] if run.pop("has_shares") else []
        method["resolved"] = method["parameters"]


RESULTS = FileFormat("record of results", ResultsDocument, (_version_1_to_2,), version_key="format")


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

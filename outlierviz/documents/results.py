"""The layout of results.json. Together with the score matrices, it holds enough to restore the runs."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes, Floats, Size
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.fingerprint import fingerprint, remember
from outlierviz.documents.paths import PathReader, PathWriter
from outlierviz.documents.reader import Content, FileFormat
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.run import Run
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

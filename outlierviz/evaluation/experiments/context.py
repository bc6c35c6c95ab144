"""What every experiment is given, and what it gives back, with all that must stand beside its figures."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Estimate, TextTable
from outlierviz.core.text import plural
from outlierviz.core.threads import current, raise_if_cancelled, task
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.public_sets import ar_number, known_set
from outlierviz.evaluation.outcomes import Tally, accounting, warnings
from outlierviz.evaluation.run import Run, evaluate
from outlierviz.evaluation.split import checked_split
from outlierviz.evaluation.sweep.result import Sweep, SweepPoint
from outlierviz.evaluation.sweep.run import sweep
from outlierviz.matching.matcher import SCORING
from outlierviz.matching.protocols import Split
from outlierviz.matching.settings import EYES, WARP_WORDS, Settings
from outlierviz.methods.panels import Row
from outlierviz.methods.registry import method


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    name: str
    title: str
    data: str
    """A short name for what it ran on."""
    tables: tuple[TextTable, ...]
    rows: tuple[Row, ...]
    """The figure, if there is one."""
    remarks: tuple[str, ...]
    """What was run, how the data differ from the paper's, and what was skipped."""


T = TypeVar("T")
R = TypeVar("R")

AR, YALE = "AR", "Yale B"
RAW = ", raw pixels"
"""After a method's name or title, this stands for the method on pixels that are not normalised."""
WHY_RAW = (
    "Each benchmark is run twice. Raw pixels are what the papers' benchmark figures match, so compare those "
    "with the paper. Normalised pixels are what the paper's own method gets here; they make the benchmarks "
    "far stronger, and are the fair comparison between methods."
)
_PARTS = 1000
"""Progress is counted in whole numbers, so each step is divided into this many."""
_AR_SECOND_NEUTRAL = 14
"""The number of the neutral image from AR's second session."""


def percentage(fraction: float) -> float:
    return round(100 * float(fraction), 1)


def rate(tally: Tally | None) -> float | None:
    """An accuracy in percent, with its interval."""
    if tally is None:
        return None
    value = percentage(tally.accuracy)
    return Estimate.of(value, *map(percentage, tally.interval)) if tally.probes else value


def images_by_person(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    people: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.person:
            people.setdefault(entry.person, []).append(entry)
    return people


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    preset: Callable[["ExperimentContext"], ExperimentResult]
    needs: str = ""
    """The data without which it cannot run, in words; empty if any faces will do."""

    @property
    def has_figure(self) -> bool:
        """Whether it gives more than a table."""
        return "-table" not in self.name

    @property
    def demo(self) -> bool:
        """Whether the demo will do."""
        return not self.needs


@dataclass
class ExperimentContext:
    experiment: Experiment
    dataset: Dataset
    protocol: str | None
    seed: int
    chosen: Sequence[Settings] = ()
    """The user's methods and settings, for an experiment that has none of its own."""
    origin: str = ""
    """The protocol from whose split these images were picked, if they were."""
    accounts: list[str] = field(default_factory=list)
    """Sentences on the runs so far."""

    @cached_property
    def known(self) -> str:
        """Which of the papers' data sets this is, if its file names say so."""
        known = known_set([entry.path.name for entry in self.dataset.entries])
        return known.title if known else ""

    @property
    def label(self) -> str:
        """A short name for the data."""
        return self.known or self.dataset.source.title

    def require(self, known: str) -> None:
        if self.known != known:
            name, needs = self.experiment.name, self.experiment.needs
            raise UserError(f"{name} cannot run on {self.label}: it needs {needs}.")

    def fixed(self, protocol: str) -> str:
        """A protocol that the paper fixes, and that therefore overrides the user's."""
        if self.protocol not in (None, protocol):
            self.accounts.append(f"This experiment has its own protocol, so {self.protocol} was not used.")
        return protocol

    def settings(self, name: str = "outlier", protocol: str | None = None, **values: Any) -> Settings:
        if name.endswith(RAW):
            name, values = name.removesuffix(RAW), values | {"pixels": "raw"}
        return Settings(method(name), protocol or self.protocol, seed=self.seed, warp=EYES).changed(values)

    def split(self, protocol: str | None = None) -> Split:
        return checked_split(self.dataset, self.settings(protocol=protocol))

    def using(self, origin: Split, gallery: Iterable[Entry], probes: Iterable[Entry]) -> "ExperimentContext":
        """A context for just these images of a split, which adds to the same accounts."""
        sides = (("gallery", gallery), ("probe", probes))
        entries = tuple(replace(entry, role=role) for role, side in sides for entry in side)
        return replace(
            self, dataset=replace(self.dataset, entries=entries), protocol="roles", origin=origin.name
        )

    def pairs(self, most: int) -> "ExperimentContext":
        """One gallery image and one test image of each of the first people: on AR, the two neutral ones."""
        parts = self.split(self.fixed("ar-single") if self.known == AR else None)
        candidates = parts.probes
        if self.known == AR:
            candidates = tuple(e for e in candidates if ar_number(e.path.name) == _AR_SECOND_NEUTRAL)
        enrolled, tests = images_by_person(parts.gallery), images_by_person(candidates)
        chosen = [(enrolled[person][0], tests[person][0]) for person in enrolled if person in tests]
        if len(chosen) < 2:
            wanted = "images 1 and 14" if self.known == AR else "a gallery image and a test image"
            raise UserError(f"{self.experiment.name} needs {wanted} of at least two people in {self.label}.")
        gallery, probes = zip(*chosen[:most], strict=True)
        example = f"{gallery[0].name} and {probes[0].name}"
        self.accounts.append(f"Each person has one gallery image and one test image, such as {example}.")
        return self.using(parts, gallery, probes)

    def drawn(self, count: int) -> "ExperimentContext":
        """For each person, so many random images in the gallery, and at most as many others as tests."""
        parts = self.split(self.fixed(f"random:{count}"))
        generator = random.Random(self.seed)
        tests: list[Entry] = []
        for images in images_by_person(parts.probes).values():
            tests += generator.sample(images, min(count, len(images)))
        return self.using(parts, parts.gallery, tests)

    def _account(self, result: Run | Sweep, point: Run | SweepPoint) -> None:
        people = plural(len(images_by_person(point.enrolled)), "person", "people")
        sizes = people, plural(len(point.enrolled), "gallery image"), plural(point.tally.probes, "test image")
        counts = accounting(self.origin or result.settings.protocol, point.counts, len(result.skipped))
        self.accounts.append(f"Ours: {', '.join(sizes)}. {counts}; {WARP_WORDS[EYES]}.")
        self.accounts.extend(warnings(result.duplicates, result.notes))

    def evaluate(self, settings: Settings) -> Run:
        run = evaluate(self.dataset, settings)
        self._account(run, run)
        return run

    def sweep(self, settings: Settings, **vary: Any) -> Sweep:
        result = sweep(self.dataset, settings, vary)
        self._account(result, result.points[0])
        return result

    def steps(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Map in turn, reporting all of it as one stage."""
        report, results = current().report, []

        def progress(step: int, label: str, done: int, total: int) -> None:
            if label == SCORING:
                report(self.experiment.name, step * _PARTS + done * _PARTS // total, len(items) * _PARTS)

        for step, item in enumerate(items):
            raise_if_cancelled()
            with task(report=partial(progress, step)):
                results.append(function(item))
        return results

    def by_method(self, function: Callable[[str], R], names: Sequence[str]) -> dict[str, R]:
        """A method that these data do not suit is left out, with its reason, unless none is left."""
        results: dict[str, R] = {}
        errors = {}

        def attempt(name: str) -> None:
            try:
                results[name] = function(name)
            except UserError as error:
                errors[name] = error

        self.steps(attempt, names)
        if not results:
            raise errors[names[0]]
        self.accounts.extend(f"{name} has no figure. {error}" for name, error in errors.items())
        return results

    def outcome(self, tables: Iterable[TextTable], rows: Iterable[Row], *remarks: str) -> ExperimentResult:
        sentences = (*filter(None, remarks), *dict.fromkeys(self.accounts))
        return ExperimentResult(
            self.experiment.name, self.experiment.title, self.label, tuple(tables), tuple(rows), sentences
        )

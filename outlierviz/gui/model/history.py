"""The finished batches, which of their runs are on show, and the batches that corrections derive."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from outlierviz.data.dataset import Dataset, EyeEdit
from outlierviz.evaluation.findings.suspects import relabelled
from outlierviz.evaluation.groups import Repeats, RunGroup, declared_corrected, labels
from outlierviz.evaluation.run import Run, evaluate
from outlierviz.gui.model.state import EyesEdited, Mode, Store
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.matching.opening import refreshed
from outlierviz.reports.findings import FindingsReport

MOST_BATCHES = 8
"""Each holds its matrices of scores, so the window cannot keep them all."""


@dataclass(eq=False)
class Batch:
    """The runs of one press of Run, or of one folder of results."""

    runs: RunGroup
    folder: Path | None = None
    """Where it is saved."""
    warnings: tuple[str, ...] = ()
    altered: frozenset[str] = frozenset()
    """The images that have changed or gone since."""
    number: int = 0
    origin: "Batch | None" = None
    """The batch of which this is the corrected one."""
    derived: "Batch | None" = field(default=None, init=False)
    """The same runs, scored again with the corrected eyes and labels."""
    corrected_data: Dataset = field(init=False)
    """The batch's data with every eye corrected since. It lasts when the workspace turns to other data."""
    scored_data: Dataset = field(init=False)
    """What `corrected_data` was when `derived` was made."""
    corrected_labels: Mapping[str, str | None] = field(default_factory=dict, init=False)
    """The person whom the user has given to an image, or None to leave it out, by the image's name."""
    scored_labels: Mapping[str, str | None] = field(default_factory=dict, init=False)
    kept_labels: Mapping[str, str | None] = field(default_factory=dict, init=False)
    """The corrected labels as they were last saved in a manifest."""
    findings: dict[Run, FindingsReport] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.corrected_data = self.scored_data = self.runs[0].dataset
        self.labels = labels(self.runs)

    @property
    def first(self) -> "Batch":
        return self.origin or self

    @property
    def records(self) -> list["RunRecord"]:
        return [RunRecord(self, index) for index in range(len(self.runs))]

    @property
    def pending(self) -> bool:
        """Whether some corrections have not been scored yet."""
        first = self.first
        return first.corrected_data is not first.scored_data or first.corrected_labels != first.scored_labels

    @property
    def saved(self) -> bool:
        """Either of a batch and its corrected one will do, since saved eyes give the corrections again."""
        first = self.first
        if first.corrected_labels and first.corrected_labels != first.kept_labels:
            return bool(first.derived and first.derived.folder)  # Labels are on file nowhere else.
        return any(each and each.folder for each in (first, first.derived))

    def relocate(self, old: Path, new: Path) -> None:
        """Follow the images, whose folder `old` has become `new`."""

        def relocated(run: Run) -> Run:
            gallery, probes = (
                tuple(entry.relocated(old, new) for entry in part)
                for part in (run.split.gallery, run.split.probes)
            )
            split = replace(run.split, gallery=gallery, probes=probes)
            return replace(run, dataset=run.dataset.relocated(old, new), split=split)

        scored = self.corrected_data is self.scored_data
        self.runs, self.findings = self.runs.map(relocated), {}
        self.corrected_data = self.corrected_data.relocated(old, new)
        if scored:
            self.scored_data = self.corrected_data
        if self.derived:
            self.derived.relocate(old, new)

    def correct(self, edits: Iterable[EyeEdit]) -> None:
        """Take in those of the edits that are to the very files that were scored."""
        changed = []
        for name, edited in {edit.after.name: edit.after for edit in edits}.items():
            scored = self.corrected_data.named.get(name)
            same_file = scored and (scored.path, scored.stamp) == (edited.path, edited.stamp)
            if scored and same_file and scored.eyes != edited.eyes:
                changed.append(scored.with_eyes_of(edited))
        if changed:
            self.corrected_data = self.corrected_data.updated(*changed)


@dataclass(frozen=True)
class RunRecord:
    """One run of a batch."""

    batch: Batch
    index: int

    @property
    def run(self) -> Run:
        return self.batch.runs[self.index]

    @property
    def name(self) -> str:
        name = f"Batch #{self.batch.number} ({self.batch.labels[self.index]})"
        return f"{name}, corrected" if self.origin else name

    @property
    def group(self) -> Repeats:
        """The repeats of which it is one."""
        return next(group for group in self.batch.runs.groups if self.run in group.runs)

    @property
    def origin(self) -> "RunRecord | None":
        return RunRecord(self.batch.origin, self.index) if self.batch.origin else None

    @property
    def derived(self) -> "RunRecord | None":
        return RunRecord(self.batch.derived, self.index) if self.batch.derived else None

    @property
    def first(self) -> "RunRecord":
        return self.origin or self

    @property
    def dataset(self) -> Dataset:
        """The data with which its cases open: its own, or those of the run that is about to replace it."""
        first = self.batch.first
        if self.origin or first.pending:
            return relabelled(first.corrected_data, first.corrected_labels)
        return self.run.dataset


class RunHistory(QObject):
    changed = Signal()

    def __init__(self, store: Store, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self.batches: list[Batch] = []
        """The newest comes first. A corrected batch is found under its origin."""
        self._count = 0
        self.shown: RunRecord | None = None
        self.beside: RunRecord | None = None
        self.deriving = LatestJob(jobs)
        self._edits_during_run: list[EyeEdit] | None = None
        store.eyes_edited.connect(self._on_eyes_edited)

    @property
    def records(self) -> list[RunRecord]:
        """Every run, with the newest batch first and each corrected run after its origin."""
        firsts = (record for batch in self.batches for record in batch.records)
        return [each for first in firsts for each in (first, first.derived) if each]

    @property
    def running(self) -> bool:
        return self._edits_during_run is not None

    @property
    def next_to_go(self) -> Batch | None:
        """The batch that one more would push out: the oldest saved one, or failing that the oldest."""
        if len(self.batches) < MOST_BATCHES:
            return None
        return next((each for each in reversed(self.batches) if each.saved), self.batches[-1])

    def set_running(self, running: bool) -> None:
        """Note that a batch has started or ended. Eyes that move in between are corrections to it."""
        self._edits_during_run = [] if running else None

    def add(self, batch: Batch, *, replacing: Batch | None = None) -> None:
        """Show a new batch. `replacing` is an old one that the user has agreed to let go."""
        self._count = batch.number = self._count + 1
        batch.correct(self._edits_during_run or ())
        self.batches = [batch, *(each for each in self.batches if each is not replacing)]
        second_method = len(batch.runs.groups[0].runs)  # The place of its first run.
        self.show(batch.records[0], batch.records[second_method] if second_method < len(batch.runs) else None)

    def show(self, shown: RunRecord, beside: RunRecord | None) -> None:
        if beside and beside.origin == shown:  # A correction is always told from before to after.
            shown, beside = beside, shown
        self.shown, self.beside = shown, None if beside == shown else beside
        self._score_corrections()
        self.changed.emit()

    def _on_eyes_edited(self, event: EyesEdited) -> None:
        if self._store.state.mode is Mode.LESSON:
            return
        if self._edits_during_run is not None:
            self._edits_during_run += event.edits
        self.correct(event.edits)

    def correct(self, edits: Sequence[EyeEdit]) -> None:
        """Correct every batch that scored these images, and score the one on show again."""
        for batch in self.batches:
            batch.correct(edits)
        if self.shown and self.shown.batch.pending:
            self.show(self.shown, self.beside)

    def relabel(self, image: str, person: str | None) -> None:
        """Give an image of the batch on show to a person, or with None leave it out. Twice takes it back."""
        assert self.shown is not None
        first = self.shown.batch.first
        corrections = {**first.corrected_labels, image: person}
        if corrections == first.corrected_labels:
            del corrections[image]
        first.corrected_labels = corrections
        self.show(self.shown, self.beside)

    def _score_corrections(self) -> None:
        """Score every run of the batch on show again, so that its methods stay comparable."""
        self.deriving.cancel()
        if not (self.shown and self.shown.batch.pending):
            return
        first = self.shown.batch.first
        wanted, scored, latest = first.corrected_data, first.runs, (first.derived or first).runs
        people = first.corrected_labels

        def work() -> RunGroup:
            same_eyes = all(
                entry.eyes == scored[0].dataset.named[entry.name].eyes for entry in wanted.entries
            )
            if same_eyes and not people:
                return RunGroup()
            dataset = relabelled(refreshed(wanted), people)
            newest = dict(zip(scored, latest, strict=True))

            def scored_again(run: Run) -> Run:
                return declared_corrected(run, evaluate(dataset, run.settings, reuse=newest[run]))

            return with_outcomes(scored.map(scored_again))

        def done(runs: RunGroup) -> None:
            first.scored_data, first.scored_labels = wanted, people
            first.derived = replace(first, runs=runs, folder=None, origin=first) if runs else None
            self._show_newest_of(first)

        self.deriving.start("Scoring the corrections", work, done, ended=self.changed.emit)

    def _show_newest_of(self, first: Batch) -> None:
        """Two runs of the batch stay side by side. A lone run stands beside its uncorrected self."""
        assert self.shown is not None
        newest, beside = first.derived or first, self.beside
        self.shown = RunRecord(newest, self.shown.index)
        paired = beside and beside.batch.first is first and beside.index != self.shown.index
        self.beside = RunRecord(newest, beside.index) if beside and paired else self.shown.origin


def named_winners(run: Run) -> list[bool | None]:
    """For each test image, whether its winner stands out; None if that is not known."""
    if not run.asks_who_is_named:
        return [None] * len(run.outcomes)
    decided = zip(run.named.tolist(), run.stranger_chances.tolist(), strict=True)
    return [None if math.isnan(chance) else named for named, chance in decided]


def with_outcomes(runs: RunGroup) -> RunGroup:
    """Work out what the runs cache, which takes too long to be left to the window's thread."""
    for run in runs:
        named_winners(run)
    return runs

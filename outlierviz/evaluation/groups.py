"""Runs taken together: each method with its repeats, and two runs side by side."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from outlierviz.core.jupyter import Drawn
from outlierviz.core.text import plural, some
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.files import natural
from outlierviz.evaluation.outcomes import Outcome, Status, Tally
from outlierviz.evaluation.run import Run, evaluate_all
from outlierviz.evaluation.subgroups import USUAL_CUTOFF
from outlierviz.evaluation.uncertainty import difference_p
from outlierviz.matching.gallery import NO_MESH, TURN_RANGES
from outlierviz.matching.settings import Settings


def pooled(tallies: Sequence[Tally]) -> Tally:
    """The tallies as one. A person who is in several of them is still one person."""
    whole = Tally()
    for tally in tallies:
        whole.tested.update(tally.tested)
        whole.right.update(tally.right)
    return whole


def standard_deviation(tallies: Sequence[Tally]) -> float:
    """The standard deviation of the tallies' accuracies; NaN if fewer than two have one."""
    accuracies = [tally.accuracy for tally in tallies if tally.probes]
    return statistics.stdev(accuracies) if len(accuracies) > 1 else math.nan


def setting_text(value: object) -> str:
    """A setting's value as text. Of a checksum, only the start is given."""
    return re.sub(r"@sha256:(\w{12})\w{52}$", r" (SHA-256 \1…)", str(value))


def labels(runs: Sequence[Run]) -> list[str]:
    """A name for each run: its method, and whatever sets it apart from the other runs."""
    records = [run.parameters for run in runs]
    data_differ = len({run.dataset.source.title for run in runs}) > 1
    names = []
    for run, record in zip(runs, records, strict=True):
        same_method = [other for other in records if other["method"] == record["method"]]
        parts = [record["method"]]
        if data_differ:
            parts.append(f"on {run.dataset.source.title}")
        for key, value in record.items():
            if all(other.get(key) == value for other in same_method):
                continue
            if isinstance(value, list | dict):  # Such as a painting, which is too long to spell out.
                parts.append(key)
            else:
                parts.append(f"{key} {'none' if value is None else setting_text(value)}")
        names.append(", ".join(parts))
    return [f"{name}, run {n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]


@dataclass(frozen=True, eq=False)
class Repeats:
    """One method on one data set, at one seed or several. Each list of tallies has one for each run."""

    label: str
    runs: tuple[Run, ...]

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def tallies(self) -> list[Tally]:
        return [run.tally for run in self.runs]

    @property
    def by_condition(self) -> dict[str, list[Tally]]:
        names = sorted({name for run in self.runs for name in run.conditions}, key=natural)
        return {name: [run.conditions.get(name, Tally()) for run in self.runs] for name in names}

    @property
    def by_turn(self) -> dict[str, list[Tally]]:
        """Empty if two eyes aligned the faces."""
        names = [name for name in (*TURN_RANGES, NO_MESH) if any(name in run.by_turn for run in self.runs)]
        return {name: [run.by_turn.get(name, Tally()) for run in self.runs] for name in names}


class RunGroup(tuple[Run, ...], Drawn):
    """The runs of several methods or seeds. It is a tuple of them, with each method's repeats together.

    `RunGroup(runs)` keeps every run apart. Only `of_repeats` makes runs the repeats of one another.
    """

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "RunGroup":
        """A group as it is, or any other runs, each by itself."""
        return runs if isinstance(runs, RunGroup) else cls(runs)

    @classmethod
    def of_repeats(cls, repeats: Sequence[Sequence[Run]]) -> "RunGroup":
        batch = cls(run for runs in repeats for run in runs)
        batch.groups = _labelled(repeats)
        return batch

    @classmethod
    def of_saved(cls, runs: Sequence[Run]) -> "RunGroup":
        """Saved results list their runs without groups, in the order in which `evaluate_batch` made them."""
        repeats = [[runs[0]]]
        for previous, run in pairwise(runs):
            at_next_seed = replace(previous.settings, seed=previous.settings.seed + 1)
            if run.dataset is previous.dataset and run.settings == at_next_seed:
                repeats[-1].append(run)
            else:
                repeats.append([run])
        return cls.of_repeats(repeats)

    @cached_property
    def groups(self) -> tuple[Repeats, ...]:
        return _labelled([[run] for run in self])

    @property
    def accuracies(self) -> Floats:
        """The accuracy of each run, as a fraction."""
        return np.array([run.accuracy for run in self])

    def map(self, change: Callable[[Run], Run]) -> "RunGroup":
        """The same groups, with each run changed."""
        return RunGroup.of_repeats([[change(run) for run in group.runs] for group in self.groups])

    def by(
        self, column: str, people_table: str | Path | None = None, cutoff: str | float = USUAL_CUTOFF
    ) -> "RunGroup":
        """The same runs, each split by a column as `Run.by` does it."""
        return self.map(lambda run: run.by(column, people_table, cutoff))

    def __repr__(self) -> str:
        means = (f"{group.label} {pooled(group.tallies).accuracy:.1%}" for group in self.groups)
        return f"<{plural(len(self), 'run')}: {some(means, 8)}>"


def _labelled(repeats: Sequence[Sequence[Run]]) -> tuple[Repeats, ...]:
    names = labels([runs[0] for runs in repeats])
    return tuple(Repeats(name, tuple(runs)) for name, runs in zip(names, repeats, strict=True))


def evaluate_batch(dataset: Dataset, plan: Iterable[Settings], *, repeats: int = 1) -> RunGroup:
    """A group for each of the settings, with a run at each of `repeats` seeds."""
    runs = evaluate_all(dataset, plan, repeats=repeats)
    return RunGroup.of_repeats([runs[start : start + repeats] for start in range(0, len(runs), repeats)])


OutcomePair = tuple[Outcome, Outcome]
"""One test image, before and after."""


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True, eq=False)
class RunDifference:
    """The one way in which two runs are compared: image by image, on the files that both counted."""

    before: Run
    after: Run

    @cached_property
    def pairs(self) -> tuple[OutcomePair, ...]:
        """The test images that count in both runs. Other data may use the same names for other files."""
        before, after = (
            {(o.entry.name, o.entry.path): o for o in run.outcomes if o.status.counted}
            for run in (self.before, self.after)
        )
        return tuple((outcome, after[file]) for file, outcome in before.items() if file in after)

    @property
    def fixed(self) -> tuple[OutcomePair, ...]:
        return tuple((a, b) for a, b in self.pairs if a.status.failed and b.status is Status.RIGHT)

    @property
    def broke(self) -> tuple[OutcomePair, ...]:
        return tuple((a, b) for a, b in self.pairs if a.status is Status.RIGHT and b.status.failed)

    @property
    def p(self) -> float:
        """The chance of so large a difference between equally good runs, counting people and not images."""
        return difference_p(
            fixed=(after.entry.person for _, after in self.fixed),
            broke=(after.entry.person for _, after in self.broke),
        )

    @cached_property
    def corrections(self) -> tuple[Entry, ...]:
        """The images whose eyes differ, as they are after."""
        earlier = self.before.dataset.named
        entries = self.after.dataset.entries
        return tuple(e for e in entries if e.name in earlier and earlier[e.name].eyes != e.eyes)

    @cached_property
    def relabelled(self) -> tuple[Entry, ...]:
        """The images that are another person's after, or are left out, as they are before."""
        people = {entry.name: entry.person for entry in self.after.dataset.entries}
        return tuple(e for e in self.before.dataset.entries if e.person and people.get(e.name) != e.person)

    @property
    def summary(self) -> str:
        """Such as "88.0 → 90.1 after 23 corrections". The figures are those of the `pairs`."""
        if not self.pairs:
            return "The two runs have no test image in common"
        before, after = (Tally.of(side) for side in zip(*self.pairs, strict=True))
        text = f"{100 * before.accuracy:.1f} → {100 * after.accuracy:.1f}"
        if self.corrections and self.before.parameters == self.after.parameters:
            text += f" after {plural(len(self.corrections), 'correction')}"
        elif self.corrections:
            text += f" with other settings, and other eyes on {plural(len(self.corrections), 'image')}"
        if len(self.pairs) < max(self.before.tally.probes, self.after.tally.probes):
            text += f" on the {plural(len(self.pairs), 'test image')} in common"
        return text

    @property
    def sentence(self) -> str:
        """The summary, and whether the difference is beyond chance."""
        if not self.pairs:
            return self.summary
        p = p_text(self.p)
        chance = f"p {p}" if p.startswith("<") else f"p = {p}"
        counts = f"{len(self.fixed):,} fixed, {len(self.broke):,} broke"
        return f"{self.summary}  ·  {counts} ({chance}, counting people)"


def declared_corrected(first: Run, run: Run) -> Run:
    """Add a note that says what was corrected since the `first` run, and what its accuracy was.

    The note goes wherever the run goes: into its report, its JSON and its saved results.
    """
    difference, tally, done = RunDifference(first, run), first.tally, []
    if difference.corrections or not difference.relabelled:
        done.append(f"the eyes of {plural(len(difference.corrections), 'image')} were moved")
    if difference.relabelled:
        done.append(
            f"{plural(len(difference.relabelled), 'image was', 'images were')} relabelled or left out"
        )
    note = f"This is a corrected run: {' and '.join(done)} after the results were seen."
    if tally.probes:
        note += (
            f" Before that, {first.settings.method.name} got {tally.accuracy:.1%} right"
            f" ({tally.correct:,} of {tally.probes:,})."
        )
    return replace(run, notes=tuple(dict.fromkeys((*first.notes, *run.notes, note))))

"""A batch: every test image against the gallery. A finished run never changes."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data.covers import cover_of
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.files import natural
from outlierviz.evaluation.outcomes import (
    BestImage,
    Outcome,
    Status,
    Tally,
    faceless,
    judge,
    trivial_tests,
)
from outlierviz.evaluation.rates import OpenSet, Tradeoff
from outlierviz.evaluation.split import PreparedSplit, check_repeatable
from outlierviz.evaluation.subgroups import USUAL_CUTOFF, Decisions, Group, Grouping, divided
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Sample
from outlierviz.matching.case import Case
from outlierviz.matching.costs import people_costs, placings
from outlierviz.matching.decision import stands_out
from outlierviz.matching.gallery import NO_MESH, TURN_RANGES, lead, turn_range
from outlierviz.matching.matcher import Matcher, Unusable
from outlierviz.matching.protocols import Split, duplicates
from outlierviz.matching.settings import MESH, Settings
from outlierviz.methods.base import OUTLIERS
from outlierviz.methods.fitted import FittedMethod


@dataclass(frozen=True, eq=False, repr=False)
class Run(Drawn):
    """Every test image against the gallery: what `outlierviz.evaluate` returns.

    Start with `accuracy`, `conditions`, `outcomes`, `failures`, `skipped`, `covered` and `scores`.
    """

    dataset: Dataset
    """The entries and their eyes as they were scored."""
    settings: Settings
    """With the protocol and the alignment spelled out."""
    split: Split
    scores: Floats
    """(test images, enrolled gallery images); a row of NaN for an image in `unusable`."""
    measurements: Mapping[str, Floats]
    """What the method measures beside its scores, by name, each of the same shape as `scores`."""
    unusable: Mapping[str, str]
    """The gallery and test images that gave no face, by name, each with the reason."""
    duplicates: tuple[tuple[str, str], ...] = ()
    """The names of an image and of a test image that is a copy of it."""
    notes: tuple[str, ...] = ()
    """The method's."""
    left_out: Mapping[str, Status] = field(default_factory=dict)
    """The test images that do not count because their result proves nothing, by name."""
    turns: Mapping[str, float] = field(default_factory=dict)
    """With the mesh, the turn in degrees of each test image that one fits, by name."""
    known_chances: Mapping[str, float] = field(default_factory=dict)
    """Those of the `stranger_chances` that were saved or lent by an earlier run, by name."""
    grouping: Grouping | None = None
    """What divides the run into its `groups`."""

    def __post_init__(self) -> None:
        for array in (self.scores, *self.measurements.values()):
            array.setflags(write=False)

    def __repr__(self) -> str:
        right = f"{self.correct} of {self.tally.probes} right"
        return f"<Run of {self.settings.method.name}, {self.protocol}: {right}>"

    @property
    def shares(self) -> Floats | None:
        """The fraction of outliers behind each score, if the method has any."""
        return self.measurements.get(OUTLIERS)

    @property
    def protocol(self) -> str:
        return self.split.name

    @property
    def template(self) -> CropTemplate:
        return self.settings.template(self.dataset.template)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.settings.record(self.template.size)

    @cached_property
    def enrolled(self) -> tuple[Entry, ...]:
        """The gallery image behind each column of `scores`."""
        return tuple(entry for entry in self.split.gallery if entry.name not in self.unusable)

    @cached_property
    def people(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.person or entry.name for entry in self.enrolled))

    @cached_property
    def numbers(self) -> dict[str | None, int]:
        """Each person's index into `people`."""
        return {person: number for number, person in enumerate(self.people)}

    @cached_property
    def owners(self) -> Integers:
        """Each column's index into `people`."""
        return np.array([self.numbers[entry.person or entry.name] for entry in self.enrolled])

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        """One for each row of `scores`."""
        listed = {entry.person for entry in self.split.gallery}
        places = placings(self.scores, self.owners, self.truths, higher_wins=self.settings.method.higher_wins)
        return tuple(self._outcome(row, listed, *found) for row, found in enumerate(places.tolist()))

    @cached_property
    def truths(self) -> Integers:
        """Each row's true person as an index into `people`, or −1."""
        return np.array([self.numbers.get(entry.person, -1) for entry in self.split.probes], int)

    def people_costs(self, rows: Integers) -> Floats:
        """(rows, people): each person's best score, turned so that the lowest wins."""
        return people_costs(self.scores[rows], self.owners, higher_wins=self.settings.method.higher_wins)

    @cached_property
    def verified(self) -> Integers:
        """The rows that enter the verification rates: those that count, are scored, and are of a member."""
        kept = [each.status.counted and each.entry.name not in self.unusable for each in self.outcomes]
        return np.flatnonzero(np.array(kept, bool) & (self.truths >= 0))

    @cached_property
    def verification(self) -> Tradeoff | None:
        """Members' test images against each person's best image, with `eer` and `true_rate_at(far)`."""
        costs = self.people_costs(self.verified)
        own = self.truths[self.verified, None] == np.arange(len(self.people))
        return Tradeoff.of(costs[own], costs[~own], higher_wins=self.settings.method.higher_wins)

    @property
    def matcher(self) -> Matcher:
        return Matcher(self.split.gallery, self.template, self.settings)

    @property
    def asks_who_is_named(self) -> bool:
        """Whether some test image may be a stranger's. Other runs are reported without the slow `named`."""
        return any(self.counts[status] for status in (Status.UNENROLLED, Status.UNLABELLED, Status.NO_RIVAL))

    @cached_property
    def stranger_chances(self) -> Floats:
        """For each row, the chance that a stranger would stand out as far as its winner; NaN if not known.

        It is worked out when first asked for, which takes longer than the run itself did.
        """
        undecided = {
            outcome.entry: outcome.winner.entry
            for outcome in self.outcomes
            if outcome.winner and outcome.entry.name not in self.known_chances
        }
        decisions = self.matcher.decide_each(undecided)
        chances = {entry.name: decision.chance for entry, decision in decisions.items()}
        chances.update(self.known_chances)
        return np.array([chances.get(entry.name, math.nan) for entry in self.split.probes])

    @property
    def reported_chances(self) -> dict[str, float]:
        """The `stranger_chances` by name, if the run asks who is named; else those that are known anyway."""
        if not self.asks_who_is_named:
            return dict(self.known_chances)
        names = (entry.name for entry in self.split.probes)
        return dict(zip(names, self.stranger_chances.tolist(), strict=True))

    @cached_property
    def named(self) -> Mask:
        """For each row, whether its winner stands out and is given their name."""
        won = np.array([each.winner is not None for each in self.outcomes], bool)
        return np.asarray(won & stands_out(self.stranger_chances, self.settings.risk))

    @cached_property
    def open_set(self) -> OpenSet | None:
        """How members are told from strangers; None unless a test image is of someone who is not enrolled."""
        if not self.counts[Status.UNENROLLED]:
            return None
        known = np.isfinite(self.stranger_chances).any()
        return OpenSet.of(
            self.outcomes, self.named if known else None, higher_wins=self.settings.method.higher_wins
        )

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.outcomes)

    @property
    def accuracy(self) -> float:
        """Rank 1, as a fraction; NaN if no test image is of someone in the gallery."""
        return self.tally.accuracy

    @property
    def correct(self) -> int:
        return self.tally.correct

    @cached_property
    def conditions(self) -> dict[str, Tally]:
        """Empty if the data have no conditions."""
        return {name: Tally.of(group) for name, group in by_condition(self.outcomes).items() if name}

    def by(
        self, column: str, people_table: str | Path | None = None, cutoff: str | float = USUAL_CUTOFF
    ) -> "Run":
        """The same run, split into `groups` by a column. Nothing is scored again.

        Parameters
        ----------
        column : str
            A heading of the manifest, or of the table of people.
        people_table : str or Path, optional
            A CSV file with a row for each person. By default it is `people.csv` in the data's folder.
        cutoff : str or float
            The threshold of all groups: a rate of false matches over the whole run, or a score.

        Examples
        --------
        >>> run = ov.evaluate(ov.load("demo:london")).by("gender", cutoff="0.1%")
        >>> [group.name for group in run.groups]
        ['female', 'male']
        """
        table = None if people_table is None else Path(str(people_table)).expanduser()
        return replace(self, grouping=Grouping.read(self.dataset, str(column), table, cutoff))

    def decisions(self, grouping: Grouping) -> Decisions:
        threshold = grouping.cutoff.cost(self.verification)
        rows = self.verified[:0] if math.isnan(threshold) else self.verified
        verified = [self.outcomes[row] for row in rows]
        accepted = self.people_costs(rows) <= threshold
        return Decisions(self.outcomes, grouping.names, self.people, verified, accepted)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """Empty unless the run was split `by` a column."""
        return divided([self.decisions(self.grouping)]) if self.grouping else ()

    @property
    def warp(self) -> str:
        """What aligned the faces: `eyes` or `mesh`."""
        return self.settings.warp_of(self.settings.method)

    @cached_property
    def by_turn(self) -> dict[str, Tally]:
        """The tally of each range of turns, either way round. Empty if two eyes aligned the faces."""
        groups: dict[str, list[Outcome]] = {name: [] for name in (*TURN_RANGES, NO_MESH)}
        for each in self.outcomes:
            if each.status.counted:
                groups[turn_range(self.turns.get(each.entry.name))].append(each)
        return {name: Tally.of(group) for name, group in groups.items() if group and self.warp == MESH}

    @cached_property
    def covered(self) -> dict[str, tuple[str, ...]]:
        """The regions that a cover hides in each test image that was scored, by name.

        It is worked out when first asked for, which takes a mesh for each image.
        """
        scored = [entry for entry in self.split.probes if entry.name not in self.unusable]

        def regions(entry: Entry) -> tuple[str, ...]:
            return cover_of(entry, self.template, self.settings.layers, self.settings.seed).regions

        return dict(zip((entry.name for entry in scored), thread_map(regions, scored), strict=True))

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(each.status for each in self.outcomes)

    @property
    def failures(self) -> tuple[Outcome, ...]:
        """The test images that count as wrong, worst first; those with no margin come last."""
        failed = (each for each in self.outcomes if each.status.failed)
        return tuple(sorted(failed, key=lambda each: math.inf if math.isnan(each.margin) else each.margin))

    @property
    def skipped(self) -> tuple[tuple[Entry, str], ...]:
        """The gallery images that failed and the test images that cannot be decoded, each with the reason."""
        entries = (*self.split.gallery, *(entry for entry in self.split.probes if not faceless(entry)))
        return tuple((entry, self.unusable[entry.name]) for entry in entries if entry.name in self.unusable)

    def case(self, name: str) -> Case:
        """One test image with this run's very gallery, eyes, parameters and degradation."""
        for entry in self.split.probes:
            if entry.name == name:
                return Case(self.split.gallery, entry, self.template, self.settings)
        raise UserError(f"{name} is not a test image of this run.")

    def _match(self, row: int, column: int) -> BestImage | None:
        if column < 0:
            return None
        score = float(self.scores[row, column])
        share = math.nan if self.shares is None else float(self.shares[row, column])
        person = self.people[self.owners[column]]
        return BestImage(person, self.enrolled[column], score, share)

    def _outcome(
        self, row: int, listed: set[str | None], first: int, next_best: int, own: int, rank: int
    ) -> Outcome:
        entry = self.split.probes[row]
        if entry.name in self.unusable:
            status = judge(
                entry, None, scored=False, listed=listed, enrolled=self.numbers, left_out=self.left_out
            )
            return Outcome(entry, status, self.unusable[entry.name])
        winner, second = self._match(row, first), self._match(row, next_best)
        status = judge(
            entry,
            winner.person if winner else None,
            scored=True,
            listed=listed,
            enrolled=self.numbers,
            left_out=self.left_out,
        )
        ahead = lead(winner.score, second.score) if winner and second else math.nan
        if entry.person not in self.numbers or not winner:
            return Outcome(entry, status, winner=winner, margin=math.nan if status.counted else ahead)
        if not (truth := self._match(row, own)):
            return Outcome(entry, status, winner=winner)
        return Outcome(
            entry, status, "", winner, truth, rank, -lead(winner.score, truth.score) if rank > 1 else ahead
        )


def by_condition(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """The outcomes that count. Those with no condition stand under "" if all are so, else under "other"."""
    groups: dict[str, list[Outcome]] = {}
    counted = [each for each in outcomes if each.status.counted]
    rest = "other" if any(each.entry.condition for each in counted) else ""
    for each in counted:
        groups.setdefault(each.entry.condition or rest, []).append(each)
    return {name: groups[name] for name in sorted(groups, key=natural)}


def _measure_image(fit: FittedMethod, sample: Sample) -> tuple[float | None, tuple[Floats, ...]]:
    return sample.warp.mesh.turn if sample.warp else None, fit.measure(sample)


def evaluate(
    dataset: Dataset, settings: Settings, *, reuse: Run | None = None, only: Container[str] | None = None
) -> Run:
    """Score every test image against the gallery, or `only` those of some names.

    With `reuse`, an earlier run lends the scores that the differences between the two cannot have touched.
    """
    prepared = PreparedSplit.of(dataset, settings)
    if only is not None:
        chosen = tuple(entry for entry in prepared.split.probes if entry.name in only)
        prepared = replace(prepared, split=replace(prepared.split, probes=chosen))
    probes, columns = prepared.split.probes, len(prepared.enrolment.entries)
    known: dict[Entry, Any] = {}
    chances: dict[str, float] = {}
    if reuse and (reuse.settings, reuse.template, reuse.enrolled) == (
        prepared.settings,
        prepared.template,
        prepared.enrolment.entries,
    ):
        known = {
            entry: (
                reuse.turns.get(entry.name),
                [matrix[row] for matrix in (reuse.scores, *reuse.measurements.values())],
            )
            for row, entry in enumerate(reuse.split.probes)
            if entry.name not in reuse.unusable
        }
        unchanged = {entry.name for entry in probes if entry in known}
        chances = {name: chance for name, chance in reuse.reported_chances.items() if name in unchanged}
    fresh = [entry for entry in probes if entry not in known]
    results, notes = prepared.matcher.each(_measure_image, fresh)
    known.update(zip(fresh, results, strict=True))

    unusable = {entry.name: why for entry, why in prepared.enrolment.failed}
    turns: dict[str, float] = {}
    scores = np.full((len(probes), columns), np.nan)
    measurements = {name: np.full(scores.shape, np.nan, np.float32) for name in settings.method.measurements}
    for row, entry in enumerate(probes):
        if isinstance(result := known[entry], Unusable):
            unusable[entry.name] = result.reason
            continue
        turn, measured = result
        for matrix, values in zip((scores, *measurements.values()), measured, strict=True):
            matrix[row] = values
        if turn is not None:
            turns[entry.name] = turn
    same = tuple((one.name, other.name) for one, other in duplicates(prepared.split))
    left_out = trivial_tests(probes, len(prepared.enrolment.people), same)
    return Run(
        dataset=dataset,
        settings=prepared.settings,
        split=prepared.split,
        scores=scores,
        measurements=measurements,
        unusable=unusable,
        duplicates=same,
        notes=notes,
        left_out=left_out,
        turns=turns,
        known_chances=chances,
    )


def evaluate_all(dataset: Dataset, settings: Iterable[Settings], *, repeats: int = 1) -> tuple[Run, ...]:
    """A run for each of the settings at each of `repeats` seeds, counting up from their own."""
    plans = []
    for each in settings:
        plans += [replace(each, seed=each.seed + repeat) for repeat in range(repeats)]
        if repeats > 1:
            check_repeatable(dataset, [each])
    # A method that the gallery does not suit must say so before the others have spent their time.
    for prepared in (PreparedSplit.of(dataset, plan) for plan in plans[repeats::repeats]):
        prepared.check_method()
    return tuple(evaluate(dataset, plan) for plan in plans)

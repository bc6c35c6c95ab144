"""A run divided by a column of the user's table, with each group's errors at one common threshold."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.core.types import Integers, Mask
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import natural
from outlierviz.data.people import Columns, own_columns, people_columns, usual_people_table
from outlierviz.data.tables import column_key
from outlierviz.evaluation.outcomes import Outcome, Status, Tally
from outlierviz.evaluation.rates import Tradeoff
from outlierviz.evaluation.uncertainty import Interval, pair_share_interval, share_interval

NOT_GIVEN = "not given"
"""The group of the images whose cell is blank, or whose person has no row."""

FEWEST_PEOPLE = 20
"""In a smaller group, one person moves a rate by over five points, which is more than most gaps."""

MOST_GROUPS = 200
"""Enough for ages or countries. A column with more values is a measurement or an identifier."""

USUAL_CUTOFF = "1%"


@dataclass(frozen=True)
class Cutoff:
    """Where scores stop counting as matches: at a score, or else at a rate of false matches."""

    false_match_rate: float | None = None
    score: float | None = None

    @classmethod
    def parse(cls, given: str | float) -> "Cutoff":
        """From a percentage, such as "0.1%", or from a score."""
        text = str(given).strip().replace(",", ".")
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = math.nan
        if text.endswith("%") and 0 < number < 100:
            return cls(false_match_rate=number / 100)
        if not text.endswith("%") and math.isfinite(number):
            return cls(score=number)
        raise UserError(
            f'The cutoff is "{given}". Give a rate of false matches, such as 0.1%, or a score.',
            setting="cutoff",
        )

    def cost(self, tradeoff: Tradeoff | None) -> float:
        """The highest cost that is accepted; NaN if the comparisons are too few to tell."""
        if tradeoff is None:
            return math.nan
        if self.score is not None:
            return -self.score if tradeoff.higher_wins else self.score
        return tradeoff.threshold_at(self.false_match_rate or 0)


def _as_meant(cell: str) -> str:
    """The same for "East Asian", "east_asian" and "East-Asian."."""
    return column_key(unicodedata.normalize("NFKC", cell).rstrip(".\0"))


@dataclass(frozen=True)
class Grouping:
    """How a run is divided."""

    column: str
    names: dict[str, str] = field(repr=False)
    """Each image's group, by the name of the image."""
    cutoff: Cutoff

    @classmethod
    def of(cls, columns: Columns, wanted: str, cutoff: Cutoff) -> "Grouping":
        """Cells that differ only in how they were typed are one group, under the commonest spelling."""
        heading = next((heading for heading in columns if column_key(heading) == column_key(wanted)), None)
        if heading is None:
            advice = f"choose from {some(columns, 12)}" if columns else "give a manifest or a table of people"
            raise UserError(f'There is no column "{wanted}" to split by: {advice}.', setting="by")
        spellings: dict[str, str] = {}
        for cell, _ in Counter(columns[heading].values()).most_common():
            spellings.setdefault(_as_meant(cell), cell)
        if len(spellings) > MOST_GROUPS:
            count = f"{len(spellings):,} different values"
            raise UserError(f"The column {heading} has {count}: sort them into a few groups.", setting="by")
        names = {image: spellings[_as_meant(cell)] for image, cell in columns[heading].items() if cell}
        return cls(heading, names, cutoff)

    @classmethod
    def read(cls, dataset: Dataset, column: str, table: Path | None, cutoff: str | float) -> "Grouping":
        """By a column of the data or of the `table` of people, which by default is that in their folder."""
        columns = own_columns(dataset)
        if table is None and column_key(column) not in map(column_key, columns):
            table = usual_people_table(dataset)
        if table:
            columns |= people_columns(dataset, table)
        return cls.of(columns, column, Cutoff.parse(cutoff))


@dataclass(eq=False)
class _Errors:
    """Errors and trials by person. A comparison of two people is counted under both."""

    errors: Counter[str | None] = field(default_factory=Counter)
    trials: Counter[str | None] = field(default_factory=Counter)

    def add(self, people: Sequence[str | None], errors: Integers | Mask, trials: Integers) -> None:
        for person, wrong, count in zip(people, errors.tolist(), trials.tolist(), strict=True):
            self.errors[person] += wrong
            self.trials[person] += count

    def add_comparisons(
        self, tested: Sequence[str | None], enrolled: Sequence[str], accepted: Mask, counted: Mask
    ) -> None:
        """The masks are (test images, enrolled people)."""
        errors = accepted & counted
        self.add(tested, errors.sum(axis=1), counted.sum(axis=1))
        self.add(enrolled, errors.sum(axis=0), counted.sum(axis=0))

    @property
    def rate(self) -> float:
        return self.errors.total() / (self.trials.total() or math.nan)

    @property
    def counts(self) -> tuple[list[int], list[int]]:
        return [self.errors[person] for person in self.trials], list(self.trials.values())


@dataclass(frozen=True)
class Group:
    """The figures of some of a run's test images. The fields are the keys of its JSON.

    Rates are fractions, and NaN where there is nothing to count. Each has its 95% interval.

    Attributes
    ----------
    people, probes, correct, no_face : int
        How many people and test images count, and how many images are right or show no face.
    too_few : bool
        Whether the people are too few to judge the group.
    false_match_rate : float
        Of the group's test images against every other enrolled person.
    false_match_rate_within : float
        The same, against only the other people of the group.
    false_non_match_rate : float
        Of its test images against their own person. Only images with scores enter these three rates.
    """

    name: str
    people: int
    too_few: bool
    probes: int
    correct: int
    accuracy: float
    interval: Interval
    false_match_rate: float
    false_match_interval: Interval
    false_match_rate_within: float
    false_match_interval_within: Interval
    false_non_match_rate: float
    false_non_match_interval: Interval
    no_face: int
    no_face_rate: float
    no_face_interval: Interval


@dataclass(frozen=True, eq=False)
class Decisions:
    """What the common threshold made of one run."""

    outcomes: Sequence[Outcome]
    names: Mapping[str, str]
    """As in `Grouping`."""
    enrolled: Sequence[str]
    verified: Sequence[Outcome]
    """Those with a row in `accepted`."""
    accepted: Mask
    """(verified test images, enrolled people)."""

    def group_of(self, outcome: Outcome) -> str:
        return self.names.get(outcome.entry.name, NOT_GIVEN)


def _group(name: str, repeats: Sequence[Decisions]) -> Group:
    outcomes: list[Outcome] = []
    false_matches, within, false_non_matches = _Errors(), _Errors(), _Errors()
    for run in repeats:
        members = [o for o in run.outcomes if o.status.counted and run.group_of(o) == name]
        outcomes += members
        rows = [row for row, outcome in enumerate(run.verified) if run.group_of(outcome) == name]
        tested = [run.verified[row].entry.person for row in rows]
        accepted = run.accepted[rows]
        numbers: dict[str | None, int] = {person: number for number, person in enumerate(run.enrolled)}
        own = np.array([numbers[person] for person in tested], int)[:, None] == np.arange(len(numbers))
        people = {outcome.entry.person for outcome in members}
        in_group = np.array([person in people for person in run.enrolled], bool)
        false_non_matches.add(tested, ~accepted[own], np.ones(len(rows), int))
        false_matches.add_comparisons(tested, run.enrolled, accepted, ~own)
        within.add_comparisons(tested, run.enrolled, accepted, ~own & in_group)

    tally = Tally.of(outcomes)
    images = list(tally.tested.values())
    faceless = _Errors(Counter(o.entry.person for o in outcomes if o.status is Status.NO_FACE), tally.tested)
    return Group(
        name=name,
        people=len(images),
        too_few=len(images) < FEWEST_PEOPLE,
        probes=tally.probes,
        correct=tally.correct,
        accuracy=tally.accuracy,
        interval=tally.interval,
        false_match_rate=false_matches.rate,
        false_match_interval=pair_share_interval(*false_matches.counts, images),
        false_match_rate_within=within.rate,
        false_match_interval_within=pair_share_interval(*within.counts, images),
        false_non_match_rate=false_non_matches.rate,
        false_non_match_interval=share_interval(*false_non_matches.counts),
        no_face=faceless.errors.total(),
        no_face_rate=faceless.rate,
        no_face_interval=share_interval(*faceless.counts),
    )


def divided(repeats: Sequence[Decisions]) -> tuple[Group, ...]:
    """The groups of one run, or pooled over its repeats. Every test image that counts is in exactly one."""
    names = {run.group_of(outcome) for run in repeats for outcome in run.outcomes if outcome.status.counted}
    in_order = sorted(names, key=lambda name: (name == NOT_GIVEN, natural(name)))
    return tuple(_group(name, repeats) for name in in_order)

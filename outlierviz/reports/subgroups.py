"""The groups of a run that is split by a column: as sentences, as a table and as JSON."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from outlierviz.core.tables import Cell, Estimate, TextTable
from outlierviz.core.text import plural, score_text, some
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.subgroups import FEWEST_PEOPLE, Group, Grouping, divided
from outlierviz.evaluation.uncertainty import Interval

_HEADER = (
    "People",
    "Test images",
    "Accuracy",
    "False non-matches",
    "False matches",
    "Within the group",
    "No face",
)


def _cell(rate: float, interval: Interval, decimals: int = 1) -> Cell:
    if math.isnan(rate):
        return None
    return Estimate.of(*(round(100 * fraction, decimals) for fraction in (rate, *interval)))


def _row(group: Group) -> tuple[Cell, ...]:
    return (
        f"{group.name} (too few)" if group.too_few else group.name,
        group.people,
        group.probes,
        _cell(group.accuracy, group.interval),
        _cell(group.false_non_match_rate, group.false_non_match_interval),
        _cell(group.false_match_rate, group.false_match_interval, decimals=2),
        _cell(group.false_match_rate_within, group.false_match_interval_within, decimals=2),
        _cell(group.no_face_rate, group.no_face_interval),
    )


class GroupsReport:
    """One method's groups, pooled over its repeats. Each repeat has its own threshold."""

    def __init__(self, label: str, runs: Sequence[Run], grouping: Grouping) -> None:
        self._label, self._grouping = label, grouping
        self._groups = divided([run.decisions(grouping) for run in runs])
        self._higher_wins = runs[0].settings.method.higher_wins
        cost = fmean(grouping.cutoff.cost(run.verification) for run in runs)
        self._threshold = -cost if self._higher_wins else cost

    @property
    def lines(self) -> list[str]:
        if math.isnan(self._threshold):
            lines = ["The comparisons are too few to set a threshold, so the groups have no error rates"]
        else:
            bound = "at least" if self._higher_wins else "at most"
            lines = [f"In every group, a match is a score of {bound} {score_text(self._threshold)}"]
            if rate := self._grouping.cutoff.false_match_rate:
                lines[0] += f", which allows {100 * rate:g}% false matches over the whole run"
        small = [f"{g.name} ({plural(g.people, 'person', 'people')})" for g in self._groups if g.too_few]
        if small:
            lines.append(f"Too few to judge, with under {FEWEST_PEOPLE} people: {some(small, 6)}")
        return lines

    @property
    def table(self) -> TextTable:
        title = f"Rates (%) of {self._label} by {self._grouping.column}"
        return TextTable(title, ("Group", *_HEADER), tuple(map(_row, self._groups)))

    @property
    def record(self) -> dict[str, Any]:
        groups = [asdict(group) for group in self._groups]
        return {"by": self._grouping.column, "match_threshold": self._threshold, "groups": groups}

"""The part of the HTML report that says why one run's failures failed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outlierviz.evaluation.diagnosis import Diagnosis, diagnose, remedies_in
from outlierviz.evaluation.maps import group_maps
from outlierviz.evaluation.run import Run
from outlierviz.explain.remedies import Remedies
from outlierviz.figures.comparison import FailurePictures, worst
from outlierviz.methods.panels import Picture, Row
from outlierviz.reports.diagnosis import maps_row, wrong_winner_pictures

SHOWN = 16
"""How many failures are shown in pictures. The runs share them, and each has at least two."""
DIAGNOSED = 60
"""Failures on which remedies are tried, shared among the runs. Each has at least ten."""


@dataclass(frozen=True, eq=False)
class FailureSection:
    diagnosis: Diagnosis
    winners: tuple[Picture, ...]
    maps: Row | None
    worst: Sequence[FailurePictures]
    remedies: Mapping[str, Remedies]
    """Of the failures that were diagnosed, and of the worst, by name."""

    @classmethod
    def of(cls, run: Run, runs: int) -> "FailureSection":
        """The section of one of so many runs."""
        most = max(10, DIAGNOSED // runs)
        means = group_maps(run, [each.entry.name for each in run.failures], most)
        maps = maps_row(means, "failure") if means else None
        winners = wrong_winner_pictures(run)
        shown = worst(run, 2 * max(1, SHOWN // 2 // max(2, runs)))
        diagnosis = diagnose(run, most=most)
        others = [each.outcome for each in shown if each.outcome.entry.name not in diagnosis.remedies]
        return cls(diagnosis, winners, maps, shown, {**diagnosis.remedies, **remedies_in(run, others)})

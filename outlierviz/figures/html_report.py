"""The HTML report of one run or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from outlierviz.core.threads import task
from outlierviz.documents.notes import CaseNotes
from outlierviz.evaluation import metrics
from outlierviz.evaluation.accuracy_caveats import warnings
from outlierviz.evaluation.failure_diagnosis import Diagnosis, diagnose
from outlierviz.evaluation.mean_maps import group_maps
from outlierviz.evaluation.probe_outcomes import Tally
from outlierviz.evaluation.repeated_runs import deviation, pooled, pooled_conditions, pooled_turns, repeats
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.run_difference import RunDifference
from outlierviz.figures.failure_pictures import worst
from outlierviz.figures.html_pages import figure_address, page, picture_address
from outlierviz.methods.panels import Curves, Note, Picture, Row
from outlierviz.reports import diagnosis_charts, error_rate_text, run_charts, run_text

FAILURES = 16
"""How many failures are shown in pictures. The runs share them, and each has at least two."""
DIAGNOSED = 60
"""Failures on which remedies are tried, shared among the runs. Each has at least ten."""
LISTED = 50
"""The most lines in a list of files."""


@dataclass(frozen=True, eq=False)
class _Group:
    """Runs that differ only in their seed. Details are those of the first."""

    label: str
    runs: Sequence[Run]

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def tally(self) -> Tally:
        return pooled([run.tally for run in self.runs])

    @property
    def conditions(self) -> dict[str, Tally]:
        return pooled_conditions(self.runs)

    @property
    def turns(self) -> dict[str, Tally]:
        return pooled_turns(self.runs)


@dataclass(frozen=True, eq=False)
class _Causes:
    """Why a run's failures failed."""

    diagnosis: Diagnosis
    winners: tuple[Picture, ...]
    maps: str
    """The address of the figure of the mean maps, if there are any."""
    maps_title: str

    @classmethod
    def of(cls, run: Run, most: int) -> "_Causes":
        diagnosis = diagnose(run, most=most)
        maps = group_maps(run, [each.entry.name for each in run.failures], most)
        row = diagnosis_charts.maps_row(maps, "failure")
        address = figure_address([row]) if maps else ""
        return cls(diagnosis, diagnosis_charts.wrong_winner_pictures(diagnosis), address, row.title)


def _chart(panel: Curves | Note) -> dict[str, Any]:
    drawn = isinstance(panel, Curves)
    return {"panel": panel, "address": figure_address([Row("", (panel,))]) if drawn else ""}


def _changes(groups: Sequence[_Group]) -> list[tuple[str, str, RunDifference]]:
    """Compare every pair of up to four runs. With more, compare the first with each of the others."""
    pairs = combinations(groups, 2) if len(groups) <= 4 else ((groups[0], other) for other in groups[1:])
    changes = ((one.label, other.label, RunDifference(one.run, other.run)) for one, other in pairs)
    return [each for each in changes if each[2].pairs]


def report(runs: Sequence[Run], annotations: CaseNotes | None = None) -> str:
    """One page that needs no other file and no network. It holds pictures of the faces that failed worst."""
    repeated = repeats(runs)
    groups = list(map(_Group, run_text.labels([each[0] for each in repeated]), repeated))
    source, count = runs[0].dataset.source, 2 * max(1, FAILURES // 2 // max(2, len(groups)))
    with task(remember=True):  # One gallery and one fit serve all of a run's pictures.
        failures, causes = {}, {}
        for group in groups:
            causes[group] = _Causes.of(group.run, max(10, DIAGNOSED // len(groups)))
            failures[group] = worst(group.run, count, causes[group].diagnosis.remedies)
    return page(
        "report.html.jinja",
        data=source.title,
        groups=groups,
        conditions=list(dict.fromkeys(name for group in groups for name in group.conditions)),
        turns=list(pooled_turns(runs)),
        changes=_changes(groups),
        charts=[
            _chart(run_charts.cmc_chart(runs)),
            _chart(run_charts.roc_chart(runs)),
            _chart(run_charts.det_chart(runs)),
        ],
        rates=error_rate_text.rates_rows(repeated),
        terms=error_rate_text.TERMS,
        scores={group: _chart(run_charts.scores_chart(group.run)) for group in groups},
        failures=failures,
        diagnoses=causes,
        most_listed=diagnosis_charts.MOST_LISTED,
        annotations={name: each for name, each in (annotations or {}).items() if each.tag or each.note},
        listed=LISTED,
        confused=run_charts.MOST_CONFUSED,
        metrics=metrics,
        run_text=run_text,
        deviation=deviation,
        warnings=warnings,
        picture=picture_address,
    )

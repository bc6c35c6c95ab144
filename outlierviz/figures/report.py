"""The HTML report of one run or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from outlierviz.core.threads import task
from outlierviz.evaluation import charts, metrics, summaries
from outlierviz.evaluation.annotations import Annotations
from outlierviz.evaluation.changes import Change
from outlierviz.evaluation.comparison import COMPANION
from outlierviz.evaluation.outcomes import Tally
from outlierviz.evaluation.run import Run
from outlierviz.figures.failures import worst
from outlierviz.figures.pages import figure_address, page, picture_address
from outlierviz.methods.panels import Curves, Note, Row

FAILURES = 16
"""In pictures, shared among the runs. Each has at least two."""
LISTED = 50
"""Lines in a list of files."""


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
        return summaries.pooled([run.tally for run in self.runs])

    @property
    def conditions(self) -> dict[str, Tally]:
        return summaries.pooled_conditions(self.runs)

    @property
    def similarity(self) -> bool:
        """Whether its failures show similarity maps in place of outliers."""
        return self.run.settings.method.name == COMPANION


def _chart(panel: Curves | Note) -> dict[str, Any]:
    drawn = isinstance(panel, Curves)
    return {"panel": panel, "address": figure_address([Row("", (panel,))]) if drawn else ""}


def _changes(groups: Sequence[_Group]) -> list[tuple[str, str, Change]]:
    """Every pair of a few runs; of many, the first against each other one."""
    pairs = combinations(groups, 2) if len(groups) <= 4 else ((groups[0], other) for other in groups[1:])
    changes = ((one.label, other.label, Change(one.run, other.run)) for one, other in pairs)
    return [each for each in changes if each[2].pairs]


def report(runs: Sequence[Run], annotations: Annotations | None = None) -> str:
    """One page that needs no other file and no network. It holds pictures of the faces that failed worst."""
    repeated = summaries.repeats(runs)
    groups = list(map(_Group, summaries.labels([each[0] for each in repeated]), repeated))
    source, count = runs[0].dataset.source, 2 * max(1, FAILURES // 2 // max(2, len(groups)))
    with task(remember=True):  # One gallery and one fit serve all of a run's pictures.
        failures = {group: worst(group.run, count) for group in groups}
    return page(
        "report.html.jinja",
        data=path.resolve().name if (path := source.data or source.gallery) else "the demo",
        groups=groups,
        conditions=list(dict.fromkeys(name for group in groups for name in group.conditions)),
        changes=_changes(groups),
        charts=[_chart(charts.cmc_chart(runs)), _chart(charts.roc_chart(runs))],
        scores={group: _chart(charts.scores_chart(group.run)) for group in groups},
        failures=failures,
        annotations={name: each for name, each in (annotations or {}).items() if each.tag or each.note},
        listed=LISTED,
        confused=charts.MOST_CONFUSED,
        metrics=metrics,
        summaries=summaries,
        picture=picture_address,
    )

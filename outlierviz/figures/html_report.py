"""The HTML report of one run or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from outlierviz.documents.user_notes_on_images import CaseNotes
from outlierviz.evaluation import metrics
from outlierviz.evaluation.accuracy_caveats import warnings
from outlierviz.evaluation.probe_outcomes import Tally
from outlierviz.evaluation.repeated_runs import deviation, pooled, pooled_conditions, pooled_turns, repeats
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.run_difference import RunDifference
from outlierviz.figures.report_failure_section import FailureSection
from outlierviz.figures.self_contained_html import figure_address, page, picture_address
from outlierviz.methods.panels import Curves, Note, Picture, Row
from outlierviz.reports import diagnosis_charts, error_rate_text, run_charts, run_text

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


def _address(drawn: Picture | Curves | Note | Row) -> str:
    """The image as text, for a page to hold. A note has none."""

    if isinstance(drawn, Note):
        return ""
    if isinstance(drawn, Picture):
        return picture_address(drawn)
    return figure_address([drawn if isinstance(drawn, Row) else Row("", (drawn,))])


def _changes(groups: Sequence[_Group]) -> list[tuple[str, str, RunDifference]]:
    """Compare every pair of up to four runs. With more, compare the first with each of the others."""
    pairs = combinations(groups, 2) if len(groups) <= 4 else ((groups[0], other) for other in groups[1:])
    changes = ((one.label, other.label, RunDifference(one.run, other.run)) for one, other in pairs)
    return [each for each in changes if each[2].pairs]


def report(runs: Sequence[Run], annotations: CaseNotes | None = None) -> str:
    """One page that needs no other file and no network. It holds pictures of the faces that failed worst."""
    repeated = repeats(runs)
    groups = list(map(_Group, run_text.labels([each[0] for each in repeated]), repeated))
    charts = [run_charts.cmc_chart(runs), run_charts.roc_chart(runs), run_charts.det_chart(runs)]
    scores = {group: run_charts.scores_chart(group.run) for group in groups}

    failures = {group: FailureSection.of(group.run, len(groups)) for group in groups}
    return page(
        "report.html.jinja",
        data=runs[0].dataset.source.title,
        groups=groups,
        conditions=list(dict.fromkeys(name for group in groups for name in group.conditions)),
        turns=list(pooled_turns(runs)),
        changes=_changes(groups),
        rates=error_rate_text.rates_rows(repeated),
        terms=error_rate_text.TERMS,
        failures=failures,
        most_listed=diagnosis_charts.MOST_LISTED,
        annotations={name: each for name, each in (annotations or {}).items() if each.tag or each.note},
        listed=LISTED,
        confused=run_charts.MOST_CONFUSED,
        metrics=metrics,
        run_text=run_text,
        deviation=deviation,
        warnings=warnings,
        charts=charts,
        scores=scores,
        address=_address,
    )

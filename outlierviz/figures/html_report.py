"""A batch's report as a page."""

from outlierviz.documents.user_notes_on_images import CaseNotes
from outlierviz.evaluation.groups import pooled
from outlierviz.figures.diagnosis import FailureSection
from outlierviz.figures.html import page
from outlierviz.reports import charts, diagnosis, rates, text
from outlierviz.reports.batch import BatchReport


def batch_page(report: BatchReport, annotations: CaseNotes | None = None) -> str:
    """One page that needs no other file and no network. It holds pictures of the faces that failed worst."""
    return page(
        "report.html.jinja",
        report=report,
        failures={group: FailureSection.of(group.first, len(report.groups)) for group in report.groups},
        annotations={name: note for name, note in (annotations or {}).items() if note.tag or note.note},
        most_listed=diagnosis.MOST_LISTED,
        terms=rates.TERMS,
        text=text,
        pooled=pooled,
        scores_chart=charts.scores_chart,
    )

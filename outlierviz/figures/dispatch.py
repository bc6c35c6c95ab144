"""The figure of any report."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from outlierviz.core.errors import UserError
from outlierviz.explain.compare import explained
from outlierviz.figures.comparison import comparison_figure
from outlierviz.figures.layout import panels_figure
from outlierviz.figures.sizes import USUAL, FigureFormat
from outlierviz.reports.base import Report
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.dispatch import MatchReport


def report_figure(report: Report, form: FigureFormat = USUAL, charts: Sequence[str] = ()) -> Figure:
    """At a fixed size, or with `charts` named, a batch has only the charts that set its runs side by side."""
    if isinstance(report, MatchReport):
        return comparison_figure(explained(report.comparison), form=form)
    if isinstance(report, BatchReport) and (charts or form.paper):
        rows = [report.side_by_side(charts)]
    else:
        rows = report.panels
    if not rows:
        raise UserError(f"{report.title} has tables, and no figure.")
    return panels_figure(rows, report.title, subtitle=report.subtitle, form=form)

"""The figure of any kind of result."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.evaluation.failure_diagnosis import Diagnosis
from outlierviz.evaluation.pairs.run import PairRun
from outlierviz.evaluation.pairs.two_photos_as_gallery_and_probe import Verification
from outlierviz.evaluation.probe_vs_gallery_builder import explained
from outlierviz.evaluation.probe_vs_gallery_result import Comparison
from outlierviz.figures.panel_layout import panels_figure
from outlierviz.figures.probe_vs_gallery_figure import comparison_figure
from outlierviz.figures.size_presets import FigureFormat
from outlierviz.reports.pair_results import pairs_headline
from outlierviz.reports.tables_and_charts import Result, names_for, result_rows


def result_figure(
    result: Result, form: FigureFormat, names: Sequence[str] = (), charts: Sequence[str] = ()
) -> Figure:
    """A figure of runs that has a fixed size holds only the charts that set the runs side by side."""
    result = result.comparison if isinstance(result, Verification) else result
    if isinstance(result, Comparison):
        names_for(result, names)  # It refuses any.
        return comparison_figure(explained(result), form=form)
    rows = result_rows(result, names, charts if charts or form.paper else None)
    if isinstance(result, ExperimentResult):
        return panels_figure(rows, result.title, subtitle=f"Reproduced on {result.data}.", form=form)
    if isinstance(result, PairRun):
        return panels_figure(rows, pairs_headline(result), form=form)
    return panels_figure(rows, result.summary if isinstance(result, Diagnosis) else "", form=form)

"""The charts of runs, as panels that Qt and matplotlib both draw. One with nothing to show is a `Note`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.evaluation.groups import Repeats, pooled
from outlierviz.evaluation.metrics import cmc, confusions, outlier_shares
from outlierviz.evaluation.rates import Tradeoff
from outlierviz.evaluation.run import Run
from outlierviz.methods.panels import Curves, Grid, Mark, Note, Panel, Row, Series, finite_range

MOST_CONFUSED = 8
"""Pairs of people. A heat map of more has no room for its names."""
METHOD_AXIS = "Method"
"""The start of the title of any heat map's axis that lists runs, and not people or conditions."""
NO_COMPARISONS = "It needs a gallery of at least two people, and test images of one of them."

_BINS = 50
"""Enough to show the shape of a histogram that is three inches wide."""
_FALSE_ACCEPTS = "False accepts (FAR, %)"
_UNLABELLED = "It needs test images of people who are in the gallery."


def without_notes(panels: Sequence[Panel]) -> tuple[Panel, ...]:
    """The charts that have something to show."""
    return tuple(panel for panel in panels if not isinstance(panel, Note))


def cmc_chart(groups: Sequence[Repeats]) -> Curves | Note:
    """The cumulative match, with a curve for each group. Repeats are averaged."""
    title, series = "Cumulative match", []
    for group in groups:
        if runs := [run for run in group.runs if run.tally.probes]:
            ranks = np.arange(1.0, max(len(run.people) for run in runs) + 1)
            curves = [np.interp(ranks, ranks[: len(run.people)], cmc(run)) for run in runs]
            mean = 100 * np.mean(curves, axis=0)
            series.append(Series(group.label, ranks, mean, "line" if len(ranks) > 1 else "points"))
    if not series:
        return Note(title, _UNLABELLED)
    caption = "How often the true person is ranked this high or higher."
    return Curves(title, "Rank", "Test images (%)", tuple(series), caption=caption)


def roc_points(tradeoff: Tradeoff) -> tuple[Floats, Floats, Floats]:
    """The thresholds that a log axis can show, with the false and the true accept rate of each in percent."""
    false, true = tradeoff.rates(tradeoff.thresholds)
    shown = false > 0
    return tradeoff.thresholds[shown], 100 * false[shown], 100 * true[shown]


def _roc_series(curves: Iterable[tuple[str, Tradeoff | None]]) -> list[Series]:
    return [
        Series(f"{name}, EER {tradeoff.eer:.1%}", *roc_points(tradeoff)[1:])
        for name, tradeoff in curves
        if tradeoff
    ]


def roc_chart(curves: Iterable[tuple[str, Tradeoff | None]]) -> Curves | Note:
    series = tuple(_roc_series(curves))
    if not any(curve.x.size for curve in series):
        return Note("ROC", NO_COMPARISONS)
    caption = "At the equal error rate (EER), as large a share is wrongly accepted as is wrongly rejected."
    return Curves("ROC", _FALSE_ACCEPTS, "True accepts (TAR, %)", series, (), caption, log=(True, False))


def det_chart(curves: Iterable[tuple[str, Tradeoff | None]]) -> Curves | Note:
    series = []
    for roc in _roc_series(curves):
        both_errors = roc.y < 100
        accepts, rejects = roc.x[both_errors], 100 - roc.y[both_errors]
        one_point = len(np.unique(accepts)) == len(np.unique(rejects)) == 1
        series.append(Series(roc.label, accepts, rejects, "points" if one_point else "line"))
    if not any(curve.x.size for curve in series):
        return Note("DET", "No threshold makes both kinds of error." if series else NO_COMPARISONS)
    caption = "One error against the other. Lower is better."
    return Curves("DET", _FALSE_ACCEPTS, "False rejects (%)", tuple(series), (), caption, log=(True, True))


def conditions_chart(conditions: Sequence[str], groups: Sequence[Repeats]) -> Grid | Note:
    """The accuracy in each condition, with a column for each group. Repeats are pooled."""
    title = "Accuracy by condition"
    if not conditions:
        advice = "The test images have no conditions. A manifest's condition column gives them some."
        return Note(title, advice)
    columns = [group.by_condition for group in groups]
    values = 100 * np.array([[pooled(c.get(name, [])).accuracy for c in columns] for name in conditions])
    names = tuple(group.label for group in groups)
    limits = finite_range(values)
    return Grid(title, values, limits, METHOD_AXIS, "Condition", names, tuple(conditions), "Accuracy (%)")


def scores_chart(run: Run) -> Curves | Note:
    title, tradeoff = "Scores", run.verification
    if not tradeoff or not np.isfinite([tradeoff.genuine[0], tradeoff.impostor[0]]).all():
        return Note(title, NO_COMPARISONS)
    sign = -1 if tradeoff.higher_wins else 1
    same, different = (sign * costs[np.isfinite(costs)] for costs in (tradeoff.genuine, tradeoff.impostor))
    extremes = np.concatenate([same[[0, -1]], different[[0, -1]]])  # Both are sorted.
    edges = np.linspace(*finite_range(extremes), _BINS + 1)

    def histogram(scores: Floats) -> Floats:
        return np.asarray(100 * np.histogram(scores, edges)[0] / scores.size)

    series = (
        Series("Different people", edges, histogram(different), "histogram", "neutral"),
        Series("Same person", edges, histogram(same), "histogram", "a"),
    )
    eer_score = tradeoff.score(tradeoff.eer_threshold)
    marks = (Mark("EER", eer_score),) if np.isfinite(eer_score) else ()
    better = "higher" if tradeoff.higher_wins else "lower"
    caption = "Each test image against each person's best image."
    return Curves(title, f"Score ({better} wins)", "Comparisons (%)", series, marks, caption)


def _shares_chart(run: Run) -> Grid | None:
    if not (shares := outlier_shares(run)):
        return None
    values = 100 * np.array([(share.same, share.different) for share in shares.values()])
    columns, rows = ("same person", "others"), tuple(name or "all" for name in shares)
    title, limits = "Outliers by condition", finite_range(values)
    return Grid(title, values, limits, "Compared with", "Condition", columns, rows, "Outliers (%)")


def _confusion_chart(run: Run) -> Grid | None:
    if not (pairs := confusions(run)):
        return None
    rows = tuple(dict.fromkeys(truth for truth, _, _ in pairs[:MOST_CONFUSED]))
    columns = tuple(dict.fromkeys(winner for _, winner, _ in pairs[:MOST_CONFUSED]))
    counts = {(truth, winner): float(count) for truth, winner, count in pairs}
    values = np.array([[counts.get((truth, winner), np.nan) for winner in columns] for truth in rows])
    title, limits = "Most confused people", (0, max(counts.values()))
    return Grid(title, values, limits, "Mistaken for", "True person", columns, rows, "Test images")


def run_charts(run: Run) -> tuple[Panel, ...]:
    """The charts of one run by itself that have something to show."""
    charts = scores_chart(run), _confusion_chart(run), _shares_chart(run)
    return without_notes([chart for chart in charts if chart])


def legend_names(rows: Sequence[Row]) -> list[str]:
    """The names in the legends of curves, without those that only add to another, as "pem, EER 3%" does."""
    charts = [panel for row in rows for panel in row.panels if isinstance(panel, Curves)]
    names = dict.fromkeys(s.label for chart in charts for s in chart.series if s.role == "series" and s.label)
    return [name for name in names if not any(name.startswith(f"{other}, ") for other in names)]


def with_legend_names(rows: Sequence[Row], names: Mapping[str, str]) -> list[Row]:
    """Panels with other names in their legends and along a `METHOD_AXIS`. No other text is touched."""

    def renamed(label: str) -> str:
        for old in sorted(names, key=len, reverse=True):
            if label == old or label.startswith(f"{old}, "):
                return names[old] + label.removeprefix(old)
        return label

    def renamed_panel(panel: Panel) -> Panel:
        if isinstance(panel, Curves):
            return replace(panel, series=tuple(replace(s, label=renamed(s.label)) for s in panel.series))
        if isinstance(panel, Grid) and panel.x_label.startswith(METHOD_AXIS):
            return replace(panel, columns=tuple(map(renamed, panel.columns)))
        if isinstance(panel, Grid) and panel.y_label.startswith(METHOD_AXIS):
            return replace(panel, rows=tuple(map(renamed, panel.rows)))
        return panel

    return [Row(row.title, tuple(map(renamed_panel, row.panels))) for row in rows]

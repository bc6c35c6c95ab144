"""Runs as panels, which Qt and matplotlib both draw. A chart with nothing to show is a `Note`."""

from collections.abc import Sequence

import numpy as np

from outlierviz.evaluation.metrics import cmc, confusions, outlier_shares
from outlierviz.evaluation.repeated_runs import pooled_conditions, repeats
from outlierviz.evaluation.run import Run
from outlierviz.methods.panels import Curves, Grid, Mark, Note, Row, Series, finite_range
from outlierviz.reports import roc_det_charts
from outlierviz.reports.run_text import labels

MOST_CONFUSED = 8

_BINS = 50
_UNLABELLED = "It needs test images of people who are in the gallery."


def _grouped(runs: Sequence[Run]) -> list[tuple[str, list[Run]]]:
    groups = repeats(runs)
    return list(zip(labels([group[0] for group in groups]), groups, strict=True))


def cmc_chart(runs: Sequence[Run]) -> Curves | Note:
    """The cumulative match, with a curve for each run. Repeats are averaged."""
    title, series = "Cumulative match", []
    for label, group in _grouped([run for run in runs if run.tally.probes]):
        ranks = np.arange(1.0, max(len(run.people) for run in group) + 1)
        curves = [np.interp(ranks, ranks[: len(run.people)], cmc(run)) for run in group]
        series.append(
            Series(label, ranks, 100 * np.mean(curves, axis=0), "line" if ranks[1:].size else "points")
        )
    if not series:
        return Note(title, _UNLABELLED)
    caption = "How often the true person is ranked this high or higher."
    return Curves(title, "Rank", "Test images (%)", tuple(series), caption=caption)


def _tradeoffs(runs: Sequence[Run]) -> roc_det_charts.Labelled:
    """Only the first of a run's repeats is drawn."""
    return [(label, group[0].verification) for label, group in _grouped(runs)]


def roc_chart(runs: Sequence[Run]) -> Curves | Note:
    return roc_det_charts.roc_chart(_tradeoffs(runs))


def det_chart(runs: Sequence[Run]) -> Curves | Note:
    return roc_det_charts.det_chart(_tradeoffs(runs))


def scores_chart(run: Run) -> Curves | Note:
    title = "Scores"
    if not (curve := run.verification) or not np.isfinite([curve.genuine[0], curve.impostor[0]]).all():
        return Note(title, roc_det_charts.NO_COMPARISONS)
    sign = -1 if curve.higher_wins else 1
    same, different = (sign * costs[np.isfinite(costs)] for costs in (curve.genuine, curve.impostor))
    edges = np.linspace(*finite_range(np.concatenate([same[[0, -1]], different[[0, -1]]])), _BINS + 1)
    own, others = (100 * np.histogram(each, edges)[0] / each.size for each in (same, different))
    series = (
        Series("Different people", edges, others, "histogram", "neutral"),
        Series("Same person", edges, own, "histogram", "a"),
    )
    marks = (Mark("EER", curve.score(curve.eer_threshold)),) if np.isfinite(curve.eer_threshold) else ()
    better = "higher" if run.settings.method.higher_wins else "lower"
    caption = "Each test image against each person's best image."
    return Curves(title, f"Score ({better} wins)", "Comparisons (%)", series, marks, caption)


def conditions_chart(runs: Sequence[Run]) -> Grid | Note:
    """The accuracy by condition, with a column for each run. Repeats are pooled."""
    title = "Accuracy by condition"
    columns = {label: pooled_conditions(group) for label, group in _grouped(runs)}
    if not (names := tuple(dict.fromkeys(name for column in columns.values() for name in column))):
        return Note(
            title, "The test images have no conditions. A manifest's condition column gives them some."
        )
    values = np.array(
        [[100 * c[name].accuracy if name in c else np.nan for c in columns.values()] for name in names]
    )
    return Grid(
        title, values, finite_range(values), "Method", "Condition", tuple(columns), names, "Accuracy (%)"
    )


def shares_chart(run: Run) -> Grid | Note:
    title = "Outliers by condition"
    if not (shares := outlier_shares(run)):
        return Note(title, "This method marks no outliers." if run.shares is None else _UNLABELLED)
    values = 100 * np.array([(each.same, each.different) for each in shares.values()])
    rows = tuple(name or "all" for name in shares)
    columns = ("same person", "others")
    return Grid(
        title, values, finite_range(values), "Compared with", "Condition", columns, rows, "Outliers (%)"
    )


def confusion_chart(run: Run) -> Grid | Note:
    title, pairs = "Most confused people", confusions(run)
    if not pairs:
        return Note(title, "Nobody was mistaken for someone else.")
    rows = tuple(dict.fromkeys(truth for truth, _, _ in pairs[:MOST_CONFUSED]))
    columns = tuple(dict.fromkeys(winner for _, winner, _ in pairs[:MOST_CONFUSED]))
    counts = {(truth, winner): float(count) for truth, winner, count in pairs}
    values = np.array([[counts.get((truth, winner), np.nan) for winner in columns] for truth in rows])
    return Grid(title, values, (0, pairs[0][2]), "Mistaken for", "True person", columns, rows, "Test images")


def run_rows(runs: Sequence[Run]) -> tuple[Row, ...]:
    """The charts that compare the runs, and then each run's own. Of repeats, only the first has its own."""
    own = (
        Row(label, (scores_chart(group[0]), confusion_chart(group[0]), shares_chart(group[0])))
        for label, group in _grouped(runs)
    )
    return Row("", (cmc_chart(runs), roc_chart(runs), det_chart(runs), conditions_chart(runs))), *own

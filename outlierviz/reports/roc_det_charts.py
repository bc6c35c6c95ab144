"""The log ROC and the DET chart, of runs and of lists of pairs alike."""

from collections.abc import Sequence

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.evaluation.error_rates import Tradeoff
from outlierviz.methods.panels import Curves, Note, Series

Labelled = Sequence[tuple[str, Tradeoff | None]]

NO_COMPARISONS = "It needs a gallery of at least two people, and test images of one of them."
_FALSE_ACCEPTS = "False accepts (FAR, %)"


def _label(name: str, tradeoff: Tradeoff) -> str:
    return f"{name}, EER {tradeoff.eer:.1%}"


def roc_points(tradeoff: Tradeoff) -> tuple[Floats, Floats, Floats]:
    """The thresholds that a log axis can show, with the false and the true accept rate of each in percent."""
    false, true = tradeoff.rates(tradeoff.thresholds)
    return tradeoff.thresholds[false > 0], 100 * false[false > 0], 100 * true[false > 0]


def roc_chart(curves: Labelled) -> Curves | Note:
    series = tuple(Series(_label(name, each), *roc_points(each)[1:]) for name, each in curves if each)
    if not any(each.x.size for each in series):
        return Note("ROC", NO_COMPARISONS)
    caption = "At the equal error rate (EER), as large a share is wrongly accepted as is wrongly rejected."
    return Curves("ROC", _FALSE_ACCEPTS, "True accepts (TAR, %)", series, (), caption, log=(True, False))


def det_chart(curves: Labelled) -> Curves | Note:
    series = []
    for name, tradeoff in curves:
        if tradeoff:
            _, false, true = roc_points(tradeoff)
            both = true < 100
            few = len(np.unique(false[both])) == len(np.unique(true[both])) == 1
            style = "points" if few else "line"
            series.append(Series(_label(name, tradeoff), false[both], 100 - true[both], style))  # type: ignore[arg-type]
    if not any(each.x.size for each in series):
        return Note("DET", "No threshold makes both kinds of error." if series else NO_COMPARISONS)
    caption = "One error against the other. Lower is better."
    return Curves("DET", _FALSE_ACCEPTS, "False rejects (%)", tuple(series), (), caption, log=(True, True))

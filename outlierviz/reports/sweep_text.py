"""Sweeps in words."""

from collections.abc import Sequence

from outlierviz.core.text_formatting import plural
from outlierviz.evaluation.accuracy_caveats import accounting, enrolled_text
from outlierviz.evaluation.settings import WARP, alignment_words
from outlierviz.evaluation.sweep.holdout import Holdout
from outlierviz.evaluation.sweep.result import Sweep, SweepPoint
from outlierviz.reports.run_text import accuracy_text, damage_text, percent, points_text, right_text


def sweep_title(sweeps: Sequence[Sweep]) -> str:
    """The heading of a figure of one method. Several are named by the legend."""
    return "" if sweeps[1:] else sweeps[0].settings.method.title or sweeps[0].label


def point_text(sweep: Sweep, point: SweepPoint) -> str:
    """A point's values in words, such as "threshold 2, window 9x9"."""
    pairs = zip(sweep.axes, point.index, strict=True)
    return ", ".join(
        f"{axis.name} {axis.labels[place] if axis.applies else '(unused)'}" for axis, place in pairs
    )


def point_accuracy_text(point: SweepPoint) -> str:
    """Repeats test the same images again, so they have a deviation and no interval."""
    if not (point.repeated and point.tally.probes):
        return accuracy_text(point.tally)
    spread = f"standard deviation {points_text(point.deviation)} points"
    return f"{percent(point.accuracy)} right over {len(point.repeats)} repeats ({spread})"


def sweep_beside(sweep: Sweep, point: SweepPoint | None = None) -> str:
    """The protocol, the counts and the gallery that go beside a point's accuracy, by default the best's."""
    varied = point is None and len({each.settings.degrade for each in sweep.points}) > 1
    point = point or sweep.best or sweep.points[0]
    counts = accounting(sweep.settings.protocol, point.counts, len(sweep.skipped))
    counts += f"; counted over {sweep.repeats} repeats" * (sweep.repeats > 1)
    counts += "; test images under each point's degradation" if varied else damage_text(point.settings)
    aligned = alignment_words(point.settings.method, point.parameters[WARP.name])
    return f"{counts}; {aligned}; enrolled {enrolled_text(point.enrolled)}"


def holdout_text(sweep: Sweep, held: Holdout) -> str:
    tuning, rest = (plural(len(people), "person", "people") for people in (held.tuning, held.held))
    pooled = f"{percent(held.reported.accuracy)} right ({right_text(held.reported)} over the repeats)"
    return (
        f"Chosen on {tuning}: {point_text(sweep, held.point)}, with {percent(held.tuned.accuracy)}. "
        f"On the {rest} held out: {pooled if sweep.repeats > 1 else accuracy_text(held.reported)}"
    )

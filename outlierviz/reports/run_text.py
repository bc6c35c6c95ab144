"""Runs and their settings in words."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from outlierviz.core.text_formatting import plural
from outlierviz.core.text_table import MISSING, NumberText
from outlierviz.evaluation.accuracy_caveats import accounting, enrolled_text
from outlierviz.evaluation.probe_outcomes import Tally
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.settings import MESH, PAINT, STRANGERS, Settings, alignment_words
from outlierviz.imaging.paint_strokes import Painting, Stroke

_STROKES = {"brush": "brush stroke", "rectangle": "rectangle", "eraser": "eraser stroke"}


def percent(fraction: float) -> str:
    if not math.isfinite(fraction):
        return MISSING
    return NumberText.of(f"{fraction:.1%}", {" (%)": float(f"{100 * fraction:.1f}")})


def points_text(difference: float) -> str:
    """A difference between fractions, such as a standard deviation, in percentage points."""
    text = f"{100 * difference:.1f}"
    return NumberText.of(text, {"": float(text)}) if math.isfinite(difference) else MISSING


def interval_text(tally: Tally) -> str:
    if not tally.probes:
        return MISSING
    low, high = (f"{100 * end:.1f}" for end in tally.interval)
    return NumberText.of(f"{low}–{high}%", {", low (%)": float(low), ", high (%)": float(high)})


def right_text(tally: Tally) -> str:
    return NumberText.of(f"{tally.correct:,} of {tally.probes:,}", {"": tally.correct, ", of": tally.probes})


def accuracy_text(tally: Tally) -> str:
    if not tally.probes:
        return "No accuracy: it takes two people in the gallery, and another picture of one of them"
    return f"{percent(tally.accuracy)} right ({right_text(tally)}; 95% interval {interval_text(tally)})"


def painting_text(painting: Painting) -> str:
    """What has been painted, such as "2 brush strokes, 1 mask sticker"."""
    counts = Counter(
        _STROKES[mark.tool] if isinstance(mark, Stroke) else f"{mark.kind} sticker" for mark in painting.marks
    )
    return ", ".join(plural(count, name) for name, count in counts.items()) or "nothing"


def brief(value: object) -> str:
    """A value as text. Of a checksum, only the start is given."""
    return re.sub(r"@sha256:(\w{12})\w{52}$", r" (SHA-256 \1…)", str(value))


def parameter_texts(record: Mapping[str, Any]) -> dict[str, str]:
    """The parameters in a record of settings that have a value, as a caption gives them."""
    return {
        name.replace("_", " "): f"({painting_text(PAINT.parse(value))})"
        if name == PAINT.name
        else brief(value)
        for name, value in record.items()
        if value is not None and value != [] and (name != STRANGERS.name or value)
    }


def damage_text(settings: Settings) -> str:
    """What was done to the test images, as a clause that starts with its semicolon; empty if nothing was."""
    damage = [str(settings.degrade or ""), "a painting" if settings.paint else ""]
    return f"; test images under {' and '.join(filter(None, damage))}" if any(damage) else ""


def beside(run: Run) -> str:
    """The line beside an accuracy: the protocol, what was left out, any degradation, the warp."""
    aligned = alignment_words(run.settings.method, run.warp)
    scored = [entry for entry in run.split.probes if entry.name not in run.unusable]
    if run.warp == MESH and (unfitted := sum(entry.name not in run.turns for entry in scored)):
        aligned += f", but by two eyes for {plural(unfitted, 'test image')} that no mesh fits"
    return (
        accounting(run.protocol, run.counts, len(run.skipped))
        + f"{damage_text(run.settings)}; {aligned}; enrolled {enrolled_text(run.enrolled)}"
    )


def labels(runs: Sequence[Run]) -> list[str]:
    """A name for each run: its method, and whatever sets it apart from the other runs of that method."""
    records = [run.parameters for run in runs]
    names: list[str] = []
    for record in records:
        alike = [other for other in records if other["method"] == record["method"]]
        differing = [(key, value) for key, value in record.items() if any(o.get(key) != value for o in alike)]
        own = [
            key if isinstance(value, list | dict) else f"{key} {'none' if value is None else brief(value)}"
            for key, value in differing
        ]
        names.append(", ".join([record["method"], *own]))
    return [f"{name}, run {n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]

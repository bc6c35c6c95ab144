"""Accuracies and settings as words, as cells and as JSON, for every kind of report.

A function that takes several tallies takes one for each repeat. Repeats have a standard deviation in place
of an interval.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from outlierviz.core.tables import MISSING, Cell, Estimate, Mean
from outlierviz.core.text import plural
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.groups import pooled, setting_text, standard_deviation
from outlierviz.evaluation.outcomes import Status, Tally, accounting, enrolled_text
from outlierviz.evaluation.run import Run
from outlierviz.imaging.degrade.painting import Painting, Stroke
from outlierviz.matching.settings import MESH, NOTHING, PAINT, STRANGERS, WITHOUT, Settings, alignment_words

MOST_LISTED = 50
"""The most files in one list, which is about a screenful. JSON and saved results name them all."""

_STROKES = {"brush": "brush stroke", "rectangle": "rectangle", "eraser": "eraser stroke"}


def percent(fraction: float) -> str:
    return f"{fraction:.1%}" if math.isfinite(fraction) else MISSING


def percent_cell(fraction: float) -> float:
    """A fraction in percent, to the one decimal that every table gives."""
    return round(100 * float(fraction), 1)


def interval_text(interval: tuple[float, float]) -> str:
    low, high = map(percent_cell, interval)
    return f"{low}–{high}%"


def accuracy_text(*tallies: Tally) -> str:
    whole = pooled(tallies)
    if not whole.probes:
        return "No accuracy: it takes two people in the gallery, and another picture of one of them"
    right = f"{percent(whole.accuracy)} right"
    if len(tallies) == 1:
        return (
            f"{right} ({whole.correct:,} of {whole.probes:,}; 95% interval {interval_text(whole.interval)})"
        )
    deviation = percent_cell(standard_deviation(tallies))
    spread = "" if math.isnan(deviation) else f" (standard deviation {deviation} points)"
    return f"{right} over {len(tallies)} repeats{spread}"


def accuracy_cell(tallies: Sequence[Tally]) -> Cell:
    whole = pooled(tallies)
    if not whole.probes:
        return None
    accuracy, deviation = percent_cell(whole.accuracy), percent_cell(standard_deviation(tallies))
    if math.isnan(deviation):
        return Estimate.of(accuracy, *map(percent_cell, whole.interval))
    return Mean.of(accuracy, deviation)


def accuracy_title(repeats: int, by: str = "") -> str:
    """The title of a table of `accuracy_cell`s."""
    title = f"Rank-1 accuracy (%) by {by}" if by else "Rank-1 accuracy (%)"
    return f"{title}, ± the standard deviation over {repeats} repeats" if repeats > 1 else title


def tally_record(tally: Tally, *, repeated: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"accuracy": tally.accuracy, "correct": tally.correct, "probes": tally.probes}
    if not repeated:
        record["interval"] = tally.interval
    return record


def accuracy_record(tallies: Sequence[Tally]) -> dict[str, Any]:
    record = tally_record(pooled(tallies), repeated=len(tallies) > 1)
    if len(tallies) > 1:
        record |= {"repeats": len(tallies), "deviation": standard_deviation(tallies)}
    return record


def counts_record(counts: Mapping[Status, int]) -> dict[str, int]:
    """How many test images have each status that has no other key."""
    rare = [status for status in Status if status not in (Status.RIGHT, Status.WRONG, Status.SKIPPED)]
    return {status.replace(" ", "_"): counts[status] for status in rare}


def skipped_record(skipped: Iterable[tuple[Entry, str]]) -> list[dict[str, str]]:
    return [{"path": entry.name, "reason": why} for entry, why in dict.fromkeys(skipped)]


def duplicates_record(duplicates: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"gallery": enrolled, "probe": test} for enrolled, test in dict.fromkeys(duplicates)]


def first_lines(lines: Iterable[str]) -> list[str]:
    """The start of a list of files, without repetitions, and how many more there are."""
    distinct = list(dict.fromkeys(lines))
    if len(distinct) <= MOST_LISTED:
        return distinct
    return [*distinct[:MOST_LISTED], f"… and {len(distinct) - MOST_LISTED:,} more."]


def skipped_lines(skipped: Iterable[tuple[Entry, str]]) -> list[str]:
    """The files that failed only when they were decoded. The summary of the data names the others."""
    return first_lines(f"Skipped {entry.name}: {why}" for entry, why in skipped if not entry.problem)


def painting_text(painting: Painting) -> str:
    """What has been painted, such as "2 brush strokes, 1 mask sticker"."""
    counts = Counter(
        _STROKES[mark.tool] if isinstance(mark, Stroke) else f"{mark.kind} sticker" for mark in painting.marks
    )
    return ", ".join(plural(count, name) for name, count in counts.items()) or "nothing"


def parameter_texts(record: Mapping[str, Any]) -> dict[str, str]:
    """The parameters in a record of settings that have a value, as a caption gives them."""
    texts = {}
    for name, value in record.items():
        if value is None or value == [] or (name, value) in ((STRANGERS.name, 0), (WITHOUT.name, NOTHING)):
            continue
        text = f"({painting_text(PAINT.parse(value))})" if name == PAINT.name else setting_text(value)
        texts[name.replace("_", " ")] = text
    return texts


def damage_text(settings: Settings) -> str:
    """What was done to the test images, as a clause that starts with its semicolon; empty if nothing was."""
    damage = [str(settings.degrade)] if settings.degrade else []
    if settings.paint:
        damage.append("a painting")
    return f"; test images under {' and '.join(damage)}" if damage else ""


def run_caveats(run: Run) -> str:
    """The line beside an accuracy: the protocol, what was left out, any degradation, the alignment."""
    counts = accounting(run.protocol, run.counts, len(run.skipped))
    alignment = alignment_words(run.settings.method, run.warp)
    scored = [entry for entry in run.split.probes if entry.name not in run.unusable]
    without_mesh = sum(entry.name not in run.turns for entry in scored)
    if run.warp == MESH and without_mesh:
        alignment += f", but by two eyes for {plural(without_mesh, 'test image')} that no mesh fits"
    return f"{counts}{damage_text(run.settings)}; {alignment}; enrolled {enrolled_text(run.enrolled)}"

"""Runs in words, and in the JSON that `batch` prints."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from outlierviz.core.text import plural
from outlierviz.data.dataset import Entry
from outlierviz.data.files import natural
from outlierviz.evaluation.outcomes import Status, Tally, faceless
from outlierviz.evaluation.run import Run


def percent(fraction: float) -> str:
    return f"{fraction:.1%}" if math.isfinite(fraction) else "–"


def interval_text(tally: Tally) -> str:
    low, high = tally.interval
    return f"{100 * low:.1f}–{high:.1%}" if tally.probes else "–"


def accuracy_text(tally: Tally) -> str:
    if not tally.probes:
        return "No accuracy: no test image is of someone in the gallery"
    right = f"{tally.correct:,} of {tally.probes:,}"
    return f"{percent(tally.accuracy)} right ({right}; 95% interval {interval_text(tally)})"


def accounting(protocol: str | None, counts: Mapping[Status, int], skipped: int) -> str:
    """What stands beside every accuracy: the protocol, and the images that were not simply right or wrong."""
    faceless = counts[Status.NO_FACE]
    parts = [
        f"Protocol {protocol}",
        f"{plural(skipped, 'file')} skipped",
        f"{plural(faceless, 'face')} not found" + (" (wrong)" if faceless else ""),
    ]
    rarer = {
        Status.NO_GALLERY: "of people whose gallery images all failed (wrong)",
        Status.NO_SCORE: "with no score (wrong)",
        Status.UNENROLLED: "of people not in the gallery (left out)",
        Status.UNLABELLED: "unlabelled (left out)",
    }
    return "; ".join(
        parts + [f"{counts[status]:,} {words}" for status, words in rarer.items() if counts[status]]
    )


def beside(run: Run) -> str:
    damage = [str(run.settings.degrade or ""), "a painting" if run.settings.paint else ""]
    under = f"; test images under {' and '.join(filter(None, damage))}" if any(damage) else ""
    return accounting(run.protocol, run.counts, len(run.skipped)) + under


def warnings(duplicates: Sequence[tuple[str, str]], notes: Sequence[str]) -> tuple[str, ...]:
    """The method's notes, and a sentence on pictures that are on both sides."""
    if not duplicates:
        return tuple(notes)
    count = plural(len({test for _, test in duplicates}), "test image is", "test images are")
    enrolled, test = duplicates[0]
    return (
        *notes,
        f"{count} also in the gallery, which inflates the accuracy: {test} is the same as {enrolled}.",
    )


def repeats(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs in groups that differ only in their seed."""
    groups: dict[Any, list[Run]] = {}
    for run in runs:
        groups.setdefault(replace(run.settings, seed=0), []).append(run)
    return list(groups.values())


def labels(runs: Sequence[Run]) -> list[str]:
    """A name for each run: its method, and whatever sets it apart from the other runs of that method."""
    records = [run.parameters for run in runs]
    names: list[str] = []
    for record in records:
        alike = [other for other in records if other["method"] == record["method"]]
        differing = [(key, value) for key, value in record.items() if any(o.get(key) != value for o in alike)]
        own = [
            key if isinstance(value, list | dict) else f"{key} {'none' if value is None else value}"
            for key, value in differing
        ]
        names.append(", ".join([record["method"], *own]))
    return [f"{name}, run {n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]


def pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.correct for each in tallies), sum(each.probes for each in tallies))


def deviation(runs: Sequence[Run]) -> float:
    """The standard deviation of the accuracy over repeats."""
    accuracies = [run.accuracy for run in runs if run.tally.probes]
    return statistics.stdev(accuracies) if len(accuracies) > 1 else math.nan


def pooled_conditions(runs: Sequence[Run]) -> dict[str, Tally]:
    names = sorted({name for run in runs for name in run.conditions}, key=natural)
    return {name: pooled([run.conditions[name] for run in runs if name in run.conditions]) for name in names}


def tally_json(tally: Tally, *, interval: bool = True) -> dict[str, Any]:
    counts = {"accuracy": tally.accuracy, "correct": tally.correct, "probes": tally.probes}
    return counts | ({"interval": tally.interval} if interval else {})


def counts_json(counts: Mapping[Status, int]) -> dict[str, int]:
    rare = (Status.NO_FACE, Status.NO_GALLERY, Status.NO_SCORE, Status.UNENROLLED, Status.UNLABELLED)
    return {status.replace(" ", "_"): counts[status] for status in rare}


def skipped_json(skipped: Sequence[tuple[Entry, str]]) -> list[dict[str, str]]:
    return [{"path": entry.name, "reason": why} for entry, why in skipped]


def duplicates_json(duplicates: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"gallery": enrolled, "probe": test} for enrolled, test in duplicates]


def _group_json(runs: Sequence[Run]) -> dict[str, Any]:
    """Repeats test the same images again, so their pooled counts have a deviation and no interval."""
    first, single = runs[0], len(runs) == 1
    same = dict.fromkeys(pair for run in runs for pair in run.duplicates)
    return {
        **tally_json(pooled([run.tally for run in runs]), interval=single),
        **({} if single else {"repeats": len(runs), "deviation": deviation(runs)}),
        "gallery": len(first.enrolled),
        "people": len(first.people),
        "conditions": {name: tally_json(t, interval=single) for name, t in pooled_conditions(runs).items()},
        **counts_json({status: sum(run.counts[status] for run in runs) for status in Status}),
        "skipped": skipped_json(list(dict.fromkeys(pair for run in runs for pair in run.skipped))),
        "no_face_in": list(dict.fromkeys(e.name for run in runs for e in run.split.probes if faceless(e))),
        "duplicates": duplicates_json(list(same)),
        "notes": list(dict.fromkeys(note for run in runs for note in run.notes)),
        "parameters": first.parameters,
    }


def batch_json(runs: Sequence[Run]) -> dict[str, Any]:
    """The first method, pooled over its repeats. With several runs, `methods` and `runs` list them all."""
    groups = [_group_json(group) for group in repeats(runs)]
    if len(runs) > 1:
        return groups[0] | {"methods": groups, "runs": [_group_json([run]) for run in runs]}
    apart = [each for each in runs[0].outcomes if not each.status.counted]
    return groups[0] | {
        "left_out": [
            {"path": each.entry.name, "closest": each.winner.person, "score": each.winner.score}
            for each in apart
            if each.winner
        ]
    }

"""Runs in the JSON that `batch` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from outlierviz.data.dataset import Entry
from outlierviz.evaluation.probe_outcomes import Status, Tally, faceless
from outlierviz.evaluation.repeated_runs import deviation, pooled, pooled_conditions, pooled_turns, repeats
from outlierviz.evaluation.run import Run
from outlierviz.reports.error_rate_text import rates_json


def tally_json(tally: Tally, *, interval: bool = True) -> dict[str, Any]:
    counts = {"accuracy": tally.accuracy, "correct": tally.correct, "probes": tally.probes}
    return counts | ({"interval": tally.interval} if interval else {})


def counts_json(counts: Mapping[Status, int]) -> dict[str, int]:
    rare = (status for status in Status if status not in (Status.RIGHT, Status.WRONG, Status.SKIPPED))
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
        **rates_json(runs),
        "gallery": len(first.enrolled),
        "enrolled": [entry.name for entry in first.enrolled],
        "people": len(first.people),
        "conditions": {name: tally_json(t, interval=single) for name, t in pooled_conditions(runs).items()},
        "turns": {name: tally_json(t, interval=single) for name, t in pooled_turns(runs).items()},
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
    apart = [(row, each) for row, each in enumerate(runs[0].outcomes) if not each.status.counted]
    return groups[0] | {
        "left_out": [
            {
                "path": each.entry.name,
                "closest": each.winner.person,
                "score": each.winner.score,
                "stands_out": bool(runs[0].named[row]),
                "stranger_chance": float(runs[0].stranger_chances[row]),
            }
            for row, each in apart
            if each.winner
        ]
    }

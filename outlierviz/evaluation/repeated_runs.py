"""Runs that differ only in their seed, taken together."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from outlierviz.core.jupyter_display import Drawn
from outlierviz.core.text_formatting import plural, some
from outlierviz.core.types import Floats
from outlierviz.data.file_scanning import natural
from outlierviz.evaluation.alignment_method_choice import NO_MESH, TURN_RANGES
from outlierviz.evaluation.probe_outcomes import Tally
from outlierviz.evaluation.run import Run


class RunGroup(tuple[Run, ...], Drawn):
    """The runs of several methods or seeds. It is a tuple of them, with each method's repeats together."""

    def __repr__(self) -> str:
        groups = repeats(self)
        means = (f"{g[0].settings.method.name} {pooled([r.tally for r in g]).accuracy:.1%}" for g in groups)
        return f"<{plural(len(self), 'run')}: {some(means, 8)}>"

    @property
    def accuracies(self) -> Floats:
        """The accuracy of each run, as a fraction."""
        return np.array([run.accuracy for run in self])


def repeats(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs in groups that differ only in their seed."""
    groups: dict[Any, list[Run]] = {}
    for run in runs:
        groups.setdefault(replace(run.settings, seed=0), []).append(run)
    return list(groups.values())


def pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.correct for each in tallies), sum(each.probes for each in tallies))


def deviation(runs: Sequence[Run]) -> float:
    """The standard deviation of the accuracy over repeats."""
    return standard_deviation([run.tally for run in runs])


def standard_deviation(tallies: Sequence[Tally]) -> float:
    """The standard deviation of the tallies' accuracies; NaN if fewer than two have one."""
    accuracies = [each.accuracy for each in tallies if each.probes]
    return statistics.stdev(accuracies) if len(accuracies) > 1 else math.nan


def pooled_conditions(runs: Sequence[Run]) -> dict[str, Tally]:
    names = sorted({name for run in runs for name in run.conditions}, key=natural)
    return {name: pooled([run.conditions[name] for run in runs if name in run.conditions]) for name in names}


def pooled_turns(runs: Sequence[Run]) -> dict[str, Tally]:
    """The tally of each range of turns. Empty if two eyes aligned the faces."""
    tallies = {
        name: [run.by_turn[name] for run in runs if name in run.by_turn] for name in (*TURN_RANGES, NO_MESH)
    }
    return {name: pooled(found) for name, found in tallies.items() if found}

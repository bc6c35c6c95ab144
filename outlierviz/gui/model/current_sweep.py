"""The session's sweep: what was asked for, and what has been found so far."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from outlierviz.data.dataset import Dataset
from outlierviz.evaluation.sweep.holdout import Holdout
from outlierviz.evaluation.sweep.result import SweepGroup
from outlierviz.matching.settings import Settings


class SweepPlan(NamedTuple):
    dataset: Dataset
    settings: list[Settings]
    """One for each method."""
    vary: dict[str, str]
    repeats: int


@dataclass(eq=False)
class SweepRecord:
    plan: SweepPlan
    result: SweepGroup
    holdouts: tuple[Holdout, ...] = ()
    """One for each method, if people are held out."""
    folder: Path | None = None
    """Where it is saved."""

    @property
    def complete(self) -> bool:
        return len(self.result.points) == self.result.planned

"""An honest figure for a sweep's best setting: chosen on some people, reported on the others."""

import random
from collections.abc import Collection
from dataclasses import dataclass

from outlierviz.core.errors import UserError
from outlierviz.evaluation.outcomes import Tally
from outlierviz.evaluation.split import checked_split
from outlierviz.evaluation.sweep.result import Sweep, SweepPoint
from outlierviz.matching.protocols import Split


@dataclass(frozen=True)
class Holdout:
    point: SweepPoint
    """The most accurate on the test images of `tuning`."""
    tuning: tuple[str, ...]
    held: tuple[str, ...]
    tuned: Tally
    """The point's tally on the people who chose it, which flatters it."""
    reported: Tally
    """Its tally on the people who were held out."""


def halves(parts: Split, seed: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The people who are both enrolled and tested, in two seeded halves."""
    tested = {entry.person for entry in parts.probes if not entry.problem}
    people = list(dict.fromkeys(e.person for e in parts.gallery if e.person and e.person in tested))
    if len(people) < 2:
        raise UserError(
            "Holding people out needs test images of at least two people in the gallery.", setting="holdout"
        )
    draws = random.Random(seed)
    held = set(sorted(people, key=lambda _: draws.random())[: len(people) // 2])
    tuning = tuple(person for person in people if person not in held)
    return tuning, tuple(person for person in people if person in held)


def holdout(sweep: Sweep) -> Holdout:
    """Only the test images are halved. The gallery stays whole, so the task is as hard as the sweep's."""
    tuning, held = halves(checked_split(sweep.dataset, sweep.settings), sweep.settings.seed)

    def tally(point: SweepPoint, people: Collection[str]) -> Tally:
        return point.among(lambda entry: entry.person in people)

    tallies = {point: tally(point, set(tuning)) for point in sweep.points}
    best = max(tallies, key=lambda point: tallies[point].accuracy)
    return Holdout(best, tuning, held, tuned=tallies[best], reported=tally(best, set(held)))

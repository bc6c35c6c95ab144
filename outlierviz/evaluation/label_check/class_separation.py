"""A reading of the names as groups of images, and a measure of how well the faces keep to such groups."""

import math
import random
from collections.abc import Sequence

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.data.discovery.filename_parsing import Reading

_EACH = 5
"""Images of one name in a sample."""


def separation(inside: Floats, outside: Floats) -> tuple[float, float]:
    """The chance that a value inside exceeds one outside, and how many standard errors that is above half."""
    if not (len(inside) and len(outside)):
        return 0.5, 0.0
    chance = float(np.searchsorted(np.sort(outside), inside).mean()) / len(outside)
    return chance, (chance - 0.5) / math.sqrt((1 / len(inside) + 1 / len(outside)) / 12)


class Grouping:
    """A reading, as the groups into which it puts the images that are checked."""

    def __init__(self, reading: Reading, checked: Sequence[int]) -> None:
        self.reading = reading
        self.groups: dict[str, list[int]] = {}
        for index in checked:
            if person := reading.people[index]:
                self.groups.setdefault(person, []).append(index)
        self.numbers = np.full(len(reading.people), -1)
        for number, group in enumerate(self.groups.values()):
            self.numbers[group] = number

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def singles(self) -> bool:
        """Whether almost every image is a person of its own."""
        return len(self) > 0.9 * sum(map(len, self.groups.values()))

    def sample(self, size: int) -> list[int]:
        """A few images each of some names. The names are neighbours, as those of one person often are."""
        chance, groups = random.Random(0), list(self.groups.values())
        each = max(_EACH, size // max(1, len(groups)))
        runs = [groups[start : start + 4] for start in range(0, len(groups), 4)]
        chance.shuffle(runs)
        runs.sort(key=lambda run: max(map(len, run)) == 1)
        drawn = [chance.sample(group, min(each, len(group))) for run in runs[:size] for group in run]
        return [index for group in drawn for index in group][:size]

    def is_within(self, other: "Grouping") -> bool:
        """Whether each of its groups lies within one group of the other."""
        return len({*zip(self.numbers.tolist(), other.numbers.tolist(), strict=True)}) <= 1.05 * len(self) + (
            -1 in self.numbers
        )

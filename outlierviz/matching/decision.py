"""Whether a match is close enough to be given a name.

No fixed score tells a member from a stranger, since scores shift with the camera, the light and the face. So
a match is set against its look-alikes: the five other people, in the gallery or bundled, who are closest to
the same test image. Its *lead* is how much lower its cost is than theirs. A stranger's closest match is just
the first of their look-alikes, and leads by little. How little is measured for each method, in `trials.py`.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from outlierviz.core.types import Floats, Mask
from outlierviz.data.dataset import Entry

LOOK_ALIKES = 5
"""Few enough that they really resemble the face, and enough that one or two doubles of it do not count."""


def look_alike_cost(others: Floats) -> float:
    """The middle cost among the closest of these other people; NaN if too few have one."""
    closest = np.sort(others[np.isfinite(others)])[:LOOK_ALIKES]
    return float(np.median(closest)) if len(closest) == LOOK_ALIKES else math.nan


def stands_out(chance: Floats | float, risk: float) -> Mask:
    """Whether a winner with this stranger's chance is named. A risk of 1 names every winner."""
    return np.asarray((np.asarray(chance) <= risk) | (risk >= 1))


@dataclass(frozen=True, eq=False)
class Leads:
    """The leads that were measured in some trials, such as those of strangers' closest matches."""

    values: Floats
    """In rising order."""

    def __len__(self) -> int:
        return len(self.values)

    def reaching(self, lead: float) -> int:
        """How many are at least this large."""
        return int((self.values >= lead).sum())

    def chance_of(self, count: int) -> float:
        """The chance of what happened in so many of the trials. The case in hand counts as one more."""
        return (count + 1) / (len(self) + 1)

    def allowed(self, risk: float) -> int:
        """The highest count whose chance is within the risk; −1 if the trials are too few for that risk."""
        return min(math.floor(risk * (len(self) + 1) + 1e-9) - 1, len(self))


@dataclass(frozen=True)
class LookAlike:
    person: str
    entry: Entry
    """Their closest photo."""
    cost: float


@dataclass(frozen=True, eq=False)
class Decision:
    """Whether one gallery person is the test image's, with all that this was judged from.

    Its costs come from a fit to the gallery and the bundled people together, without what covers either face.
    They are therefore not the scores of the ranking.
    """

    person: int
    """The one who is judged, as an index into `costs`; −1 if nobody has a score."""
    costs: Floats = field(default_factory=lambda: np.empty(0))
    """Of each person in the gallery."""
    bundled_costs: Floats = field(default_factory=lambda: np.empty(0))
    """Of each bundled person who is not known to be in the gallery or in the test image."""
    look_alikes: tuple[LookAlike, ...] = ()
    """The closest first."""
    strangers: Leads | None = None
    """None if this match could not be measured, so that nothing is claimed."""
    covered: tuple[str, ...] = ()
    """The regions that were left out, because a cover hides them in one of the two photos."""
    obstacle: str = ""
    """Why it was not measured, as a clause."""

    @property
    def measured(self) -> bool:
        return self.strangers is not None

    @property
    def covered_words(self) -> str:
        """Such as "the nose, mouth and chin"."""
        *others, last = (word for region in self.covered for word in region.split(" and "))
        return f"the {', '.join(others)} and {last}" if others else f"the {last}"

    @property
    def look_alike_cost(self) -> float:
        return look_alike_cost(np.array([each.cost for each in self.look_alikes]))

    @property
    def lead(self) -> float:
        return self.look_alike_cost - float(self.costs[self.person]) if self.measured else math.nan

    @property
    def deviations(self) -> float:
        """By how many of their standard deviations the person is closer than the mean of all the others."""
        if not self.measured:
            return math.nan
        others = np.concatenate([np.delete(self.costs, self.person), self.bundled_costs])
        others = others[np.isfinite(others)]
        spread = float(others.std(ddof=1))
        return float(others.mean() - self.costs[self.person]) / spread if spread else math.nan

    @property
    def chance(self) -> float:
        """The chance that a stranger's closest match leads as far; NaN if that cannot be told."""
        if self.strangers is None:
            return math.nan
        if (np.delete(self.costs, self.person) <= self.costs[self.person]).any():
            return 1.0  # Someone else in the gallery is as close, so either name would be a guess.
        return self.chance_at(float(self.costs[self.person]))

    def chance_at(self, cost: float) -> float:
        """What `chance` would be at another cost."""
        assert self.strangers is not None
        return self.strangers.chance_of(self.strangers.reaching(self.look_alike_cost - cost))

    def line(self, risk: float) -> float:
        """The cost under which a winner is named; NaN if none would be."""
        if self.strangers is None or (allowed := self.strangers.allowed(risk)) < 0:
            return math.nan
        first_to_fail = max(len(self.strangers) - allowed - 1, 0)
        return self.look_alike_cost - float(self.strangers.values[first_to_fail])

    def names(self, risk: float) -> bool:
        """Whether the person is given their name, at this risk of naming a stranger."""
        return self.person >= 0 and bool(stands_out(self.chance, risk))

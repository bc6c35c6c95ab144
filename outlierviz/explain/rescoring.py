"""Scoring a test image after one change: against the whole gallery, or first against a few of its images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.matching.case import Case
from outlierviz.matching.costs import best_images, costs_of
from outlierviz.matching.gallery import Enrolment
from outlierviz.methods.fitted import FittedMethod


@dataclass(frozen=True)
class Standing:
    """Who wins with some scores, and how well."""

    winner: str | None
    merit: float
    """The winner's score, with the sign that makes higher better."""
    clearance: float


NOBODY = Standing(None, -math.inf, 0.0)


@dataclass(frozen=True, eq=False)
class RemedyScorer:
    """A case's gallery with its method fitted, ready for any test image."""

    case: Case
    enrolment: Enrolment
    fit: FittedMethod

    @classmethod
    def of(cls, case: Case) -> "RemedyScorer":
        return cls(case, case.matcher.enrolment(case.view), case.matcher.fit(case.view))

    def standing(self, scores: Floats) -> Standing:
        higher_wins = self.case.method.higher_wins
        best = best_images(costs_of(scores, higher_wins=higher_wins), self.enrolment.gallery.owners)
        merits = scores[best] if higher_wins else -scores[best]
        if not math.isfinite(merits[0]):
            return NOBODY
        others = merits[1:][np.isfinite(merits[1:])]
        spread = others.std() if len(others) > 1 else 0.0
        clearance = float((merits[0] - others.mean()) / spread) if spread else 0.0
        return Standing(self.enrolment.gallery.faces[best[0]].person, float(merits[0]), clearance)

    def may_be_right(self, probe: Entry, screen: Sequence[int]) -> bool:
        """False only if the true person loses even among the `screen`'s images."""
        name = self.case.method.one_pass
        return not (name and screen) or bool(self._passing(probe, [getattr(self.case.method, name)], screen))

    def _passing(self, probe: Entry, values: list[float], screen: Sequence[int]) -> list[float]:
        sample = self.case.with_probe(probe).sample()
        few = self.fit.few_scores_over(sample, values, screen)
        if few is None:
            return values
        winners = (self.standing(scores).winner for scores in few)
        return [value for value, who in zip(values, winners, strict=True) if who == probe.person]

    def tried(self, probe: Entry) -> Standing:
        raise_if_cancelled()
        return self.standing(self.fit.scores(self.case.with_probe(probe).sample()))

    def tried_over(self, probe: Entry, values: list[float], screen: Sequence[int]) -> dict[float, Standing]:
        """At each value of the `one_pass` parameter that gets through the `screen`."""
        values = self._passing(probe, values, screen) if screen else values
        scores = self.fit.scores_over(self.case.with_probe(probe).sample(), values) if values else ()
        return dict(zip(values, map(self.standing, scores), strict=True))

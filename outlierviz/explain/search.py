"""The search for what would have changed one result.

A search that knew the label could crown almost anyone. So every change is chosen from the scores alone, and
is scored by the very path that Compare takes. A near tie flips under any change, so each is set against
nudges of the eyes that mean nothing.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number
from outlierviz.core.text import in_sentence
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.tables import fault
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.moves import move_finder, moved_eyes, refound_eyes
from outlierviz.explain.remedies import FACE_ONLY, Cause, Remedies, Remedy
from outlierviz.imaging.geometry import scale
from outlierviz.matching.case import Case
from outlierviz.matching.costs import people_costs
from outlierviz.matching.settings import CROP, FACE
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import fitted, fitted_beside
from outlierviz.methods.registry import ALTERNATIVES, METHODS, full_name, with_values

MOST_PIXELS = 40_000_000
"""A gallery with more pixels than this, about 2,000 usual crops, is not fitted again for a remedy."""

_MULTIPLES = (0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1, 1.125, 1.25, 1.5, 1.75, 2, 2.5, 3)
"""A parameter is tried at these multiples of its default, and at the top of its range."""

_MISPLACED = 0.06
"""Eyes that move by more than this share of the distance between them were out of place."""

_NUDGES = ((1, 0), (-1, 0), (0, 1), (0, -1))
"""In pixels of the crop, for one eye at a time. Nobody marks an eye more exactly."""


def _move_words(move: Floats) -> str:
    ways = (("left", "right"), ("up", "down"))
    steps = [f"{abs(step):.0f} px {way[int(step > 0)]}" for step, way in zip(move, ways, strict=True) if step]
    return " and ".join(steps)


@dataclass(frozen=True)
class _Standing:
    """Who wins with some scores, and by how much."""

    winner: str | None
    cost: float
    clearance: float
    lead: float
    """Over the second, as `clearance` is over the mean, in standard deviations of the losers' scores."""

    @classmethod
    def of(cls, case: Case, scores: Floats) -> "_Standing":
        enrolment = case.enrolment()
        costs = people_costs(scores, enrolment.gallery.owners, higher_wins=case.method.higher_wins)
        ranked = np.sort(costs[np.isfinite(costs)])
        if not len(ranked):
            return cls(None, math.inf, 0.0, 0.0)
        winner, best, losers = enrolment.people[costs.argmin()], ranked[0], ranked[1:]
        if not len(losers):
            return cls(winner, best, 0.0, math.inf)
        spread = losers.std() or ranked.std() or 1.0
        return cls(winner, best, float((losers.mean() - best) / spread), float((losers[0] - best) / spread))


_Scorer = Callable[[Case], Floats]


def _own_scores(case: Case) -> Floats:
    return case.match().scores


def _scores_beside(case: Case) -> Floats:
    """For a change that needs a fit of its own, which must not push out the one that ranks."""
    if len(case.ranked) * math.prod(case.template.size) > MOST_PIXELS:
        raise UserError("the gallery is too large to fit again.")
    return fitted_beside(case.method, case.enrolment().gallery).scores(case.sample())


def _scores_over(values: Sequence[float], case: Case) -> Floats:
    return fitted(case.method, case.enrolment().gallery).scores_over(case.sample(), values)


def _scores_at(value: float, case: Case) -> Floats:
    return np.asarray(_scores_over([value], case)[0])


def _standing(case: Case, scorer: _Scorer = _own_scores) -> _Standing:
    raise_if_cancelled()
    return _Standing.of(case, scorer(case))


def _with_eyes(case: Case, eyes: Eyes) -> Case | None:
    if fault(eyes, case.probe.size):
        return None
    return replace(case, probe=case.probe.with_eyes(eyes), borrowed=None)


def _nudged(case: Case, scorer: _Scorer = _own_scores) -> Iterator[_Standing]:
    """The standings after changes that mean nothing."""
    assert case.probe.eyes
    left, right = case.probe.eyes
    for x, y in (scale(case.template, (left, right)) * np.array(_NUDGES)).tolist():
        for eyes in (((left[0] + x, left[1] + y), right), (left, (right[0] + x, right[1] + y))):
            if nudged := _with_eyes(case, eyes):
                yield _standing(nudged, scorer)


@dataclass(frozen=True, eq=False)
class _Search:
    case: Case
    eyes: Eyes
    now: _Standing
    nudged: list[_Standing]

    def _remedy(
        self, cause: Cause, change: str, after: _Standing, nudged_after: Iterable[_Standing], **details: Any
    ) -> Remedy:
        """A new winner is firm if they lead by more than any nudge gives them, and survive every nudge."""
        if after.winner == self.now.winner:
            return Remedy(cause, change, after.winner, after.clearance, firm=True, **details)
        by_luck = max((nudged.lead for nudged in self.nudged if nudged.winner == after.winner), default=0)
        firm = after.lead > by_luck and all(nudged.winner == after.winner for nudged in nudged_after)
        return Remedy(cause, change, after.winner, after.clearance, firm, **details)

    def _eye_remedy(self, change: str, case: Case, after: _Standing) -> Remedy:
        assert case.probe.eyes
        far = max(map(math.dist, self.eyes, case.probe.eyes)) > _MISPLACED * math.dist(*self.eyes)
        return self._remedy(Cause.EYES, change, after, _nudged(case), eyes=case.probe.eyes, corrects=far)

    def eyes_moved(self) -> Iterator[Remedy]:
        """The move of both eyes that gives the best score to anyone, if it beats staying."""
        sample, tries = self.case.sample(), []
        for move in move_finder(self.case.enrolment().gallery).moves(sample):
            if moved := _with_eyes(self.case, moved_eyes(self.eyes, sample.template, move)):
                tries.append((f"both eyes moved {_move_words(move)}", moved, _standing(moved)))
        best = min(tries, key=lambda tried: tried[2].cost, default=None)
        if best and best[2].cost < self.now.cost:
            yield self._eye_remedy(*best)

    def eyes_found(self) -> Iterator[Remedy]:
        eyes, pixel = refound_eyes(self.case.probe, self.eyes), scale(self.case.template, self.eyes)
        if (
            eyes
            and max(map(math.dist, eyes, self.eyes)) > pixel / 2
            and (found := _with_eyes(self.case, eyes))
        ):
            yield self._eye_remedy("the eyes found afresh", found, _standing(found))

    def parameter_spans(self) -> Iterator[Remedy]:
        """Each range of the method's `one_pass` parameter over which one person wins."""
        case, method = self.case, self.case.method
        parameter = next((each for each in method.parameters() if each.name == method.one_pass), None)
        if parameter is None or not isinstance(kind := parameter.kind, Number):
            return
        default = parameter.default
        if (default or 0) > 0:
            wanted = [default * multiple for multiple in _MULTIPLES]
        else:
            wanted = np.linspace(kind.low, kind.high, len(_MULTIPLES)).tolist()
        values = sorted(
            {*(kind.nearest(value) for value in wanted), math.inf if kind.infinite else kind.high}
        )
        scores = _scores_over(values, case)
        standings = {value: _Standing.of(case, row) for value, row in zip(values, scores, strict=True)}
        for winner, group in groupby(values, key=lambda value: standings[value].winner):
            span = list(group)
            if len(span) < 2 or winner is None:  # A win at one value is luck.
                continue
            value = default if default in span else span[(len(span) - 1) // 2]
            low, high = span[0], span[-1]
            reach = f"{low:g}{kind.unit} or more" if high == math.inf else f"{low:g} to {high:g}{kind.unit}"
            yield self._remedy(
                Cause.PARAMETER,
                f"{in_sentence(parameter.label)} at {reach}",
                standings[value],
                _nudged(case, partial(_scores_at, value)),
                settings={full_name(method, parameter): value},
                span=(low, high),
                corrects=value == default and not low <= getattr(method, parameter.name) <= high,
            )

    def face_only(self) -> Iterator[Remedy]:
        if self.case.settings.crop != FACE and self.case.view is None:  # The mesh leaves the rest out anyway.
            settings = replace(self.case.settings, crop=FACE)
            closer = replace(self.case, settings=settings, template=settings.template(self.case.template))
            yield self._fitted_again(Cause.CROP, FACE_ONLY, closer, {CROP.name: FACE})

    def by_method(self, method: Method) -> Iterator[Remedy]:
        other = replace(self.case, settings=replace(self.case.settings, method=method), borrowed=None)
        yield self._fitted_again(Cause.METHOD, f"the method {method.name}", other, {"method": method.name})

    def _fitted_again(self, cause: Cause, change: str, case: Case, settings: dict[str, Any]) -> Remedy:
        after = _standing(case, _scores_beside)
        return self._remedy(cause, change, after, _nudged(case, _scores_beside), settings=settings)


def _other_methods(own: Method, offered: Sequence[Method]) -> list[Method]:
    shared = {full_name(own, parameter): getattr(own, parameter.name) for parameter in own.parameters()}
    _, *usual = with_values([own, *(METHODS[name]() for name in ALTERNATIVES)], shared)
    chosen = {method.name: method for method in offered}
    return [chosen.get(method.name, method) for method in usual if method.name != own.name]


def remedies(comparison: Comparison, offered: Sequence[Method] = ()) -> Remedies:
    """What would have changed one comparison.

    Other methods take their parameters from `offered`, or else those that they share with the case's.
    """
    if comparison.provisional:
        raise UserError("The ranking is still being computed.")
    case = comparison.case
    assert case.probe.eyes
    search = _Search(case, case.probe.eyes, _Standing.of(case, comparison.scores), list(_nudged(case)))
    attempts: dict[str, Callable[[], Iterator[Remedy]]] = {
        "Moving the eyes": search.eyes_moved,
        "Finding the eyes": search.eyes_found,
        "The range of a parameter": search.parameter_spans,
        f"With {FACE_ONLY}": search.face_only,
    }
    for method in _other_methods(case.method, offered):
        attempts[f"With the method {method.name}"] = partial(search.by_method, method)
    tried: list[Remedy] = []
    left_out = []
    for name, attempt in attempts.items():
        try:
            tried += attempt()
        except UserError as error:
            left_out.append(f"{name}: {error}")
    # Corrections come first, then the clearest winners. Other methods name no cause, and come last.
    tried.sort(key=lambda remedy: (remedy.cause is Cause.METHOD, not remedy.corrects, -remedy.clearance))
    return Remedies(
        tried=tuple(tried),
        winner=search.now.winner,
        truth=case.probe.person if case.probe.person in case.enrolment().people else None,
        nudged_winners=frozenset(nudged.winner for nudged in search.nudged),
        left_out=tuple(left_out),
    )

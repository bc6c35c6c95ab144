"""The search for what would have changed a result.

A search that knew the label could crown almost anyone. So every change is chosen from the scores alone and
applied to the whole gallery. The label says only which changes mend a failure, so a search for those alone
may drop a change as soon as the true person has lost with it.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number, Parameter
from outlierviz.core.types import Eyes, Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.tables import fault
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.moves import MoveFinder, move_finder, moved_eyes, refound_eyes
from outlierviz.explain.remedies import Cause, Remedies, Remedy
from outlierviz.explain.rescoring import NOBODY, RemedyScorer, Standing
from outlierviz.imaging.geometry import scale
from outlierviz.imaging.samples import Gallery
from outlierviz.matching.case import Case
from outlierviz.matching.costs import costs_of
from outlierviz.matching.settings import CROP, EYES, FACE
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import fitted_beside
from outlierviz.methods.registry import ALTERNATIVES, METHODS, full_name, with_values

MOST_PIXELS = 40_000_000
"""A gallery with more pixels than this, about 2,000 usual crops, is not fitted again for a remedy."""

_MULTIPLES = (0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1, 1.125, 1.25, 1.5, 1.75, 2, 2.5, 3)
"""A parameter is tried at these multiples of its default, and at the top of its range."""

_MISPLACED = 0.06
"""Eyes that move by more than this share of the distance between them were out of place."""

_RIVALS = 8
"""A diagnosis first sets the true person against so many of the closest gallery images."""

_FACE_ONLY = "hair and background left out"


def _values_of(parameter: Parameter, kind: Number) -> list[float]:
    """The rising values at which a parameter is tried, each on a step of its slider."""
    around = [parameter.default * each for each in _MULTIPLES] if (parameter.default or 0) > 0 else []
    wanted = around or np.linspace(kind.low, kind.high, len(_MULTIPLES)).tolist()
    steps = (round(kind.low + round((each - kind.low) / kind.step) * kind.step, 9) for each in wanted)
    inside = {kind.parse(each) for each in steps if kind.low <= each <= kind.high}
    return sorted(inside | {math.inf if kind.infinite else kind.high})


def _move_words(move: Floats) -> str:
    ways = (("left", "right"), ("up", "down"))
    steps = [f"{abs(step):.0f} px {way[int(step > 0)]}" for step, way in zip(move, ways, strict=True) if step]
    return " and ".join(steps)


def _eye_remedy(title: str, change: str, before: Eyes, eyes: Eyes, after: Standing) -> Remedy:
    far = max(map(math.dist, before, eyes)) > _MISPLACED * math.dist(*before)
    return Remedy(Cause.EYES, title, change, after.winner, after.clearance, eyes=eyes, corrects=far)


def _in_sentence(label: str) -> str:
    """A label as it stands inside a sentence. An abbreviation keeps its capitals."""
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]


@dataclass(frozen=True, eq=False)
class RemedySearch:
    """The fits that every test image's remedies share. It holds them, so that none is made twice."""

    own: RemedyScorer
    finder: MoveFinder
    variants: tuple[tuple[Remedy, RemedyScorer], ...]
    """The changes that need a fit of their own, as yet without a winner."""
    left_out: tuple[str, ...]

    def mends(self, probe: Entry, scores: Floats) -> Remedies:
        """Those of the `remedies` after which the true person wins. The others need not all be finished."""
        gallery = self.own.enrolment.gallery
        closest = np.argsort(costs_of(scores, higher_wins=self.own.case.method.higher_wins))[:_RIVALS]
        own = gallery.people.get(probe.person or "", ())
        found = self.remedies(probe, scores, sorted({*closest.tolist(), *own}))
        return replace(found, tried=tuple(each for each in found.tried if each.winner == found.truth))

    def remedies(self, probe: Entry, scores: Floats, screen: Sequence[int] = ()) -> Remedies:
        """Try every change on a test image, whose scores with nothing changed are given.

        A change may be dropped if the true person loses with it even among the `screen`'s images.
        """
        now, left_out = self.own.standing(scores), list(self.left_out)
        tried: list[Remedy] = []
        attempts: list[tuple[str, Callable[[], Iterator[Remedy]]]] = [
            ("Moving the eyes", lambda: self._eyes_moved(probe, now, screen)),
            ("Finding the eyes", lambda: self._eyes_found(probe)),
            ("The range of a parameter", lambda: self._parameter_spans(probe, screen)),
        ]
        for name, attempt in attempts:
            try:
                tried += attempt()
            except UserError as error:
                left_out.append(f"{name}: {error}")
        for remedy, scorer in self.variants:
            try:
                after = scorer.tried(probe) if scorer.may_be_right(probe, screen) else NOBODY
                tried.append(replace(remedy, winner=after.winner, clearance=after.clearance))
            except UserError as error:
                left_out.append(f"With {remedy.change}: {error}")
        # The real cause was out of place, and without it one person stands well clear. Luck wins narrowly.
        others = [each for each in tried if each.cause is Cause.METHOD]
        own = sorted(
            (each for each in tried if each not in others), key=lambda r: (not r.corrects, -r.clearance)
        )
        truth = probe.person if probe.person in self.own.enrolment.gallery.people else None
        return Remedies((*own, *others), now.winner, truth, tuple(left_out))

    def _with_eyes(self, probe: Entry, eyes: Eyes) -> Standing | None:
        """With the mesh, other eyes may call for another view of the gallery, which takes its own fit."""
        if fault(eyes, probe.size):
            return None
        case = replace(self.own.case, probe=probe.with_eyes(eyes), borrowed=None)
        return (self.own if case.view == self.own.case.view else RemedyScorer.of(case)).tried(case.probe)

    def _eyes_moved(self, probe: Entry, now: Standing, screen: Sequence[int]) -> Iterator[Remedy]:
        """The move of both eyes that gives the best score to anyone, if it beats staying."""
        assert probe.eyes
        sample, best, title = self.own.case.with_probe(probe).sample(), None, "both eyes moved"
        moves = [(move, moved_eyes(probe.eyes, sample.template, move)) for move in self.finder.moves(sample)]
        moved = (probe.with_eyes(eyes) for _, eyes in moves if not fault(eyes, probe.size))
        hopeful = (self.own.may_be_right(each, screen) for each in moved)
        if self.own.case.settings.warp == EYES and not any(hopeful):  # A mesh may call for another view.
            return
        for move, eyes in moves:
            if (after := self._with_eyes(probe, eyes)) and after.merit > now.merit:
                best, now = _eye_remedy(title, f"{title} {_move_words(move)}", probe.eyes, eyes, after), after
        if best:
            yield best

    def _eyes_found(self, probe: Entry) -> Iterator[Remedy]:
        assert probe.eyes
        pixel, title = scale(self.own.case.template, probe.eyes), "the eyes found afresh"
        eyes = refound_eyes(probe, probe.eyes)
        moved = eyes and max(map(math.dist, eyes, probe.eyes)) > pixel / 2
        if eyes and moved and (after := self._with_eyes(probe, eyes)):
            yield _eye_remedy(title, title, probe.eyes, eyes, after)

    def _parameter_spans(self, probe: Entry, screen: Sequence[int]) -> Iterator[Remedy]:
        """Each range of the method's `one_pass` parameter over which one person wins."""
        method = self.own.case.method
        parameter = next((each for each in method.parameters() if each.name == method.one_pass), None)
        if parameter is None or not isinstance(kind := parameter.kind, Number):
            return
        values, label = _values_of(parameter, kind), _in_sentence(parameter.label)
        standings = self.own.tried_over(probe, values, screen)
        for winner, group in groupby(values, key=lambda value: standings.get(value, NOBODY).winner):
            if len(span := list(group)) < 2 or winner is None:  # A win at one value is luck.
                continue
            value = parameter.default if parameter.default in span else span[(len(span) - 1) // 2]
            low, high = span[0], span[-1]
            reach = f"{low:g}{kind.unit} or more" if high == math.inf else f"{low:g} to {high:g}{kind.unit}"
            yield Remedy(
                Cause.PARAMETER,
                f"another {label}",
                f"{label} at {reach}",
                winner,
                standings[value].clearance,
                {full_name(method, parameter): value},
                span=(low, high),
                corrects=value == parameter.default and not low <= getattr(method, parameter.name) <= high,
            )


@dataclass(frozen=True)
class _Request:
    case: Case
    others: tuple[Method, ...]

    @property
    def key(self) -> Hashable:
        case, methods = self.case, (self.case.method, *self.others)
        return (
            case.gallery,
            case.template,
            case.view,
            case.settings.warp,
            case.settings.layers,
            case.settings.seed,
            *(m.key for m in methods),
        )


def _variant_cases(request: _Request) -> Iterator[tuple[Remedy, Case]]:
    case = request.case

    def change(cause: Cause, words: str, values: dict[str, Any]) -> Remedy:
        return Remedy(cause, words, words, None, 0.0, values)

    if case.settings.crop != FACE and case.view is None:  # The mesh has left them out already.
        settings = replace(case.settings, crop=FACE)
        closer = replace(case, settings=settings, template=settings.template(case.template))
        yield change(Cause.CROP, _FACE_ONLY, {CROP.name: FACE}), closer
    for method in request.others:
        other = replace(case, settings=replace(case.settings, method=method))
        yield change(Cause.METHOD, f"the method {method.name}", {"method": method.name}), other


def _variant(case: Case, gallery: Gallery) -> RemedyScorer | str:
    """The case's fit, or the reason why it has none."""
    if len(gallery) * math.prod(gallery.size) > MOST_PIXELS:
        return "the gallery is too large to fit again."
    try:
        enrolment = case.enrolment()
        return RemedyScorer(case, enrolment, fitted_beside(case.method, enrolment.gallery))
    except UserError as error:
        return str(error)


@cached(results=1)
def _variants(request: _Request) -> tuple[tuple[Remedy, RemedyScorer | str], ...]:
    """The case's own fit is not kept with them, or a large gallery's would outlast the next drag."""
    gallery = request.case.enrolment().gallery
    return tuple((remedy, _variant(case, gallery)) for remedy, case in _variant_cases(request))


def remedy_search(case: Case, offered: Sequence[Method] = ()) -> RemedySearch:
    """The search for any test image of a case's gallery, settings and view.

    Other methods take their parameters from `offered`, or else those that they share with the case's.
    """
    own = case.method
    shared = {full_name(own, each): getattr(own, each.name) for each in own.parameters()}
    _, *usual = with_values([own, *(METHODS[name]() for name in ALTERNATIVES)], shared)
    chosen = {each.name: each for each in offered}
    others = tuple(chosen.get(each.name, each) for each in usual if each.name != own.name)
    scorer, tried = RemedyScorer.of(case), _variants(_Request(case, others))
    variants = tuple((remedy, fit) for remedy, fit in tried if isinstance(fit, RemedyScorer))
    left_out = tuple(f"With {remedy.change}: {fit}" for remedy, fit in tried if isinstance(fit, str))
    return RemedySearch(scorer, move_finder(scorer.enrolment.gallery), variants, left_out)


def remedies(comparison: Comparison, offered: Sequence[Method] = ()) -> Remedies:
    """What would have changed one comparison. `offered` is as for `remedy_search`."""
    if comparison.provisional:
        raise UserError("The ranking is still being computed.")
    search = remedy_search(comparison.case, offered)
    return search.remedies(comparison.case.probe, comparison.scores)

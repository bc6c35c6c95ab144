"""Whether two photos show the same person: two matches, each with one photo as a gallery of one."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from outlierviz.data.dataset import Entry
from outlierviz.data.duplicates import thumbnail
from outlierviz.data.faces import mesh
from outlierviz.matching.decision import Decision, Leads
from outlierviz.matching.matcher import Matcher
from outlierviz.matching.trials import true_leads
from outlierviz.matching.verdict import risk_too_small, strangers_text

Answer: TypeAlias = Literal["same", "different", "unsure"]

_ALIKE_IN_TURN = 20
"""Degrees. The bundled photos of one person, on which misses are measured, differ by about this at most."""
_ONE_SETTING = 0.12
"""Two photos whose thumbnails differ by less, on average, seem to share a camera, a light and a background.
Nine in ten pairs of London's photos do, half of the demo's, and one in thirty of press photos."""


@dataclass(frozen=True)
class _Findings:
    ways: tuple[Decision, ...]
    """The second photo against the first, and the reverse."""
    true_leads: Leads
    """Of bare faces, since covered ones are never called different."""
    turn: float
    """By how many degrees the two heads' turns differ; NaN if no mesh fits one of them."""
    one_setting: bool


@dataclass(frozen=True, eq=False)
class PairMatch:
    """A test image and a matcher whose gallery is one photo. Nothing is worked out until it is asked for."""

    matcher: Matcher
    probe: Entry

    @cached_property
    def _findings(self) -> _Findings:
        matcher, settings = self.matcher, self.matcher.settings
        first, second = matcher.gallery[0], self.probe
        ways = [matcher.decide(second, first)]
        if not settings.layers:  # Gallery photos are never degraded, so a degraded pair goes one way only.
            ways.append(replace(matcher, gallery=(second,)).decide(first, second))
        first_turn = mesh(first, matcher.template).turn
        second_turn = mesh(second, matcher.template, settings.layers, settings.seed).turn
        return _Findings(
            ways=tuple(ways),
            true_leads=true_leads(matcher.conditions(matcher.view_for(second), covered=())),
            turn=abs(first_turn - second_turn),
            one_setting=_share_a_setting(first, second),
        )

    @property
    def decision(self) -> Decision:
        """That of the weaker way round, since each photo must stand out among the other's look-alikes."""
        ways = self._findings.ways
        for way in ways:
            if not way.measured:
                return way
        return max(ways, key=lambda way: (way.chance, -way.lead))

    @property
    def deviations(self) -> float:
        ways = self._findings.ways
        return sum(way.deviations for way in ways) / len(ways)

    def answer(self, risk: float) -> Answer:
        if self.decision.names(risk):
            return "same"
        return "unsure" if self.doubt(risk) else "different"

    def doubt(self, risk: float) -> str:
        """Why photos that are not called the same cannot be called different either; empty if they can."""
        found, decision, name = self._findings, self.decision, self.matcher.method.name
        if decision.strangers is None:
            return decision.obstacle
        if too_small := risk_too_small(decision.strangers, risk):
            return too_small
        if decision.covered:
            return f"a cover hides {decision.covered_words}, and the rest does not settle it"
        best_lead = max(way.lead for way in found.ways)
        if best_lead > 0:
            return "they are alike, but not clearly more so than their look-alikes are"
        if math.isnan(found.turn):
            return "one of the faces is in profile or unclear"
        if found.turn > _ALIKE_IN_TURN:
            return f"the heads' turns differ by {found.turn:.0f}°"
        true = found.true_leads
        if not true:
            return f"{name} could not be measured on photos of one person"
        if true.chance_of(len(true) - true.reaching(best_lead)) > risk:
            return f"{name} sometimes sets photos of one person as far apart as these"
        # The bundled true pairs are each from one sitting. A method that misses some even there will miss
        # many more across years and cameras.
        misses = len(true) - true.reaching(decision.look_alike_cost - decision.line(risk))
        if misses > true.allowed(risk) and not found.one_setting:
            return f"{name} is too weak to tell people apart in photos whose settings differ so much"
        return ""

    def verdict(self, risk: float) -> str:
        """The answer in one sentence."""
        match self.answer(risk):
            case "same" if self.decision.chance <= risk < 1:
                return f"The same person: closer than their look-alikes, {strangers_text(self.decision)}"
            case "same":
                return "The same person, but only because a risk of 1 accepts every pair"
            case "different":
                return "Different people: each is closer to their look-alikes than to the other"
            case "unsure":
                return f"Cannot tell: {self.doubt(risk)}"


def _share_a_setting(first: Entry, second: Entry) -> bool:
    one, other = thumbnail(first.pixels, first.size), thumbnail(second.pixels, second.size)
    return one is not None and other is not None and bool(abs(one - other).mean() < _ONE_SETTING)

"""Which region of the face decides between two people. Each is taken out in turn, and all is scored again."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import REGION_WORDS
from outlierviz.imaging.covers.removal import face_without, region_areas, sample_without
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.regions import REGIONS
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Gallery
from outlierviz.matching.costs import best_images, costs_of
from outlierviz.matching.gallery import lead
from outlierviz.matching.matcher import Match
from outlierviz.matching.settings import NOTHING, WITHOUT
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import FittedMethod

LARGEST_GALLERY = 500
"""Each region costs a fit. With more images than this, only the likeliest region gets a fit to them all."""
_SHORTLIST = 20
"""The closest people, among whom that region is sought. Some methods score a face by its rivals."""
_LEAST_SHOWN = 0.001
"""Leads are given to a tenth of a percent."""


@dataclass(frozen=True)
class Removal:
    """The result of leaving one region out of every face."""

    word: str
    """The value of the setting `without`."""
    winner: str
    """Of the whole gallery, unless that is too large to copy."""
    lead: float
    """What is left of the leader's lead, as a share of the larger score. Below 0, the other is ahead."""


@dataclass(frozen=True, eq=False)
class RegionTrial:
    """The experiment on two people of a match. It is run when its results are first asked for.

    Attributes
    ----------
    sentence : str
        What happened, such as "Without the eyes, s9 wins."
    change : dict
        The setting that makes the sentence's first claim happen. Empty if it makes none.
    removals : tuple of Removal
        Each region that was tried. Those without which the other wins or passes come first.
    """

    match: Match
    people: tuple[str, str]
    """The leader, and the one behind."""

    @classmethod
    def between(cls, match: Match, people: set[str]) -> "RegionTrial":
        leader, other = (each.person for each in match.ranking if each.person in people)
        return cls(match, (leader, other))

    @property
    def _template(self) -> CropTemplate:
        return self.match.matcher.template_in(self.match.view)

    @property
    def _too_large_to_copy(self) -> bool:
        """A second gallery of this size, with its model, would fill a laptop's memory."""
        return self.match.enrolment.nbytes > LARGE_GALLERY_MB * 1e6

    @cached_property
    def _lead(self) -> float:
        """The leader's, with the whole face."""
        scores = {each.person: each.score for each in self.match.ranking}
        return signed_lead(self.match.matcher.method, *(scores[person] for person in self.people))

    def _gain(self, removal: Removal) -> float:
        """What a removal adds to the lead, per pixel, lest a region be named for its size alone."""
        return (removal.lead - self._lead) / region_areas(self._template)[removal.word]

    def _removals_from(self, gallery: Gallery, words: list[str]) -> list[Removal]:
        """A region without which the method cannot score the two is left out."""
        method, removals = self.match.matcher.method, []
        for word in words:
            with suppress(UserError):
                fit = _fit_without(method, gallery, word, self._template)
                scores = fit.scores(sample_without(self.match.sample, word, self._template))
                order = best_images(costs_of(scores, higher_wins=method.higher_wins), gallery.owners)
                best_scores = {gallery.faces[index].person: float(scores[index]) for index in order}
                remaining = signed_lead(method, *(best_scores[person] for person in self.people))
                if math.isfinite(remaining):
                    removals.append(Removal(word, next(iter(best_scores)), remaining))
        return sorted(
            removals, key=lambda each: (each.winner != self.people[1], each.lead >= 0, self._gain(each))
        )

    @cached_property
    def removals(self) -> tuple[Removal, ...]:
        if self._template.without:
            return ()
        gallery, words = self.match.enrolment.gallery, list(region_areas(self._template))
        closest = {*self.people, *(each.person for each in self.match.ranking[:_SHORTLIST])}
        shortlist = Gallery(tuple(face for face in gallery.faces if face.person in closest))
        if self._too_large_to_copy:
            return tuple(self._removals_from(shortlist, words))
        if len(gallery) > LARGEST_GALLERY:
            words = [removal.word for removal in self._removals_from(shortlist, words)[:1]]
        return tuple(self._removals_from(gallery, words))

    @property
    def named(self) -> dict[str, Removal]:
        """For each of the two, the removal that costs them most. The one behind may lose by none."""
        if not self.removals:
            return {}
        leader, other = self.people
        named = {leader: self.removals[0]}
        growing = [each for each in self.removals[1:] if each.lead >= self._lead + _LEAST_SHOWN]
        if growing:
            named[other] = max(growing, key=self._gain)
        return named

    @property
    def change(self) -> dict[str, str]:
        if self._template.without:
            return {WITHOUT.name: NOTHING}
        return {WITHOUT.name: self.removals[0].word} if self.removals else {}

    @cached_property
    def sentence(self) -> str:
        """It names the region that the leader needs most, and then the one that speaks most for the other."""
        if word := self._template.without:
            return f"Every face is now without the {_name(word)}, and {self.match.ranking[0].person} wins."
        if not self.removals:
            return "The method cannot score these faces with a region taken out."
        leader, other = self.people
        worst = self.named[leader]
        without = f"Without the {_name(worst.word)}"
        if worst.lead < 0 and worst.winner == other:
            text = f"{without}, {other} wins."
        elif worst.lead < 0:
            text = f"{without}, {other} passes {leader}, but {worst.winner} wins."
        else:
            text = f"{without}, {leader}'s lead over {other} goes from {self._lead:.1%} to {worst.lead:.1%}."
            if len(self.removals) == len(region_areas(self._template)):
                text = f"No one region decides. {text}"
        if best := self.named.get(other):
            text += f" Without the {_name(best.word)}, {leader}'s lead over {other} grows to {best.lead:.1%}."
        if self._too_large_to_copy and len(self.match.ranking) > _SHORTLIST:
            text += f" This was tried on the {_SHORTLIST} closest people only."
        return text


def signed_lead(method: Method, a: float, b: float) -> float:
    """By what share of the larger of two scores the first is the better."""
    return math.copysign(lead(a, b), method.gap(a, b))


def _name(word: str) -> str:
    return REGIONS[REGION_WORDS.index(word)]


@cached(results=len(REGIONS), megabytes=LARGE_GALLERY_MB)
def _fit_without(method: Method, gallery: Gallery, word: str, template: CropTemplate) -> FittedMethod:
    """The fit that a `Matcher` makes under that setting. Six would push a drag's fit out of its cache."""
    faces = thread_map(lambda face: face_without(face, word, template), gallery.faces)
    return FittedMethod.of(method, Gallery(tuple(faces)))

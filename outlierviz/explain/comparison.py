"""One case, ranked and explained: what the Compare tab shows and what a figure of it draws.

One method ranks the gallery. Any number of others may explain the same two candidates beside it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outlierviz.core.errors import MethodError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.types import Floats, Mask
from outlierviz.data.covers import Cover, found_cover, with_drawn
from outlierviz.data.dataset import Entry
from outlierviz.explain.contest import SHARP, Contest, MapColumn
from outlierviz.explain.evidence import Evidence
from outlierviz.explain.trial import RegionTrial
from outlierviz.imaging.landmarks import ByLandmarks
from outlierviz.imaging.samples import Sample, invented_border
from outlierviz.matching.case import Case
from outlierviz.matching.decision import Decision, LookAlike
from outlierviz.matching.gallery import Candidate, Enrolment, rank, turn_words
from outlierviz.matching.matcher import Match
from outlierviz.matching.pair_match import PairMatch
from outlierviz.matching.verdict import doubt_text, ranking_verdict, winner_verdict
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import FittedMethod, fitted, fitted_beside
from outlierviz.methods.outlier.parameters import PIXELS
from outlierviz.methods.panels import Explanation, Note, Pairs, Panel, Picture
from outlierviz.methods.registry import full_name

TRUE_PERSON = "true person"

_FLAT = 0.1  # Normalised pixels have a spread of 1, unless their window is of one grey.


@dataclass(frozen=True, eq=False)
class CandidateView:
    """One row: a person, one of their gallery images, and each method's pictures of that very image."""

    candidate: Candidate
    rank: int
    """From 1."""
    role: str
    entry: Entry
    """The gallery image in the pictures: the person's best, unless another is the case's `focus`."""
    score: float
    """Of that image."""
    own: tuple[Entry, ...]
    """All of the person's usable gallery images."""
    explanation: Explanation
    """By the method that ranks."""
    drawn_by_method: bool
    """False if the method has no pictures, so that `explanation` shows just the two crops."""
    others: tuple[Explanation, ...] = ()
    """By each of the case's `explainers`, once `explained` has added them."""

    def __repr__(self) -> str:
        return f"<Rank {self.rank}: {self.candidate.person}, {self.entry.name}, score {self.score:.4g}>"


@dataclass(frozen=True, eq=False)
class Comparison(Drawn):
    """One test image against a gallery: what `outlierviz.match` returns.

    Attributes
    ----------
    ranking : tuple of Candidate
        Everyone in the gallery, best first, each with a ``person`` and a ``score``.
    stands_out : bool
        Whether the winner is clearly closer than the `look_alikes`, and so is given their name. It is worked
        out when first asked for.
    look_alikes : tuple of LookAlike
        The five other people who are most like the test face, in the gallery or bundled, each with a
        ``person`` and an ``entry``.
    stranger_chance : float
        The chance that a stranger would stand out as far; NaN if that cannot be told.
    rows : tuple of CandidateView
        A and B: the true person and their best rival, or else the best two. A gallery of one has only A.
    evidence : Evidence or None
        Where on the test face A beats B. It is worked out when first asked for.
    covered : tuple of str
        The regions of the test face that a cover hides, such as ``"eyes"`` or ``"mouth and chin"``. Empty if
        it is bare, or if that cannot be told. It too is worked out when first asked for.
    notes : tuple of str
        What the methods want the user to know.
    errors : tuple of MethodError
        The failures of methods that could not draw their pictures.
    provisional : bool
        Whether the ranking is an earlier one, on which the rows lean during a drag. It is never exported.
    """

    case: Case
    match: Match
    judge: Match | PairMatch
    """What decides whether a name is given: the match itself, or for two photos a match each way round."""
    sample: Sample
    """The test image in the rows, which during a drag is newer than the match's."""
    rows: tuple[CandidateView, ...]
    notes: tuple[str, ...]
    errors: tuple[MethodError, ...] = ()
    provisional: bool = False
    maps: tuple[MapColumn, ...] = ()
    """The evidence of each part of a blend, and of each explainer without pictures. `explained` adds them."""
    assumed_cover: Cover | None = None
    """Stands in for the cover that would be found in the test photo, where there is no time to look."""

    def __repr__(self) -> str:
        return f"<Comparison of {self.case.probe.name} by {self.case.method.name}: {self.verdict}>"

    @property
    def enrolment(self) -> Enrolment:
        return self.match.enrolment

    @property
    def scores(self) -> Floats:
        return self.match.scores

    @property
    def ranking(self) -> tuple[Candidate, ...]:
        return self.match.ranking

    @property
    def fit(self) -> FittedMethod:
        return fitted(self.case.method, self.enrolment.gallery)

    @cached_property
    def cover(self) -> Cover:
        """What hides part of the test face, whether it is in the photo or was drawn on it."""
        case = self.case
        image = case.probe, case.template, case.settings.layers, case.settings.seed
        found = found_cover(*image) if self.assumed_cover is None else self.assumed_cover
        return with_drawn(found, *image)

    @property
    def covered(self) -> tuple[str, ...]:
        return self.cover.regions

    def _border(self, method: Method, row: CandidateView) -> Mask | None:
        """The pixels that a method's crop of the test image, or of a row's image, had to invent."""
        test = self.case.sample(method)
        return invented_border(test.template.size, [test, *self.case.faces([row.entry], method).faces])

    @cached_property
    def panels(self) -> tuple[tuple[Panel, ...], ...]:
        """Each row's panels. A method with nothing to show in any row takes no room."""
        case, rows = self.case, list[tuple[Panel, ...]](() for _ in self.rows)
        # The explainers' columns are missing until `explained` has added them.
        columns = zip(*((row.explanation, *row.others) for row in self.rows), strict=True)
        named = dict(zip((each.name for each in (case.method, *case.explainers)), columns, strict=False))
        for method in case.columns or (case.method,):
            column, ranks = named.get(method.name, ()), method.name == case.method.name
            if any(ranks or not isinstance(panel, Note) for each in column for panel in each.panels):
                for number, panels in enumerate(_on_one_scale([each.panels for each in column])):
                    if any(isinstance(panel, Picture) for panel in panels):
                        border = self._border(method, self.rows[number])
                        panels = tuple(_hatched(panel, border) for panel in panels)
                    rows[number] += tuple(credited(panel, method, ranks=ranks) for panel in panels)
        return tuple(
            row + tuple(each.halves[number] for each in self.maps) for number, row in enumerate(rows)
        )

    @cached_property
    def exact_evidence(self) -> Evidence | None:
        """The evidence of a method that can give it exactly, which is quick. It follows provisional rows."""
        if self.has_gap and all(row.drawn_by_method for row in self.rows):
            return self.contest().from_explanations(self.rows[0].explanation, self.rows[1].explanation)
        blended = self.has_gap and self.case.method.parts and not self.provisional
        return self.contest().exact() if blended else None

    def estimated_evidence(self, patches: int = SHARP) -> Evidence:
        """The evidence from scores alone, which takes 3 × patches² of them. It needs `has_gap`."""
        return self.contest().estimated(patches)

    @cached_property
    def evidence(self) -> Evidence | None:
        """Where on the face A beats B: exact if the method allows, else estimated. None without `has_gap`."""
        if not self.has_gap:
            return None
        return replace(self.exact_evidence or self.estimated_evidence(), trial=self.trial)

    @cached_property
    def trial(self) -> RegionTrial:
        """Which region decides between the two rows. It needs `has_gap`."""
        return RegionTrial.between(self.match, {row.candidate.person for row in self.rows})

    @property
    def settled(self) -> bool:
        """Whether none of its `maps` is still to be sharpened."""
        return all(each.final for each in self.maps)

    @property
    def has_gap(self) -> bool:
        """Whether there are two rows, and both have a score."""
        return len(self.rows) == 2 and all(math.isfinite(row.score) for row in self.rows)

    def contest(self, explainer: Method | None = None) -> Contest:
        """The two rows under the method that ranks, or under another, which may take a fit."""
        case = self.case
        enrolment, fit, test, scores = self.enrolment, None, self.sample, self.scores
        if explainer:
            enrolment, test = case.enrolment(explainer), case.sample(explainer)
            scores = (fit := fitted_beside(explainer, enrolment.gallery)).scores(test)
        names = [entry.name for entry in enrolment.entries]
        a, b = (names.index(row.entry.name) for row in self.rows)
        return Contest(
            explainer or case.method,
            enrolment.gallery,
            lambda: fit or self.fit,
            test,
            (a, b),
            scores,
            self.cover,
        )

    @cached_property
    def without_key_step(self) -> str:
        """Who would win without the step that sets the method apart, if that is someone else; else empty."""
        if (ablation := self.case.method.ablation()) is None or not self.has_gap or self.case.pair:
            return ""
        words, plainer = ablation
        scores = fitted(plainer, self.enrolment.gallery).scores(self.sample)
        winner = rank(scores, self.enrolment, plainer)[0].person
        return "" if winner == self.ranking[0].person else f"{words}, {winner} would win."

    @property
    def shows_red(self) -> bool:
        """Whether any picture has outliers drawn on it."""
        return any(isinstance(each, Picture) and each.outliers is not None for each in self.panels[0])

    @property
    def legend(self) -> str:
        """What red means, what the score is and which way wins."""
        method, columns = self.case.method, self.case.columns or (self.case.method,)
        meanings = [each.red_means for each in (method, *columns) if self.shows_red and each.red_means]
        direction = f"{'highest' if method.higher_wins else 'lowest'} wins."
        score = f"The score is {method.score_is}, so the" if method.score_is else "Of the scores, the"
        return " ".join([*meanings[:1], score, direction])

    @property
    def hatching(self) -> str:
        """What the grey stripes mean, followed by a space; empty if there are none."""
        if self.sample.seen is not None:
            return "Grey stripes are unseen, and not compared. "
        pictures = (panel for row in self.panels for panel in row if isinstance(panel, Picture))
        if any(picture.unseen is not None for picture in pictures):
            return "Grey stripes are unseen in one of the photos. "
        return ""

    @cached_property
    def cover_remark(self) -> str:
        """Why the cover is not red, where the method that ranks normalises it away; else empty."""
        if not self.cover or self.case.method.values().get(PIXELS.name) != PIXELS.default:
            return ""
        for panel in self.rows[0].explanation.panels:
            if isinstance(panel, Picture) and panel.outliers is not None:
                hidden = self.cover.mask_in(self.sample)
                if (
                    hidden.shape == panel.size
                    and hidden.any()
                    and np.median(abs(panel.values[hidden])) < _FLAT
                ):
                    return "A plain cover is not red: normalising leaves nothing there to differ."
        return ""

    @property
    def alignment(self) -> str:
        """What aligned the faces, in one sentence."""
        if isinstance(self.sample.alignment, ByLandmarks):
            return "The faces are aligned by landmarks of the mesh, without warping."
        if self.sample.warp is None:
            return "The faces are aligned by two eyes."
        turn = turn_words(self.sample.warp.mesh.turn)
        return f"The faces are aligned by the mesh, and the test face is {turn}."

    @property
    def true_rank(self) -> int | None:
        """From 1; None if the true person is unknown or not in the gallery."""
        truth = None if self.case.pair else self.case.probe.person
        return next((n for n, each in enumerate(self.ranking, 1) if each.person == truth), None)

    @property
    def correct(self) -> bool | None:
        """Whether the true person wins; None if they are unknown or not in the gallery."""
        return (
            None if self.true_rank is None else self.true_rank == 1 and math.isfinite(self.ranking[0].score)
        )

    @property
    def decision(self) -> Decision:
        return self.judge.decision

    @property
    def look_alikes(self) -> tuple[LookAlike, ...]:
        return self.decision.look_alikes

    @property
    def doubt(self) -> str:
        """A sentence on why nobody can be named under these settings, if that is so; else empty."""
        return "" if self.case.pair else doubt_text(self.decision, self.case.settings)

    @property
    def stranger_chance(self) -> float:
        return self.decision.chance

    @property
    def stands_out(self) -> bool:
        return self.decision.names(self.case.settings.risk)

    @property
    def verdict(self) -> str:
        """The result in one sentence."""
        if isinstance(self.judge, PairMatch):
            return self.judge.verdict(self.case.settings.risk)
        truth = self.case.probe.person
        if not (self.decision.measured or self.stands_out):
            return winner_verdict(self.ranking, self.true_rank)
        return ranking_verdict(
            self.ranking, truth, self.true_rank, named=self.stands_out, cover=self.cover.words
        )


def _hatched(panel: Panel, border: Mask | None) -> Panel:
    """The panel, with an invented border marked as unseen. It was scored, so its outliers stay red."""
    if border is None or not isinstance(panel, Picture) or panel.unseen is not None:
        return panel
    if panel.outliers is not None and panel.size == border.shape:
        border = border & ~panel.outliers
    return replace(panel, unseen=border)


def credited(panel: Panel, method: Method, *, ranks: bool) -> Panel:
    """The panel with its method named: in its title unless that method ranks, and in what it can set."""
    if isinstance(panel, Pairs) and panel.handle:
        names = {each.name: full_name(method, each) for each in method.parameters()}
        name = names.get(panel.handle[0])
        panel = replace(panel, handle=(name, panel.handle[1]) if name else None)
    credit = method.short_title or method.name
    return panel if ranks or credit in panel.title else replace(panel, title=f"{credit}: {panel.title}")


def _on_one_scale(rows: list[tuple[Panel, ...]]) -> list[tuple[Panel, ...]]:
    """The rows with the same axes in their scatter plots, so that the band looks as wide in both."""
    ends = [end for row in rows for panel in row if isinstance(panel, Pairs) for end in panel.limits]
    return [
        tuple(replace(p, limits=(min(ends), max(ends))) if isinstance(p, Pairs) else p for p in row)
        for row in rows
    ]

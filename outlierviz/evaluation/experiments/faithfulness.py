"""Whether a method's explanations are true, on test faces with a part of their best rival pasted in.

The sentence should name that part, and the map should find it. Maps are also judged by how the true person's
lead changes as the pixels that favour them most are deleted or inserted.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, Estimate, TextTable
from outlierviz.core.threads import thread_map
from outlierviz.core.types import REGION_WORDS, Floats, Mask
from outlierviz.data.covers import NO_COVER
from outlierviz.evaluation.experiments.context import ExperimentContext, ExperimentResult, percentage
from outlierviz.evaluation.uncertainty import share_interval
from outlierviz.explain.contest import SHARP, Contest, blended, blurred
from outlierviz.explain.trial import RegionTrial, signed_lead
from outlierviz.imaging.regions import template_regions
from outlierviz.imaging.samples import Sample
from outlierviz.matching.gallery import with_warp
from outlierviz.matching.matcher import Match, Matcher, Unusable
from outlierviz.matching.settings import NOTHING, Settings
from outlierviz.methods.panels import Curves, Row, Series

PEOPLE = 45
"""Each costs some 700 scores, most of them for CorrRISE."""
PARTS = "eyes", "nose", "mouth"
MAPS = "Ours", "CorrRISE", "Random"
CURVES = ("Deletion", "black"), ("Deletion", "blur"), ("Insertion", "black"), ("Insertion", "blur")
SHARES = np.linspace(0, 1, 6)
"""Of the pixels that are deleted or inserted."""

_MASKS, _SQUARES, _SQUARE_SIDE = 500, 10, 30 / 112
"""CorrRISE's masks, each of ten black squares. A square has 30 pixels a side in a crop of 112."""
_SEAM = 0.015
"""The σ that softens a pasted part's edge, as a share of the crop's shorter side."""


@dataclass(frozen=True, eq=False)
class Pasted:
    """A test face with one part of its best rival's."""

    match: Match
    contest: Contest
    """The true person is A."""
    part: str
    mask: Mask

    @classmethod
    def into(cls, match: Match, indices: tuple[int, int], donor: Floats, part: str) -> "Pasted":
        """The part takes the mean tone of what it replaces, so that no patch of colour gives it away."""
        crop, fit = match.sample.crop, match.matcher.fit(match.view)
        mask = template_regions(match.sample.template) == REGION_WORDS.index(part)
        toned = (donor + crop[mask].mean(axis=0) - donor[mask].mean(axis=0)).clip(0, 1)
        sample = blended(match.sample, toned, blurred(mask.astype(np.float32), _SEAM), object())
        scores = fit.scores(sample)
        contest = Contest.of(fit, sample, indices, scores, NO_COVER)
        return cls(replace(match, sample=sample, scores=scores), contest, part, mask)

    def is_named(self) -> bool:
        """Whether the region that the sentence gives to the rival is the pasted one."""
        truth, rival = (self.contest.gallery.faces[index].person for index in self.contest.indices)
        removal = RegionTrial.between(self.match, {truth, rival}).named.get(rival)
        return removal is not None and removal.word == self.part

    def scores_with(self, filler: Floats, hidden: Mask) -> tuple[float, float]:
        """A's score and B's, with the filler in place of the hidden pixels."""
        sample = blended(self.contest.sample, filler, hidden.astype(np.float32), object())
        a, b = self.contest.fitted().scores(sample)[list(self.contest.indices)]
        return a, b


def corrrise(face: Pasted, generator: np.random.Generator) -> Floats:
    """Each pixel's correlation, over random masks, between its being shown and the gap of the two scores.

    This is the method of Lu, Xu and Ebrahimi (2024), with the gap in place of one pair's score.
    """
    size, black = face.mask.shape, np.zeros_like(face.contest.sample.crop)
    side = round(_SQUARE_SIDE * min(size))
    hidden = np.zeros((_MASKS, *size), bool)
    for mask in hidden:
        # A square may hang over the edge, or the rim would seldom be hidden.
        for top, left in generator.integers(1 - side, size, (_SQUARES, 2)):
            mask[max(top, 0) : top + side, max(left, 0) : left + side] = True
    a, b = np.transpose(thread_map(partial(face.scores_with, black), list(hidden)))
    gaps = np.nan_to_num(face.contest.method.gap(a, b), posinf=0, neginf=0)
    covariance = np.einsum("m,myx->yx", gaps - gaps.mean(), ~hidden) / _MASKS
    share = hidden.mean(axis=0)
    return np.asarray(covariance / np.maximum(gaps.std() * np.sqrt(share * (1 - share)), 1e-12))


def _maps(face: Pasted, generator: np.random.Generator) -> list[Floats]:
    """Each of `MAPS`, at the crop's size. The random one is as coarse as an estimate."""
    ours = (face.contest.exact() or face.contest.estimated()).values
    maps = ours, corrrise(face, generator), generator.normal(size=(SHARP, SHARP))
    return [np.asarray(cv2.resize(values, face.mask.shape[::-1])) for values in maps]


def _curves(face: Pasted, values: Floats) -> Floats:
    """(CURVES, SHARES): the true person's lead in percent, as the pixels that favour them most go or come."""
    crop, method = face.contest.sample.crop, face.contest.method
    fillers = {"black": np.zeros_like(crop), "blur": blurred(crop)}
    places = np.argsort(np.argsort(-values, axis=None)).reshape(values.shape) / values.size

    def curve(kind: str, filler: str) -> list[float]:
        masks = [places < share if kind == "Deletion" else places >= share for share in SHARES]
        return [100 * signed_lead(method, *face.scores_with(fillers[filler], mask)) for mask in masks]

    return np.nan_to_num(thread_map(lambda words: curve(*words), CURVES))


def _area_under_roc(pasted: Floats, others: Floats) -> float:
    """The chance that a pasted pixel favours the rival more than another does. A tie counts half."""
    order = np.sort(pasted)
    below = np.searchsorted(order, others, "left") + np.searchsorted(order, others, "right")
    return float(below.mean() / 2 / len(order))


@dataclass(frozen=True)
class _Marks:
    """How the explanations did on one person."""

    named: list[list[bool]]
    """For each of `PARTS`, from the rival's gallery image and then from their test image."""
    peaks: list[bool]
    """For each of `MAPS`, as are the rest: whether the pixel that favours the rival most was pasted."""
    areas: list[float]
    curves: list[Floats]


def _marked(match: Match, rival_test: Sample, indices: tuple[int, int], number: int) -> _Marks:
    """Maps are slow, so each person gives them one face. The parts take turns, by the person's `number`."""
    donors = match.enrolment.gallery.faces[indices[1]].crop, rival_test.crop
    faces = [[Pasted.into(match, indices, donor, part) for part in PARTS] for donor in donors]
    face = faces[1][number % len(PARTS)]
    maps = _maps(face, np.random.default_rng([match.matcher.settings.seed, number]))
    return _Marks(
        named=[[each.is_named() for each in of_donor] for of_donor in faces],
        peaks=[bool(face.mask.flat[values.argmin()]) for values in maps],
        areas=[_area_under_roc(values[face.mask], values[~face.mask]) for values in maps],
        curves=[_curves(face, values) for values in maps],
    )


def _all_marks(context: ExperimentContext, settings: Settings) -> list[_Marks]:
    split, template = context.split(), settings.template(context.dataset.template)
    matcher = Matcher(split.gallery, template, with_warp(settings, context.dataset))
    if settings.without != NOTHING:
        raise UserError("This experiment takes out regions itself, so it needs whole faces.")
    if matcher.template_in(None).parts:
        raise UserError(f"The methods of {matcher.method.name} cut different crops: measure each by itself.")
    view = matcher.own_view
    tests = {
        entry.person: entry
        for entry in split.probes
        if not isinstance(matcher.attempted_sample(entry, view), Unusable)
    }

    def marks_of(number: int) -> _Marks | None:
        probe = list(tests.values())[number]
        match = matcher.match_in(probe, view)
        scored = {
            each.person: each for each in match.ranking if each.person in tests and np.isfinite(each.score)
        }
        truth = scored.pop(probe.person or "", None)
        if truth is None or not scored:
            return None
        rival = next(iter(scored.values()))
        return _marked(match, matcher.sample(tests[rival.person], view), (truth.index, rival.index), number)

    marks = list(
        filter(None, thread_map(marks_of, range(len(tests)), label=f"Testing {matcher.method.name}"))
    )
    if not marks:
        raise UserError(f"{matcher.method.name} scores fewer than two people of {context.label}.")
    return marks


def _share(hits: Mask) -> Estimate:
    """The percentage of (people, tries) that hit, with its interval over the people."""
    interval = share_interval(hits.sum(axis=1), np.full(len(hits), hits.shape[1]))
    return Estimate.of(percentage(hits.mean()), *map(percentage, interval))


def _map_rows(name: str, marks: list[_Marks], curves: Floats) -> Iterator[tuple[Cell, ...]]:
    peaks, areas = np.array([each.peaks for each in marks]), np.mean([each.areas for each in marks], axis=0)
    heights = (curves[..., 1:] + curves[..., :-1]).mean(axis=2) / 2  # The area under each curve.
    for number, title in enumerate(MAPS):
        figures = round(float(areas[number]), 2), *heights[number].round(1).tolist()
        yield name, title, _share(peaks[:, [number]]), *figures


def _chart(curves: Floats, kind: str, filler: str) -> Curves:
    series = tuple(Series(title, 100 * SHARES, leads) for title, leads in zip(MAPS, curves, strict=True))
    return Curves(f"{kind}, with {filler}", "Pixels (%)", "The true person's lead (%)", series)


def faithfulness(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    naming: list[tuple[Cell, ...]] = []
    finding: list[tuple[Cell, ...]] = []
    rows = []
    for settings in whole.chosen or (whole.settings(),):
        name, marks = settings.method.name, _all_marks(context, settings)
        named = np.array([each.named for each in marks])
        naming.append((name, len(marks), _share(named[:, 0]), _share(named[:, 1])))
        curves = np.mean([each.curves for each in marks], axis=0)
        finding += _map_rows(name, marks, curves)
        rows.append(Row(name, tuple(_chart(curves[:, at], *words) for at, words in enumerate(CURVES))))
    sources = "From the rival's gallery photo", "From another photo of the rival"
    measures = "Peak in the part (%)", "Area under the ROC", *(", ".join(words) for words in CURVES)
    tables = (
        TextTable("The sentence names the pasted part (%)", ("Method", "People", *sources), tuple(naming)),
        TextTable("The maps", ("Method", "Map", *measures), tuple(finding), left=2),
    )
    return context.outcome(
        tables,
        rows,
        "The best rival's eyes, nose and mouth are pasted into each test face in turn. The maps are of one "
        "such face for each person, with the part from another photo of the rival.",
        "Deletion and insertion give the true person's mean lead in percent, as the pixels that favour them "
        "most go or come. A low deletion and a high insertion are good.",
        f"CorrRISE (Lu, Xu and Ebrahimi 2024) takes {_MASKS} scores, and our estimate {3 * (SHARP**2 + 1)}.",
    )

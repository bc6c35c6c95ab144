"""How one candidate's score comes about: the photo, the crop, the method's own stages and the ranking."""

import math
from dataclasses import replace

from outlierviz.core.text import ordinal, score_text
from outlierviz.core.types import Point
from outlierviz.data import faces
from outlierviz.explain.comparison import CandidateView, Comparison, credited
from outlierviz.matching.case import Case
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import blaming
from outlierviz.methods.panels import CROP, Equation, Picture, Stage

_PHOTO_SIDE = 400  # Enough for a panel, and quick enough for a drag.
RANKED = 2  # The winner and the runner-up decide the match.


def steps(comparison: Comparison, spot: Point = (0.5, 0.5), row: int = 0) -> tuple[Stage, ...]:
    """The stages of row A's or B's score, numbered, with the arithmetic of the pixel at `spot`."""
    case, method, sample = comparison.case, comparison.case.method, comparison.sample
    shown = comparison.rows[min(row, len(comparison.rows) - 1)]
    (face,) = case.faces([shown.entry]).faces
    with blaming(method):
        given = method.steps(sample, face, shown.explanation, spot) or (_scoring(method, shown),)
        own = [
            replace(stage, panels=tuple(credited(panel, method, ranks=True) for panel in stage.panels))
            for stage in given
        ]
    if own[0].title != CROP:
        test, known = Picture("Test", sample.crop, unseen=sample.unseen), Picture("Gallery", face.crop)
        own.insert(0, Stage(CROP, (test, known, Equation("", (), comparison.alignment))))
    stages = _photo(case, shown), *own, _ranking(comparison)
    return tuple(replace(stage, title=f"{number}  {stage.title}") for number, stage in enumerate(stages, 1))


def photo_picture(case: Case) -> Picture:
    """The whole test photo, as it is degraded."""
    reduction = 2 ** max(0, math.ceil(math.log2(max(case.probe.size) / _PHOTO_SIDE)))
    photo = faces.photo(
        case.probe, reduction, case.template, case.settings.layers, case.settings.seed, display=True
    )
    return Picture("Test", photo.pixels, (0, 255))


def _photo(case: Case, shown: CandidateView) -> Stage:
    sentence = (
        "The test photo is compared with every photo in the gallery. "
        f"These steps follow one of {shown.candidate.person}."
    )
    return Stage("Photo", (photo_picture(case), Equation("", (), sentence)))


def _scoring(method: Method, shown: CandidateView) -> Stage:
    """The one stage of a method that does not spell its own out: its pictures, and its score."""
    panels = shown.explanation.panels if shown.drawn_by_method else ()
    sentence = f"The score is {method.score_is}." if method.score_is else ""
    return Stage("Compare", (*panels, Equation("", (f"score = {score_text(shown.score)}",), sentence)))


def _ranking(comparison: Comparison) -> Stage:
    best, gallery = comparison.ranking[:RANKED], comparison.enrolment.gallery
    pictures = [
        Picture(f"{ordinal(rank)}: {each.person}", gallery.faces[each.index].crop)
        for rank, each in enumerate(best, 1)
    ]
    sign, end = (" ≥ ", "highest") if comparison.case.method.higher_wins else (" ≤ ", "lowest")
    order = sign.join(score_text(each.score) for each in best)
    sentence = f"These are the scores of the people above. Each keeps their best, and the {end} wins."
    return Stage("Ranking", (*pictures, Equation("", (order,), sentence)))

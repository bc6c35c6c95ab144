"""Evidence maps among a comparison's rows: for a method that has no pictures, and for each part of a blend.

One map is shown in two halves. What speaks for A stands in row A, and what speaks for B in row B.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from outlierviz.core.text import score_text
from outlierviz.explain.contest import Contest
from outlierviz.explain.evidence import Evidence
from outlierviz.explain.pixel_evidence_by_blurring import SHARP
from outlierviz.imaging.samples import Sample
from outlierviz.methods.base import Method
from outlierviz.methods.blend.model import standardised
from outlierviz.methods.panels import Picture

PENDING = 0
"""In place of a number of patches: the maps only hold their places, so that the ranking need not wait."""


@dataclass(frozen=True, eq=False)
class MapColumn:
    method: Method
    halves: tuple[Picture, Picture]
    final: bool


def _title(method: Method, *, exact: bool = True) -> str:
    return f"{method.short_title or method.name}: {'evidence' if exact else 'estimate'}"


def pending_column(method: Method, sample: Sample) -> MapColumn:
    """The test face with no tint yet."""
    blank = Picture(_title(method), np.zeros((1, 1)), (-1, 1), "diverging", caption="Working it out…")
    blank = replace(blank, backdrop=sample.crop if sample.crop.ndim == 2 else sample.crop.mean(axis=2))
    return MapColumn(method, (blank, blank), final=False)


def _column(method: Method, evidence: Evidence, figures: list[str], reach: float = 0) -> MapColumn:
    title = _title(method, exact=evidence.exact)
    a, b = (
        replace(half, title=title, limits=(-reach, reach) if reach else half.limits, caption=figure)
        for half, figure in zip(evidence.halves, figures, strict=True)
    )
    return MapColumn(method, (a, b), evidence.final)


def own_column(contest: Contest, patches: int = SHARP) -> MapColumn:
    """One method's map, with its scores for the two."""
    if patches == PENDING:
        return pending_column(contest.method, contest.sample)
    figures = [f"Score {score_text(score)}" for score in contest.pair]
    return _column(contest.method, contest.exact() or contest.estimated(patches), figures)


def blend_columns(contest: Contest, names: Sequence[str], patches: int = SHARP) -> tuple[MapColumn, ...]:
    """The map of each method of a blend, on one scale, with what it adds to each score.

    `names` are those of the gallery images.
    """
    if patches == PENDING:
        methods = enumerate(contest.method.parts)
        return tuple(pending_column(method, contest.sample.part(number)) for number, method in methods)
    shares, columns = contest.estimated(patches).parts, []
    reach = max(evidence.picture.limits[1] for _, evidence in shares)
    for part, (method, evidence) in zip(contest.parts, shares, strict=True):
        added, faces = standardised(part.scores, method), part.gallery.faces
        figures = [
            f"Adds {added[index]:+.2f}".replace("-", "−")
            + (f" by {names[index]}" if part.gallery.people[faces[index].person][1:] else "")
            for index in part.indices
        ]
        columns.append(_column(method, evidence, figures, reach))
    return tuple(columns)

"""The elastic method as a `Model`, with pictures that are made from the very tiles that were scored."""

from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.types import Floats, Point
from outlierviz.imaging.samples import Face, Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.elastic.parameters import ElasticParameters
from outlierviz.methods.elastic.scoring import ElasticScorer, TileMatch, both_ways, gallery_words, match_tiles
from outlierviz.methods.elastic.tiles import GAIN, LARGEST, ZERO, resized, span_of, tile_grid, working_size
from outlierviz.methods.panels import Explanation, Note, Pairs, Picture, Row


@dataclass(frozen=True, eq=False)
class _Hint:
    usual: Floats
    """The tiles' usual costs, which take the whole gallery to find."""
    match: TileMatch


def _tile_match(model: ElasticScorer, sample: Sample, index: int) -> TileMatch:
    return match_tiles(model.method, sample, model.gallery.faces[index], model.tile_scores(sample).usual)


def explain(model: ElasticScorer, sample: Sample, index: int) -> Explanation:
    return _explanation(_tile_match(model, sample, index), sample, model.tile_scores(sample).usual)


def preview(method: ElasticParameters, sample: Sample, face: Face, last: Explanation) -> Explanation | None:
    """The explanation with the last usual costs, stretched over the tiles if their size has changed."""
    found = last.hint
    if not isinstance(found, _Hint):
        return None
    grid = tile_grid(working_size(sample.template.size), span_of(method.tile))
    usual = np.stack([cv2.resize(each, grid[::-1]) for each in found.usual])
    return _explanation(match_tiles(method, sample, face, usual), sample, found.usual)


def _explanation(match: TileMatch, sample: Sample, usual: Floats) -> Explanation:
    outliers, arrows = match.outliers, match.arrows
    unseen = None if match.seen is None else ~match.seen
    seen = outliers.size if match.seen is None else match.seen.sum()
    gallery, test = (
        (band.astype(np.float32) - ZERO) / GAIN
        for band in (match.band[match.sources], both_ways(sample)[0][2])
    )
    panels = (
        Picture("Gallery, warped", match.grey[match.sources], caption=_movement(match), unseen=unseen),
        Picture(
            "Test, with outliers",
            resized(sample.crop),
            outliers=outliers,
            arrows=arrows,
            caption=f"{outliers.sum() / max(seen, 1):.0%} left out",
            unseen=unseen,
        ),
        Pairs(
            "Pixel pairs",
            gallery,
            test,
            outliers,
            (-LARGEST, LARGEST),
            caption=f"{match.count} of {np.isfinite(match.ratios).sum()} tiles kept",
            unseen=unseen,
        ),
    )
    return Explanation(match.score, panels, hint=_Hint(usual, match))


def evidence(a: Explanation, b: Explanation) -> Floats:
    assert isinstance(a.hint, _Hint) and isinstance(b.hint, _Hint)
    lead = a.hint.match.evidence - b.hint.match.evidence
    return lead / lead.size


def _movement(match: TileMatch) -> str:
    """How the kept tiles moved, in words."""
    length = np.hypot(*match.moves[: match.count].T).mean()
    return f"{'Mirrored, mean' if match.mirrored else 'Mean'} shift {length:.1f} px"


def contest(model: ElasticScorer, sample: Sample, shown: tuple[int, ...]) -> tuple[Row, ...]:
    """Which regions favour A over B, beside the test image and the parts of both faces that were kept."""
    matches = [_tile_match(model, sample, index) for index in shown]
    faces = [
        Picture(
            f"{letter}  {model.gallery.faces[index].person}",
            match.grey[match.sources],
            outliers=match.outliers,
            caption=_movement(match),
        )
        for letter, index, match in zip("AB", shown, matches, strict=False)
    ]
    test, title = Picture("Test", resized(sample.crop)), "Where each leads"
    if len(matches) < 2:
        return (Row("", (*faces, test, Note(title, "Add a second person to the gallery to compare two."))),)
    a, b = matches
    lead = a.evidence - b.evidence
    most = float(abs(lead).max()) or 1.0
    regions = Picture(
        title,
        lead,
        (-most, most),
        "diverging",
        "A's lead",
        ("favours B", "favours A"),
        caption=f"Mean = B's score − A's = {b.score - a.score:+.3f}",
    )
    return (Row("", (test, faces[0], regions, faces[1])),)


class ElasticModel(ElasticScorer, Model):
    def explain(self, sample: Sample, index: int) -> Explanation:
        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        return contest(self, sample, shown)


def fit(method: ElasticParameters, gallery: Gallery) -> ElasticModel:
    return ElasticModel(method, gallery, gallery_words(gallery))

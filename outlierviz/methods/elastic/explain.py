"""The pictures behind an elastic score, made from the very tiles that were scored."""

from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.types import Floats
from outlierviz.imaging.sample import Face, Sample
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.elastic.features import GAIN, LARGEST, ZERO, resized, working_size
from outlierviz.methods.elastic.landing import Landing, land
from outlierviz.methods.elastic.model import ElasticModel, both_ways
from outlierviz.methods.elastic.tiles import span_of, tile_grid
from outlierviz.methods.panels import Explanation, Note, Pairs, Picture, Row


@dataclass(frozen=True, eq=False)
class _Found:
    """What takes the whole gallery to find."""

    usual: Floats


def _landing(model: ElasticModel, sample: Sample, index: int) -> Landing:
    return land(model.method, sample, model.gallery.faces[index], model.searched(sample).usual)


def explain(model: ElasticModel, sample: Sample, index: int) -> Explanation:
    return _explanation(_landing(model, sample, index), sample, _Found(model.searched(sample).usual))


def preview(method: Elastic, sample: Sample, face: Face, last: Explanation | None) -> Explanation | None:
    """The explanation with the last usual costs, stretched over the tiles if their size has changed."""
    found = last and last.hint
    if not isinstance(found, _Found):
        return None
    grid = tile_grid(working_size(sample.frame.size), span_of(method.tile))
    usual = np.stack([cv2.resize(each, grid[::-1]) for each in found.usual])
    return _explanation(land(method, sample, face, usual), sample, found)


def _explanation(landing: Landing, sample: Sample, found: _Found) -> Explanation:
    outliers, arrows = landing.outliers, landing.arrows
    gallery, test = (
        (band.astype(np.float32) - ZERO) / GAIN
        for band in (landing.band[landing.sources], both_ways(sample)[0][2])
    )
    panels = (
        Picture("Gallery, warped", landing.grey[landing.sources], caption=_movement(landing)),
        Picture(
            "Test, with outliers",
            resized(sample.crop),
            outliers=outliers,
            arrows=arrows,
            caption=f"{outliers.mean():.0%} under no kept tile",
        ),
        Pairs(
            "Pixel pairs",
            gallery,
            test,
            outliers,
            (-LARGEST, LARGEST),
            caption=f"{landing.count} of {landing.ratios.size} tiles kept",
        ),
    )
    return Explanation(landing.score, panels, hint=found)


def _movement(landing: Landing) -> str:
    """How the kept tiles moved, in words."""
    length = np.hypot(*landing.moves[: landing.count].T).mean()
    return f"{'Mirrored, mean' if landing.mirrored else 'Mean'} shift {length:.1f} px"


def contest(model: ElasticModel, sample: Sample, shown: tuple[int, ...]) -> tuple[Row, ...]:
    """Which regions favour A over B, beside the test image and the parts of both faces that were kept."""
    landings = [_landing(model, sample, index) for index in shown]
    faces = [
        Picture(
            f"{letter}  {model.gallery.faces[index].person}",
            landing.grey[landing.sources],
            outliers=landing.outliers,
            caption=_movement(landing),
        )
        for letter, index, landing in zip("AB", shown, landings, strict=False)
    ]
    test, title = Picture("Test", resized(sample.crop)), "Where each leads"
    if len(landings) < 2:
        return (Row("", (*faces, test, Note(title, "Add a second person to the gallery to compare two."))),)
    a, b = landings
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

"""The mean evidence and the mean outliers of some test images: which parts of the face carry a method."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.threads import current, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.covers import NO_COVER, cover_of
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import by_view, evenly, unchanged
from outlierviz.explain.compare import compare
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.evidence import CoveredPart, Evidence
from outlierviz.imaging.alignment import TwoEyes
from outlierviz.imaging.samples import Sample
from outlierviz.methods.panels import Picture

MOST_IMAGES = 200
"""A larger group is stood for by this many of its images."""
ESTIMATE_COST = 10
"""If the evidence must be estimated, which is slow, this many times fewer are taken."""

_ROUND = 16  # Images whose maps are in memory at once.
_COVER_SAMPLE = 9  # Images in which the group's cover is sought, since each takes a mesh.


@dataclass(frozen=True, eq=False)
class GroupMaps:
    """The mean maps of a group of test images.

    Attributes
    ----------
    evidence : Evidence
        Positive where it favours each image's true person over their best rival. Each image counts by its
        gap as a share of its score.
    outliers : ndarray of shape (h, w), or None
        The share of the images in which each pixel is an outlier against the true person. None if the
        method marks no outliers.
    used, total : int
        How many images the means are of, and how many the group has.
    """

    evidence: Evidence
    outliers: Floats | None
    used: int
    total: int


def _maps(comparison: Comparison) -> tuple[Floats, ...] | None:
    """The test crop, the evidence as a share of the score, the invented border, and any outliers."""
    if (evidence := comparison.evidence) is None:
        return None
    pictures = (each for each in comparison.rows[0].explanation.panels if isinstance(each, Picture))
    outliers = [each.outliers.astype(float) for each in pictures if each.outliers is not None]
    border = np.zeros((1, 1)) if evidence.border is None else evidence.border.astype(float)
    return comparison.sample.crop, evidence.raw / evidence.unit, border, *outliers[:1]


def _usual_cover(run: Run, entries: Sequence[Entry]) -> CoveredPart | None:
    """The pixels that are hidden in most of these test images, if any are."""
    names, masks = [], []
    for entry in entries:
        with suppress(UserError):
            cover = cover_of(entry, run.template, run.settings.layers, run.settings.seed)
            masks.append(cover.mask_in(run.case(entry.name).sample()))
            names.append(cover.name)
    if not any(names):
        return None
    hidden = np.mean(masks, axis=0) > 0.5
    return CoveredPart(mode(filter(None, names)), hidden) if hidden.any() else None


def group_maps(run: Run, names: Collection[str], most: int = MOST_IMAGES) -> GroupMaps | None:
    """The mean maps of these test images; None if none has a true person and a rival who both have scores."""
    wanted = set(names)
    group = unchanged(run, [each.entry for each in run.outcomes if each.entry.name in wanted and each.truth])
    if not group or len(run.people) < 2:
        return None

    def maps_of(name: str) -> tuple[Floats, ...] | None:
        with suppress(UserError):
            return _maps(replace(compare(run.case(name)), assumed_cover=NO_COVER))
        return None

    sums: list[Floats] = []
    used = 0
    alike = by_view(run, group)[0]  # Maps in different views cannot be averaged.
    first = compare(run.case(alike[0].name))
    example = first.evidence
    exact = example is not None and example.exact
    chosen = [entry.name for entry in evenly(alike, most if exact else -(-most // ESTIMATE_COST))]
    for start in range(0, len(chosen), _ROUND):
        for maps in filter(None, thread_map(maps_of, chosen[start : start + _ROUND])):
            sums = [a + b for a, b in zip(sums, maps, strict=False)] if used else list(maps)
            used += 1
        current().report("Averaging the maps", min(start + _ROUND, len(chosen)), len(chosen))
    if not used:
        return None
    face, raw, border, *outliers = (each / used for each in sums)
    template, people = first.sample.template, ("the true person", "the best rival")
    sample = Sample(object(), face.astype(np.float32), TwoEyes(template.eyes, template))
    cover = _usual_cover(run, evenly(alike, _COVER_SAMPLE))
    usual_border = border > 0.5 if border.max() > 0.5 else None
    evidence = Evidence(people, float(raw.sum()), 1.0, raw, sample, cover, exact, border=usual_border)
    return GroupMaps(evidence, outliers[0] if outliers else None, used, len(group))

"""Working out the evidence between two gallery images: exact, estimated from scores, or summed over parts.

A method that has no pictures, and each part of a blend, gets a map among the comparison's rows. It is shown
in two halves. What speaks for A stands in row A, and what speaks for B in row B.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.text import score_text
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Mask, Size
from outlierviz.data.covers import Cover
from outlierviz.explain.evidence import CoveredPart, Evidence
from outlierviz.imaging.alignment import TwoEyes
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.samples import Gallery, Sample, invented_border
from outlierviz.methods.base import Method
from outlierviz.methods.blend.model import BlendModel, spread_of, standardised
from outlierviz.methods.fitted import FittedMethod, blaming
from outlierviz.methods.panels import Explanation, Picture

COARSE, SHARP = 3, 7
"""Patches along each side of the crop: for a first estimate, and for the final one."""
BLUR = 0.1
"""The σ of the blur that takes the detail out of a patch, as a share of the crop's shorter side."""


@lru_cache(maxsize=8)
def _profiles(length: int, count: int) -> Floats:
    """(count, length): each patch's weight along one axis. They overlap softly, and add up to 1."""
    places = (np.arange(length) + 0.5) * count / length - 0.5
    distances = abs(places.clip(0, count - 1) - np.arange(count)[:, None])
    return np.asarray(np.cos(np.pi / 2 * distances.clip(0, 1)) ** 2, np.float32)


@serial_opencv
def blurred(values: Floats, share: float = BLUR) -> Floats:
    """A crop without its detail. The blur's σ is a share of the shorter side."""
    sigma = share * min(values.shape[:2])
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def blended(sample: Sample, other: Floats, weights: Floats, key: object) -> Sample:
    """The sample, with its crop turned into `other` by (H, W) weights from 0 to 1. `key` names the change."""
    weights = weights if sample.seen is None else weights * sample.seen
    weights = weights if other.ndim == 2 else weights[..., None]
    crop = np.asarray(sample.crop + weights * (other - sample.crop), np.float32)
    return Sample((sample.key, key), crop, TwoEyes(sample.template.eyes, sample.template), seen=sample.seen)


@cached(results=16)
def patch_gains(fit: FittedMethod, sample: Sample, source: int | None, count: int) -> Floats:
    """(count, count, gallery images): how much better each score gets when one patch of the crop is replaced.

    The patch comes from the gallery image `source`. Without one, it is blurred.
    """
    down, across = (_profiles(side, count) for side in sample.template.size)
    filler = blurred(sample.crop) if source is None else fit.gallery.faces[source].crop
    name = None if source is None else fit.gallery.faces[source].key

    def scores(number: int) -> Floats:
        """Number 0 replaces nothing. A patch is replaced fully out to where it meets its neighbours."""
        row, column = divmod(number - 1, count)
        weights = (2 * np.outer(down[row], across[column])).clip(0, 1) * (number > 0)
        return fit.scores(blended(sample, filler, weights, (name, count, number)))

    whole, *patched = thread_map(scores, range(1 + count**2))
    with np.errstate(invalid="ignore"):
        gains = fit.method.gap(np.array(patched), whole)
    return np.nan_to_num(gains, posinf=0, neginf=0).reshape(count, count, -1)


def estimate(leads: Floats, gap: float, size: Size, seen: Mask | None = None) -> Floats:
    """The (H, W) map, from A's lead in each patch.

    These leads need not add up to the gap, so those for A are scaled by one factor and those for B by its
    inverse, which changes no sign.
    """
    down, across = (_profiles(side, len(leads)) for side in size)
    shown = np.ones(size) if seen is None else seen
    areas = np.einsum("ry,yc->rc", down, np.einsum("yx,cx->yc", shown, across))
    leads = np.where(areas < 1e-6, 0, leads)
    for_a, for_b = leads.clip(0).sum(), -leads.clip(max=0).sum()
    if for_a and for_b:
        factor = (gap + np.sqrt(gap**2 + 4 * for_a * for_b)) / (2 * for_a)
        leads = np.where(leads > 0, leads * factor, leads / factor)
    elif gap * (for_a - for_b) > 0:
        leads *= gap / (for_a - for_b)
    densities = leads / np.maximum(areas, 1e-6)
    return np.asarray(shown * np.einsum("ry,rx->yx", down, np.einsum("rc,cx->rx", densities, across)))


_GRID = 16  # Points along each side of a crop that are followed into another crop.
_FEATHER = 0.03  # The blur that hides the other crop's edge, as a share of the width.


@dataclass(frozen=True, eq=False)
class Contest:
    """A test image between two gallery images, A and B."""

    method: Method
    gallery: Gallery
    fitted: Callable[[], FittedMethod]
    """It is called only if the rows' pictures are not enough, so a drag's preview never waits for a fit."""
    sample: Sample
    indices: tuple[int, int]
    """The two images' places in the gallery."""
    scores: Floats
    """Against the whole gallery."""
    cover: Cover
    """Of the test image."""

    @classmethod
    def of(cls, fit: FittedMethod, *rest: Any) -> "Contest":
        return cls(fit.method, fit.gallery, lambda: fit, *rest)

    @property
    def pair(self) -> tuple[float, float]:
        """A's score and B's."""
        return float(self.scores[self.indices[0]]), float(self.scores[self.indices[1]])

    @cached_property
    def parts(self) -> "tuple[Contest, ...]":
        """For a blend, the contest under each of its methods, between its best images of the two people."""
        if not (self.method.parts and isinstance(model := self.fitted().model, BlendModel)):
            return ()
        parts = []
        for number, fit in enumerate(map(FittedMethod, model.methods, model.galleries, model.models)):
            scores = fit.scores(test := self.sample.part(number))
            a, b = model.best_images(number, scores)[list(self.indices)].tolist()
            parts.append(Contest.of(fit, test, (a, b), scores, self.cover))
        return tuple(parts)

    def _evidence(self, a: float, b: float, raw: Floats) -> Evidence:
        first, second = (self.gallery.faces[index] for index in self.indices)
        hidden = self.cover.mask_in(self.sample)
        return Evidence(
            people=(first.person, second.person),
            gap=self.method.gap(a, b),
            unit=max(abs(a), abs(b)) or 1.0,
            raw=raw,
            sample=self.sample,
            cover=CoveredPart(self.cover.name, hidden) if hidden.any() else None,
            border=invented_border(self.sample.template.size, (self.sample, first, second)),
        )

    def from_explanations(self, a: Explanation, b: Explanation) -> Evidence | None:
        """The exact evidence, if the method can split the gap between these two."""
        with blaming(self.method):
            if not math.isfinite(a.score - b.score) or (raw := self.method.evidence(a, b)) is None:
                return None
            found = self._evidence(a.score, b.score, np.asarray(raw, float))
            if found.raw.ndim != 2 or not abs(found.raw.sum() - found.gap) <= 1e-4 * found.unit:
                raise ValueError("`evidence` must return a map that sums to the gap between the two scores")
            return found

    def exact(self) -> Evidence | None:
        if parts := self.parts:
            found = [evidence for part in parts if (evidence := part.exact())]
            return self._summed(parts, found) if len(found) == len(parts) else None
        a, b = (self.fitted().explain(self.sample, index) for index in self.indices)
        return self.from_explanations(a, b) if a and b else None

    def estimated(self, patches: int = SHARP) -> Evidence:
        """The evidence from 3 × patches² scores. Of a blend, only the methods that need it are estimated."""
        if parts := self.parts:
            return self._summed(parts, [part.exact() or part.estimated(patches) for part in parts])
        fit, (a, b) = self.fitted(), self.indices
        by_blur = patch_gains(fit, self.sample, None, patches)
        # A patch costs a candidate what they would gain if their own pixels were there.
        cost_a, cost_b = (patch_gains(fit, self.sample, own, patches)[..., own].clip(0) for own in (a, b))
        leads = (by_blur[..., b] - by_blur[..., a]) + (cost_b - cost_a)
        raw = estimate(leads, self.method.gap(*self.pair), self.sample.template.size, self.sample.seen)
        return replace(self._evidence(*self.pair, raw), exact=False, final=patches >= SHARP)

    def _summed(self, parts: "tuple[Contest, ...]", found: list[Evidence]) -> Evidence:
        """A blend's evidence: each method's, divided by the spread by which its scores were standardised."""
        unit, shares = max(map(abs, self.pair)) or 1.0, []
        for part, own in zip(parts, found, strict=True):
            spread = spread_of(part.scores)
            shares.append((part.method, replace(own, gap=own.gap / spread, raw=own.raw / spread, unit=unit)))
        raw = np.sum([_laid_on(self.sample, share) for _, share in shares], axis=0)
        return replace(
            self._evidence(*self.pair, raw),
            exact=all(each.exact for each in found),
            final=all(each.final for each in found),
            parts=tuple(shares),
        )


def _carried(points: Floats, source: Sample, target: Sample) -> Floats:
    """Where (k, 2) points of one crop lie in another crop of the same photo."""
    start, end = source.warp or source.alignment, target.warp or target.alignment
    (left, right), (home, other) = (np.array(each.eyes) @ (1, 1j) for each in (start, end))
    places = home + (start.to_image(points) @ (1, 1j) - left) * (other - home) / (right - left)
    return end.to_crop(np.column_stack([places.real, places.imag]))


@serial_opencv
def _laid_on(sample: Sample, evidence: Evidence) -> Floats:
    """An evidence map on another crop of its photo. What falls outside is spread evenly, to keep the sum."""
    (height, width), (rows, columns) = sample.template.size, evidence.sample.template.size
    density = cv2.resize(evidence.values, (columns, rows)) * (evidence.values.size / (rows * columns))
    if evidence.sample.template != replace(sample.template, parts=()):
        steps = (np.arange(_GRID) + 0.5) / _GRID
        grid = np.stack(np.meshgrid(steps * width - 0.5, steps * height - 0.5), axis=2)
        places = _carried(grid.reshape(-1, 2), sample, evidence.sample).reshape(grid.shape)
        # The area, in the other crop, of one pixel of this one.
        area = cv2.contourArea(cv2.convexHull(places.reshape(-1, 2).astype(np.float32)))
        area /= height * width * (1 - 1 / _GRID) ** 2
        x, y = np.moveaxis(cv2.resize(places.astype(np.float32), (width, height)), 2, 0)
        density = area * cv2.remap(density, x, y, cv2.INTER_LINEAR)
        density = np.asarray(cv2.GaussianBlur(density, (0, 0), _FEATHER * width), float)
    seen = np.ones((height, width)) if sample.seen is None else sample.seen
    return np.asarray(seen * (density + (evidence.gap - (seen * density).sum()) / max(seen.sum(), 1)))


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

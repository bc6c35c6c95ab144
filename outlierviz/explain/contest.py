"""The evidence between two gallery images, by any fitted method: exact, estimated, or summed over a blend."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from outlierviz.core.types import Floats
from outlierviz.data.covers import Cover
from outlierviz.explain.evidence import CoveredPart, Evidence
from outlierviz.explain.pixel_evidence_by_blurring import SHARP, estimate, patch_scores
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.samples import Gallery, Sample, invented_border
from outlierviz.methods.base import Method
from outlierviz.methods.blend.model import BlendModel, spread_of
from outlierviz.methods.fitted import FittedMethod, blaming
from outlierviz.methods.panels import Explanation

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
        """The evidence from patches² scores. Of a blend, only the methods that need it are estimated."""
        if parts := self.parts:
            return self._summed(parts, [part.exact() or part.estimated(patches) for part in parts])
        (a, b), method = self.indices, self.method
        scores = patch_scores(self.fitted(), self.sample, patches)
        with np.errstate(invalid="ignore"):
            gaps = method.gap(scores[:, a], scores[:, b])
            raw = estimate(gaps, method.gap(*self.pair), self.sample.template.size, self.sample.seen)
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

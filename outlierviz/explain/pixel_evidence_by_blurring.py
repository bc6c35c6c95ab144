"""An evidence map for any method, from its scores alone: blur one patch at a time, and watch the gap."""

from functools import lru_cache

import cv2
import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Mask, Size
from outlierviz.imaging.alignment import TwoEyes
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.samples import Sample
from outlierviz.methods.fitted import FittedMethod

COARSE, SHARP = 4, 8
"""Patches along each side of the crop: for a first estimate, and for the final one."""
BLUR = 0.1
"""The σ of the blur that takes the detail out of a patch, as a share of the crop's shorter side."""


@lru_cache(maxsize=8)
def _profiles(length: int, count: int) -> Floats:
    """(count, length): each patch's weight along one axis. They overlap softly, and add up to 1."""
    places = (np.arange(length) + 0.5) * count / length - 0.5
    distances = abs(places.clip(0, count - 1) - np.arange(count)[:, None])
    return np.asarray(np.cos(np.pi / 2 * distances.clip(0, 1)) ** 2, np.float32)


def blurred(sample: Sample) -> Floats:
    """The crop without its detail."""
    with serial_opencv:
        sigma = BLUR * min(sample.template.size)
        return np.asarray(cv2.GaussianBlur(sample.crop, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def blended(sample: Sample, other: Floats, weights: Floats, key: object) -> Sample:
    """The sample, with its crop turned into `other` by (H, W) weights from 0 to 1. `key` names the change."""
    weights = weights if sample.seen is None else weights * sample.seen
    weights = weights if other.ndim == 2 else weights[..., None]
    crop = np.asarray(sample.crop + weights * (other - sample.crop), np.float32)
    return Sample((sample.key, key), crop, TwoEyes(sample.template.eyes, sample.template), seen=sample.seen)


@cached(results=8)
def patch_scores(fit: FittedMethod, sample: Sample, count: int) -> Floats:
    """(1 + count², gallery images): the scores as they are, then with each patch blurred.

    They serve every pair of candidates.
    """
    down, across = (_profiles(side, count) for side in sample.template.size)
    smooth = blurred(sample)

    def scores(number: int) -> Floats:
        row, column = divmod(number - 1, count)
        # A patch is blurred fully out to where it meets its neighbours.
        weights = (2 * np.outer(down[row], across[column])).clip(0, 1) * (number > 0)
        return fit.scores(blended(sample, smooth, weights, ("patch", count, number)))

    return np.array(thread_map(scores, range(1 + count**2)))


def estimate(gaps: Floats, gap: float, size: Size, seen: Mask | None = None) -> Floats:
    """The (H, W) map, from one pair's gap at each row of `patch_scores`.

    What blurring a patch takes from the gap is that patch's evidence. These losses need not add up to the
    gap, so those for A are scaled by one factor and those for B by its inverse, which changes no sign.
    """
    count = round((len(gaps) - 1) ** 0.5)
    losses = np.nan_to_num(gaps[0] - gaps[1:], posinf=0, neginf=0).reshape(count, count)
    down, across = (_profiles(side, count) for side in size)
    shown = np.ones(size) if seen is None else seen
    areas = np.einsum("ry,yc->rc", down, np.einsum("yx,cx->yc", shown, across))
    losses[areas < 1e-6] = 0
    gain, loss = losses.clip(0).sum(), -losses.clip(max=0).sum()
    if gain and loss:
        factor = (gap + np.sqrt(gap**2 + 4 * gain * loss)) / (2 * gain)
        losses = np.where(losses > 0, losses * factor, losses / factor)
    elif gap * (gain - loss) > 0:
        losses *= gap / (gain - loss)
    densities = losses / np.maximum(areas, 1e-6)
    return np.asarray(shown * np.einsum("ry,rx->yx", down, np.einsum("rc,cx->rx", densities, across)))

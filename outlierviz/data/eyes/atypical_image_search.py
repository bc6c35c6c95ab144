"""Finding the few images of a large set that look unlike the rest, which a sample could miss."""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from statistics import median

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.core.user_cache_folder import keep_named, recall_named
from outlierviz.data.dataset import Entry
from outlierviz.imaging.geometry import shrink

GLANCED = 200
"""Images that are glanced at. Of more, those whose files have the most unusual lengths are."""
ODDEST = 4
"""Each of these costs a search for faces."""

_LARGEST = 2**17
"""In pixels. A larger image is slow to decode, and seldom all face."""
_SKETCH = (24, 16)
"""Enough rows to show the eyes, the nose and the mouth as bands."""
_GOLDEN_RATIO = 0.618034


def spread(entries: Sequence[Entry], count: int) -> list[Entry]:
    """About this many entries, in golden-ratio steps so that no regular order of conditions is missed."""
    indices = {int(len(entries) * (step * _GOLDEN_RATIO % 1)) for step in range(count)}
    return [entries[index] for index in sorted(indices)]


def _sketch(entry: Entry) -> Floats:
    """A unit vector of where the picture grows lighter or darker downwards, which light hardly changes."""
    grey = np.ones(_SKETCH, np.float32)
    with suppress(UserError):
        grey = shrink(entry.pixels.read(1).pixels, _SKETCH)
    slopes = np.diff(np.log(grey + 0.03), axis=0).ravel()
    slopes = np.tanh(slopes / (abs(slopes).mean() + 1e-6))
    return np.asarray(slopes / max(math.sqrt(np.square(slopes).sum()), 1e-6))


def _least_alike(entries: Sequence[Entry]) -> list[int]:
    lengths = [entry.stamp[0] for entry in entries]
    usual = median(lengths)
    # Files of one length come in golden-ratio steps.
    order = sorted(range(len(entries)), key=lambda at: (-abs(lengths[at] - usual), at * _GOLDEN_RATIO % 1))
    chosen = order[:GLANCED]
    sketches = np.array(thread_map(_sketch, [entries[at] for at in chosen]))
    likeness = np.einsum("ik,jk->ij", sketches, sketches)
    nearest = np.where(likeness > 0.999, 0, likeness).max(axis=1)  # Neither itself nor a copy counts.
    return [chosen[at] for at in np.argsort(nearest)[:ODDEST].tolist()]


def odd_pictures(entries: Sequence[Entry]) -> list[Entry]:
    """The small images that look least like any other. The choice is kept until a file changes."""
    small = [entry for entry in entries if math.prod(entry.size) <= _LARGEST]
    if not small:
        return []
    name = hashlib.sha256(ascii([(entry.name, entry.stamp) for entry in small]).encode()).hexdigest()
    on_file = not any(entry.array for entry in small)  # Nothing is kept of an image that is only in memory.
    with suppress(ValueError, TypeError, IndexError):
        return [small[at] for at in json.loads(recall_named("eye-checks", name) if on_file else "")]
    places = _least_alike(small)
    if on_file:
        keep_named("eye-checks", name, json.dumps(places).encode())
    return [small[at] for at in places]

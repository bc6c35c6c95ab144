"""Finding test images that are copies of another picture: in another format, saved again, or resized.

Cheap clues pick the candidates, and a close look at the face decides. Two shots of one sitting can agree
in their thumbnails, but not in the detail of the face.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.threads import current, task, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.dataset import NOMINAL, Entry
from outlierviz.data.discovery.public_sets import recognise
from outlierviz.data.duplicate_signatures import SIDE, has_thumbnail, thumbnail
from outlierviz.data.file_scanning import current_digest, glimpse
from outlierviz.data.image_sources import PixelSource

_FACE = 32
"""The side, in pixels, at which faces are compared."""
_THUMBNAIL_GAP, _FACE_GAP = 0.08, 0.07
"""The largest differences between copies, as shares of the pictures' contrast."""
_EYE_GAP = 0.2
"""How far apart the eyes of two copies can be, in eye distances."""
_BLOCK = 512

_Box = tuple[float, float, float, float]
_WHOLE = (0.0, 0.0, 1.0, 1.0)


def _view(source: PixelSource, size: tuple[int, int], box: _Box, side: int) -> Floats | None:
    """A part of a picture, given in fractions of its sides, as a small square. None if it cannot be read."""
    reduction = 1
    while min(size[1] * (box[2] - box[0]), size[0] * (box[3] - box[1])) >= 32 * side * reduction:
        reduction *= 2
    with suppress(UserError):
        pixels = Image.fromarray(np.asarray(source.read(reduction).pixels, np.float32))
        left, top, right, bottom = np.multiply(box, 2 * pixels.size).tolist()
        small = pixels.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom))
        return np.asarray(small).ravel()
    return None


def _thumbnails(entries: Sequence[Entry], wanted: Sequence[int]) -> dict[int, Floats]:
    """The thumbnails of those wanted images that can be read. Only what no batch has seen is decoded."""

    def one(at: int) -> Floats | None:
        return thumbnail(entries[at].pixels, entries[at].size)

    with task(jobs=1 if all(has_thumbnail(entries[at].pixels) for at in wanted) else current().jobs):
        views = thread_map(one, wanted)
    return {at: view for at, view in zip(wanted, views, strict=True) if view is not None}


def _shows_the_same(one: Entry, other: Entry) -> bool:
    """Whether two pictures agree in the detail around the first one's eyes."""
    box = _WHOLE
    if one.eyes:
        (x, y), reach = np.mean(one.eyes, axis=0), 1.4 * math.dist(*one.eyes)
        corners = np.array([x - reach, y - reach, x + reach, y + reach]) / (2 * one.size[::-1])
        left, top, right, bottom = corners.clip(0, 1).tolist()
        box = left, top, right, bottom
    across = min(each.size[1] for each in (one, other)) * (box[2] - box[0])
    side = max(SIDE, min(_FACE, int(across / 3)))
    first, second = (_view(each.pixels, each.size, box, side) for each in (one, other))
    if first is None or second is None:
        return False
    return bool(np.sqrt(np.mean((first - second) ** 2)) < _FACE_GAP * max(first.std(), second.std()))


def _close_pairs(points: Floats, gaps: Floats) -> Iterator[tuple[int, int]]:
    """The pairs of rows that are within the first one's gap. Sorting by one coordinate spares most sums."""
    order = np.argsort(points[:, 0])
    points, gaps = points[order].astype(float), gaps[order]
    squares = (points**2).sum(axis=1)
    for start in range(0, len(points), _BLOCK):
        rows = slice(start, start + _BLOCK)
        end = int(np.searchsorted(points[:, 0], (points[rows, 0] + gaps[rows]).max(), "right"))
        distances = squares[rows, None] + squares[start:end] - 2 * points[rows] @ points[start:end].T
        first, second = np.nonzero(np.triu(distances < gaps[rows, None] ** 2, 1))
        yield from zip(order[start + first].tolist(), order[start + second].tolist(), strict=True)


def _worth_decoding(entries: Sequence[Entry], enrolled: int) -> list[int]:
    """The images that may have a copy, judging only by what is known without reading them.

    The first `enrolled` are the gallery, within which copies do not matter.
    """
    # Two files with different names from a public set are different shots.
    shots = Counter(entry.path.stem.casefold() if recognise(entry.path.name) else "" for entry in entries)
    wanted = [at for at, e in enumerate(entries) if shots[""] or shots[e.path.stem.casefold()] > 1]
    # Large photos are slow to decode, and a copy has its eyes at the same place in the frame.
    large = {at for at in wanted if math.prod(entries[at].size) > 2**20}
    located = [at for at in wanted if entries[at].eyes and entries[at].source != NOMINAL]
    if not (large and located) or len(located) > 4 * _BLOCK:
        return wanted
    eyes = np.array([np.divide(entries[at].eyes or (), entries[at].size[::-1]).ravel() for at in located])
    gaps = _EYE_GAP * np.hypot(eyes[:, 0] - eyes[:, 2], eyes[:, 1] - eyes[:, 3])
    pairs = (pair for pair in _close_pairs(eyes, gaps) if located[max(pair)] >= enrolled)
    alone = (large & set(located)) - {located[row] for pair in pairs for row in pair}
    return [at for at in wanted if at not in alone]


def _same_bytes(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """The pairs of identical files. Only files that agree in their length and their middle are read whole."""
    clues: tuple[Callable[[Entry], object], ...] = (
        lambda entry: entry.stamp[0],
        lambda entry: glimpse(entry.path),
        lambda entry: current_digest(entry.path) or entry.name,
    )
    groups = [[at for at, entry in enumerate(entries) if not entry.array]]
    for clue in clues:
        alike = defaultdict(list)
        for number, group in enumerate(groups):
            for at in group:
                alike[number, clue(entries[at])].append(at)
        groups = [group for group in alike.values() if group[1:]]
    return ((group[0], at) for group in groups for at in group[1:])


def _candidates(thumbnails: dict[int, Floats]) -> dict[int, list[int]]:
    """For each image, the few earlier ones whose thumbnails are nearest, if any are near."""
    if not thumbnails:
        return {}
    indices, points = list(thumbnails), np.array(list(thumbnails.values()))
    # Brightness and contrast do not count.
    points = (points - points.mean(axis=1, keepdims=True)) / (SIDE * points.std(axis=1, keepdims=True) + 1e-9)
    near: defaultdict[int, list[int]] = defaultdict(list)
    for pair in _close_pairs(points, np.full(len(points), _THUMBNAIL_GAP)):
        near[max(pair)].append(min(pair))
    nearest = {}
    for row, earlier in near.items():
        order = np.argsort(np.linalg.norm(points[earlier] - points[row], axis=1), kind="stable")
        nearest[indices[row]] = [indices[earlier[at]] for at in order[:3]]
    return nearest


def find_copies(gallery: Sequence[Entry], probes: Sequence[Entry]) -> tuple[tuple[Entry, Entry], ...]:
    """Each test image that repeats a gallery image or an earlier test image, as (that image, the copy)."""
    gallery, probes = ([each for each in side if not each.problem] for side in (gallery, probes))
    entries = [*gallery, *probes]
    originals = {copy: original for original, copy in _same_bytes(entries)}
    wanted = [at for at in _worth_decoding(entries, len(gallery)) if at not in originals]
    for copy, candidates in _candidates(_thumbnails(entries, wanted)).items():
        if copy >= len(gallery):
            for original in (at for at in candidates if _shows_the_same(entries[at], entries[copy])):
                originals[copy] = original
                break
    copies = sorted(copy for copy in originals if copy >= len(gallery))
    return tuple((entries[originals[copy]], entries[copy]) for copy in copies)

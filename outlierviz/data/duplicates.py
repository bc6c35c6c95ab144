"""Finding copies of a picture: in another format, saved again, resized or mirrored.

Copies are found by tiny views of whole pictures. One is made whenever a batch decodes an image, so that the
search for copies need not decode it again.

Cheap clues pick the candidates, and a close look at the face decides. Two shots of one sitting can agree
in their thumbnails, but not in the detail of the face.
"""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Size
from outlierviz.data.dataset import NOMINAL, Entry
from outlierviz.data.files import current_digest, glimpse
from outlierviz.data.images import PixelSource, luma
from outlierviz.data.public_sets import recognise

SIDE = 8
"""So coarse that resizing and compression hardly show."""
_MOST = 2**16
"""Thumbnails that are kept, which take about 30 MB."""

_kept: dict[object, Floats] = {}
_lock = threading.Lock()


def _shrunk_rows(pixels: Floats) -> Floats:
    """SIDE rows, by a triangular filter. `@` would wake the threads of BLAS."""
    return np.asarray(np.einsum("sr,r...->s...", _weights(len(pixels)), pixels))


@lru_cache(maxsize=64)
def _weights(rows: int) -> Floats:
    places = (np.arange(rows) + 0.5) * SIDE / rows - 0.5
    weights = np.maximum(1 - abs(places - np.arange(SIDE)[:, None]) / max(1, SIDE / rows), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def note_thumbnail(source: PixelSource, pixels: Floats) -> Floats:
    """Make and keep the thumbnail of a picture that has just been decoded, in grey or in colour."""
    if (view := _kept.get(source.key)) is not None:
        return view
    view = _shrunk_rows(luma(_shrunk_rows(pixels)).T).T.ravel()
    with _lock:
        if len(_kept) >= _MOST:
            _kept.clear()
        _kept[source.key] = view
    return view


def thumbnail(source: PixelSource, size: Size) -> Floats | None:
    """The whole picture as SIDE × SIDE grey values in a row. None if it cannot be read."""
    if (view := _kept.get(source.key)) is not None:
        return view
    reduction = 1
    while min(size) >= 32 * SIDE * reduction:
        reduction *= 2
    with suppress(UserError):
        return note_thumbnail(source, source.read(reduction).pixels)
    return None


_FACE = 32
"""The side, in pixels, at which faces are compared."""
_THUMBNAIL_GAP, _FACE_GAP = 0.08, 0.07
"""The largest differences between copies, as shares of the pictures' contrast."""
_EYE_GAP = 0.2
"""How far apart the eyes of two copies can be, in eye distances."""
_CANDIDATES = 3
"""Earlier images at which a close look is taken, for each image."""

_Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of a picture's sides."""


def _view(entry: Entry, box: _Box, side: int) -> Floats:
    """A part of a picture as a small square. Raises UserError if it cannot be read."""
    extent = min(entry.size[1] * (box[2] - box[0]), entry.size[0] * (box[3] - box[1]))
    reduction = 1
    while extent >= 32 * side * reduction:  # So fine that the decoder's own shrinking does not show.
        reduction *= 2
    pixels = Image.fromarray(np.asarray(entry.pixels.read(reduction).pixels, np.float32))
    left, top, right, bottom = np.multiply(box, 2 * pixels.size).tolist()
    return np.asarray(pixels.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom)))


def _face_box(entry: Entry) -> _Box:
    if not entry.eyes:
        return 0, 0, 1, 1
    x, y = np.mean(entry.eyes, axis=0)
    reach = 1.4 * math.dist(*entry.eyes)  # As far as the mouth.
    corners = np.array([x - reach, y - reach, x + reach, y + reach]) / (2 * entry.size[::-1])
    left, top, right, bottom = corners.clip(0, 1).tolist()
    return left, top, right, bottom


def _shows_the_same(one: Entry, other: Entry) -> bool:
    """Whether two pictures agree in the detail around the first one's eyes, directly or in a mirror."""
    left, top, right, bottom = box = _face_box(one)
    across = min(one.size[1], other.size[1]) * (right - left)
    side = max(SIDE, min(_FACE, int(across / 3)))  # Three pixels to one, so that resizing does not show.
    try:
        first = _view(one, box, side)
        views = _view(other, box, side), _view(other, (1 - right, top, 1 - left, bottom), side)[:, ::-1]
    except UserError:
        return False
    return any(
        np.sqrt(np.mean((first - view) ** 2)) < _FACE_GAP * max(first.std(), view.std()) for view in views
    )


def _neighbours(points: Floats, gaps: Floats | float) -> list[list[int]]:
    """For each row, the rows that lie within its gap, itself among them."""
    from scipy.spatial import KDTree

    return list(KDTree(points).query_ball_point(points, gaps))


def _worth_decoding(entries: Sequence[Entry]) -> list[int]:
    """The images that may have a copy, judging only by what is known without reading them."""
    # Two files with different names from a public set are different shots.
    shots = Counter(entry.path.stem.casefold() if recognise(entry.path.name) else "" for entry in entries)
    wanted = [at for at, entry in enumerate(entries) if shots[""] or shots[entry.path.stem.casefold()] > 1]
    # Large photos are slow to decode, and a copy has its eyes at the same place, or at its mirror image.
    large = {at for at in wanted if math.prod(entries[at].size) > 2**20}
    located = [at for at in wanted if entries[at].eyes and entries[at].source != NOMINAL]
    if not (large and located):
        return wanted
    eyes = np.array([np.divide(entries[at].eyes or (), entries[at].size[::-1]) for at in located])
    middles, spans = eyes.mean(axis=1), abs(eyes[:, 1] - eyes[:, 0])
    places = np.column_stack([abs(middles[:, 0] - 0.5), middles[:, 1], spans])
    near = _neighbours(places, _EYE_GAP * np.linalg.norm(spans, axis=1))
    alone = {at for at, rows in zip(located, near, strict=True) if len(rows) == 1} & large
    return [at for at in wanted if at not in alone]


def identical_files(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """The indices of a file and of a later one with the same bytes.

    Only files that agree in their length and their middle are read whole.
    """
    clues: tuple[Callable[[Entry], object], ...] = (
        lambda entry: entry.stamp[0],
        lambda entry: glimpse(entry.path),
        lambda entry: current_digest(entry.path) or entry.name,
    )
    groups = [[at for at, entry in enumerate(entries) if not (entry.array or entry.problem)]]
    for clue in clues:
        alike = defaultdict(list)
        for number, group in enumerate(groups):
            for at in group:
                alike[number, clue(entries[at])].append(at)
        groups = [group for group in alike.values() if len(group) > 1]
    return ((group[0], at) for group in groups for at in group[1:])


def _candidates(entries: Sequence[Entry], wanted: Sequence[int]) -> dict[int, list[int]]:
    """For each wanted image, the few earlier ones whose thumbnails are nearest, if any are near."""
    views = thread_map(lambda at: thumbnail(entries[at].pixels, entries[at].size), wanted)
    thumbnails = {at: view for at, view in zip(wanted, views, strict=True) if view is not None}
    if not thumbnails:
        return {}
    indices, direct = list(thumbnails), np.array(list(thumbnails.values()))
    # Brightness and contrast do not count.
    direct = (direct - direct.mean(axis=1, keepdims=True)) / (SIDE * direct.std(axis=1, keepdims=True) + 1e-9)
    mirrored = direct.reshape(-1, SIDE, SIDE)[:, :, ::-1].reshape(direct.shape)
    points = np.vstack([direct, mirrored])
    candidates = {}
    for row, near in enumerate(_neighbours(points, _THUMBNAIL_GAP)[: len(direct)]):
        earlier = [other for other in near if other % len(direct) < row]
        nearest = np.argsort(np.linalg.norm(points[earlier] - points[row], axis=1), kind="stable")
        candidates[indices[row]] = [indices[earlier[at] % len(direct)] for at in nearest[:_CANDIDATES]]
    return candidates


def find_copies(gallery: Sequence[Entry], probes: Sequence[Entry]) -> tuple[tuple[Entry, Entry], ...]:
    """Each image that repeats an earlier one, as (that image, the copy). The gallery comes first.

    A copy within the gallery matters only if the two are under different names.
    """
    gallery = [entry for entry in gallery if not entry.problem]
    entries = [*gallery, *(entry for entry in probes if not entry.problem)]

    def matters(original: int, copy: int) -> bool:
        return copy >= len(gallery) or entries[original].person != entries[copy].person

    originals = {copy: original for original, copy in identical_files(entries)}
    wanted = [at for at in _worth_decoding(entries) if at not in originals]
    for copy, candidates in _candidates(entries, wanted).items():
        for original in candidates:
            if matters(original, copy) and _shows_the_same(entries[original], entries[copy]):
                originals[copy] = original
                break
    pairs = [(originals[copy], copy) for copy in sorted(originals)]
    return tuple((entries[original], entries[copy]) for original, copy in pairs if matters(original, copy))

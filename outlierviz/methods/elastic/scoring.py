"""The elastic method fitted to a gallery: from the tiles' costs to a score, and where each tile landed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers, Mask, Size
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.samples import Face, Gallery, Sample
from outlierviz.methods.elastic.kernels import CELL, LANES
from outlierviz.methods.elastic.parameters import ElasticParameters
from outlierviz.methods.elastic.tiles import (
    blank_words,
    cell_words,
    features,
    mirrored,
    place_tiles,
    resized,
    span_of,
    working_size,
)

MIRROR = 1.03
"""The factor on a mirrored match, which must be clearly the better one to count."""
FEWEST = 8
"""A smaller gallery is made up to this many people with strangers whose tiles all have the `TYPICAL` cost."""
TYPICAL = 1.11
"""The mean cost of a tile between different people, at the default parameters."""
LEAST_SEEN = 0.6
"""A tile takes part if both images show at least this share of it."""

_BLOCK = 32  # Images between checkpoints: a few milliseconds.


@cached(results=4, megabytes=32)
def gallery_words(gallery: Gallery) -> Integers:
    words = blank_words(len(gallery), working_size(gallery.size))

    def lay_out(block: slice) -> None:
        part = cell_words([features(resized(face.crop)) for face in gallery.faces[block]])
        words[block.start // LANES :][: len(part)] = part

    thread_map(lay_out, blocks(len(gallery), most=_BLOCK, multiple=LANES))
    return words


@cached(results=4)
def _weights(gallery: Gallery) -> Floats:
    """Each image's part in a mean in which every person counts the same, those made up included."""
    people = max(len(gallery.people), FEWEST)
    return np.array([1 / (people * len(gallery.people[face.person])) for face in gallery.faces], np.float32)


@cached(results=8)
def both_ways(sample: Sample) -> tuple[Integers, ...]:
    """The features of the sample, and of its mirror image unless the view is turned to one side."""
    image = features(resized(sample.crop))
    return (image,) if sample.template.turn else (image, mirrored(image))


def seen_tiles(seen: Mask, span: int) -> Mask:
    """(rows, columns): which tiles are seen, given the seen pixels of a crop."""
    height, width = working_size((seen.shape[0], seen.shape[1]))
    cells = shrink(seen.astype(np.float32), (height // CELL, width // CELL))
    return np.asarray(sliding_window_view(cells, (span, span)).mean(axis=(2, 3)) >= LEAST_SEEN)


@cached(results=4)
def _gallery_tiles(gallery: Gallery, span: int) -> Mask:
    return np.array([seen_tiles(face.seen, span) for face in gallery.faces if face.seen is not None])


def shared_tiles(gallery: Mask, sample: Sample, span: int) -> Mask:
    """(ways, n, rows, columns): which of n images' seen tiles the sample shows too, as is and mirrored."""
    in_test = np.ones(gallery.shape[1:], bool) if sample.seen is None else seen_tiles(sample.seen, span)
    ways = np.stack([in_test, in_test[:, ::-1]])[: len(both_ways(sample))]
    return np.asarray(ways[:, None] & gallery)


def ratios_to(usual: Floats, costs: Floats, shared: Mask | None) -> Floats:
    """(ways, n, tiles): the costs over the usual ones in the same place. An unseen tile's is infinite."""
    ratios = costs / usual[:, None]
    ratios[1:] *= MIRROR
    if shared is not None:
        ratios[~shared] = np.inf
    return ratios.reshape(*costs.shape[:2], -1)


def among_seen(counts: Integers | int, ratios: Floats) -> Integers:
    """So many of all the tiles, as the same share of those that are seen. The last axis is for the counts."""
    seen = np.isfinite(ratios).mean(axis=-1, keepdims=True)
    return np.asarray(np.maximum(np.rint(counts * seen), 1), int)


def running_means(ratios: Floats) -> Floats:
    """Along the last axis, the mean of the lowest one, the lowest two, and so on."""
    return np.asarray(np.sort(ratios).cumsum(axis=-1) / np.arange(1, ratios.shape[-1] + 1, dtype=np.float32))


def kept_count(keep: float, tiles: int) -> int:
    return max(1, round(keep * tiles))


@dataclass(frozen=True, eq=False)
class TileScores:
    usual: Floats
    """(ways, rows, columns): each tile's mean cost over the people, against the test image and its mirror."""
    scores: Floats
    """(tiles, n): row k has the scores with k + 1 tiles kept, or that share of the seen ones."""

    def keeping(self, share: float) -> Floats:
        """(n,): the scores with this share of the tiles kept."""
        return np.array(self.scores[kept_count(share, len(self.scores)) - 1], float)


@cached(results=8)
def _tile_scores(gallery: Gallery, sample: Sample, span: int, radius: int) -> TileScores:
    costs, _ = place_tiles(gallery_words(gallery), len(gallery), both_ways(sample), span, radius)
    # The share of the mean that falls to the strangers who make up a small gallery.
    made_up = max(0.0, 1 - len(gallery.people) / FEWEST)
    if not gallery.masked:
        usual = np.einsum("n,mnyx->myx", _weights(gallery), costs) + made_up * TYPICAL
        return TileScores(usual, running_means(ratios_to(usual, costs, None)).min(axis=0).T)
    shared = shared_tiles(_gallery_tiles(gallery, span), sample, span)
    weights = shared * _weights(gallery)[:, None, None]
    made_up += 1e-6  # So that a tile which nobody shows has the typical cost too.
    usual = ((weights * costs).sum(axis=1) + made_up * TYPICAL) / (weights.sum(axis=1) + made_up)
    ratios = ratios_to(usual, costs, shared)
    counts = among_seen(np.arange(1, ratios.shape[-1] + 1), ratios)
    return TileScores(usual, np.take_along_axis(running_means(ratios), counts - 1, axis=-1).min(axis=0).T)


@dataclass(frozen=True, eq=False)
class ElasticScorer:
    method: ElasticParameters
    gallery: Gallery
    words: Integers
    """Held so that the cache finds them for as long as the model lives."""

    @property
    def notes(self) -> tuple[str, ...]:
        if len(self.gallery.people) >= FEWEST:
            return ()
        return (
            f"Tiles are judged against other people's, and the gallery has fewer than {FEWEST}: "
            "a typical stranger's cost stands in for the rest.",
        )

    def tile_scores(self, sample: Sample) -> TileScores:
        return _tile_scores(self.gallery, sample, span_of(self.method.tile), self.method.radius)

    def scores(self, sample: Sample) -> Floats:
        return self.tile_scores(sample).keeping(self.method.keep)

    def scores_over(self, sample: Sample, values: Sequence[float]) -> Floats:
        tile_scores = self.tile_scores(sample)
        return np.array([tile_scores.keeping(share) for share in values])


_ARROW_SPACING = 3  # In cells.


@dataclass(frozen=True, eq=False)
class TileMatch:
    """One scored pair. A match with the test's mirror image is turned round: the gallery is mirrored."""

    score: float
    mirrored: bool
    grey: Floats
    """(h, w): the gallery image, as is `band`, its third feature."""
    band: Integers
    side: int
    """Of a tile, in pixels."""
    ratios: Floats
    """(rows, columns)."""
    shifts: Integers
    """(rows, columns, 2): dx, dy."""
    count: int
    """How many tiles are kept."""
    seen: Mask | None = None
    """(h, w): the test pixels that the photo shows, if not all."""

    @property
    def size(self) -> Size:
        return self.grey.shape[0], self.grey.shape[1]

    @cached_property
    def order(self) -> Integers:
        """The tiles' flat indices, best first."""
        return np.argsort(self.ratios, axis=None, kind="stable")

    @cached_property
    def homes(self) -> Integers:
        """(tiles, 2): the (x, y) of each tile's top left pixel in the gallery image, best tile first."""
        return CELL * np.stack(np.unravel_index(self.order, self.ratios.shape)[::-1], axis=1)

    @cached_property
    def moves(self) -> Integers:
        """(tiles, 2), best tile first."""
        return self.shifts.reshape(-1, 2)[self.order]

    @cached_property
    def owners(self) -> Integers:
        """(h, w): the rank of the best tile on each test pixel; the number of tiles where there is none."""
        # Each tile's rank is written at its top left corner, and a minimum filter spreads it over the tile.
        margin = self.side + int(abs(self.moves).max())
        corners = np.full(np.add(self.size, 2 * margin), self.ratios.size, np.uint16)
        x, y = (self.homes + self.moves + margin).T
        np.minimum.at(corners, (y, x), np.arange(self.ratios.size, dtype=np.uint16))
        spread = cv2.erode(corners, np.ones((self.side, self.side), np.uint8), anchor=(self.side - 1,) * 2)
        return np.asarray(spread[margin:-margin, margin:-margin], np.intp)

    @property
    def outliers(self) -> Mask:
        """The seen test pixels under no kept tile, which have no part in the score."""
        dropped = self.owners >= self.count
        return dropped if self.seen is None else dropped & self.seen

    @cached_property
    def sources(self) -> tuple[Integers, Integers]:
        """The row and column of the gallery pixel on each test pixel. Where no tile lies, nothing moves."""
        dx, dy = np.vstack([self.moves, (0, 0)]).T
        rows, columns = np.indices(self.size)
        return rows - dy[self.owners], columns - dx[self.owners]

    @property
    def arrows(self) -> Floats:
        """(n, 4): the centre and the shift of the best tile in each small group, unless it stayed put."""
        groups = self.homes // (CELL * _ARROW_SPACING) @ (1, self.ratios.size)  # One number for each group.
        best = np.unique(groups, return_index=True)[1]  # The tiles are in order, so a group's first is best.
        best = best[self.moves[best].any(axis=1)]
        return np.hstack([self.homes[best] + (self.side - 1) / 2, self.moves[best]])

    @property
    def evidence(self) -> Floats:
        """(h, w), with the mean 1 − score: each kept tile's 1 − ratio, spread over its seen pixels."""
        height, width = self.size
        x, y = (self.homes + self.moves)[: self.count].T[..., None, None]
        down, across = np.indices((self.side, self.side))
        pixels = (y + down).clip(0, height - 1) * width + (x + across).clip(0, width - 1)
        gains = 1 - self.ratios.ravel()[self.order[: self.count], None, None]
        shares = np.ones(pixels.shape)
        if self.seen is not None and self.seen.any():
            # A tile that has landed wholly on unseen pixels counts where it started.
            x, y = self.homes[: self.count].T[..., None, None]
            landed = self.seen.ravel()[pixels].any(axis=(1, 2), keepdims=True)
            pixels = np.where(landed, pixels, (y + down) * width + x + across)
            shares = self.seen.ravel()[pixels].astype(float)
            shares /= np.maximum(shares.mean(axis=(1, 2), keepdims=True), 1e-9)
        sums = np.bincount(pixels.ravel(), (gains * shares).ravel(), height * width).reshape(self.size)
        return np.asarray(sums * (height * width / pixels.size), float)


def match_tiles(method: ElasticParameters, sample: Sample, face: Face, usual: Floats) -> TileMatch:
    """Score one pair just as the model does, given the usual costs."""
    grey, span = resized(face.crop), span_of(method.tile)
    image = features(grey)
    costs, shifts = place_tiles(cell_words([image]), 1, both_ways(sample), span, method.radius)
    shared = None if face.seen is None else shared_tiles(seen_tiles(face.seen, span)[None], sample, span)
    ratios = ratios_to(usual, costs, shared)[:, 0]
    counts = among_seen(kept_count(method.keep, ratios.shape[1]), ratios)
    scores = np.take_along_axis(running_means(ratios), counts - 1, axis=1)[:, 0]
    way = int(scores.argmin())
    sign = -1 if way else 1  # A step of −1 along the columns mirrors an array.
    return TileMatch(
        score=float(scores[way]),
        mirrored=bool(way),
        grey=grey[:, ::sign],
        band=image[2, :, ::sign],
        side=CELL * span,
        ratios=ratios[way].reshape(costs.shape[2:])[:, ::sign],
        shifts=shifts[way, 0, :, ::sign] * np.array([sign, 1]),
        count=int(counts[way, 0]),
        seen=None if sample.seen is None else resized(sample.seen.astype(np.float32)) > 0.5,
    )

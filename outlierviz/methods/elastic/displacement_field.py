"""Where one gallery image's tiles landed on the test image, pixel by pixel."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from outlierviz.core.types import Floats, Integers, Mask, Size
from outlierviz.imaging.samples import Face, Sample
from outlierviz.methods.elastic.kernels import CELL
from outlierviz.methods.elastic.parameters import ElasticParameters
from outlierviz.methods.elastic.scoring import (
    among_seen,
    both_ways,
    kept_count,
    ratios_to,
    running_means,
    seen_tiles,
    shared_tiles,
)
from outlierviz.methods.elastic.tile_matching_features import features, resized
from outlierviz.methods.elastic.tiles import cell_words, place_tiles, span_of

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

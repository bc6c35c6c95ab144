"""The gallery as the search takes it, and as the yardstick for a tile's cost."""

from dataclasses import dataclass

import cv2
import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, spread
from outlierviz.core.types import Floats, Integers, Size
from outlierviz.imaging.sample import Gallery
from outlierviz.methods.elastic import RADIUS, TILE
from outlierviz.methods.elastic.features import features, resized, working_size
from outlierviz.methods.elastic.tiles import blank_planes, place_tiles, span_of, write_planes

FEWEST = 8
"""A gallery of fewer people is made up to this many with decoys."""
COHORT = 16
"""How many people each image is compared with, to find its handicap."""
STRENGTH = 0.75
"""The power of an image's closeness to the cohort that makes its handicap."""

_BLOCK = 32  # Images between checkpoints: a few milliseconds.


@dataclass(frozen=True, eq=False)
class Crowd:
    """The gallery's images, followed by any decoys."""

    planes: Integers
    weights: Floats
    """Each image's part in a mean over the crowd, in which every person counts the same."""
    handicaps: Floats
    """A factor on each image's costs, above 1 for those that come close to everybody."""


def _decoy(number: int, size: Size) -> Floats:
    """Smooth noise, which stands for a stranger: it shows how well a tile matches by chance."""
    noise = np.random.default_rng(number).random(size, dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(noise, (0, 0), 2))


@cached
def crowd_of(gallery: Gallery) -> Crowd:
    size, missing = working_size(gallery.size), max(0, FEWEST - len(gallery.people))
    groups = [gallery.people[person] for person in sorted(gallery.people)]
    groups += [(len(gallery) + number,) for number in range(missing)]
    planes = blank_planes(len(gallery) + missing, size)

    def described(index: int) -> Integers:
        extra = index - len(gallery)
        return features(resized(gallery.faces[index].crop) if extra < 0 else _decoy(extra, size))

    def write(block: slice) -> None:
        for index in range(block.start, block.stop):
            write_planes(described(index), planes[index])

    spread(write, blocks(len(planes), most=_BLOCK))
    weights = np.empty(len(planes), np.float32)
    for group in groups:
        weights[list(group)] = 1 / (len(group) * len(groups))

    def distances(group: tuple[int, ...]) -> Floats:
        # Always at the default tile and radius, so that no slider has to wait for this.
        costs, _ = place_tiles(planes, [described(group[0])], span_of(TILE.default), RADIUS.default)
        means = costs[0].mean(axis=(1, 2))
        means[list(group)] = np.nan
        return np.asarray(means)

    count = min(COHORT, len(groups))
    cohort = [groups[place * len(groups) // count] for place in range(count)]
    apart = np.nanmean(spread(distances, cohort), axis=0) + 1
    return Crowd(planes, weights, (apart.mean() / apart) ** STRENGTH)

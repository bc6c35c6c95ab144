"""The elastic method fitted to a gallery: from the tiles' costs to a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outlierviz.core.cache import cached
from outlierviz.core.threads import blocks, thread_map
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.imaging.geometry import shrink
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.elastic.kernels import CELL, LANES
from outlierviz.methods.elastic.parameters import ElasticParameters
from outlierviz.methods.elastic.tile_matching_features import features, mirrored, resized, working_size
from outlierviz.methods.elastic.tiles import blank_words, cell_words, place_tiles, span_of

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

"""Scoring many pairs, each both ways round and beside a cohort of the demo's people.

A method is fitted to a gallery, and a fit for each pair would be slow. So pairs go in blocks: a block's first
images are enrolled together with the cohort, and each second image is scored once against them all.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from outlierviz.core.threads import current, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.bundled_faces import demo_photos
from outlierviz.data.dataset import Entry
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Sample
from outlierviz.matching.costs import costs_of
from outlierviz.matching.gallery import GalleryPose, of_meshes
from outlierviz.matching.matcher import Matcher, Unusable, View
from outlierviz.matching.settings import MESH, Settings

BLOCK = 40
"""The most images on either side of a block."""

_LOOK_AHEAD = 20_000  # Pairs that are searched for those which a block can take for nothing.
_HELD = 256 * 2**20  # Bytes of prepared images that wait for a later block.


@dataclass(frozen=True)
class Pair:
    first: Entry
    second: Entry
    same: bool
    """Whether the list says that they show the same person."""
    fold: str


@dataclass(eq=False)
class PairCosts:
    """Each pair's cost, which is infinity where there is none."""

    plain: Floats
    """The method's own."""
    relative: Floats
    """In standard deviations from the cohort's mean."""
    unusable: dict[str, str] = field(default_factory=dict)
    """The images that gave no face, by name, each with the reason."""
    notes: dict[str, None] = field(default_factory=dict)


def _blocks(pairs: Sequence[Pair], rows: list[int]) -> Iterator[list[int]]:
    """The rows in blocks. No image is on both sides of one, since it would then be scored against itself."""
    while rows:
        block, later, firsts, seconds = [], [], set[str](), set[str]()
        for row in rows[:_LOOK_AHEAD]:
            first, second = pairs[row].first.name, pairs[row].second.name
            room = (first in firsts or len(firsts) < BLOCK) and (second in seconds or len(seconds) < BLOCK)
            if room and first not in seconds and second not in firsts:
                firsts.add(first)
                seconds.add(second)
                block.append(row)
            else:
                later.append(row)
        yield block
        rows = later + rows[_LOOK_AHEAD:]


def in_deviations(costs: Floats, cohort: Floats) -> Floats:
    """Costs in standard deviations from the mean of a cohort's, row by row; NaN if those do not differ.

    The cohort's closest face is left out, since it may be of the very person tested.
    """
    others = np.ma.masked_invalid(np.sort(cohort, axis=1)[:, 1:])
    relative = (costs - others.mean(axis=1, keepdims=True)) / others.std(axis=1, ddof=1, keepdims=True)
    return np.asarray(np.ma.filled(relative, np.nan))


def _one_way(
    couples: Sequence[tuple[Entry, Entry]], tests: dict[Entry, Sample], cohort: Matcher, view: View
) -> tuple[Floats, tuple[str, ...]]:
    """The plain and the relative cost, (2, n), of each couple's second image against its first; and notes."""
    enrolled, tested = (tuple(dict.fromkeys(side)) for side in zip(*couples, strict=True))
    fit = replace(cohort, gallery=enrolled + cohort.gallery).fit(view)
    scores = np.array(thread_map(lambda entry: fit.scores(tests[entry]), tested))
    costs = costs_of(scores, higher_wins=cohort.method.higher_wins)
    plain = costs[:, : len(enrolled)]
    both = np.stack([plain, in_deviations(plain, costs[:, len(enrolled) :])])
    rows = [tested.index(second) for _, second in couples]
    columns = [enrolled.index(first) for first, _ in couples]
    return both[:, rows, columns], fit.notes


def _score_view(
    pairs: Sequence[Pair], rows: list[int], cohort: Matcher, view: View, found: PairCosts
) -> Iterator[int]:
    """Score the rows that share a view, and yield the size of each block as it is done."""
    settings = cohort.settings
    undegraded = replace(cohort, settings=replace(settings, degrade=None, paint=None))
    uses = Counter(entry for row in rows for entry in (pairs[row].first, pairs[row].second))
    # While a sample or an enrolment is held, the cache finds it for each later block.
    held: dict[Entry, Sample] = {}
    cohort_faces = cohort.enrolment(view)

    def samples(entries: Iterable[Entry], matcher: Matcher) -> dict[Entry, Sample]:
        distinct, usable = list(dict.fromkeys(entries)), {}
        attempts = thread_map(partial(matcher.attempted_sample, view=view), distinct)
        for entry, attempt in zip(distinct, attempts, strict=True):
            if isinstance(attempt, Unusable):
                found.unusable[entry.name] = attempt.reason
            else:
                usable[entry] = attempt
        return usable

    for block in _blocks(pairs, rows):
        couples = {row: (pairs[row].first, pairs[row].second) for row in block}
        firsts = samples((first for first, _ in couples.values()), undegraded)
        seconds = samples((second for _, second in couples.values()), cohort)
        if usable := {row: (a, b) for row, (a, b) in couples.items() if a in firsts and b in seconds}:
            costs, notes = _one_way(list(usable.values()), seconds, cohort, view)
            if (
                not settings.layers
            ):  # Gallery images are never degraded, so a degraded pair goes one way only.
                backwards, _ = _one_way([(b, a) for a, b in usable.values()], firsts, cohort, view)
                costs = (costs + backwards) / 2
            costs = np.where(np.isfinite(costs), costs, np.inf)
            found.plain[list(usable)], found.relative[list(usable)] = costs
            found.notes |= dict.fromkeys(notes)
        uses.subtract(entry for couple in couples.values() for entry in couple)
        held = {entry: each for entry, each in (held | firsts | seconds).items() if uses[entry]}
        excess = sum(each.image.nbytes + each.crop.nbytes for each in held.values()) - _HELD
        while excess > 0:
            oldest = held.pop(next(iter(held)))
            excess -= oldest.image.nbytes + oldest.crop.nbytes
        yield len(block)
    del cohort_faces


def score_pairs(pairs: Sequence[Pair], template: CropTemplate, settings: Settings) -> PairCosts:
    """Score every pair. The result depends on neither the labels nor the order of the list."""
    found = PairCosts(np.full(len(pairs), np.inf), np.full(len(pairs), np.inf))
    first_meshes, second_meshes = {}, {}  # They are held to the end, so that none is fitted twice.
    if settings.warp_of(settings.method) == MESH:
        first_meshes = of_meshes(lambda mesh: mesh, list(dict.fromkeys(p.first for p in pairs)), template)
        second_meshes = of_meshes(
            lambda mesh: mesh, list(dict.fromkeys(p.second for p in pairs)), template, settings
        )

    def shuffled(row: int) -> tuple[str, int]:
        pair = pairs[row]
        return pair.fold, zlib.crc32(f"{pair.first.name} {pair.second.name}".encode(errors="replace"))

    views: dict[int | None, list[int]] = {}
    for row in sorted(range(len(pairs)), key=shuffled):
        view = None
        with suppress(KeyError):
            turn = first_meshes[pairs[row].first].turn
            view = GalleryPose(0 if math.isnan(turn) else turn, ()).view_for(second_meshes[pairs[row].second])
        views.setdefault(view, []).append(row)
    cohort = Matcher(demo_photos(1), template, settings)
    done, report = 0, current().report
    for view, rows in views.items():
        for count in _score_view(pairs, rows, cohort, view, found):
            report(f"Comparing pairs with {settings.method.name}", done := done + count, len(pairs))
    return found

"""Scoring many pairs, each both ways round and beside the cohort.

A method is fitted to a gallery, and a fit for each pair would be slow. So pairs go in blocks: a block's first
images are enrolled together with the cohort, and each second image is scored once against them all.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.threads import current, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.aligned_faces import face, sample
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.alignment_method_choice import GalleryPose, of_meshes
from outlierviz.evaluation.enrol_and_rank import enrol, reason
from outlierviz.evaluation.fitted_method import fitted
from outlierviz.evaluation.impostor_cohort import cohort_for, people_costs
from outlierviz.evaluation.match_decision import in_deviations
from outlierviz.evaluation.settings import MESH, Settings
from outlierviz.imaging.aligned_samples import Gallery, Sample
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.pose_views import turned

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


def _one_way(
    couples: Sequence[tuple[Entry, Entry]],
    tests: dict[Entry, Sample],
    template: CropTemplate,
    settings: Settings,
) -> tuple[Floats, tuple[str, ...]]:
    """The plain and the relative cost, (2, n), of each couple's second image against its first; and notes."""
    enrolled, tested = (list(dict.fromkeys(side)) for side in zip(*couples, strict=True))
    cohort = enrol(cohort_for(tuple(enrolled[:1])).entries, template).gallery
    fit = fitted(settings.method, Gallery((*(face(entry, template) for entry in enrolled), *cohort.faces)))
    costs = np.array(thread_map(lambda entry: people_costs(fit, tests[entry]), tested))
    plain = costs[:, : len(enrolled)]
    both = np.stack([plain, in_deviations(plain, costs[:, len(enrolled) :])])
    columns, rows = ({entry: n for n, entry in enumerate(side)} for side in (enrolled, tested))
    return both[:, [rows[test] for _, test in couples], [columns[own] for own, _ in couples]], fit.notes


def _score_view(
    pairs: Sequence[Pair], rows: list[int], template: CropTemplate, settings: Settings, found: PairCosts
) -> Iterator[int]:
    """Score the rows that share a view, and yield the size of each block as it is done."""
    uses = Counter(entry for row in rows for entry in (pairs[row].first, pairs[row].second))
    held: dict[
        Entry, Sample
    ] = {}  # While a sample is held, the cache finds it, and gives its gallery face too.

    def prepare(tests: dict[Entry, Sample], entry: Entry, *, degraded: bool) -> None:
        try:
            tests[entry] = sample(
                entry, template, *((settings.layers, settings.seed) if degraded else ((), 0))
            )
        except MethodError:  # A broken degradation is no fault of this image.
            raise
        except UserError as error:
            found.unusable[entry.name] = reason(entry, error)

    for block in _blocks(pairs, rows):
        couples = {row: (pairs[row].first, pairs[row].second) for row in block}
        firsts, seconds = dict[Entry, Sample](), dict[Entry, Sample]()
        for side, tests in enumerate((firsts, seconds)):
            entries = list(dict.fromkeys(couple[side] for couple in couples.values()))
            thread_map(partial(prepare, tests, degraded=bool(side and settings.layers)), entries)
        if usable := {row: (a, b) for row, (a, b) in couples.items() if a in firsts and b in seconds}:
            costs, notes = _one_way(list(usable.values()), seconds, template, settings)
            if (
                not settings.layers
            ):  # Gallery images are never degraded, so a degraded pair goes one way only.
                costs = (
                    costs + _one_way([(b, a) for a, b in usable.values()], firsts, template, settings)[0]
                ) / 2
            found.plain[list(usable)], found.relative[list(usable)] = np.where(
                np.isfinite(costs), costs, np.inf
            )
            found.notes |= dict.fromkeys(notes)
        uses.subtract(entry for couple in couples.values() for entry in couple)
        held = {entry: each for entry, each in (held | firsts | seconds).items() if uses[entry]}
        excess = sum(each.image.nbytes + each.crop.nbytes for each in held.values()) - _HELD
        while excess > 0:
            oldest = held.pop(next(iter(held)))
            excess -= oldest.image.nbytes + oldest.crop.nbytes
        yield len(block)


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
    done, report = 0, current().report
    for view, rows in views.items():
        own = turned(settings.method.template(template), view)
        for count in _score_view(pairs, rows, own, settings, found):
            report(f"Comparing pairs with {settings.method.name}", done := done + count, len(pairs))
    return found

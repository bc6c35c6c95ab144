"""A list of pairs, judged by the ten-fold rule: each fold gets the threshold that does best on the others.

Each pair is scored both ways round, and beside a cohort of the demo's people. A method is fitted to a
gallery, and a fit for each pair would be slow. So pairs go in blocks: a block's first images are enrolled
together with the cohort, and each second image is scored once against them all.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.text import plural, some
from outlierviz.core.threads import current, thread_map
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data.crowd import demo_photos
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.files import current_digest, natural, readable
from outlierviz.data.loading import load_listed
from outlierviz.data.pair_lists import ListedPair, read_pairs
from outlierviz.evaluation.rates import Tradeoff
from outlierviz.evaluation.uncertainty import Interval, listed_share_interval
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Sample
from outlierviz.matching.costs import costs_of
from outlierviz.matching.gallery import GalleryPose, of_meshes, with_warp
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


FOLDS = 10
_BACKWARDS = 0.6
"""The share of inversions above which the labels are suspected. A useless method gives a half."""
_BY_CHANCE = 0.01
"""The most that chance may have, by the Mann–Whitney test, for the labels to be called backwards."""


def best_threshold(costs: Floats, same: Mask) -> float:
    """The threshold with the fewest errors, halfway between two costs. Of several, the middle one."""
    levels = np.unique(costs[np.isfinite(costs)])
    if not levels.size:
        return -math.inf
    thresholds = np.concatenate([[-np.inf], (levels[:-1] + levels[1:]) / 2, levels[-1:]])
    accepted = [np.searchsorted(np.sort(costs[kind]), thresholds, "right") for kind in (same, ~same)]
    gains = accepted[0] - accepted[1]
    best = np.flatnonzero(gains == gains.max())
    return float(thresholds[best[len(best) // 2]])


def _inversions(costs: Floats, same: Mask) -> int:
    """How often different people are as close as a same pair. Fewer means more area under the ROC."""
    return int(np.searchsorted(np.sort(costs[~same]), costs[same], "right").sum())


def _has_folds(pairs: Sequence[Pair]) -> bool:
    """Whether the folds can be used: each is judged by the others, which need both kinds of pair."""
    return all(len({pair.fold for pair in pairs if pair.same == kind}) > 1 for kind in (True, False))


def _dealt(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    """The pairs dealt into ten folds, each with a like share of both kinds."""
    order = sorted(
        range(len(pairs)), key=lambda n: (pairs[n].same, pairs[n].first.name, pairs[n].second.name)
    )
    folds = {row: str(place % FOLDS + 1) for place, row in enumerate(order)}
    return tuple(replace(pair, fold=folds[row]) for row, pair in enumerate(pairs))


def _people(pairs: Sequence[Pair]) -> list[set[Path]]:
    """Each pair's people: its folders if those fit all labels, else the images that same pairs link."""
    from scipy.cluster.hierarchy import DisjointSet

    if all(pair.same == (pair.first.path.parent == pair.second.path.parent) for pair in pairs):
        return [{pair.first.path.parent, pair.second.path.parent} for pair in pairs]
    linked = DisjointSet(entry.path for pair in pairs for entry in (pair.first, pair.second))
    for pair in pairs:
        if pair.same:
            linked.merge(pair.first.path, pair.second.path)
    return [{linked[pair.first.path], linked[pair.second.path]} for pair in pairs]


@dataclass(frozen=True, eq=False, repr=False)
class PairRun(Drawn):
    """A list of pairs, scored and judged: what `outlierviz.verify_pairs` returns.

    Attributes
    ----------
    accuracy, standard_error : float
        The mean of the folds' accuracies, and its standard error, as fractions.
    pairs : tuple of Pair
        Each has its ``first`` and ``second`` image, the label ``same``, and its ``fold``.
    scores : ndarray of shape (len(pairs),)
        The method's score, averaged over both ways round; NaN where there is none.
    right : ndarray of bool
        Whether each pair was judged rightly. One without a score never is.
    verification : Tradeoff
        It gives the ``eer`` and ``true_rate_at(far)``.
    """

    path: Path
    """Of the list."""
    dataset: Dataset
    settings: Settings
    pairs: tuple[Pair, ...]
    found: PairCosts

    def __repr__(self) -> str:
        return f"<Pairs by {self.settings.method.name}: {self.right.sum()} of {len(self.pairs)} right>"

    @cached_property
    def same(self) -> Mask:
        return np.array([pair.same for pair in self.pairs])

    @cached_property
    def folds(self) -> dict[str, Integers]:
        """The rows of each fold."""
        rows: dict[str, list[int]] = {}
        for row, pair in enumerate(self.pairs):
            rows.setdefault(pair.fold, []).append(row)
        return {name: np.array(rows[name]) for name in sorted(rows, key=natural)}

    @property
    def scored(self) -> Mask:
        return np.asarray(np.isfinite(self.found.plain))

    @property
    def scores(self) -> Floats:
        return np.where(
            self.scored, -self.found.plain if self.settings.method.higher_wins else self.found.plain, np.nan
        )

    def _costs_for(self, rows: Mask) -> Floats:
        """The plain or the relative costs, whichever tell these pairs apart better.

        Measuring against the cohort helps a method whose scores shift with the light, and harms one that was
        trained to make them comparable.
        """
        return min(self.found.plain, self.found.relative, key=lambda c: _inversions(c[rows], self.same[rows]))

    @cached_property
    def costs(self) -> Floats:
        """The costs on which the curves are drawn."""
        return self._costs_for(self.scored)

    @property
    def relative(self) -> bool:
        """Whether `costs` are in standard deviations of the cohort's."""
        return self.costs is self.found.relative

    @cached_property
    def called_same(self) -> Mask:
        called = np.zeros(len(self.pairs), bool)
        for rows in self.folds.values():
            others = self.scored
            others[rows] = False
            costs = self._costs_for(others)
            called[rows] = costs[rows] <= best_threshold(costs[others], self.same[others])
        return called

    @cached_property
    def right(self) -> Mask:
        return np.asarray(self.scored & (self.called_same == self.same))

    @property
    def fold_accuracies(self) -> dict[str, float]:
        return {name: float(self.right[rows].mean()) for name, rows in self.folds.items()}

    @property
    def accuracy(self) -> float:
        return float(np.mean(list(self.fold_accuracies.values())))

    @property
    def standard_error(self) -> float:
        return float(np.std(list(self.fold_accuracies.values()), ddof=1) / math.sqrt(len(self.folds)))

    @cached_property
    def interval(self) -> Interval:
        """The 95% interval of the share of right pairs, which counts people and not pairs."""
        return listed_share_interval(self.right.tolist(), _people(self.pairs))

    @cached_property
    def verification(self) -> Tradeoff | None:
        """Over the pairs that have a score."""
        same, different = (self.costs[self.scored & kind] for kind in (self.same, ~self.same))
        return Tradeoff.of(same, different, higher_wins=self.relative or self.settings.method.higher_wins)

    def why_unscored(self, row: int) -> str:
        entries = self.pairs[row].first, self.pairs[row].second
        whys = (f"{e.name}: {self.found.unusable[e.name]}" for e in entries if e.name in self.found.unusable)
        return "" if math.isfinite(self.found.plain[row]) else next(whys, "The method gave no score.")


def _distinct(path: Path, listed: Sequence[ListedPair]) -> tuple[list[ListedPair], list[str]]:
    """The pairs that test something, each once, and notes on the rest. Copies count as one file."""
    files = {file for pair in listed for file in (pair.first, pair.second)}
    contents = {file: current_digest(file) or str(file) for file in files}
    kept: dict[tuple[frozenset[str], bool], ListedPair] = {}
    left_out: dict[str, list[str]] = {}
    for pair in listed:
        images = frozenset((contents[pair.first], contents[pair.second]))
        if len(images) == 1 or (images, pair.same) in kept:
            why = "of an image with itself" if len(images) == 1 else "listed before"
            left_out.setdefault(why, []).append(
                f"{readable(pair.first.name)} and {readable(pair.second.name)}"
            )
        else:
            kept[images, pair.same] = pair
    notes = [
        f"Left out {plural(len(names), 'pair')} {why}: {some(names)}." for why, names in left_out.items()
    ]
    if len({pair.same for pair in kept.values()}) < 2:
        raise UserError(f"{path} has only one kind of pair that can be used. {' '.join(notes)}")
    return list(kept.values()), notes


def _check_labels(run: PairRun) -> None:
    """Raise UserError if the pairs that are labelled the same are clearly the less alike."""
    costs, same = run.found.plain[run.scored], run.same[run.scored]
    comparisons = same.sum() * (~same).sum()
    if _inversions(costs, same) <= _BACKWARDS * comparisons:
        return
    from scipy.stats import mannwhitneyu  # It takes half a second to import.

    if mannwhitneyu(costs[same], costs[~same], alternative="greater").pvalue < _BY_CHANCE:
        raise UserError(
            f"In {run.path}, the pairs that are labelled the same look less alike than the others, so 0 "
            "seems to mean the same person. Write 1 for the same person and 0 for different people, or say "
            "that the labels are right.",
            setting="trust",
        )


def evaluate_pairs(path: Path, source: Source, settings: Settings) -> PairRun:
    """Score a list whose images are in the folder `source.data`, by default the list's own."""
    if settings.protocol or settings.strangers:
        setting = "protocol" if settings.protocol else "strangers"
        raise UserError("A list of pairs has no gallery to choose: leave that out.", setting=setting)
    folder = (source.data or path.parent).absolute()
    source = replace(source, data=folder, rough_eyes=not settings.needs_pupils)
    listed, notes = _distinct(path, read_pairs(path, folder))
    dataset = load_listed(source, {file for pair in listed for file in (pair.first, pair.second)})
    entries, settings = {entry.path: entry for entry in dataset.entries}, with_warp(settings, dataset)
    pairs = [Pair(entries[each.first], entries[each.second], each.same, each.fold) for each in listed]
    found = score_pairs(pairs, settings.template(dataset.template), settings)
    if not (has_folds := _has_folds(pairs)) and len({pair.fold for pair in pairs}) > 1:
        notes.append("One of the list's folds holds all the pairs of a kind, so the pairs were dealt afresh.")
    found.notes |= dict.fromkeys(notes)
    run = PairRun(path.absolute(), dataset, settings, tuple(pairs) if has_folds else _dealt(pairs), found)
    if not source.trust:
        _check_labels(run)
    return run

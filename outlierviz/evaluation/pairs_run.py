"""A list of pairs, judged by the ten-fold rule: each fold gets the threshold that does best on the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data.dataset import Dataset, Source
from outlierviz.data.files import natural
from outlierviz.data.loading import load_listed
from outlierviz.data.manifests import read_pairs
from outlierviz.evaluation.pairs import Pair, PairCosts, score_pairs
from outlierviz.evaluation.rates import Tradeoff
from outlierviz.matching.gallery import with_warp
from outlierviz.matching.settings import Settings

FOLDS = 10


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


def _with_folds(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    """A list with fewer than two folds is dealt into ten, each with a like share of both kinds of pair."""
    if len({pair.fold for pair in pairs}) > 1:
        return tuple(pairs)
    order = sorted(
        range(len(pairs)), key=lambda n: (pairs[n].same, pairs[n].first.name, pairs[n].second.name)
    )
    folds = {row: str(place % FOLDS + 1) for place, row in enumerate(order)}
    return tuple(replace(pair, fold=folds[row]) for row, pair in enumerate(pairs))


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
    def verification(self) -> Tradeoff | None:
        """Over the pairs that have a score."""
        same, different = (self.costs[self.scored & kind] for kind in (self.same, ~self.same))
        return Tradeoff.of(same, different, higher_wins=self.relative or self.settings.method.higher_wins)

    def why_unscored(self, row: int) -> str:
        entries = self.pairs[row].first, self.pairs[row].second
        whys = (f"{e.name}: {self.found.unusable[e.name]}" for e in entries if e.name in self.found.unusable)
        return "" if math.isfinite(self.found.plain[row]) else next(whys, "The method gave no score.")


def evaluate_pairs(path: Path, source: Source, settings: Settings) -> PairRun:
    """Score a list whose images are in the folder `source.data`, by default the list's own."""
    if settings.protocol or settings.strangers:
        setting = "protocol" if settings.protocol else "strangers"
        raise UserError("A list of pairs has no gallery to choose: leave that out.", setting=setting)
    folder = (source.data or path.parent).absolute()
    source = replace(source, data=folder, rough_eyes=not settings.needs_pupils)
    listed = read_pairs(path, folder)
    dataset = load_listed(source, {file for pair in listed for file in (pair.first, pair.second)})
    entries, settings = {entry.path: entry for entry in dataset.entries}, with_warp(settings, dataset)
    pairs = [Pair(entries[each.first], entries[each.second], each.same, each.fold) for each in listed]
    found = score_pairs(pairs, settings.template(dataset.template), settings)
    return PairRun(path.absolute(), dataset, settings, _with_folds(pairs), found)

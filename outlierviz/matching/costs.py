"""From a method's scores to who wins. The functions work on costs, of which the lowest wins."""

import numpy as np

from outlierviz.core.types import Floats, Integers

_ROWS = 256  # Test images at a time, which keeps the temporary arrays in the processor's cache.


def costs_of(scores: Floats, *, higher_wins: bool) -> Floats:
    """The scores turned so that the lowest wins. NaN becomes infinity, and comes last."""
    return np.where(np.isnan(scores), np.inf, -scores if higher_wins else scores)


def winners(costs: Floats) -> Integers:
    """The best column of each row, or −1 where that cost is not finite. Ties go by the gallery's order."""
    return np.where(np.isfinite(costs.min(axis=-1)), costs.argmin(axis=-1), -1)


def best_images(costs: Floats, owners: Integers) -> Integers:
    """The index of each person's best image, best person first. Ties go by the gallery's order."""
    order = np.argsort(costs, kind="stable")
    _, firsts = np.unique(owners[order], return_index=True)
    return order[np.sort(firsts)]


def by_person(values: Floats, owners: Integers) -> Floats:
    """Each person's lowest value along the last axis. People are numbered in order of first appearance."""
    if owners.max() + 1 == len(owners):
        return values
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    return np.asarray(np.minimum.reduceat(values[..., order], starts, axis=-1))


def people_costs(scores: Floats, owners: Integers, *, higher_wins: bool) -> Floats:
    """The cost of each person's best image, along the last axis. An infinite score is no score."""
    costs = by_person(costs_of(scores, higher_wins=higher_wins), owners)
    return np.where(costs == -np.inf, np.inf, costs)


def placings(scores: Floats, owners: Integers, truths: Integers, *, higher_wins: bool) -> Integers:
    """For each row: the columns of the winner, the second person and the true person, and that one's rank.

    `truths` has each row's person, or −1. A column is −1 where there is no finite score.
    """
    found, columns, people = np.empty((len(scores), 4), int), np.arange(len(owners)), owners.max() + 1
    for rows in (slice(start, start + _ROWS) for start in range(0, len(scores), _ROWS)):
        costs = costs_of(scores[rows], higher_wins=higher_wins)
        first = winners(costs)
        second = winners(np.where(owners == owners[first, None], np.inf, costs))
        own = winners(np.where(owners == truths[rows, None], costs, np.inf))[:, None]
        cost = np.take_along_axis(costs, own, axis=1)
        behind = (costs > cost) | ((costs == cost) & (columns >= own))
        rank = 1 + people - by_person(behind, owners).sum(axis=1)
        found[rows] = np.column_stack([first, second, own, rank])
    return found

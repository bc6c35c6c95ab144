"""Choosing which of a finished run's images to read again."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from outlierviz.data.dataset import Entry
from outlierviz.data.files import stamp
from outlierviz.evaluation.run import Run
from outlierviz.imaging.mesh.views import halfway
from outlierviz.matching.gallery import gallery_pose

T = TypeVar("T")


def unchanged(run: Run, entries: Iterable[Entry]) -> list[Entry]:
    """Those of these images whose files are as the run scored them; none if a gallery image has changed."""
    intact = all(stamp(entry.path) == entry.stamp for entry in run.enrolled)
    return [entry for entry in entries if intact and stamp(entry.path) == entry.stamp]


def evenly(items: Sequence[T], most: int) -> list[T]:
    """At most so many of the items, spread evenly over them."""
    count = min(most, len(items))
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def by_view(run: Run, entries: Sequence[Entry]) -> list[list[Entry]]:
    """Test images in groups whose crops lie over each other, the largest first. Two eyes give one group."""
    pose = gallery_pose(run.split.gallery, run.template) if entries and run.turns else None
    groups: dict[int | None, list[Entry]] = {}
    for entry in entries:
        view = halfway(run.turns[entry.name], pose.turn) if pose and entry.name in run.turns else None
        groups.setdefault(view, []).append(entry)
    return sorted(groups.values(), key=len, reverse=True)

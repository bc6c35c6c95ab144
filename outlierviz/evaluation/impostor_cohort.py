"""Bundled faces that stand in for the crowd when a gallery has too few people to judge a winner by."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.memory_cache import cached
from outlierviz.core.types import Floats
from outlierviz.data.csv_table import read_table
from outlierviz.data.dataset import MODEL_LABELLED, Entry
from outlierviz.data.eyes.annotations import EYE_TABLE, demo_folder
from outlierviz.data.file_scanning import current_digest, natural, stamp
from outlierviz.data.image_decoding import read_size
from outlierviz.evaluation.fitted_method import FittedMethod
from outlierviz.evaluation.match_decision import FEWEST, Decision, by_person, costs_of, winners
from outlierviz.imaging.aligned_samples import Sample

STAND_IN = "stand-in"

_MOST_IMAGES = 5
_PEOPLE_WITH_SEVERAL = 20  # With one image each, all 40 people serve.


@dataclass(frozen=True)
class Cohort:
    entries: tuple[Entry, ...]
    same_camera: bool
    """Whether the gallery too consists of bundled faces."""

    @property
    def people(self) -> int:
        return len({entry.person for entry in self.entries})

    def decision(self, costs: Floats, winner: int) -> Decision:
        """Judge a winner by `people_costs` from a fit to the gallery followed by this cohort."""
        if not self.entries:
            raise UserError("Every bundled person is in the gallery, so none can stand in for a stranger.")
        own, others = np.split(costs, [len(costs) - self.people])
        return Decision.beside_cohort(own, others, winner, same_camera=self.same_camera)


@lru_cache(maxsize=1)
def _bundled(folder: Path) -> tuple[Entry, ...]:
    """The demo's images with the eyes that it ships with, whatever the user has done to them since."""
    rows = sorted(read_table(folder / EYE_TABLE).rows, key=lambda row: natural(row.name))
    size = read_size(folder / rows[0].name)
    return tuple(
        Entry(
            folder / row.name,
            f"{STAND_IN} {row.name}",
            f"{STAND_IN} {row.name.partition('/')[0]}",
            size=size,
            eyes=row.eyes(),
            source=MODEL_LABELLED,
            stamp=stamp(folder / row.name),
        )
        for row in rows
    )


def _bundled_person(entry: Entry) -> str | None:
    """The stand-in whom an image shows, if it is one of the bundled files or a copy of one."""
    alike = (
        each for each in _bundled(demo_folder()) if (each.size, each.stamp[0]) == (entry.size, entry.stamp[0])
    )
    return next((e.person for e in alike if current_digest(e.path) == current_digest(entry.path)), None)


@cached(results=8)
def cohort_for(gallery: tuple[Entry, ...]) -> Cohort:
    """The bundled people who are not in the gallery, each with as many images as its people have.

    The best of several images is closer than one, and some methods cannot be fitted to a single image.
    """
    images = min(_MOST_IMAGES, max(Counter(entry.person or entry.name for entry in gallery).values()))
    enrolled = [_bundled_person(entry) for entry in gallery]
    people: dict[str | None, list[Entry]] = {}
    for entry in _bundled(demo_folder()):
        if entry.person not in enrolled:
            people.setdefault(entry.person, []).append(entry)
    chosen = list(people.values())[: _PEOPLE_WITH_SEVERAL if images > 1 else None]
    return Cohort(tuple(entry for own in chosen for entry in own[:images]), all(enrolled))


def needs_cohort(costs: Floats) -> bool:
    """Whether a test image has a winner, but too few people with a cost to judge them by."""
    return bool(winners(costs) >= 0 and np.isfinite(costs).sum() < FEWEST)


def people_costs(fit: FittedMethod, sample: Sample) -> Floats:
    """The cost of each person's best image."""
    return by_person(costs_of(fit.scores(sample), higher_wins=fit.method.higher_wins), fit.gallery.owners)

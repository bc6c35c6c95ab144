"""One test image against one gallery: the step that the window, `match` and every batch share."""

import math
from dataclasses import dataclass
from functools import cached_property

import psutil

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Face, Gallery
from outlierviz.matching.costs import best_images, costs_of
from outlierviz.methods.base import Method

BYTES_PER_PIXEL = 8
"""A gallery pixel as a crop, and again in a model."""
BYTES_PER_WARPED_PIXEL = 20
"""With the mesh, a batch also holds the gallery's own view, and the last one while it makes the next."""


@dataclass(frozen=True, eq=False)
class Enrolment:
    """A gallery, with the entry behind each face."""

    gallery: Gallery
    entries: tuple[Entry, ...]
    failed: tuple[tuple[Entry, str], ...]
    """Entries that gave no face, each with the reason."""

    @property
    def nbytes(self) -> int:
        return self.gallery.nbytes

    @cached_property
    def people(self) -> tuple[str, ...]:
        return tuple(self.gallery.people)


def reason(entry: Entry, error: UserError) -> str:
    """Why an entry failed, without the file's name that the message starts with."""
    return str(error).removeprefix(f"{entry.name}: ").removeprefix(f"{entry.path}: ")


def check_memory(images: int, template: CropTemplate, *, warped: bool) -> None:
    """Raise UserError if a gallery of so many images is too large for this computer."""
    values = sum(math.prod(each.shape) for each in template.parts or (template,))
    needed = images * values * (BYTES_PER_WARPED_PIXEL if warped else BYTES_PER_PIXEL)
    memory = psutil.virtual_memory().total
    if needed > 0.75 * memory:
        raise UserError(
            f"{images} gallery images need {needed / 1e9:.1f} GB, past the limit of three quarters of "
            f"this computer's {memory / 1e9:.1f} GB of memory: use fewer images or a smaller crop.",
            setting="size",
        )


@cached(results=8, megabytes=LARGE_GALLERY_MB)
def enrol(entries: tuple[Entry, ...], template: CropTemplate) -> Enrolment:
    """Load and align the gallery images."""
    check_memory(len(entries), template, warped=template.turn is not None)

    def attempt(entry: Entry) -> Face | str:
        try:
            return face(entry, template)
        except UserError as error:
            return reason(entry, error)

    outcomes = list(zip(entries, thread_map(attempt, entries, label="Loading the gallery"), strict=True))
    faces = {entry: outcome for entry, outcome in outcomes if isinstance(outcome, Face)}
    failed = tuple((entry, outcome) for entry, outcome in outcomes if isinstance(outcome, str))
    if not faces:
        why = f"{failed[0][0].name}: {failed[0][1]}" if failed else "Add an image of each person."
        raise UserError(f"The gallery has no usable image. {why}")
    return Enrolment(Gallery(tuple(faces.values())), tuple(faces), failed)


@dataclass(frozen=True)
class Candidate:
    person: str
    index: int
    """Their best image, as an index into the gallery."""
    score: float
    """Not finite if the method has none for them."""


def rank(scores: Floats, enrolment: Enrolment, method: Method) -> tuple[Candidate, ...]:
    """Everyone in the gallery, best first."""
    gallery = enrolment.gallery
    best = best_images(costs_of(scores, higher_wins=method.higher_wins), gallery.owners)
    return tuple(
        Candidate(gallery.faces[index].person, index, score)
        for index, score in zip(best.tolist(), scores[best].tolist(), strict=True)
    )


def lead(winner: float, other: float) -> float:
    """By what fraction of the larger of two scores they differ."""
    larger = max(abs(winner), abs(other))
    return abs(winner - other) / larger if larger else 0.0

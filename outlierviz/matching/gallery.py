"""Enrolling a gallery, choosing the alignment and the view in which a test image meets it, and ranking it."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import TypeVar

import psutil

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.dataset import FOUND, PLACED, Dataset, Entry
from outlierviz.data.faces import face, mesh
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import SURE_PRESENCE, FaceMesh
from outlierviz.imaging.mesh.views import halfway
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Face, Gallery
from outlierviz.matching.costs import best_images, costs_of
from outlierviz.matching.settings import EYES, MESH, Settings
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


def _bytes_needed(images: int, template: CropTemplate, *, warped: bool) -> int:
    values = sum(math.prod(each.shape) for each in template.parts or (template,))
    return images * values * (BYTES_PER_WARPED_PIXEL if warped else BYTES_PER_PIXEL)


def fits_in_memory(images: int, template: CropTemplate, *, warped: bool) -> bool:
    """Whether a gallery of so many images leaves a quarter of the memory to everything else."""
    return bool(_bytes_needed(images, template, warped=warped) <= 0.75 * psutil.virtual_memory().total)


def check_memory(images: int, template: CropTemplate, *, warped: bool) -> None:
    """Raise UserError if a gallery of so many images is too large for this computer."""
    if not fits_in_memory(images, template, warped=warped):
        needed, memory = _bytes_needed(images, template, warped=warped), psutil.virtual_memory().total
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


T = TypeVar("T")

SLIGHT = 15
"""Degrees of turn that two eyes can cope with."""
TURN_RANGES = ("0° to 15°", "15° to 30°", "30° to 45°", "over 45°")
NO_MESH = "no mesh"


def turn_range(turn: float | None) -> str:
    """The name of the range in which a turn lies, to either side."""
    return NO_MESH if turn is None else TURN_RANGES[min(int(abs(turn) // 15), len(TURN_RANGES) - 1)]


def turn_words(turn: float) -> str:
    """A turn for the user, to the left or the right of the picture."""
    return (
        f"turned {abs(turn):.0f}° {'left' if turn < 0 else 'right'}" if round(turn) else "facing the camera"
    )


def usual_warp(dataset: Dataset) -> str:
    """The mesh if most eyes are the program's to find, even where someone has corrected them since."""
    entries = [entry for entry in dataset.unedited.entries if not entry.problem]
    own = sum(entry.eyes is None or entry.source in (FOUND, PLACED) for entry in entries)
    return MESH if 2 * own > len(entries) else EYES


def with_warp(settings: Settings, dataset: Dataset) -> Settings:
    """The settings with the alignment spelled out."""
    return settings if settings.warp else replace(settings, warp=usual_warp(dataset))


def of_meshes(
    measure: Callable[[FaceMesh], T],
    entries: Sequence[Entry],
    template: CropTemplate,
    settings: Settings | None = None,
) -> dict[Entry, T]:
    """Something of the mesh of each entry that has a face. `settings` degrade the photos first."""
    layers, seed = (settings.layers, settings.seed) if settings else ((), 0)
    found: dict[Entry, T] = {}

    def one(entry: Entry) -> None:
        with suppress(UserError):
            found[entry] = measure(mesh(entry, template, layers, seed))

    thread_map(one, entries, label="Fitting meshes")
    return {entry: found[entry] for entry in entries if entry in found}


@dataclass(frozen=True)
class GalleryPose:
    turn: float
    """The median over the gallery's faces."""
    without_mesh: tuple[str, ...]
    """The names of the images that no mesh fits."""
    meshes: tuple[FaceMesh, ...] = field(default=(), compare=False, repr=False)
    """Held so that the cache finds them for each view, and when one image's eyes are moved."""

    def view_for(self, test: FaceMesh) -> int | None:
        """The view for a test image; None if two eyes are to align it, and the whole gallery with it.

        A rough mesh, as under a cover, aligns worse than two eyes unless there is a turn to undo.
        """
        if not test.fitted or (test.presence < SURE_PRESENCE and abs(test.turn - self.turn) < SLIGHT):
            return None
        return halfway(test.turn, self.turn)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.without_mesh:
            return ()
        count = plural(len(self.without_mesh), "gallery image")
        return (f"No mesh fits {count}, such as {self.without_mesh[0]}: two eyes place a mean face there.",)


@cached(results=4)
def gallery_pose(entries: tuple[Entry, ...], template: CropTemplate) -> GalleryPose:
    check_memory(len(entries), template, warped=True)
    meshes = of_meshes(lambda each: each, entries, template)
    turns = [each.turn for each in meshes.values() if each.fitted]
    without = tuple(entry.name for entry, each in meshes.items() if not each.fitted)
    return GalleryPose(median(turns or [0.0]), without, tuple(meshes.values()))

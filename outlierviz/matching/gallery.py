"""Which alignment a data set gets, and in which view a test image meets the gallery."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import median
from typing import TypeVar

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import FOUND, PLACED, Dataset, Entry
from outlierviz.data.faces import mesh
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import SURE_PRESENCE, FaceMesh
from outlierviz.imaging.mesh.views import halfway
from outlierviz.matching.enrol_and_rank import check_memory
from outlierviz.matching.settings import EYES, MESH, Settings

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

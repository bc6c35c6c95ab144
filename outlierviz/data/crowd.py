"""The bundled crowd: 102 bare faces of the London set, against which covers are found and matches judged."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from outlierviz.core.app_folders import london_folder, resource
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.annotation_metadata import LISTED
from outlierviz.data.files import current_digest, stamp
from outlierviz.data.image_sources import ImageFile
from outlierviz.data.images import read_size
from outlierviz.data.tables import read_table
from outlierviz.imaging.mesh.fit import FaceMesh

MESH_FILE = "meshes.npz"
MESH_STEPS = 16
"""The file holds a mesh's points as whole numbers, with this many steps to a pixel."""
VIEWS_FILE = "frontal_views.jpg"


def person_name(number: str) -> str:
    """What the crowd calls the person who has this number in the London set, such as "001"."""
    return f"London {number}"


def listed_faces() -> list[Entry]:
    """The crowd's photos with their eyes, and without their meshes."""
    folder = resource("crowd").resolve()
    rows = read_table(folder / "eyes.csv").rows
    size = read_size(folder / rows[0].name)
    return [
        Entry(
            path=folder / row.name,
            name=f"crowd/{row.name}",
            person=person_name(Path(row.name).stem),
            size=size,
            eyes=row.eyes(),
            source=LISTED,
            stamp=stamp(folder / row.name),
        )
        for row in rows
    ]


@cache
def crowd() -> tuple[Entry, ...]:
    """One frontal photo of each person, with its eyes and its mesh."""
    with np.load(resource("crowd") / MESH_FILE) as meshes:
        points, presences = meshes["points"] / MESH_STEPS, meshes["presence"].tolist()
    return tuple(
        replace(entry, tracked_mesh=FaceMesh(mesh_points, presence))
        for entry, mesh_points, presence in zip(listed_faces(), points, presences, strict=True)
    )


def frontal_views() -> Floats:
    """(people, h, w): the crowd's faces in grey, as they are warped to the view in which covers are found."""
    path = resource("crowd") / VIEWS_FILE
    sheet = ImageFile(path, stamp(path)).read(1, "grey").pixels
    return np.array(np.split(sheet, len(crowd()), axis=1))


@cache
def _bundled_photos() -> dict[int, list[tuple[Path, str]]]:
    """The files of the crowd and of the colour demo, each with its person, by their length in bytes."""
    photos = [(entry.path, entry.path.stem) for entry in crowd()]
    photos += [(path, path.parent.name) for path in london_folder().glob("*/*.jpg")]
    by_length: dict[int, list[tuple[Path, str]]] = {}
    for path, number in photos:
        by_length.setdefault(path.stat().st_size, []).append((path, person_name(number)))
    return by_length


def person_shown(entry: Entry) -> str | None:
    """The person of the crowd whom an image shows, if that is known.

    It is known for a file of the crowd or of the colour demo, and for a copy of one. It is also known for an
    image whose person has the crowd's name for them, which is how measurements on the whole London set leave
    the person under test out.
    """
    if any(entry.person == member.person for member in crowd()):
        return entry.person
    length, _ = entry.stamp
    for path, person in _bundled_photos().get(length, []):
        if current_digest(path) == current_digest(entry.path):
            return person
    return None


def crowd_without(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The crowd, less the people whom these images are known to show."""
    shown = {person_shown(entry) for entry in entries}
    return tuple(member for member in crowd() if member.person not in shown)

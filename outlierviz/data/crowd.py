"""The bundled people, against whom covers are found and matches are judged."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from outlierviz.core.files import london_folder, resource
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.dataset import MODEL_LABELLED, Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.eyes.fingerprint import LISTED
from outlierviz.data.eyes.read import EYE_TABLE, demo_folder
from outlierviz.data.files import current_digest, natural, stamp
from outlierviz.data.images import ImageFile, read_size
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


@cache
def _demo(folder: Path) -> tuple[Entry, ...]:
    """The demo's images with the eyes that it ships with, whatever the user has done to them since."""
    rows = sorted(read_table(folder / EYE_TABLE).rows, key=lambda row: natural(row.name))
    size = read_size(folder / rows[0].name)
    return tuple(
        Entry(
            path=folder / row.name,
            name=f"demo:{row.name}",
            person=f"demo {row.name.partition('/')[0]}",
            size=size,
            eyes=row.eyes(),
            source=MODEL_LABELLED,
            stamp=stamp(folder / row.name),
        )
        for row in rows
    )


def demo_photos(number: int) -> tuple[Entry, ...]:
    """The photo with this number of each of the demo's people."""
    return tuple(entry for entry in _demo(demo_folder()) if entry.path.stem == str(number))


@cache
def _colour_demo_photos(pattern: str) -> tuple[Entry, ...]:
    entries = [
        Entry(
            path=path,
            name=f"demo:london/{path.parent.name}/{path.name}",
            person=person_name(path.parent.name),
            size=read_size(path),
            stamp=stamp(path),
        )
        for path in sorted(london_folder().glob(f"*/{pattern}.jpg"))
    ]
    return tuple(thread_map(guessed, entries))


def frontal_photos() -> tuple[Entry, ...]:
    """One photo of each bundled person."""
    return crowd() + demo_photos(1)


def look_alike_photos() -> tuple[Entry, ...]:
    """The frontal photos, and some turned ones, since two turned strangers are alike in their turn."""
    return frontal_photos() + _colour_demo_photos("neutral_*_3quarter")


def second_photos() -> tuple[Entry, ...]:
    """Other photos of people in `frontal_photos`, by which a method's true matches are measured."""
    return demo_photos(6) + _colour_demo_photos("smiling_front")


def bundled_person(entry: Entry) -> str | None:
    """The bundled person whom an image shows, if that is known, as for a bundled file or a copy of one."""
    length, _ = entry.stamp
    for photo in _demo(demo_folder()):
        if photo.stamp[0] == length and current_digest(photo.path) == current_digest(entry.path):
            return photo.person
    return person_shown(entry)

"""All the bundled people, as the look-alikes by which a match is judged: London's 102 and the demo's 40."""

from functools import cache
from pathlib import Path

from outlierviz.core.app_folders import london_folder
from outlierviz.core.threads import thread_map
from outlierviz.data.crowd import crowd, person_name, person_shown
from outlierviz.data.dataset import MODEL_LABELLED, Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.eyes.read import EYE_TABLE, demo_folder
from outlierviz.data.files import current_digest, natural, stamp
from outlierviz.data.images import read_size
from outlierviz.data.tables import read_table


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

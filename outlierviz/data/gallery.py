"""Changing a gallery that has a folder for each person. No file is ever overwritten or deleted.

What is taken out of the gallery is moved to a hidden folder inside it, which opening passes over.
"""

import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.files import (
    IMAGE_SUFFIXES,
    REMOVED,
    is_litter,
    natural,
    readable,
    visible_label,
    walk,
)
from outlierviz.data.images import ImageArray, read_photo
from outlierviz.data.names import folder_pattern
from outlierviz.imaging.geometry import CropTemplate

_LONGEST_NAME = 60
"""Leaves room for the folders above, within the 260 characters that Windows allows a path."""
_FORBIDDEN = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.", re.IGNORECASE)  # On Windows.
_PORTRAIT = 3.0
"""How far a portrait reaches from between the eyes, in eye distances."""


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} could not be written ({error.strerror}).") from error


def empty_gallery(source: Source) -> Dataset:
    return Dataset(source, (), CropTemplate.standard(), "roles")


def new_gallery(folder: Path) -> Dataset:
    """Make the folder, unless it is there and empty, and return the gallery of nobody."""
    with _changing(folder):
        if folder.exists() and not (folder.is_dir() and all(is_litter(p.name) for p in folder.iterdir())):
            raise UserError(f"{folder} is already in use: give the new gallery another name.")
        folder.mkdir(parents=True, exist_ok=True)
    return empty_gallery(Source(gallery=folder.resolve(), align="eyes", person_pattern=folder_pattern(0)))


def own_entries(dataset: Dataset) -> list[Entry]:
    """The entries without the test images that were opened separately."""
    return [entry for entry in dataset.entries if entry.role != "probe"]


def editable_folder(dataset: Dataset) -> Path | None:
    """The data's folder, if it is the user's own and holds just a folder for each person."""
    given = dataset.source.gallery or dataset.source.data
    if given is None or dataset.source.made_in_python or not given.is_dir() or in_demo(given.resolve()):
        return None
    by_folder = all(entry.name.startswith(f"{entry.person}/") for entry in own_entries(dataset))
    return given.resolve() if by_folder else None


def person_name(typed: str) -> str:
    """The name as that of a folder. Raises UserError if it cannot be one on every system."""
    name = visible_label(typed)
    if not name:
        raise UserError("Type the person's name first.")
    if found := _FORBIDDEN.search(name):
        raise UserError(f"The name becomes a folder's, so it cannot contain {found[0]!r}.")
    if len(name) > _LONGEST_NAME:
        raise UserError(f"A name can have {_LONGEST_NAME} characters at most.")
    if is_litter(name) or _RESERVED.fullmatch(name):
        raise UserError(f"A folder cannot be called {name!r}: choose another name.")
    return name


def _person_folder(gallery: Path, name: str) -> Path:
    """The person's folder. One whose name differs only in case is theirs, as it would be on most disks."""
    with _changing(gallery):
        alike = [path for path in gallery.iterdir() if readable(path.name).casefold() == name.casefold()]
    return min(alike, key=lambda path: readable(path.name) != name, default=gallery / name)


def _unused(path: Path) -> Path:
    """The path, or else the first with ` (2)`, ` (3)` and so on after its name that is free."""
    candidate, number = path, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = path.with_stem(f"{path.stem} ({number})")
    return candidate


def write_new(path: Path, content: bytes) -> None:
    """Write a file that is not there yet."""
    if os.path.lexists(path):
        raise UserError(f"{path} is already there, and no photo is ever replaced: choose another name.")
    with _changing(path), path.open("xb") as file:
        try:
            file.write(content)
            file.flush()
        except OSError:
            path.unlink()  # The part that was just written would pass for a damaged photo.
            raise


def png_of(image: ImageArray) -> bytes:
    Image.fromarray(image.read(1, "display").pixels).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def portrait(frame: Entry) -> Entry:
    """The head in an image in memory, without whoever else is in the room."""
    assert frame.array
    if frame.eyes is None:
        raise UserError("No face was found in the picture, so nobody was added.")
    middle = np.mean(frame.eyes, axis=0)
    reach = _PORTRAIT * math.dist(*frame.eyes)
    left, top = np.maximum(middle - reach, 0).astype(int).tolist()
    right, bottom = np.maximum(middle + reach, 0).astype(int).tolist()
    first, second = ((x - left, y - top) for x, y in frame.eyes)
    head = Entry.in_memory(frame.array.array[top:bottom, left:right], frame.name)
    return replace(head, eyes=(first, second), source=frame.source)


@dataclass(frozen=True)
class GalleryChange:
    """Files or folders to move, each from its first path to its second. Its reverse undoes it."""

    gallery: Path
    moves: tuple[tuple[Path, Path], ...]

    @property
    def reverse(self) -> "GalleryChange":
        return GalleryChange(self.gallery, tuple((new, old) for old, new in reversed(self.moves)))

    def apply(self) -> None:
        """Make all the moves, or else none and raise UserError."""
        for old, new in self.moves:
            if not os.path.lexists(old):
                raise UserError(f"{old} is no longer there.")
            # On a disk that ignores case, a folder that changes only its case is in its own way.
            if os.path.lexists(new) and not (old.parent == new.parent and new.exists() and old.samefile(new)):
                raise UserError(f"{new} is in the way, and nothing is ever replaced.")
        for done, (old, new) in enumerate(self.moves):
            try:
                with _changing(new):
                    new.parent.mkdir(parents=True, exist_ok=True)
                    if os.path.lexists(new):  # Some systems take a change of case alone for no change.
                        old.rename(_unused(new)).rename(new)
                    else:
                        old.rename(new)
            except UserError:
                GalleryChange(self.gallery, self.moves[:done]).reverse.apply()
                raise
            if old.parent != self.gallery:
                with suppress(OSError):
                    old.parent.rmdir()  # This fails unless the folder is empty.


def _content(photo: Path | ImageArray) -> tuple[str, bytes]:
    """A suffix and the bytes for the gallery's copy of a photo. Raises UserError if it is no image."""
    if isinstance(photo, ImageArray):
        return ".png", png_of(photo)
    read_photo(photo, 8)
    with _changing(photo):
        return photo.suffix.lower() if photo.suffix.lower() in IMAGE_SUFFIXES else "", photo.read_bytes()


def _new_stems(gallery: Path, folder: Path) -> Iterator[str]:
    """Names for a person's new photos. They come after those that are there, so `first:N` enrols the same.

    The names of removed photos are not used again, so that those can always come back.
    """
    taken = {path.stem for path in (*folder.glob("*"), *(gallery / REMOVED).glob("*/*"))}
    present = [name for _, name in walk(folder)] if folder.is_dir() else []
    last = max(present, key=natural, default="0").partition("/")[0]
    stem = Path(last).stem if Path(last).suffix.lower() in IMAGE_SUFFIXES else last
    if counted := re.fullmatch(r"(.*_added_|)([0-9]+)", stem):
        prefix, start = counted[1], int(counted[2]) + 1
    else:
        prefix, start = f"{stem}_added_", 1
    return (f"{prefix}{number}" for number in count(start) if f"{prefix}{number}" not in taken)


def adding(gallery: Path, name: str, photos: Sequence[Path | ImageArray]) -> GalleryChange:
    """Copy photos to the hidden folder, and return the change that gives them to a person."""
    folder = _person_folder(gallery, person_name(name))
    contents = [_content(photo) for photo in photos]
    with _changing(gallery):
        waiting = _unused(gallery / REMOVED / folder.name)
        waiting.mkdir(parents=True)
        stems = _new_stems(gallery, folder)
    moves = []
    for (suffix, content), stem in zip(contents, stems, strict=False):
        file = stem + suffix
        write_new(waiting / file, content)
        moves.append((waiting / file, folder / file))
    return GalleryChange(gallery, tuple(moves))


def renaming(gallery: Path, person: str, name: str) -> GalleryChange:
    old, name = _person_folder(gallery, person), person_name(name)
    if (other := _person_folder(gallery, name)) != old and other.exists():
        raise UserError(f"The gallery already has {readable(other.name)}: choose another name.")
    return GalleryChange(gallery, ((old, gallery / name),))


def removing(gallery: Path, person: str) -> GalleryChange:
    old = _person_folder(gallery, person)
    return GalleryChange(gallery, ((old, _unused(gallery / REMOVED / old.name)),))

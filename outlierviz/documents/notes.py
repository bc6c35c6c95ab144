"""Tags and notes on test images: beside a run's files and in the user's own copy. They never change a run.

The user's own copy lasts whether or not a run is saved. In it, each data set has a folder, named by a hash of
its paths. Beside the notes, `pictures.json` records those paths and the digests of the annotated pictures, by
which the notes are found again when the data move.
"""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from json import loads
from pathlib import Path
from typing import TypeAlias

from pydantic import BaseModel, TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.files import user_folder
from outlierviz.core.text import strict_json
from outlierviz.data.dataset import Dataset, Source
from outlierviz.data.files import current_digest
from outlierviz.documents.output import write_text

FILE = "notes.json"


@dataclass(frozen=True)
class CaseNote:
    tag: str = ""
    note: str = ""


CaseNotes: TypeAlias = Mapping[str, CaseNote]
"""The tag and note of each test image, by the image's name."""

_FORM = TypeAdapter(dict[str, CaseNote])


def read_notes(folder: Path) -> dict[str, CaseNote]:
    try:
        return _FORM.validate_python(loads((folder / FILE).read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(
            f"{folder / FILE} cannot be read as tags and notes: mend it or move it away."
        ) from error


def write_notes(folder: Path, annotations: CaseNotes) -> None:
    kept = {name: asdict(each) for name, each in annotations.items() if each != CaseNote()}
    write_text(folder / FILE, strict_json(kept))


_PICTURES = "pictures.json"


class _Pictures(BaseModel):
    paths: list[str] = []
    digests: dict[str, str] = {}


def _paths(source: Source) -> list[str | None]:
    if source.arrays:
        return [source.arrays]
    return [str(path.resolve()) if path else None for path in (source.data, source.gallery, source.probes)]


def notes_folder(source: Source) -> Path:
    return user_folder("data") / "notes" / hashlib.sha256(ascii(_paths(source)).encode()).hexdigest()[:16]


def _recorded(folder: Path) -> _Pictures:
    with suppress(OSError, ValueError):
        return _Pictures.model_validate_json((folder / _PICTURES).read_bytes())
    return _Pictures()


def _digests(dataset: Dataset, names: Iterable[str]) -> dict[str, str]:
    digests = {name: current_digest(dataset.named[name].path) for name in names if name in dataset.named}
    return {name: digest for name, digest in digests.items() if digest}


def record_pictures(dataset: Dataset, names: Iterable[str]) -> None:
    """Record which pictures these notes are on. A failure is passed over, since no note depends on it."""
    folder = notes_folder(dataset.source)
    known = _recorded(folder).digests
    if new := _digests(dataset, set(names) - known.keys()):
        record = _Pictures(paths=list(filter(None, _paths(dataset.source))), digests=known | new)
        with suppress(UserError, ValueError):
            write_text(folder / _PICTURES, record.model_dump_json())


def _folder_before_move(dataset: Dataset) -> Path | None:
    """The folder of notes on these very pictures, if the data that it was made for are no longer there."""
    for record in sorted(notes_folder(dataset.source).parent.glob(f"*/{_PICTURES}")):
        then = _recorded(record.parent)
        with suppress(OSError):
            moved = not all(Path(path).exists() for path in then.paths)
            if moved and _digests(dataset, then.digests).items() & then.digests.items():
                return record.parent
    return None


def own_notes(dataset: Dataset) -> dict[str, CaseNote]:
    """Read the user's notes on these data, including those that were made before the data moved."""
    folder = notes_folder(dataset.source)
    if not folder.exists() and (earlier := _folder_before_move(dataset)):
        with suppress(OSError):
            earlier.rename(folder)
            (folder / _PICTURES).unlink()
    notes = read_notes(folder)
    record_pictures(dataset, notes)
    return notes

"""Tags and notes on test images. They live beside a run's files, and never change the run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from json import loads
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.text import strict_json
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

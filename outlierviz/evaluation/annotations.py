"""Tags and notes on test images. They live beside a run's files, and never change the run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from json import loads
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.text import strict_json
from outlierviz.evaluation.output import write_text

FILE = "notes.json"


@dataclass(frozen=True)
class Annotation:
    tag: str = ""
    note: str = ""


Annotations: TypeAlias = Mapping[str, Annotation]
"""By the test image's name."""

_FORM = TypeAdapter(dict[str, Annotation])


def read_annotations(folder: Path) -> dict[str, Annotation]:
    try:
        return _FORM.validate_python(loads((folder / FILE).read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(
            f"{folder / FILE} cannot be read as tags and notes: mend it or move it away."
        ) from error


def write_annotations(folder: Path, annotations: Annotations) -> None:
    kept = {name: asdict(each) for name, each in annotations.items() if each != Annotation()}
    write_text(folder / FILE, strict_json(kept))


def annotate(folder: Path, changes: Annotations) -> dict[str, Annotation]:
    """Merge these into the folder's, which are read afresh, and return them all. An empty one removes."""
    write_annotations(folder, read_annotations(folder) | dict(changes))
    return read_annotations(folder)

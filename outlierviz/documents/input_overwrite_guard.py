"""The check that an output never replaces one of the files from which it was made."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset
from outlierviz.data.eyes.read import EYE_TABLE
from outlierviz.data.eyes.sidecars import READERS


def input_files(*datasets: Dataset) -> Iterator[Path]:
    """The files that the data sets may have been read from: images, manifests, eye tables and sidecars."""
    for dataset in dict.fromkeys(datasets):
        yield from (path for path in dataset.source.given().values() if isinstance(path, Path))
        yield from (path for path, _ in dataset.watched)
        folders = {entry.path.parent for entry in dataset.entries}
        yield from {above / EYE_TABLE for folder in folders for above in (folder, *folder.parents)}
        for image in (entry.path for entry in dataset.entries):
            yield image
            yield from (image.with_suffix(suffix) for suffix in READERS)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every way to reach a file, be it through a link or in other letter case."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise UserError if one of the outputs is one of the inputs. Permission to overwrite changes nothing."""
    existing = {identity: path for path in outputs if path.is_file() and (identity := _identity(path))}
    if not existing:  # Then the inputs, which may be thousands, need not be looked at.
        return
    for identity in map(_identity, inputs):
        if identity in existing:
            raise UserError(
                f"{existing[identity]} is an input, which is never replaced: choose another place."
            )

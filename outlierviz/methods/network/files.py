"""Which file holds a network. Saved files name it by its checksum, and never by its place."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from outlierviz.core.app_folders import user_folder
from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.parameters import Kind
from outlierviz.methods.network import sface_download

LARGEST = 2**31
"""Bytes. No ONNX file is larger."""
WEIGHTS = ".data"
"""What is added to a model's name for the file of its weights, where its exporter kept them apart."""

_SAVED = re.compile(r"([^/\\]*)@sha256:([0-9a-f]{64})")


@dataclass(frozen=True)
class ModelFile:
    """A network's file. Two with the same content are equal."""

    sha256: str
    """Of the file, followed by the file of its weights if it has one."""
    name: str = field(compare=False)
    path: Path | None = field(default=None, compare=False, repr=False)
    may_fetch: bool = field(default=False, compare=False, repr=False)
    """Whether the user has asked for SFace by name, so that it may be downloaded."""
    carried: tuple[tuple[str, bytes], ...] = field(default=(), compare=False, repr=False)
    """The `contents`, on their way to a computer that does not have the file."""

    def __str__(self) -> str:
        return f"{self.name}@sha256:{self.sha256}"

    @classmethod
    def at(cls, path: Path) -> "ModelFile":
        """The model in this file. Its place is noted privately, so that saved files can find it again."""
        path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (never raises)
        name = path.name.encode(errors="replace").decode().replace("\\", "_")
        found = cls(_checksum(_read(path)), name, path)
        with suppress(OSError, UserError):
            if found._noted_place() != path:
                found._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(found._note) as file:
                    file.write(os.fsencode(path))
        return found

    @property
    def is_sface(self) -> bool:
        return self.sha256 == sface_download.SHA256

    @property
    def _note(self) -> Path:
        return user_folder("data") / "models" / f"{self.sha256}.place"

    def _noted_place(self) -> Path | None:
        with suppress(OSError):
            return Path(os.fsdecode(self._note.read_bytes()))
        return None

    def places(self) -> list[Path]:
        """The files on this computer that are thought to hold it, the likeliest first."""
        known = self.path, self._noted_place(), sface_download.place() if self.is_sface else None
        return [path for path in known if path and os.path.isfile(path)]  # noqa: PTH113 (never raises)

    def contents(self) -> tuple[tuple[str, bytes], ...]:
        """The name and the bytes of the model's file, then of its weights' file if it has one."""
        if self.carried:
            return self.carried
        for path in self.places():
            if _checksum(found := _read(path)) == self.sha256:
                return found
        if self.may_fetch:
            return _read(sface_download.fetch())
        if self.is_sface:
            raise UserError("The network SFace is not on this computer: ask for it.", setting="model")
        state = "has changed" if self.places() else "is not on this computer, or has moved"
        raise UserError(
            f"The network {self.name} (SHA-256 {self.sha256[:12]}…) {state}: choose its file.",
            setting="model",
        )

    def portable(self) -> "ModelFile":
        return replace(self, path=None, may_fetch=False, carried=self.contents())


def _read(path: Path) -> tuple[tuple[str, bytes], ...]:
    try:
        if not path.is_file():
            raise UserError(f"There is no file {path}: give an ONNX file, or sface.", setting="model")
        files = [path, *filter(Path.is_file, [path.with_name(path.name + WEIGHTS)])]
        if sum(file.stat().st_size for file in files) > LARGEST:
            raise UserError(f"{path} is past the limit of 2 GB: choose a smaller network.", setting="model")
        return tuple((file.name, file.read_bytes()) for file in files)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).", setting="model") from error


def _checksum(contents: tuple[tuple[str, bytes], ...]) -> str:
    import hashlib  # Late, so that `--help` stays quick.

    digest = hashlib.sha256()
    for _, content in contents:
        digest.update(content)
    return digest.hexdigest()


@dataclass(frozen=True)
class ModelFiles(Kind):
    """A path, the word `sface`, or the form that saved files hold: NAME@sha256:CHECKSUM."""

    @property
    def expects(self) -> str:
        return f"an ONNX file or {sface_download.NAME}"

    def parse(self, value: Any) -> ModelFile:
        if isinstance(value, ModelFile):
            return value
        if isinstance(value, str) and value.strip().lower() == sface_download.NAME:
            return ModelFile(sface_download.SHA256, sface_download.NAME, may_fetch=True)
        if isinstance(value, str) and (saved := _SAVED.fullmatch(value)):
            return ModelFile(saved[2], saved[1])
        return ModelFile.at(Path(value))

    def json(self, value: ModelFile) -> str:
        return str(value)

    def stored(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() == sface_download.NAME:
            return str(self.parse(value))
        if value in (None, "none") or (isinstance(value, str) and _SAVED.fullmatch(value)):
            return value
        raise UserError(
            f"its network must be named as {sface_download.NAME} or as NAME@sha256:CHECKSUM, "
            "and not by a path."
        )

    def argument(self, value: ModelFile) -> str:
        if value.is_sface and value.name == sface_download.NAME:
            return sface_download.NAME
        return str(next(iter(value.places()), value))

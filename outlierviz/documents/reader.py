"""The one reader of the files that users keep: workspaces, results and lessons.

A file is parsed, brought up to date by the migrations from its own version onwards, and then validated. So
the rest of the program knows only the newest version of each format.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from outlierviz.core.errors import UserError

Document = TypeVar("Document", bound=BaseModel)

Content: TypeAlias = dict[str, Any]
Migration: TypeAlias = Callable[[Content], None]
"""Changes the parsed content of one version, in place, into that of the next.

The content has not been validated. If a migration stumbles on it, the file is reported as damaged.
"""


@dataclass(frozen=True)
class FileFormat(Generic[Document]):
    """A kind of file, with all its versions."""

    name: str
    """What messages call such a file."""
    model: type[Document]
    """The newest version. A new key that has a default needs no line in a migration."""
    migrations: tuple[Migration, ...] = ()
    """The first leads from version 1 to 2, the next from 2 to 3, and so on."""
    version_key: str = "version"
    language: str = "JSON"
    parse: Callable[[str], Any] = json.loads
    largest: int | None = None
    """The limit on the file's size, in bytes."""

    @property
    def version(self) -> int:
        """The version that is written."""
        return len(self.migrations) + 1

    def read(self, path: Path) -> Document:
        """Read a file of any version so far. Raises a UserError that names the file and its first fault."""
        content = self._parsed(path)
        version = content.get(self.version_key) if isinstance(content, dict) else None
        if type(version) is not int or version < 1:
            raise self._unsound(path, f"Mend {self.version_key!r}: it must be a whole number from 1 up.")
        if version > self.version:
            raise UserError(f"{path} is from a later version of outlierviz: upgrade to open it.")
        try:
            for migrate in self.migrations[version - 1 :]:
                migrate(content)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._unsound(path, f"It is not laid out as version {version} is: restore it.") from error
        try:
            return self.model.model_validate(content | {self.version_key: self.version})
        except ValidationError as error:
            raise self._unsound(path, _first_fault(error)) from None

    def _parsed(self, path: Path) -> Any:
        try:
            if not path.is_file():
                raise UserError(f"{path} is not a file: check the path.")
            if self.largest and path.stat().st_size > self.largest:
                raise self._unsound(path, f"It is past the limit of {self.largest >> 20} MB.")
            return self.parse(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise UserError(f"{path} could not be read ({error.strerror}): check the path.") from None
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text: save it as that.") from None
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not sound {self.language}. Mend this: {error}.") from None

    def _unsound(self, path: Path, mend: str) -> UserError:
        return UserError(f"{path} is not a sound {self.name}. {mend}")


def _first_fault(error: ValidationError) -> str:
    # A misspelt key also leaves the right one missing, and is the more useful to hear of.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    keys = list(first["loc"])
    # The key of a pair of numbers is enough to find either, but a faulty table in a list needs its number.
    while keys and isinstance(keys[-1], int) and not isinstance(first["input"], dict):
        keys.pop()
    places = [
        f"{key} {following + 1}" if isinstance(following, int) else repr(key)
        for key, following in zip(keys, (*keys[1:], None), strict=False)
        if isinstance(key, str)
    ]
    where = " in ".join(reversed(places)) or "the file"
    if first["type"] == "extra_forbidden":
        return f"There is no such key as {where}: check its spelling."
    return f"Mend {where}: {first['msg'].removeprefix('Value error, ')}."

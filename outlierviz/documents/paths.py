"""How a saved file names the data, without telling anything about the computer on which it was saved.

A path is written in the first of these forms that fits:

| Form | Starts from |
|---|---|
| `demo:s1/1.png` | The demo's folder |
| `demo:london/001` | The colour demo's folder |
| `home:faces/1.png` | The user's home folder, if the saved file lies outside it |
| `local:0/faces/1.png` | A folder that only the bookmark names, if a relative path would reveal too much |
| `../faces/1.png` | The saved file's own folder |

The bookmark stays in the user's data folder, and the saved file holds only its digest. It also tells where
the file was saved, so a file that is moved away from its data still finds them on the same computer.
"""

import getpass
import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.files import LONDON, atomic_write, london_folder, resource, typed_path, user_folder


def _home() -> Path:
    return Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (never raises)


def _user_names() -> set[str]:
    with suppress(KeyError, OSError):
        return {_home().name, getpass.getuser()}
    return {_home().name}


def _bookmark_file(digest: str) -> Path:
    return user_folder("data") / "bookmarks" / f"{digest}.json"


class PathWriter:
    """Writes the paths of one saved file, which lies in `folder`.

    With `through_root`, a relative path may pass through the root of the file system, and so spell out where
    the data are. That is for a file that is of no use without them.
    """

    def __init__(self, folder: Path, *, through_root: bool = False) -> None:
        self._folder, self._through_root = folder, through_root
        self._hidden: list[str] = []
        self._written: dict[Path, str] = {}

    def __call__(self, path: Path) -> str:
        """The text for an absolute path. Give the data's folder first, so that its files follow it."""
        rest = [path.name]
        for above in path.parents:
            if above in self._written:
                start = self._written[above]
                separator = "" if start in ("demo:", "home:") else "/"
                return start + separator + "/".join(reversed(rest))
            rest.append(above.name)
        text = self._first(path)
        if path.is_dir():
            self._written[path] = text
        else:
            self._written[path.parent] = text.removesuffix(path.name).rstrip("/") or "."
        return text

    def _first(self, path: Path) -> str:
        folder, home, demo = self._folder, _home(), resource("demo").resolve()
        if path.is_relative_to(london_folder()):
            return (LONDON / path.relative_to(london_folder())).as_posix()
        if path.is_relative_to(demo):
            return "demo:" + "/".join(path.relative_to(demo).parts)
        if path.is_relative_to(home) and not folder.is_relative_to(home):
            return "home:" + "/".join(path.relative_to(home).parts)
        if self._relative_path_tells_too_much(path):
            self._hidden.append(str(path.parent))
            return f"local:{len(self._hidden) - 1}/{path.name}"
        text = Path(os.path.relpath(path, folder)).as_posix()
        return f"./{text}" if ":" in text else text

    def _relative_path_tells_too_much(self, path: Path) -> bool:
        """Whether it would hold the user's name or spell out a place from the root, or cannot be written."""
        folder = self._folder
        shared = next((each for each in (folder, *folder.parents) if path.is_relative_to(each)), None)
        if shared is None:  # They are on two drives.
            return True
        if shared == folder:
            return False
        is_root = shared == shared.parent
        if is_root and not self._through_root:
            return True
        return not _user_names().isdisjoint(path.relative_to(shared).parts[:-1])

    def save_bookmark(self) -> str:
        """Keep what the paths leave out, and return its digest. Data inside the folder need none."""
        if not any(text.startswith(("..", "local:")) for text in self._written.values()):
            return ""
        content = json.dumps({"folder": str(self._folder), "local": self._hidden}).encode()
        digest = hashlib.sha256(content).hexdigest()[:16]
        file = _bookmark_file(digest)
        with suppress(OSError, UserError):  # Without it, the data are found once they lie beside the file.
            if not file.exists():
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(file) as stream:
                    stream.write(content)
        return digest


@dataclass(frozen=True)
class PathReader:
    """One guess at where the paths of a saved file start."""

    folder: Path
    local: tuple[str, ...] = ()
    """The bookmark's folders. Without them, `local:` and its number stand for `folder`."""

    def __call__(self, text: str) -> Path:
        start = self.folder
        if text.startswith(LONDON):
            text = str(typed_path(Path(text)))
        if form := re.match(r"demo:|home:|local:(\d{1,9})/?", text):
            text = text[form.end() :]
            if form[1] is None:
                start = resource("demo").resolve() if form[0] == "demo:" else _home()
            elif int(form[1]) < len(self.local):
                start = Path(self.local[int(form[1])])
        return Path(os.path.normpath(start / text))


def path_readers(folder: Path, bookmark: str) -> list[PathReader]:
    """The guesses for a saved file that now lies in `folder`, the likeliest first."""
    marked = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        if bookmark.isalnum():
            kept = json.loads(_bookmark_file(bookmark).read_bytes())
            marked = [PathReader(start, tuple(kept["local"])) for start in (folder, Path(kept["folder"]))]
    return [*marked, PathReader(folder)]

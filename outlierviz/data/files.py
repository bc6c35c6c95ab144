"""Finding files, ordering their names, and telling whether one has changed."""

import hashlib
import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.threads import raise_if_cancelled

IMAGE_SUFFIXES = frozenset(
    re.findall(
        r"\S+",
        ".avif .bmp .gif .heic .heif .jfif .jp2 .jpeg .jpg .mpo .pbm .pgm .png .pnm .ppm .tif .tiff .webp",
    )
)
"""A file with one of these suffixes is reported if it cannot be read. Others are used if they are images."""
TABLE_SUFFIXES = frozenset((".csv", ".tsv", ".txt"))
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".3g2", ".avi", ".mkv", ".webm", ".ogv", ".flv", ".wmv", ".asf"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".dv", ".mxf"),
)
REMOVED = ".removed"
"""The hidden folder in which the window keeps what is taken out of a gallery."""

# Camera raw files would pass for TIFFs, and give their thumbnails.
_NEVER = TABLE_SUFFIXES | set(
    re.findall(r"\S+", ".arw .cr2 .dng .nef .db .eye .info .json .log .md .pts .thm")
)
# Hidden files, and the bins, snapshots and thumbnail folders of desktops and network drives.
_LITTER = re.compile(
    r"\..*|__MACOSX|__pycache__|@eaDir|lost\+found|System Volume Information|Network Trash Folder|Trash(es)?"
    r"|[#@$~_]?recycle([dr]|[ ._-]?bin)?|[#@~](recently-)?snapshots?",
    re.IGNORECASE | re.DOTALL,
)
_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
"""What copying from a page leaves in a name. The joiners, which some scripts need, are not among them."""
_NUMBER = re.compile(r"(\d+)")


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key by which 2 comes before 10, and a folder's files stay together."""
    parts = _NUMBER.split(name.casefold().replace("/", "\0"))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def readable(name: str) -> str:
    """A file's name as text that can be shown and saved, in one spelling on every system."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def visible_label(text: str) -> str:
    """A typed name as it looks: with plain single spaces, and without marks that have no width."""
    return " ".join(_INVISIBLE.sub("", readable(text)).split())


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name is passed over."""
    return bool(_LITTER.fullmatch(name))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str]]:
    """Each file under a folder that may be an image, with its relative name. Links are followed."""
    raise_if_cancelled()
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as listing:
            items = [item for item in listing if not is_litter(item.name)]
        for item in items:
            name, path = readable(item.name), folder / item.name
            if item.is_dir():
                yield from ((file, f"{name}/{rest}") for file, rest in walk(path, (*above, real)))
            elif (item.is_file() or not path.exists()) and path.suffix.lower() not in _NEVER:
                yield path, name
    except OSError as error:
        raise UserError(f"{folder} cannot be read ({error.strerror}): mend it or move it away.") from error


class Spellings:
    """Finds files whose listed names differ from those on disk only in how their accents are composed."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, Path]] = {}

    def __call__(self, path: Path) -> Path:
        if str(path).isascii() or path == path.parent or os.path.lexists(path):
            return path
        folder = self(path.parent)
        if folder not in self._folders:
            self._folders[folder] = {}
            with suppress(OSError, ValueError):
                self._folders[folder] = {readable(each.name): each for each in folder.iterdir()}
        return self._folders[folder].get(readable(path.name), folder / path.name)


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateFileW.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
    _kernel32.CreateFileW.restype = HANDLE
    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING, _FOLDERS_TOO = 0x80, 0x7, 3, 0x02000000
    _UNIX_EPOCH = 116_444_736 * 10**9
    """1970 in Windows's ticks of 100 ns since 1601."""

    def _change_time(path: Path, status: os.stat_result) -> int:
        """The `ChangeTime` of `FILE_BASIC_INFO`, since `st_ctime` is the time of creation on Windows."""
        opening = _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_TOO, None
        handle, basic_info = HANDLE(_kernel32.CreateFileW(str(path), *opening)), (ctypes.c_int64 * 5)()
        # If either call fails, the times stay at 1601, and the stamp goes by the time of writing.
        _kernel32.GetFileInformationByHandleEx(handle, 0, basic_info, ctypes.sizeof(basic_info))
        _kernel32.CloseHandle(handle)
        return 100 * (int(basic_info[3]) - _UNIX_EPOCH)

else:

    def _change_time(path: Path, status: os.stat_result) -> int:
        return status.st_ctime_ns


def stamp(path: Path) -> tuple[int, int]:
    """The file's length and time of change; zeros if it is gone."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return 0, 0
    # The later of the two, because copying one crop over another can keep both length and mtime.
    return status.st_size, max(status.st_mtime_ns, _change_time(path, status))


@lru_cache(maxsize=2**16)
def digest(path: Path, stamp: tuple[int, int]) -> str:
    """The SHA-256 of the file's content, remembered for as long as its stamp is the same."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{path}: the file cannot be read ({error.strerror}).") from error


def glimpse(path: Path) -> bytes:
    """A few bytes from the middle of a file, which tell most pictures apart; none if it cannot be read."""
    with suppress(OSError), path.open("rb", buffering=0) as file:
        file.seek(file.seek(0, os.SEEK_END) // 2)
        return file.read(256)
    return b""


class PathKeys:
    """Gives every way of writing a file's path one key. Each folder's links are resolved only once."""

    def __init__(self) -> None:
        self._real = lru_cache(maxsize=None)(os.path.realpath)

    def __call__(self, path: Path | str) -> str:
        folder, name = os.path.split(path)
        return os.path.normcase(readable(f"{self._real(folder)}/{name}"))


def current_digest(path: Path) -> str:
    """The SHA-256 of a file as it is now; empty if it cannot be read."""
    with suppress(OSError, ValueError, UserError):
        if path.is_file():
            return digest(path, stamp(path))
    return ""

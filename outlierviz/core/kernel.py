"""The decorator for the loops that numba compiles."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import config, njit

from outlierviz.core.files import try_writing, user_folder


@cache
def _cache_setting(source_folder: Path) -> str | None:
    """The first `CACHE_DIR` with which numba can write, if any. The empty one means beside the source.

    numba's own search uses `tempfile`, and so hangs on Windows at a folder that is not writable.
    """
    for setting in (config.CACHE_DIR, "", str(user_folder("cache") / "kernels")):
        folder = Path(setting) if setting else source_folder / "__pycache__"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            try_writing(folder)
            return setting
    return None


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit(**options)`, but the function releases the GIL and its machine code is kept on disk.

    Where neither the package nor the user's cache folder is writable, it is compiled in each process.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        setting = _cache_setting(Path(inspect.getfile(function)).parent)
        if setting is not None:
            config.CACHE_DIR = setting
        return njit(nogil=True, cache=setting is not None, **options)(function)

    return decorate

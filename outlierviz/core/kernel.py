"""The decorator for the loops that numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit(**options)`, but the function releases the GIL and its machine code is kept on disk.

    Where neither the package nor the user's cache folder is writable, it is compiled in each process.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # numba has found no folder for its cache.
            return njit(nogil=True, **options)(function)

    return decorate

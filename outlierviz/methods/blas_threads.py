"""Matrix products inside our own threads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401 (the controller finds only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

from outlierviz.core.process_settings import SharedSetting

_loaded = ThreadpoolController()
# threadpoolctl lets only the thread that set a limit lift it, so one thread does both for everyone.
_keeper = ThreadPoolExecutor(1, thread_name_prefix="outlierviz-blas")


@contextmanager
def _one_thread(libraries: ThreadpoolController) -> Iterator[None]:
    limit = _keeper.submit(libraries.limit, limits=1, user_api="blas").result()
    try:
        yield
    finally:
        _keeper.submit(limit.restore_original_limits).result()


serial_blas = SharedSetting(lambda: _one_thread(_loaded))
"""Keeps BLAS on the calling thread: its own threads fight ours, and their number changes its rounding."""


@cache
def _added_by_scipy() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it is slow to import, and most methods do without it)

    every, known = ThreadpoolController(), {each["filepath"] for each in _loaded.info()}
    return every.select(filepath=[each["filepath"] for each in every.info() if each["filepath"] not in known])


@contextmanager
def _both() -> Iterator[None]:
    with serial_blas(), _one_thread(_added_by_scipy()):
        yield


serial_scipy_blas = SharedSetting(_both)
"""`serial_blas` for code that also calls SciPy, which brings a BLAS of its own."""

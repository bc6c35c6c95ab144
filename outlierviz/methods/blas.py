"""Matrix products inside our own threads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which the controller must find)
from threadpoolctl import ThreadpoolController

from outlierviz.core.threads import SharedSetting

_controller = ThreadpoolController()
# threadpoolctl lets only the thread that set a limit lift it, so one thread does both for everyone.
_keeper = ThreadPoolExecutor(1, thread_name_prefix="outlierviz-blas")


@contextmanager
def _one_thread() -> Iterator[None]:
    limit = _keeper.submit(_controller.limit, limits=1, user_api="blas").result()
    try:
        yield
    finally:
        _keeper.submit(limit.restore_original_limits).result()


serial_blas = SharedSetting(_one_thread)
"""Keeps BLAS on the calling thread: its own threads fight ours, and their number changes its rounding."""

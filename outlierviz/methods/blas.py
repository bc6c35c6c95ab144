"""Matrix products inside our own threads."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which the controller must find)
from threadpoolctl import ThreadpoolController

_controller, _limit, _lock = ThreadpoolController(), ExitStack(), threading.Lock()
# threadpoolctl lets only the thread that set a limit lift it, so one thread does both for everyone.
_keeper = ThreadPoolExecutor(1, thread_name_prefix="outlierviz-blas")
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread: its own threads fight ours, and their number changes its rounding.

    The limit is the whole process's, so it is lifted when the last of several threads leaves.
    """
    global _users
    with _lock:
        if not _users:
            _keeper.submit(
                lambda: _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
            ).result()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _keeper.submit(_limit.close).result()

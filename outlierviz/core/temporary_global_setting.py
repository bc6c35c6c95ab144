"""Changing a library's process-wide setting only while our own work runs."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ContextDecorator


class SharedSetting(ContextDecorator):
    """A change that the first thread to need it makes, and that the last one to finish undoes.

    `change` makes a context manager, which one thread may enter and another leave. The instance is itself
    a context manager and a decorator; they may be nested.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._lock, self._users = change, threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._made = self._change()
                self._made.__enter__()
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._made.__exit__(None, None, None)

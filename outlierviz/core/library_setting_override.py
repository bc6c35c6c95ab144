"""Changing a library's process-wide setting only while our own work runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


class SharedSetting:
    """A change that the first thread to need it makes, and that the last one to finish undoes.

    `change` makes a context manager, which one thread may enter and another leave. Call the instance to get
    a context manager or a decorator; they may be nested.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock, self._undo, self._users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()

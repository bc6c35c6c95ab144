"""Spreading work over the cores, with cancelling and progress.

The caller of a long computation describes its wishes once, with `task`. Code at any depth below
honours them through `raise_if_cancelled` and `thread_map`, so no function needs arguments for them.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ContextDecorator, contextmanager
from contextvars import ContextVar, copy_context
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeVar

from outlierviz.core.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Task(NamedTuple):
    stop: Callable[[], bool] = lambda: False
    """Whether to give up. It may also wait, to let more urgent work pass."""
    report: Callable[[str, int, int], None] = lambda label, done, total: None
    """Receives progress, on any thread."""
    jobs: int = CORES


_current = ContextVar("task", default=Task())  # noqa: B039 (immutable)


_pool = ThreadPoolExecutor(2 * max(CORES - 1, 1), thread_name_prefix="outlierviz")
"""Callers work too. This is enough help for two at once, so that a drag has every core during a batch."""


def current() -> Task:
    return _current.get()


@contextmanager
def task(**changes: Any) -> Iterator[None]:
    """Run the block with some fields of the current `Task` changed."""
    token = _current.set(current()._replace(**changes))
    try:
        yield
    finally:
        _current.reset(token)


def raise_if_cancelled() -> None:
    """Raise `Cancelled` if the work is no longer wanted."""
    if current().stop():
        raise Cancelled


def thread_map(function: Callable[[T], R], items: Sequence[T], *, label: str | None = None) -> list[R]:
    """Map over threads, in order, and stop between two items if the work is cancelled or one has failed.

    With a label, progress is reported. A call inside another one stays on its thread, and reports nothing.
    """
    if len(items) == 1:
        raise_if_cancelled()
        return [function(items[0])]
    outer = current()
    threads = min(outer.jobs, len(items))
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    indices, finished, abandoned = count(), count(1), threading.Event()
    inner = outer._replace(stop=lambda: abandoned.is_set() or outer.stop())
    if threads > 1:
        inner = inner._replace(jobs=1, report=Task().report)

    def work() -> None:
        try:
            with task(**inner._asdict()):
                while (index := next(indices)) < len(items):
                    raise_if_cancelled()
                    results[index] = function(items[index])
                    if label:
                        outer.report(label, next(finished), len(items))
        except BaseException as error:
            errors.append(error)
            abandoned.set()

    helpers = [_pool.submit(copy_context().run, work) for _ in range(threads - 1)]
    work()
    try:
        # A helper that has not begun is waiting behind other work, and nothing is left for it to do.
        started = [helper for helper in helpers if not helper.cancel()]
        for helper in started:
            helper.result()
    finally:
        abandoned.set()  # In case Ctrl-C ends the wait.
    if errors:
        # The first is the cause. Left in the list, it would be in a cycle with this frame and its arrays.
        del errors[1:]
        raise errors.pop()
    return results


def blocks(total: int, *, most: int, multiple: int = 1) -> list[slice]:
    """Cut `range(total)` into near-equal slices of about `most` items at most, some for each thread.

    Every slice starts at a multiple of `multiple`.
    """
    jobs = current().jobs
    units = math.ceil(total / multiple)
    slices_per_thread = math.ceil(total / (max(most, 1) * jobs))
    pieces = max(1, min(units, jobs * slices_per_thread))
    edges = [min(total, units * piece // pieces * multiple) for piece in range(pieces + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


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

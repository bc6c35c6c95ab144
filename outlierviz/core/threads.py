"""Spreading work over the cores, with cancelling and progress.

The caller of a long computation describes its wishes once, with `task`. Code at any depth below
honours them through `raise_if_cancelled` and `thread_map`, so no function needs arguments for them.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import count, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from outlierviz.core.errors import Cancelled

if TYPE_CHECKING:
    from concurrent.futures import Executor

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


@cache
def _pool() -> "Executor":
    """Callers work too. This is enough help for two at once, so that a drag has every core during a batch."""
    from concurrent.futures import ThreadPoolExecutor  # Late, so that `--help` stays quick.

    return ThreadPoolExecutor(2 * max(CORES - 1, 1), thread_name_prefix="outlierviz")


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
    """Map over threads, in order, with a checkpoint before each item.

    With a label, progress through several is reported. A call inside another one stays on its thread.
    """
    outer = current()
    threads = min(outer.jobs, len(items))
    if len(items) == 1:
        raise_if_cancelled()
        return [function(items[0])]
    results: list[Any] = [None] * len(items)
    taken, finished, failed = count(), count(1), threading.Event()

    def work() -> None:
        inner = {"jobs": 1, "report": Task().report} if threads > 1 else {}
        with task(stop=lambda: failed.is_set() or outer.stop(), **inner):
            while (index := next(taken)) < len(items):
                raise_if_cancelled()
                results[index] = function(items[index])
                if label:
                    outer.report(label, next(finished), len(items))

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
            failed.set()

    errors: list[BaseException] = []
    helpers = [_pool().submit(copy_context().run, guarded) for _ in range(threads - 1)]
    guarded()
    try:
        for helper in [each for each in helpers if not each.cancel()]:
            helper.result()
    finally:
        failed.set()
    if errors:
        del errors[1:]
        raise errors.pop()
    return results


def blocks(total: int, *, most: int, multiple: int = 1) -> list[slice]:
    """Cut `range(total)` into near-equal slices of about `most` items at most, some for each thread.

    Every slice starts at a multiple of `multiple`.
    """
    jobs, units = current().jobs, -(-total // multiple)
    pieces = max(1, min(units, jobs * -(-total // (max(most, 1) * jobs))))
    edges = [min(total, units * piece // pieces * multiple) for piece in range(pieces + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]

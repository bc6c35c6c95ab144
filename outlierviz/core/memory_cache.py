"""One cache for every stage of the pipeline, within one memory budget."""

import gc
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from operator import attrgetter
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from outlierviz.core.threads import current

F = TypeVar("F", bound=Callable[..., Any])

BUDGET = 48 * 2**20
"""Bytes for results other than each stage's newest, which is what is on screen."""

_SPARE = attrgetter("spare")
_ENTRY = 2048  # A generous allowance for a key, so that tiny results are bounded too.


def _parts(value: Any) -> Iterator[Any]:
    """The value and all that it holds, in whatever attributes and containers. Code is left out."""
    seen, waiting = set[int](), [value]
    while waiting:
        if id(each := waiting.pop()) in seen or isinstance(each, type | ModuleType):
            continue
        seen.add(id(each))
        if isinstance(each, FunctionType):
            waiting += each.__closure__ or ()
            continue
        yield each
        if _declared_bytes(each) is None:
            waiting += gc.get_referents(each)


def _declared_bytes(value: Any) -> int | None:
    return size if isinstance(size := getattr(value, "nbytes", None), int) else None


def _weight(value: Any) -> int:
    if declared := _declared_bytes(value):
        return declared
    return sum(_declared_bytes(each) or sys.getsizeof(each) for each in _parts(value))


def is_huge(nbytes: int) -> bool:
    """Whether a result of this size must go before its successor is made, so that the two never coexist."""
    return nbytes > 4 * BUDGET


class _Identity:
    """Stands for an unhashable object, and equals only what stands for the same one."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def snapshot(value: Any) -> Hashable:
    """A cache key for any value. Lists, sets, mappings and arrays are taken by their present content."""
    with suppress(TypeError):
        hash(value)
        return cast(Hashable, value)
    if isinstance(value, Mapping):
        return dict, snapshot(tuple(value.items()))
    if isinstance(value, tuple | list | set):
        return type(value), *map(snapshot, value)
    if hasattr(value, "__array_interface__") and hasattr(value, "dtype"):
        import hashlib

        return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()
    return _Identity(value)


class _Key:
    """A call's arguments, hashed once. A whole gallery may be among them."""

    __slots__ = "hash", "parts"

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.parts = tuple([getattr(argument, "key", argument) for argument in arguments])
        self.hash = hash(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.parts == self.parts

    def __hash__(self) -> int:
        return self.hash


class _Stage:
    def __init__(self) -> None:
        self.kept: dict[Hashable, tuple[Any, int]] = {}  # Oldest first.
        self.alive: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self.total = self.spare = 0
        """The bytes of all its results, and of all but the newest."""

    def _count(self, change: int) -> None:
        self.total += change
        self.spare = self.total - next(reversed(self.kept.values()))[1] if self.kept else 0

    def find(self, key: Hashable) -> Any:
        if found := self.kept.pop(key, None):
            self.kept[key] = found
            self._count(0)
            return found[0]
        return self.alive.get(key)

    def keep(self, key: Hashable, value: Any) -> None:
        if type(value).__weakrefoffset__:  # Numbers and tuples have no weak references.
            self.alive[key] = value
        if current().remember and key not in self.kept:
            weight = _weight(value) + _ENTRY
            while self.kept and self.total > BUDGET / 3 * len(self.kept):  # Too large to be worth a history.
                self.shed()
            self.kept[key] = value, weight
            self._count(weight)
            while sum(map(_SPARE, _stages)) > BUDGET:
                max(_stages, key=_SPARE).shed()

    def shed(self) -> Any:
        value, weight = self.kept.pop(next(iter(self.kept)))
        self._count(-weight)
        return value

    def drop_holders_of(self, part: Any) -> None:
        for key, (value, weight) in list(self.kept.items()):
            if any(each is part for each in _parts(value)):
                del self.kept[key]
                self._count(-weight)

    def make_room(self) -> None:
        """Drop a huge result, and with it the results of other stages that would keep it in memory."""
        while is_huge(self.total):
            outgoing = self.shed()
            for other in _stages:
                if is_huge(other.total):
                    other.drop_holders_of(outgoing)


_stages: list[_Stage] = []
_lock = threading.RLock()


def cached(function: F) -> F:
    """Remember a pure function's results, which callers must not change.

    Arguments are positional. Each is hashable, or has a `key` that stands for it, so that the cache holds
    no input alive. A result is found for as long as the budget or anything else holds it.
    """
    stage = _Stage()
    with _lock:
        _stages.append(stage)

    @wraps(function)
    def lookup(*arguments: Any) -> Any:
        key = _Key(arguments)
        with _lock:
            if (value := stage.find(key)) is None:
                stage.make_room()
        if value is None:
            value = function(*arguments)
            with _lock:
                stage.keep(key, value)
        return value

    return cast(F, lookup)


def clear_cache() -> None:
    """Empty the cache."""
    with _lock:
        for stage in _stages:
            stage.kept.clear()
            stage.alive.clear()
            stage.total = stage.spare = 0

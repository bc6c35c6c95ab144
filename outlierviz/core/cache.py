"""Caches in memory. Each cached function owns one, and says how much it keeps."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

F = TypeVar("F", bound=Callable[..., Any])


def cached(*, results: int, megabytes: float = math.inf) -> Callable[[F], F]:
    """Keep a pure function's latest results, which callers must not change.

    Room is made before a new result is computed. So a result that is larger than the whole cache is kept
    until the next is asked for, and the two are never in memory together. A result that has been dropped is
    still found while something else holds it, as a gallery holds its faces.

    The function's arguments are positional. Each is hashable, or has a `key` that stands for it, so that the
    cache holds no input alive.

    Parameters
    ----------
    results : int
        How many to keep. Those that were used longest ago go first.
    megabytes : float, optional
        A limit on all but the newest, for results whose size depends on the data. They must have `nbytes`.
    """

    def decorate(function: F) -> F:
        cache = _Cache(results, megabytes * 1e6)
        _caches.append(cache)

        @wraps(function)
        def lookup(*arguments: Any) -> Any:
            key = _Key(arguments)
            value = cache.find(key)
            if value is None:
                cache.make_room()
                value = function(*arguments)
                cache.keep(key, value)
            return value

        return cast(F, lookup)

    return decorate


def clear_cache() -> None:
    """Empty every cache."""
    for cache in _caches:
        cache.clear()


class _Key:
    """A call's arguments, hashed once. A whole gallery may be among them."""

    __slots__ = "hash", "parts"

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.parts = tuple(getattr(argument, "key", argument) for argument in arguments)
        self.hash = hash(self.parts)

    def __eq__(self, other: object) -> bool:
        # Weak references compare keys while Python exits, when the name `_Key` is already gone.
        return isinstance(other, type(self)) and other.parts == self.parts

    def __hash__(self) -> int:
        return self.hash


class _Cache:
    """One function's results. Any thread may use it."""

    def __init__(self, most_results: int, most_bytes: float) -> None:
        self._most_results = most_results
        self._most_bytes = most_bytes
        self._kept: OrderedDict[_Key, Any] = OrderedDict()  # The one used longest ago is first.
        self._bytes = 0
        self._alive: WeakValueDictionary[_Key, Any] = WeakValueDictionary()
        self._lock = threading.RLock()

    def find(self, key: _Key) -> Any:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
            return self._alive.get(key)

    def make_room(self) -> None:
        with self._lock:
            while len(self._kept) >= self._most_results or self._bytes > self._most_bytes:
                _, oldest = self._kept.popitem(last=False)
                self._bytes -= self._size_of(oldest)

    def keep(self, key: _Key, value: Any) -> None:
        with self._lock:
            if key in self._kept:  # Another thread computed it at the same time.
                return
            self.make_room()  # Other threads may have taken the room since.
            self._kept[key] = value
            self._bytes += self._size_of(value)
            with suppress(TypeError):  # Tuples, lists and dicts have no weak references.
                self._alive[key] = value

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._alive.clear()
            self._bytes = 0

    def _size_of(self, value: Any) -> int:
        return 0 if self._most_bytes == math.inf else int(value.nbytes)


_caches: list[_Cache] = []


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
        return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()
    return _Identity(value)


class _Identity:
    """Stands for an unhashable object, and equals only what stands for the same one."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)

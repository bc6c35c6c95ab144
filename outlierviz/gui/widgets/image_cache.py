"""The window's one cache of images that are ready to be drawn. Only the window's thread uses it."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

BUDGET = 48 * 2**20
"""Bytes for the images that no view holds."""

_OVERHEAD = 1024
"""Bytes that each entry counts for beside its image, so that the number of tiny ones is bounded too."""


class CachedImage(NamedTuple):
    image: Any
    nbytes: int
    made_for: object
    """Says which version of its key's picture this is. An older one can stand in while a newer is made."""


class ImageCache:
    """Each key has one image. Past the budget, the one that was drawn longest ago goes first."""

    def __init__(self) -> None:
        self.kept: OrderedDict[Hashable, CachedImage] = OrderedDict()
        self.nbytes = 0
        self._held: WeakKeyDictionary[object, set[Hashable]] = WeakKeyDictionary()

    def get(self, key: Hashable) -> CachedImage | None:
        if found := self.kept.get(key):
            self.kept.move_to_end(key)
        return found

    def put(self, key: Hashable, image: Any, nbytes: int, made_for: object = None) -> None:
        self._drop(key)
        self.kept[key] = CachedImage(image, nbytes + _OVERHEAD, made_for)
        self.nbytes += nbytes + _OVERHEAD
        held = {each for keys in self._held.values() for each in keys if each in self.kept}
        allowed = BUDGET + sum(self.kept[each].nbytes for each in held)
        while self.nbytes > allowed:
            self._drop(next(each for each in self.kept if each not in held))

    def hold(self, view: object, keys: Iterable[Hashable]) -> None:
        """Keep these images whatever their size, until the view holds others. Then they go at once."""
        before, self._held[view] = self._held.get(view, set()), set(keys)
        for key in before.difference(*self._held.values()):
            self._drop(key)

    def clear(self) -> None:
        """Drop every image that no view holds."""
        for key in set(self.kept).difference(*self._held.values()):
            self._drop(key)

    def _drop(self, key: Hashable) -> None:
        if old := self.kept.pop(key, None):
            self.nbytes -= old.nbytes


IMAGES = ImageCache()

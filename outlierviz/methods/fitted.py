"""A method fitted to a gallery. Every call into a method's own code passes through here.

So whatever a method raises, or gives in the wrong shape, becomes a `MethodError` that names it.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.types import Floats, Point
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Gallery, Sample
from outlierviz.methods.base import Method, Model
from outlierviz.methods.panels import Explanation, Row


def checked_measurement(name: str) -> str:
    """The name of a measurement, which also names a file among the results. Raises ValueError."""
    if not re.fullmatch(r"(?!scores$|images$)[a-z][a-z0-9_]*", name):
        raise ValueError(f"{name!r} cannot name a measurement: choose another word in lower case")
    return name


@contextmanager
def blaming(method: Method) -> Iterator[None]:
    """Within the block, an unforeseen exception is this method's."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        raise MethodError.of(f"The method {method.name} failed", error) from error


@dataclass(frozen=True, eq=False)
class FittedMethod:
    method: Method
    gallery: Gallery
    model: Model

    @classmethod
    def of(cls, method: Method, gallery: Gallery) -> "FittedMethod":
        with blaming(method):
            for name in method.measurements:
                checked_measurement(name)
            return cls(method, gallery, method.fit(gallery))

    @property
    def key(self) -> Hashable:
        return self.method.key, self.gallery.key

    @property
    def nbytes(self) -> int:
        """A model does not say how large it is, so its gallery's size stands for it."""
        return self.gallery.nbytes

    @property
    def notes(self) -> tuple[str, ...]:
        with blaming(self.method):
            return tuple(self.model.notes)

    def _checked(self, values: Any, *rows: int) -> Floats:
        if np.shape(values) != (*rows, len(self.gallery)):
            raise UserError(
                f"{self.method.name} must give one score for each of {len(self.gallery)} gallery images."
            )
        return np.asarray(values, float)

    def scores(self, sample: Sample) -> Floats:
        with blaming(self.method):
            return self._checked(self.model.scores(sample))

    def measure(self, sample: Sample) -> tuple[Floats, ...]:
        """The scores, then each of the method's `measurements`."""
        with blaming(self.method):
            if len(found := self.model.measure(sample)) != 1 + len(self.method.measurements):
                raise ValueError("`measure` must return the scores, then each declared measurement")
            return tuple(map(self._checked, found))

    def scores_over(self, sample: Sample, values: Sequence[Any]) -> Floats:
        with blaming(self.method):
            return self._checked(self.model.scores_over(sample, values), len(values))

    def explain(self, sample: Sample, index: int) -> Explanation | None:
        with blaming(self.method):
            if not isinstance(found := self.model.explain(sample, index), Explanation | None):
                raise TypeError(f"`explain` returned a {type(found).__name__}, and not an Explanation")
            return found

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        with blaming(self.method):
            return tuple(Row(row.title, row.panels) for row in self.model.inspect(sample, shown, spot))


fitted = cached(results=4, megabytes=LARGE_GALLERY_MB)(FittedMethod.of)

fitted_beside = cached(results=8, megabytes=LARGE_GALLERY_MB)(FittedMethod.of)
"""For a method that only explains or is tried as a remedy, lest it push out the one that ranks."""

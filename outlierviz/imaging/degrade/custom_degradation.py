"""Degradations that users write as functions. Importing this loads no numerical library."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.parameters import Number
from outlierviz.core.text import kind_of
from outlierviz.core.types import Eyes, Floats

NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True, eq=False)
class CustomDegradation:
    """A function as a kind of degradation. No two are equal, so no cache confuses two versions of one."""

    name: str
    function: Callable[..., Any]
    amounts: Number | None = None
    """None if it takes no amount."""
    usual: float = 0.0
    meaning: str = ""

    @classmethod
    def undeclared(cls, function: Callable[..., Any]) -> "CustomDegradation":
        """A plain function. The brackets in its name keep saved results from taking it for another kind."""
        name = str(getattr(function, "__name__", "")).lower()
        return cls(f"{name if NAME.fullmatch(name) else 'function'}()", function)

    @classmethod
    def missing(cls, written: str) -> "CustomDegradation":
        """Stands for a degradation in saved results that this program does not have."""

        def refuse(image: Floats) -> Floats:
            raise UserError("it is not here, so load its plug-in and open the results again")

        return cls(written, refuse)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<Degradation {self.name}>"

    @cached_property
    def _takes(self) -> frozenset[str]:
        with suppress(ValueError):  # A function that is written in C may have no signature.
            return frozenset(list(inspect.signature(self.function).parameters)[1:])
        return frozenset()

    def applied(self, plane: Floats, amount: float, eyes: Eyes, seed: int) -> Floats:
        """Degrade one grey image in [0, 1]. Whatever goes wrong becomes a `MethodError`."""
        import numpy as np

        offered = {"eyes": eyes, "rng": np.random.default_rng([seed, 2])}
        if self.amounts:
            offered["amount"] = amount
        keywords = {name: value for name, value in offered.items() if name in self._takes}
        try:
            made = self.function(plane.copy(), **keywords)
            if np.shape(made) != plane.shape:
                raise UserError(f"it must return an image of the shape {plane.shape}, not {kind_of(made)}")
            values = np.asarray(made, np.float32)
            if np.asarray(made).dtype == np.uint8 and values.max() > 1:
                values /= 255
            # Noise may overshoot 1, and is clipped. A mean this far above it is a scale of 0 to 255.
            if not np.isfinite(values).all() or values.mean() > 4:
                raise UserError("it must return numbers from 0 for black to 1 for white")
        except MemoryError:
            raise
        except UserError as error:
            raise MethodError(f"The degradation {self.name} failed: {str(error).rstrip('.')}.") from error
        except Exception as error:
            raise MethodError.of(f"The degradation {self.name} failed", error) from error
        return values.clip(0, 1)

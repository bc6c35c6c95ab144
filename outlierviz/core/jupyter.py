"""How results draw themselves in Jupyter, although the figures lie in a higher layer than they do."""

from collections.abc import Callable
from typing import Any, ClassVar


class Drawn:
    """A result that a notebook shows as its figure."""

    renderer: ClassVar[Callable[[Any], bytes] | None] = None
    """Gives a result's figure as a PNG. The Python interface sets it."""

    def _repr_png_(self) -> bytes | None:
        return Drawn.renderer(self) if Drawn.renderer else None

"""Face recognition under occlusion, explained pixel by pixel.

import outlierviz as ov

data = ov.load()  # The demo; or a folder, a manifest or arrays.
run = ov.evaluate(data, ov.method("outlier", threshold=1.5), degrade="scarf:1")
ov.figure(ov.match(data, "s7/8.png")).savefig("s7.pdf")
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outlierviz.api import *  # noqa: F403

    __version__: str


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line can set the process up before NumPy loads."""
    if name == "__version__":
        return import_module("importlib.metadata").version("outlierviz")
    # `from outlierviz import cli` asks for the name here before it looks for a package.
    if find_spec(f"outlierviz.{name}") is None and name in (*__dir__(), "__all__"):
        return getattr(import_module("outlierviz.api"), name)
    raise AttributeError(f"module 'outlierviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module("outlierviz.api").__all__, "__version__"]

"""Face recognition under occlusion, explained pixel by pixel.

import outlierviz as ov

data = ov.load()  # The demo; or a folder, a manifest or arrays.
run = ov.evaluate(data, ov.method("outlier", threshold=1.5), degrade="scarf:1")
ov.figure(ov.match(data, "s7/8.png")).savefig("s7.pdf")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outlierviz.api import (
        dataframe,
        diagnose,
        evaluate,
        figure,
        load,
        load_plugin,
        load_results,
        match,
        method,
        remedies,
        save,
        save_scores,
        save_tables,
        show,
        sweep,
        tables,
        verify,
        verify_pairs,
    )
    from outlierviz.core.errors import UserError
    from outlierviz.core.parameters import Choice, Number, Parameter
    from outlierviz.imaging.degradation_kinds import degradation
    from outlierviz.methods.base import Input, Method, Model
    from outlierviz.methods.embedding_adapter import EmbeddingMethod

__all__ = [
    "Choice",
    "EmbeddingMethod",
    "Input",
    "Method",
    "Model",
    "Number",
    "Parameter",
    "UserError",
    "dataframe",
    "degradation",
    "diagnose",
    "evaluate",
    "figure",
    "load",
    "load_plugin",
    "load_results",
    "match",
    "method",
    "remedies",
    "save",
    "save_scores",
    "save_tables",
    "show",
    "sweep",
    "tables",
    "verify",
    "verify_pairs",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'outlierviz' has no attribute {name!r}")
    homes = (
        "core.parameters",
        "imaging.degradation_kinds",
        "methods.base",
        "methods.embedding_adapter",
        "api",
    )
    modules = (import_module(f"outlierviz.{home}") for home in homes)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__

"""The Python interface. `__all__` is what users reach as attributes of `outlierviz`."""

from outlierviz.api.arguments import load_plugin, method
from outlierviz.api.data import load
from outlierviz.api.export import (
    dataframe,
    figure,
    load_results,
    png,
    save,
    save_scores,
    save_tables,
    tables,
)
from outlierviz.api.run import diagnose, evaluate, match, remedies, show, sweep, verify, verify_pairs
from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.parameters import Choice, Number, Parameter
from outlierviz.data.dataset import Dataset
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep
from outlierviz.explain.comparison import Comparison
from outlierviz.imaging.degrade.kinds import degradation
from outlierviz.methods.base import Input, Method, Model
from outlierviz.methods.embedding import EmbeddingMethod

__all__ = [
    "Choice",
    "Comparison",
    "Dataset",
    "EmbeddingMethod",
    "Input",
    "Method",
    "Model",
    "Number",
    "Parameter",
    "Run",
    "Sweep",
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

Drawn.renderer = png

"""The Python interface. Users reach its functions as attributes of `outlierviz`."""

from outlierviz.api.argument_conversion import load_plugin, method
from outlierviz.api.batches import diagnose, evaluate, sweep, verify_pairs
from outlierviz.api.load_face_datasets import load
from outlierviz.api.match_and_verify import match, remedies, show, verify
from outlierviz.api.result_export import (
    dataframe,
    figure,
    load_results,
    png,
    save,
    save_scores,
    save_tables,
    tables,
)
from outlierviz.core.jupyter_display import Drawn

__all__ = [
    "dataframe",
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

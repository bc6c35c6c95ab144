"""The papers' tables and figures, as presets over `evaluate` and `sweep`. Importing this loads no NumPy."""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from outlierviz.core.text_table import TextTable
from outlierviz.core.types import Size
from outlierviz.evaluation.experiments.catalogue import EXPERIMENTS, Experiment, experiment
from outlierviz.evaluation.experiments.result import ExperimentResult

if TYPE_CHECKING:
    from outlierviz.data.dataset import Dataset

__all__ = ["EXPERIMENTS", "Experiment", "ExperimentResult", "TextTable", "experiment", "run"]


def run(
    name: str, dataset: "Dataset", *, protocol: str | None = None, seed: int = 0, size: Size | None = None
) -> ExperimentResult:
    """Run an experiment. `protocol` and `size` replace the data's own, unless it fixes them.

    Progress and cancelling come through `core.threads`.
    """
    from outlierviz.evaluation.experiments.shared_data_and_settings import ExperimentContext

    chosen = experiment(name)
    dataset = replace(dataset, template=dataset.template.resized(size))
    module, function = chosen.preset.split(".")
    outcome: ExperimentResult = getattr(import_module(f"{__name__}.{module}"), function)(
        ExperimentContext(chosen, dataset, protocol, seed)
    )
    return outcome

"""The papers' tables and figures, as presets over `evaluate` and `sweep`."""

from collections.abc import Sequence
from dataclasses import replace

from outlierviz.core.tables import TextTable
from outlierviz.core.types import Size
from outlierviz.data.dataset import Dataset
from outlierviz.evaluation.experiments.catalogue import EXPERIMENTS, experiment
from outlierviz.evaluation.experiments.context import Experiment, ExperimentContext, ExperimentResult
from outlierviz.matching.settings import Settings

__all__ = ["EXPERIMENTS", "Experiment", "ExperimentResult", "TextTable", "experiment", "run"]


def run(
    name: str,
    dataset: Dataset,
    *,
    protocol: str | None = None,
    seed: int = 0,
    size: Size | None = None,
    settings: Sequence[Settings] = (),
) -> ExperimentResult:
    """Run an experiment. `protocol` and `size` replace the data's own, unless it fixes them.

    Only `faithfulness` takes `settings`, and measures each.
    Progress and cancelling come through `core.threads`.
    """
    chosen = experiment(name)
    dataset = replace(dataset, template=dataset.template.resized(size))
    return chosen.preset(ExperimentContext(chosen, dataset, protocol, seed, settings))

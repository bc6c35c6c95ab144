"""The papers' tables and figures, as presets over `evaluate` and `sweep`. Importing this loads no NumPy."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

from outlierviz.core.errors import UserError
from outlierviz.core.threads import task
from outlierviz.core.types import Size
from outlierviz.evaluation.experiments.outcome import Outcome, Table

if TYPE_CHECKING:
    from outlierviz.data.dataset import Dataset

__all__ = ["EXPERIMENTS", "Experiment", "Outcome", "Table", "experiment", "run"]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    preset: str
    """The module and the function that run it."""
    needs: str = ""
    """The data without which it cannot run, in words; empty if any faces will do."""

    @property
    def demo(self) -> bool:
        """Whether the demo will do."""
        return not self.needs


_AR = "the AR set, with files named like M-001-01.bmp"
_YALE = "the Yale B set, with files named like yaleB01_P00A+000E+00.pgm"

EXPERIMENTS = {
    each.name: each
    for each in (
        Experiment("outlier-table1", "Outlier paper, Table 1: with and without removal", "tables.removal"),
        Experiment("outlier-table2", "Outlier paper, Table 2: AR by condition", "tables.conditions", _AR),
        Experiment("outlier-table3", "Outlier paper, Table 3: other template methods", "tables.templates"),
        Experiment("outlier-table4", "Outlier paper, Table 4: benchmark methods", "tables.benchmarks"),
        Experiment("outlier-fig6", "Outlier paper, Fig. 6: synthetic sets A, B and C", "synthetic.sets"),
        Experiment("outlier-fig7", "Outlier paper, Fig. 7: window and threshold", "synthetic.windows"),
        Experiment("outlier-fig8", "Outlier paper, Fig. 8: stable windows by image size", "synthetic.sizes"),
        Experiment("outlier-fig9", "Outlier paper, Fig. 9: shifts", "synthetic.shifts"),
        Experiment("outlier-fig13", "Outlier paper, Fig. 13: outliers by occlusion", "shares.occlusion"),
        Experiment("outlier-fig14", "Outlier paper, Fig. 14: outliers by lighting", "shares.lighting", _YALE),
        Experiment("outlier-fig15", "Outlier paper, Fig. 15: outliers by pose", "shares.pose"),
        Experiment("pem-table2", "PEM paper, Table 2: black, white and noise blocks", "occlusions.blocks"),
        Experiment("pem-table3", "PEM paper, Table 3: sunglasses and scarves", "occlusions.disguises"),
    )
}


def experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise UserError(f"There is no experiment {name!r}: choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]


def run(
    name: str, dataset: "Dataset", *, protocol: str | None = None, seed: int = 0, size: Size | None = None
) -> Outcome:
    """Run an experiment. `protocol` and `size` replace the data's own, unless it fixes them.

    Progress and cancelling come through `core.threads`.
    """
    from outlierviz.data.loading import refreshed
    from outlierviz.evaluation.experiments.bench import Bench

    chosen, dataset = experiment(name), refreshed(dataset)
    dataset = replace(dataset, frame=dataset.frame.resized(size))
    module, function = chosen.preset.split(".")
    with task(remember=True):  # One gallery and one fit serve many runs.
        outcome: Outcome = getattr(import_module(f"{__name__}.{module}"), function)(
            Bench(chosen, dataset, protocol, seed)
        )
    return outcome

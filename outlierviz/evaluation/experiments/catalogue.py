"""The experiments that can be reproduced, by name."""

from outlierviz.core.errors import UserError
from outlierviz.evaluation.experiments import faithfulness, outlier, pem, synthetic
from outlierviz.evaluation.experiments.context import Experiment

FAITHFULNESS = "faithfulness"
"""The one experiment that is of neither paper, and that takes any method."""
_AR = "the AR set, with files named like M-001-01.bmp"
_YALE = "the Yale B set, with files named like yaleB01_P00A+000E+00.pgm"
EXPERIMENTS = {
    entry.name: entry
    for entry in (
        Experiment("outlier-table1", "Outlier paper, Table 1: with and without removal", outlier.removal),
        Experiment("outlier-table2", "Outlier paper, Table 2: AR by condition", outlier.conditions, _AR),
        Experiment("outlier-table3", "Outlier paper, Table 3: other template methods", outlier.templates),
        Experiment("outlier-table4", "Outlier paper, Table 4: benchmark methods", outlier.benchmarks),
        Experiment("outlier-fig6", "Outlier paper, Fig. 6: synthetic sets A, B and C", synthetic.sets),
        Experiment("outlier-fig7", "Outlier paper, Fig. 7: window and threshold", synthetic.windows),
        Experiment("outlier-fig8", "Outlier paper, Fig. 8: stable windows by image size", synthetic.sizes),
        Experiment("outlier-fig9", "Outlier paper, Fig. 9: shifts", synthetic.shifts),
        Experiment("outlier-fig13", "Outlier paper, Fig. 13: outliers by occlusion", outlier.occlusion),
        Experiment("outlier-fig14", "Outlier paper, Fig. 14: outliers by lighting", outlier.lighting, _YALE),
        Experiment("outlier-fig15", "Outlier paper, Fig. 15: outliers by pose", outlier.pose),
        Experiment("pem-table2", "PEM paper, Table 2: black, white and noise blocks", pem.blocks),
        Experiment("pem-table3", "PEM paper, Table 3: sunglasses and scarves", pem.disguises),
        Experiment(FAITHFULNESS, "Are the explanations true? Beside CorrRISE", faithfulness.faithfulness),
    )
}


def experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise UserError(f"There is no experiment {name!r}: choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]

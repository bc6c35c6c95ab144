"""The papers' tables and figures that can be reproduced, by name."""

from dataclasses import dataclass

from outlierviz.core.errors import UserError


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    preset: str
    """The module and the function that run it."""
    needs: str = ""
    """The data without which it cannot run, in words; empty if any faces will do."""

    @property
    def paper(self) -> str:
        """The paper that it is from: the first word of its name."""
        return self.name.partition("-")[0]

    @property
    def has_figure(self) -> bool:
        """Whether it reproduces a figure of the paper, and not a table."""
        return self.name.partition("-")[2].startswith("fig")

    @property
    def demo(self) -> bool:
        """Whether the demo will do."""
        return not self.needs


_AR = "the AR set, with files named like M-001-01.bmp"
_YALE = "the Yale B set, with files named like yaleB01_P00A+000E+00.pgm"
EXPERIMENTS = {
    each.name: each
    for each in (
        Experiment(
            "outlier-table1",
            "Outlier paper, Table 1: with and without removal",
            "outlier_paper_tables.removal",
        ),
        Experiment(
            "outlier-table2",
            "Outlier paper, Table 2: AR by condition",
            "outlier_paper_tables.conditions",
            _AR,
        ),
        Experiment(
            "outlier-table3",
            "Outlier paper, Table 3: other template methods",
            "outlier_paper_tables.templates",
        ),
        Experiment(
            "outlier-table4", "Outlier paper, Table 4: benchmark methods", "outlier_paper_tables.benchmarks"
        ),
        Experiment("outlier-fig6", "Outlier paper, Fig. 6: synthetic sets A, B and C", "synthetic_sets.sets"),
        Experiment("outlier-fig7", "Outlier paper, Fig. 7: window and threshold", "synthetic_sets.windows"),
        Experiment(
            "outlier-fig8", "Outlier paper, Fig. 8: stable windows by image size", "synthetic_sets.sizes"
        ),
        Experiment("outlier-fig9", "Outlier paper, Fig. 9: shifts", "synthetic_sets.shifts"),
        Experiment(
            "outlier-fig13",
            "Outlier paper, Fig. 13: outliers by occlusion",
            "outlier_fraction_figures.occlusion",
        ),
        Experiment(
            "outlier-fig14",
            "Outlier paper, Fig. 14: outliers by lighting",
            "outlier_fraction_figures.lighting",
            _YALE,
        ),
        Experiment(
            "outlier-fig15", "Outlier paper, Fig. 15: outliers by pose", "outlier_fraction_figures.pose"
        ),
        Experiment(
            "pem-table2", "PEM paper, Table 2: black, white and noise blocks", "pem_paper_tables.blocks"
        ),
        Experiment("pem-table3", "PEM paper, Table 3: sunglasses and scarves", "pem_paper_tables.disguises"),
    )
}


def experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise UserError(f"There is no experiment {name!r}: choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]

"""Section 6.2 of the outlier paper: how many pixels are outliers under occlusion, lighting and pose."""

from collections.abc import Iterable, Mapping

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text_table import Cell, TextTable
from outlierviz.core.types import Floats
from outlierviz.evaluation.experiments.result import ExperimentResult
from outlierviz.evaluation.experiments.shared_data_and_settings import (
    YALE,
    ExperimentContext,
    each_person,
    percentage,
)
from outlierviz.evaluation.probe_outcomes import Outcome as Result
from outlierviz.evaluation.run import Run, by_condition
from outlierviz.methods.panels import Curves, Grid, Panel, Row, Series, finite_range

COVERED = (1, 4, 9, 16, 25, 36, 49)
PLACEMENTS = 3
OCCLUSION = {1: (9.2, 4.2), 49: (23.5, 4.5)}
"""The paper's mean and deviation, by the percentage covered."""
POSE = (
    ("Turned left", None, None, 15.8, 1.4),
    ("Turned right", None, None, 21.3, 2.7),
    ("Raised", None, None, 15.1, 4.7),
    ("Lowered", None, None, 11.1, 7.4),
    ("Unconstrained", None, None, 15.8, 1.4),
    ("All", 22.7, 6.1, 15.8, 3.2),
)
"""The paper's means and deviations on PUT, from one gallery image and from several."""

_OUTLIERS = "Outliers (%)"
_GALLERIES = ("One gallery image", "Several")
_HEADER = ("One gallery image", "SD", "Several", "SD")
_MEANING = (
    "A figure is the mean share of outliers against the true person's best image, at its best of 5×5 "
    "shifts and θ = 2σ. SD is its standard deviation over the test images."
)


def _shares(results: Iterable[Result]) -> Floats:
    return np.array([each.truth.share for each in results if each.truth])


def _share(results: Iterable[Result]) -> tuple[float, float]:
    shares = _shares(results)
    return (percentage(shares.mean()), percentage(shares.std())) if shares.size else (np.nan, np.nan)


def occlusion(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(200)
    plans = [
        context.settings(degrade=f"texture:{covered / 100}", seed=(context.seed + placement) % 2**31)
        for covered in COVERED
        for placement in range(PLACEMENTS)
    ]
    results = context.steps(lambda each: context.evaluate(each).outcomes, plans)
    ours = [_share(sum(results[start:][:PLACEMENTS], ())) for start in range(0, len(plans), PLACEMENTS)]
    covered, (mean, deviation) = np.array(COVERED, float), np.array(ours).T
    gap = [np.nan]  # It breaks the line between the two edges.
    series = (
        Series("Ours", covered, mean),
        Series(
            "± SD",
            np.r_[covered, gap, covered],
            np.r_[mean - deviation, gap, mean + deviation],
            "dashed",
            "neutral",
        ),
        Series(
            "Paper", np.array(list(OCCLUSION), float), np.array([m for m, _ in OCCLUSION.values()]), "points"
        ),
    )
    cells = tuple(
        (size, *own, *OCCLUSION.get(size, (None, None))) for size, own in zip(COVERED, ours, strict=True)
    )
    return context.outcome(
        [TextTable(_OUTLIERS, ("Covered (%)", "Ours", "SD", "Paper", "SD"), cells)],
        [Row("", (Curves("", "Covered (% of the crop)", _OUTLIERS, series),))],
        _MEANING,
        "The paper covered neutral images of 200 people from AR and PUT with photographed occluders. Ours "
        f"are from {whole.label}, with a drawn texture at {PLACEMENTS} random places for each size.",
    )


def _conditions(runs: Iterable[Run]) -> dict[str, tuple[float, ...]]:
    """Each condition's mean and deviation in each run, side by side. A mere number is no condition."""
    groups = [by_condition(run.outcomes) for run in runs]
    names = dict.fromkeys(name for group in groups for name in group if name and not name.isdigit())
    return {name: sum((_share(group.get(name, ())) for group in groups), ()) for name in names}


def _means(found: Mapping[str, tuple[float, ...]]) -> Floats:
    return np.array(list(found.values()))[:, ::2]


def lighting(context: ExperimentContext) -> ExperimentResult:
    context.require(YALE)
    protocols = context.fixed("yaleb"), "condition:subset 1"
    runs = context.steps(lambda each: context.evaluate(context.settings(protocol=each)), protocols)
    found = dict(sorted(_conditions(runs).items()))
    subsets = np.array([float(name.split()[-1]) for name in found])
    series = tuple(
        Series(name, subsets, means) for name, means in zip(_GALLERIES, _means(found).T, strict=True)
    )
    return context.outcome(
        [TextTable(_OUTLIERS, ("Lighting", *_HEADER), tuple((name, *own) for name, own in found.items()))],
        [Row("", (Curves("", "Subset (5 is the most oblique light)", _OUTLIERS, series),))],
        _MEANING,
        "The one gallery image is lit from the front; the several are all of subset 1. The paper prints no "
        "figure, only a rise from subset 1 to 5, on its own crops of 10 people in 9 poses.",
    )


def _histograms(runs: Iterable[Run]) -> Curves:
    shares = [100 * _shares(run.outcomes) for run in runs]
    edges = np.arange(0.0, np.concatenate(shares).max(initial=0) + 2)
    series = (
        Series(name, edges, np.histogram(each, edges)[0].astype(float), "histogram")
        for name, each in zip(_GALLERIES, shares, strict=True)
    )
    return Curves("All poses", _OUTLIERS, "Test images", tuple(series))


def pose(context: ExperimentContext) -> ExperimentResult:
    """The data's conditions stand for poses. The one gallery image is each person's first."""
    parts = context.split()
    firsts = [own[0] for own in each_person(parts.gallery).values()]
    if len(firsts) == len(parts.gallery):
        raise UserError(
            f"{context.experiment.name} needs several gallery images of a person, and {parts.name} gives "
            "one: choose the protocol condition:A,B,C or first:N, or use a manifest with roles.",
            setting="protocol",
        )
    contexts = context.using(parts, firsts, parts.probes), context
    runs = context.steps(lambda each: each.evaluate(each.settings()), contexts)
    found = _conditions(runs)
    unposed = "" if found else "These data have no named conditions, so poses cannot be told apart."
    found["All"] = sum((_share(run.outcomes) for run in runs), ())
    cells: list[tuple[Cell, ...]] = [("ours", name, *own) for name, own in found.items()]
    cells += [("paper", *row) for row in POSE]
    panels: list[Panel] = [_histograms(runs)]
    if not unposed:
        means, columns = _means(found), ("one", "several")
        panels.append(
            Grid(
                "By pose",
                means,
                finite_range(means),
                "Gallery images",
                "Pose",
                columns,
                tuple(found),
                _OUTLIERS,
            )
        )
    return context.outcome(
        [TextTable(_OUTLIERS, ("Source", "Pose", *_HEADER), tuple(cells), 2)],
        [Row("", tuple(panels))],
        _MEANING,
        "The paper's figures are from PUT, with one frontal gallery image or 22. Ours are from "
        f"{context.label}, and the one image is each person's first in the gallery, like {firsts[0].name}.",
        unposed,
    )

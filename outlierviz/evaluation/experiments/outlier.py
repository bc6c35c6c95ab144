"""The outlier paper (James and Dimitrijev, 2010): Tables 1 to 4, and Section 6.2's shares of outliers."""

from collections.abc import Iterable, Mapping

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, TextTable
from outlierviz.core.types import Floats
from outlierviz.data.public_sets import AR_CONDITIONS
from outlierviz.evaluation.experiments.context import (
    AR,
    RAW,
    WHY_RAW,
    YALE,
    ExperimentContext,
    ExperimentResult,
    images_by_person,
    percentage,
    rate,
)
from outlierviz.evaluation.outcomes import Outcome, Tally
from outlierviz.evaluation.run import Run, by_condition
from outlierviz.methods.panels import Curves, Grid, Panel, Row, Series, finite_range

PUT = "PUT"

TEMPLATES = {
    AR: {"outlier": 91, "correlation": 76, "nearest": 80},
    PUT: {"outlier": 90, "correlation": 78, "nearest": 79},
    YALE: {"outlier": 100, "correlation": 97, "nearest": 98},
}
"""The paper's Table 3, whose N-N column is also Table 1's without removal."""

CONDITIONS = {
    AR_CONDITIONS[number]: printed
    for number, printed in {
        **{2: 99, 5: 97, 8: 100, 9: 95, 11: 97, 12: 93},
        **{14: 100, 15: 86, 18: 85, 21: 90, 22: 77, 24: 89, 25: 78},
    }.items()
}
"""Its Table 2, written by the first AR image of each condition."""

BENCHMARKS = (
    (AR, "SVM+PCA", "", 92.7, 99.6),
    (AR, "SVM+ICA", "", 94.0, 99.6),
    (AR, "LEM", "", 96.0, 100.0),
    (AR, "PCA", "pca", 32.0, 91.0),
    (YALE, "Eigenface", "pca", 51.2, 100.0),
    (YALE, "LDA", "lda", 64.4, 100.0),
    (YALE, "Fisherface", "lda", 66.6, 100.0),
    (YALE, "KSLDA", "", 81.4, 100.0),
    (YALE, "LCE", "", 98.5, 100.0),
    (PUT, "LDA", "lda", 71.3, 90.1),
    (PUT, "PCA", "pca", 64.1, 90.1),
    (PUT, "ICA", "ica", 65.2, 90.1),
)
"""Its Table 4: the data, the benchmark, our method for it if any, its figure and the outlier method's."""

_DIFFERENCES = {
    AR: "The paper drew 100 of AR's 126 people at random and made its own 160×120 crops, with 2,500 test "
    "images.",
    YALE: "The paper used 10 people in 9 poses and its own crops; the cropped Yale B set has the frontal "
    "pose only.",
    PUT: "The paper's PUT experiment has 100 people, each with 22 gallery images and 11 test images, at "
    "360×360.",
}


def _differences(context: ExperimentContext) -> str:
    if context.known:
        return _DIFFERENCES[context.known]
    return (
        f"Our figures are from {context.label}. On other faces than the paper's, compare the gaps between "
        f"methods and not the levels. {_DIFFERENCES[PUT]}"
    )


def _beside_paper(context: ExperimentContext, columns: dict[str, str]) -> ExperimentResult:
    ours = context.by_method(lambda name: context.evaluate(context.settings(name)).tally, list(columns))
    rows: list[tuple[Cell, ...]] = [("ours", context.label, *(rate(ours.get(name)) for name in columns))]
    for data in sorted(TEMPLATES, key=lambda data: data != context.known):
        rows.append(("paper", data, *(TEMPLATES[data][name] for name in columns)))
    table = TextTable("Rank-1 accuracy (%)", ("Source", "Data", *columns.values()), tuple(rows), 2)
    settings = (
        "All columns share the normalisation, in a window of a tenth of each side, and 5×5 shifts; θ = 2σ."
    )
    return context.outcome([table], [], settings, _differences(context))


def removal(context: ExperimentContext) -> ExperimentResult:
    return _beside_paper(context, {"outlier": "With removal", "nearest": "Without"})


def templates(context: ExperimentContext) -> ExperimentResult:
    return _beside_paper(context, {"outlier": "Outliers", "correlation": "Correlation", "nearest": "N-N"})


def conditions(context: ExperimentContext) -> ExperimentResult:
    context.require(AR)
    run = context.evaluate(context.settings(protocol=context.fixed("ar-single")))
    tallies = {name: run.conditions.get(name, Tally()) for name in CONDITIONS} | {"all": run.tally}
    printed = CONDITIONS | {"all": TEMPLATES[AR]["outlier"]}
    rows = tuple((name, tally.probes, rate(tally), printed[name]) for name, tally in tallies.items())
    table = TextTable("Rank-1 accuracy (%)", ("Condition", "Tests", "Ours", "Paper"), rows)
    return context.outcome([table], [], "The gallery is each person's first neutral image.", _DIFFERENCES[AR])


def benchmarks(context: ExperimentContext) -> ExperimentResult:
    """The rows of the matching data set are measured. Any other data stand in for PUT."""
    matching_set = context.known or PUT
    protocol = (
        context.fixed({AR: "ar-single", YALE: "yaleb-subset1"}[matching_set]) if context.known else None
    )
    others = [name for data, _, name, *_ in BENCHMARKS if name and data == matching_set]
    names = dict.fromkeys(["outlier", *(name + pixels for name in others for pixels in ("", RAW))])
    ours = context.by_method(
        lambda name: context.evaluate(context.settings(name, protocol)).tally, list(names)
    )
    rows: list[tuple[Cell, ...]] = []
    for data, title, name, paper, presented in sorted(BENCHMARKS, key=lambda row: row[0] != matching_set):
        measured = ours if name and data == matching_set else {}
        label = title if name else f"{title} (quoted)"
        normalised, raw, outliers = (rate(measured.get(key)) for key in (name, name + RAW, "outlier"))
        rows.append((data, label, normalised, raw, paper, outliers, presented))
    header = ("Paper's data", "Benchmark", "Ours", f"Ours{RAW}", "Paper", "Outliers, ours", "Outliers, paper")
    return context.outcome(
        [TextTable(f"Rank-1 accuracy (%), ours on {context.label}", header, tuple(rows), 2)],
        [],
        "Quoted rows are not run: the paper describes neither LEM, KSLDA nor LCE, and gives no split for "
        "the SVMs.",
        WHY_RAW,
        "The paper takes its benchmarks' figures from other papers. One LDA stands for both LDA and "
        "Fisherface.",
        _differences(context),
    )


COVERED = (1, 4, 9, 16, 25, 36, 49)
"""The percentages of the crop that the paper covers: squares of one to seven tenths of its side."""
PLACEMENTS = 3
"""Random places for each size, so that no figure hangs on one place."""
PEOPLE = 200
"""As many as in the paper."""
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


def _shares(outcomes: Iterable[Outcome]) -> Floats:
    return np.array([outcome.truth.share for outcome in outcomes if outcome.truth])


def _mean_and_deviation(outcomes: Iterable[Outcome]) -> tuple[float, float]:
    shares = _shares(outcomes)
    return (percentage(shares.mean()), percentage(shares.std())) if shares.size else (np.nan, np.nan)


def occlusion(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    plans = [
        context.settings(degrade=f"texture:{covered / 100}", seed=(context.seed + placement) % 2**31)
        for covered in COVERED
        for placement in range(PLACEMENTS)
    ]
    runs = context.steps(context.evaluate, plans)
    ours = []
    for start in range(0, len(runs), PLACEMENTS):
        same_size = runs[start : start + PLACEMENTS]
        ours.append(_mean_and_deviation(outcome for run in same_size for outcome in run.outcomes))
    covered = np.array(COVERED, float)
    mean, deviation = np.array(ours).T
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
        (size, *pair, *OCCLUSION.get(size, (None, None))) for size, pair in zip(COVERED, ours, strict=True)
    )
    return context.outcome(
        [TextTable(_OUTLIERS, ("Covered (%)", "Ours", "SD", "Paper", "SD"), cells)],
        [Row("", (Curves("", "Covered (% of the crop)", _OUTLIERS, series),))],
        _MEANING,
        "The paper covered neutral images of 200 people from AR and PUT with photographed occluders. Ours "
        f"are from {whole.label}, with a drawn texture at {PLACEMENTS} random places for each size.",
    )


def _side_by_side(groups: Iterable[Iterable[Outcome]]) -> tuple[float, ...]:
    return tuple(figure for outcomes in groups for figure in _mean_and_deviation(outcomes))


def _conditions(runs: Iterable[Run]) -> dict[str, tuple[float, ...]]:
    """Each condition's mean and deviation in each run, side by side. A mere number is no condition."""
    groups = [by_condition(run.outcomes) for run in runs]
    names = dict.fromkeys(name for group in groups for name in group if name and not name.isdigit())
    return {name: _side_by_side(group.get(name, ()) for group in groups) for name in names}


def _means(found: Mapping[str, tuple[float, ...]]) -> Floats:
    return np.array(list(found.values()))[:, ::2]


def lighting(context: ExperimentContext) -> ExperimentResult:
    context.require(YALE)
    protocols = context.fixed("yaleb"), "condition:subset 1"
    runs = context.steps(lambda protocol: context.evaluate(context.settings(protocol=protocol)), protocols)
    found = dict(sorted(_conditions(runs).items()))
    subsets = np.array([float(name.split()[-1]) for name in found])
    series = tuple(
        Series(name, subsets, means) for name, means in zip(_GALLERIES, _means(found).T, strict=True)
    )
    return context.outcome(
        [TextTable(_OUTLIERS, ("Lighting", *_HEADER), tuple((name, *row) for name, row in found.items()))],
        [Row("", (Curves("", "Subset (5 is the most oblique light)", _OUTLIERS, series),))],
        _MEANING,
        "The one gallery image is lit from the front; the several are all of subset 1. The paper prints no "
        "figure, only a rise from subset 1 to 5, on its own crops of 10 people in 9 poses.",
    )


def _histograms(runs: Iterable[Run]) -> Curves:
    shares = [100 * _shares(run.outcomes) for run in runs]
    edges = np.arange(0.0, np.concatenate(shares).max(initial=0) + 2)
    series = (
        Series(name, edges, np.histogram(values, edges)[0].astype(float), "histogram")
        for name, values in zip(_GALLERIES, shares, strict=True)
    )
    return Curves("All poses", _OUTLIERS, "Test images", tuple(series))


def pose(context: ExperimentContext) -> ExperimentResult:
    """The data's conditions stand for poses. The one gallery image is each person's first."""
    parts = context.split()
    firsts = [images[0] for images in images_by_person(parts.gallery).values()]
    if len(firsts) == len(parts.gallery):
        raise UserError(
            f"{context.experiment.name} needs several gallery images of a person, and {parts.name} gives "
            "one: choose the protocol condition:A,B,C or first:N, or use a manifest with roles.",
            setting="protocol",
        )
    contexts = context.using(parts, firsts, parts.probes), context
    runs = context.steps(lambda part: part.evaluate(part.settings()), contexts)
    found = _conditions(runs)
    unposed = "" if found else "These data have no named conditions, so poses cannot be told apart."
    found["All"] = _side_by_side(run.outcomes for run in runs)
    cells: list[tuple[Cell, ...]] = [("ours", name, *row) for name, row in found.items()]
    cells += [("paper", *row) for row in POSE]
    panels: list[Panel] = [_histograms(runs)]
    if not unposed:
        means, columns, poses = _means(found), ("one", "several"), tuple(found)
        limits = finite_range(means)
        panels.append(Grid("By pose", means, limits, "Gallery images", "Pose", columns, poses, _OUTLIERS))
    return context.outcome(
        [TextTable(_OUTLIERS, ("Source", "Pose", *_HEADER), tuple(cells), 2)],
        [Row("", tuple(panels))],
        _MEANING,
        "The paper's figures are from PUT, with one frontal gallery image or 22. Ours are from "
        f"{context.label}, and the one image is each person's first in the gallery, like {firsts[0].name}.",
        unposed,
    )

"""Section 5 of the outlier paper: the synthetic sets A, B and C, and the choice of parameters on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from outlierviz.core.tables import Cell, Cells, TextTable
from outlierviz.core.types import Floats
from outlierviz.data.faces import sample
from outlierviz.evaluation.experiments.context import AR, ExperimentContext, ExperimentResult, percentage
from outlierviz.matching.settings import Settings
from outlierviz.methods.panels import Curves, Mark, Picture, Row, Series

SIDE, WINDOW, PEOPLE = 60, 9, 50
"""The paper's crop, window and number of people."""
SETS = {"A": "half covered", "B": "brightness added", "C": "blurred"}
VARIANTS = (
    *(("A", f"texture:0.5@{place}", seed) for seed, place in enumerate(("top",) * 3 + ("bottom",) * 3)),
    *(("B", f"offset:{offset}", 0) for offset in (-0.3, -0.2, -0.1, 0.1, 0.2, 0.3)),
    *(("C", f"blur:{width}", 0) for width in (3, 5, 7, 9, 11)),
)
"""Each test image's 17 variants: the set, the degradation at 60×60, and what is added to the seed."""

WINDOWS = (3, 5, 7, 9, 11, 15, 21, 31)
THRESHOLDS = (*(step / 4 for step in range(2, 17)), math.inf)
SIDES = (40, 60, 80, 100)
FRACTIONS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5)
SHIFTS = (1, 3, 5, 7, 9)
"""These five are the values along the axes of Figs. 7 to 9. `FRACTIONS` are windows, as shares of a side."""
_ONE_POINT = 0.01 + 1e-12
"""With room for rounding, so that a gap of exactly one percentage point is within it."""

_ACCURACY = "Accuracy (%)"


def _variants(context: ExperimentContext, side: int = SIDE) -> list[Settings]:
    """Blurs grow with the crop, so that every size sees the same pictures."""
    found = []
    for _, degrade, seed in VARIANTS:
        kind, _, amount = degrade.partition(":")
        scaled = f"blur:{int(amount) * side / SIDE}" if kind == "blur" else degrade
        seed = (context.seed + seed) % 2**31
        found.append(context.settings(size=side, window=WINDOW, shifts=0, degrade=scaled, seed=seed))
    return found


def _accuracies(context: ExperimentContext, **vary: Sequence[Any]) -> Floats:
    """(17, values, …) as fractions. Every variant has the same test images, so means are pooled figures."""
    return np.array(context.steps(lambda plan: context.sweep(plan, **vary).accuracies, _variants(context)))


def _by_set(accuracies: Floats) -> dict[str, Floats]:
    letters = np.array([letter for letter, *_ in VARIANTS])
    means = {
        f"{letter}: {words}": accuracies[letters == letter].mean(axis=0) for letter, words in SETS.items()
    }
    return means | {"All": accuracies.mean(axis=0)}


def _differences(context: ExperimentContext) -> str:
    data = (
        ""
        if context.known == AR
        else f" Ours are from {context.label}, where pose and expression may vary too."
    )
    return (
        f"The paper made its sets from neutral AR images of {PEOPLE} people, at {SIDE}×{SIDE}.{data} Six "
        "drawn textures, over the top or the bottom half, stand in for its six photographed occluders."
    )


def sets(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    found = _by_set(_accuracies(context, threshold=(2, math.inf)))
    cells: Cells = tuple((name, *map(percentage, pair)) for name, pair in found.items())
    rows = []
    if shown := next((entry for entry in context.split().probes if entry.eyes and not entry.problem), None):
        template = context.dataset.template.resized((SIDE, SIDE))
        pictures: dict[str, list[Picture]] = {letter: [] for letter in SETS}
        for (letter, *_), variant in zip(VARIANTS, _variants(context), strict=True):
            crop = sample(shown, template, variant.layers, variant.seed).crop
            pictures[letter].append(Picture("", crop, caption=_caption(variant)))
        rows = [Row(f"Set {letter}: {words}", tuple(pictures[letter])) for letter, words in SETS.items()]
    table = TextTable("Rank-1 accuracy (%)", ("Set", "θ = 2σ", "No removal"), cells)
    settings = (
        f"The window is {WINDOW}×{WINDOW}, with no shifts. The paper prints no figure for the single sets."
    )
    return context.outcome([table], rows, settings, _differences(whole))


def _caption(settings: Settings) -> str:
    return str(settings.degrade).rpartition("@")[2].replace(":", " ")


def _stable(values: Sequence[float], accuracies: Floats) -> tuple[float, float]:
    """The least and the greatest value whose accuracy is within one point of the best."""
    near = np.array(values)[~(accuracies < accuracies.max() - _ONE_POINT)]
    return near.min().item(), near.max().item()


def windows(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    grid = _accuracies(context, window=WINDOWS, threshold=THRESHOLDS).mean(axis=0)
    by_threshold, thresholds = grid[WINDOWS.index(WINDOW)], np.array(THRESHOLDS[:-1])
    shown = {"θ = σ": 1, "θ = 1.5σ": 1.5, "θ = 2σ": 2, "θ = 3σ": 3, "No removal": math.inf}
    columns = {label: grid[:, THRESHOLDS.index(value)] for label, value in shown.items()}
    sides = np.array(WINDOWS, float)
    across = tuple(Series(label, sides, 100 * column) for label, column in columns.items())
    along = (
        Series("With removal", thresholds, 100 * by_threshold[:-1]),
        Series("No removal", thresholds[[0, -1]], 100 * by_threshold[[-1, -1]], "dashed", "neutral"),
    )
    panels = (
        Curves("(a) Window", "Window's side (pixels)", _ACCURACY, across),
        Curves(
            f"(b) Threshold, window {WINDOW}×{WINDOW}", "θ (σ)", _ACCURACY, along, (Mark("2σ", 2, "outlier"),)
        ),
    )
    ranges = (
        ("Window's side, at θ = 2σ", "{} to {}".format(*_stable(WINDOWS, columns["θ = 2σ"])), "5 to 15"),
        ("θ (σ)", "{:g} to {:g}".format(*_stable(THRESHOLDS, by_threshold)), "1.5 to 2"),
    )
    cells: Cells = tuple(
        (f"{side}×{side}", *(percentage(column[row]) for column in columns.values()))
        for row, side in enumerate(WINDOWS)
    )
    tables = (
        TextTable("Rank-1 accuracy (%) on sets A, B and C", ("Window", *columns), cells),
        TextTable(
            "The best range (ours: within one point of the top)", ("Parameter", "Ours", "Paper"), ranges
        ),
    )
    return context.outcome(tables, [Row("", panels)], "There are no shifts.", _differences(whole))


def sizes(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    # `| 1` makes a window's side odd, so that it has a centre.
    tried = {side: sorted({max(3, round(side * fraction) | 1) for fraction in FRACTIONS}) for side in SIDES}
    plans = [(side, variant) for side in SIDES for variant in _variants(context, side)]
    results = context.steps(lambda plan: context.sweep(plan[1], window=tried[plan[0]]).accuracies, plans)
    curves = []
    cells: list[tuple[Cell, ...]] = []
    for number, side in enumerate(SIDES):
        accuracies = np.mean(results[number * len(VARIANTS) : (number + 1) * len(VARIANTS)], axis=0)
        fractions = [window / side for window in tried[side]]
        curves.append(Series(f"{side}×{side}", 100 * np.array(fractions), 100 * accuracies))
        cells.append(
            (f"{side}×{side}", *map(percentage, (accuracies.max(), *_stable(fractions, accuracies))))
        )
    least, most = (np.array([row[column] for row in cells]) for column in (2, 3))
    sides, share = np.array(SIDES, float), "Window (% of the side)"
    band = (
        Series("Greatest", sides, most),
        Series("Least", sides, least, "dashed"),
        Series("Paper, from its Fig. 7", np.array([SIDE, SIDE]), 100 * np.array([5, 15]) / SIDE, "points"),
    )
    panels = (
        Curves("Accuracy at each image size", share, _ACCURACY, tuple(curves)),
        Curves("Windows within one point of the top", "Image's side (pixels)", share, band),
    )
    header = ("Size", "Top accuracy (%)", "Least window (%)", "Greatest window (%)")
    return context.outcome(
        [
            TextTable(
                "Windows within one point of the top accuracy, as shares of the side", header, tuple(cells)
            )
        ],
        [Row("", panels)],
        "θ = 2σ, with no shifts. The paper finds 8% to 25% stable at 60×60, and takes 10% at every size.",
        _differences(whole),
    )


def shifts(whole: ExperimentContext) -> ExperimentResult:
    context = whole.pairs(PEOPLE)
    found = _by_set(_accuracies(context, shifts=SHIFTS))
    series = tuple(Series(name, np.array(SHIFTS, float), 100 * values) for name, values in found.items())
    cells: Cells = tuple(
        (f"{side}×{side}" if side > 1 else "none", *(percentage(values[row]) for values in found.values()))
        for row, side in enumerate(SHIFTS)
    )
    return context.outcome(
        [TextTable("Rank-1 accuracy (%)", ("Shifts", *found), cells)],
        [Row("", (Curves("", "r = c (1 is no shift)", _ACCURACY, series),))],
        f"θ = 2σ, in a {WINDOW}×{WINDOW} window. The paper finds every grid past 3×3 well ahead of no "
        "shifts.",
        _differences(whole),
    )

"""Tables 1 to 4 of the outlier paper (James and Dimitrijev, 2010)."""

from outlierviz.core.tables import Cell, TextTable
from outlierviz.data.public_sets import AR_CONDITIONS
from outlierviz.evaluation.experiments.context import (
    AR,
    RAW,
    WHY_RAW,
    YALE,
    ExperimentContext,
    rate,
)
from outlierviz.evaluation.experiments.result import ExperimentResult
from outlierviz.evaluation.outcomes import Tally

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
    tallies = {name: run.conditions.get(name, Tally(0, 0)) for name in CONDITIONS} | {"all": run.tally}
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

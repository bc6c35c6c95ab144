"""Tables 2 and 3 of the PEM paper (Liu, Xie and Lam, 2012)."""

from collections.abc import Mapping, Sequence
from statistics import median

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, TextTable
from outlierviz.evaluation.experiments.context import (
    AR,
    RAW,
    WHY_RAW,
    ExperimentContext,
    ExperimentResult,
    images_by_person,
    rate,
)
from outlierviz.evaluation.groups import pooled
from outlierviz.evaluation.outcomes import Tally

METHODS = {
    "pem": "PEM",
    "src": "SRC",
    f"src{RAW}": f"SRC{RAW}",
    "lda": "LDA",
    f"lda{RAW}": f"LDA{RAW}",
    "outlier": "Outliers",
    "elastic": "Elastic",
}
BLOCKS = {
    "pem": (96.11, 95.44, 97.78),
    "src": (69.67, 62.33, 92.22),
    "lda": (66.89, 77.44, 91.55),
    "frpca": (75.89, 27.67, 44.22),
}
"""The paper's Table 2: black, white and noise."""
DISGUISES = {"pem": (94.29, 85.71), "src": (90.0, 21.43), "lda": (70.0, 7.14), "frpca": (78.57, 64.29)}
"""Its Table 3: sunglasses and scarf."""

PER_PERSON = 10
"""The paper's number of gallery images, and of test images, for each person."""
KINDS = ("black", "white", "noise")
WORN = ("sunglasses", "scarf")
PLACES = ("top-left", "top-right", "centre", "bottom-left", "bottom-right")

_OTHERS = (
    "The paper does not describe FRPCA, so its figures are quoted. The outlier and elastic methods are not "
    "in the paper. It names no preprocessing; "
    "here pixels are normalised locally, unless a row says raw."
)


def _table(
    kinds: Sequence[str],
    ours: Mapping[str, Sequence[Tally]],
    paper: Mapping[str, Sequence[float]],
) -> TextTable:
    rows = []
    for name, title in (METHODS | {"frpca": "FRPCA (quoted)"}).items():
        cells: list[Cell] = [title]
        printed = paper.get(name.removesuffix(RAW))
        for column in range(len(kinds)):
            cells += (
                rate(ours[name][column]) if name in ours else None,
                printed[column] if printed else None,
            )
        rows.append(tuple(cells))
    header = ("Method", *(f"{kind.capitalize()}, {side}" for kind in kinds for side in ("ours", "paper")))
    return TextTable("Rank-1 accuracy (%)", header, tuple(rows))


def blocks(whole: ExperimentContext) -> ExperimentResult:
    counts = [len(images) for images in images_by_person(whole.dataset.entries).values()]
    count = min(PER_PERSON, int(median(counts or [0])) // 2)
    if count < 2:
        raise UserError(f"{whole.experiment.name} needs four images of each person, and is best with twenty.")
    context = whole.drawn(count)
    degradations = [f"{kind}:0.25@{place}" for kind in KINDS for place in PLACES]

    def measure(name: str) -> list[Tally]:
        points = context.sweep(context.settings(name, size=64), degrade=degradations).points
        return [pooled([p.tally for p in points if p.values["degrade"].kind == kind]) for kind in KINDS]

    return context.outcome(
        [_table(KINDS, context.by_method(measure, list(METHODS)), BLOCKS)],
        [],
        "Crops are 64×64. Each test image is tried with a 32×32 block in each corner and in the centre, "
        "which is our reading of the paper's five places.",
        "The paper drew 10 gallery and 10 test images for each of Caltech's 18 people, and made its own "
        f"crops. We drew {count} and up to {count} from {whole.label}, with seed {whole.seed}.",
        WHY_RAW,
        _OTHERS,
    )


def disguises(context: ExperimentContext) -> ExperimentResult:
    """Real disguises on AR, and drawn ones on any other data."""

    def real(name: str) -> list[Tally]:
        found = context.evaluate(context.settings(name, context.fixed("ar-disguise"))).conditions
        return [found.get(kind, Tally()) for kind in WORN]

    def drawn(name: str) -> list[Tally]:
        return [p.tally for p in context.sweep(context.settings(name), degrade=WORN).points]

    data = (
        "It does not say which: ours are images 1, 2, 3, 5 and 6."
        if context.known == AR
        else f"Ours are from {context.label}, with drawn sunglasses and scarves in place of real ones."
    )
    ours = context.by_method(real if context.known == AR else drawn, list(METHODS))
    return context.outcome(
        [_table(WORN, ours, DISGUISES)],
        [],
        f"The paper lists 121 people of AR, each with five gallery images. {data}",
        WHY_RAW,
        _OTHERS,
    )

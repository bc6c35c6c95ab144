"""The outlier method as a `Model`, with pictures that are made from the very pixels that were scored."""

import math
from dataclasses import dataclass

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.types import Floats, Integers, Mask, Point
from outlierviz.imaging.geometry import shift_grid
from outlierviz.imaging.kernels import FINE
from outlierviz.imaging.samples import Face, Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.outlier.encoding import Encoding, face_rows, gallery_rows, moved_rows
from outlierviz.methods.outlier.parameters import THRESHOLD, OutlierParameters
from outlierviz.methods.outlier.scoring import (
    TYPICAL,
    OutlierScorer,
    best_shifts,
    deviations,
    encoding_for,
    score,
    search,
    stranger_pairs,
    theta_for,
)
from outlierviz.methods.panels import Curves, Explanation, Grid, Mark, Pairs, Picture, Role, Row, Series


@dataclass(frozen=True, eq=False)
class Search:
    """What takes the whole gallery and every shift to find."""

    pixels: str
    sigma: float
    move: Floats


def explain(model: OutlierScorer, sample: Sample, index: int) -> Explanation:
    encoding, tests = model.encoding, model.tests(sample)
    best = int(best_shifts(model, sample).shifts[0, index])
    # One row for each shift, all at the same θ, gives this gallery image's score at every shift.
    every_shift, thetas = np.arange(len(tests))[:, None], [model.theta] * len(tests)
    scores = score(model.rows[index : index + 1], tests, every_shift, encoding, thetas).scores[:, 0]
    moves, cells = shift_grid(model.method.shifts, together=model.method.shift_mode == "together")
    pair = encoding.whole(model.rows, index), encoding.whole(tests, best)
    seen = encoding.seen(model.rows, index) & encoding.seen(tests, best)
    hint = Search(model.method.pixels, model.sigma, moves[best])
    panels = _panels(*pair, seen, encoding, model.theta, model.sigma)
    return Explanation(float(scores[best]), panels, _grids(scores, cells, best), hint)


def preview(method: OutlierParameters, sample: Sample, face: Face, last: Explanation) -> Explanation | None:
    """The explanation at the last σ and shift."""
    hint = last.hint
    if not isinstance(hint, Search) or hint.pixels != method.pixels:
        return None
    encoding = encoding_for(method, sample.template.size, masked=face.seen is not None)
    theta = theta_for(method.threshold, hint.sigma)
    gallery, test = face_rows([face], encoding), moved_rows(sample, encoding, hint.move[None])
    seen = encoding.seen(gallery, 0) & encoding.seen(test, 0)
    panels = _panels(encoding.whole(gallery, 0), encoding.whole(test, 0), seen, encoding, theta, hint.sigma)
    return Explanation(search(gallery, test, encoding, [theta]).scores.item(), panels, last.grids, hint)


def _panels(
    known: Integers, unknown: Integers, seen: Mask, encoding: Encoding, theta: float, sigma: float
) -> tuple[Picture, Picture, Pairs]:
    gallery, test = known / (encoding.gain * FINE), unknown / (encoding.gain * FINE)
    outliers = (abs(known - unknown) > encoding.limit(theta, FINE)) & seen
    unseen = ~seen if encoding.masked else None
    share = outliers.sum() / max(seen.sum(), 1)
    if encoding.window:  # Normalised pixels are in standard deviations, and few lie beyond 2.5.
        greys, step = (-2.5, 2.5), 0.5
    else:
        greys, step = (0.0, 1.0), 0.1
    axes = _cloud_limits(gallery, test, step)
    drops = math.isfinite(theta)
    band = f"θ = {theta / sigma if sigma else 0:.3g}σ = {theta:.3f}" if drops else "Every pair counts"
    return (
        Picture("Gallery", gallery, greys, unseen=unseen),
        Picture(
            "Test, with outliers" if drops else "Test",
            test,
            greys,
            outliers=outliers,
            caption=f"{share:.1%} outliers" if drops else "",
            unseen=unseen,
        ),
        Pairs(
            "Pixel pairs",
            gallery,
            test,
            outliers,
            limits=axes,
            theta=theta,
            handle=(THRESHOLD.name, sigma),
            caption=band,
            unseen=unseen,
        ),
    )


def _cloud_limits(gallery: Floats, test: Floats, step: float) -> tuple[float, float]:
    """The ends of axes that hold all but the farthest thousandth of the points, in whole steps."""
    values = np.sort(np.stack([gallery[::2, ::2], test[::2, ::2]], dtype=np.float32), axis=None)
    low, high = values[[len(values) // 1000, -1 - len(values) // 1000]].tolist()
    return step * math.floor(low / step - 0.1), step * math.ceil(high / step + 0.1)


def _grids(scores: Floats, cells: Integers, best: int) -> tuple[Grid, ...]:
    finite = scores[np.isfinite(scores)]
    limits = (float(finite.max()), float(finite.min())) if finite.size else (1.0, 0.0)
    rows, columns = (tuple(f"{step - side // 2:+d}" for step in range(side)) for side in cells.shape[1:])
    titles = ("Left eye", "Right eye") if len(cells) == 2 else ("Both eyes",)
    return tuple(
        Grid(title, scores[grid], limits, "dx", "dy", columns, rows, "score", _place(grid, best))
        for title, grid in zip(titles, cells, strict=True)
    )


def _place(grid: Integers, index: int) -> tuple[int, int] | None:
    return next(((int(row), int(column)) for row, column in np.argwhere(grid == index)), None)


def evidence(a: Explanation, b: Explanation) -> Floats:
    """Each kept pixel counts against its candidate by how far its δ lies above the mean of the two scores.

    Without that mean, a pixel that was dropped would look like a perfect match.
    """
    middle = (a.score + b.score) / 2

    def against(explanation: Explanation) -> Floats:
        pairs = next(each for each in explanation.panels if isinstance(each, Pairs))
        kept = ~pairs.outliers & pairs.seen
        return np.asarray((pairs.delta - middle) * kept / np.count_nonzero(kept))

    return against(b) - against(a)


THRESHOLDS = np.arange(0.25, 6.01, 0.05)
TOP = 5
"""The best few people are drawn, besides the two that are shown."""

_ROLES: tuple[Role, ...] = ("a", "b")
_BINS = 64
_PAIRS = 200  # Pairs of strangers in the histogram. More would not change its shape.


def decision(model: OutlierScorer, sample: Sample, shown: tuple[int, ...]) -> tuple[Row, ...]:
    return (Row("", (_distances(model, sample, shown), _scores(model, sample, shown))),)


def _histogram(one: Integers, other: Integers, encoding: Encoding) -> tuple[Floats, Floats]:
    """The edges of the bins of δ, and the percentage of pixels in each."""
    step = 64 if encoding.window else 192  # Whole steps of the fixed point, or the bins would fill unevenly.
    seen = (encoding.is_seen(one) & encoding.is_seen(other))[: encoding.count]
    differences = abs(one - other)[np.flatnonzero(seen)]
    counts = np.bincount(differences // step, minlength=_BINS)[:_BINS]
    return np.arange(_BINS + 1) * step / encoding.gain / math.sqrt(2), 100 * counts / max(differences.size, 1)


@cached(results=4)
def _strangers(gallery: Gallery, encoding: Encoding) -> Series:
    rows, pairs = gallery_rows(gallery, encoding).coarse, stranger_pairs(gallery)
    histograms = [_histogram(rows[i], rows[j], encoding) for i, j in pairs[:: math.ceil(len(pairs) / _PAIRS)]]
    shares = np.mean([shares for _, shares in histograms], axis=0)
    return Series("Different people in the gallery", histograms[0][0], shares, "histogram", "neutral")


def _candidate_series(role: Role, person: str, x: Floats, y: Floats) -> Series:
    return Series(f"{role.upper()}  {person}", x, y, "line" if role == "a" else "dashed", role)


def _distances(model: OutlierScorer, sample: Sample, shown: tuple[int, ...]) -> Curves:
    series = [_strangers(model.gallery, model.encoding)] if len(model.gallery.people) > 1 else []
    for index, role in zip(shown, _ROLES, strict=False):
        test = model.tests(sample).coarse[best_shifts(model, sample).shifts[0, index]]
        edges, shares = _histogram(model.rows.coarse[index], test, model.encoding)
        middles = (edges[1:] + edges[:-1]) / 2
        series.append(_candidate_series(role, model.gallery.faces[index].person, middles, shares))
    marks = Mark("σ", model.sigma), Mark("θ", model.theta, "outlier")
    caption = f"σ = {model.sigma:.3f} is the spread between different people. Pixels beyond θ are outliers."
    return Curves("Distances δ", "δ", "Pixels (%)", tuple(series), marks, caption)


@cached(results=8)
def _curve(gallery: Gallery, encoding: Encoding, person: str, tests: "_Tests", sigma: float) -> Floats:
    rows = gallery_rows(gallery, encoding)[list(gallery.people[person])]
    return np.asarray(search(rows, tests.rows, encoding, list(THRESHOLDS * sigma)).scores.min(axis=1))


class _Tests:
    """A sample's shifted crops, with a key that leaves θ out, so that dragging θ keeps the curves."""

    def __init__(self, model: OutlierScorer, sample: Sample) -> None:
        self.key = sample.key, model.method.shifts, model.method.shift_mode
        self.rows = model.tests(sample)


def _scores(model: OutlierScorer, sample: Sample, shown: tuple[int, ...]) -> Curves:
    faces = model.gallery.faces
    best = list(
        dict.fromkeys(faces[index].person for index in np.argsort(model.scores(sample), kind="stable"))
    )
    people = list(dict.fromkeys([*(faces[index].person for index in shown), *best[:TOP]]))
    tests = _Tests(model, sample)
    curves = np.array(
        [_curve(model.gallery, model.encoding, person, tests, model.sigma) for person in people]
    )
    curves[~np.isfinite(curves)] = np.nan
    # Every score rises steeply with θ, which would hide the gaps between them.
    with np.errstate(invalid="ignore", divide="ignore"):
        gaps = 100 * (curves / curves.mean(axis=0) - 1)
    series = []
    for number, (person, gap) in enumerate(zip(people, gaps, strict=True)):
        if number < len(shown):
            series.append(_candidate_series(_ROLES[number], person, THRESHOLDS, gap))
        else:
            series.append(Series(person, THRESHOLDS, gap))
    winners = np.nan_to_num(curves, nan=np.inf).argmin(axis=0)
    changes = [
        f"{people[winners[i]]} from {THRESHOLDS[i]:.2f}σ" for i in np.flatnonzero(np.diff(winners)) + 1
    ]
    story = f"{people[winners[0]]} at every θ" if not changes else ", ".join(changes[-3:])
    return Curves(
        "Scores over θ",
        "θ, as a multiple of σ",
        "Score against their average (%)",
        tuple(series),
        (Mark("θ", model.method.threshold, "outlier"),),
        f"The lowest curve wins: {story}.",
    )


class OutlierModel(OutlierScorer, Model):
    def explain(self, sample: Sample, index: int) -> Explanation:
        return explain(self, sample, index)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        return decision(self, sample, shown)


def fit(method: OutlierParameters, gallery: Gallery) -> OutlierModel:
    encoding = encoding_for(method, gallery.size, masked=gallery.masked)
    rows = gallery_rows(gallery, encoding)
    alone = len(gallery.people) == 1
    sigma = TYPICAL[method.pixels, method.sigma] if alone else deviations(gallery, encoding)[method.sigma]
    return OutlierModel(method, gallery, encoding, rows, sigma)

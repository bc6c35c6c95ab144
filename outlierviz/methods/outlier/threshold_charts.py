"""The decision itself: where θ comes from, and at which θ the winner changes."""

import math

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.outlier.encoding import Encoding, gallery_rows
from outlierviz.methods.outlier.scoring import OutlierScorer, best_shifts
from outlierviz.methods.outlier.shift_search import search
from outlierviz.methods.outlier.sigma import stranger_pairs
from outlierviz.methods.panels import Curves, Mark, Role, Row, Series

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

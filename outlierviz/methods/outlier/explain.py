"""The pictures behind an outlier score, made from the very pixels that were scored."""

import math
from dataclasses import dataclass

import numpy as np

from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.imaging.geometry import shift_grid
from outlierviz.imaging.kernels import FINE
from outlierviz.imaging.samples import Face, Sample
from outlierviz.methods.outlier.encoding import Encoding, face_rows, moved_rows
from outlierviz.methods.outlier.parameters import THRESHOLD, OutlierParameters
from outlierviz.methods.outlier.scoring import OutlierScorer, best_shifts, encoding_for, theta_for
from outlierviz.methods.outlier.shift_search import score, search
from outlierviz.methods.panels import Explanation, Grid, Pairs, Picture


@dataclass(frozen=True, eq=False)
class _Hint:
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
    hint = _Hint(model.method.pixels, model.sigma, moves[best])
    panels = _panels(*pair, seen, encoding, model.theta, model.sigma)
    return Explanation(float(scores[best]), panels, _grids(scores, cells, best), hint)


def preview(method: OutlierParameters, sample: Sample, face: Face, last: Explanation) -> Explanation | None:
    """The explanation at the last σ and shift."""
    hint = last.hint
    if not isinstance(hint, _Hint) or hint.pixels != method.pixels:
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

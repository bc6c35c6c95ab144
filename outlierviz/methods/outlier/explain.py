"""The pictures behind an outlier score, made from the very pixels that were scored."""

from dataclasses import dataclass

import numpy as np

from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.geometry import shift_grid
from outlierviz.imaging.sample import Face, Sample
from outlierviz.methods.outlier import THRESHOLD, Outlier
from outlierviz.methods.outlier.model import OutlierModel, compare, encoding_for, every_shift, theta_for
from outlierviz.methods.outlier.pixels import Encoding, moved_rows
from outlierviz.methods.panels import Explanation, Grid, Pairs, Picture


@dataclass(frozen=True, eq=False)
class _Found:
    """What takes the whole gallery and every shift to find."""

    pixels: str
    sigma: float
    move: Floats


def explain(model: OutlierModel, sample: Sample, index: int) -> Explanation:
    scores = every_shift(model, sample)[0][index]
    best = int(scores.argmin())
    moves, cells = shift_grid(model.method.shifts, together=model.method.shift_mode == "together")
    panels = _panels(model.rows[index], model.tests(sample)[best], model.encoding, model.theta, model.sigma)
    found = _Found(model.method.pixels, model.sigma, moves[best])
    return Explanation(float(scores[best]), panels, _grids(scores, cells, best), found)


def preview(method: Outlier, sample: Sample, face: Face, last: Explanation | None) -> Explanation | None:
    """The explanation at the last σ and shift."""
    found = last and last.hint
    if last is None or not isinstance(found, _Found) or found.pixels != method.pixels:
        return None
    encoding, theta = encoding_for(method, sample.frame.size), theta_for(method.threshold, found.sigma)
    gallery, test = encoding.rows(1), moved_rows(sample, encoding, found.move[None])
    encoding.encode(face.crop, gallery[0])
    score = compare(gallery, test, encoding, theta)[0].item()
    return Explanation(score, _panels(gallery[0], test[0], encoding, theta, found.sigma), last.grids, found)


def _panels(
    gallery_row: Integers, test_row: Integers, encoding: Encoding, theta: float, sigma: float
) -> tuple[Picture, Picture, Pairs]:
    gallery, test = encoding.decode(gallery_row), encoding.decode(test_row)
    outliers = (abs(gallery_row - test_row)[: encoding.count] > encoding.limit(theta)).reshape(encoding.size)
    reach = float(max(4, np.ceil(max(abs(gallery).max(), abs(test).max()))))
    greys, axes = ((-2.5, 2.5), (-reach, reach)) if encoding.window else ((0.0, 1.0), (0.0, 1.0))
    band = f"θ = {theta:.3f}, σ = {sigma:.3f}" if np.isfinite(theta) else "θ = ∞: every pixel is kept"
    return (
        Picture("Gallery", gallery, greys),
        Picture(
            "Test, with outliers", test, greys, outliers=outliers, caption=f"{outliers.mean():.1%} outliers"
        ),
        Pairs("Pixel pairs", gallery, test, outliers, axes, theta, (THRESHOLD.name, sigma), caption=band),
    )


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

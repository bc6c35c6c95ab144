"""The outlier method's arithmetic, stage by stage, on the very pixels of an explanation."""

import math

import numpy as np

from outlierviz.core.types import Floats, Point, Size
from outlierviz.imaging.kernels import FLOOR
from outlierviz.imaging.samples import Face, Sample
from outlierviz.methods.outlier.model import Search
from outlierviz.methods.outlier.parameters import SHIFTS, THRESHOLD, WINDOW, OutlierParameters
from outlierviz.methods.panels import (
    CROP,
    Equation,
    Explanation,
    Pairs,
    Picture,
    Stage,
    pixel_at,
    signed,
)

Pixel = tuple[int, int]


def steps(
    method: OutlierParameters, sample: Sample, face: Face, explanation: Explanation, spot: Point
) -> tuple[Stage, ...]:
    gallery, test, pairs = explanation.panels
    found = explanation.hint
    assert isinstance(gallery, Picture) and isinstance(test, Picture)
    assert isinstance(pairs, Pairs) and isinstance(found, Search)
    pixel = pixel_at(spot, gallery.size)
    crops = sample.shifted(found.move), face.crop
    normalised = (
        Picture("Test, t", test.values, test.limits, unseen=test.unseen),
        Picture("Gallery, g", gallery.values, gallery.limits, unseen=gallery.unseen),
    )
    window = WINDOW.resolve(method.window, gallery.size) if method.pixels == "normalised" else None
    # Hardly any δ exceeds half the range of the pixels themselves.
    delta, limits = pairs.delta, (0.0, (gallery.limits[1] - gallery.limits[0]) / 2)
    kept = ~pairs.outliers & pairs.seen
    return (
        _crop(crops, pixel),
        Stage(
            "Normalise",
            (*normalised, _normalising(crops, pairs, window, pixel)),
            (WINDOW.name,),
        ),
        Stage(
            "Difference",
            (Picture("δ, white if large", delta, limits, unseen=pairs.unseen), _difference(pairs, pixel)),
        ),
        Stage(
            "Outliers",
            (test, pairs, _keeping(method.threshold, found.sigma, pairs, pixel)),
            (THRESHOLD.name,),
        ),
        Stage(
            "Mean",
            (
                Picture(
                    "δ; red is left out", delta * kept, limits, outliers=pairs.outliers, unseen=pairs.unseen
                ),
                _mean(delta[kept], explanation.score),
            ),
        ),
    )


def _crop(crops: tuple[Floats, Floats], pixel: Pixel) -> Stage:
    test, gallery = crops
    lines = f"test: x = {test[pixel]:.3f}", f"gallery: x = {gallery[pixel]:.3f}"
    sentence = (
        "The eyes line both faces up, and the best of a few small shifts is kept. "
        f"x is the grey at pixel ({pixel[1]}, {pixel[0]}), from 0 for black to 1 for white."
    )
    panels = Picture("Test", test), Picture("Gallery", gallery), Equation("", lines, sentence)
    return Stage(CROP, panels, (SHIFTS.name,))


def _neighbours(crop: Floats, window: Size, pixel: Pixel) -> Floats:
    """The window around a pixel. The crop's borders are reflected, as in `normalise`."""
    (row, column), (height, width) = pixel, window
    padded = np.pad(crop, ((height // 2,) * 2, (width // 2,) * 2), "symmetric")
    return padded[row : row + height, column : column + width]


def _normalising(crops: tuple[Floats, Floats], pairs: Pairs, window: Size | None, pixel: Pixel) -> Equation:
    values = {"t": pairs.test[pixel], "g": pairs.gallery[pixel]}
    if window is None:
        lines = [f"{name} = x = {value:.3f}" for name, value in values.items()]
        return Equation("", tuple(lines), "Raw pixels stay as they are, so a change of light counts in full.")
    lines = ["t, g = {x − m}/{s}"]
    for (name, value), crop in zip(values.items(), crops, strict=True):
        around = _neighbours(crop, window, pixel)
        fraction = f"{{{crop[pixel]:.3f} − {around.mean():.3f}}}/{{{max(float(around.std()), FLOOR):.3f}}}"
        lines += [f"{name} = {fraction} = {signed(value)}"] if pairs.seen[pixel] else []
    sentence = (
        f"This takes the light out. m is the mean of the {window[0]}×{window[1]} pixels around, "
        "and s their standard deviation."
    )
    return Equation("", tuple(lines), sentence)


def _difference(pairs: Pairs, pixel: Pixel) -> Equation:
    test, gallery = float(pairs.test[pixel]), float(pairs.gallery[pixel])
    lines = ["δ = {|t − g|}/{√2}"]
    if pairs.seen[pixel]:
        subtracted = f"({signed(gallery)})" if gallery < 0 else signed(gallery)
        delta = abs(test - gallery) / math.sqrt(2)
        lines += [f"= {{|{signed(test)} − {subtracted}|}}/{{√2}}", f"= {delta:.2f}"]
    sentence = "δ is how much the faces differ at a pixel: its distance from the diagonal of the next plot."
    return Equation("", tuple(lines), sentence)


def _keeping(threshold: float, sigma: float, pairs: Pairs, pixel: Pixel) -> Equation:
    if math.isinf(threshold):
        return Equation("", ("θ = ∞",), "Every pixel is kept, however much it differs.")
    delta = abs(pairs.test[pixel] - pairs.gallery[pixel]) / math.sqrt(2)
    if not pairs.seen[pixel]:
        fate = "unseen: not compared"
    elif pairs.outliers[pixel]:
        fate = f"{delta:.2f} > θ: ignored"
    else:
        fate = f"{delta:.2f} ≤ θ: kept"
    lines = f"θ = {threshold:g}σ = {threshold:g} × {sigma:.4f}", f"= {threshold * sigma:.3f}", fate
    sentence = (
        "A pixel whose δ exceeds θ is an outlier: red, and ignored. "
        "σ is the standard deviation of δ between different people in the gallery."
    )
    return Equation("", lines, sentence)


def _mean(kept: Floats, score: float) -> Equation:
    if not kept.size:
        return Equation("", ("n = 0",), "No pixel is kept, so there is no score.")
    lines = "score = {Σ δ}/{n}", f"= {{{kept.sum():,.1f}}}/{{{kept.size:,}}}", f"= {score:.4f}"
    return Equation("", lines, "The score is the mean δ of the n pixels that are kept.")

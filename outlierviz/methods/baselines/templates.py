"""Nearest neighbour and correlation: Table 3 of the outlier paper."""

from dataclasses import dataclass, replace

import numpy as np

from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.outlier.encoding import Encoding, gallery_rows, shifted_rows
from outlierviz.methods.outlier.scoring import encoding_for
from outlierviz.methods.panels import Explanation, Pairs, Panel, Picture

_BLOCK = 128  # Gallery images between checkpoints. Fixed, so that the rounding does not depend on the cores.


def _plain(panel: Panel) -> Panel:
    if isinstance(panel, Pairs):
        return replace(panel, theta=None, handle=None, caption="Every pixel counts")
    if isinstance(panel, Picture) and panel.outliers is not None:
        return replace(panel, title="Test", outliers=None, caption="")
    return panel


def without_threshold(explanation: Explanation | None) -> Explanation | None:
    """The outlier method's explanation, less its band and its outliers."""
    return explanation and replace(explanation, panels=tuple(map(_plain, explanation.panels)))


@dataclass(frozen=True, eq=False)
class NearestModel(Model):
    outlier: Model

    def scores(self, sample: Sample) -> Floats:
        return self.outlier.scores(sample)

    def explain(self, sample: Sample, index: int) -> Explanation | None:
        return without_threshold(self.outlier.explain(sample, index))


def _standard(rows: Integers, encoding: Encoding) -> Floats:
    """Rows with a mean of 0 and a length of 1, whose products are correlations. A flat one is zero.

    So are the unseen pixels, which then add nothing to a product.
    """
    values = rows[:, : encoding.count].astype(np.float32)
    if encoding.masked:
        seen = encoding.is_seen(rows[:, : encoding.count])
        values *= seen
        values -= (values.sum(axis=1) / np.maximum(seen.sum(axis=1), 1)).astype(np.float32)[:, None]
        values *= seen
    else:
        values -= values.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)
    values /= np.sqrt(np.maximum(np.einsum("nk,nk->n", values, values), 1e-12))[:, None]
    return values


@dataclass(frozen=True, eq=False)
class CorrelationModel(Model):
    method: Outlier
    encoding: Encoding
    rows: Floats

    def scores(self, sample: Sample) -> Floats:
        shifted = shifted_rows(
            sample, self.encoding, self.method.shifts, self.method.shift_mode == "together"
        )
        tests = _standard(shifted.coarse, self.encoding).T
        with serial_blas:
            best = thread_map(
                lambda first: (self.rows[first : first + _BLOCK] @ tests).max(axis=1),
                range(0, len(self.rows), _BLOCK),
            )
        return np.concatenate(best, dtype=float).clip(-1, 1)


def fit_correlation(method: Outlier, gallery: Gallery) -> CorrelationModel:
    encoding = encoding_for(method, gallery.size, masked=gallery.masked)
    return CorrelationModel(method, encoding, _standard(gallery_rows(gallery, encoding).coarse, encoding))

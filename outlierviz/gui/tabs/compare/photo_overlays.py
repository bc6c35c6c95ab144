"""The outliers or the evidence of a comparison, as see-through pictures to lay on the original photo."""

import numpy as np

from outlierviz.core.types import Integers
from outlierviz.explain.comparison import CandidateView
from outlierviz.explain.evidence import Evidence
from outlierviz.figures import style
from outlierviz.methods.panels import Picture


def outlier_marks(row: CandidateView, opacity: float) -> Integers | None:
    """(h, w, 4) bytes: a row's outliers in red, and what is unseen hatched. None if it marks no outliers."""
    for panel in row.explanation.panels:
        if isinstance(panel, Picture) and panel.outliers is not None:
            red = style.hatched(style.outlier_reds(*panel.size), panel.unseen)
            marked = panel.outliers | (red != style.outlier_reds(*panel.size)).any(axis=2)
            return np.dstack([red, marked * np.uint8(255 * opacity)])
    return None


def evidence_marks(evidence: Evidence) -> Integers:
    """(h, w, 4) bytes: A's colour or B's, the more opaque the stronger the evidence."""
    picture = evidence.picture
    strength = (picture.values / picture.limits[1]).clip(-1, 1)
    colours = np.where(strength[..., None] > 0, style.rgb(style.A), style.rgb(style.B))
    return np.dstack([colours, 215 * abs(strength) ** 1.3]).astype(np.uint8)

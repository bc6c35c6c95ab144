"""The two lines under the rows: the legend, or the arithmetic of a pixel or of the selection."""

import math
from collections.abc import Callable, Sequence

from outlierviz.core.text import plural
from outlierviz.core.types import Point
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.evidence import Evidence
from outlierviz.gui.model.pixel_selection import Selection
from outlierviz.gui.model.state import State
from outlierviz.gui.panels.base import pixel_at
from outlierviz.methods.panels import Pairs, Panel, Picture

_HINT = (
    "Point at a pixel for its arithmetic, or draw around some. The X key flips between gallery and test face."
)
_TWO_VALUES = "    (test differs: each row shifts it to fit)"


def _number(value: float) -> str:
    return f"{value:.3f}".replace("-", "−") if math.isfinite(value) else "∞"


def pixel_text(panels: Sequence[Panel], spot: Point) -> str:
    parts = []
    for panel in panels:
        if isinstance(panel, Pairs):
            pixel = pixel_at(spot, panel.gallery.shape)
            if not panel.seen[pixel]:
                return "unseen: a photo does not show this spot, so it is not compared"
            gallery, test, outlier = panel.gallery[pixel], panel.test[pixel], panel.outliers[pixel]
            difference = abs(gallery - test)
            delta = f"δ = {_number(difference)}/√2 = {_number(difference / math.sqrt(2))}"
            against = "" if panel.theta is None else f" {'>' if outlier else '≤'} θ {_number(panel.theta)}"
            fate = "" if panel.theta == math.inf else f"{against}: {'outlier' if outlier else 'kept'}"
            parts += [f"gallery {_number(gallery)}", f"test {_number(test)}"]
            parts.append(delta + fate)
        elif isinstance(panel, Picture) and panel.quantity:
            parts.append(f"{panel.quantity} {_number(panel.values[pixel_at(spot, panel.size)])}")
    return "    ".join(parts)


def selection_text(panels: Sequence[Panel], selection: Selection) -> str:
    parts = []
    for panel in panels:
        if isinstance(panel, Pairs):
            chosen = selection.at(panel.gallery.shape) & panel.seen
            if not chosen.any():
                return "no pixel is selected"
            drops = panel.theta != math.inf
            parts.append(f"{plural(int(chosen.sum()), 'pixel')} selected")
            parts += [f"{panel.outliers[chosen].mean():.1%} outliers"] * drops
            parts.append(f"mean δ {_number(panel.delta[chosen].mean())}")
            if drops and (kept := chosen & ~panel.outliers).any():
                parts.append(f"of those kept {_number(panel.delta[kept].mean())}")
        elif isinstance(panel, Picture) and panel.quantity and (chosen := selection.at(panel.size)).any():
            parts.append(f"mean {panel.quantity} {_number(panel.values[chosen].mean())}")
    return "    ".join(parts)


def _test_values(panels: Sequence[Panel], spot: Point) -> list[str]:
    plots = (each for each in panels if isinstance(each, Pairs))
    return [_number(each.test[pixel_at(spot, each.test.shape)]) for each in plots]


def _evidence_text(evidence: Evidence, state: State) -> tuple[int, str]:
    """The row that the pixel or the selection favours, and words that say so."""
    if state.spot:
        lead, amount = float(evidence.values[pixel_at(state.spot, evidence.values.shape)]), ""
    else:
        assert state.selection is not None
        lead = float(evidence.raw[state.selection.at(evidence.raw.shape)].sum())
        amount = f" by {'' if evidence.exact else 'about '}{abs(lead) / evidence.unit:.1%}"
    return int(lead < 0), f"favours {evidence.people[lead < 0]}{amount}" if lead else ""


def readout_lines(
    state: State,
    comparison: Comparison | None,
    evidence: Evidence | None,
    shows: Callable[[int, Panel], bool],
) -> list[tuple[str, str]]:
    """Two lines of text, each with the theme's colour for it. They speak only of the panels on show."""
    if comparison is None or not (state.spot or state.selection or state.offers("legend")):
        return [("", "text")] * 2
    if not (state.spot or state.selection):
        return [
            (comparison.legend, "text"),
            (comparison.hatching + (comparison.cover_remark or _HINT), "muted"),
        ]
    texts = ["", ""]
    own_view = bool(state.workspace and state.workspace.view)
    rows = [[each for at, each in enumerate(row) if own_view or shows(at, each)] for row in comparison.panels]
    for number, panels in enumerate(rows):
        if state.spot:
            y, x = pixel_at(state.spot, comparison.sample.template.size)
            texts[number] = f"{'AB'[number]}   x {x}, y {y}     {pixel_text(panels, state.spot)}"
        elif state.selection:
            texts[number] = f"{'AB'[number]}   {selection_text(panels, state.selection)}"
    if (
        state.spot
        and len(rows) == 2
        and _test_values(rows[0], state.spot) != _test_values(rows[1], state.spot)
    ):
        texts[1] += _TWO_VALUES
    if evidence:
        number, words = _evidence_text(evidence, state)
        texts[number] += f"    {words}"
    return [(text.rstrip(), "text") for text in texts]

"""The two candidates' rows, the card of evidence beside them, and the legend or arithmetic under them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from outlierviz.core.text import ordinal, plural, score_text
from outlierviz.core.types import Point
from outlierviz.explain.comparison import TRUE_PERSON, CandidateView, Comparison
from outlierviz.explain.evidence import Evidence
from outlierviz.gui.model.pipeline import Scene, evidence_subject
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Selection, State
from outlierviz.gui.panels.base import Marks
from outlierviz.gui.panels.charts import GridView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.compare.sentence import RegionSentence
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, IconButton, column, defining_tip, row, tip
from outlierviz.gui.widgets.drawing import SMALL, draw_chip, draw_text
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Grid, Pairs, Panel, Picture, Row, pixel_at

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Heading(QWidget):
    def __init__(self, letter: str) -> None:
        super().__init__()
        self._letter, self._won = letter, False
        self._true = self._plain = False
        self.lines: tuple[str, ...] = ()
        """The person, their role, their rank and score, the image, and with the mesh its turn."""
        self.unpin = IconButton("close", "Let this row follow the ranking again")
        self.unpin.setParent(self)
        self.unpin.hide()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        theme.current.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(0, theme.em() + 4)

    def show_candidate(self, shown: CandidateView | None, turn: str, *, pinned: bool, plain: bool) -> None:
        lines: tuple[str, ...] = ()
        if shown:
            best = shown.score == shown.candidate.score or math.isnan(shown.score)
            score = "score " * math.isfinite(shown.score) + score_text(shown.score)
            image = shown.entry.name + ("" if best else ", not their best image")
            lines = shown.candidate.person, shown.role, f"{ordinal(shown.rank)}, {score}", image, turn
        self._true = shown is not None and shown.role == TRUE_PERSON
        self._won = shown is not None and shown.rank == 1
        if (lines, plain) != (self.lines, self._plain):
            self.lines, self._plain = lines, plain
            self.setToolTip(defining_tip("\n".join(filter(None, lines))))
            self.update()
        self.unpin.setVisible(pinned and shown is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.unpin.setGeometry(self.width() - self.height() - 2, 0, self.height() + 2, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.lines:
            return
        line, colours, (person, role, score, image, turn) = theme.em(), theme.colours(), self.lines
        ink = colours.muted if not self._true else colours.good if self._won else colours.warning
        parts = (
            (person, theme.font(1.2, bold=True), colours.text),
            (f"✓ {role}" if self._true and self._won else role, theme.font(), ink),
            (score, theme.font(bold=self._won), colours.text),
            (turn, theme.font(), colours.muted),
            (image, theme.font(SMALL), colours.muted),
        )
        shown = parts[:2] if self._plain else parts
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_chip(painter, QRectF(0, 1, line + 2, line + 2), self._letter)
            left, right = line + 8.0, self.width() - self.unpin.width() * self.unpin.isVisible()
            for number, (text, font, colour) in enumerate(part for part in shown if part[0]):
                painter.setFont(font)
                painter.setPen(colour)
                room = (right - left) * (1 if number else 0.4)
                width = min(painter.fontMetrics().horizontalAdvance(text) + 2, room)
                if room > 2 * line and (number < 3 or width < room):  # The tooltip has what is left out.
                    draw_text(painter, QRectF(left, 0, width, self.height()), text, _LEFT)
                left += width + 0.8 * line


class _SmallMaps(QWidget):
    """An explanation's grids, such as the score at each shift, one above the other."""

    def __init__(self) -> None:
        super().__init__()
        self.views: list[GridView] = []
        self.setLayout(column(spacing=2))
        self.setFixedWidth(4 * theme.em())
        self.hide()

    def show_grids(self, grids: tuple[Grid, ...]) -> None:
        while len(self.views) < len(grids):
            self.views.append(GridView(self, bare=True))
            self.layout().addWidget(self.views[-1])  # type: ignore[union-attr]
        for number, view in enumerate(self.views):
            view.show_panel(grids[number] if number < len(grids) else None, Marks())
            view.setVisible(number < len(grids))
        self.setVisible(bool(grids))


class CandidateRow(QFrame):
    unpinned = Signal()

    def __init__(self, letter: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.heading, self.panel_grid, self.small_maps = _Heading(letter), PanelGrid(), _SmallMaps()
        self.panel_grid.setAccessibleName(f"Row {letter}")
        layout = column(self.heading, row(self.panel_grid, self.small_maps), spacing=0)
        layout.setContentsMargins(8, 5, 6, 3)
        self.setLayout(layout)
        self.heading.unpin.clicked.connect(self.unpinned)

    def show_candidate(
        self, shown: CandidateView | None, turn: str, *, pinned: bool, small_maps: bool
    ) -> None:
        self.heading.show_candidate(shown, turn, pinned=pinned, plain=self.panel_grid.marks.plain)
        grids = shown.explanation.grids if shown and small_maps else ()
        self.small_maps.show_grids(tuple(grid for grid in grids if grid.values.size > 1))

    def show_panels(self, panels: tuple[Panel, ...], *, swapped: bool, empty: str) -> None:
        """With `swapped`, the gallery face and the test face change places, which a blink does in turn."""
        if swapped and len(panels) > 1 and isinstance(panels[0], Picture) and isinstance(panels[1], Picture):
            panels = (panels[1], panels[0], *panels[2:])
        self.panel_grid.show_rows([Row("", panels)] if panels else [], empty=empty)


def second_opinion(panel: Panel, explainers: Sequence[Method]) -> Panel:
    """The heat map of a method that does not rank, in grey, lest it outshine the one that does."""
    for credit in (method.short_title or method.name for method in explainers):
        if isinstance(panel, Picture) and panel.colours == "sequential" and credit in panel.title:
            return replace(panel, title=f"{credit}, a second opinion", colours="grey")
    return panel


def _view_legend(method: Method) -> str:
    """That of a method's own view, which need not be the method that ranks."""
    score = f"the score is {method.score_is}, so " if method.score_is else ""
    return f"{method.title or method.name}: {score}the {'highest' if method.higher_wins else 'lowest'} wins."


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
    viewed = state.workspace.viewed if state.workspace else None
    if viewed and not (state.spot or state.selection):
        return [(_view_legend(viewed), "text"), ("", "text")]
    if not (state.spot or state.selection):
        return [
            (comparison.legend, "text"),
            (comparison.hatching + (comparison.cover_remark or _HINT), "muted"),
        ]
    texts = ["", ""]
    rows = [[each for at, each in enumerate(row) if viewed or shows(at, each)] for row in comparison.panels]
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


_EXACT = (
    "Each part of the test face is tinted with the colour of the candidate whom it favours. The parts add up "
    "exactly to the gap between the two scores. A click on a bar selects its region."
)
_ESTIMATED = (
    "This method does not say how its score is made up. So one patch of the test face at a time is changed, "
    "and tinted with the colour of the candidate whom it favoured. A click on a bar selects its region."
)


class EvidenceCard(QFrame):
    selected = Signal(object)
    """The `Selection` of a region whose bar was clicked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.evidence: Evidence | None = None
        self._subject: object = None
        self.title, self.kind = ElidedLine("strong", 1.1), ElidedLine("muted")
        self.sentence = RegionSentence(session)
        self.map, self.bars, self.legend = PanelGrid(), PanelGrid(), ElidedLine("muted")
        self.setLayout(
            layout := column(
                row(self.title), self.kind, self.sentence, self.map, self.legend, self.bars, spacing=2
            )
        )
        layout.setContentsMargins(10, 6, 6, 4)
        self.bars.picked.connect(self._select_region)
        self.bars.hiding_changed.connect(self._fit_bars)
        self.kind.hide()

    def show_scene(self, scene: Scene, *, up_to_date: bool) -> None:
        """While a map is being made, the last one for the same face and people stands in for it."""
        subject = evidence_subject(scene.comparison)
        kept = self.evidence if subject == self._subject else None
        self._subject = subject
        self.show_evidence(scene.evidence or kept, current=scene.evidence is not None and up_to_date)

    def show_evidence(self, evidence: Evidence | None, *, current: bool) -> None:
        """Show a map, or say that one is coming. Unless it is `current`, a newer one will replace it."""
        final = bool(evidence and evidence.final and current)
        self.map.provisional = self.bars.provisional = not final
        self.kind.setText("An estimate" if final else "A rough estimate, sharpening…")
        if evidence is self.evidence and evidence:
            return
        self.evidence = evidence
        self.kind.setVisible(bool(evidence and not evidence.exact))
        self.title.setText(evidence.title if evidence else "Why?")
        self.legend.setText("Blue favours {}, orange {}.".format(*evidence.people) if evidence else "")
        self.setToolTip(tip(_EXACT if evidence and evidence.exact else _ESTIMATED))
        self.map.show_rows([Row("", (evidence.picture,))] if evidence else [], empty="Estimating…")
        self.bars.show_rows([Row("", (evidence.bars,))] if evidence else [])

    def show_plainly(self, plain: bool) -> None:
        self.legend.setVisible(plain)
        self.map.mark(plain=plain)
        self.map.show_rows(self.map.rows)
        self._fit_bars()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bars()

    def _fit_bars(self) -> None:
        """The map matters most, so the bars give way on a low screen."""
        line = theme.em(SMALL) if self.height() < 40 * theme.em() else 1.25 * theme.em()
        self.bars.setFixedHeight(round(9 * line) + 2)
        self.bars.setVisible(
            self.height() > 21 * theme.em() and not (self.bars.hidden or self.map.marks.plain)
        )

    def _select_region(self, panel: object, number: int) -> None:
        if self.evidence:
            self.selected.emit(Selection(self.evidence.mask(self.evidence.bars.labels[number])))

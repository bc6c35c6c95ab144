"""The Compare tab: one test image, two candidates, and why each scored as it did."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QSizePolicy

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number
from outlierviz.explain.comparison import Comparison
from outlierviz.figures import style
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.panels.grid import PanelGrid, picture_height
from outlierviz.gui.panels.stages import StageGrid
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.compare.look_alikes import LookAlikesCard
from outlierviz.gui.tabs.compare.paint import PaintGestures, PaintSurfaces
from outlierviz.gui.tabs.compare.photo import (
    PhotoPanel,
    turn_text,
)
from outlierviz.gui.tabs.compare.ranking import RankingStrip
from outlierviz.gui.tabs.compare.remedies import RemedyLine
from outlierviz.gui.tabs.compare.rows import CandidateRow, EvidenceCard, readout_lines, second_opinion
from outlierviz.gui.tabs.compare.toolbar import ExplainerButton, NoteEditor, ToolBar
from outlierviz.gui.tabs.compare.verdict import VerdictLine, WarningLine
from outlierviz.gui.tabs.export import PROVISIONAL, Export
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, Segments, boxed, column, row, small_button, tip
from outlierviz.gui.widgets.dialogs import preferences
from outlierviz.matching.settings import RISK
from outlierviz.matching.workspace import STEPS, Workspace
from outlierviz.methods.registry import full_name

_NOTHING_OPEN = "Nothing is open. Choose File ▸ Open, or drop a folder of faces here."
_STARTING = "Preparing the first comparison…\nThe very first start takes a few seconds longer."
_GUIDES = {
    "": "Whose face is on the left? It is compared with each known person. Drag a slider, or see the Steps.",
    STEPS: "How one score comes about. Point at any picture to follow that pixel from left to right.",
}
_VIEW_HELP = {
    "": "The test face beside those of A and B, point by point",
    STEPS: "From the photo to the ranking, with the arithmetic of each stage",
}


def _outline(state: State) -> tuple[object, ...]:
    """What decides which parts are on show. No frame of a drag changes it."""
    workspace = state.workspace
    views = workspace and (workspace.view, [type(each) for each in (*workspace.columns, *workspace.methods)])
    return views, state.tab, state.details, state.controls, state.panels, state.brush.tool, state.viewed_row


class CompareTab(Page):
    side: PhotoPanel

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self._comparison: Comparison | None = None
        self.painter = PaintGestures(self._store)
        self.side, self.tools = PhotoPanel(session), ToolBar(session, self.painter, self)
        self.verdict, self.waiting, self.notes = VerdictLine(), ElidedLine("muted"), WarningLine()
        self.guide = ElidedLine("muted")
        self.paint = small_button("Paint", "Draw a cover of your own on the test face (B)")
        self.details = small_button(
            "Details", "Scores, colour keys, look-alikes and all the controls", role="segment"
        )
        self.details.setCheckable(True)
        self.add_person = small_button(
            "+ Add a person", "From the camera or a file, in a gallery of your own"
        )
        self.views, self.viewed_row = Segments({"": "Faces"}), Segments({"0": "A", "1": "B"})
        self.viewed_row.setToolTip(
            tip("Whose steps or model to show: that of the person in row A, or in row B")
        )
        self.explainers = ExplainerButton(self._store)
        self.remedies, self.note_editor = RemedyLine(session), NoteEditor(session)
        self.rows, self.evidence = (CandidateRow("A"), CandidateRow("B")), EvidenceCard(session)
        self.view_grid = StageGrid()
        self._view_card = boxed(column(self.view_grid, margin=8), card=True)
        self.ranking, self.readouts = RankingStrip(session.jobs), (ElidedLine(), ElidedLine())
        self.look_alikes = LookAlikesCard(session.jobs)
        self.panel_grids = (*(each.panel_grid for each in self.rows), self.evidence.map, self.view_grid)
        self._surfaces = PaintSurfaces(self._store, self.painter, self.side, self.panel_grids)
        self._swapped = False
        self._lecturing: bool | None = None
        self.blink = QTimer(self, interval=450)
        """While it runs, each row's gallery face and test face keep changing places."""
        self._lay_out()
        self.rows[0].panel_grid.empty = _STARTING
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        # The word comes at once; the greying only if the wait can be noticed.
        self._lag = QTimer(self, singleShot=True, interval=150)
        self._lag.timeout.connect(lambda: self._grey(True))
        self._connect()
        self._follow_lecture_mode()

    def _lay_out(self) -> None:
        """The answer, then the evidence, then the arithmetic."""
        self.waiting.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.waiting.setFixedWidth(5 * theme.em())
        self._questions = boxed(row(self.remedies.ask, self.note_editor.button))
        top = row(self.verdict, self._questions)
        self._details_frame = boxed(row(self.details))
        self._details_frame.setProperty("role", "segments")
        bar = row(
            self.tools,
            self.guide,
            self.waiting,
            self.paint,
            self.explainers,
            self.viewed_row,
            self.views,
            self._details_frame,
        )
        bar.setStretch(1, 1)
        bar.insertStretch(2)  # For a lecture, in which neither the tools nor the guide are on show.
        self._cards = column(*self.rows, self._view_card, spacing=5)
        pictures = row(self._cards, self.evidence, spacing=5)
        self._adding = boxed(row(self.add_person))
        self.people = row(self.ranking, self._adding, self.look_alikes, spacing=10)
        """The cards of the gallery, after which the form for a new person takes its place."""
        for line in (top, bar, pictures, self.people):
            line.setStretch(0, 1)
        self._foot = boxed(column(column(*self.readouts, spacing=0), self.people, spacing=5))
        self.setLayout(layout := column(top, self.remedies, bar, pictures, self._foot, spacing=5))
        layout.setStretchFactor(pictures, 1)
        for widget in (self._view_card, self.evidence):
            widget.hide()

    def _connect(self) -> None:
        store = self._store
        for panel_grid in self.panel_grids:
            panel_grid.pointed.connect(self.session.point)
            panel_grid.selected.connect(lambda selection: store.set(selection=selection, spot=None))
            panel_grid.adjusted.connect(self._adjust)
            panel_grid.released.connect(store.finish)
        for number, each in enumerate(self.rows):
            each.unpinned.connect(lambda number=number: self._pin(number, None))
            other = self.rows[1 - number].panel_grid
            each.panel_grid.hiding_changed.connect(partial(self._on_hiding_changed, each.panel_grid, other))
        self.evidence.map.hiding_changed.connect(self._redraw_rows)
        self.evidence.selected.connect(lambda selection: store.set(selection=selection, spot=None))
        self.explainers.small_maps.toggled.connect(self._redraw_rows)
        self.blink.timeout.connect(lambda: self._swap(not self._swapped))
        QShortcut(QKeySequence("X"), self, self._toggle_blink)
        self.ranking.chosen.connect(self._pin)
        self.ranking.scores.dragged.connect(
            lambda risk: self.session.change({RISK.name: risk}, gesture=RISK.name)
        )
        self.ranking.scores.released.connect(store.finish)
        self.views.chosen.connect(lambda view: store.edit(replace(store.workspace, view=view)))
        self.viewed_row.chosen.connect(lambda number: store.set(viewed_row=int(number)))
        self.paint.clicked.connect(lambda: self.tools.take("brush"))
        self.details.clicked.connect(self._choose_details)
        theme.current.changed.connect(self._follow_lecture_mode)
        store.changed.connect(self._show_state)
        self.session.drawn.connect(self._show_scene)
        self.session.decider.changed.connect(self._show_decision)
        self.session.warned.connect(self._stop_waiting)

    def _choose_details(self, shown: bool) -> None:
        if not theme.current.large:
            preferences().setValue("details", shown)
        self._store.set(details=shown)

    def _follow_lecture_mode(self) -> None:
        """A lecture begins without Details, and the user's own choice returns after it."""
        if theme.current.large != self._lecturing:
            self._lecturing = theme.current.large
            self._store.set(details=preferences().value("details", False, bool) and not self._lecturing)
        self._offer_parts(self._store.state)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Another tab is on show, for which the notes may not hold.
            self.notes.hide()

    def _stop_waiting(self) -> None:
        """If the very first opening fails, no comparison is on its way."""
        if self._store.state.workspace is None:
            self.rows[0].panel_grid.show_rows([], empty=_NOTHING_OPEN)

    def command(self) -> Callable[[], list[str]]:
        from outlierviz.reports.command import match_words

        return partial(match_words, self._store.workspace)

    def exportable(self) -> Export:
        scene, opacity = self.session.scene, self.view_grid.marks.opacity
        if self._store.workspace.playing:
            raise UserError("Freeze the picture first, and then export it.")
        if not (scene and self.session.up_to_date):
            raise UserError(PROVISIONAL)
        if scene.problem or scene.comparison is None:
            raise UserError(f"There is nothing to export. {scene.problem}")
        if scene.view:
            return Export("view", scene.view, scene.comparison.verdict, opacity)
        return Export("comparison", scene.comparison, opacity=opacity, offered=scene.workspace.methods)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        state = self._store.state
        if steps and state.workspace and state.mode is Mode.WORK:
            self.step(steps)
        elif event.key() == Qt.Key.Key_Escape and (state.selection or self.blink.isActive()):
            self._store.set(selection=None)
            if self.blink.isActive():
                self._toggle_blink()
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.ranking.lines = 4 if self.height() > 34 * theme.em() and not theme.current.large else 2
        self.ranking.updateGeometry()
        self._place_rows()
        self._read_out()

    def room_for_enlargement(self) -> QRect:
        """The verdict and the tools above stay in view, and so do the readout and the ranking below."""
        top = self._cards.geometry().top()
        return QRect(0, top, self.width(), self._cards.geometry().height())

    def _on_hiding_changed(self, changed: PanelGrid, other: PanelGrid) -> None:
        other.set_hidden(changed.hidden)
        self._place_rows()
        self._read_out()

    def _place_rows(self) -> None:
        """If the rows have few pictures, widen the evidence, and put A beside B if that enlarges them."""
        views, heading = self.rows[0].panel_grid.shown_views, 2 * theme.em()
        share = 0.42 if self.rows[0].panel_grid.only and len(views) < 3 else 0.26
        self.evidence.setFixedWidth(
            round(max(share * self.width(), min(14 * theme.em(), 0.36 * self.width())))
        )
        width = self.width() - self.evidence.width() * self.evidence.isVisibleTo(self)
        height = (
            self.height() - self.ranking.sizeHint().height() * self.ranking.isVisibleTo(self) - 3 * theme.em()
        )
        if views and self.session.up_to_date:
            beside = width > 36 * theme.em() and picture_height(
                views, width // 2 - 18, height - heading
            ) > 1.1 * picture_height(views, width - 18, height / 2 - heading)
            directions = QBoxLayout.Direction
            self._cards.setDirection(directions.LeftToRight if beside else directions.TopToBottom)

    def _toggle_blink(self) -> None:
        self.blink.stop() if self.blink.isActive() else self.blink.start()
        self._swap(self.blink.isActive())

    def _swap(self, swapped: bool) -> None:
        self._swapped = swapped
        self._redraw_rows()

    def _redraw_rows(self) -> None:
        if self._comparison and self._store.state.workspace:
            self._show_rows(self._comparison, self._store.workspace, "")

    def _pin(self, number: int, person: str | None) -> None:
        workspace = self._store.workspace
        pinned = [None if each == person else each for each in workspace.pinned]
        pinned[number] = person
        self._store.edit(replace(workspace, pinned=(pinned[0], pinned[1]), editing=None))

    def _adjust(self, name: str, value: float) -> None:
        """Set the parameter of this full name, as far as its range allows."""
        kinds = {
            full_name(m, each): each.kind for m in self._store.workspace.methods for each in m.parameters()
        }
        if isinstance(kind := kinds.get(name), Number):
            value = round(value, 0 if isinstance(kind.step, int) else 2)
            self.session.change({name: min(max(value, kind.low), kind.high)}, gesture=name)

    def _show_state(self, old: State, new: State) -> None:
        if (workspace := new.workspace) is None or new.tab != Tab.COMPARE:
            return
        if workspace is not old.workspace or new.tab != old.tab:
            self._mark_waiting()
        if _outline(new) != _outline(old):
            self._offer_parts(new)
        if new.brush != old.brush or new.controls != old.controls:
            self._surfaces.show_tool(workspace)
        opacity = style.OPACITY if workspace.opacity is None else workspace.opacity
        # The steps always work one pixel out, so its ring stays when the mouse has left.
        spot = self.session.spot if workspace.view == STEPS else new.spot
        marks = self.view_grid.marks
        if (spot, new.selection, opacity) != (marks.spot, marks.selection, marks.opacity):
            for panel_grid in self.panel_grids:
                panel_grid.mark(spot=spot, selection=new.selection, opacity=opacity)
            self._read_out()

    def _offer_parts(self, state: State) -> None:
        """Show what Details, a lesson's step, lecture mode and the view call for, and nothing else."""
        working, lecturing = state.offers("view") and state.mode is Mode.WORK, theme.current.large
        view = state.workspace.view if state.workspace else ""
        in_hand = state.detailed or state.brush.tool != "select"
        tools = in_hand and any(map(state.offers, ("paint", "opacity", "view")))
        scores = state.detailed and state.offers("scores")
        self.details.setChecked(state.details)
        for widget, shown in (
            (self.tools, tools),
            (self.guide, working and not (tools or lecturing)),
            (self.waiting, tools or state.offers("view")),  # By itself, it is not worth a line.
            (self.paint, working and not tools),
            (self._details_frame, working),
            (self._questions, state.details),
            (self.explainers, state.detailed and state.offers("view")),
            (self._foot, view != STEPS),
            (self.readouts[0], state.offers("readout")),
            (self.readouts[1], state.offers("readout")),
            (self._adding, working and not lecturing),
            (self.look_alikes, scores and self.ranking.isVisibleTo(self._foot)),
            (self.views, state.offers("view")),
        ):
            widget.setVisible(shown)
        self.ranking.offer(scores=scores, plain=not state.detailed, editing=working)
        self._offer_views(state)
        for panel_grid in (*(each.panel_grid for each in self.rows), self.view_grid):
            panel_grid.limit_to(state.panels)
        for each in self.rows:
            each.panel_grid.mark(plain=not state.detailed)
        self.view_grid.mark(plain=view == STEPS)
        self.evidence.show_plainly(not state.detailed)
        self._redraw_rows()
        self._read_out()

    def _offer_views(self, state: State) -> None:
        """The methods' own views are among the Details."""
        workspace = state.workspace
        viewed = workspace.viewed if workspace else None
        of_one_row = bool(workspace and viewed and (viewed.per_person or workspace.view == STEPS))
        self.viewed_row.setVisible(of_one_row and state.offers("view"))
        self.viewed_row.press(str(state.viewed_row))
        if workspace is None:
            return
        names = {workspace.view, *(each.name for each in workspace.columns if state.detailed)}
        own = [each for each in workspace.methods if each.view and each.name in names]
        self.views.offer({"": "Faces", STEPS: "Steps"} | {each.name: each.view for each in own})
        self.views.describe(
            _VIEW_HELP | {each.name: f"A closer look at the method {each.title or each.name}" for each in own}
        )
        self.views.press(workspace.view)

    def _show_scene(self) -> None:
        scene = self.session.scene
        assert scene is not None
        self._mark_waiting()
        self._surfaces.show_tool(scene.workspace)
        if scene.comparison is None and not scene.complete:
            return
        self._comparison = comparison = scene.comparison
        self._show_decision()
        if comparison and scene.complete:
            self.tools.offer_red(comparison.shows_red or bool(scene.view))
        self.guide.setText(_GUIDES.get(scene.workspace.view, "") if comparison else "")
        self.notes.show_scene(scene)
        self.evidence.show_scene(scene, up_to_date=self.session.up_to_date)
        self.ranking.show_people(comparison, scene.workspace)
        self._show_rows(comparison, scene.workspace, scene.problem)
        if scene.view or scene.complete:
            self.view_grid.show_rows(scene.view, empty=scene.problem)
            self.side.show_stage(scene.view[0] if self.view_grid.has_stages else None)
        self._read_out()

    def _show_decision(self) -> None:
        """Until a lesson has spoken of strangers, the verdict says only who has the best score."""
        comparison, scene, state = self._comparison, self.session.scene, self._store.state
        decided = None
        if comparison is None:
            self.verdict.setText("No ranking", "muted")
        else:
            if state.offers("scores") or comparison.case.pair:
                decided = self.session.decider.decided(comparison)
            self.verdict.show_verdict(comparison, decided)
        reason = scene.without_key_step if scene and state.offers("evidence") else ""
        self.verdict.set_reason((decided and decided.doubt) or reason)
        self.ranking.scores.show_decision(decided)
        self.look_alikes.show_decision(decided)

    def _show_rows(self, comparison: Comparison | None, workspace: Workspace, why_empty: str) -> None:
        within = bool(workspace.view and comparison)
        shown = list(zip(comparison.rows, comparison.panels, strict=True)) if comparison else []
        warps = self.session.scene.warps if self.session.scene else {}
        empties = why_empty, "A second person in the gallery would fill this row."
        for number, each in enumerate(self.rows):
            each.setVisible(not within and (number == 0 or comparison is not None))
            if not within:
                candidate, panels = shown[number] if number < len(shown) else (None, ())
                pinned = workspace.pinned[number] is not None
                warp = warps.get(candidate.entry.name) if candidate else None
                each.show_candidate(
                    candidate,
                    turn_text(warp) if warp else "",
                    pinned=pinned,
                    small_maps=self.explainers.small_maps.isChecked(),
                )
                if comparison and each.panel_grid.marks.plain:
                    panels = tuple(second_opinion(panel, comparison.case.explainers) for panel in panels)
                each.show_panels(panels, swapped=self._swapped, empty=empties[number])
        self._view_card.setVisible(within)
        wanted = not within and self._store.state.offers("evidence") and not self.evidence.map.hidden
        self.evidence.setVisible(wanted and bool(comparison and comparison.has_gap))
        self._place_rows()

    def _mark_waiting(self) -> None:
        waiting = not self.session.up_to_date
        marked = waiting and not self._store.workspace.playing  # A next frame is always on its way.
        self.waiting.setText("updating…" if marked else "")
        for panel_grid in (*(each.panel_grid for each in self.rows), self.view_grid):
            panel_grid.provisional = marked
        if marked:
            self.evidence.show_evidence(self.evidence.evidence, current=False)
        scene = self.session.scene
        if not waiting or (scene and scene.complete):
            self._lag.stop()
            self._grey(False)
        if waiting and not self._lag.isActive():
            self._lag.start()

    def _grey(self, stale: bool) -> None:
        if stale != self.ranking.stale:
            self.ranking.stale = self.ranking.scores.stale = stale
            self.ranking.scores.update()
            self.ranking.viewport().update()
        if not stale:
            return
        self.verdict.setText(self.verdict.text(), "muted")
        self.verdict.set_reason("")
        workspace, shown = self._store.workspace, self._comparison
        if shown and shown.case.method.name != (method := workspace.settings.method).name:
            # Another method's pictures must not stand under this one's name for as long as a fit takes.
            self._comparison = None
            self.verdict.setText(waiting := f"Fitting {method.title or method.name}…", "muted")
            self.ranking.show_people(None, workspace)
            self._show_rows(None, workspace, waiting)

    def _read_out(self) -> None:
        state, comparison = self._store.state, self._comparison
        evidence = self.evidence.evidence if self.evidence.isVisible() else None
        lines = readout_lines(state, comparison, evidence, self.rows[0].panel_grid.shows)
        if comparison and lines[0][0] == comparison.legend and not self.readouts[0].fits(comparison.legend):
            first, stop, last = comparison.legend.rpartition(". ")  # It matters more than the hint below it.
            lines = [(first + stop, "text"), (last, "text")]
        for line, (text, role) in zip(self.readouts, lines, strict=True):
            line.setText(text, role)

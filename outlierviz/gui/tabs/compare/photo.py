"""The left column's photo: which test image, whose eyes are being placed, and what is laid over it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListView, QSizePolicy, QWidget

from outlierviz.core.types import Eyes, Integers, Point
from outlierviz.data.dataset import FOUND, NOMINAL, Entry
from outlierviz.explain.comparison import CandidateView
from outlierviz.explain.evidence import Evidence
from outlierviz.figures import style
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    IconButton,
    Segments,
    column,
    combo,
    defining_tip,
    label,
    row,
    tip,
)
from outlierviz.gui.widgets.eye_editor import PhotoView
from outlierviz.gui.widgets.photo import Tint, Wireframe
from outlierviz.imaging.alignment import Alignment, TwoEyes
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.gallery import turn_words
from outlierviz.matching.settings import MESH
from outlierviz.matching.workspace import STEPS
from outlierviz.methods.panels import Picture, Row

if TYPE_CHECKING:
    from outlierviz.imaging.mesh.warp import MeshWarp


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


FIT, OUTLIERS, EVIDENCE, NOTHING = "fit", "outliers", "evidence", "nothing"
_MARKS = {FIT: "Crop", OUTLIERS: "Outliers", EVIDENCE: "Evidence", NOTHING: "Plain"}


def photo_points(spots: Sequence[Point], alignment: Alignment) -> tuple[Point, ...]:
    """Points in fractions of the crop, as points of the photo."""
    points = alignment.to_image(np.array(spots) * alignment.template.size[::-1] - 0.5)
    return tuple((x, y) for x, y in points.tolist())


def photo_point(spot: Point, template: CropTemplate, eyes: Eyes) -> Point:
    """A point in fractions of the crop around two eyes, where paint is laid out, as one of the photo."""
    return photo_points([spot], TwoEyes(eyes, template))[0]


def crop_spots(points: Sequence[Point], alignment: Alignment) -> tuple[Point, ...]:
    """The reverse of `photo_points`."""
    spots = (alignment.to_crop(np.array(points, float)) + 0.5) / alignment.template.size[::-1]
    return tuple((x, y) for x, y in spots.tolist())


def turn_text(warp: "MeshWarp") -> str:
    return turn_words(warp.mesh.turn) if warp.mesh.fitted else "no mesh fits"


def eyes_text(entry: Entry) -> str:
    if entry.eyes is None:
        return "no face found"
    if entry.source == NOMINAL:
        return "Already aligned"
    source = f"a guess, {entry.confidence:.0%} sure" if entry.source == FOUND else entry.source
    return f"Eyes: {source}"


class PhotoPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._store = session, session.store
        self.photo, self.eyes = PhotoView(), ElidedLine("muted", 0.88)
        self.photo.setToolTip(tip("Drag an eye, or click both. The wheel zooms, and a drag elsewhere pans."))
        self.names, self._names = combo("The test image"), QStringListModel(self)
        self.names.setModel(self._names)
        if isinstance(view := self.names.view(), QListView):
            view.setUniformItemSizes(True)
        self._listed: tuple[Entry, ...] = ()
        self._shown_names: list[str] = []
        self.previous = IconButton("previous", "Previous test image (← or Page Up)", lambda: self._step(-1))
        self.next = IconButton("next", "Next test image (→ or Page Down)", lambda: self._step(1))
        self.whose = Segments({"test": "Test", "A": "A", "B": "B"})
        self.whose.setToolTip(
            tip("Show the test image, or the gallery image of row A or B, to place its eyes")
        )
        self.marks = combo(
            "What to draw on the photo: the crop or the mesh, row A's outliers, or the evidence"
        )
        for name, words in _MARKS.items():
            self.marks.addItem(words, name)
        self.marks.setFixedWidth(round(6.4 * theme.em()))
        self.marks.setCursor(Qt.CursorShape.ArrowCursor)
        self._meshed: MeshWarp | None = None
        self.caption = label(wrap=True)
        """The test image's condition, and its whole name if the list cuts that short."""
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading, foot = row(self.previous, self.names, self.next, spacing=2), row(self.eyes, self.whose)
        foot.setStretch(0, 1)
        self.stage, self.stage_words = label(role="strong"), label(role="muted", wrap=True)
        self._column = column(
            heading, self.caption, self.stage, self.photo, foot, self.stage_words, STRETCH, spacing=3
        )
        self.show_stage(None)
        self.setLayout(self._column)
        self.take_photo_back()
        self.caption.hide()
        self.photo.setLayout(column(row(STRETCH, self.marks), STRETCH, margin=2))
        self.setEnabled(False)

        self.names.textActivated.connect(lambda name: self._store.edit(self._store.workspace.showing(name)))
        self.marks.activated.connect(self._mark)
        self.whose.chosen.connect(self._edit)
        self.photo.moved.connect(self._move)
        self.photo.finished.connect(self._store.finish)
        self.photo.pointed.connect(self._point)
        self._store.changed.connect(self._on_state_changed)
        session.drawn.connect(self._show_scene)

    def take_photo_back(self) -> None:
        """Put the photo in its place, which it leaves while it is enlarged."""
        self._column.removeWidget(self.photo)
        self._column.insertWidget(3, self.photo, 100)

    def show_stage(self, stage: Row | None) -> None:
        """In Steps, the photo is the first stage."""
        if stage:
            self.stage.setText(stage.title)
            self.stage_words.setText(stage.panels[-1].caption)
        for words in (self.stage, self.stage_words):
            words.setVisible(stage is not None)

    def alignment(self, entry: Entry | None) -> Alignment | None:
        """How an image on show maps to the crops that are drawn. None if it has no eyes."""
        if not (entry and entry.eyes):
            return None
        warps = self._session.scene.warps if self._session.scene else {}
        return warps.get(entry.name) or TwoEyes(entry.eyes, self._framing(entry))

    def _framing(self, entry: Entry | None) -> CropTemplate:
        framings = self._session.scene.framings if self._session.scene else {}
        return framings.get(entry.name if entry else "") or self._store.workspace.scored_template

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_caption()

    def _show_caption(self) -> None:
        workspace, parts = self._store.state.workspace, []
        if test := workspace and workspace.test:
            if self.fontMetrics().horizontalAdvance(test.name) > self.names.width() - 28:
                parts.append("\N{ZERO WIDTH SPACE}".join(test.name))  # So that it can wrap anywhere.
            parts += (
                [f"Condition: {test.condition}"]
                if test.condition and self._store.state.mode is Mode.WORK
                else []
            )
        self.caption.setText("\n".join(parts))
        self.caption.setVisible(bool(parts))

    def _step(self, steps: int) -> None:
        self._store.edit(self._store.workspace.stepped(steps))

    def _edit(self, whose: str) -> None:
        """Turn to a row's gallery image. Its person is pinned, so that the row stays while the eyes move."""
        workspace, comparison = self._store.workspace, self._session.scene and self._session.scene.comparison
        shown = dict(zip("AB", comparison.rows, strict=False)).get(whose) if comparison else None
        pinned = list(workspace.pinned)
        if shown:
            pinned["AB".index(whose)] = shown.candidate.person
        self._store.edit(
            replace(workspace, editing=shown.entry.name if shown else None, pinned=(pinned[0], pinned[1]))
        )

    def _move(self, eyes: Eyes) -> None:
        workspace = self._store.workspace
        if subject := workspace.subject:
            entry = workspace.entry(subject.name).with_eyes(eyes)
            self._store.edit(workspace.with_entries(entry), gesture="eyes")

    def _point(self, point: Point | None) -> None:
        spot = None
        if point and not self.photo.dragging and (alignment := self.alignment(self.photo.entry)):
            (spot,) = crop_spots([point], alignment)
        self._session.point(spot if spot and min(spot) >= 0 and max(spot) < 1 else None)

    def _on_state_changed(self, old: State, new: State) -> None:
        if (workspace := new.workspace) is None or new.tab != Tab.COMPARE:
            return
        subject = workspace.subject
        if workspace is not old.workspace or new.tab != old.tab or new.details != old.details:
            self.setEnabled(True)
            probes = workspace.split.probes
            if probes is not self._listed:
                self._listed, names = probes, [entry.name for entry in probes]
                if names != self._shown_names:
                    self._names.setStringList(names)
                    self._shown_names = names
            if workspace.frame:
                self.names.setCurrentIndex(-1)
            elif workspace.test and self.names.currentText() != workspace.test.name:
                self.names.setCurrentIndex(self._shown_names.index(workspace.test.name))
            self.names.setPlaceholderText(workspace.frame.name if workspace.frame else "")
            self._show_caption()
            self.photo.empty = "" if subject else "Drop a photo here, or use File ▸ Open."
            if not (
                workspace.playing and subject and self.photo.entry and subject.path == self.photo.entry.path
            ):
                self.photo.show_entry(subject, self._framing(subject))
            # A gallery photo that is on show needs the way back to the test photo.
            self.whose.setVisible(new.mode is Mode.WORK and (new.details or bool(workspace.editing)))
            for arrow in (self.previous, self.next):  # A lesson needs the room for a photo's name.
                arrow.setVisible(new.mode is Mode.WORK)
            for widget in (self.eyes, self.marks):
                widget.setVisible(new.mode is Mode.WORK and new.details)
            self.eyes.setText(eyes_text(subject) if subject else "")
            if subject and subject.eyes:
                places = " and ".join(f"({x:.5g}, {y:.5g})" for x, y in subject.eyes)
                self.eyes.setToolTip(defining_tip(f"At {places}, in the photo's pixels", subject.source))
        marked = self._session.spot if workspace.view == STEPS else new.spot
        alignment = self.alignment(subject) if marked else None
        spot = photo_points([marked], alignment)[0] if marked and alignment else None
        if spot != self.photo.spot:
            self.photo.spot = spot
            self.photo.update()

    def _mark(self) -> None:
        """Draw on the photo what the user has chosen, and say how the head is turned."""
        if (scene := self._session.scene) is None:
            return
        photo, workspace, comparison = self.photo, scene.workspace, scene.comparison
        subject, wanted = workspace.subject, self.marks.currentData()
        warp, alignment = scene.warps.get(subject.name) if subject else None, self.alignment(subject)
        overlay: Wireframe | Tint | None = None
        badge = turn_text(warp) if warp else ""
        if comparison and not warp and workspace.settings.warp_of(workspace.settings.method) == MESH:
            badge = "aligned by two eyes"
        self.marks.setItemText(0, "Mesh" if warp else "Crop")
        if wanted == FIT and warp:
            kept = warp is self._meshed and isinstance(photo.overlay, Wireframe)
            overlay, self._meshed = photo.overlay if kept else Wireframe.of(warp.mesh), warp
        elif wanted in (OUTLIERS, EVIDENCE) and comparison and alignment and subject:
            if wanted == OUTLIERS:
                shown = next((each for each in comparison.rows if each.entry == subject), comparison.rows[0])
                pixels = outlier_marks(
                    shown, style.OPACITY if workspace.opacity is None else workspace.opacity
                )
            else:
                pixels = evidence_marks(scene.evidence) if scene.evidence else None
            overlay = None if pixels is None else Tint.of(alignment.laid_on_image(pixels))
            badge = badge if overlay or not scene.complete else f"no {wanted} to show"
        shows_test = subject is workspace.test and wanted != NOTHING
        cover = comparison.cover.outlines if comparison and shows_test else ()
        if cover is not photo.cover:
            photo.cover = cover
            photo.update()
        state = overlay, wanted == FIT and not warp, badge
        if state != (photo.overlay, photo.framed, photo.badge):
            photo.overlay, photo.framed, photo.badge = state
            photo.update()

    def _show_scene(self) -> None:
        scene = self._session.scene
        assert scene is not None
        subject, shown = scene.workspace.subject, self.photo.entry
        if subject and shown and subject.path == shown.path:
            if scene.workspace.playing and self._store.workspace.playing:  # The eyes come with their frame.
                self.photo.show_entry(subject, scene.workspace.scored_template)
                self.photo.follow_face()
            self.photo.empty = "" if scene.photo else scene.problem
            self.photo.template = self._framing(shown)
            self.photo.show_photo(scene.photo)
            self._mark()
        if scene.comparison or scene.complete:
            rows = scene.comparison.rows if scene.comparison else ()
            letters = {each.entry.name: letter for letter, each in zip("AB", rows, strict=False)}
            self.whose.press(letters.get(scene.workspace.editing or "", "test"))
            for letter in "AB":
                self.whose.buttons[letter].setEnabled(letter in letters.values())

"""Turning gestures on the photo or on a crop into edits of the painting."""

import math
from collections.abc import Sequence
from dataclasses import replace

from outlierviz.core.types import Point
from outlierviz.gui.model.state import Store
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.compare.photo import PhotoPanel, crop_spots, photo_point, photo_points
from outlierviz.imaging.alignment import Alignment, TwoEyes
from outlierviz.imaging.degrade import occluders
from outlierviz.imaging.degrade.painting import PLACE, SCALE, Painting, Sticker, Stroke
from outlierviz.imaging.degrade.render import reach
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.workspace import Workspace

_GRIP = 0.09  # Of the crop's width: how near a corner a drag resizes.


def marks_of(workspace: Workspace) -> tuple[Stroke | Sticker, ...]:
    return workspace.settings.paint.marks if workspace.settings.paint else ()


def corners(sticker: Sticker, template: CropTemplate) -> tuple[Point, ...]:
    (x, y), (across, down), (height, width) = sticker.centre, reach(sticker, template), template.size
    return tuple(
        (x + i * across / width, y + j * down / height) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    )


def _kept(spot: Point) -> Point:
    x, y = (round(min(max(value, PLACE.low), PLACE.high), 4) for value in spot)
    return x, y


def _unpainted(workspace: Workspace) -> Workspace:
    """The workspace with its drawn cover as a sticker, which can be moved.

    A cover that other degradations follow stays as it is, since a painting is laid on after them.
    """
    cover = workspace.settings.degrade
    if cover is None or cover.then or cover.kind not in occluders.DESIGNS or cover.amount < SCALE.low:
        return workspace
    sticker = _worn(cover.kind, workspace.template, cover.amount)
    return workspace.changed({"degrade": None, "paint": Painting((sticker, *marks_of(workspace)))})


def _worn(kind: str, template: CropTemplate, scale: float = 1.0, picture: str = "") -> Sticker:
    (x, y), (height, width) = occluders.home(kind, template), template.size
    return Sticker(kind, ((x + 0.5) / width, (y + 0.5) / height), scale, picture)


def movable(workspace: Workspace) -> list[Sticker]:
    return [mark for mark in marks_of(_unpainted(workspace)) if isinstance(mark, Sticker)]


class PaintGestures:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._grip: tuple[int, Sticker, Point, bool] | None = None
        """At the press: the place among the marks, the sticker, the spot, and whether it is resized."""
        self._stroking = False

    def add(self, kind: str, picture: str = "") -> None:
        workspace = self._store.workspace
        sticker = _worn(kind, workspace.template, picture=picture)
        self._store.edit(workspace.changed({"paint": Painting((*marks_of(workspace), sticker))}))
        self._store.set(brush=replace(self._store.state.brush, tool="move"))

    def clear(self) -> None:
        self._store.edit(self._store.workspace.changed({"paint": None}))

    def gesture(self, phase: str, spot: Point) -> None:
        if phase == "release":
            self._grip, self._stroking = None, False
            self._store.finish()
        elif self._store.state.brush.tool == "move":
            self._move(phase, _kept(spot))
        else:
            self._stroke(phase, _kept(spot))

    def _stroke(self, phase: str, spot: Point) -> None:
        brush, workspace = self._store.state.brush, self._store.workspace
        if phase == "press":
            self._stroking = True
            workspace = _unpainted(workspace) if brush.tool == "eraser" else workspace
            marks = (*marks_of(workspace), Stroke(brush.tool, brush.fill, brush.width, (spot,)))
        elif self._stroking and (marks := marks_of(workspace)) and isinstance(last := marks[-1], Stroke):
            before = last.points[:1] if last.tool == "rectangle" else last.points
            marks = (*marks[:-1], replace(last, points=(*before, spot)))
        else:
            return
        self._store.edit(workspace.changed({"paint": Painting(marks)}), gesture="paint")

    def _move(self, phase: str, spot: Point) -> None:
        workspace = _unpainted(self._store.workspace)
        marks, template = list(marks_of(workspace)), workspace.template
        if phase == "press":
            self._grip = None
            for place, mark in enumerate(marks):
                if isinstance(mark, Sticker):
                    box = corners(mark, template)
                    resizing = min(math.dist(corner, spot) for corner in box) < _GRIP
                    if resizing or (box[0][0] <= spot[0] <= box[2][0] and box[0][1] <= spot[1] <= box[2][1]):
                        self._grip = place, mark, spot, resizing
        elif self._grip and self._grip[0] < len(marks):
            place, sticker, start, resizing = self._grip
            if resizing:
                scale = (
                    sticker.scale
                    * math.dist(spot, sticker.centre)
                    / max(math.dist(start, sticker.centre), 1e-3)
                )
                marks[place] = replace(sticker, scale=round(min(max(scale, SCALE.low), SCALE.high), 3))
            else:
                x, y = sticker.centre
                marks[place] = replace(
                    sticker, centre=_kept((x + spot[0] - start[0], y + spot[1] - start[1]))
                )
            self._store.edit(workspace.changed({"paint": Painting(tuple(marks))}), gesture="paint")


class PaintSurfaces:
    def __init__(
        self, store: Store, painter: PaintGestures, side: PhotoPanel, panel_grids: Sequence[PanelGrid]
    ) -> None:
        self._store, self.painter, self.side, self.panel_grids = store, painter, side, panel_grids
        self._painted_through: Alignment | None = None
        side.photo.painted.connect(self._paint_photo)
        for panel_grid in panel_grids:
            panel_grid.painted.connect(self._paint_crop)

    def _paint_photo(self, phase: str, point: Point) -> None:
        workspace = self._store.workspace
        if workspace.test and (anchor := workspace.test.anchor or workspace.test.eyes):
            self.painter.gesture(phase, *crop_spots([point], TwoEyes(anchor, workspace.template)))

    def _paint_crop(self, phase: str, spot: Point) -> None:
        if phase == "press":  # Paint moves the mesh, which must not move the stroke in its turn.
            self._painted_through = self.side.alignment(self._store.workspace.test)
        if self._painted_through:
            self._paint_photo(phase, *photo_points([spot], self._painted_through))

    def show_tool(self, workspace: Workspace) -> None:
        """Tell the pictures what a drag does, and outline the covers that it can move."""
        state = self._store.state
        tool = state.brush.tool if state.offers("paint") else "select"
        test, template, photo = workspace.test, workspace.template, self.side.photo
        on_photo: tuple[tuple[Point, ...], ...] = ()
        on_crop = on_photo
        if tool == "move" and test and test.eyes and (scored := self.side.alignment(test)):
            boxes, anchor = (
                (corners(sticker, template) for sticker in movable(workspace)),
                test.anchor or test.eyes,
            )
            on_photo = tuple(tuple(photo_point(spot, template, anchor) for spot in box) for box in boxes)
            on_crop = tuple(crop_spots(box, scored) for box in on_photo)
        painting = tool != "select" and workspace.subject is test and bool(test and test.eyes)
        if (painting, on_photo) != (photo.painting, photo.outlines):
            photo.painting, photo.outlines = painting, on_photo if painting else ()
            photo.update()
            for panel_grid in self.panel_grids:
                panel_grid.paint_with_mouse(painting)
                panel_grid.mark(outlines=on_crop if painting else ())

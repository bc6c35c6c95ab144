"""Turns gestures into edits of the painting. Spots are fractions of the crop around the eyes as loaded."""

import math
from dataclasses import replace

from outlierviz.core.types import Point
from outlierviz.gui.model.state import Store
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

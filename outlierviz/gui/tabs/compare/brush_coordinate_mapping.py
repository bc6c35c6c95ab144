"""The photo and the crops as surfaces to paint on: between their coordinates and the painting's."""

from collections.abc import Sequence

from outlierviz.core.types import Point
from outlierviz.gui.model.state import Store
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.compare.paint import PaintGestures, corners, movable
from outlierviz.gui.tabs.compare.photo import PhotoPanel, crop_spots, photo_point, photo_points
from outlierviz.imaging.alignment import Alignment, TwoEyes
from outlierviz.matching.workspace import Workspace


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

"""Records the Compare tab while a slider goes from one end to the other, and saves that as an animation."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QProgressDialog, QSlider

from outlierviz.core.types import Integers
from outlierviz.documents.output import input_files, refuse_inputs
from outlierviz.figures.animation import save_animation
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets.controls import LabelledSlider

MOST_FRAMES = 41
"""Forty steps look smooth, and every frame is held in memory until the file is written."""
_WIDEST = 1600
"""Pixels. A wider window is scaled down, for the same reason."""


def sliders_on_show(body: WindowBody) -> dict[str, QSlider]:
    on_show = (labelled.slider for labelled in body.findChildren(LabelledSlider) if labelled.isVisible())
    return {slider.accessibleName(): slider for slider in on_show if slider.accessibleName()}


class Recording(QProgressDialog):
    """It drags the real slider, and takes each frame once the result is final. Then it puts all back."""

    def __init__(self, session: Session, body: WindowBody, slider: QSlider, path: Path) -> None:
        places = np.linspace(slider.minimum(), slider.maximum(), MOST_FRAMES)
        self._places = np.unique(places.round()).astype(int).tolist()
        super().__init__("Recording the animation…", "Cancel", 0, len(self._places), body.window())
        self._session, self._body, self._slider, self._path = session, body, slider, path
        self._frames: list[Integers] = []
        self._final = False
        self._restore = session.store.checkpoint()
        self._size = body.size().boundedTo(body.size() * (_WIDEST / body.width()))
        self._timer = QTimer(self, interval=10)
        self._timer.timeout.connect(self._take_frame)
        self.canceled.connect(self._end)
        self.rejected.connect(self._end)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.show()
        session.store.set(recording=True)
        slider.setValue(self._places[0])
        self._timer.start()

    def _take_frame(self) -> None:
        session = self._session
        # One more turn of the event loop lets the window lay out what has just arrived.
        waited, self._final = self._final, session.up_to_date and session.idle
        if not (waited and self._final):
            return
        self._final = False
        image = (
            self._body.grab().toImage().scaled(self._size, mode=Qt.TransformationMode.SmoothTransformation)
        )
        image = image.convertToFormat(QImage.Format.Format_RGBX8888)
        self._frames.append(
            np.asarray(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].copy()
        )
        taken = len(self._frames)
        if taken < len(self._places):
            self._slider.setValue(self._places[taken])
            self.setValue(taken)
            return
        self._end()
        frames, path, dataset = self._frames, self._path, session.store.workspace.dataset

        def work() -> str:
            refuse_inputs([path], input_files(dataset))
            save_animation(frames, path)
            return f"Saved {path}"

        session.jobs.start("Saving the animation", work, session.said.emit, essential=True)

    def _end(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._session.store.set(recording=False)
            self._restore()
            self.hide()
            self.deleteLater()

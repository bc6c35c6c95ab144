"""The bar for a camera, a video or a pasted picture. It stands in the line of status."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFrame, QSpinBox

from outlierviz.data.video import clock
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.opening import NO_PICTURE, Opener, local_files, pasted_entry
from outlierviz.gui.model.feed import LiveFeed
from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import ElidedLine, IconButton, button, calm, label, row, tip
from outlierviz.gui.widgets.timeline import Leaders, Timeline


class LiveBar(QFrame):
    """It stays under every tab, so that a camera that is on is never out of sight."""

    def __init__(self, session: Session, body: WindowBody, opener: Opener) -> None:
        super().__init__()
        self._session, self._opener = session, opener
        self.feed = LiveFeed(session, self)
        self.leaders, self.timeline = Leaders(session, self.feed), Timeline()
        self.sign, self.text, self.time = label(role="strong"), ElidedLine(), label(role="muted")
        self.camera = QSpinBox(prefix="Camera ", minimum=1, maximum=9)
        self.camera.setKeyboardTracking(False)
        self.camera.setToolTip(tip("Which of this computer's cameras to use"))
        calm(self.camera)
        self.freeze = button(
            "", self.feed.toggle, help="Hold one frame to inspect it with every tool, or go on"
        )
        ask = partial(
            dialogs.ask_target, self, "Keep this picture", "frame", {"PNG image": "png"}, replacing=False
        )
        self.keep = button(
            "Keep…", partial(self.feed.keep, ask), help="Save this picture as a file. Nothing else is stored."
        )
        self.stop = IconButton("close", "Turn it off, and forget its picture", self.feed.stop)
        parts = self.sign, self.text, self.timeline, self.time, self.camera, self.freeze, self.keep, self.stop
        self.setLayout(layout := row(*parts))
        for widget in (self.text, self.timeline):
            layout.setStretchFactor(widget, 1)
        body.status.add(self)
        self.camera.valueChanged.connect(self.start_camera)
        self.timeline.sought.connect(self.feed.seek)
        self.feed.changed.connect(self._show)
        self.leaders.changed.connect(self._show_leaders)
        self._show()

    def start_camera(self) -> None:
        self.feed.start(self.camera.value() - 1)

    def paste(self) -> None:
        """Make the clipboard's picture the test image, or open the files that were copied."""
        clipboard = QApplication.clipboard()
        if files := local_files(clipboard.mimeData()):
            self._opener.open_dropped(files)
        elif (image := clipboard.image()).isNull():
            self._session.warned.emit(NO_PICTURE)
        else:
            self._session.jobs.start("Finding eyes", partial(pasted_entry, image), self.feed.show_still)

    def _show_leaders(self) -> None:
        self.timeline.show_moments(self.leaders.moments(), self.leaders.times)

    def _show(self) -> None:
        feed, reader = self.feed, self.feed.reader
        video = isinstance(feed.source, Path) and reader is not None
        if feed.problem:
            sign, text, action = "⚠", feed.problem, "Try Again"
        elif feed.camera_on:
            sign, action = "● The camera is on", "Freeze" if feed.playing else "Resume"
            text = "Nothing is stored unless you ask." if feed.frame else "Waiting for a picture…"
        elif video:
            sign, text, action = "Who leads", "", "Freeze" if feed.playing else "Play"
        else:
            sign, text, action = "Pasted image", "It is not stored unless you keep it.", ""
        for widget, words in ((self.sign, sign), (self.text, text), (self.freeze, action)):
            if widget.text() != words:
                widget.setText(words)
            widget.setVisible(bool(words))
        self.camera.setVisible(isinstance(feed.source, int))
        workspace = self._session.store.state.workspace
        self.keep.setEnabled(bool(workspace and workspace.frame))
        self.timeline.setVisible(video)
        self.time.setVisible(video)
        if reader and feed.frame and reader.times:
            now, whole = clock(reader.times.starts[feed.frame.number]), clock(reader.times.duration)
            self.time.setText(f"{now} of {whole}")
            self.timeline.show_position(feed.frame.number)
        self.setVisible(feed.active)

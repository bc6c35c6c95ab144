"""The button with which the test image on show gets a tag and a note."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QMenu, QToolButton, QWidgetAction

from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import boxed, plain, small_button, tip


class NoteEditor:
    """A button that opens two boxes. What is typed in them is saved at once, as in the Batch tab."""

    def __init__(self, session: Session) -> None:
        self._session, self._notebook = session, session.notebook
        self.button = small_button(
            "Note…", "Give this test image a tag and a note, which the Batch tab lists"
        )
        self.boxes = {"tag": QLineEdit(), "note": QLineEdit()}
        self.boxes["tag"].setToolTip(tip("A word by which the Batch tab can list such images together"))
        self.boxes["note"].setToolTip(tip("Anything that you want to remember about this image"))
        self._opened = False
        form, menu = QFormLayout(), QMenu(self.button)
        for field, box in self.boxes.items():
            form.addRow(field.title(), box)
            box.setMinimumWidth(18 * theme.em())
            box.textEdited.connect(partial(self._write, field))
            box.returnPressed.connect(menu.close)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(boxed(form))
        menu.addAction(holder)
        self.button.setMenu(menu)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.button.hide()
        menu.aboutToShow.connect(self._on_opened)
        menu.aboutToHide.connect(self._show)
        session.drawn.connect(self._show)
        self._notebook.loaded.connect(self._show)

    def _on_opened(self) -> None:
        self._opened = True
        self._show()
        self.boxes["tag"].setFocus()

    def _show(self) -> None:
        state = self._session.store.state
        test = state.workspace.test if state.workspace and state.mode is Mode.WORK else None
        if state.workspace and state.workspace.frame:  # A note is stored, and a frame is not.
            test = None
        self.button.setVisible(test is not None)
        # Reading the notes loads slow modules, so it waits until they are wanted here or by a batch.
        if not (state.workspace and test and (self._opened or self._session.run_history.shown)):
            return
        note = self._notebook.of(state.workspace.dataset).get(test.name)
        for field, box in self.boxes.items():
            if (text := getattr(note, field, "")) != box.text():
                box.setText(text)
        words = note and (note.tag or note.note)
        short = self.button.fontMetrics().elidedText(words or "", Qt.TextElideMode.ElideRight, 6 * theme.em())
        self.button.setText(plain(f"Note: {short}") if words else "Note…")

    def _write(self, field: str, text: str) -> None:
        workspace, shown = self._session.store.workspace, self._session.run_history.shown
        if workspace.test:
            of_run = shown and shown.run.dataset.source == workspace.dataset.source
            folder = shown.batch.folder or shown.first.batch.folder if shown and of_run else None
            self._notebook.write(workspace.dataset, folder, workspace.test.name, field, text)

"""The bar with which a gallery is built. It takes room only from New Gallery or Add Person until closed."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QInputDialog, QLineEdit, QSizePolicy

from outlierviz.core.errors import UserError
from outlierviz.data.gallery import new_gallery, own_entries, person_name
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.live import LiveBar
from outlierviz.gui.app.opening import NO_PICTURE, Opener, local_files, pasted_entry
from outlierviz.gui.model.gallery import GalleryEditor
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    IconButton,
    button,
    column,
    combo,
    label,
    row,
    tip,
)
from outlierviz.matching.settings import MESH, Settings
from outlierviz.matching.workspace import Workspace

_FIRST = "Type a name, then add a photo of that person. You can also drop photos on this bar."
_THEN_TEST = "Add more people, or test the gallery: start the camera, or paste or drop a photo below."
_THEN_COVER = "Add the next person, or cover part of a face and watch the ranking."


def _new_workspace(folder: Path, current: Workspace | None) -> Workspace:
    dataset = new_gallery(folder)
    if current is None:
        return Workspace.of(dataset, Settings(warp=MESH))
    return Workspace(dataset, Settings(current.settings.method, warp=MESH), current.methods)


class GalleryBar(QFrame):
    def __init__(self, session: Session, body: WindowBody, opener: Opener, live: LiveBar) -> None:
        super().__init__()
        self._session, self._body, self._opener, self._live = session, body, opener, live
        self.editor = GalleryEditor(session, self)
        self._created: Path | None = None
        self.setProperty("role", "card")
        self.name = QLineEdit(placeholderText="Name")
        self.name.setToolTip(tip("Whose photo to add. A name that is in the gallery gets one more photo."))
        self.name.setMinimumWidth(5 * theme.em())
        self.name.setMaximumWidth(11 * theme.em())
        self.name.setAcceptDrops(False)
        self.camera = button(
            "", self._use_camera, primary=True, help="Turn the camera on, and then add the face that it shows"
        )
        self.file = button("Add File…", self._ask_file, help="Copy a photo into the gallery's folder")
        self.paste = button("Add Copied", self._paste, help="Add the photo that is on the clipboard")
        self.people = combo("The people in the gallery: whom to rename or remove")
        self.people.setMaximumWidth(10 * theme.em())
        self.rename = button("Rename…", self._rename, help="Give this person, and their folder, another name")
        self.remove = button(
            "Remove",
            lambda: self.editor.remove(self.people.currentText()),
            help="Take this person out of the gallery. No photo is deleted, and Undo brings them back.",
        )
        self.hint = label(wrap=True)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        adding = self.name, self.camera, self.file, self.paste
        close = IconButton("close", "Put this bar away. The gallery is already saved.", self.hide)
        controls = row(*adding, STRETCH, self.people, self.rename, self.remove, close)
        for widget in (self.name, self.people):
            controls.setStretchFactor(widget, 3)
        self.setLayout(layout := column(controls, self.hint, spacing=2))
        layout.setContentsMargins(12, 4, 6, 3)
        body.right.insertWidget(0, self)
        self.hide()

        self.name.returnPressed.connect(self._on_name_entered)
        self.editor.told.connect(self._on_changed)
        self.editor.failed.connect(self._warn)
        session.store.opened.connect(self._on_opened)
        session.store.reread.connect(self._list_people)
        live.feed.changed.connect(self._name_camera_button)
        for watched in (self.name, body.window()):
            watched.installEventFilter(self)
        self._name_camera_button()

    def new_gallery(self) -> None:
        if folder := dialogs.ask_new_folder(self._body, "New Gallery: name its folder", "gallery"):
            self._created = folder.resolve()
            self._opener.open(partial(_new_workspace, folder, self._session.store.own_workspace), path=folder)

    def add_person(self) -> None:
        """Open the bar on the present gallery, or on a new one if the present one cannot be changed."""
        if self.editor.folder:
            self._present()
        else:
            self._session.said.emit(
                "People can be added only to a gallery of your own with a folder for each, so make a new one."
            )
            self.new_gallery()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take the drops and the Ctrl+V that are meant for the gallery, and leave the rest to test it."""
        if event.type() == QEvent.Type.Drop and isinstance(event, QDropEvent) and self.isVisible():
            here = self.rect().contains(self.mapFrom(self.window(), event.position().toPoint()))
            if here or self.name.text() or not self.people.count():
                self._add_files(local_files(event.mimeData()))
                event.setDropAction(Qt.DropAction.CopyAction)
                event.accept()
                return True
        elif watched is self.name and event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            data = QApplication.clipboard().mimeData()
            is_paste = event.matches(QKeySequence.StandardKey.Paste)
            if is_paste and data and (data.hasImage() or local_files(data)):
                if self.name.text():
                    self._paste()
                else:
                    self._live.paste()
                return True
        return False

    def _present(self) -> None:
        self._session.store.set(tab=Tab.COMPARE)
        self._list_people()
        self._body.banner.hide()
        self.hint.setText(_FIRST)
        self.show()
        self.name.setFocus()

    def _on_opened(self) -> None:
        created, self._created = self._created, None
        if (folder := self.editor.folder) is None:
            self.hide()
        elif folder == created:
            self._present()
        else:
            self._list_people()

    def _list_people(self) -> None:
        entries, chosen = own_entries(self._session.store.workspace.dataset), self.people.currentText()
        self.people.clear()
        self.people.addItems(list(dict.fromkeys(entry.person for entry in entries if entry.person)))
        self.people.setCurrentText(chosen)
        for widget in (self.people, self.rename, self.remove):
            widget.setVisible(self.people.count() > 0)

    def _on_changed(self, words: str) -> None:
        self._body.banner.hide()  # The user has just said who is who, and need not be told.
        if not self.people.count():
            advice = _FIRST
        elif self._live.feed.camera_on:
            advice = _THEN_COVER
        elif self._session.store.workspace.test:
            advice = ""
        else:
            advice = _THEN_TEST
        self.hint.setText(f"{words} {advice}".strip())
        if not self.isVisible():
            self._session.said.emit(words)

    def _warn(self, words: str) -> None:
        if self.isVisible():
            self.hint.setText(f"⚠  {words}")
        else:
            self._session.warned.emit(words)

    def _add(self, add: Callable[[str], None], otherwise: str = "") -> None:
        """Add under the typed name, and clear the box for the next person."""
        self.name.setFocus()
        try:
            name = person_name(self.name.text().strip() or otherwise)
        except UserError as error:
            self._warn(str(error))
        else:
            self.name.clear()
            add(name)

    def _add_files(self, files: Sequence[Path]) -> None:
        """Without a typed name, each file is a person, who is called what the file is."""
        if self.name.text().strip():
            self._add(partial(self.editor.add_files, files=files))
        else:
            for file in files:
                self._add(partial(self.editor.add_files, files=[file]), file.stem)

    def _ask_file(self) -> None:
        if file := dialogs.ask_file(self, "A photo of the person", dialogs.IMAGES):
            self._add_files([file])

    def _paste(self) -> None:
        clipboard = QApplication.clipboard()
        if files := local_files(clipboard.mimeData()):
            self._add_files(files)
        elif (image := clipboard.image()).isNull():
            self._warn(NO_PICTURE)
        else:
            self._add(partial(self.editor.add_picture, picture=partial(pasted_entry, image)))

    def _name_camera_button(self) -> None:
        feed = self._live.feed
        showing = feed.active and not (feed.problem and feed.frame is None)
        self.camera.setText("Add This Face" if showing else "Start Camera")

    def _on_name_entered(self) -> None:
        """Enter adds the face on show, but never starts the camera."""
        if self._session.store.workspace.frame:
            self._use_camera()
        else:
            self.hint.setText("Now add a photo: from the camera, from a file or from the clipboard.")

    def _use_camera(self) -> None:
        frame, feed = self._session.store.workspace.frame, self._live.feed
        if frame is None:
            if feed.reader is None:
                self._live.start_camera()
            self.hint.setText("Type the name, face the camera, and press Enter.")
            self.name.setFocus()
        elif frame.eyes is None:
            self._warn("No face is in view. Face the camera, or freeze the picture and click both eyes.")
        else:
            self._add(partial(self.editor.add_picture, picture=lambda: frame))

    def _rename(self) -> None:
        person = self.people.currentText()
        name, accepted = QInputDialog.getText(self, "Rename", "The new name:", text=person)
        if accepted and name != person:
            self.editor.rename(person, name)

"""The card on which a person is added to the gallery, and the menu of the people's own cards."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QInputDialog, QLineEdit, QMenu

from outlierviz.core.errors import UserError
from outlierviz.data.gallery import new_gallery, own_entries, person_name
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.live import LiveBar
from outlierviz.gui.app.opening import NO_PICTURE, Opener, local_files, pasted_entry
from outlierviz.gui.model.gallery import GalleryEditor
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import (
    ElidedLine,
    IconButton,
    button,
    column,
    row,
    tip,
)
from outlierviz.matching.settings import MESH, Settings
from outlierviz.matching.workspace import STEPS, Workspace

_FIRST = "Type a name, then add or drop a photo. PEM needs two of each person."
_THEN_TEST = "Add more, or test them: start the camera, or paste or drop a photo."
_THEN_COVER = "Add the next person, or cover part of a face."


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
        self.name.setAcceptDrops(False)
        self.camera = button(
            "", self._use_camera, primary=True, help="Turn the camera on, and then add the face that it shows"
        )
        self.file = button("File…", self._ask_file, help="Copy a photo into the gallery's folder")
        self.paste = button("Paste", self._paste, help="Add the photo that is on the clipboard")
        self.hint = ElidedLine()
        close = IconButton("close", "Put this card away. The gallery is already saved.", self.hide)
        sources = row(self.camera, self.file, self.paste, spacing=4)
        self.setLayout(column(row(self.name, close, spacing=2), sources, spacing=3, margin=4))
        body.compare_tab.people.insertWidget(1, self)
        body.status.add(self.hint)
        for widget in (self, self.hint):
            widget.hide()

        self.name.returnPressed.connect(self._on_name_entered)
        self.editor.told.connect(self._on_changed)
        self.editor.failed.connect(self._warn)
        session.store.opened.connect(self._on_opened)
        live.feed.changed.connect(self._name_camera_button)
        for watched in (self.name, body.window()):
            watched.installEventFilter(self)
        self._name_camera_button()

    def new_gallery(self) -> None:
        if folder := dialogs.ask_new_folder(self._body, "New Gallery: name its folder", "gallery"):
            self._created = folder.resolve()
            self._opener.open(partial(_new_workspace, folder, self._session.store.own_workspace), path=folder)

    def add_person(self) -> None:
        """Open the card on the present gallery, or on a new one if the present one cannot be changed."""
        if self.editor.folder:
            self._present()
        else:
            self._session.said.emit(
                "People can be added only to a gallery of your own with a folder for each, so make a new one."
            )
            self.new_gallery()

    def menu_for(self, person: str) -> QMenu:
        """What the + on a person's card offers."""
        menu = QMenu(self._body)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, add in (
            ("Add a Photo from the Camera", self._use_camera),
            ("Add a Photo from a File…", self._ask_file),
            ("Add the Copied Photo", self._paste),
        ):
            menu.addAction(text, partial(self._add_to, person, add))
        menu.addSeparator()
        menu.addAction("Rename…", partial(self._rename, person))
        menu.addAction("Remove from the Gallery", partial(self.editor.remove, person))
        return menu

    def _add_to(self, person: str, add: Callable[[], None]) -> None:
        self._present()
        self.name.setText(person)
        add()

    def showEvent(self, event: QShowEvent) -> None:
        self.hint.show()
        self._body.compare_tab.add_person.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        self.hint.hide()
        self._body.compare_tab.add_person.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take the drops and the Ctrl+V that are meant for the gallery, and leave the rest to test it."""
        if event.type() == QEvent.Type.Drop and isinstance(event, QDropEvent) and self.isVisible():
            here = self.rect().contains(self.mapFrom(self.window(), event.position().toPoint()))
            if here or self.name.text() or not self._has_people:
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
        store = self._session.store
        store.set(tab=Tab.COMPARE)
        if store.workspace.view == STEPS:  # The steps leave the cards no room.
            store.edit(replace(store.workspace, view=""))
        self._body.banner.dismiss()
        self.hint.setText(_FIRST)
        self.show()
        self.name.setFocus()

    def _on_opened(self) -> None:
        created, self._created = self._created, None
        if (folder := self.editor.folder) is None:
            self.hide()
        elif folder == created:
            self._present()

    @property
    def _has_people(self) -> bool:
        return bool(own_entries(self._session.store.workspace.dataset))

    def _on_changed(self, words: str) -> None:
        self._body.banner.dismiss()  # The user has just said who is who, and need not be told.
        if not self._has_people:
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

    def _rename(self, person: str) -> None:
        name, accepted = QInputDialog.getText(self, "Rename", "The new name:", text=person)
        if accepted and name != person:
            self.editor.rename(person, name)

"""The Eyes tab: work through a set, worst first, accepting or correcting each image's eyes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QPushButton, QSplitter

from outlierviz.core.types import Eyes, Floats, Point
from outlierviz.data.dataset import FOUND, PLACED, Dataset, Entry
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import EyesEdited, State, Tab
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.eyes import sheet
from outlierviz.gui.tabs.eyes.closeups import Closeups
from outlierviz.gui.tabs.eyes.loader import PhotoLoader, take_eyes_on_file
from outlierviz.gui.tabs.eyes.sheet import TO_CHECK, Badges, ContactSheet, kind_of
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    Segments,
    boxed,
    button,
    column,
    label,
    row,
    tip,
)
from outlierviz.gui.widgets.eye_editor import PhotoView
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.command import eyes_words

_HINT = "Click both eyes, drag one, or press Enter if they are right. F1 lists the keys."
_SHEET_HINT = "The pupils belong where the guides cross. Double-click a crop to correct it."


class EyesTab(Page):
    uses_parameters = False
    side: Closeups

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self.order: list[str] = []
        """The images' names. It stays put while their eyes change."""
        self.index = 0
        self._dataset: Dataset | None = None
        self.photo, self.sheet = PhotoView(), ContactSheet(session.jobs)
        self.side, self._loader = Closeups(self.photo, self.step), PhotoLoader(session, self)
        self.headline, self.readout, self.standing, self.counts = (
            ElidedLine(scale=1.3),
            ElidedLine(),
            Badges(),
            Badges(),
        )
        self.place = label(role="muted")
        self.accept = self._button("Accept", self._accept, "The eyes are right: keep them and go on", "Enter")
        self.accept.setProperty("role", "primary")
        self.revert = self._button(
            "Back to guess", self._revert, "Take back the eyes that were placed", "Backspace"
        )
        self.other = self._button("Other face", self._next_face, "Use another face in this photo", "O")
        self.compare = self._button("Compare", self._to_compare, "Show this image in the Compare tab", "C")
        self.views = Segments({"photo": "Photo", "sheet": "Sheet"})
        self.views.setToolTip(tip("The photo beside a sheet of all the faces, or that sheet alone (G)"))
        self.orders = Segments({"worst": "Worst first", "name": "By name"})
        self.orders.describe(
            {
                "worst": "Begin with the photos whose eyes are least certain",
                "name": "Keep the order of the files",
            }
        )
        self._lay_out()
        self._connect()
        self._show_view("photo")
        self._arrive(from_compare=True)

    @property
    def entry(self) -> Entry:
        return self._store.workspace.dataset.named[self.order[self.index]]

    def _button(self, text: str, act: Callable[[], object], help: str, key: str) -> QPushButton:
        widget = button(text, act, help=f"{help} ({key})")
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._bind(widget.click, key, *["Return"] * (key == "Enter"))
        return widget

    def _bind(self, act: Callable[[], object], *keys: str) -> None:
        shortcut = QShortcut(self)
        shortcut.setKeys([QKeySequence(key) for key in keys])
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(act)

    def _lay_out(self) -> None:
        self._photo_card = boxed(column(self.standing, self.photo, margin=8), card=True)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self._photo_card)
        splitter.addWidget(boxed(column(self.counts, self.sheet, margin=8), card=True))
        splitter.setSizes([6000, 4000])
        tools = row(self.accept, self.revert, self.other, self.compare, STRETCH, self.orders, self.views)
        top = row(self.headline, self.place)
        top.setStretch(0, 1)
        self.setLayout(layout := column(top, tools, splitter, self.readout, spacing=5))
        layout.setStretchFactor(splitter, 1)
        self.setMinimumWidth(300)

    def _connect(self) -> None:
        self.photo.moved.connect(lambda eyes: self._edit(self.entry.with_eyes(eyes), gesture="eyes"))
        self.photo.finished.connect(self._store.finish)
        self.photo.clicked_both.connect(self._advance)
        self.photo.chose.connect(self._use_face)
        self.photo.pointed.connect(self._point)
        self.sheet.chosen.connect(self._go)
        self.sheet.opened.connect(partial(self._show_view, "photo"))
        self.views.chosen.connect(self._show_view)
        self.orders.chosen.connect(self._reorder)
        self._bind(lambda: self._show_view("sheet" if self._photo_card.isVisible() else "photo"), "G")
        self._bind(self._next_to_check, "N")
        self._loader.loaded.connect(self._show_loaded)
        self._loader.cropped.connect(self._show_crop)
        self._store.changed.connect(self._on_state_changed)
        self._store.eyes_edited.connect(self._on_eyes_edited)

    def step(self, steps: int) -> None:
        if self.order:
            self._go((self.index + steps) % len(self.order))

    def command(self) -> Callable[[], list[str]]:
        return partial(eyes_words, self._store.workspace.dataset.source, self.entry)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a narrow screen the rarer controls fold away."""
        room = self.width()
        for widget in (self.accept, self.views, self.revert, self.compare, self.other, self.orders):
            room -= widget.sizeHint().width() + 6
            widget.setVisible(room >= 0 or widget is self.accept)

    def _on_state_changed(self, old: State, new: State) -> None:
        if new.tab != Tab.EYES:
            self._loader.rest()
        elif old.tab != Tab.EYES or new.workspace is not old.workspace:
            self._arrive(from_compare=old.tab == Tab.COMPARE)

    def _on_eyes_edited(self, event: EyesEdited) -> None:
        """Turn to the image whose eyes an undo or a redo has moved."""
        names = [edit.after.name for edit in event.edits]
        if self._store.state.tab == Tab.EYES and event.from_history and self.entry.name not in names:
            self._go(self.order.index(names[0]))

    def _arrive(self, *, from_compare: bool) -> None:
        """Catch up with the workspace, and turn to the image that the user will want."""
        workspace, before = self._store.state.workspace, self._dataset
        for widget in (self, self.side):
            widget.setEnabled(workspace is not None)
        if workspace is None:
            return
        self._dataset = dataset = workspace.dataset
        same = before and before.source == dataset.source and before.named.keys() == dataset.named.keys()
        if not (before and same):
            self._sort("worst")
            self.index, from_compare = 0, from_compare or before is None
            self.setFocus()
        counts = Counter(map(kind_of, dataset.entries))
        subject = workspace.subject if workspace.subject is not workspace.frame else None
        if from_compare and subject and not any(counts[kind] for kind in TO_CHECK):
            self.index = self.order.index(subject.name)
        self.headline.setText(*sheet.headline(counts))
        self.counts.show_counts(counts)
        self._show()

    def _sort(self, how: str) -> None:
        entries = self._store.workspace.dataset.entries
        self.order = [entry.name for entry in (sheet.worst_first(entries) if how == "worst" else entries)]
        self.orders.press(how)

    def _reorder(self, how: str) -> None:
        name = self.entry.name
        self._sort(how)
        self._go(0 if how == "worst" else self.order.index(name))

    def _go(self, index: int) -> None:
        self._store.finish()
        self.index = index
        self._show()

    def _show(self) -> None:
        workspace, entry, shown = self._store.workspace, self.entry, self.photo.entry
        entries = [workspace.dataset.named[name] for name in self.order]
        crop = self.side.crop
        if not (shown and shown.name == entry.name and entry.eyes and crop.template == workspace.template):
            crop.template = workspace.template
            crop.empty = "" if entry.eyes or entry.problem else "The crop appears when both eyes are placed."
            crop.show_crop(None)
        self.photo.show_entry(entry, workspace.template)
        self.sheet.show_entries(entries, workspace.template, self.index)
        self.side.name.setText(entry.name)
        self.place.setText(f"{self.index + 1:,} of {len(entries):,}")
        self.standing.show_badges({kind_of(entry): sheet.described(entry)})
        self._loader.crop(entry, workspace.template)
        self._loader.want(entry, entries[(self.index + 1) % len(entries)], entries[self.index - 1])
        self._show_loaded()
        self._point(None)

    def _show_loaded(self) -> None:
        entry, photo, loader = self.entry, self.photo, self._loader
        faces = loader.faces(entry) or []
        present = sheet.present_face(entry, faces)
        fresh = loader.detail(entry) is not photo.detail
        photo.empty, photo.detail = loader.problem(entry), loader.detail(entry)
        photo.show_photo(loader.photo(entry))
        photo.show_others(tuple(face.eyes for number, face in enumerate(faces) if number != present))
        first = self._unplaced()
        self.revert.setText("Back to given" if first and first.given else "Back to guess")
        self.revert.setEnabled(first is not None and entry.source == PLACED)
        self.accept.setEnabled(entry.eyes is not None)
        self.other.setEnabled(bool(photo.others))
        self.compare.setEnabled(not entry.problem)
        if fresh:
            self._point(None)

    def _show_crop(self, entry: Entry, crop: Floats | None) -> None:
        if self.photo.entry and entry.name == self.photo.entry.name:
            self.side.crop.show_crop(crop)

    def _show_view(self, view: str) -> None:
        alone = view == "sheet"
        self.views.press(view)
        self._photo_card.setVisible(not alone)
        self.sheet.setFocusPolicy(Qt.FocusPolicy.StrongFocus if alone else Qt.FocusPolicy.NoFocus)
        self.setFocusProxy(self.sheet if alone else self.photo)
        self.setFocus()
        self._point(None)

    def _point(self, point: Point | None) -> None:
        photo = self.photo
        pixel = point if photo.dragging else point and photo.photo and photo.pixel_at(point)
        self.side.magnify(None if photo.dragging else pixel or None)
        if pixel:
            self.readout.setText(f"x {pixel[0]:g}, y {pixel[1]:g}", "text")
        else:
            self.readout.setText(_SHEET_HINT if self._photo_card.isHidden() else _HINT, "muted")

    def _edit(self, entry: Entry, *, gesture: str | None = None) -> None:
        self._store.edit(self._store.workspace.with_entries(entry), gesture=gesture)

    def _advance(self) -> None:
        if self.index + 1 < len(self.order):
            self._go(self.index + 1)
        else:
            self.readout.setText("That was the last image.", "text")

    def _next_to_check(self) -> None:
        """The next with no face or a doubtful guess; failing those, the next guess."""
        entries = self.sheet.entries
        ahead = [*range(self.index + 1, len(entries)), *range(self.index + 1)]
        urgent = [index for index in ahead if kind_of(entries[index]) in TO_CHECK]
        if left := urgent or [index for index in ahead if entries[index].source == FOUND]:
            self._go(left[0])

    def _accept(self) -> None:
        """Only a guess becomes placed, and only once its photo is on show and no click is pending."""
        entry = self.entry
        if self.photo.first_click or (entry.source == FOUND and self.photo.photo is None):
            return
        if entry.source == FOUND and entry.eyes:
            self._edit(entry.with_eyes(entry.eyes))
        self._advance()

    def _unplaced(self) -> Entry | None:
        opened = self._store.workspace.dataset.unedited
        return sheet.unplaced(self.entry, opened, self._loader.faces(self.entry))

    def _revert(self) -> None:
        opened = self._store.workspace.dataset.unedited
        if entry := self._unplaced():
            self._edit(entry)
            if entry != opened.named.get(entry.name):
                take_eyes_on_file(self.session, entry)

    def _use_face(self, eyes: Eyes) -> None:
        """Degradations move to the new face too."""
        self._edit(replace(self.entry.with_eyes(eyes), anchor=None))

    def _next_face(self) -> None:
        if faces := self._loader.faces(self.entry):
            present = sheet.present_face(self.entry, faces)
            self._use_face(faces[0 if present is None else (present + 1) % len(faces)].eyes)

    def _to_compare(self) -> None:
        self._store.edit(_with_subject(self._store.workspace, self.entry))
        self._store.set(tab=Tab.COMPARE)


def _with_subject(workspace: Workspace, entry: Entry) -> Workspace:
    """With the entry as the test image; or, if it is in the gallery, in a row and with its eyes on show."""
    if entry in workspace.split.probes:
        return workspace.showing(entry.name)
    person = entry.person if entry in workspace.split.gallery else None
    true = workspace.test is not None and workspace.test.person == person
    return replace(workspace, editing=entry.name, pinned=(person, None) if true else (None, person))

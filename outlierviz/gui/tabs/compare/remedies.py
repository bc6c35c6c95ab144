"""The line under the verdict that says what would have changed it. A click on a change tries it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from outlierviz.core.errors import UserError
from outlierviz.explain.remedies import Cause, Remedy
from outlierviz.gui.model.remedies import RemedyFinder
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, label, plain, row, small_button, tip

MOST_BUTTONS = 4

_SEARCHING = "Looking for what would have changed it…"
_BLIND = "Each change was chosen without knowing who this is, and applied to the whole gallery."
_SPACING = 5


class RemedyLine(QWidget):
    """It takes no room unless the case is a failure or the user has pressed `ask`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.finder = session, RemedyFinder(session, self)
        self.ask = small_button("What if…", "Look for changes that would give another result")
        """It belongs beside the verdict, where the tab puts it."""
        self.lead_in = label()
        self.buttons = [small_button(role="chip") for _ in range(MOST_BUTTONS)]
        self.everything = small_button("All that was tried…", _BLIND)
        self.everything.setMenu(QMenu(self))
        self.everything.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._offered: list[Remedy] = []
        self.setLayout(row(self.lead_in, *self.buttons, self.everything, STRETCH, spacing=_SPACING))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for number, each in enumerate(self.buttons):
            each.clicked.connect(lambda checked=False, number=number: self._try(self._offered[number]))
        self.ask.clicked.connect(self.finder.ask)
        self.finder.changed.connect(self._show)
        session.drawn.connect(self._offer_to_ask)
        theme.current.changed.connect(self._fit)
        self.ask.hide()
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _offer_to_ask(self) -> None:
        state = self._session.store.state
        pair = state.workspace is not None and state.workspace.pair  # Two photos have no winner to change.
        playing = state.workspace is not None and state.workspace.playing
        self.ask.setVisible(state.mode is Mode.WORK and not (self.finder.active or pair or playing))

    def _show(self) -> None:
        found, menu = self.finder.found, self.everything.menu()
        self.setVisible(self.finder.active)
        self._offer_to_ask()
        if not self.finder.active:
            return
        self.lead_in.setText(self.finder.problem or (_SEARCHING if found is None else found.lead_in))
        self.lead_in.setEnabled(found is not None)
        self._offered = []
        menu.clear()
        if found is not None:
            self._offered = list(found.decisive[:MOST_BUTTONS])
            for button, remedy in zip(self.buttons, self._offered, strict=False):
                button.setText(plain(found.words(remedy)))
                button.setToolTip(tip(f"{_effect(remedy)} {_BLIND}"))
            for remedy in found:
                mark = "✓ " if remedy.firm and remedy.winner == found.truth else ""
                text = f"With {remedy.change}\t{mark}{remedy.outcome}"
                menu.addAction(plain(text), partial(self._try, remedy))
            for reason in found.left_out:
                short = self.fontMetrics().elidedText(reason, Qt.TextElideMode.ElideRight, 30 * theme.em())
                menu.addAction(plain(short)).setEnabled(False)
        self._fit()

    def _fit(self) -> None:
        """Show as many changes as there is room for. The menu has them all."""
        self.setFixedHeight(theme.em() + 5)  # With buttons or without, so that the faces do not move.
        self.everything.setVisible(self.finder.found is not None)
        room = self.width() - self.lead_in.sizeHint().width() - self.everything.sizeHint().width() - _SPACING
        for number, button in enumerate(self.buttons):
            room -= button.sizeHint().width() + _SPACING
            button.setVisible(number < len(self._offered) and (room >= 0 or number == 0))

    def _try(self, remedy: Remedy) -> None:
        store = self._session.store
        try:
            store.edit(remedy.applied(store.workspace))
        except UserError as error:
            self._session.warned.emit(str(error))
        else:
            self._session.said.emit(f"{_effect(remedy, done=True)} Undo takes it back.")


def _effect(remedy: Remedy, *, done: bool = False) -> str:
    """What a click on a change does, or has done."""
    what = remedy.change
    if remedy.cause is Cause.PARAMETER:
        what = f"the value {next(iter(remedy.settings.values())):g}, from the range of {remedy.change}"
    if done:
        return f"Now with {what}."
    saved = " The eyes are saved as if you had dragged them." if remedy.eyes else ""
    return f"Click to try {what}.{saved} Undo takes it back."

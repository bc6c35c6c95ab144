"""What the window asks of a tab."""

from collections.abc import Callable

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from outlierviz.core.errors import UserError
from outlierviz.gui.model.session import Session
from outlierviz.gui.tabs.export import Export


class Page(QWidget):
    """A tab is made when it is first shown, so it starts by catching up with the state."""

    side: QWidget
    """What it puts in the left column, above the parameters."""
    uses_parameters = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def step(self, steps: int) -> None:
        """Go to the next or the previous image."""
        self.session.store.edit(self.session.store.workspace.stepped(steps))

    def room_for_enlargement(self) -> QRect:
        """The part of the tab that an enlarged panel covers."""
        return self.rect()

    def command(self) -> Callable[[], list[str]]:
        """A function, to be run off the window's thread, that gives the command for what the tab shows."""
        raise NotImplementedError

    def exportable(self) -> Export:
        """All that the tab shows. Raises UserError if there is nothing, or it is provisional."""
        raise UserError("This tab has no figure: export from Compare, Batch or Sweep.")

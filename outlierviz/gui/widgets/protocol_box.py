"""The combo box for the protocol, wherever one is shown."""

from PySide6.QtWidgets import QComboBox

from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets.basic import combo
from outlierviz.matching.protocols import offered


def protocol_box(session: Session) -> QComboBox:
    """A box that follows the workspace's protocol and sets it."""
    box, store = (
        combo("Which images are the gallery. You can also type one, such as random:3."),
        session.store,
    )
    box.setEditable(True)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setCompleter(None)  # type: ignore[arg-type]
    typed = box.lineEdit()
    assert typed is not None

    def choose() -> None:
        if (text := box.currentText().strip()) != store.workspace.split.name:
            session.change({"protocol": text or None})

    def follow() -> None:
        if store.state.workspace and box.currentText() != store.workspace.split.name:
            box.setEditText(store.workspace.split.name)

    def offer() -> None:
        if store.state.workspace:
            box.clear()
            box.addItems(offered(store.workspace.dataset))
            follow()

    box.activated.connect(choose)
    # Merely losing the focus must not bring an old text back.
    typed.editingFinished.connect(lambda: choose() if typed.isModified() else None)
    # Pointing at a pixel changes the state too, and must not undo what is being typed.
    store.changed.connect(lambda old, new: follow() if new.spot == old.spot else None)
    store.opened.connect(offer)
    offer()
    return box

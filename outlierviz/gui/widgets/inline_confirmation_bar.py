"""A bar that asks a question without stopping the user's work."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame, QSizePolicy

from outlierviz.gui.widgets.basic import button, label, row


class OfferBar(QFrame):
    """`answers` maps the text of each button to what it does. The first is the one that is recommended."""

    def __init__(self, answers: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setStyleSheet('QFrame[role="card"] { border-color: palette(accent); }')
        self.text = label(wrap=True)
        policy = self.text.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)  # A long path must not widen the window.
        self.text.setSizePolicy(policy)
        self.buttons = [button(text, act, primary=not n) for n, (text, act) in enumerate(answers.items())]
        self.setLayout(layout := row(self.text, *self.buttons))
        layout.setStretch(0, 1)
        layout.setContentsMargins(12, 5, 6, 5)
        self.hide()

    def offer(self, text: str) -> None:
        self.text.setText(text)
        self.show()

"""The control that says which network is in use, and asks for another."""

from PySide6.QtCore import Signal

from outlierviz.core.parameters import Parameter
from outlierviz.core.types import Size
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import ElidedLine, button, column, row, tip
from outlierviz.gui.widgets.controls import Control
from outlierviz.methods.network import sface_download
from outlierviz.methods.network.files import ModelFile


class ModelControl(Control):
    requested = Signal(object)
    """A path, or the word for SFace. Reading or fetching it is slow, so it is not yet an edit."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.name = ElidedLine()
        self.choose = button("Choose File…", self._choose, help="Open a face network in the ONNX format")
        self.sface = button(
            "Get SFace",
            lambda: self.requested.emit(sface_download.NAME),
            help=f"Use OpenCV's SFace. The first time, this downloads {sface_download.BYTES / 1e6:.0f} MB "
            "from Hugging Face. No photo is sent.",
        )
        self.reset.setParent(self)
        self.reset.hide()
        heading = row(self.title, self.name)
        heading.setStretch(1, 1)
        self.setLayout(column(heading, row(self.choose, self.sface), spacing=3))

    def display(self, value: ModelFile | None, size: Size) -> None:
        self.name.setText(value.name if value else "none chosen", "strong" if value else "muted")
        self.name.setToolTip(tip(f"{value.name}\nSHA-256 {value.sha256}" if value else ""))

    def _choose(self) -> None:
        if path := dialogs.ask_file(self, "Choose a Face Network", "ONNX models (*.onnx);;All files (*)"):
            self.requested.emit(path)

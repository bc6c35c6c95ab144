"""A control for each kind of parameter, made from its declaration, and for the protocol and the network."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QDoubleSpinBox, QSlider, QWidget

from outlierviz.core.parameters import Choice, Number, OpenChoice, Pair, Parameter
from outlierviz.core.types import Size
from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    IconButton,
    Segments,
    boxed,
    button,
    calm,
    column,
    combo,
    defining_tip,
    label,
    row,
    tip,
)
from outlierviz.imaging.degrade.kinds import (
    AMOUNTS,
    BLOCKS,
    CUSTOM,
    FEATURES,
    PLACES,
    Degradation,
    Degradations,
    fractions,
)
from outlierviz.matching.protocols import offered
from outlierviz.methods.base import Method
from outlierviz.methods.network import files
from outlierviz.methods.network.files import ModelFile

_LONGEST = 2000  # A range of more steps gets a number box alone.
_MOST_BUTTONS = 4
_HANDLE = 14  # Its width in the theme, border included.


def method_tip(method: Method) -> str:
    """The tooltip of a method in a list."""
    score = f"Its score is {method.score_is}." if method.score_is else ""
    return defining_tip(score, f"{method.title} {method.name.upper()} {method.score_is}")


class _Box(QDoubleSpinBox):
    """One step past its range stands for infinity, where that is allowed."""

    top = math.inf

    def textFromValue(self, value: float) -> str:
        return "∞" if value > self.top else super().textFromValue(value)

    def valueFromText(self, text: str) -> float:
        return self.maximum() if self._infinite(text) else super().valueFromText(self._plain(text))

    def validate(self, text: str, position: int) -> Any:
        if self._infinite(text):
            return QValidator.State.Acceptable, text, position
        return super().validate(self._plain(text), position)

    def _plain(self, text: str) -> str:
        point = self.locale().decimalPoint()
        return text.replace(".", point).replace(",", point)

    def _infinite(self, text: str) -> bool:
        typed = text.removesuffix(self.suffix()).strip()
        return self.top < self.maximum() and typed in ("i", "in", "inf", "∞")


class LabelledSlider(QWidget):
    """A slider and its number box."""

    moved = Signal(object, bool)
    """The value, and whether a drag is under way."""
    released = Signal()

    def __init__(self, kind: Number, name: str = "") -> None:
        super().__init__()
        self.slider, self.box = QSlider(Qt.Orientation.Horizontal), _Box()
        self.box.setKeyboardTracking(False)
        self.box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setMinimumWidth(64)
        self.slider.setPageStep(1)
        calm(self.slider, self.box)
        self.setLayout(row(self.slider, self.box))
        if name:
            self.name = label(name, "muted")
            self.name.setMinimumWidth(14)
            self.layout().insertWidget(0, self.name)  # type: ignore[union-attr]
        self.span(kind)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self.released)
        self.box.valueChanged.connect(self._typed)

    def span(self, kind: Number) -> None:
        self._kind, self._steps = kind, round((kind.high - kind.low) / kind.step)
        beyond = 1 if kind.infinite else 0  # The step that stands for infinity.
        with QSignalBlocker(self.slider), QSignalBlocker(self.box):
            self.slider.setRange(0, min(self._steps, _LONGEST) + beyond)
            self.box.top = kind.high
            self.box.setDecimals(
                0 if isinstance(kind.step, int) else max(2, -math.floor(math.log10(kind.step)))
            )
            self.box.setRange(kind.low, kind.high + kind.step * beyond)
            self.box.setSingleStep(kind.step)
            self.box.setSuffix(f" {kind.unit}".rstrip())
        self.slider.setHidden(self._steps > _LONGEST)

    def show_value(self, value: float) -> None:
        value = min(value, self.box.maximum())
        with QSignalBlocker(self.slider), QSignalBlocker(self.box):
            if not self.slider.isSliderDown():
                self.slider.setValue(min(round((value - self._kind.low) / self._kind.step), _LONGEST + 1))
            if value != self.box.value():
                self.box.setValue(value)

    def x_mapping(self) -> Callable[[float], float]:
        """From a value to where the middle of the slider's handle is at that value."""
        low, span = self._kind.low, self._kind.step * max(self.slider.maximum(), 1)
        left, length = self.slider.x() + _HANDLE / 2, self.slider.width() - _HANDLE
        return lambda value: left + min((value - low) / span, 1) * length

    def _slid(self, steps: int) -> None:
        value = round(self._kind.low + steps * self._kind.step, 6)
        self.moved.emit(
            math.inf if steps > self._steps else min(value, self._kind.high), self.slider.isSliderDown()
        )

    def _typed(self, value: float) -> None:
        self.moved.emit(math.inf if value > self._kind.high else value, False)


class Control(QWidget):
    edited = Signal(object, bool)
    """The value, and whether a drag is under way."""
    released = Signal()

    resettable = True

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter = parameter
        self.plain = False
        """Whether to show only what a first look needs. It holds from the next `show_value`."""
        self.title = label(parameter.label)
        usual = parameter.json(parameter.default)
        self.reset = IconButton(
            "reset", f"Back to the default{'' if usual is None else f', {usual}'}", self._reset
        )
        self.setToolTip(defining_tip(parameter.help, f"{parameter.label} {parameter.help}"))

    def show_value(self, value: Any, size: Size) -> None:
        """`size` is the crop's, on which an automatic value depends."""
        self.reset.setEnabled(value != self.parameter.default)
        if self.resettable:
            self.reset.setVisible(not self.plain)
        self.display(self.parameter.resolve(value, size), size)

    def display(self, value: Any, size: Size) -> None:
        raise NotImplementedError

    def _reset(self) -> None:
        self.edited.emit(self.parameter.default, False)

    def _editor(self, kind: Number, name: str = "") -> LabelledSlider:
        editor = LabelledSlider(kind, name)
        editor.released.connect(self.released)
        for part in (editor.slider, editor.box):
            part.setAccessibleName(f"{self.parameter.label} {name}".strip())
        return editor


class NumberControl(Control):
    def __init__(self, parameter: Parameter, kind: Number) -> None:
        super().__init__(parameter)
        self.editor = self._editor(kind)
        self.editor.moved.connect(self.edited)
        self.setLayout(column(row(self.title, STRETCH, self.reset), self.editor, spacing=0))

    def display(self, value: float, size: Size) -> None:
        self.editor.show_value(value)


class PairControl(Control):
    """Two sliders. While they are linked, the pair keeps the shape of its default."""

    def __init__(self, parameter: Parameter, kind: Pair) -> None:
        super().__init__(parameter)
        self._kind, self._value, self._shape = kind, (kind.low, kind.low), 1.0
        names = (name if len(name) == 1 else name[0].upper() for name in kind.names)
        sides = Number(kind.low, kind.high, step=2 if kind.odd else 1)
        self.editors = [self._editor(sides, name) for name in names]
        for axis, editor in enumerate(self.editors):
            editor.moved.connect(lambda value, dragging, axis=axis: self._moved(axis, value, dragging))
        self.link = IconButton("link", f"Move {' and '.join(kind.names)} together")
        self.link.setCheckable(True)
        self.link.setChecked(True)
        self.setLayout(
            column(row(self.title, STRETCH, self.link, self.reset, spacing=2), *self.editors, spacing=1)
        )

    def display(self, value: Size | None, size: Size) -> None:
        self._value = value or size
        height, width = self.parameter.default or size
        self._shape = width / height
        for editor, side in zip(self.editors, self._value, strict=True):
            editor.show_value(side)
        first, second = self.editors
        for part in (first.name, second, self.link):
            part.setVisible(not self.plain)
        if (suffix := f"×{self._value[1]}" if self.plain else "") != first.box.suffix():
            first.box.setSuffix(suffix)

    def _moved(self, axis: int, value: float, dragging: bool) -> None:
        sides: list[float] = list(self._value)
        sides[axis] = value
        if self.link.isChecked() or self.plain:
            sides[1 - axis] = value / self._shape if axis else value * self._shape
        self.edited.emit(self._kind.nearest(sides), dragging)


class ChoiceControl(Control):
    resettable = False

    def __init__(self, parameter: Parameter, kind: Choice) -> None:
        super().__init__(parameter)
        self.choices = Segments({option: option for option in kind.options})
        self.choices.chosen.connect(lambda value: self.edited.emit(value, False))
        self.reset.setParent(self)
        self.reset.hide()
        layout = row if sum(map(len, kind.options)) < 20 else column
        self.setLayout(layout(self.title, STRETCH, self.choices, spacing=2))

    def display(self, value: str, size: Size) -> None:
        self.title.setVisible(not self.plain)
        self.choices.press(value)


class ListControl(Control):
    """For a choice among more words than fit side by side."""

    def __init__(self, parameter: Parameter, kind: Choice) -> None:
        super().__init__(parameter)
        self.choices = combo()
        self.choices.addItems(list(kind.options))
        self.choices.setEditable(isinstance(kind, OpenChoice))
        self.choices.textActivated.connect(lambda value: self.edited.emit(value, False))
        self.setLayout(row(self.title, self.choices, self.reset))

    def display(self, value: str, size: Size) -> None:
        self.choices.setCurrentText(value)


class DegradeControl(Control):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self._value: Degradation | None = None
        self.kind, self.place = combo(), combo("Where the covering rectangle lies on the face")
        for place in (*PLACES, *FEATURES):
            self.place.addItem(place, place)
        self.place.addItem("a point", "")
        self.across, self.down = map(self._fraction_box, ("across", "down"))
        self.point = boxed(row(self.across, self.down))
        self.editor = self._editor(AMOUNTS["scarf"].allowed)
        self.kind.textActivated.connect(self._chosen)
        self.place.textActivated.connect(lambda: self._move())
        self.editor.moved.connect(self._set)
        self.following = label(role="muted", wrap=True)
        self.remove = IconButton("close", "Keep only the first degradation", self._remove_following)
        heading, rest = row(self.title, self.kind, self.place, self.reset), row(self.following, self.remove)
        rest.setStretch(0, 1)
        self.setLayout(column(heading, self.editor, self.point, rest, spacing=3))

    def _fraction_box(self, direction: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox(maximum=1, singleStep=0.05, value=0.5, suffix=f" {direction}")
        box.setKeyboardTracking(False)
        box.setAccessibleName(f"The block's centre, {direction}")
        box.setToolTip(tip("The block's centre, as a fraction of the crop"))
        box.valueChanged.connect(lambda: self._move())
        calm(box)
        return box

    def display(self, value: Degradation | None, size: Size) -> None:
        kinds = list(dict.fromkeys(["none", *AMOUNTS, *CUSTOM, *([value.kind] if value else [])]))
        if kinds != [self.kind.itemText(index) for index in range(self.kind.count())]:
            self.kind.clear()
            self.kind.addItems(kinds)
        amounts = value.amounts if value else None
        if amounts and amounts != (self._value and self._value.amounts):
            self.editor.span(amounts.allowed)
            self.editor.setToolTip(tip(f"The amount: {amounts.meaning}."))
        self._value = value
        self.kind.setCurrentText(value.kind if value else "none")
        self.place.setVisible(bool(value and value.kind in BLOCKS))
        self.editor.setVisible(amounts is not None)
        steps = value.steps[1:] if value else ()
        self.following.setText("Then " + ", then ".join(map(str, steps)))
        for widget in (self.following, self.remove):
            widget.setVisible(bool(steps))
        point = fractions(value.place) if value else None
        self.point.setVisible(point is not None)
        for box, fraction in zip((self.across, self.down), point or (), strict=False):
            with QSignalBlocker(box):
                box.setValue(fraction)
        if value:
            self.place.setCurrentIndex(self.place.findData("" if point else value.place))
            self.editor.show_value(value.amount)

    def _chosen(self, kind: str) -> None:
        """Change the first degradation, and keep those that follow it."""
        old = self._value
        if old and kind in BLOCKS and old.kind in BLOCKS:
            self.edited.emit(replace(old, kind=kind), False)
        elif not (old and old.custom and kind == old.kind):
            self.edited.emit([kind, old.then] if old and old.then else kind, False)

    def _remove_following(self) -> None:
        self.edited.emit(self._value and self._value.steps[0], False)

    def _set(self, amount: float, dragging: bool) -> None:
        if self._value:
            self.edited.emit(replace(self._value, amount=amount), dragging)

    def _move(self) -> None:
        if self._value:
            place = self.place.currentData() or f"{self.across.value():g},{self.down.value():g}"
            self.edited.emit(replace(self._value, place=place), False)


def control_for(parameter: Parameter) -> Control | None:
    match kind := parameter.kind:
        case Number():
            return NumberControl(parameter, kind)
        case Pair():
            return PairControl(parameter, kind)
        case OpenChoice():
            return ListControl(parameter, kind)
        case Choice():
            return (ListControl if len(kind.options) > _MOST_BUTTONS else ChoiceControl)(parameter, kind)
        case Degradations():
            return DegradeControl(parameter)
    return None


class ModelControl(Control):
    requested = Signal(object)
    """A path, or the word for SFace. Reading or fetching it is slow, so it is not yet an edit."""

    resettable = False

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter)
        self.name = ElidedLine()
        self.choose = button("Choose File…", self._choose, help="Open a face network in the ONNX format")
        self.sface = button(
            "Get SFace",
            lambda: self.requested.emit(files.NAME),
            help=f"Use OpenCV's SFace. The first time, this downloads {files.BYTES / 1e6:.0f} MB "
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

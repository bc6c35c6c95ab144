"""What to sweep: one parameter or two, their values, the methods and the repeats."""

import math
from itertools import count

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QSizePolicy, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number, Parameter
from outlierviz.core.text import plural
from outlierviz.core.types import Size
from outlierviz.evaluation.sweep.axes import MOST_VALUES, axes_for_each, suggested_values, variable_in
from outlierviz.evaluation.sweep.run import passes
from outlierviz.gui.model.session import Session, SweepPlan
from outlierviz.gui.model.state import State
from outlierviz.gui.tabs.controls import MethodList, PaintAllBox, RunButton, repeats_box
from outlierviz.gui.widgets.basic import STRETCH, boxed, calm, column, combo, label, row, tip
from outlierviz.matching.settings import SEED
from outlierviz.matching.workspace import Workspace

_LAST_SEED = 4


def suggested_range(parameter: Parameter, *, cheap: bool) -> tuple[float, float, float]:
    """From, to and step: about forty values where they are `cheap`, since one pass gives all, or else ten."""
    kind = parameter.kind
    assert isinstance(kind, Number)
    if parameter.name == SEED.name:
        return 0, _LAST_SEED, 1
    # The step is the least round multiple of the slider's own that gives no more values than wanted.
    least = round((kind.high - kind.low) / kind.step / (40 if cheap else 10), 6)
    round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = kind.step * next(number for number in round_numbers if number >= least)
    start = step * math.ceil(round(kind.low / step, 6))
    if cheap and not start:  # θ = 0 keeps no pixel.
        start = step
    return start, kind.high, step


def _method_names(workspace: Workspace) -> list[str]:
    """The one on the sliders, and then all that are on offer."""
    return [method.name for method in (workspace.settings.method, *workspace.methods)]


class AxisEditor(QWidget):
    """A parameter and its values: from, to and step for a number, and otherwise a list."""

    edited = Signal()

    def __init__(self, word: str, ordinal: str) -> None:
        super().__init__()
        self.parameter = combo(f"The {ordinal} parameter to vary")
        self.values = QLineEdit()
        self.values.setAccessibleName(f"Values of the {ordinal} parameter")
        self.values.setToolTip(tip("Values with commas between them"))
        self.infinite, self.listed = QCheckBox("and ∞"), QCheckBox("List the values")
        self.infinite.setToolTip(tip("Also try it with no limit at all"))
        self.listed.setToolTip(tip("Type any values, in place of even steps"))
        self.bounds = {name: QDoubleSpinBox() for name in ("from", "to", "step")}
        boxes = row(spacing=4)
        for name, box in self.bounds.items():
            box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.valueChanged.connect(self.edited)
            box.setAccessibleName(name)
            calm(box)
            boxes.addWidget(label(name, "muted"))
            boxes.addWidget(box, 1)
        self._range = boxed(boxes)
        self._range.setToolTip(tip("The first value, the last, and the gap between neighbours"))
        ticks = row(self.infinite, self.listed, STRETCH)
        self.setLayout(column(row(label(word), self.parameter), self._range, self.values, ticks, spacing=4))
        self.values.textEdited.connect(self.edited)
        self.infinite.toggled.connect(self.edited)
        self.listed.clicked.connect(self._on_listed)
        self._number: Number | None = None

    @property
    def name(self) -> str:
        return str(self.parameter.currentData() or "")

    def text(self) -> str:
        """The values, as `--vary` takes them."""
        if self._number is None or self.listed.isChecked():
            return self.values.text().replace(" ", "")
        if self.bounds["from"].value() > self.bounds["to"].value():
            raise UserError("“From” must not be greater than “to”.")
        text = ":".join(f"{box.value():.10g}" for box in self.bounds.values())
        return f"{text},inf" if self.infinite.isChecked() else text

    def suggest(self, parameter: Parameter | None, size: Size, *, cheap: bool) -> None:
        self._number = number = parameter.kind if parameter and isinstance(parameter.kind, Number) else None
        with QSignalBlocker(self):
            if parameter and number:
                decimals = len(f"{number.step:f}".rstrip("0").partition(".")[2])
                suggested = suggested_range(parameter, cheap=cheap)
                for (name, box), value in zip(self.bounds.items(), suggested, strict=True):
                    box.setDecimals(decimals)
                    if name == "step":
                        box.setRange(number.step, number.high - number.low)
                    else:
                        box.setRange(number.low, number.high)
                    box.setSingleStep(number.step)
                    box.setValue(value)
                self.infinite.setChecked(number.infinite)
            elif parameter:
                self.values.setText(", ".join(suggested_values(parameter, size)))
        self.listed.setChecked(False)
        self._lay_out()

    def _on_listed(self) -> None:
        start, stop, step = (box.value() for box in self.bounds.values())
        count = min(math.floor(round((stop - start) / step, 6)), MOST_VALUES) + 1
        values = [f"{start + index * step:.10g}" for index in range(count)]
        self.values.setText(", ".join([*values, "inf"] if self.infinite.isChecked() else values))
        self._lay_out()

    def _lay_out(self) -> None:
        number = self._number
        as_range = number is not None and not self.listed.isChecked()
        self._range.setVisible(as_range)
        self.infinite.setVisible(as_range and number is not None and number.infinite)
        self.listed.setVisible(number is not None)
        self.values.home(False)
        self.values.setVisible(bool(self.name) and not as_range)
        self.edited.emit()


class SweepSidebar(QWidget):
    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._store = session.store
        self.axes = AxisEditor("Vary", "first"), AxisEditor("and", "second")
        self._offered: dict[str, Parameter] = {}
        self.size_note = label(role="muted", wrap=True)
        self.holdout = QCheckBox("Hold out half the people")
        self.holdout.setToolTip(tip("Pick the best setting on half the people, and report it on the others"))
        self.paint_all, self.run_button = PaintAllBox(self._store, self), RunButton(session, "Sweep")
        self.methods, self.repeats = MethodList(), repeats_box()
        for axis in self.axes:
            axis.parameter.activated.connect(lambda index, axis=axis: self._suggest(axis))
            axis.edited.connect(self._check)
            axis.values.returnPressed.connect(self.run_button.go.click)
        size = row(self.size_note, self.repeats)
        size.setStretch(0, 1)
        parts = *self.axes, self.methods, size, self.holdout, self.paint_all, self.run_button
        self.setLayout(column(*parts, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.methods.ticks_changed.connect(self._on_methods_toggled)
        self.repeats.valueChanged.connect(self._check)
        self.paint_all.toggled.connect(self.edited)
        self._store.changed.connect(self._on_state_changed)
        self._on_state_changed(State(), self._store.state)

    def plan(self) -> SweepPlan:
        """What the controls ask for. Raises UserError if that makes no sweep."""
        if self.axes[0].name == self.axes[1].name:
            raise UserError("Choose two different parameters.")
        workspace = self._store.workspace
        settings = self.methods.plan(workspace, self.paint_all.settings())
        vary = {axis.name: axis.text() for axis in self.axes if axis.name}
        axes_for_each(settings, vary, self.repeats.value())
        return SweepPlan(workspace.dataset, settings, vary, self.repeats.value())

    def _suggest(self, axis: AxisEditor) -> None:
        workspace = self._store.workspace
        cheap = axis.name == workspace.settings.method.one_pass
        axis.suggest(self._offered.get(axis.name), workspace.template.size, cheap=cheap)

    def _check(self) -> None:
        try:
            plan = self.plan()
        except UserError as error:
            self.size_note.setText(f"⚠  {error}")
            self.run_button.go.setEnabled(False)
        else:
            every = zip(axes_for_each(plan.settings, plan.vary), plan.settings, strict=True)
            work = [places for axes, settings in every for places in passes(axes, settings.method.one_pass)]
            points, times = sum(map(len, work)), len(work) * plan.repeats
            self.size_note.setText(
                f"{plural(points, 'setting')} to try, in {plural(times, 'batch', 'batches')}"
            )
            self.run_button.go.setEnabled(True)
        self.edited.emit()

    def _on_state_changed(self, old: State, new: State) -> None:
        self.setEnabled(new.workspace is not None)
        if new.workspace is None:
            return
        if old.workspace is None or _method_names(old.workspace) != _method_names(new.workspace):
            self.methods.follow(new.workspace)
            self._on_methods_toggled()
        else:
            self._offer()

    def _on_methods_toggled(self) -> None:
        self._offer()
        self._check()

    def _offer(self) -> None:
        """List the parameters that the ticked methods can vary."""
        workspace = self._store.workspace
        if (offered := variable_in(self.methods.plan(workspace, workspace.settings))) == self._offered:
            return
        before, self._offered = self._offered, offered
        cheap = workspace.settings.method.one_pass
        usual = cheap if cheap in offered else next(iter(offered))
        for axis, fallback in zip(self.axes, (usual, ""), strict=True):
            chosen = axis.name
            axis.parameter.clear()
            if not fallback:
                axis.parameter.addItem("nothing else", "")
            for name, parameter in offered.items():
                axis.parameter.addItem(parameter.label, name)
            axis.parameter.setCurrentIndex(axis.parameter.findData(chosen if chosen in offered else fallback))
            if not chosen or before.get(chosen) != offered.get(chosen):
                self._suggest(axis)
        self._check()

"""What to sweep: one parameter or two, their values, the methods and the repeats."""

import math
from itertools import count

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Choice, Number, Pair, Parameter
from outlierviz.core.text import plural
from outlierviz.core.types import Size
from outlierviz.evaluation.sweep.axes import axes_for_each, variable_in
from outlierviz.evaluation.sweep.run import passes
from outlierviz.gui.model.session import Session, SweepPlan
from outlierviz.gui.model.state import State
from outlierviz.gui.tabs.controls import MethodList, PaintAllBox, RunButton, repeats_box
from outlierviz.gui.widgets.basic import column, combo, label, row, tip
from outlierviz.matching.settings import SEED, SIZE
from outlierviz.matching.workspace import Workspace

_USUAL = {SEED.name: "0:4:1", SIZE.name: "40x30,80x60,160x120"}


def suggested(parameter: Parameter, size: Size = (160, 120), *, cheap: bool) -> str:
    """Values to start from: about forty where they are `cheap`, since one pass gives all, and else a few."""
    match kind := parameter.kind:
        case _ if parameter.name in _USUAL:
            return _USUAL[parameter.name]
        case Number():
            # The step is the least round multiple of the slider's own that gives no more values than wanted.
            least = round((kind.high - kind.low) / kind.step / (40 if cheap else 10), 6)
            round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
            step = kind.step * next(number for number in round_numbers if number >= least)
            start = step * math.ceil(round(kind.low / step, 6))
            if cheap and not start:  # θ = 0 keeps no pixel.
                start = step
            values = f"{start:.10g}:{kind.high:.10g}:{step:.10g}"
            return f"{values},inf" if kind.infinite else values
        case Pair() if parameter.auto:  # In the crop's shape, as the linked sliders keep it.
            usual = parameter.auto(size)
            heights = (int(usual[0] * factor) | 1 for factor in (0.2, 0.4, 0.55, 0.75, 1.25, 1.5, 2))
            pairs = {usual, *(kind.nearest((height, height * size[1] / size[0])) for height in heights)}
            return ",".join(map(kind.json, sorted(pairs)))
        case Pair():
            sides = [side for side in (1, 3, 5, 7, 11, 17, 25) if kind.low <= side <= kind.high]
            return ",".join(map(str, sides[:4] if kind.low == 1 else sides or [kind.low]))
        case Choice():
            return ",".join(kind.options)
    return "none,scarf:1,black:0.25,blur:5"


def _method_names(workspace: Workspace) -> list[str]:
    """The one on the sliders, and then all that are on offer."""
    return [method.name for method in (workspace.settings.method, *workspace.methods)]


class _Axis:
    def __init__(self, name: str) -> None:
        self.parameter, self.values = combo(f"The {name} parameter to vary"), QLineEdit()
        self.over = label("over", "muted")
        self.values.setAccessibleName(f"Values of the {name} parameter")
        self.values.setToolTip(tip("FROM:TO:STEP, or values with commas between them, or both"))

    @property
    def name(self) -> str:
        return str(self.parameter.currentData() or "")


class SweepSidebar(QWidget):
    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._store = session.store
        self.axes = _Axis("first"), _Axis("second")
        self._offered: dict[str, Parameter] = {}
        self.size_note = label(role="muted", wrap=True)
        self.holdout = QCheckBox("Hold out half the people")
        self.holdout.setToolTip(tip("Pick the best setting on half the people, and report it on the others"))
        self.paint_all, self.run_button = PaintAllBox(self._store, self), RunButton(session, "Sweep")
        self.methods, self.repeats = MethodList(), repeats_box()
        grid = QGridLayout()
        grid.setSpacing(4)
        for number, (axis, words) in enumerate(zip(self.axes, ("Vary", "and"), strict=True)):
            for down, (text, widget) in enumerate(((label(words), axis.parameter), (axis.over, axis.values))):
                grid.addWidget(text, 2 * number + down, 0)
                grid.addWidget(widget, 2 * number + down, 1)
            axis.parameter.activated.connect(lambda index, axis=axis: self._suggest(axis))
            axis.values.textEdited.connect(self._check)
            axis.values.returnPressed.connect(self.run_button.go.click)
        size = row(self.size_note, self.repeats)
        size.setStretch(0, 1)
        parts = grid, self.methods, size, self.holdout, self.paint_all, self.run_button
        self.setLayout(layout := column(*parts, spacing=4))
        layout.setStretch(1, 1)
        self.methods.toggled.connect(self._on_methods_toggled)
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
        vary = {axis.name: axis.values.text().replace(" ", "") for axis in self.axes if axis.name}
        axes_for_each(settings, vary, self.repeats.value())
        return SweepPlan(workspace.dataset, settings, vary, self.repeats.value())

    def _suggest(self, axis: _Axis) -> None:
        parameter, cheap = self._offered.get(axis.name), self._store.workspace.settings.method.one_pass
        axis.values.setText(
            suggested(parameter, self._store.workspace.template.size, cheap=axis.name == cheap)
            if parameter
            else ""
        )
        axis.values.setVisible(parameter is not None)
        axis.over.setVisible(parameter is not None)
        self._check()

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

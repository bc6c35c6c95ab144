"""Where the sliders stand on a sweep's grid. No Qt here."""

import math
from dataclasses import dataclass
from typing import Any

from outlierviz.evaluation.sweep.axes import AMOUNT, Axis
from outlierviz.evaluation.sweep.result import Sweep, SweepPoint
from outlierviz.gui.model.result_workspace_diff import differences
from outlierviz.gui.tabs.sweep.slider_sparkline import Profile
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.sweep import point_text
from outlierviz.reports.text import accuracy_text


@dataclass(frozen=True, eq=False)
class SliderPosition:
    point: SweepPoint | None
    """At the sliders' values; for a parameter that takes one pass, at the nearest. None off the grid."""
    exact: bool
    changed: list[str]
    """What else differs from the sweep, in words."""
    same_data: bool


def value_of(workspace: Workspace, name: str) -> Any:
    settings = workspace.settings
    if name == AMOUNT:
        return settings.degrade.amount if settings.degrade else None
    for owner in (settings, settings.method, *workspace.methods):
        if any(parameter.name == name for parameter in owner.parameters()):
            return getattr(owner, name)
    return None


def _place(axis: Axis, workspace: Workspace, *, nearest: bool) -> int:
    """Where the slider stands on the axis; −1 if it is on none of its values."""
    if not axis.applies:
        return 0
    size, value = workspace.template.size, value_of(workspace, axis.name)
    values = [axis.parameter.resolve(each, size) for each in axis.values]
    value = size if axis.name == "size" and value not in values else axis.parameter.resolve(value, size)
    if value in values:
        return values.index(value)
    if not (nearest and all(isinstance(each, int | float) for each in (value, *values))):
        return -1
    if value == math.inf:
        return values.index(max(values))
    return values.index(min(values, key=lambda other: abs(other - value)))


def slider_position(sweep: Sweep, workspace: Workspace) -> SliderPosition:
    together, names = sweep.settings.method.one_pass, [axis.name for axis in sweep.axes]
    point = sweep.grid.get(
        tuple(_place(axis, workspace, nearest=axis.name == together) for axis in sweep.axes)
    )
    exact = point is None or together not in names or point.values[together] == value_of(workspace, together)
    changed = differences(workspace, sweep.dataset, sweep.settings, ignoring=names)
    return SliderPosition(point, exact, changed, workspace.dataset.source == sweep.dataset.source)


def profile(sweep: Sweep, position: SliderPosition) -> Profile | None:
    """The line through the sliders' point along the parameter that takes one pass, if that was varied."""
    name, point = sweep.settings.method.one_pass, position.point or sweep.best
    if point is None or name not in point.values or not point.tally.probes or not position.same_data:
        return None
    along = [axis.name for axis in sweep.axes].index(name)
    places = (
        (*point.index[:along], n, *point.index[along + 1 :]) for n in range(len(sweep.axes[along].values))
    )
    points = tuple(sorted((sweep.grid[each].values[name], sweep.grid[each].accuracy) for each in places))
    off = [] if position.point else [axis.parameter.label for axis in sweep.axes if axis.name != name]
    if position.changed or not position.point:
        words = f"Other settings have changed ({', '.join(position.changed + off)}): sweep again."
        return Profile(name, points, None, words)
    words = f"The whole set at {point_text(sweep, point)}: {accuracy_text(*point.tallies)}"
    return Profile(name, points, (point.values[name], point.accuracy), words)

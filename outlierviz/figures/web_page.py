"""A lesson or a case as one web page, whose sliders move.

Each stop of each slider is compared and drawn here beforehand, as a frame. The page's script only swaps
frames and places marks, so no method exists twice.
"""

import base64
import io
import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.files import resource
from outlierviz.core.parameters import Choice, Number, Pair, Parameter
from outlierviz.core.threads import current, raise_if_cancelled
from outlierviz.core.types import Floats, Point
from outlierviz.data.dataset import Entry
from outlierviz.documents.lessons import LoadedStep, Step, open_lesson
from outlierviz.documents.output import input_files, refuse_inputs, write_text
from outlierviz.evaluation.sweep.axes import suggested_values
from outlierviz.explain.compare import compare, explained, view_rows
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.steps import RANKED, photo_picture, steps
from outlierviz.figures import html, panels, style
from outlierviz.figures.canvas import styled
from outlierviz.figures.comparison import candidate_title, look_alike_rows
from outlierviz.imaging.degrade.kinds import Degradations
from outlierviz.matching.settings import DEGRADE
from outlierviz.matching.verdict import winner_verdict
from outlierviz.matching.workspace import STEPS, Workspace
from outlierviz.methods.panels import FRACTION, Pairs, Picture, Row, finite_range, pixel_at

_LISTED = 5
"""The people whose names and scores a page holds, beside those in its rows."""
_FACTORS = 0.125, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3
"""A slider stops at these multiples of its usual value, near which most happens, and at each quarter."""
_PLOT = 2.0, 120
"""A scatter plot's side in inches, and its pixels to an inch."""
_QUALITY = 80
"""Of WebP. The pictures are only to be looked at, and no number is taken from them."""
_POINTABLE = 160
"""The most rows or columns whose points in a plot can be marked. Each pixel costs two bytes in each frame."""
_CENTRE = 0.5, 0.5
_LONDON = "Face Research Lab London Set, L. DeBruine and B. Jones, 2017, CC BY 4.0; cropped and processed"
_CREDITS = {
    "demo": "Olivetti Research Laboratory / AT&T Laboratories Cambridge",
    "london": _LONDON,
    "crowd": _LONDON,
}
"""For each folder of bundled faces, the credit that must go with them."""
_CASE_PARTS = "evidence", "legend"
_INVITATION = "The test photo is compared with each known person. Point at a face to follow one pixel."


@dataclass(frozen=True)
class WebPage:
    text: str
    people: tuple[str, ...]
    """Those whose faces it holds. A photo of nobody known goes by its file's name."""
    inputs: tuple[Path, ...]

    @property
    def whose(self) -> str:
        return f"The page holds the faces of {', '.join(self.people)}. Anyone who has it can see them."

    def save(self, path: Path) -> None:
        refuse_inputs([path], self.inputs)
        write_text(path, self.text)


def case_page(workspace: Workspace) -> WebPage:
    """The faces, the evidence and the steps, with the usual sliders of the method that ranks."""
    case = workspace.case()
    usual = [each.name for each in case.method.parameters() if not (each.rare or case.pair)]
    step = Step.model_validate({"title": "Case", "text": _INVITATION, "controls": [*usual, *_CASE_PARTS]})
    title = (
        f"{case.probe.name} against {case.gallery[0].name}" if case.pair else f"Who is in {case.probe.name}?"
    )
    view = "" if workspace.view == STEPS else workspace.view  # The steps come below in any case.
    return _Builder(title, is_case=True).page([LoadedStep(step, replace(workspace, view=view))])


def lesson_page(path: Path) -> WebPage:
    lesson, stages = open_lesson(path)
    page = _Builder(lesson.title, is_case=False).page(stages)
    return replace(page, inputs=(*page.inputs, path))


def _parameters(workspace: Workspace) -> dict[str, tuple[Parameter, Any]]:
    """The parameters that a slider can set, with their values. A shared name is the ranking method's."""
    owners = *workspace.methods, workspace.settings.method, workspace.settings
    return {
        parameter.name: (
            parameter,
            parameter.resolve(getattr(owner, parameter.name), workspace.template.size),
        )
        for owner in owners
        for parameter in owner.parameters()
        if isinstance(parameter.kind, Number | Pair | Choice | Degradations)
    }


def _numbers(kind: Number, usual: float) -> list[float]:
    near = [usual * factor for factor in _FACTORS]
    numbers = (kind.step * round(each / kind.step) for each in (*near, *np.linspace(kind.low, kind.high, 5)))
    allowed = [round(number, 6) for number in numbers if kind.low <= number <= kind.high]
    return [*allowed, math.inf] if kind.infinite else allowed


def _stops(name: str, screens: Sequence[LoadedStep], workspace: Workspace) -> list[Any]:
    """A slider's values from left to right, with those that its step has before and after the answer."""
    parameter, value = _parameters(workspace)[name]
    given = [_parameters(screen.workspace)[name][1] for screen in screens]
    if parameter is DEGRADE:
        if value and value.amounts:
            given += [replace(value, amount=each) for each in _numbers(*value.amounts[:2])]
        return sorted(set(given), key=lambda each: (each.kind, each.amount) if each else ("", 0))
    if isinstance(parameter.kind, Number):
        return sorted({*given, *_numbers(parameter.kind, parameter.default or 0)} - {None})
    suggested = [parameter.parse(each) for each in suggested_values(parameter, workspace.template.size)]
    values = list(dict.fromkeys([*suggested, *given]))
    return sorted(filter(None, values)) if isinstance(parameter.kind, Pair) else values


def _label(parameter: Parameter, value: Any) -> str:
    if isinstance(parameter.kind, Number):
        return "∞" if value == math.inf else f"{value:g} {parameter.kind.unit}".strip()
    if isinstance(parameter.kind, Pair):
        return f"{value[0]}×{value[1]}"
    return str(value or "none")


def _chosen(rows: Sequence[Row], numbers: Sequence[int] | None) -> list[Row]:
    """The rows with only the panels that a step shows, which are counted from 1 through all of them."""
    counter = count(1)
    kept = [[panel for panel in row.panels if not numbers or next(counter) in numbers] for row in rows]
    return [replace(row, panels=tuple(shown)) for row, shown in zip(rows, kept, strict=True) if shown]


def _strip(comparison: Comparison) -> dict[str, Any]:
    """Everyone's score, the winner's and the line, as percentages of the way from the best to the worst."""
    decision = comparison.decision
    costs, line = np.r_[decision.costs, decision.bundled_costs], decision.line(comparison.case.settings.risk)
    low, high = finite_range(np.r_[costs, line])
    places = 3 + 96 * (np.r_[costs, line] - low) / (high - low)
    marks = places[:-1][np.isfinite(costs)].round(1).tolist()
    return {"marks": marks, "winner": places[decision.person], "line": np.nan_to_num(places[-1])}


class _Builder:
    def __init__(self, title: str, *, is_case: bool) -> None:
        self.title, self.is_case = title, is_case
        self.frames: list[str] = []
        self._numbers: dict[Hashable, int] = {}
        """Of each frame, by all that it depends on. An answer is usually a stop of its question's slider."""
        self.assets: dict[str, int] = {}
        """Pictures and plots' points as text, with their numbers. Frames share most of theirs."""
        self._shown: dict[Entry, None] = {}

    def page(self, stages: Sequence[LoadedStep]) -> WebPage:
        steps = [(stage, [stage, *filter(None, [stage.answered])]) for stage in stages]
        laid_out = [
            (stage.step, [self._screen(each, screens) for each in screens]) for stage, screens in steps
        ]
        people = tuple(dict.fromkeys(entry.person or entry.name for entry in self._shown))
        credits = dict.fromkeys(
            credit
            for folder, credit in _CREDITS.items()
            if any(entry.path.is_relative_to(resource(folder).resolve()) for entry in self._shown)
        )
        text = html.page("web_page.html.jinja", report=self, steps=laid_out, credits=credits)
        datasets = (screen.workspace.dataset for _, screens in steps for screen in screens)
        return WebPage(text, people, tuple(input_files(*datasets)))

    def _screen(self, screen: LoadedStep, screens: Sequence[LoadedStep]) -> dict[str, Any]:
        """A step's first frame, and its sliders. `screens` are the step before and after its answer."""
        workspace, sliders = screen.workspace, []
        first, parameters = self._frame(screen, workspace), _parameters(workspace)
        for name in (name for name in dict.fromkeys(screen.step.controls) if name in parameters):
            parameter, start = parameters[name]
            values, stops = _stops(name, screens, workspace), {}
            for done, value in enumerate(values, 1):
                with suppress(UserError):  # A value that these data cannot take is no stop.
                    frame = first if value == start else self._frame(screen, workspace.changed({name: value}))
                    stops[_label(parameter, value)] = frame
                current().report(f"Moving {parameter.label}", done, len(values))
            if len(stops) > 1 and start in values:
                place = list(stops).index(_label(parameter, start))
                sliders.append({"parameter": parameter, "stops": list(stops.items()), "start": place})
        return {"frame": first, "sliders": sliders, "spot": screen.spot}

    def _frame(self, screen: LoadedStep, workspace: Workspace) -> int:
        raise_if_cancelled()
        step, case = screen.step, workspace.case()
        # A decision takes seconds for each new value of a method's parameter, so a case has one at its start.
        decided = workspace is screen.workspace if self.is_case else "scores" in step.controls or case.pair
        looks = workspace.view, workspace.opacity, step.controls, step.panels, step.spot, step.selection
        key = (
            case.gallery,
            case.probe,
            case.pinned,
            repr(workspace.values()),
            len(case.columns),
            looks,
            decided,
        )
        if key not in self._numbers:
            self.frames.append(self._drawn(explained(compare(case)), screen, workspace, decided=decided))
            self._numbers[key] = len(self.frames) - 1
        return self._numbers[key]

    def _drawn(self, result: Comparison, screen: LoadedStep, workspace: Workspace, *, decided: bool) -> str:
        step, case, spot = screen.step, result.case, screen.spot or _CENTRE
        shown = [case.probe, *(row.entry for row in result.rows)]
        rows: list[Row] = []
        stages: Sequence[Row] = steps(result, spot) if self.is_case else ()
        if workspace.view == STEPS:
            stages = _chosen(steps(result, spot), step.panels)
        elif workspace.view:
            rows = _chosen(view_rows(result, workspace, spot), step.panels)
        else:
            for letter, row, drawn in zip("AB", result.rows, result.panels, strict=False):
                rows += _chosen([Row(candidate_title(letter, row), drawn)], step.panels)
        if stages:
            shown += [result.enrolment.entries[each.index] for each in result.ranking[:RANKED]]
        judged = "scores" in step.controls and result.decision.measured
        if judged:
            shown += [each.entry for each in result.look_alikes]
        self._shown.update(dict.fromkeys(shown))
        in_rows = {row.rank for row in result.rows}
        opacity = style.OPACITY if workspace.opacity is None else workspace.opacity
        return html.page(
            "web_frame.html.jinja",
            result=result,
            verdict=result.verdict if decided else winner_verdict(result.ranking, result.true_rank),
            undecided=self.is_case and not decided,
            ranking=[
                each for each in enumerate(result.ranking, 1) if each[0] <= _LISTED or each[0] in in_rows
            ],
            photo=photo_picture(case),
            rows=rows,
            stages=stages,
            evidence=result.evidence if "evidence" in step.controls and not workspace.view else None,
            legend=result.legend if "legend" in step.controls and not workspace.view else "",
            strip=_strip(result) if judged else None,
            look_alikes=look_alike_rows(result) if judged else (),
            draw=_Painter(self.assets, opacity, screen, spot),
            equal=np.array_equal,
            fractions=FRACTION.split,
        )


@dataclass(frozen=True)
class _Painter:
    """It draws one frame's panels into the page's assets, and gives their numbers."""

    assets: dict[str, int]
    opacity: float
    screen: LoadedStep
    spot: Point

    def asset(self, text: str) -> int:
        return self.assets.setdefault(text, len(self.assets))

    def picture(self, panel: Picture) -> int:
        pixels = panels.coloured(panel, self.opacity)
        Image.fromarray(pixels).save(file := io.BytesIO(), "WEBP", quality=_QUALITY)
        return self.asset(html.data_address("webp", file))

    def plot(self, panel: Pairs) -> int:
        """The inside of a scatter plot, so that a point's place is a fraction of the picture."""
        inches, dpi = _PLOT
        with styled():
            figure = Figure((inches, inches))
            panels.pairs(axes := figure.add_axes((0, 0, 1, 1)), panel, drop=1)
            if (region := self.screen.region) and panel.test.shape == self.screen.workspace.template.size:
                axes.scatter(panel.gallery[region], panel.test[region], 1, "magenta", linewidths=0)
            if self.screen.spot:  # The triangle whose height is the pixel's δ.
                pixel = pixel_at(self.screen.spot, panel.test.shape)
                x, y = panel.gallery[pixel], panel.test[pixel]
                axes.plot((x, x, (x + y) / 2, x, y), (x, y, (x + y) / 2, y, y), color="black", linewidth=1)
            axes.set_axis_off()
            figure.savefig(file := io.BytesIO(), format="webp", dpi=dpi, pil_kwargs={"quality": _QUALITY})
        return self.asset(html.data_address("webp", file))

    def points(self, panel: Pairs) -> list[int]:
        """The assets that hold a byte for each pixel's place across and up the plot, and their shape."""
        stride, (low, high) = math.ceil(max(panel.test.shape) / _POINTABLE), panel.limits

        def places(values: Floats) -> int:
            levels = np.rint(np.interp(values, (low, high), (1, 255)) * panel.seen)  # 0 has no point.
            return self.asset(
                base64.b64encode(levels[::stride, ::stride].astype(np.uint8).tobytes()).decode()
            )

        return [places(panel.gallery), places(panel.test), *panel.test[::stride, ::stride].shape]

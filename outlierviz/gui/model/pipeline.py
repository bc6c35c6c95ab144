"""From a workspace to what the Compare tab draws, in steps: the quick parts first. No Qt here."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import TYPE_CHECKING

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Point
from outlierviz.data import faces
from outlierviz.data.covers import NO_COVER, Cover, found_cover
from outlierviz.data.dataset import Entry
from outlierviz.explain.compare import compare, explained, preview, view_rows
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.contest import COARSE, PENDING, SHARP
from outlierviz.explain.evidence import Evidence
from outlierviz.gui.model.workers import Problem, Rest
from outlierviz.imaging.degrade.apply import Layer
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.landmarks import own_framing
from outlierviz.imaging.samples import Photo
from outlierviz.matching.case import Case
from outlierviz.matching.workspace import STEPS, Workspace
from outlierviz.methods.panels import Note, Row

if TYPE_CHECKING:
    from outlierviz.imaging.mesh.warp import MeshWarp

QUICK = 0.005
"""If ranking takes fewer seconds than this, the rows wait for it and need no preview."""

DETAIL_INTERVAL = 0.07
"""Seconds between two evidence maps of a drag."""

PAUSE = 0.06
"""Seconds without a new request, after which a drag is taken to rest and a second ranking is worth making."""

_SHOWN_SIDE = 2000


@dataclass(frozen=True, eq=False)
class Scene:
    workspace: Workspace
    photo: Photo | None = None
    """Of the workspace's subject."""
    comparison: Comparison | None = None
    evidence: Evidence | None = None
    """An exact map comes with its comparison, or a moment later in a drag. An estimate comes last."""
    without_key_step: str = ""
    """As `Comparison.without_key_step`. It comes last, and only if the workspace stays as it is."""
    view: tuple[Row, ...] = ()
    """The steps or a method's own view, if the workspace has either open."""
    problem: str = ""
    """Why there is no comparison."""
    details: str = ""
    """The traceback, if a method failed."""
    complete: bool = False
    """Whether the ranking and the rows are the final ones for this workspace, but for estimated maps."""
    warps: "Mapping[str, MeshWarp]" = field(default_factory=dict)
    """With the mesh: how the test image and the rows' gallery images map to their crops, by name."""
    framings: Mapping[str, CropTemplate] = field(default_factory=dict)
    """Where landmarks align the test image or the subject: the template by which its eyes give that crop."""


def photo_of(entry: Entry, workspace: Workspace, *, degraded: bool = False) -> Photo:
    """The whole picture in its own colours, at a size for the screen."""
    reduction = 1
    while max(entry.size) > _SHOWN_SIDE * reduction * 1.1:
        reduction *= 2
    settings = workspace.settings
    layers = settings.layers if degraded else ()
    return faces.photo(entry, reduction, workspace.template, layers, settings.seed, display=True)


class ComparePipeline:
    """It remembers the last comparison, to know what can be shown at once. Only the worker uses it."""

    def __init__(self) -> None:
        self._last: Comparison | None = None
        self._finished: Scene | None = None
        self._seconds = 0.0
        """How long the last ranking took."""
        self._evidence_due, self._mapped = 0.0, evidence_subject(None)
        """When the next evidence map may be made, and what the last one was of."""
        self._fitted: deque[Hashable] = deque(maxlen=64)
        """The fits that explaining has needed lately, which are probably still in the cache."""
        self._searched: tuple[object, ...] = ()
        """The image, as it was degraded, in which a cover was last sought."""
        self._found: dict[Path, Cover] = {}
        """What was found in that photo. It stands in for a fresh search while eyes or layers are dragged."""

    def steps(self, workspace: Workspace, spot: Point, viewed_row: int) -> Iterator[Scene | Rest]:
        scene = Scene(workspace)
        try:
            if subject := workspace.subject:
                scene = replace(scene, photo=photo_of(subject, workspace, degraded=subject is workspace.test))
            case, viewed = workspace.case(), workspace.viewed
            # Pointing in a method's own view, or changing the opacity, leaves the case as it was.
            if (old := self._finished) and old.comparison and old.comparison.case == case:
                scene = replace(scene, evidence=old.evidence, without_key_step=old.without_key_step)
            self._finished = None
            if workspace.playing:  # A video never rests, but its frames bring their mesh.
                self._seek_cover(case)
            for comparison, complete in self._comparisons(case, previewed=not workspace.playing):
                rows: tuple[Row, ...] = ()
                if comparison and viewed and (complete or viewed.per_person or workspace.view == STEPS):
                    rows = _view(comparison, workspace, spot, viewed_row)
                if comparison:
                    _ = comparison.panels, comparison.cover  # Here, and not on the window's thread.
                shown = replace(
                    scene,
                    comparison=comparison,
                    view=rows,
                    complete=complete,
                    warps=_warps(comparison),
                    framings=_framings(comparison),
                )
                waits = viewed or not self._is_evidence_due(comparison)
                yield (shown := shown if waits else self._with_exact_evidence(shown))
            if waits and not (viewed or workspace.playing):
                yield Rest(self._evidence_due)
                yield (shown := self._with_exact_evidence(shown))
            self._finished = shown
            for step in () if workspace.playing else self._settled_steps(self._finished):
                if isinstance(step, Scene):
                    self._finished, self._last = step, step.comparison
                yield step
        except Exception as error:
            problem = Problem.of(error)
            details = problem.details if isinstance(error, MethodError) else ""
            yield Scene(workspace, scene.photo, problem=problem.message, details=details, complete=True)

    def _seek_cover(self, case: Case) -> Cover:
        cover = found_cover(*_test_image(case))
        self._searched, self._found = _test_image(case), {case.probe.path: cover}
        return cover

    def _settled_steps(self, scene: Scene) -> Iterator[Scene | Rest]:
        """What follows a complete scene: the cover in its photo, and then its `_refinements`."""
        if comparison := scene.comparison:
            if _test_image(comparison.case) != self._searched:
                yield Rest(time.monotonic() + PAUSE)
            cover = self._seek_cover(comparison.case)
            if cover is not comparison.assumed_cover:
                comparison = replace(comparison, assumed_cover=cover)
                _ = comparison.panels, comparison.cover
                scene = replace(scene, comparison=comparison, evidence=None)
                if not scene.workspace.view:
                    scene = self._with_exact_evidence(scene)
                yield scene
        yield from _refinements(scene)

    def _is_evidence_due(self, comparison: Comparison | None) -> bool:
        return time.monotonic() >= self._evidence_due or evidence_subject(comparison) != self._mapped

    def _with_exact_evidence(self, scene: Scene) -> Scene:
        self._evidence_due, self._mapped = (
            time.monotonic() + DETAIL_INTERVAL,
            evidence_subject(scene.comparison),
        )
        return _with_evidence(scene, attrgetter("exact_evidence"))

    def _comparisons(self, case: Case, *, previewed: bool) -> Iterator[tuple[Comparison | None, bool]]:
        """Ever better comparisons, each with whether it is the last."""
        last = self._last
        if last and last.case == case:
            result = last
        elif last and last.case == replace(
            case, settings=replace(case.settings, risk=last.case.settings.risk)
        ):
            result = replace(last, case=case)  # The line under the ranking has moved, which changes no score.
        else:
            if previewed and not (last and self._seconds <= QUICK and _alike(case, last.case)):
                ready = last and self._are_fitted(case, last)
                yield last and preview(case, last if ready else _unexplained(last)), False
            start = time.perf_counter()
            self._seconds = 2 * QUICK  # In case this is cancelled.
            result = replace(compare(case), assumed_cover=self._found.get(case.probe.path, NO_COVER))
            self._seconds = time.perf_counter() - start
        if not self._are_fitted(case, result):
            self._last = result
            yield result, False
            raise_if_cancelled()
        self._last = result = explained(result, SHARP if result.maps and result.settled else PENDING)
        self._fitted.extend(key for key in _fits(case, result) if key not in self._fitted)
        yield result, True

    def _are_fitted(self, case: Case, comparison: Comparison) -> bool:
        return all(key in self._fitted for key in _fits(case, comparison))


def _test_image(case: Case) -> tuple[Entry, CropTemplate, tuple[Layer, ...], int]:
    return case.probe, case.template, case.settings.layers, case.settings.seed


def _warps(comparison: Comparison | None) -> "dict[str, MeshWarp]":
    if comparison is None or comparison.sample.warp is None:
        return {}
    template = comparison.sample.template
    warps = {
        row.entry.name: faces.warp_of(row.entry, template, faces.mesh(row.entry, template))
        for row in comparison.rows
    }
    return warps | {comparison.case.probe.name: comparison.sample.warp}


def _framings(comparison: Comparison | None) -> dict[str, CropTemplate]:
    if comparison is None or not (template := comparison.sample.template).landmarks:
        return {}
    shown = {comparison.case.probe.name: comparison.sample}
    for entry in (row.entry for row in comparison.rows if row.entry.name == comparison.case.focus):
        shown[entry.name] = faces.sample(entry, template, (), 0)
    return {name: own_framing(each) for name, each in shown.items()}


def _with_evidence(scene: Scene, find: Callable[[Comparison], Evidence | None]) -> Scene:
    """The scene with the evidence that is found, ready to draw. If the method fails, the ranking stands."""
    if (comparison := scene.comparison) is None:
        return scene
    try:
        evidence = find(comparison)
    except MethodError as error:
        return replace(scene, comparison=replace(comparison, errors=(error,)))
    if evidence:
        _ = evidence.picture, evidence.bars
    return replace(scene, evidence=evidence or scene.evidence)


def evidence_subject(comparison: Comparison | None) -> tuple[str, ...]:
    """The face, the method and the people. While these stay, an older map may stand in for a newer one."""
    if comparison is None:
        return ()
    people = (row.candidate.person for row in comparison.rows)
    return comparison.case.probe.name, comparison.case.method.name, *people


def _refinements(scene: Scene) -> Iterator[Scene | Rest]:
    """An ever sharper estimate of the evidence, and then a second ranking."""
    if (comparison := scene.comparison) is None:
        return
    for patches in (COARSE, SHARP) if comparison.has_gap and not scene.workspace.view else ():
        if not (scene.evidence and scene.evidence.final):
            yield (scene := _with_evidence(scene, methodcaller("estimated_evidence", patches)))
        if scene.comparison and not scene.comparison.settled:
            yield (scene := replace(scene, comparison=explained(scene.comparison, patches)))
    if comparison.case.method.ablation() and not scene.without_key_step:
        yield Rest(time.monotonic() + PAUSE)
        if words := comparison.without_key_step:
            yield replace(scene, without_key_step=words)


def _alike(case: Case, other: Case) -> bool:
    """Whether ranking the one probably takes as long as ranking the other."""
    return case.method.name == other.method.name and case.gallery == other.gallery


def _unexplained(comparison: Comparison) -> Comparison:
    return replace(comparison, rows=tuple(replace(row, others=()) for row in comparison.rows))


def _fits(case: Case, comparison: Comparison) -> list[Hashable]:
    """What the methods that only explain must be fitted to, in this case, for the people of a comparison."""
    people = {row.candidate.person for row in comparison.rows}
    groups = [tuple(entry for entry in case.gallery if entry.person == person) for person in people]
    return [
        (method.key, case.template, comparison.case.mesh_view, hash(group))
        for method in case.explainers
        for group in (groups if method.per_person else [case.gallery])
    ]


def _view(comparison: Comparison, workspace: Workspace, spot: Point, viewed_row: int) -> tuple[Row, ...]:
    try:
        return view_rows(comparison, workspace, spot, viewed_row)
    except MethodError:
        raise
    except UserError as error:
        return (Row("", (Note("", str(error)),)),)

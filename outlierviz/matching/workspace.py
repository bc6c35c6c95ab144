"""Everything on screen, as one immutable value. Undo steps, lesson steps and workspace files hold one."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.eyes.check import upright
from outlierviz.data.loading import typed_eyes
from outlierviz.data.tables import fault
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching import protocols
from outlierviz.matching.case import Case
from outlierviz.matching.gallery import with_warp
from outlierviz.matching.settings import DEGRADE, Settings
from outlierviz.methods.base import Method
from outlierviz.methods.blend import JOIN, blend_of
from outlierviz.methods.plugins import RETIRED
from outlierviz.methods.registry import DEFAULT, METHODS, PAPERS, full_name, unknown_method, with_values

STEPS = "steps"
"""The view of how the method that ranks arrives at a score."""


class _SplitMemory:
    """The last split. Copies of a workspace share it, so that a drag does not split the data again."""

    def __init__(self) -> None:
        self._last: tuple[Dataset, object, protocols.Split] | None = None

    def split(self, dataset: Dataset, settings: Settings) -> protocols.Split:
        recipe = settings.protocol, settings.seed, settings.strangers
        split = self._reused(dataset, recipe)
        if split is None:
            whole = protocols.split(dataset, settings.protocol, settings.seed)
            split = protocols.without_strangers(whole, settings.strangers, settings.seed)
        self._last = dataset, recipe, split
        return split

    def _reused(self, dataset: Dataset, recipe: object) -> protocols.Split | None:
        """The last split, if nothing but some eyes has changed since."""
        if self._last is None:
            return None
        last_dataset, last_recipe, split = self._last
        if recipe != last_recipe:
            return None
        if dataset is last_dataset:
            return split
        moved = dataset.moved_since(last_dataset)
        return None if moved is None else split.with_eyes_of(moved)


@dataclass(frozen=True, eq=False)
class Workspace:
    dataset: Dataset
    settings: Settings
    methods: tuple[Method, ...]
    """Every method on offer, each with its parameters. The one in `settings` is among them."""
    probe: str | None = None
    """The name of the test image; the first if there is none of this name."""
    pinned: tuple[str | None, str | None] = (None, None)
    editing: str | None = None
    """The gallery image whose eyes are being placed, in place of the test image's."""
    view: str = ""
    """What fills the Compare tab in place of the two rows: `STEPS`, or the own view of the method named."""
    opacity: float | None = None
    """Of the red overlay, if not the usual."""
    explainers: tuple[str, ...] | None = None
    """The methods whose pictures stand beside those of the one that ranks. None means the papers' layout."""
    pair: bool = False
    """Whether the question is if the test image and the gallery's one photo show the same person."""
    frame: Entry | None = None
    """A frame of a camera or a video, or a pasted picture, tested in place of `probe`. It is never saved."""
    playing: bool = False
    """Whether another frame is about to follow."""
    unclaimed: Mapping[str, Any] = field(default_factory=dict)
    """The values in its file that belong to a plug-in which is not loaded. Saving writes them back."""
    _splits: _SplitMemory = field(default_factory=_SplitMemory, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", with_warp(self.settings, self.dataset))

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, values: Mapping[str, Any] | None = None) -> "Workspace":
        """A workspace in which the other methods take `values`, and what they share with the chosen one."""
        methods = tuple(each() for each in METHODS.values())
        own = {name: value for name, value in (values or {}).items() if name not in Settings.names()}
        return cls(dataset, settings, methods).using(settings, own)

    def method(self, name: str) -> Method:
        """The method of this name, or the blend of the two that it joins with a plus sign."""
        for each in self.methods:
            if each.name == name:
                return each
        named = {each.name: each for each in self.methods if not each.parts}
        match [named.get(part.strip()) for part in name.split(JOIN)]:
            case [Method() as first, Method() as second] if first is not second:
                return blend_of(first, second)
        raise unknown_method(name, named)

    @property
    def views(self) -> tuple[str, ...]:
        """What `view` may be."""
        return "", STEPS, *(each.name for each in self.methods if each.view)

    @property
    def viewed(self) -> Method | None:
        """The method whose steps or own view are open, if either is."""
        if self.view == STEPS:
            return self.settings.method
        return self.method(self.view) if self.view else None

    @property
    def columns(self) -> tuple[Method, ...]:
        """The methods whose pictures fill the rows, from the left."""
        ranker = self.settings.method.name
        if self.explainers is None:
            return tuple(map(self.method, PAPERS if ranker in PAPERS else [ranker]))
        return tuple(map(self.method, dict.fromkeys([ranker, *self.explainers])))

    def values(self) -> dict[str, Any]:
        """The settings and every method's parameters, in strict JSON, as `changed` takes them back."""
        owners = {parameter: method for method in reversed(self.methods) for parameter in method.parameters()}
        uses = Counter([*Settings.names(), *(parameter.name for parameter in owners)])
        of_methods = {}
        for parameter, method in owners.items():
            name = parameter.name if uses[parameter.name] == 1 else full_name(method, parameter)
            of_methods[name] = parameter.json(getattr(method, parameter.name))
        settings = self.settings
        return {
            "method": settings.method.name,
            **of_methods,
            **settings.values(),
            "protocol": settings.protocol,
        }

    @cached_property
    def split(self) -> protocols.Split:
        return self._splits.split(self.dataset, self.settings)

    def checked(self) -> "Workspace":
        """Itself, unless its protocol does not suit its data, which raises UserError."""
        _ = self.split
        return self

    @property
    def template(self) -> CropTemplate:
        return self.settings.template(self.dataset.template)

    @property
    def scored_template(self) -> CropTemplate:
        """The crop of the method that ranks, which is `template` unless that method has its own."""
        method = self.settings.method
        return (method.template(self.template) if method.input_is_known else self.template).framed

    @cached_property
    def test(self) -> Entry | None:
        """The test image on show. One that was named by itself comes before the data's own."""
        if self.frame:
            return self.frame
        probes = self.split.probes
        chosen = [entry for entry in probes if entry.name == self.probe]
        if not chosen and self.dataset.source.probes:
            path = self.dataset.source.probes.resolve()
            chosen = [entry for entry in reversed(probes) if entry.path == path]
        usable = (entry for entry in probes if not entry.problem)
        return next(chain(chosen, usable, probes), None)

    @property
    def subject(self) -> Entry | None:
        """The image whose eyes are on show."""
        return self.dataset.named.get(self.editing or "") or self.test

    def entry(self, name: str) -> Entry:
        """The frame or the data's image of this name, as it is before a protocol labels it."""
        return self.frame if self.frame and self.frame.name == name else self.dataset.named[name]

    def case(self) -> Case:
        if not self.split.gallery:
            raise UserError("The gallery is empty: add a photo of each person.")
        if self.test is None and self.dataset.source.gallery:
            raise UserError("There is no test image. Open or paste one, or start the camera.")
        if self.test is None:
            raise UserError(
                f"There is no test image: protocol {self.split.name} puts every image in the gallery. "
                "Open a test image, or choose another protocol."
            )
        return Case(
            self.split.gallery,
            self.test,
            self.template,
            self.settings,
            self.columns,
            self.pinned,
            self.editing,
            pair=self.pair and len(self.split.gallery) == 1,
        )

    def changed(self, values: Mapping[str, Any]) -> "Workspace":
        """With parameters set, by their short or their full names. `method` and `protocol` may be among them.

        A short name that several methods use means the parameter of the one that ranks.
        """
        ranker = self.method(values.get("method", self.settings.method.name))
        own = {name: values[name] for name in values.keys() - Settings.names()}
        chosen, *methods = with_values([ranker, *self.methods], own)
        protocol = values.get("protocol", self.settings.protocol)
        settings = replace(self.settings.with_parameters(values), method=chosen, protocol=protocol)
        named = {each.name: each for each in methods} | {chosen.name: chosen}
        return replace(self, settings=settings, methods=tuple(named.values()))

    def using(self, settings: Settings, values: Mapping[str, Any] | None = None) -> "Workspace":
        """With exactly these settings, such as a run's. The other methods take `values`."""
        chosen = settings.method
        shared = {full_name(chosen, each): getattr(chosen, each.name) for each in chosen.parameters()}
        _, *others = with_values([chosen, *self.methods], {**(values or {}), **shared})
        methods = {each.name: each for each in others} | {chosen.name: chosen}
        return replace(self, settings=settings, methods=tuple(methods.values()))

    def showing(self, probe: str) -> "Workspace":
        """On another test image, with its own candidates."""
        return replace(self, probe=probe, pinned=(None, None), editing=None, frame=None, playing=False)

    def stepped(self, steps: int) -> "Workspace":
        probes = self.split.probes
        if self.frame:
            return self.showing(self.probe or probes[0].name) if probes else self
        if self.test is None:
            return self
        return self.showing(probes[(probes.index(self.test) + steps) % len(probes)].name)

    def with_entries(self, *entries: Entry) -> "Workspace":
        if self.frame and [entry.pixels for entry in entries] == [self.frame.pixels]:
            return replace(self, frame=entries[0])
        return replace(self, dataset=self.dataset.updated(*entries))

    def placed(self, eyes: Eyes | None, anchor: Eyes | None = None) -> "Workspace":
        """With the test image's eyes, and those around which it is degraded, given by hand."""
        entry = original = self.entry(self.case().probe.name)

        def checked_eyes(given: Eyes) -> Eyes:
            points = typed_eyes(given)
            if wrong := fault(points, original.size):
                raise UserError(f"{original.name}: {wrong}. Give other eyes.")
            return upright(original, points)

        if eyes is not None:
            entry = entry.with_eyes(checked_eyes(eyes))
        if anchor is not None:
            entry = replace(entry, anchor=checked_eyes(anchor))
        return self.with_entries(entry)


def _is_retired(method: Method) -> bool:
    return any(type(each) in RETIRED for each in method.parts or (method,))


def is_outdated(settings: Settings) -> bool:
    """Whether its method or its degradation is from a version of a plug-in that has been replaced."""
    steps = settings.degrade.steps if settings.degrade else ()
    return _is_retired(settings.method) or any(step.custom in RETIRED for step in steps)


def lags_behind(workspace: Workspace) -> bool:
    """Whether a plug-in has been loaded or reloaded since the workspace was made."""
    classes = {type(each) for each in workspace.methods}
    any_retired = any(each in RETIRED for each in classes)
    any_missing = bool(METHODS.keys() - {each.name for each in classes})
    return any_retired or any_missing or is_outdated(workspace.settings)


def _latest_method(old: Method) -> Method | None:
    """The method's latest version, if there is one. Parameters that the user changed stay if they can."""
    if not _is_retired(old):
        return old
    if old.parts:
        first, second = map(_latest_method, old.parts)
        return blend_of(first, second) if first and second else None
    if old.name not in METHODS:
        return None
    new = METHODS[old.name]()
    for parameter in old.parameters():
        if (value := getattr(old, parameter.name)) != parameter.default:
            with suppress(UserError):
                new = new.with_parameters({parameter.name: parameter.json(value)})
    return new


def _latest_step(old: Degradation) -> Degradation | None:
    """The step's latest version, if there is one. An amount that it no longer takes becomes its usual one."""
    if old.custom not in RETIRED:
        return old
    for text in (str(old), old.kind):
        with suppress(UserError):
            step: Degradation = DEGRADE.parse(text)
            return step
    return None


def with_latest_plugins(workspace: Workspace) -> Workspace:
    """The workspace with every registered method, and with no code that has been replaced."""
    methods = {each.name: new for each in workspace.methods if (new := _latest_method(each))}
    methods |= {name: each() for name, each in METHODS.items() if name not in methods}
    settings = workspace.settings
    steps = list(filter(None, map(_latest_step, settings.degrade.steps if settings.degrade else ())))
    chosen = _latest_method(settings.method) or methods[DEFAULT]
    latest = replace(
        workspace,
        settings=replace(settings, method=chosen, degrade=DEGRADE.parse(steps)),
        methods=tuple(methods.values()),
        explainers=workspace.explainers and tuple(name for name in workspace.explainers if name in methods),
    )
    return latest if latest.view in latest.views else replace(latest, view="")

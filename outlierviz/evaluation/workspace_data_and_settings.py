"""Everything on screen, as one immutable value. Undo steps, lesson steps and workspace files are all this."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes
from outlierviz.data.csv_table import fault
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.eyes.annotation_mismatch_check import upright
from outlierviz.data.in_memory import typed_eyes
from outlierviz.evaluation import protocols
from outlierviz.evaluation.alignment_method_choice import with_warp
from outlierviz.evaluation.probe_vs_gallery_inputs import Case
from outlierviz.evaluation.settings import Settings
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.methods.base import Method
from outlierviz.methods.registry import METHODS, PAPERS, full_name, unknown_method, with_values
from outlierviz.methods.score_blend import JOIN, blend_of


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
    """The method whose own view fills the Compare tab, in place of the two rows."""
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
    _splits: dict[str, Any] = field(default_factory=dict, repr=False)
    """The last split, shared among copies, so that a drag does not split the data again."""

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
    def columns(self) -> tuple[Method, ...]:
        """The methods whose pictures fill the rows, from the left."""
        ranker = self.settings.method.name
        if self.explainers is None:
            return tuple(map(self.method, PAPERS if ranker in PAPERS else [ranker]))
        return tuple(map(self.method, dict.fromkeys([ranker, *self.explainers])))

    def values(self) -> dict[str, Any]:
        """The settings and every method's parameters, in strict JSON, as `changed` takes them back."""
        owners = {p: each for each in reversed(self.methods) for p in each.parameters()}
        uses = Counter([*Settings.names(), *(parameter.name for parameter in owners)])
        of_methods = {
            p.name if uses[p.name] == 1 else full_name(each, p): p.json(getattr(each, p.name))
            for p, each in owners.items()
        }
        settings = self.settings
        return {
            "method": settings.method.name,
            **of_methods,
            **settings.values(),
            "protocol": settings.protocol,
        }

    @cached_property
    def split(self) -> protocols.Split:
        settings = self.settings
        recipe = protocol, seed, strangers = settings.protocol, settings.seed, settings.strangers
        dataset, made_by, split = self._splits.get("last", (None, None, None))
        if made_by == recipe and dataset is self.dataset:
            return cast(protocols.Split, split)
        if made_by == recipe and (moved := self.dataset.moved_since(dataset)) is not None:
            split = split.with_eyes_of(moved)
        else:
            whole = protocols.split(self.dataset, protocol, seed)
            split = protocols.without_strangers(whole, strangers, seed)
        self._splits["last"] = self.dataset, recipe, split
        return cast(protocols.Split, split)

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
        probes, named = self.split.probes, self.dataset.source.probes
        chosen = next((each for each in probes if each.name == self.probe), None) if self.probe else None
        if chosen is None and named is not None:
            path = named.resolve()
            chosen = next((each for each in reversed(probes) if each.path == path), None)
        return chosen or next((each for each in probes if not each.problem), probes[0] if probes else None)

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
        return (
            self
            if self.test is None
            else self.showing(probes[(probes.index(self.test) + steps) % len(probes)].name)
        )

    def with_entries(self, *entries: Entry) -> "Workspace":
        if self.frame and [entry.pixels for entry in entries] == [self.frame.pixels]:
            return replace(self, frame=entries[0])
        return replace(self, dataset=self.dataset.updated(*entries))

    def placed(self, eyes: Eyes | None, anchor: Eyes | None = None) -> "Workspace":
        """With the test image's eyes, and those around which it is degraded, given by hand."""
        entry = self.entry(self.case().probe.name)
        eyes, anchor = (None if points is None else typed_eyes(points) for points in (eyes, anchor))
        for points in filter(None, (eyes, anchor)):
            if wrong := fault(points, entry.size):
                raise UserError(f"{entry.name}: {wrong}. Give other eyes.")
        eyes, anchor = (points and upright(entry, points) for points in (eyes, anchor))
        entry = entry.with_eyes(eyes) if eyes else entry
        return self.with_entries(replace(entry, anchor=anchor) if anchor else entry)

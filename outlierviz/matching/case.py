"""One test image against one gallery, with everything that decides the result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from outlierviz.data.crowd import bundled_person, look_alike_photos
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face, mesh, sample, warped
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import FaceMesh
from outlierviz.imaging.mesh.views import turned
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.matching.gallery import Enrolment, enrol, gallery_pose
from outlierviz.matching.matcher import Match, Matcher
from outlierviz.matching.settings import EYES, MESH, Settings
from outlierviz.methods.base import Method


@dataclass(frozen=True)
class Case:
    """Everything that decides one comparison."""

    gallery: tuple[Entry, ...]
    probe: Entry
    template: CropTemplate
    """The crop that the data and the settings give. A method may have one of its own."""
    settings: Settings
    columns: tuple[Method, ...] = ()
    """The methods whose pictures fill the rows, from the left. By default, only the one that ranks."""
    pinned: tuple[str | None, str | None] = (None, None)
    """People chosen for rows A and B."""
    focus: str | None = None
    """A gallery image to show for its person, in place of their best."""
    borrowed: "tuple[FaceMesh, int | None] | None" = field(default=None, compare=False)
    """A `mesh` and a `mesh_view` in place of its own, as when a preview takes those of an earlier case."""
    pair: bool = False
    """Whether the gallery is one photo, ranked among look-alikes to tell if it shows the same person."""

    def __repr__(self) -> str:
        return f"<Case of {self.probe.name} by {self.method.name}, against {len(self.gallery):,} images>"

    @property
    def method(self) -> Method:
        """The method that ranks."""
        return self.settings.method

    @property
    def matcher(self) -> Matcher:
        return Matcher(self.gallery, self.template, self.settings)

    @property
    def explainers(self) -> tuple[Method, ...]:
        """The methods that only explain."""
        return tuple(each for each in self.columns if each.name != self.method.name)

    @cached_property
    def mesh(self) -> FaceMesh:
        """Of the test image as it is degraded."""
        if self.borrowed:
            return self.borrowed[0]
        return mesh(self.probe, self.template, self.settings.layers, self.settings.seed)

    @cached_property
    def mesh_view(self) -> int | None:
        """The turn to which the mesh warps the faces, for any method on show; None if two eyes must serve."""
        if self.borrowed:
            return self.borrowed[1]
        if all(self.settings.warp_of(each) != MESH for each in (self.method, *self.columns)):
            return None
        return gallery_pose(self.gallery, self.template).view_for(self.mesh)

    @property
    def view(self) -> int | None:
        """The `mesh_view` of the method that ranks; None if its faces are not warped."""
        return self.mesh_view if self.settings.warp_of(self.method) == MESH else None

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the mesh was asked for, and two eyes had to serve."""
        if self.settings.warp_of(self.method) != MESH:
            return ()
        if self.view is None:
            return ("No mesh fits the test image well, so two eyes align it, and the gallery too.",)
        return gallery_pose(self.gallery, self.template).notes

    def with_probe(self, probe: Entry) -> "Case":
        """The case of another test image, or of other eyes, held in this view so that one fit serves both."""
        other = replace(self, probe=probe, borrowed=None)
        if self.view is None:
            return replace(other, settings=replace(self.settings, warp=EYES))
        return replace(other, borrowed=(other.mesh, self.view))

    def template_of(self, method: Method | None = None) -> CropTemplate:
        """The template of a method's crops in this case; by default, of the one that ranks."""
        method = method or self.method
        return turned(
            method.template(self.template), self.mesh_view if self.settings.warp_of(method) == MESH else None
        )

    def sample(self, method: Method | None = None) -> Sample:
        """The test image as a method takes it; by default, the one that ranks."""
        template = self.template_of(method)
        if template.turn is not None and not template.parts:
            return warped(self.probe, template, self.settings.layers, self.settings.seed, self.mesh)
        return sample(self.probe, template, self.settings.layers, self.settings.seed)

    def faces(self, entries: Iterable[Entry], method: Method | None = None) -> Gallery:
        """Some gallery images as a method takes them; by default, the one that ranks."""
        template = self.template_of(method)
        return Gallery(tuple(face(entry, template) for entry in entries))

    @cached_property
    def ranked(self) -> tuple[Entry, ...]:
        """The images that are ranked. A pair's one photo is shown among the bundled people."""
        if not self.pair:
            return self.gallery
        shown = {bundled_person(self.gallery[0]), bundled_person(self.probe)}
        return self.gallery + tuple(entry for entry in look_alike_photos() if entry.person not in shown)

    def enrolment(self, method: Method | None = None) -> Enrolment:
        return enrol(self.ranked, self.template_of(method))

    def match(self) -> Match:
        """The test image against the `ranked` images."""
        if self.pair:
            self.matcher.enrolment(self.view)  # The bundled people must not hide a photo that fails.
        return replace(self.matcher, gallery=self.ranked).match_in(self.probe, self.view)

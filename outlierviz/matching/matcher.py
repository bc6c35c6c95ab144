"""One gallery, ready for any test image. All rankings and decisions, in every interface, are made here.

Compare explains one match, a batch maps over them, a remedy is a match under other settings, and a pair of
photos is two.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.threads import Task, current, task, thread_map
from outlierviz.core.types import Floats
from outlierviz.data.covers import cover_of, in_deep_shadow
from outlierviz.data.crowd import bundled_person, look_alike_photos
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import mesh, sample
from outlierviz.imaging.covers.removal import bands_over, face_without, leaves_too_little, sample_without
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.views import halfway, turned
from outlierviz.imaging.regions import REGIONS
from outlierviz.imaging.samples import LARGE_GALLERY_MB, Gallery, Sample
from outlierviz.matching.costs import best_images, costs_of
from outlierviz.matching.decision import LOOK_ALIKES, Decision, LookAlike
from outlierviz.matching.gallery import (
    Candidate,
    Enrolment,
    enrol,
    fits_in_memory,
    gallery_pose,
    of_meshes,
    rank,
    reason,
)
from outlierviz.matching.settings import MESH, Settings
from outlierviz.matching.trials import Conditions, bundled_gallery, stranger_leads
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import FittedMethod, fitted

View: TypeAlias = int | None
"""The turn in degrees to which the mesh warps the faces; None if they are not warped."""

Work: TypeAlias = Callable[[FittedMethod, Sample], Any]
"""What to compute for each test image. A cluster must be able to pickle it."""


@dataclass(frozen=True)
class Unusable:
    """Stands for the result of an image that gives no face."""

    reason: str


SCORING = "Scoring the test images"
"""The progress label of a batch's main pass, by which longer work counts its own."""

Pass: TypeAlias = tuple[list[Any], tuple[str, ...]]
"""Each test image's result, or an `Unusable`; and the model's notes."""


@dataclass(frozen=True)
class Matcher:
    """A gallery under some settings. Its enrolments and fits are cached, so it is cheap to make anew."""

    gallery: tuple[Entry, ...]
    template: CropTemplate
    """The crop that the data and the settings give. The method may have one of its own."""
    settings: Settings

    @property
    def method(self) -> Method:
        return self.settings.method

    @property
    def warps(self) -> bool:
        return self.settings.warp_of(self.method) == MESH

    @property
    def own_view(self) -> View:
        """The view in which the gallery meets faces that are turned as its own are."""
        if not self.warps:
            return None
        turn = gallery_pose(self.gallery, self.template).turn
        return halfway(turn, turn)

    def view_for(self, probe: Entry) -> View:
        """The view in which the gallery meets this test image."""
        if not self.warps:
            return None
        test = mesh(probe, self.template, self.settings.layers, self.settings.seed)
        return gallery_pose(self.gallery, self.template).view_for(test)

    def template_in(self, view: View) -> CropTemplate:
        return turned(self.method.template(self.template), view)

    def enrolment(self, view: View) -> Enrolment:
        return enrol(self.gallery, self.template_in(view))

    def fit(self, view: View) -> FittedMethod:
        return fitted(self.method, self.enrolment(view).gallery)

    def sample(self, probe: Entry, view: View) -> Sample:
        """The test image as it is degraded. Raises UserError if it cannot be decoded or has no face."""
        return sample(probe, self.template_in(view), self.settings.layers, self.settings.seed)

    def attempted_sample(self, probe: Entry, view: View) -> Sample | Unusable:
        try:
            return self.sample(probe, view)
        except MethodError:  # A broken degradation is no fault of this image.
            raise
        except UserError as error:
            return Unusable(reason(probe, error))

    def match(self, probe: Entry) -> "Match":
        """Rank the gallery for one test image. Raises UserError with the reason if that cannot be done."""
        return self.match_in(probe, self.view_for(probe))

    def match_in(self, probe: Entry, view: View) -> "Match":
        """`match` in a given view, so that one fit serves several tries at a test image."""
        enrolment, test = self.enrolment(view), self.sample(probe, view)
        scores = fitted(self.method, enrolment.gallery).scores(test)
        return Match(self, probe, view, enrolment, test, scores)

    def each(self, work: Work, probes: Sequence[Entry]) -> Pass:
        """Do the work for these test images, on this machine or on the cluster that is connected.

        With the mesh, the test images go view by view, so that only one view's model is needed at a time.
        """
        if not self.warps:
            return worker.get()(self, None, work, probes)
        pose, own_view = gallery_pose(self.gallery, self.template), self.own_view
        views = of_meshes(pose.view_for, probes, self.template, self.settings)
        groups: dict[View, list[int]] = {own_view: []}
        for index, entry in enumerate(probes):
            groups.setdefault(views.get(entry, own_view), []).append(index)
        results: dict[int, Any] = {}
        notes = dict.fromkeys(pose.notes)
        for view, indices in groups.items():
            if indices or not probes:
                with task(report=_counting_on(SCORING, len(results), len(probes))):
                    found, said = worker.get()(self, view, work, [probes[i] for i in indices])
                results.update(zip(indices, found, strict=True))
                notes.update(dict.fromkeys(said))
        return [results[index] for index in range(len(probes))], tuple(notes)

    def decide(self, probe: Entry, image: Entry) -> Decision:
        """Judge whether the test image shows the person of this gallery image."""
        return self.decide_in(probe, image, self.view_for(probe))

    def decide_each(self, winners: dict[Entry, Entry]) -> dict[Entry, Decision]:
        """`decide` for many test images, each with its winning image. Those that fail are left out."""
        groups: dict[Hashable, list[Entry]] = {}

        def conditions_of(probe: Entry) -> Hashable:
            with suppress(UserError):
                return self.view_for(probe), bands_over(self._covered(probe, winners[probe]))
            return None

        probes = list(winners)
        for probe, key in zip(probes, thread_map(conditions_of, probes, label="Finding covers"), strict=True):
            if key is not None:
                groups.setdefault(key, []).append(probe)

        decisions: dict[Entry, Decision] = {}

        def decide(probe: Entry) -> None:
            with suppress(UserError):
                decisions[probe] = self.decide(probe, winners[probe])

        label = "Comparing with look-alikes"
        for first, *rest in groups.values():
            decide(first)  # It makes the fits that its group shares, with every core.
            with task(report=_counting_on(label, len(decisions), len(probes))):
                thread_map(decide, rest, label=label)
        return decisions

    def conditions(self, view: View, covered: Sequence[str]) -> Conditions:
        return Conditions(self.method, self.template_in(view), bands_over(set(covered)))

    def _covered(self, probe: Entry, image: Entry) -> set[str]:
        on_probe = cover_of(probe, self.template, self.settings.layers, self.settings.seed)
        return {*on_probe.regions, *cover_of(image, self.template).regions}

    def _obstacle(self, probe: Entry, image: Entry, covered: Sequence[str]) -> str:
        """Why the bundled strangers would say nothing about these two photos; empty if they would."""
        if leaves_too_little(covered):
            return "too much of a face is covered or in shadow"
        layers, seed = self.settings.layers, self.settings.seed
        if in_deep_shadow(image, self.template) and in_deep_shadow(probe, self.template, layers, seed):
            return "both faces are largely dark, which makes strangers look alike"
        return ""

    def decide_in(self, probe: Entry, image: Entry, view: View) -> Decision:
        """`decide` in a given view."""
        enrolment = self.enrolment(view)
        person = enrolment.people.index(image.person or image.name)
        covered = tuple(sorted(self._covered(probe, image), key=REGIONS.index))
        if obstacle := self._obstacle(probe, image, covered):
            return Decision(person, covered=covered, obstacle=obstacle)
        # The crowd holds the gallery a second time, and a third while a new setting's crowd is being fitted.
        if not fits_in_memory(3 * len(enrolment.gallery), self.template_in(view), warped=self.warps):
            obstacle = "this computer has too little memory to compare so large a gallery with look-alikes"
            return Decision(person, covered=covered, obstacle=obstacle)

        unmeasured = Decision(
            person, covered=covered, obstacle=f"{self.method.name} could not be measured on strangers"
        )
        conditions = self.conditions(view, covered)
        with task(report=Task().report):  # The bundled people's progress would only puzzle the user.
            strangers = stranger_leads(conditions)
            if not strangers:
                return unmeasured
            try:
                crowd = _crowd(_Members(enrolment), conditions)
            except UserError:  # Not every method can take these people together.
                return unmeasured

        test = sample_without(self.sample(probe, view), conditions.bands, conditions.template)
        members, bundled, look_alikes = crowd.costs_for(test, person, without=bundled_person(probe))
        decision = Decision(person, members, bundled, look_alikes, strangers, covered)
        return decision if math.isfinite(decision.lead) else unmeasured


@dataclass(frozen=True, eq=False)
class Match:
    """One test image, scored against a matcher's gallery."""

    matcher: Matcher
    probe: Entry
    view: View
    enrolment: Enrolment
    sample: Sample
    scores: Floats
    """Against each of the enrolment's images."""

    @cached_property
    def ranking(self) -> tuple[Candidate, ...]:
        return rank(self.scores, self.enrolment, self.matcher.method)

    @cached_property
    def decision(self) -> Decision:
        """Whether the winner stands out. It takes a second or two for new settings, so drags do without."""
        if not math.isfinite(self.ranking[0].score):
            return Decision(person=-1)
        image = self.enrolment.entries[self.ranking[0].index]
        return self.matcher.decide_in(self.probe, image, self.view)


@dataclass(frozen=True, eq=False)
class _Members:
    """An enrolment as the argument of a cache, which must not keep it alive."""

    enrolment: Enrolment

    @property
    def key(self) -> bytes:
        return self.enrolment.gallery.key


@dataclass(frozen=True, eq=False)
class _Crowd:
    """A method fitted to a gallery followed by the bundled people who are not in it."""

    fit: FittedMethod
    entries: tuple[Entry, ...]
    members: int
    """How many of its people are the gallery's."""

    @property
    def nbytes(self) -> int:
        return self.fit.nbytes

    def costs_for(
        self, test: Sample, person: int, *, without: str | None
    ) -> tuple[Floats, Floats, tuple[LookAlike, ...]]:
        """The costs of the gallery's people, those of the bundled ones, and the closest other than `person`.

        `without` names a bundled person to leave out, because the test image is known to show them.
        """
        costs = costs_of(self.fit.scores(test), higher_wins=self.fit.method.higher_wins)
        owners = self.fit.gallery.owners
        members, bundled = np.empty(self.members), []
        look_alikes: list[LookAlike] = []
        for index in best_images(costs, owners).tolist():
            entry, owner, cost = self.entries[index], owners[index], float(costs[index])
            if owner < self.members:
                members[owner] = cost
            elif entry.person == without:
                continue
            else:
                bundled.append(cost)
            if owner != person and len(look_alikes) < LOOK_ALIKES:
                look_alikes.append(LookAlike(entry.person or entry.name, entry, cost))
        return members, np.array(bundled), tuple(look_alikes)


@cached(results=4, megabytes=LARGE_GALLERY_MB)
def _crowd(members: _Members, conditions: Conditions) -> _Crowd:
    template, bands = conditions.template, conditions.bands
    entries = list(members.enrolment.entries)
    faces = [face_without(face, bands, template) for face in members.enrolment.gallery.faces]
    enrolled = {bundled_person(entry) for entry in entries}
    for entry, face in zip(look_alike_photos(), bundled_gallery(template, bands).faces, strict=True):
        if entry.person not in enrolled:
            entries.append(entry)
            faces.append(replace(face, person=f"{face.person} (bundled)"))
    fit = FittedMethod.of(conditions.method, Gallery(tuple(faces)))
    return _Crowd(fit, tuple(entries), len(members.enrolment.people))


def _counting_on(label: str, before: int, total: int) -> Callable[[str, int, int], None]:
    """A receiver of progress that shows one group's count as part of the whole."""
    report = current().report

    def progress(what: str, done: int, _: int) -> None:
        if what == label:
            report(label, before + done, total)

    return progress


def _on_this_machine(matcher: Matcher, view: View, work: Work, probes: Sequence[Entry]) -> Pass:
    model = matcher.fit(view)

    def result_of(entry: Entry) -> Any:
        test = matcher.attempted_sample(entry, view)
        return test if isinstance(test, Unusable) else work(model, test)

    return thread_map(result_of, probes, label=SCORING), model.notes


worker: ContextVar[Callable[[Matcher, View, Work, Sequence[Entry]], Pass]] = ContextVar(
    "worker", default=_on_this_machine
)
"""Where the test images of a batch are scored."""

"""Measuring a method on the bundled people: how far strangers lead their look-alikes, and true matches.

The people are dealt into folds. Each fold is tested against a fit to the other folds, so its people are real
strangers to that fit, even for a method that learns from its gallery.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.files import TRIALS, keep_named, recall_named
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.cache import code_version
from outlierviz.data.crowd import frontal_photos, look_alike_photos, second_photos
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face, sample
from outlierviz.imaging.covers.removal import Band, face_without, sample_without
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Gallery
from outlierviz.matching.costs import people_costs
from outlierviz.matching.decision import Leads, look_alike_cost
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import FittedMethod

_FOLDS = 4
"""More folds would leave each fit more look-alikes, and each costs a fit."""


@dataclass(frozen=True)
class Conditions:
    """All that a method's leads depend on."""

    method: Method
    template: CropTemplate
    """The method's own, in the view in which the faces meet."""
    bands: tuple[Band, ...]
    """What is left out of every face."""

    @property
    def key(self) -> object:
        return self.method.key, self.template, self.bands

    def costs(self, fit: FittedMethod, entry: Entry) -> Floats:
        """The cost of each of a fit's people for a bundled photo."""
        test = sample_without(sample(entry, self.template, (), 0), self.bands, self.template)
        return people_costs(fit.scores(test), fit.gallery.owners, higher_wins=self.method.higher_wins)


@cached(results=8, megabytes=128)  # A head that turns before the camera passes through six views.
def bundled_gallery(template: CropTemplate, bands: tuple[Band, ...]) -> Gallery:
    """The faces of `look_alike_photos`, in their order, without the bands."""
    if not bands:
        return Gallery(tuple(thread_map(lambda entry: face(entry, template), look_alike_photos())))
    whole = bundled_gallery(template, ()).faces
    return Gallery(tuple(thread_map(lambda each: face_without(each, bands, template), whole)))


def _fit_to_frontal(conditions: Conditions, people: set[str | None]) -> FittedMethod:
    frontal = bundled_gallery(conditions.template, conditions.bands).faces[: len(frontal_photos())]
    return FittedMethod.of(
        conditions.method, Gallery(tuple(each for each in frontal if each.person in people))
    )


def _stranger_leads(conditions: Conditions) -> Iterator[float]:
    photos = frontal_photos()
    for fold in range(_FOLDS):
        strangers = photos[fold::_FOLDS]
        members = {entry.person for entry in photos} - {entry.person for entry in strangers}
        fit = _fit_to_frontal(conditions, members)
        for costs in thread_map(partial(conditions.costs, fit), strangers):
            closest = costs.argmin()
            yield look_alike_cost(np.delete(costs, closest)) - costs[closest]


def _true_leads(conditions: Conditions) -> Iterator[float]:
    fit = _fit_to_frontal(conditions, {entry.person for entry in frontal_photos()})
    people, photos = list(fit.gallery.people), second_photos()
    for entry, costs in zip(photos, thread_map(partial(conditions.costs, fit), photos), strict=True):
        own = people.index(entry.person or "")
        yield look_alike_cost(np.delete(costs, own)) - costs[own]


def _is_built_in(method: Method) -> bool:
    """Whether all of its code is ours, so that `code_version` tells when its trials are out of date."""
    ours = type(method).__module__.startswith("outlierviz.")
    return ours and all(_is_built_in(part) for part in method.parts)


def _measured(trial: Callable[[Conditions], Iterator[float]], conditions: Conditions) -> Leads:
    """The leads of a trial. There are none for a method that needs several photos of each person."""
    method = conditions.method
    recipe = trial.__name__, method.name, method.values(), conditions.template, conditions.bands
    name = hashlib.sha256(repr((recipe, code_version())).encode()).hexdigest()
    if _is_built_in(method) and (kept := recall_named(TRIALS, name)):
        return Leads(np.frombuffer(kept))
    try:
        with np.errstate(invalid="ignore"):
            leads = np.sort(list(trial(conditions)))
    except UserError:
        return Leads(np.empty(0))
    if np.isnan(leads).any():
        return Leads(np.empty(0))
    if _is_built_in(method):
        keep_named(TRIALS, name, leads.tobytes())
    return Leads(leads)


@cached(results=256)
def stranger_leads(conditions: Conditions) -> Leads:
    """For each bundled person, the lead of the closest other."""
    return _measured(_stranger_leads, conditions)


@cached(results=64)
def true_leads(conditions: Conditions) -> Leads:
    """For some bundled people, the lead of their own photo, when a second one is the test image."""
    return _measured(_true_leads, conditions)

"""PEM fitted to a gallery: one model for each person who has two images or more."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.panels import Explanation, Row
from outlierviz.methods.pem.explain import explain, inspect
from outlierviz.methods.pem.parameters import MEND, PemParameters
from outlierviz.methods.pem.person import PersonModel, fit_person, similarity_to
from outlierviz.methods.pem.preprocessing import query

MOST_IMAGES = 1000
"""Of one person. The time that robust PCA takes grows with the square of their number, and then faster."""

_NAMED = 8
"""How many people a note names."""


@dataclass(frozen=True, eq=False)
class PemModel(Model):
    method: PemParameters
    gallery: Gallery
    models: tuple[PersonModel, ...]

    @cached_property
    def people(self) -> dict[str, PersonModel]:
        return {person.name: person for person in self.models}

    @property
    def notes(self) -> tuple[str, ...]:
        single = [name for name in self.gallery.people if name not in self.people]
        splits = {name: person.split for name, person in self.people.items()}
        collapsed = [name for name, split in splits.items() if split.collapsed]
        notes = []
        if single:
            notes.append(f"PEM cannot score {some(single, _NAMED)}, with only one gallery image: {MEND}.")
        if collapsed:
            notes.append(
                f"L has collapsed for {some(collapsed, _NAMED)}, leaving all to E: raise the sparsity λ."
            )
        if all(split.rank == len(split.low) for split in splits.values()):
            notes.append(
                "L has full rank for everyone, so it merely copies each photo: lower the sparsity λ."
            )
        return tuple(notes)

    def scores(self, sample: Sample) -> Floats:
        test = query(sample, self.method.pixels)
        scores = {name: similarity_to(person, test).score for name, person in self.people.items()}
        return np.array([scores.get(face.person, np.nan) for face in self.gallery.faces])

    def explain(self, sample: Sample, index: int) -> Explanation:
        return explain(self.people.get(self.gallery.faces[index].person), sample)

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: tuple[float, float]) -> tuple[Row, ...]:
        return inspect(self.people.get(self.gallery.faces[shown[0]].person), sample, spot)


def fit(method: PemParameters, gallery: Gallery) -> PemModel:
    names = [name for name, indices in gallery.people.items() if len(indices) > 1]
    if not names:
        who = "nobody has more than" if len(gallery.people) > 1 else f"{gallery.faces[0].person} has only"
        raise UserError(f"PEM needs two gallery images of a person, and {who} one: {MEND}.")
    most = max(names, key=lambda name: len(gallery.people[name]))
    count = len(gallery.people[most])
    if count > MOST_IMAGES:
        raise UserError(
            f"PEM takes at most {MOST_IMAGES:,} gallery images of a person, and {most} has {count:,}: "
            "enrol fewer, as the protocol first:50 does."
        )
    people = thread_map(lambda name: fit_person(method, gallery.of(name)), names, label="Fitting PEM")
    return PemModel(method, gallery, tuple(people))

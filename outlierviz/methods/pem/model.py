"""PEM as a `Model`: one model for each person who has two images or more, and the pictures behind a score."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Mask, Point
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.panels import (
    Curves,
    Equation,
    Explanation,
    Mark,
    Note,
    Picture,
    Row,
    Series,
    Stage,
    pixel_at,
    signed,
)
from outlierviz.methods.pem.parameters import MEND, NEIGHBOURHOOD, SIGMA_FLOOR, SPARSITY, PemParameters
from outlierviz.methods.pem.person import (
    PersonModel,
    Similarity,
    densities,
    fit_person,
    padded,
    query,
    similarity_to,
)

TITLE = "PEM similarity"
MOST = 8
"""Images in a row of the model view."""

_NO_MODEL = Note(TITLE, f"PEM needs two gallery images of this person: {MEND}.")
_NO_VIEW = (Row("", (_NO_MODEL,)),)
_GREYS = {"normalised": (-2.5, 2.5), "raw": (0.0, 1.0)}
_REACH = {"normalised": 3.0, "raw": 0.4}  # Of errors, on colour keys and axes.
# The histogram's bins and the curves' points, in units of the chart's reach.
_EDGES = np.linspace(-1, 1, 26)
_AXIS = np.linspace(-1, 1, 241)


def _similarity(person: PersonModel, found: Similarity, unseen: Mask | None = None) -> Picture:
    caption = f"PEMS {found.score:.2f}" + ("; L has collapsed" if person.split.collapsed else "")
    return Picture(
        TITLE, found.similarity, colours="sequential", quantity="similarity", caption=caption, unseen=unseen
    )


def explain(person: PersonModel | None, sample: Sample) -> Explanation:
    if person is None:
        return Explanation(math.nan, (_NO_MODEL,))
    found = similarity_to(person, query(sample, person.method.pixels))
    return Explanation(found.score, (_similarity(person, found, sample.unseen),), hint=person)


def evidence(a: Explanation, b: Explanation) -> Floats:
    """A score is the length of the similarity image, and ‖a‖ − ‖b‖ = Σ (a² − b²) / (‖a‖ + ‖b‖)."""
    first, second = (
        each.values.astype(float) for each in (*a.panels, *b.panels) if isinstance(each, Picture)
    )
    return np.asarray((first**2 - second**2) / (a.score + b.score or 1))


def inspect(person: PersonModel | None, sample: Sample, spot: tuple[float, float]) -> tuple[Row, ...]:
    """Rows for I, L, E and the test image. Only the last panel of the last row depends on the spot."""
    if person is None:
        return _NO_VIEW
    found, pictures = _test_pictures(person, sample)
    return *_matrices(person), Row("Test image", (*pictures, _pixel_chart(person, found, spot)))


def _face(person: PersonModel, title: str, values: Floats) -> Picture:
    return Picture(title, values.reshape(person.split.size), _GREYS[person.method.pixels])


def _error(person: PersonModel, title: str, values: Floats, quantity: str = "") -> Picture:
    reach = _REACH[person.method.pixels]
    return Picture(title, values.reshape(person.split.size), (-reach, reach), "diverging", quantity)


@cached(results=4)
def _matrices(person: PersonModel) -> tuple[Row, ...]:
    split, count = person.split, len(person.split.images)
    cut = f" (the first {MOST} of {count})" if count > MOST else ""
    state = ""
    if split.collapsed:
        state = ", collapsed: raise λ"
    elif split.rank == count:
        state = " (full)"
    rows = (
        (f"I: images of {person.name}{cut}", _face, split.images),
        (f"L: what they share, rank {split.rank} of {count}{state}", _face, split.low),
        (f"E: their errors, {np.mean(split.errors == 0):.0%} of them zero", _error, split.errors),
    )
    return tuple(
        Row(title, tuple(draw(person, "", image) for image in matrix[:MOST])) for title, draw, matrix in rows
    )


@cached(results=8)
def _test_pictures(person: PersonModel, sample: Sample) -> tuple[Similarity, tuple[Picture, ...]]:
    test = query(sample, person.method.pixels)
    found = similarity_to(person, test)
    return found, (
        _face(person, "Test x", test[0]),
        _face(person, "Rebuilt L·w", test[0] - found.error.ravel()),
        _error(person, "Error e", found.error, "error"),
        _similarity(person, found),
    )


@cached(results=2)
def _surroundings(person: PersonModel) -> Floats:
    return padded(person.split.errors.reshape(-1, *person.split.size), person.method.neighbourhood)


def _pixel_chart(person: PersonModel, found: Similarity, spot: tuple[float, float]) -> Curves:
    (_, width), (down, across) = person.split.size, person.method.neighbourhood
    y, x = pixel_at(spot, person.split.size)
    samples = _surroundings(person)[:, y : y + down, x : x + across].ravel()
    error = float(found.error[y, x])
    # The axis stays still as the mouse moves, unless something would fall off it.
    reach = max(_REACH[person.method.pixels], 1.05 * abs(error), 1.05 * float(abs(samples).max()))
    edges, axis = reach * _EDGES, reach * _AXIS
    heights = np.histogram(samples, edges)[0] / (samples.size * (edges[1] - edges[0]))
    mixture = person.mixtures[:, :, y * width + x]
    parts = densities(mixture, axis)
    series = (
        Series("Errors in their own photos", edges, heights, "histogram", "neutral"),
        Series("Mixture", axis, parts.sum(axis=0), "line", "a"),
        *(Series(f"Component {i + 1}", axis, part, "dashed") for i, part in enumerate(parts)),
    )
    caption = f"Test error {error:+.2f}: similarity {found.similarity[y, x]:.2f}"
    return Curves("Errors at this pixel", "Error", "Density", series, (Mark("e", error, "b"),), caption)


def steps(sample: Sample, explanation: Explanation, spot: Point) -> tuple[Stage, ...]:
    """From the person's model to the score, with the arithmetic of the pixel at `spot`."""
    if not isinstance(person := explanation.hint, PersonModel):
        return ()
    found, (test, rebuilt, error, _) = _test_pictures(person, sample)
    pixel = pixel_at(spot, person.split.size)
    shared = _face(person, "Shared, L", person.split.low[0])
    own_error = _error(person, "Its error, E", person.split.errors[0])
    low, rest = shared.values[pixel], own_error.values[pixel]
    splitting = Equation(
        "",
        ("I = L + E", f"{signed(low + rest)} = {_sum_text([low, rest])}"),
        f"Robust PCA splits each of their {len(person.split.low)} photos I into what they share, L, "
        "and its own errors, E. This is the first.",
    )
    rebuilding = Equation(
        "",
        (
            "e = x − Σ wᵢ Lᵢ",
            f"= {_sum_text([test.values[pixel], -rebuilt.values[pixel]])}",
            f"= {signed(error.values[pixel])}",
        ),
        "The test face x is rebuilt from the shared parts, each weighted by its correlation with x. "
        "What is left is the error e.",
    )
    squares = float(np.square(found.similarity, dtype=float).sum())
    adding = Equation(
        "",
        ("score = √(Σ s²)", f"= √{squares:,.1f}", f"= {found.score:.2f}"),
        "The score adds up every pixel's s. Unusual pixels are dark, and add almost nothing.",
    )
    chart = _pixel_chart(person, found, spot)
    errors, mixture = (replace(each, label="") for each in chart.series[:2])
    chart = replace(chart, title="Their errors here", series=(errors, mixture), caption="")
    return (
        Stage("Their model", (shared, own_error, splitting), (SPARSITY.name,)),
        Stage("Rebuild", (test, rebuilt, rebuilding)),
        Stage(
            "How usual?",
            (replace(error, quantity=""), chart, _judging(person, found, pixel)),
            (SIGMA_FLOOR.name, NEIGHBOURHOOD.name),
        ),
        Stage(
            "Score",
            (Picture("Similarity, s", found.similarity, colours="sequential", unseen=sample.unseen), adding),
        ),
    )


def _sum_text(terms: list[float]) -> str:
    return " + ".join(map(signed, terms)).replace("+ −", "− ")


def _judging(person: PersonModel, found: Similarity, pixel: tuple[int, int]) -> Equation:
    weights, means, deviations = person.mixtures.reshape(3, -1, *person.split.size)[..., pixel[0], pixel[1]]
    terms = weights * np.exp(-0.5 * ((found.error[pixel] - means) / deviations) ** 2)
    return Equation(
        "",
        ("s = Σ ωᵢ exp {−(e − μᵢ)²}/{2σᵢ²}", f"= {_sum_text(terms.tolist())}", f"= {terms.sum():.2f}"),
        "Bell curves, of weight ω, centre μ and width σ, are fitted to the errors E around the pixel. "
        "s is near 1 if e is usual.",
    )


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

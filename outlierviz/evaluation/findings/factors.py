"""What the failures share: traits of the test images, measured without their labels, that go with failing."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats, Integers, Mask
from outlierviz.data import faces
from outlierviz.data.covers import NO_COVER, cover_of, with_drawn
from outlierviz.data.dataset import NOMINAL, Entry
from outlierviz.evaluation.outcomes import Outcome, Status
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import evenly
from outlierviz.imaging.degrade.apply import Layer
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import eyes_of
from outlierviz.imaging.regions import EYES, MOUTH, NOSE

LEVEL = 0.05
"""The chance of claiming any factor, or any change, where there is none."""

_TURN = 15  # Degrees from the gallery's turn. The mesh reads a frontal face under a side light as up to 10.
_UNEVEN = 2.0  # One half of the face has twice the grey level of the other.
_DIM = 0.3  # Of white, for the brightest tenth of the crop. A well-lit dark face has brighter parts.
_BLURRED = 0.6  # Of the gallery's sharpness. Sharp photos of one set differ by about a fifth.
_FEW_PIXELS = 25  # Between the eyes: half of what the usual crop holds.
_OPEN_MOUTH = 0.1  # Between the lips, in eye distances: the height of a tooth.
_EYES_OFF = 0.1  # In eye distances: from the pupil to the edge of the iris.
_PARTS = (EYES, "eyes"), (MOUTH, "mouth")
_LIPS = [13, 14]  # The mesh's points in the middle of the inner lips.
_FACE_SIDE = 64  # The inner face is measured at this size, whatever the crop's.
_REFERENCE_IMAGES = 100  # Of a larger gallery, these give its shares to within a tenth.
_FEWEST_IMAGES = 3  # A trait that fewer images have, or lack, is not tried.
_MOST_VALUES = 8  # A column of more different numbers is a quantity, and is split at its median.

Traits = dict[str, set[str]]
"""The names of the test images that have each trait."""


@dataclass(frozen=True)
class Factor:
    """A trait whose test images fail more often than chance allows. It need not be the cause.

    Attributes
    ----------
    name : str
    images : int
        How many test images have it.
    wrong, wrong_otherwise : float
        The fraction that fail among those images, and among the others.
    names : tuple of str
        The failures that have it.
    sentence : str
    """

    name: str
    images: int
    wrong: float
    wrong_otherwise: float
    names: tuple[str, ...]

    @property
    def sentence(self) -> str:
        counts = f"{len(self.names):,} of {self.images:,}"
        return (
            f"{self.name}: {self.wrong:.0%} wrong ({counts}), against {self.wrong_otherwise:.0%} otherwise."
        )


class _Look(NamedTuple):
    """The measures of one image. Those of the mesh are NaN if none fits."""

    covered: tuple[str, ...]
    unevenness: float
    brightness: float
    sharpness: float
    pixels: float
    turn: float
    mouth: float
    doubtful_eyes: bool


def _inner_face(crop: Floats, template: CropTemplate) -> Floats:
    """From the brows to the mouth, and from cheek to cheek."""
    (left, level), (right, _) = template.eyes
    unit = right - left
    rows = slice(max(0, round(level - 0.3 * unit)), round(level + 1.2 * unit))
    columns = slice(max(0, round(left - 0.25 * unit)), round(right + 0.25 * unit))
    return np.asarray(cv2.resize(crop[rows, columns], (_FACE_SIDE,) * 2, interpolation=cv2.INTER_AREA), float)


def _sharpness(face: Floats) -> float:
    """The finest detail as a share of the coarser, which leaves the contrast out."""
    fine, coarse = (cv2.GaussianBlur(face, (0, 0), sigma) for sigma in (1, 3))
    return float(np.std(face - fine) / max(np.std(fine - coarse), 1e-6))


def _look(entry: Entry, template: CropTemplate, layers: tuple[Layer, ...], seed: int) -> _Look:
    grey = replace(template, colour=False)
    crop = faces.sample(entry, grey, layers, seed).crop
    face, mesh = _inner_face(crop, grey), faces.mesh(entry, template, layers, seed)
    darker, brighter = sorted(float(half.mean()) for half in np.hsplit(face, 2))
    eyes_off = np.linalg.norm(eyes_of(mesh.points) - np.array(entry.eyes), axis=1).max() / mesh.pose.scale
    lips_apart = math.dist(*mesh.points[_LIPS]) / mesh.pose.scale
    misplaced = entry.source != NOMINAL and mesh.fitted and eyes_off > _EYES_OFF
    # Misplaced eyes bend the view in which covers are sought, and the finder then sees one.
    cover = (
        with_drawn(NO_COVER, entry, template, layers, seed)
        if misplaced
        else cover_of(entry, template, layers, seed)
    )
    mesh_disagrees = misplaced or (entry.source != NOMINAL and not mesh.fitted)
    return _Look(
        covered=cover.regions,
        unevenness=brighter / max(darker, 1e-3),
        brightness=float(np.quantile(crop, 0.9)),
        sharpness=_sharpness(face),
        pixels=mesh.pose.scale,
        turn=mesh.turn,
        mouth=lips_apart if mesh.fitted else math.nan,
        doubtful_eyes=mesh_disagrees and not cover.regions,  # A cover is reason enough for a poor mesh.
    )


def _looks(run: Run, entries: Sequence[Entry], layers: tuple[Layer, ...]) -> dict[str, _Look]:
    def look_of(entry: Entry) -> _Look | None:
        with suppress(UserError):
            return _look(entry, run.template, layers, run.settings.seed)
        return None

    looks = thread_map(look_of, entries, label="Measuring the images")
    return {entry.name: look for entry, look in zip(entries, looks, strict=True) if look}


def reference_images(run: Run) -> list[Entry]:
    """The gallery images that are measured."""
    return evenly(run.enrolled, _REFERENCE_IMAGES)


def measured_traits(run: Run, outcomes: Sequence[Outcome]) -> Traits:
    """What the test images show as they were degraded, and what the `reference_images` show."""
    gallery = _looks(run, reference_images(run), ())
    looks = gallery | _looks(run, [outcome.entry for outcome in outcomes], run.settings.layers)
    usual_sharpness = np.median([look.sharpness for look in gallery.values()] or [0])
    usual_turn = np.median([look.turn for look in gallery.values() if math.isfinite(look.turn)] or [0])

    def those(test: Callable[[_Look], object]) -> set[str]:
        return {name for name, look in looks.items() if test(look)}

    uneven, dim = those(lambda look: look.unevenness > _UNEVEN), those(lambda look: look.brightness < _DIM)
    covered = those(lambda look: {EYES, NOSE, MOUTH}.intersection(look.covered))
    hidden_mouths = those(lambda look: MOUTH in look.covered)
    return {
        "No face found": {outcome.entry.name for outcome in outcomes if outcome.status is Status.NO_FACE},
        _cover_name([looks[name] for name in covered], shadowed=len(covered & (uneven | dim))): covered,
        "Uneven light, with one side of the face in shadow": uneven,
        "Dim light": dim,
        f"Heads turned {_TURN}° or more from the gallery's": those(
            lambda look: abs(look.turn - usual_turn) >= _TURN
        ),
        "Blur": those(lambda look: look.sharpness < _BLURRED * usual_sharpness),
        f"Few pixels, under {_FEW_PIXELS} between the eyes": those(lambda look: look.pixels < _FEW_PIXELS),
        "Open mouths": those(lambda look: look.mouth > _OPEN_MOUTH) - hidden_mouths,
        "Doubtful eyes, where the mesh of an uncovered face fits elsewhere or not at all": those(
            lambda look: look.doubtful_eyes
        ),
    }


def _cover_name(looks: Sequence[_Look], *, shadowed: int) -> str:
    """Name the regions that most covers hide. The finder takes deep shadow for a cover, so that is said."""
    half = len(looks) / 2
    usual = [word for region, word in _PARTS if sum(region in look.covered for look in looks) > half]
    what = "Deep shadow or a cover" if shadowed > half else "A cover"
    return f"{what} over the {' and the '.join(usual) or 'face'}"


def _halves(heading: str, values: Traits) -> Traits:
    """A column of numbers as its lower and its upper half. Raises ValueError if a cell is no number."""
    numbers = {name: float(value.replace(",", ".")) for value, names in values.items() for name in names}
    median = np.median(list(numbers.values()))
    upper = {name for name, number in numbers.items() if number > median}
    return {f"{heading} over {median:g}": upper, f"{heading} up to {median:g}": numbers.keys() - upper}


def listed_traits(outcomes: Sequence[Outcome]) -> Traits:
    """What the data say of their images: the condition, and each further column of a manifest."""
    columns: dict[str, Traits] = defaultdict(lambda: defaultdict(set))
    for outcome in outcomes:
        cells = dict(outcome.entry.columns)
        if outcome.entry.condition not in cells.values():  # Another heading may stand for the condition.
            cells["Condition"] = outcome.entry.condition
        for heading, value in cells.items():
            if value:
                columns[heading][value].add(outcome.entry.name)
    traits: Traits = {}
    for heading, values in columns.items():
        parts = {f"{heading} “{value}”": names for value, names in values.items()}
        if len(values) > _MOST_VALUES:
            with suppress(ValueError):
                parts = _halves(heading, values)
        traits |= parts
    return traits


def _image_p(has: Mask, wrong: Mask) -> float:
    """Fisher's exact test: the chance of so many failures with the trait, if failures fell by lot."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(np.sum(has & wrong) - 1, len(wrong), wrong.sum(), has.sum()))


def _person_p(has: Mask, wrong: Mask, people: Integers, strata: Integers) -> float:
    """The like chance when people are counted: Student's test of their sums of the trait's covariance.

    An image is set only against those of its own stratum.
    """
    from scipy.special import stdtr

    def centred(values: Mask) -> Floats:
        means = np.bincount(strata, values) / np.maximum(np.bincount(strata), 1)
        return np.asarray(values - means[strata])

    sums = np.bincount(people, centred(has) * centred(wrong))
    if len(sums) < 2 or sums.mean() <= 0:
        return 1.0
    error = sums.std(ddof=1) / math.sqrt(len(sums))
    return float(stdtr(len(sums) - 1, -sums.mean() / error)) if error else 0.0


def factors(
    outcomes: Sequence[Outcome], failed: Collection[str], families: Sequence[Mapping[str, set[str]]]
) -> tuple[Factor, ...]:
    """The traits that go with failure, the strongest first. Bonferroni's rule allows for how many are tried.

    A trait must hold from person to person too, among images that agree in the stronger ones of its family.
    So shadow that is also taken for blur is listed once.
    """
    names = [outcome.entry.name for outcome in outcomes]
    wrong = np.array([name in failed for name in names], bool)
    _, people = np.unique([outcome.entry.person or "" for outcome in outcomes], return_inverse=True)
    tried = [dict(_worth_trying(names, family)) for family in families]
    level = LEVEL / max(1, sum(map(len, tried)))
    found: list[tuple[float, Factor]] = []
    for masks in tried:
        strata = np.zeros(len(names), int)
        for p, trait in sorted((_image_p(has, wrong), trait) for trait, has in masks.items()):
            has = masks[trait]
            if p > level or _person_p(has, wrong, people, strata) > LEVEL:
                continue
            factor = Factor(
                name=trait,
                images=int(has.sum()),
                wrong=float(wrong[has].mean()),
                wrong_otherwise=float(wrong[~has].mean()),
                names=tuple(compress(names, has & wrong)),
            )
            found.append((p, factor))
            _, strata = np.unique(2 * strata + has, return_inverse=True)
    return tuple(factor for _, factor in sorted(found, key=lambda pair: pair[0]))


def _worth_trying(names: Sequence[str], traits: Mapping[str, set[str]]) -> Iterator[tuple[str, Mask]]:
    for trait, members in traits.items():
        has = np.array([name in members for name in names], bool)
        if min(has.sum(), (~has).sum()) >= _FEWEST_IMAGES:
            yield trait, has

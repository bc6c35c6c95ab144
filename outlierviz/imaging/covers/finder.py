"""Finding a cover: the part of a face that is an outlier against everyone in a crowd of bare faces.

Every face is first warped by its mesh to one small frontal view, so that an eye lies on an eye whatever the
head's turn and expression. Each place of the view gets a *strangeness*: by how much its detail matches the
crowd less well than a bare face's does, plus how far its tone and its contrast are from the face's own skin.
An eye, the nose or the mouth is hidden if it is strange on the whole. A fringe or a hat hides none of them,
and so is no cover. The cover then reaches as far as the pixels look like those over the feature.

docs/results.md gives the rates that the weights and limits below reach, and how they were settled.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outlierviz.core.types import Floats, Mask
from outlierviz.imaging.mesh.fit import SURE_PRESENCE, FaceMesh, eyes_of
from outlierviz.imaging.mesh.views import view_points
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.imaging.regions import EYES, MOUTH, NOSE

VIEW_SIZE = (64, 48)
"""Of the frontal view, which has 28 pixels between the eyes. Small photos hold no more detail than that."""

_CELL = 4  # Strangeness is worked out for cells of this many pixels a side.
_CELLS = (VIEW_SIZE[0] // _CELL, VIEW_SIZE[1] // _CELL)
_PATCH = 16  # The side of the patch around a cell that is compared: about the width of an eye.
_SHIFT = 1  # With more freedom than a pixel, any stripe of a scarf finds a mouth to match.
_LOOK_ALIKES = 5  # A patch is judged by its best matches, so that a rare kind of face needs few like it.
_FAINTEST = 0.015  # Detail of less contrast than this is noise, and matches nothing.
_FACE_SAMPLE = 6  # Every sixth face of the crowd is enough to tell how well bare faces match.

# What each cue adds to the strangeness, where detail that matches nobody counts 1. Each is a logarithm of
# a ratio to the face's own skin, so that no skin tone is stranger than another.
_BRIGHTNESS_WEIGHT = 0.11
_COLOUR_WEIGHT = 0.18
_CONTRAST_WEIGHT = 0.22

_TURNED = 25  # From this turn in degrees, the nose hides too much of the far eye to judge it.
_PROFILE = 45  # The mesh of a profile is turned about this far, and fits too badly to tell anything.
_TURN_ALLOWANCE = 0.06  # How much stranger a bare face gets as it turns towards a profile.
_MOST_HIDDEN = 0.7  # A mask hides half of the view. Much more is a mesh astray, or a face in the dark.
_SHADED_HALF = 0.4  # Light from the side leaves one half darker than this share of the other. Few covers do.


@dataclass(frozen=True)
class Feature:
    """A part that every face has in much the same form, as a box in eye distances from between the eyes."""

    region: str
    across: tuple[float, float]
    down: tuple[float, float]
    limit: float
    """The mean strangeness above which it is hidden."""
    limit_if_clear: float
    """The same, where the mesh's network is sure of the face."""


# A mouth is little more than a line, which any fold of cloth half matches. So its limit is lower. A full
# beard passes that limit too, but unlike most cloth it leaves the network sure of the face.
FEATURES = (
    Feature(EYES, across=(-0.78, -0.22), down=(-0.19, 0.25), limit=0.55, limit_if_clear=0.55),
    Feature(EYES, across=(0.22, 0.78), down=(-0.19, 0.25), limit=0.55, limit_if_clear=0.55),
    Feature(NOSE, across=(-0.28, 0.28), down=(0.4, 0.85), limit=0.62, limit_if_clear=0.62),
    Feature(MOUTH, across=(-0.55, 0.55), down=(0.85, 1.45), limit=0.42, limit_if_clear=0.52),
)


@dataclass(frozen=True, eq=False)
class Hidden:
    """What a cover hides in the frontal view."""

    features: tuple[Feature, ...]
    pixels: Mask


@dataclass(frozen=True, eq=False)
class BareFaces:
    """A crowd in the frontal view, and what is usual in each cell."""

    patches: Floats
    """(cells, faces, pixels of a patch)."""
    usual_match: Floats
    usual_contrast: Floats
    usual_brightness: Floats

    @classmethod
    @serial_opencv
    def of(cls, views: Floats) -> "BareFaces":
        """From (faces, 64, 48) grey views."""
        brightness = [_logarithm(view) for view in views]
        details = [_detail(plane) for plane in brightness]
        patches = np.concatenate([_patches(detail, reach=0) for detail in details], axis=1)
        faces = np.arange(len(views))
        matches = [_match(details[face], patches, faces != face) for face in faces[::_FACE_SAMPLE]]
        return cls(
            patches=patches,
            usual_match=np.median(matches, axis=0),
            usual_contrast=np.median([_contrast(detail) for detail in details], axis=0),
            usual_brightness=np.median([_by_cell(plane) - plane.mean() for plane in brightness], axis=0),
        )


@serial_opencv
def find_hidden(view: Floats, seen: Mask, mesh: FaceMesh, crowd: BareFaces, members: Mask) -> Hidden | None:
    """Find what covers a face. None if it is bare, or if that cannot be told.

    Parameters
    ----------
    view : (64, 48, 3) float32 array
        The face in the frontal view, as RGB. A grey photo has three equal channels.
    seen : (64, 48) array of bool
        The pixels that the photo shows.
    mesh : FaceMesh
        By which the face was warped.
    crowd : BareFaces
    members : (faces,) array of bool
        The faces of the crowd to compare with.
    """
    turn = mesh.turn if mesh.fitted else 0  # Where no mesh fits, a frontal one was laid on the eyes.
    if abs(turn) >= _PROFILE or _is_half_in_shadow(view):
        return None
    seen_cells = _by_cell(_blurred(seen.astype(np.float32), 2)) > 0.75
    strangeness = _strangeness(view, seen_cells, crowd, members) - _TURN_ALLOWANCE * (turn / _PROFILE) ** 2
    judged = [feature for feature in FEATURES if _is_in_sight(feature, seen_cells, turn)]
    hidden = []
    for feature in judged:
        limit = feature.limit_if_clear if mesh.presence >= SURE_PRESENCE else feature.limit
        if strangeness[_box(feature, _CELL) & seen_cells].mean() > limit:
            hidden.append(feature)
    # If no feature is like a face's, it is likelier that the mesh is astray than that all are hidden.
    if not hidden or len(hidden) == len(judged):
        return None
    if abs(turn) >= _TURNED:  # The mesh of the far cheek often takes in background, which is like no skin.
        across, down = _places(1)
        seen = seen & ~((across * turn > 0) & (down < min(feature.down[0] for feature in hidden)))
    pixels = _extent(view, seen, strangeness, hidden)
    return Hidden(tuple(hidden), pixels) if pixels.sum() <= _MOST_HIDDEN * seen.sum() else None


def _is_half_in_shadow(view: Floats) -> bool:
    """Each half is judged by its brighter pixels, which a dark cover leaves as they are."""
    darker, brighter = sorted(np.quantile(half, 0.75) for half in np.hsplit(view, 2))
    return bool(darker < _SHADED_HALF * brighter)


def _is_in_sight(feature: Feature, seen_cells: Mask, turn: float) -> bool:
    on_far_side = all(edge * turn > 0 for edge in feature.across)
    if on_far_side and abs(turn) >= _TURNED:
        return False
    return bool(seen_cells[_box(feature, _CELL)].mean() >= 0.4)


def _strangeness(view: Floats, seen: Mask, crowd: BareFaces, members: Mask) -> Floats:
    """For each cell: about 0 on a bare face, and about 1 where nothing is like a face."""
    tones = _tones(view)
    detail = _detail(tones[..., 0])
    match = _match(detail, crowd.patches, members) / crowd.usual_match
    # The face's own skin is where it clearly matches the crowd, below the hair, and where bare faces agree.
    _, down = _places(_CELL)
    skin = (seen & (down > -0.3) & (crowd.usual_match > 0.6)) * match.clip(0, 1) ** 8 + 1e-6

    brightness, *colours = np.moveaxis(_by_cell(tones), 2, 0)
    brightness = brightness - crowd.usual_brightness
    # Light from the side changes a face from left to right, so each column is set against its own skin.
    column_sums = _blurred((skin * brightness).sum(axis=0, keepdims=True), 1)
    column_brightness = column_sums / _blurred(skin.sum(axis=0, keepdims=True), 1)
    colour = np.hypot(*(plane - _weighted_median(plane, skin) for plane in colours))
    contrast = np.log(_contrast(detail) / crowd.usual_contrast)
    # Too little contrast has lowered the match already, and only too much is counted here.
    excess_contrast = (contrast - _weighted_median(contrast, skin)).clip(min=0)
    return np.asarray(
        (1 - match)
        + _BRIGHTNESS_WEIGHT * abs(brightness - column_brightness)
        + _COLOUR_WEIGHT * colour
        + _CONTRAST_WEIGHT * excess_contrast
    )


def _match(detail: Floats, crowd_patches: Floats, members: Mask) -> Floats:
    """For each cell, the mean correlation of its patch with the most alike of the crowd's patches there."""
    correlations = _patches(detail, reach=_SHIFT) @ crowd_patches.transpose(0, 2, 1)
    at_best_shift = correlations.max(axis=1)[:, members]
    return np.asarray(np.sort(at_best_shift, axis=1)[:, -_LOOK_ALIKES:].mean(axis=1).reshape(_CELLS))


def _patches(detail: Floats, reach: int) -> Floats:
    """(cells, shifts, pixels): the patch around each cell, faded at its rim and scaled to about length 1."""
    margin = (_PATCH - _CELL) // 2 + reach
    windows = sliding_window_view(np.pad(detail, margin), (_PATCH, _PATCH))
    shifts = range(2 * reach + 1)
    patches = np.stack([windows[y::_CELL, x::_CELL] for y in shifts for x in shifts], axis=2)
    fade = np.sqrt(np.hanning(_PATCH + 2)[1:-1]).astype(np.float32)
    fade = np.outer(fade, fade).ravel()
    patches = patches.reshape(-1, len(shifts) ** 2, _PATCH**2) * fade
    energy = np.einsum("csp,csp->cs", patches, patches) + _FAINTEST**2 * (fade @ fade)
    return np.asarray(patches / np.sqrt(energy)[..., None], np.float32)


def _extent(view: Floats, seen: Mask, strangeness: Floats, hidden: list[Feature]) -> Mask:
    """The pixels around the hidden features that are strange, or look more like the cover than like skin."""
    strangeness = np.asarray(cv2.resize(strangeness, VIEW_SIZE[::-1]))
    boxes = np.any([_box(feature, 1) for feature in hidden], axis=0) & seen
    level = np.median(strangeness[boxes])
    core = boxes & (strangeness >= level)
    skin = seen & (strangeness <= np.quantile(strangeness[seen], 0.25))

    tones = _tones(view)
    roughness = np.log(_blurred(abs(_detail(tones[..., 0])), 1.5) + _FAINTEST)
    looks = np.dstack([tones, roughness])
    like_cover = np.tanh((_log_likelihood(looks, core) - _log_likelihood(looks, skin)) / 2)
    # Strangeness is blurred by its patches, so it has the smaller vote, and decides where looks do not.
    strange = (2 * strangeness / level - 1.3).clip(-0.6, 0.6)
    covered = (_blurred(like_cover + strange, 1) > 0) & seen | core
    covered = cv2.morphologyEx(covered.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) | core
    _, parts = cv2.connectedComponents(covered, connectivity=4)
    return np.isin(parts, parts[core])


def _log_likelihood(looks: Floats, examples: Mask) -> Floats:
    """Of each pixel's looks, by the examples'. Its tails are heavy, so that no one channel has a veto."""
    mean = looks[examples].mean(axis=0)
    spread = np.hypot(looks[examples].std(axis=0), 0.05)  # A grey photo's colours have no spread at all.
    return np.asarray(-(np.log1p(np.square((looks - mean) / spread)) + np.log(spread)).sum(axis=2))


def _tones(view: Floats) -> Floats:
    """(h, w, 3): the logarithms of the brightness, of red over green, and of red over blue."""
    red, green, blue = np.moveaxis(_logarithm(view), 2, 0)
    grey = np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.float32)
    return np.dstack([_logarithm(grey), red - green, red - blue])


def _logarithm(levels: Floats) -> Floats:
    """In logarithms a dark face has the contrast of a light one. The floor keeps noise in black small."""
    floor = 0.1 * float(np.quantile(levels, 0.9)) + 0.01
    return np.asarray(np.log(levels + floor))


def _detail(brightness: Floats) -> Floats:
    """Lids, nostrils and lips, without the grain of the photo or the shading of the face."""
    return _blurred(brightness, 0.6) - _blurred(brightness, 2)


def _contrast(detail: Floats) -> Floats:
    return np.asarray(np.sqrt(_by_cell(_blurred(np.square(detail), _PATCH / 5))) + _FAINTEST / 3)


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = values.argsort(axis=None)
    totals = weights.ravel()[order].cumsum()
    return float(values.ravel()[order[np.searchsorted(totals, totals[-1] / 2)]])


def _blurred(plane: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE))


def _by_cell(planes: Floats) -> Floats:
    return np.asarray(cv2.resize(planes, _CELLS[::-1], interpolation=cv2.INTER_AREA))


def _places(step: int) -> tuple[Floats, Floats]:
    """Across and down from between the eyes, in eye distances, for squares of this many pixels a side."""
    left, right = eyes_of(view_points(VIEW_SIZE, 0))
    middle, unit = (left + right) / 2, right[0] - left[0]
    y, x = np.mgrid[: VIEW_SIZE[0] : step, : VIEW_SIZE[1] : step] + (step - 1) / 2
    return (x - middle[0]) / unit, (y - middle[1]) / unit


def _box(feature: Feature, step: int) -> Mask:
    across, down = _places(step)
    (left, right), (top, bottom) = feature.across, feature.down
    return np.asarray((left < across) & (across < right) & (top < down) & (down < bottom))

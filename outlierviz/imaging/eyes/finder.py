"""Search an image for faces, cheapest views first, and keep those that a face mesh confirms."""

import math
from dataclasses import dataclass, replace

import numpy as np

from outlierviz.core.types import Eyes, Floats
from outlierviz.imaging.eyes.face_detectors import Proposal, closer_look, far_faces, near_faces
from outlierviz.imaging.eyes.landmarks import Mesh, find_pupils, fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid, Square
from outlierviz.imaging.opencv_threads import serial_opencv

_TURNS = -math.pi / 2, math.pi / 2, math.pi
_LEAST_SIDE = 16  # pixels, of an image or a face
_SMALL_FACE = 1 / 8  # of the long side: with no face larger, the search goes on in tiles
# Evidence is the mesh's logit, moved by the detector's score. Clear faces have 20 to 30, clutter under 0.
_LEAST_EVIDENCE, _SURE_EVIDENCE = 1.0, 4.0
_CLEAR_EVIDENCE = 12.0  # A face on its head, taken for an upright one, stays below this.


@dataclass(frozen=True)
class DetectedFace:
    """A face that `find_faces` found.

    Attributes
    ----------
    eyes : ((float, float), (float, float))
        The (x, y) of each pupil. The first is the one on the left when the face is seen upright.
    confidence : float
        From 0 to 1. It orders guesses for checking, and is not a probability.
    box : (float, float, float, float)
        The left, top, width and height of the face.
    """

    eyes: Eyes
    confidence: float
    box: tuple[float, float, float, float]


@dataclass(frozen=True)
class _Face:
    """A confirmed face whose pupils are yet to be found."""

    mesh: Mesh
    square: Square
    evidence: float


@serial_opencv
def find_faces(image: Floats) -> list[DetectedFace]:
    """Find the faces in an image, and their pupils.

    Parameters
    ----------
    image : (h, w) float32 array
        Grey levels in [0, 1].

    Returns
    -------
    list of DetectedFace
        The largest face comes first. The list is empty if there is none.
    """
    if min(image.shape) < _LEAST_SIDE:
        return []
    pyramid = Pyramid(image)
    whole = Square((np.array(image.shape[::-1]) - 1) / 2, max(image.shape))
    # A margin, because the detectors expect some room around a face that fills the frame.
    roomy = replace(whole, side=1.2 * whole.side)
    faces = _confirm(pyramid, near_faces(pyramid, roomy) + far_faces(pyramid, whole), [])
    if not any(face.square.side > _SMALL_FACE * whole.side for face in _sure(faces)):
        faces = _confirm(pyramid, _in_tiles(pyramid, whole, 0.55), faces)
    if not _sure(faces):
        faces = _confirm(pyramid, _last_resorts(image, pyramid, whole), faces)
    if not any(face.evidence >= _CLEAR_EVIDENCE for face in faces):
        faces = _with_turned(pyramid, whole, faces)
    if not any(face.square.side > _SMALL_FACE / 3 * whole.side for face in faces):
        faces = _confirm(pyramid, _in_tiles(pyramid, whole, 0.3), faces)

    # A doubtful face is never put ahead of a sure one.
    limit = max((face.square.side for face in _sure(faces)), default=math.inf)
    faces = sorted((face for face in faces if face.square.side <= limit), key=lambda face: -face.square.side)
    return [_describe(pyramid, face) for face in faces]


def _sure(faces: list[_Face]) -> list[_Face]:
    return [face for face in faces if face.evidence >= _SURE_EVIDENCE]


def _in_tiles(pyramid: Pyramid, whole: Square, share: float, angle: float = 0.0) -> list[Proposal]:
    """Proposals from overlapping squares, each a share of the long side, unless they hold no new detail."""
    side = share * whole.side
    if side < 140:
        return []
    spans = np.maximum(np.array([pyramid.width, pyramid.height]) - side, 0)
    xs, ys = (np.linspace(-span / 2, span / 2, 1 + math.ceil(span / (0.85 * side))) for span in spans)
    tiles = [Square(whole.centre + np.array([x, y]), side, angle) for y in ys for x in xs]
    return [proposal for tile in tiles for proposal in far_faces(pyramid, tile)]


def _last_resorts(image: Floats, pyramid: Pyramid, whole: Square) -> list[Proposal]:
    """Proposals for faces that overflow the frame, lean far over, or lie in shadow."""
    views = [
        replace(whole, side=1.8 * whole.side),
        *(replace(whole, angle=turn) for turn in (-0.8, 0.8, math.pi)),
    ]
    proposals = [proposal for view in views for proposal in near_faces(pyramid, view)]
    lifted = Pyramid(np.sqrt(np.maximum(image, 0)))
    return proposals + near_faces(lifted, whole) + far_faces(lifted, whole)


def _with_turned(pyramid: Pyramid, whole: Square, known: list[_Face]) -> list[_Face]:
    """The known faces and any clear ones that lie on their side or head, which replace weak readings."""
    proposals = [Proposal(replace(face.square, angle=face.square.angle + math.pi), 1.0) for face in known]
    for angle in () if any(face.square.side > whole.side / 2 for face in known) else _TURNS:
        proposals += far_faces(pyramid, replace(whole, angle=angle))
    if not known:
        proposals += _in_tiles(pyramid, whole, 0.55, math.pi)
    for face in _confirm(pyramid, proposals, []):
        rivals = [other for other in known if face.square.meets(other.square)]
        if face.evidence > max([_CLEAR_EVIDENCE, *(other.evidence + _SURE_EVIDENCE for other in rivals)]):
            known = [other for other in known if not face.square.meets(other.square)] + [face]
    return known


def _confirm(pyramid: Pyramid, proposals: list[Proposal], known: list[_Face]) -> list[_Face]:
    """The known faces and those of the proposals that prove to be faces, each face once."""
    faces = list(known)
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        if proposal.view.side < _LEAST_SIDE or any(proposal.view.meets(f.square) for f in _sure(faces)):
            continue
        proposal = closer_look(pyramid, proposal)
        prior = 25 * (proposal.score - 0.65)
        mesh = fit_mesh(pyramid, proposal.view)
        if mesh.presence + prior < -4:
            continue
        mesh = fit_mesh(pyramid, mesh.square())
        face = _Face(mesh, mesh.square(), mesh.presence + prior)
        rivals = [other.evidence for other in faces if face.square.meets(other.square)]
        if face.evidence > max(rivals, default=_LEAST_EVIDENCE):
            faces = [other for other in faces if not face.square.meets(other.square)] + [face]
    return faces


def _describe(pyramid: Pyramid, face: _Face) -> DetectedFace:
    pupils, doubt = find_pupils(pyramid, face.mesh)
    confidence = (1 - math.exp(-face.evidence / 6)) / (1 + (doubt / 0.09) ** 2)
    last = np.array([pyramid.width, pyramid.height]) - 1
    # An eye outside the frame is a guess, and so is which way up an unclear face lies.
    turned = abs(face.square.angle) > math.radians(70) and face.evidence < _CLEAR_EVIDENCE
    if (pupils < 0).any() or (pupils > last).any() or turned:
        confidence /= 4
    low, high = np.percentile(face.mesh.points, [0, 100], axis=0).clip(0, last)
    x, y, width, height = np.concatenate([low, high - low]).tolist()
    left, right = ((x, y) for x, y in pupils.tolist())
    return DetectedFace((left, right), confidence, (x, y, width, height))

"""What the comparison methods share."""

import numpy as np

from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.samples import Gallery


def unit(vectors: Floats) -> Floats:
    """The vectors along the last axis at length 1. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def owners(gallery: Gallery) -> Integers:
    """A number for each face's person, from 0."""
    return np.unique([face.person for face in gallery.faces], return_inverse=True)[1]

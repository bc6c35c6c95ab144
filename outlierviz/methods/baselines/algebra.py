"""The linear algebra that the comparison methods share."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which the controller must find)
from threadpoolctl import ThreadpoolController

from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.sample import Gallery

_controller, _limit, _lock = ThreadpoolController(), ExitStack(), threading.Lock()
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread: its own threads fight ours, and their number changes its rounding.

    The limit is the whole process's, so it is lifted when the last of several threads leaves.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def unit(vectors: Floats) -> Floats:
    """The vectors along the last axis at length 1. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def owners(gallery: Gallery) -> Integers:
    """A number for each face's person, from 0."""
    return np.unique([face.person for face in gallery.faces], return_inverse=True)[1]

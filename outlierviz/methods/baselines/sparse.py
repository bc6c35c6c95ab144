"""Sparse representation with an occlusion term (Wright, Yang, Ganesh, Sastry and Ma, 2009)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array

from outlierviz.core.threads import raise_if_cancelled, thread_map
from outlierviz.core.types import Floats, Integers
from outlierviz.imaging.geometry import shrink, shrunk_size
from outlierviz.imaging.samples import Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.baselines.common import owners, unit
from outlierviz.methods.blas import serial_blas
from outlierviz.methods.pem.person import prepare

K = 1024
"""About how many pixels are kept. A fit solves K equations, so its time grows with the cube of this."""
ROUNDS = 40
CUT = 0.01
"""ADMM's shrinkage per round. It sets the pace, and not the solution."""


def _vector(crop: Floats, pixels: str) -> Floats:
    image = prepare(crop, pixels)
    return unit(shrink(image, shrunk_size((image.shape[0], image.shape[1]), K)).ravel())


@dataclass(frozen=True, eq=False)
class SparseModel(Model):
    pixels: str
    atoms: Floats
    """Aᵀ, (n, K): the gallery images at length 1."""
    inverse: Floats
    """Aᵀ(I + AAᵀ)⁻¹, (n, K)."""
    people: Integers

    def represent(self, test: Floats) -> tuple[Floats, Floats]:
        """The x and e with the least ‖x‖₁ + ‖e‖₁ for which A·x + e is the test image, by ADMM."""
        count = len(self.atoms)
        exact, dual = np.zeros((2, count + len(test)), np.float32)
        x, e = exact[:count], exact[count:]
        for _ in range(ROUNDS):
            raise_if_cancelled()
            total = exact + dual
            dual = total.clip(-CUT, CUT)
            exact[:] = total - 2 * dual
            x += self.inverse @ (test - e - x @ self.atoms)
            e[:] = test - x @ self.atoms
        return x, e

    def scores(self, sample: Sample) -> Floats:
        test = _vector(sample.crop, self.pixels)
        with serial_blas:
            x, e = self.represent(test)
        shares = csr_array((x, (self.people, np.arange(len(x)))))
        return np.asarray(np.linalg.norm(test - e - shares @ self.atoms, axis=1)[self.people], float)


def fit(pixels: str, gallery: Gallery) -> SparseModel:
    atoms = np.array(thread_map(lambda face: _vector(face.crop, pixels), gallery.faces, label="Fitting src"))
    with serial_blas:
        wide = atoms.astype(float)
        inverse = solve(np.eye(atoms.shape[1]) + wide.T @ wide, wide.T, assume_a="pos").T
    return SparseModel(pixels, atoms, np.ascontiguousarray(inverse, np.float32), owners(gallery))

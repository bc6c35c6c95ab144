"""A network fitted to a gallery: the embeddings of its faces, each computed only once."""

import hashlib
from dataclasses import dataclass

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.core.user_cache_folder import EMBEDDINGS, keep_named, mark_used, recall_named
from outlierviz.imaging.samples import Face, Gallery, Sample
from outlierviz.methods.base import Model
from outlierviz.methods.network.conventions import Convention
from outlierviz.methods.network.files import ModelFile
from outlierviz.methods.network.runtime import Embedder, distances, embedder


@dataclass(frozen=True, eq=False)
class _Pass:
    """One crop through one network. It is known by its very pixels, so a stale embedding is never found."""

    network: Embedder
    convention: Convention
    crop: Floats
    key: str
    on_disk: bool
    """Whether its embedding may be kept on disk."""


@cached(results=10_000, megabytes=32)  # Other galleries and pairs share a face.
def _embedding(wanted: _Pass) -> Floats:
    if wanted.on_disk and len(kept := recall_named(EMBEDDINGS, wanted.key)) == 4 * wanted.network.length:
        mark_used(EMBEDDINGS, wanted.key)
        return np.frombuffer(kept, np.float32)
    vector = wanted.network(wanted.crop, wanted.convention)
    if wanted.on_disk:
        keep_named(EMBEDDINGS, wanted.key, vector.tobytes())
    return vector


class NetworkModel(Model):
    def __init__(self, file: ModelFile, convention: Convention, gallery: Gallery, notes: tuple[str, ...]):
        self._network, self._convention, self._notes = embedder(file), convention, notes
        self._recipe = repr((file.sha256, convention.levels, convention.channels, self._network.runtime))

        def of_face(face: Face) -> Floats:
            # Nothing is left behind of a camera's face, or on a cluster.
            return self._embedded(face.crop, on_disk=face.from_file and not file.carried)

        self.vectors = np.array(thread_map(of_face, gallery.faces, label="Embedding the gallery"))

    def _embedded(self, crop: Floats, *, on_disk: bool) -> Floats:
        (digest := hashlib.sha256(self._recipe.encode())).update(np.ascontiguousarray(crop).data)
        return _embedding(_Pass(self._network, self._convention, crop, digest.hexdigest(), on_disk))

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    def scores(self, sample: Sample) -> Floats:
        return distances(self.vectors, self._embedded(sample.crop, on_disk=False), self._convention.distance)

"""A method from any function that turns a face into a vector. Importing this loads no numerical library."""

import hashlib
from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.methods.base import Method, Model
from outlierviz.methods.network.conventions import DISTANCES, FRAMINGS

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Gallery, Sample


@dataclass(frozen=True)
class EmbeddingMethod(Method):
    """A method that compares the vectors which `embed` gives. A subclass needs only that and a `name`.

    Attributes
    ----------
    input : Input
        By default, RGB of 112×112, with five landmarks where ArcFace has them.
    distance : {"cosine", "euclidean"}
        How two vectors are compared.

    Examples
    --------
    >>> class Thumbnail(EmbeddingMethod):
    ...     name = "thumbnail"
    ...
    ...     def embed(self, crop):
    ...         return crop[::8, ::8] - crop.mean()
    """

    score_is = "the distance between the embeddings"
    input = FRAMINGS["arcface"].input((112, 112))
    aligned_by = "five landmarks"
    distance: ClassVar[str] = "cosine"

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "input" in vars(cls) and "aligned_by" not in vars(cls):
            cls.aligned_by = ""

    @abstractmethod
    def embed(self, crop: Floats) -> Any:
        """Turn one face into numbers. Several threads call this at once.

        Parameters
        ----------
        crop : ndarray of shape (H, W, 3) or (H, W)
            A copy of the aligned face, as float32 in [0, 1].

        Returns
        -------
        array_like
            It is flattened, and must have the same length for every face.
        """

    def fit(self, gallery: "Gallery") -> Model:
        if self.distance not in DISTANCES:
            raise UserError(f"The distance of {self.name} must be {' or '.join(DISTANCES)}.")
        return _EmbeddingModel(self, gallery)


@dataclass(frozen=True, eq=False)
class _Crop:
    pixels: Floats
    key: Hashable


@cached(results=10_000, megabytes=32)  # Other galleries and pairs share a face.
def _embedding(method: EmbeddingMethod, crop: _Crop) -> Floats:
    import numpy as np

    vector = np.array(method.embed(crop.pixels.copy()), np.float32).ravel()
    if not (vector.size and np.isfinite(vector).all()):
        raise ValueError("`embed` must return numbers, with no NaN or infinity among them")
    return vector


class _EmbeddingModel(Model):
    def __init__(self, method: EmbeddingMethod, gallery: "Gallery") -> None:
        import numpy as np

        self._method = method
        crops = [face.crop for face in gallery.faces]
        self._vectors = np.stack(thread_map(self._embedded, crops, label="Embedding the gallery"))

    def _embedded(self, crop: Floats) -> Floats:
        return _embedding(self._method, _Crop(crop, hashlib.sha256(crop.tobytes()).digest()))

    def scores(self, sample: "Sample") -> Floats:
        from outlierviz.methods.network.runtime import distances

        return distances(self._vectors, self._embedded(sample.crop), self._method.distance)

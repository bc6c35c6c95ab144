"""Running an ONNX file through onnxruntime, on the calling thread."""

import os
import re
import threading
from functools import lru_cache
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats
from outlierviz.imaging.geometry import MAX_SIDE
from outlierviz.methods.network.conventions import LEVELS, Convention
from outlierviz.methods.network.files import ModelFile

USUAL_SIDE = 112
"""For a network that takes any size."""

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_GREY = np.array([0.299, 0.587, 0.114], np.float32)
_loading = threading.Lock()


class NotFinite(UserError):
    """The network's answer holds NaN or infinity."""


def _cause(error: Exception) -> str:
    """onnxruntime's own words, without its codes and the places in its source."""
    words = " ".join(str(error).split()).split(" : ")[-1]
    return re.sub(r"\S*\.(cc|h):\d+ (.*?\) )?", "", words).rstrip(".")[:200]


def _shape_text(shape: Any) -> str:
    return "×".join(str(side) if isinstance(side, int) else "N" for side in shape) or "a single number"


def _onnxruntime() -> Any:
    # onnxruntime reports on its use to its maker, unless it finds this as it starts.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        raise UserError("A network needs the networks extra: pip install 'outlierviz[networks]'.") from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(file: ModelFile) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    # Our own threads each take a face. More of onnxruntime's would fight them, and change the rounding.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    (_, graph), *weights = file.contents()
    for name, content in weights:
        options.add_external_initializers_from_files_in_memory([name], [content], [len(content)])
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower class.
        raise UserError(
            f"{file.name} is not an ONNX model that can be run ({_cause(error)}): choose another file.",
            setting="model",
        ) from error


class Embedder:
    """A loaded network, which takes one image and gives one vector. Any thread may call it."""

    def __init__(self, file: ModelFile) -> None:
        self.name, self._session = file.name, _session(file)
        inputs = self._session.get_inputs()
        shape = [
            side if isinstance(side, int) and side > 0 else None for each in inputs for side in each.shape
        ]
        if len(inputs) != 1 or len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
            shapes = " and ".join(_shape_text(each.shape) for each in inputs) or "nothing"
            raise self._unsuited(f"it takes {shapes}, and not one image of N×3×H×W or N×H×W×3")
        if inputs[0].type not in _TYPES:
            raise self._unsuited(f"it takes a {inputs[0].type}, and not floats or bytes")
        self._input, self._type, self._batch = inputs[0].name, _TYPES[inputs[0].type], shape[0] or 1
        self._planar = shape[1] in (1, 3)
        self.grey = shape[1 if self._planar else 3] == 1
        height, width = (side or USUAL_SIDE for side in (shape[2:] if self._planar else shape[1:3]))
        if min(height, width) < 8 or max(height, width) > MAX_SIDE or self._batch > 256:
            raise self._unsuited(f"it takes {_shape_text(shape)}, and a side must be from 8 to {MAX_SIDE}")
        self.size = height, width
        self._output, self.length = self._vector_output()
        self.runtime: str = _onnxruntime().__version__
        """The version of onnxruntime, on which the last digits of an embedding depend."""

    def _unsuited(self, why: str) -> UserError:
        return UserError(f"{self.name} has the wrong shape for a face network: {why}.", setting="model")

    def _vector_output(self) -> tuple[str, int]:
        """The name and the length of the first output that is one vector for each image."""
        answers = self._run(None, np.zeros((*self.size, 1 if self.grey else 3)))
        for output, answer in zip(self._session.get_outputs(), answers, strict=True):
            if isinstance(answer, np.ndarray) and answer.dtype.kind in "fiu":
                sides = [side for side in answer.shape[self._batch > 1 :] if side != 1]
                if len(sides) == 1 and answer.size == self._batch * sides[0] > 0:
                    return str(output.name), sides[0]
        shapes = " and ".join(_shape_text(getattr(answer, "shape", (None,))) for answer in answers[:3])
        raise self._unsuited(f"it gives {shapes}, and not one vector for each face")

    def _run(self, outputs: list[str] | None, image: Floats) -> list[Any]:
        tensor = (image.transpose(2, 0, 1) if self._planar else image)[None].repeat(self._batch, axis=0)
        tensor = np.rint(tensor).clip(0, 255) if self._type is np.uint8 else tensor
        try:
            return list(self._session.run(outputs, {self._input: np.ascontiguousarray(tensor, self._type)}))
        except Exception as error:
            raise UserError(
                f"{self.name} fails on a face of {_shape_text(self.size)} pixels ({_cause(error)}).",
                setting="model",
            ) from error

    def __call__(self, crop: Floats, convention: Convention) -> Floats:
        """The float32 embedding of an (H, W, 3) RGB crop in [0, 1]."""
        offset, unit = np.array(LEVELS[convention.levels], np.float32)
        image = (crop - offset) / unit
        if self.grey:
            image = (image * _GREY).sum(axis=2, keepdims=True)
        (answer,) = self._run([self._output], image[..., ::-1] if convention.channels == "bgr" else image)
        if not np.isfinite(vector := answer.reshape(self._batch, -1)[0]).all():
            raise NotFinite(
                f"{self.name} returns NaN or infinity for a face: export it again, or choose another file.",
                setting="model",
            )
        return np.asarray(vector, np.float32)


_loaded = lru_cache(maxsize=2)(Embedder)


def embedder(file: ModelFile) -> Embedder:
    """The network in a file, which is loaded only once."""
    with _loading:
        return _loaded(file)


def distances(known: Floats, vector: Floats, distance: str) -> Floats:
    """From each row of (n, d) embeddings to another. No BLAS takes part, so no thread changes the result."""
    if distance == "euclidean":
        apart = known - vector
        return np.asarray(np.sqrt(np.einsum("nd,nd->n", apart, apart, dtype=float)))
    squares = np.einsum("nd,nd->n", known, known, dtype=float) * np.square(vector, dtype=float).sum()
    cosines = np.einsum("nd,d->n", known, vector, dtype=float) / np.maximum(np.sqrt(squares), 1e-300)
    return np.asarray(1 - cosines.clip(-1, 1))

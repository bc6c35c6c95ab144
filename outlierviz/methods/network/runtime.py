"""Running an ONNX file through onnxruntime, on the calling thread."""

import os
import re
import threading
from functools import lru_cache
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats, Size
from outlierviz.methods.network.conventions import (
    AUTO,
    LEVELS,
    SIDE_LIMITS,
    USUAL_SIDES,
    Convention,
    stated_levels,
)
from outlierviz.methods.network.files import NEEDS_EXTRA, Contents, ModelFile, checksum

_TYPES: dict[str, Any] = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int8)": np.int8,
    "tensor(int32)": np.int32,
}
_EMBEDDING = re.compile(r"emb|feat(ure)?s?$|descriptor", re.IGNORECASE)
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
        raise UserError(NEEDS_EXTRA) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(name: str, contents: Contents) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    # Our own threads each take a face. More of onnxruntime's would fight them, and change the rounding.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    (_, graph), *weights = contents
    if weights:
        names, buffers = map(list, zip(*weights, strict=True))
        options.add_external_initializers_from_files_in_memory(names, buffers, list(map(len, buffers)))
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower class.
        raise UserError(
            f"{name} is not an ONNX model that can be run ({_cause(error)}): choose another file.",
            setting="model",
        ) from error


def _offset_and_unit(convention: Convention) -> Floats:
    """What is taken from red, green and blue in [0, 1], and what they are then divided by."""
    if convention.levels in LEVELS:
        return np.array(LEVELS[convention.levels], np.float32)
    levels = np.array(stated_levels(convention.levels), np.float32) / 255
    return levels[:, ::-1] if convention.channels == "bgr" else levels


def _fixed_sides(port: Any) -> list[int | None]:
    """The shape of an input, with None for each side that is left open."""
    return [side if isinstance(side, int) and side > 0 else None for side in port.shape]


class Embedder:
    """A loaded network, which takes one image and gives one vector. Any thread may call it."""

    def __init__(self, file: ModelFile, side: str) -> None:
        contents = file.contents()
        self.name, self._session = file.name, _session(file.name, contents)
        self.identity: tuple[str, str] = checksum(contents), _onnxruntime().__version__
        """What its embeddings depend on: all of its weights and, in the last digits, onnxruntime."""
        inputs = self._session.get_inputs()
        # A boolean input says whether the network is being trained, as FaceNet's phase_train does.
        self._switches = {
            port.name: np.zeros([length or 1 for length in _fixed_sides(port)], bool)
            for port in inputs
            if port.type == "tensor(bool)"
        }
        images = [port for port in inputs if port.name not in self._switches]
        shape = _fixed_sides(images[0]) if len(images) == 1 else []
        if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
            shapes = " and ".join(_shape_text(port.shape) for port in inputs) or "nothing"
            raise self._unsuited(f"it takes {shapes}, and not one image of N×3×H×W or N×H×W×3")
        if images[0].type not in _TYPES:
            raise self._unsuited(f"it takes a {images[0].type}, and not floats or bytes")
        self._input, self.type, self._batch = images[0].name, _TYPES[images[0].type], shape[0] or 1
        self._planar = shape[1] in (1, 3)
        self.grey = shape[1 if self._planar else 3] == 1
        height, width = shape[2:] if self._planar else shape[1:3]
        least, most = SIDE_LIMITS
        if self._batch > 256 or any(length and not least <= length <= most for length in (height, width)):
            raise self._unsuited(f"it takes {_shape_text(shape)}, and a side must be from {least} to {most}")
        self.size, answers = self._size_that_runs(height, width, side)
        self.lengths = self._vector_lengths(answers)
        """Of each output that is one vector for each image, by its name."""

    def _unsuited(self, why: str) -> UserError:
        return UserError(f"{self.name} has the wrong shape for a face network: {why}.", setting="model")

    def _size_that_runs(self, height: int | None, width: int | None, side: str) -> tuple[Size, list[Any]]:
        """The size of the image, and the network's answers to a black one."""
        sides = USUAL_SIDES if side == AUTO else (int(side),)
        failures = []
        for size in dict.fromkeys((height or length, width or length) for length in sides):
            try:
                return size, self._run(None, np.zeros((*size, 1 if self.grey else 3)))
            except UserError as error:
                failures.append(error)
        if height and width:
            raise failures[0]
        raise UserError(f"{failures[0]} State the side that it was made for.", setting="input_side")

    def _vector_lengths(self, answers: list[Any]) -> dict[str, int]:
        lengths = {}
        for output, answer in zip(self._session.get_outputs(), answers, strict=True):
            if isinstance(answer, np.ndarray) and answer.dtype.kind in "fiu":
                sides = [side for side in answer.shape[self._batch > 1 :] if side != 1]
                if len(sides) == 1 and answer.size == self._batch * sides[0] > 0:
                    lengths[str(output.name)] = sides[0]
        if not lengths:
            shapes = " and ".join(_shape_text(getattr(answer, "shape", (None,))) for answer in answers[:3])
            raise self._unsuited(f"it gives {shapes}, and not one vector for each face")
        return lengths

    def outputs(self, stated: str) -> list[str]:
        """Those that may be the embedding: the stated one, those that are named as one, or else all."""
        if stated == AUTO:
            return list(filter(_EMBEDDING.search, self.lengths)) or list(self.lengths)
        if stated not in self.lengths:
            raise UserError(
                f"{self.name} gives no vector called {stated}: choose {' or '.join(self.lengths)}.",
                setting="output_name",
            )
        return [stated]

    def _run(self, outputs: list[str] | None, image: Floats) -> list[Any]:
        tensor = (image.transpose(2, 0, 1) if self._planar else image)[None].repeat(self._batch, axis=0)
        if issubclass(self.type, np.integer):
            limits = np.iinfo(self.type)
            tensor = np.rint(tensor).clip(limits.min, limits.max)
        feed = {self._input: np.ascontiguousarray(tensor, self.type), **self._switches}
        try:
            return list(self._session.run(outputs, feed))
        except Exception as error:
            raise UserError(
                f"{self.name} fails on a face of {_shape_text(image.shape[:2])} pixels ({_cause(error)}).",
                setting="model",
            ) from error

    def __call__(self, crop: Floats, convention: Convention) -> Floats:
        """The float32 embedding of an (H, W, 3) RGB crop in [0, 1]."""
        offset, unit = _offset_and_unit(convention)
        image = (crop - offset) / unit
        if self.grey:
            image = (image * _GREY).sum(axis=2, keepdims=True)
        if convention.channels == "bgr":
            image = image[..., ::-1]
        (answer,) = self._run(self.outputs(convention.output_name)[:1], image)
        if not np.isfinite(vector := answer.reshape(self._batch, -1)[0]).all():
            raise NotFinite(
                f"{self.name} returns NaN or infinity for a face: export it again, or choose another file.",
                setting="model",
            )
        return np.asarray(vector, np.float32)


_loaded = lru_cache(maxsize=2)(Embedder)


def embedder(file: ModelFile, side: str = AUTO) -> Embedder:
    """The network in a file, which is loaded only once."""
    with _loading:
        return _loaded(file, side)


def distances(known: Floats, vector: Floats, distance: str) -> Floats:
    """From each row of (n, d) embeddings to another. No BLAS takes part, so no thread changes the result."""
    if distance == "euclidean":
        apart = known - vector
        return np.asarray(np.sqrt(np.einsum("nd,nd->n", apart, apart, dtype=float)))
    squares = np.einsum("nd,nd->n", known, known, dtype=float) * np.square(vector, dtype=float).sum()
    cosines = np.einsum("nd,d->n", known, vector, dtype=float) / np.maximum(np.sqrt(squares), 1e-300)
    return np.asarray(1 - cosines.clip(-1, 1))

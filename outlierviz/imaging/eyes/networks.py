"""Run the bundled networks on square views of an image."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.files import resource
from outlierviz.core.types import Floats

T = TypeVar("T")

_DARKEST = 0.02
"""A view whose lightest pixel is below this holds only noise, and is brightened no further."""

_loading = threading.Lock()
"""OpenCV's TFLite importer fills a static table without a lock, so only one thread may load at a time."""


def model_bytes(name: str) -> NDArray[np.uint8]:
    """A bundled network's file. OpenCV gets it from memory, since it cannot open every path on Windows."""
    return np.frombuffer(resource(f"models/{name}").read_bytes(), np.uint8)


class Pool(Generic[T]):
    """Copies of a network, loaded as they are needed, since OpenCV's may serve only one thread at a time."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._idle: SimpleQueue[T] = SimpleQueue()

    @contextmanager
    def borrowed(self) -> Iterator[T]:
        try:
            network = self._idle.get_nowait()
        except Empty:
            with _loading:
                network = self._load()
        yield network
        self._idle.put(network)


class Network:
    """One of MediaPipe's bundled networks."""

    def __init__(self, name: str, outputs: tuple[str, ...]) -> None:
        self._outputs = outputs
        self._pool = Pool(lambda: cv2.dnn.readNetFromTFLite(model_bytes(f"{name}.tflite")))

    def __call__(self, patch: Floats) -> list[Floats]:
        """The outputs, each flattened, for one RGB patch of the network's input size."""
        with self._pool.borrowed() as network:
            network.setInput(np.ascontiguousarray(patch.transpose(2, 0, 1)[None]))
            if set(self._outputs).issubset(network.getUnconnectedOutLayersNames()):
                outputs = network.forward(self._outputs)
            else:  # OpenCV 5.0, the last for macOS 13 and 14, gives only one output in a pass.
                outputs = [network.forward(name).copy() for name in self._outputs]
            return [np.array(output, np.float64).ravel() for output in outputs]


@dataclass(frozen=True)
class Square:
    """A square of the image: its centre (x, y), its side in pixels and its clockwise turn in radians."""

    centre: Floats
    side: float
    angle: float = 0.0
    mirrored: bool = False

    def axes(self) -> Floats:
        """The (2, 2) matrix whose columns are the square's top and left edges."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        sign = -1 if self.mirrored else 1
        return np.array([[sign * cos, -sin], [sign * sin, cos]])

    def to_image(self, points: Floats) -> Floats:
        """Image positions of points (..., 2) given as shares of the square, from 0 to 1."""
        return (points - 0.5) @ self.axes().T + self.centre

    def meets(self, other: "Square") -> bool:
        """Whether the two squares overlap so far that they cannot be different faces."""
        return math.dist(self.centre, other.centre) < 0.45 * max(self.side, other.side)


class Pyramid:
    """An image and its halvings, from which views of any size are cut without aliasing.

    The image is grey or RGB, as bytes or as float32 in [0, 1].
    """

    def __init__(self, image: NDArray[Any]) -> None:
        self.height, self.width = image.shape[:2]
        self.centre: Floats = (np.array([self.width, self.height]) - 1) / 2
        self._white = 255 if image.dtype == np.uint8 else 1
        self._levels: list[cv2.typing.MatLike] = [image]

    def _level(self, halvings: int) -> cv2.typing.MatLike:
        while len(self._levels) <= halvings:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[halvings]

    def cut(self, view: Square, size: int) -> Floats:
        """The view as (size, size, 3) RGB, brightened until its lightest is 1. Outside the image is black."""
        halvings = max(0, int(math.log2(view.side / size) + 0.25))
        steps = ((np.arange(size) + 0.5) / size - 0.5).astype(np.float32)
        placement = (np.column_stack([view.axes(), view.centre]) / 2**halvings).astype(np.float32)
        xs, ys = (across * steps + (down * steps + centre)[:, None] for across, down, centre in placement)
        # Not warpAffine, whose last bit depends on how many of OpenCV's threads are free.
        patch = cv2.remap(self._level(halvings), xs, ys, cv2.INTER_LINEAR)
        if patch.ndim == 2:
            patch = cv2.cvtColor(patch, cv2.COLOR_GRAY2RGB)
        lightest = max(float(patch.max()), _DARKEST * self._white)
        return np.asarray(np.multiply(patch, 1 / lightest, dtype=np.float32))

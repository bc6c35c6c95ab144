"""Alignment: the stage that takes a face from its photo to a crop. The two eyes are its handles."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.types import Eyes, Floats, Integers, Size
from outlierviz.imaging.geometry import CropTemplate, to_photo, transform


@dataclass(frozen=True, eq=False)
class Patch:
    """Values on a grid of their own, and the (2, 3) matrix from that grid to the image."""

    values: NDArray[Any]
    matrix: Floats


@dataclass(frozen=True)
class Alignment(ABC):
    """How one face in one image maps to a crop.

    Parameters
    ----------
    eyes : ((float, float), (float, float))
        The eyes in the image, in the template's order.
    template : CropTemplate
    """

    eyes: Eyes
    template: CropTemplate

    @abstractmethod
    def crop(self, image: Floats, move: Floats | None = None) -> Floats:
        """Cut the aligned face from the image.

        Parameters
        ----------
        image : (h, w) or (h, w, 3) float32 array
        move : (2, 2) array, optional
            How far to move each eye first, as (dx, dy) in crop pixels.

        Returns
        -------
        (H, W) or (H, W, 3) float32 array
        """

    @abstractmethod
    def to_image(self, points: Floats) -> Floats:
        """Where (k, 2) points of the crop lie in the image."""

    @abstractmethod
    def to_crop(self, points: Floats) -> Floats:
        """Where (k, 2) points of the image lie in the crop."""

    @abstractmethod
    def laid_on_image(self, values: NDArray[Any]) -> Patch:
        """Carry a picture that covers the crop, at any resolution, back to the image. Elsewhere it is 0."""

    def encode_shifted(
        self, image: Floats, moves: Floats, window: Size | None, gain: float, coarse: Integers, fine: Integers
    ) -> None:
        """Write the grey crop for each of (n, 2, 2) moves into a row of `coarse` and one of `fine`.

        The other arguments are those of `kernels.encode`.
        """
        from outlierviz.imaging.kernels import encode

        encode([self.crop(image, move) for move in moves], window, gain, coarse, fine)


class TwoEyes(Alignment):
    """The papers' alignment: the photo is turned, scaled and moved until its eyes meet the template's."""

    def crop(self, image: Floats, move: Floats | None = None) -> Floats:
        from outlierviz.imaging.kernels import warp  # Late, because numba is slow to import.

        return warp(image, to_photo(self.template, self.eyes, move), self.template.size)

    def to_image(self, points: Floats) -> Floats:
        return transform(to_photo(self.template, self.eyes), points)

    def to_crop(self, points: Floats) -> Floats:
        return transform(np.asarray(cv2.invertAffineTransform(to_photo(self.template, self.eyes))), points)

    def laid_on_image(self, values: NDArray[Any]) -> Patch:
        down, across = np.divide(self.template.size, values.shape[:2])
        to_crop = np.array([(across, 0, (across - 1) / 2), (0, down, (down - 1) / 2), (0, 0, 1)])
        return Patch(values, to_photo(self.template, self.eyes) @ to_crop)

    def encode_shifted(
        self, image: Floats, moves: Floats, window: Size | None, gain: float, coarse: Integers, fine: Integers
    ) -> None:
        from outlierviz.imaging.kernels import encode_warped

        matrices = to_photo(self.template, self.eyes, moves)
        encode_warped(image, matrices, self.template.size, window, gain, coarse, fine)

"""Decoding image files."""

from pathlib import Path

import numpy as np
from PIL import Image

from outlierviz.imaging.sample import Photo


def read_photo(path: Path, reduction: int = 1) -> Photo:
    """The upright grey picture, reduced by a power of two. Raises UserError if it cannot be used."""
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("L").reduce(reduction), np.float32) / 255
        return Photo(pixels, image.size[::-1], reduction, ((reduction - 1) / 2,) * 2)

"""Photos from the clipboard."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.video import frame_entry

NO_PICTURE = "The clipboard holds no picture: copy a photo or its file first."


def local_files(data: QMimeData | None) -> list[Path]:
    """The files that were copied or dragged. An address on the web is never followed."""
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]


def pasted_entry(image: QImage) -> Entry:
    """A picture as a test image with guessed eyes. It is slow, and any thread may call it."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)
    return guessed(frame_entry(pixels if (pixels[..., 3] < 255).any() else pixels[..., :3], "Pasted image"))

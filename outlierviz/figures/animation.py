"""Writing frames as a GIF or an MP4, for slides."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Integers

FRAMES_PER_SECOND = 5
"""Slow enough to read the slider's value in each frame."""


def save_animation(frames: Sequence[Integers], path: Path) -> None:
    """Write (h, w, 3) RGB frames of one size, as the path's suffix says. A GIF repeats without end."""
    if (suffix := path.suffix.lower()) not in (".gif", ".mp4"):
        raise UserError(f"{path} is neither a GIF nor an MP4: end its name in .gif or .mp4.")
    with atomic_write(path) as file:
        if suffix == ".mp4":
            file.write(_mp4(frames))
        else:
            first, *rest = map(_paletted, frames)
            first.save(
                file, "GIF", save_all=True, append_images=rest, duration=1000 // FRAMES_PER_SECOND, loop=0
            )


def _paletted(frame: Integers) -> Image.Image:
    raise_if_cancelled()
    # A median cut spends the palette on the many greys, and so merges the few reds with the oranges.
    return Image.fromarray(frame).quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def _mp4(frames: Sequence[Integers]) -> bytes:
    height, width = (side - side % 2 for side in frames[0].shape[:2])  # The format needs even sides.
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "animation.mp4"
        writer = cv2.VideoWriter(
            str(draft), cv2.VideoWriter.fourcc(*"mp4v"), FRAMES_PER_SECOND, (width, height)
        )
        if not writer.isOpened():
            raise UserError("This copy of OpenCV cannot write MP4: export a GIF.")
        for frame in frames:
            writer.write(cv2.cvtColor(frame[:height, :width], cv2.COLOR_RGB2BGR))
        writer.release()
        return draft.read_bytes()

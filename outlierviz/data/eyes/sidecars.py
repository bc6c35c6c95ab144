"""Eyes from the files that other tools leave beside an image: BioID, iBUG and labelme."""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes, Size
from outlierviz.data.tables import eyes_from, read_text

_PUPIL = re.compile(r"pupil|iris", re.IGNORECASE)
_EYE = re.compile(r"eye(?!.?(?:brow|lid|lash|glass|wear|corner))", re.IGNORECASE)


def _bioid(text: str, size: Size) -> list[str]:
    numbers = " ".join(line for line in text.splitlines() if not line.lstrip().startswith("#")).split()
    if len(numbers) != 4:
        raise ValueError
    return numbers


def _ibug(text: str, size: Size) -> list[float]:
    numbers = [float(word) for word in text.partition("{")[2].partition("}")[0].split()]
    if len(numbers) != 2 * 68:
        raise ValueError
    xs, ys = numbers[0::2], numbers[1::2]
    left, right = slice(36, 42), slice(42, 48)
    return [fmean(axis[eye]) - 1 for eye in (left, right) for axis in (xs, ys)]  # Its first pixel is (1, 1).


def _labelme(text: str, size: Size) -> list[float] | None:
    document = json.loads(text)
    if not isinstance(document, dict) or "shapes" not in document:
        return None  # Some other tool's.
    shapes = [shape for shape in document["shapes"] if shape.get("shape_type") not in ("rectangle", "circle")]
    pupils = [shape for shape in shapes if _PUPIL.search(str(shape.get("label")))]
    eyes = [shape for shape in shapes if _EYE.search(str(shape.get("label")))]
    chosen = pupils or eyes or shapes
    if len(chosen) == 2 and (pupils or eyes):  # Each may be an outline.
        left, right = ([fmean(axis) for axis in zip(*shape["points"], strict=True)] for shape in chosen)
    else:
        left, right = (point for shape in chosen for point in shape["points"])
    # It counts from the first pixel's corner, and says the size of the copy that it showed.
    across = size[1] / (document.get("imageWidth") or size[1])
    down = size[0] / (document.get("imageHeight") or size[0])
    if not math.isclose(across, down, rel_tol=0.02):
        across = down = 1  # It may have shown the image unturned. The check of the eyes decides.
    return [number for x, y in (left, right) for number in (x * across - 0.5, y * down - 0.5)]


READERS: dict[str, tuple[Callable[[str, Size], list[str] | list[float] | None], str]] = {
    ".eye": (_bioid, "four numbers"),
    ".pts": (_ibug, "68 points between braces"),
    ".json": (_labelme, "two labelme points"),
}


def read_sidecar(path: Path, size: Size) -> Eyes | None:
    """The eyes for an image of this size, or None if the file is not about faces at all.

    Raises UserError if it is, and gives no two eyes.
    """
    reader, expected = READERS[path.suffix.lower()]
    try:
        numbers = reader(read_text(path)[0], size)
    except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError) as error:
        raise UserError(f"{path} should hold {expected}.") from error
    return eyes_from([str(number) for number in numbers], str(path)) if numbers else None

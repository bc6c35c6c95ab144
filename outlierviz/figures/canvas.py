"""A matplotlib figure that is laid out in inches, keeps text as text, and needs no display."""

import io
import textwrap
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

INK, FAINT, RULE = "#1c2128", "#59636e", "#c4cad1"
FAMILY = "DejaVu Sans"
SIZE = 8.0
"""The size of ordinary text, in points."""
LEADING = 1.35 / 72
"""The height of a line of text, in inches per point of its size."""

_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "outlierviz",
    "savefig.dpi": 300,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # So that text is as wide in pixels as it was measured.
    "font.size": SIZE,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1.3,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), FAINT),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), SIZE - 1),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"), 2.5),
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.6),
}
_lock = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Apply our matplotlib settings within the block. They are global, so threads take turns."""
    with _lock, mpl.style.context(["default", _SETTINGS]):
        yield


@lru_cache(maxsize=4096)
def _family(character: str) -> str:
    """An installed font that has the character. matplotlib's Last Resort has a box for each one."""
    if character.isascii():
        return FAMILY
    plain = [font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400]
    plain.sort(key=lambda font: (font.name != FAMILY, "Last Resort" in font.name, "Sans" not in font.name))
    for font in plain:
        try:
            face = FT2Font(font.fname)
        except (OSError, RuntimeError):  # Uninstalled since matplotlib listed it.
            continue
        if face.scalable and (face.get_char_index(ord(character)) or "Last Resort" in font.name):
            return font.name
    return FAMILY


def missing_scripts(text: str) -> list[str]:
    """The scripts, such as CJK or Thai, of those characters of the text that no installed font has."""
    boxed = (character for character in text if "Last Resort" in _family(character))
    words = (unicodedata.name(character, "unknown").split()[0] for character in boxed)
    return list(dict.fromkeys(word if word == "CJK" else word.capitalize() for word in words))


def font_warning(figure: Figure) -> str:
    """A sentence on text that is drawn as boxes, if there is any. SVG leaves the fonts to its viewer."""
    texts = (each.get_text() for each in figure.findobj(Text) if isinstance(each, Text))
    scripts = ", ".join(missing_scripts("".join(texts))[:3])
    return f"No installed font has these {scripts} characters, so boxes stand for them." if scripts else ""


def families(text: str) -> list[str]:
    """The fonts that together can write the text."""
    found = dict.fromkeys([FAMILY, *map(_family, text)])
    return sorted(found, key=lambda name: "Last Resort" in name)


def printable(text: str) -> str:
    """Replace control characters and undecodable bytes by spaces, since SVG cannot hold them."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


@lru_cache(maxsize=4096)
def measure(text: str, size: float = SIZE, *, bold: bool = False) -> float:
    """The width of one line, in inches."""
    line = printable(text).replace("\n", " ")
    fonts = families(line)
    font = FontProperties(family=fonts, size=size, weight="bold" if bold and fonts == [FAMILY] else "normal")
    return float(text_to_path.get_text_width_height_descent(line, font, False)[0]) / 72 if line else 0.0


def wrap(text: str, room: float, size: float = SIZE, *, bold: bool = False) -> list[str]:
    """The text as lines of at most `room` inches."""
    columns = len(text)
    lines = [text] if text else []
    while columns > 1 and (widest := max(measure(line, size, bold=bold) for line in lines)) > room:
        columns = max(1, min(columns - 1, int(columns * room / widest) + 2))
        lines = textwrap.wrap(text, columns)
    return lines


def shortened(text: str, room: float, size: float = SIZE) -> str:
    """The text in at most `room` inches, without its middle if need be."""
    keep, line = len(text), text
    while keep > 2 and (width := measure(line, size)) > room:
        keep = max(2, min(keep - 1, int(keep * room / width)))
        line = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
    return line


class Box(NamedTuple):
    """A rectangle, in inches from the figure's top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class InchFigure(Figure):
    """A figure that brings its own settings to `savefig` and to a notebook."""

    def axes_in(self, box: Box) -> Axes:
        width, height = self.get_size_inches()
        return self.add_axes(
            (box.left / width, 1 - box.bottom / height, box.width / width, box.height / height)
        )

    def write(self, x: float, top: float, lines: list[str], size: float = SIZE, **look: Any) -> None:
        width, height = self.get_size_inches()
        for number, line in enumerate(lines):
            baseline = top + (number + 0.75) * size * LEADING
            self.text(x / width, 1 - baseline / height, line, size=size, **look)

    def settle_text(self) -> None:
        """Give each text the fonts that its characters need."""
        for text in self.findobj(lambda artist: isinstance(artist, Text) and bool(artist.get_text())):
            if isinstance(text, Text):
                text.set_text(printable(text.get_text()))
                text.set_fontfamily([*(fonts := families(text.get_text())), "sans-serif"])
                if fonts != [FAMILY]:  # The others may have no bold, of which matplotlib would complain.
                    text.set_fontweight("normal")

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)
            if not self.canvas.get_default_filetype().startswith("svg") and (warning := font_warning(self)):
                width, height = self.get_size_inches()
                size = min(SIZE - 2, SIZE * (width - 0.1) / measure(warning))
                note = Text(0.5, 0.03 / height, warning, size=size, color=INK, ha="center")
                note.set(figure=self, transform=self.transFigure)
                note.draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()

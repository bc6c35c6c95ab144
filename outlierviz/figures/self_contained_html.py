"""HTML pages that hold their own pictures, so that they open anywhere and fetch nothing."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from outlierviz.core.text_formatting import ordinal, plural, score_text
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.figures import style
from outlierviz.figures.draw_panels import coloured
from outlierviz.figures.panel_layout import panels_figure
from outlierviz.methods.panels import Picture, Row
from outlierviz.reports.run_text import interval_text, percent

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": percent,
    "interval": interval_text,
    "score": score_text,
    "ordinal": ordinal,
    "plural": plural,
}


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def figure_address(rows: Sequence[Row]) -> str:
    raise_if_cancelled()
    panels_figure(rows).savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return _address("svg+xml", file)


def picture_address(panel: Picture) -> str:
    Image.fromarray(coloured(panel)).save(file := io.BytesIO(), "PNG", compress_level=3)
    return _address("png", file)


def page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=version("outlierviz"), style=style, **values)

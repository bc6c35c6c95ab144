"""HTML pages that hold their own pictures, so that they open anywhere and fetch nothing."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from outlierviz.core.text import ordinal, plural, score_text
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.figures import style
from outlierviz.figures.panel_layout import panels_figure
from outlierviz.figures.panels import coloured
from outlierviz.methods.panels import Note, Panel, Picture, Row
from outlierviz.reports.text import percent

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": percent, "score": score_text, "ordinal": ordinal, "plural": plural}


def _data_address(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def figure_address(rows: Sequence[Row]) -> str:
    raise_if_cancelled()
    panels_figure(rows).savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return _data_address("svg+xml", file)


def address(drawn: Panel | Row) -> str:
    """The image as text, for a page to hold. A note has none."""
    if isinstance(drawn, Note):
        return ""
    if isinstance(drawn, Picture):
        Image.fromarray(coloured(drawn)).save(file := io.BytesIO(), "PNG", compress_level=3)
        return _data_address("png", file)
    return figure_address([drawn if isinstance(drawn, Row) else Row("", (drawn,))])


def page(template: str, **values: Any) -> str:
    """Every template takes a `report`."""
    helpers = {"style": style, "address": address, "figure_address": figure_address}
    return _TEMPLATES.get_template(template).render(version=version("outlierviz"), **helpers, **values)

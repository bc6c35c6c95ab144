"""HTML pages, such as a batch's report. They hold their own pictures, and so fetch nothing."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from outlierviz.core.text import ordinal, plural, score_text
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.documents.notes import CaseNotes
from outlierviz.evaluation.groups import pooled
from outlierviz.figures import style
from outlierviz.figures.comparison import worst
from outlierviz.figures.layout import panels_figure
from outlierviz.figures.panels import coloured
from outlierviz.methods.panels import Note, Panel, Picture, Row
from outlierviz.reports import charts, rates, text
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.text import percent

_PICTURED = 16
"""How many failures a report shows in pictures. The runs share them, and each has at least two."""

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": percent, "score": score_text, "ordinal": ordinal, "plural": plural}


def data_address(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def figure_address(rows: Sequence[Row]) -> str:
    raise_if_cancelled()
    panels_figure(rows).savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return data_address("svg+xml", file)


def address(drawn: Panel | Row) -> str:
    """The image as text, for a page to hold. A note has none."""
    if isinstance(drawn, Note):
        return ""
    if isinstance(drawn, Picture):
        Image.fromarray(coloured(drawn)).save(file := io.BytesIO(), "PNG", compress_level=3)
        return data_address("png", file)
    return figure_address([drawn if isinstance(drawn, Row) else Row("", (drawn,))])


def page(template: str, **values: Any) -> str:
    """Every template takes a `report`."""
    helpers = {"style": style, "address": address, "figure_address": figure_address}
    return _TEMPLATES.get_template(template).render(version=version("outlierviz"), **helpers, **values)


def batch_page(report: BatchReport, annotations: CaseNotes | None = None) -> str:
    """One page that needs no other file and no network. It holds pictures of the faces that failed worst."""
    pictured = 2 * max(1, _PICTURED // 2 // max(2, len(report.groups)))
    return page(
        "report.html.jinja",
        report=report,
        worst={group: worst(group.first, pictured) for group in report.groups},
        annotations={name: note for name, note in (annotations or {}).items() if note.tag or note.note},
        terms=rates.TERMS,
        text=text,
        pooled=pooled,
        scores_chart=charts.scores_chart,
    )

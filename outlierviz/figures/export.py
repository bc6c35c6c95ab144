"""Figures and their numbers, as files."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.data.dataset import Dataset
from outlierviz.documents.output import input_files, refuse_inputs, write_table
from outlierviz.methods.panels import Bars, Curves, Grid, Pairs, Panel, Picture, Row

FIGURES = (".pdf", ".svg", ".png")
NUMBERS = (".csv", ".npz")


def _suffix(path: Path, known: tuple[str, ...]) -> str:
    if path.suffix.lower() not in known:
        raise UserError(
            f"{path} is of no kind that can be written here: end its name in {' or '.join(known)}."
        )
    return path.suffix.lower()[1:]


def figure_suffix(path: Path) -> str:
    """The kind of figure that the name asks for. Raises UserError if there is none."""
    return _suffix(path, FIGURES)


def save_figure(figure: Figure, path: Path | str, *, sources: Dataset | None = None) -> None:
    """Write PDF, SVG or PNG, by the suffix, but never over a file that `sources` was read from."""
    path = Path(path)
    kind = figure_suffix(path)
    refuse_inputs([path], input_files(sources) if sources else ())
    with atomic_write(path) as file:
        figure.savefig(file, format=kind)


def png_bytes(figure: Figure, *, dpi: int = 200) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=dpi)
    return file.getvalue()


def _planes(picture: Picture) -> dict[str, Any]:
    if picture.values.ndim == 3:
        return dict(zip(("red", "green", "blue"), picture.values.transpose(2, 0, 1), strict=True))
    return {picture.quantity or "value": picture.values}


def _quantities(panel: Panel) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each thing that a panel shows: its name, x, y (None for a curve) and values."""
    match panel:
        case Picture() | Pairs():
            arrays = (
                _planes(panel)
                if isinstance(panel, Picture)
                else {"gallery": panel.gallery, "test": panel.test, "delta": panel.delta}
            )
            for name, values in (arrays | {"outlier": panel.outliers, "unseen": panel.unseen}).items():
                if values is not None:
                    yield name, np.arange(values.shape[1]), np.arange(values.shape[0])[:, None], values
            if isinstance(panel, Pairs) and panel.theta is not None:
                yield "theta", None, None, np.array(panel.theta)
            if isinstance(panel, Picture) and panel.arrows is not None:
                x, y, dx, dy = panel.arrows.T
                yield from (("dx", x, y, dx), ("dy", x, y, dy))
        case Curves():
            for series in panel.series:
                x = (series.x[1:] + series.x[:-1]) / 2 if series.style == "histogram" else series.x
                yield (name := series.label or panel.y_label), x, None, series.y
                if series.error_bars is not None:
                    for end, values in zip(("low", "high"), series.error_bars.T, strict=True):
                        yield f"{name}, {end}", x, None, values
            yield from ((mark.label, None, None, np.array(mark.x)) for mark in panel.marks)
        case Bars():
            yield panel.quantity, np.array(panel.labels), None, panel.values
        case Grid():
            yield panel.quantity, np.array(panel.columns), np.array(panel.rows)[:, None], panel.values


def _plain(value: Any) -> Any:
    """A number with the digits that mean something. A label such as +1 is a number too."""
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"[+-]\d+", value) else value
    if isinstance(value, float):
        return float(f"{value:.7g}")  # The digits of a float32.
    return None if value is None else int(value)


def _lines(rows: Sequence[Row]) -> Iterator[tuple[Any, ...]]:
    yield "row", "panel", "quantity", "x", "y", "value"
    for down, row in enumerate(rows, 1):
        for across, panel in enumerate(row.panels, 1):
            for name, *columns in _quantities(panel):
                numbers = zip(*(each.ravel().tolist() for each in np.broadcast_arrays(*columns)), strict=True)
                yield from (
                    (row.title or down, panel.title or across, name, *map(_plain, n)) for n in numbers
                )


def _arrays(rows: Sequence[Row]) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for down, row in enumerate(rows, 1):
        arrays[f"{down}/title"] = row.title
        for across, panel in enumerate(row.panels, 1):
            arrays[f"{down}/{across}/title"] = panel.title
            for name, x, y, values in _quantities(panel):
                key = f"{down}/{across}/" + re.sub(r"[^-+ .,%()\w]", "_", name)
                while key in arrays:
                    key += "'"
                arrays[key] = values
                arrays |= {f"{key}/{axis}": at.ravel() for axis, at in (("x", x), ("y", y)) if at is not None}
    return arrays


def save_numbers(rows: Sequence[Row], path: Path | str, *, sources: Dataset | None = None) -> None:
    """Write what the panels show, as CSV or NPZ by the suffix, but never over a file of `sources`.

    The CSV has a line for each number: row, panel, quantity, x, y, value. The NPZ has an array for each
    quantity, named `ROW/PANEL/QUANTITY` with rows and panels counted from 1, its `…/x` and `…/y`, and the
    titles as `ROW/title` and `ROW/PANEL/title`. A histogram's x are the centres of its bins.
    """
    path = Path(path)
    refuse_inputs([path], input_files(sources) if sources else ())
    if _suffix(path, NUMBERS) == "csv":
        write_table(path, _lines(rows))
    else:
        with atomic_write(path) as file:
            np.savez_compressed(file, **_arrays(rows))

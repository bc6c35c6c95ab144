"""Figures and their numbers, as files."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlierviz.core.errors import UserError
from outlierviz.core.saving import replacing
from outlierviz.core.text import cell
from outlierviz.data.dataset import Dataset
from outlierviz.methods.panels import Curves, Grid, Pairs, Panel, Picture, Row

FIGURES = (".pdf", ".svg", ".png")
NUMBERS = (".csv", ".npz")


def _suffix(path: Path, known: tuple[str, ...]) -> str:
    if path.suffix.lower() not in known:
        raise UserError(
            f"{path} is of no kind that can be written here: end its name in {' or '.join(known)}."
        )
    return path.suffix.lower()[1:]


def save_figure(figure: Figure, path: Path | str, *, sources: Dataset | None = None) -> None:
    """Write PDF, SVG or PNG, by the suffix, but never over one of the images of `sources`."""
    path = Path(path)
    kind = _suffix(path, FIGURES)
    if sources and path.exists() and any(e.path.exists() and e.path.samefile(path) for e in sources.entries):
        raise UserError(f"{path} is one of the source images, which are never written: choose another name.")
    with replacing(path) as file:
        figure.savefig(file, format=kind)


def png_bytes(figure: Figure, *, dpi: int = 200) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=dpi)
    return file.getvalue()


def _quantities(panel: Panel) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each thing that a panel shows: its name, x, y (None for a curve) and values."""
    match panel:
        case Picture() | Pairs():
            arrays = (
                {panel.quantity or "value": panel.values}
                if isinstance(panel, Picture)
                else {"gallery": panel.gallery, "test": panel.test, "delta": panel.delta}
            )
            for name, values in (arrays | {"outlier": panel.outliers}).items():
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
                yield series.label or panel.y_label, x, None, series.y
            yield from ((mark.label, None, None, np.array(mark.x)) for mark in panel.marks)
        case Grid():
            yield panel.quantity, np.array(panel.columns), np.array(panel.rows)[:, None], panel.values


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value if re.fullmatch(r"[+-][\d.]+", value) else cell(value)
    return "" if value is None else f"{value:.7g}"


def save_numbers(rows: Sequence[Row], path: Path | str) -> None:
    """Write what the panels show, as CSV or NPZ by the suffix.

    The CSV has a line for each number: row, panel, quantity, x, y, value. The NPZ has an array for each
    quantity, named `ROW/PANEL/QUANTITY` with rows and panels counted from 1, its `…/x` and `…/y`, and the
    titles as `ROW/title` and `ROW/PANEL/title`. A histogram's x are the centres of its bins.
    """
    path = Path(path)
    kind = _suffix(path, NUMBERS)
    shown = [
        (r, row, p, panel, quantity)
        for r, row in enumerate(rows, 1)
        for p, panel in enumerate(row.panels, 1)
        for quantity in _quantities(panel)
    ]
    with replacing(path) as file:
        if kind == "npz":
            arrays: dict[str, Any] = {}
            for r, row, p, panel, (name, x, y, values) in shown:
                arrays |= {f"{r}/title": row.title, f"{r}/{p}/title": panel.title}
                key = f"{r}/{p}/{name}"
                while key in arrays:
                    key += "'"
                arrays[key] = values
                arrays |= {f"{key}/{axis}": at.ravel() for axis, at in (("x", x), ("y", y)) if at is not None}
            np.savez_compressed(file, **arrays)
            return
        writer = csv.writer(text := io.StringIO())
        writer.writerow(("row", "panel", "quantity", "x", "y", "value"))
        for r, row, p, panel, (name, *columns) in shown:
            where = cell(row.title) or r, cell(panel.title) or p, cell(name)
            numbers = zip(*(each.ravel().tolist() for each in np.broadcast_arrays(*columns)), strict=True)
            writer.writerows((*where, *map(_plain, line)) for line in numbers)
        file.write(text.getvalue().encode("utf-8-sig", "replace"))

"""Any table as CSV, Markdown or LaTeX. The figures of a column have equally many decimals."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.text_table import MISSING, Cell, Estimate, NumberText, TextTable, is_missing
from outlierviz.documents.input_overwrite_guard import refuse_inputs
from outlierviz.documents.output_folder import csv_text, write_text

MOST_DECIMALS = 6

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    # Braces keep these from being read as an argument of \\, or from joining the next character.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
    | {"–": "--", "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "∞": r"$\infty$", "→": r"$\to$"}
    | {"θ": r"$\theta$", "σ": r"$\sigma$", "δ": r"$\delta$", "λ": r"$\lambda$", "≤": r"$\le$", "≥": r"$\ge$"}
    | {"✓": r"$\surd$", "✗": r"$\times$"}
)


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _latex_text(text: str) -> str:
    pieces = re.split(r"(?<=-)(?=[-–])|(?<=')(?=')|(?<=,)(?=,)", _one_line(text))  # TeX would join these.
    return "{}".join(piece.translate(_LATEX) for piece in pieces)


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(text))


def _evened(column: Sequence[Any]) -> list[Any]:
    """The column with each finite number as a Decimal, all with as many decimals as the longest needs."""
    numbers = {
        row: Decimal(str(cell))
        for row, cell in enumerate(column)
        if isinstance(cell, int | float) and math.isfinite(cell)
    }
    places = min(max([0, *(-int(each.as_tuple().exponent) for each in numbers.values())]), MOST_DECIMALS)
    return [Decimal(f"{numbers[row]:.{places}f}") if row in numbers else c for row, c in enumerate(column)]


def _columns(table: TextTable) -> list[list[Cell]]:
    return [[row[number] for row in table.cells] for number in range(len(table.header))]


def _printed(cell: Cell, even: Any) -> str:
    if is_missing(cell):
        return MISSING
    if not isinstance(even, Decimal):
        return str(cell)
    text = f"{even:,f}".replace("-", "−")
    if not isinstance(cell, Estimate):
        return text
    low, high = (Decimal(end).quantize(even) for end in cell.interval)
    return f"{text} ({low}–{high})"


def _printed_rows(table: TextTable, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, escaped and padded to their columns' widths."""
    columns = []
    for number, (heading, cells) in enumerate(zip(table.header, _columns(table), strict=True)):
        texts = list(map(escape, (heading, *map(_printed, cells, _evened(cells)))))
        width = max(3, *map(len, texts))
        columns.append([text.ljust(width) if number < table.left else text.rjust(width) for text in texts])
    return [list(row) for row in zip(*columns, strict=True)]


def _caption(table: TextTable) -> str:
    estimated = any(isinstance(cell, Estimate) for row in table.cells for cell in row)
    return table.title + ", with 95% intervals" * estimated


def _markdown(table: TextTable) -> str:
    header, *rows = _printed_rows(table, _markdown_text)
    rule = [
        ":".ljust(len(text), "-") if number < table.left else ":".rjust(len(text), "-")
        for number, text in enumerate(header)
    ]
    heading = f"**{title}**\n\n" if (title := _markdown_text(_caption(table))) else ""
    return heading + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _latex(table: TextTable) -> str:
    header, *rows = (f"    {' & '.join(row)} \\\\" for row in _printed_rows(table, _latex_text))
    sides = "".join("l" if number < table.left else "r" for number in range(len(table.header)))
    lines = (
        *(r"\begin{table}", r"  \centering", rf"  \caption{{{_latex_text(_caption(table))}}}"),
        *(rf"  \begin{{tabular}}{{{sides}}}", r"    \toprule", header, r"    \midrule", *rows),
        *(r"    \bottomrule", r"  \end{tabular}", r"\end{table}"),
    )
    return "".join(f"{line}\n" for line in lines)


def _csv_rows(table: TextTable) -> Iterator[Sequence[Any]]:
    """A column for each number in a cell. The ends of estimates' intervals come after the other columns."""
    columns: list[list[Any]] = []
    intervals: list[list[Any]] = []
    for heading, column in zip(table.header, _columns(table), strict=True):
        cells = [None if is_missing(cell) or cell == MISSING else cell for cell in column]
        parts = [cell.numbers if isinstance(cell, NumberText) else {"": cell} for cell in cells]
        given = (part for cell, part in zip(cells, parts, strict=True) if cell is not None)
        for ending in dict.fromkeys(ending for part in given for ending in part) or [""]:
            columns.append([heading + ending, *_evened([part.get(ending) for part in parts])])
        if any(isinstance(cell, Estimate) for cell in cells):
            for end, word in enumerate(("low", "high")):
                ends = [cell.interval[end] if isinstance(cell, Estimate) else None for cell in cells]
                intervals.append([f"{heading}, 95% {word}", *_evened(ends)])
    return zip(*columns, *intervals, strict=True)


def as_csv(tables: Sequence[TextTable], dialect: str = "excel") -> str:
    """The first line is the first table's header. Each further table follows a blank line and its title."""
    lines = [line for table in tables for line in ((), (table.title,), *_csv_rows(table))]
    return csv_text(lines[2:], dialect)


def as_markdown(tables: Sequence[TextTable]) -> str:
    return "\n".join(map(_markdown, tables))


def as_latex(tables: Sequence[TextTable]) -> str:
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(map(_latex, tables))


FORMATS: dict[str, tuple[str, Callable[[Sequence[TextTable]], str]]] = {
    "csv": ("CSV", as_csv),
    "md": ("Markdown", as_markdown),
    "tex": ("LaTeX", as_latex),
}
"""Each suffix, with the format's name and its writer."""


def table_files(stem: str) -> list[str]:
    return [f"{stem}.{suffix}" for suffix in FORMATS]


def table_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in FORMATS:
        raise UserError(f"{path} is no kind of table that can be written: end its name in .csv, .md or .tex.")
    return suffix


def save_tables(
    tables: TextTable | Sequence[TextTable], path: Path | str, *, inputs: Iterable[Path] = ()
) -> None:
    """Write one table or several as CSV, Markdown or LaTeX with booktabs. No file in `inputs` is replaced."""
    suffix = table_suffix(path := Path(path))
    refuse_inputs([path], inputs)
    text = FORMATS[suffix][1]([tables] if isinstance(tables, TextTable) else tables)
    write_text(path, "\N{BYTE ORDER MARK}" * (suffix == "csv") + text)


def save_in_every_format(tables: Sequence[TextTable], folder: Path, stem: str) -> None:
    for name in table_files(stem):
        save_tables(tables, folder / name)

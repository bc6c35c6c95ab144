"""Any table as CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, Estimate, Mean, TextTable, is_missing, with_even_decimals
from outlierviz.documents.output import csv_text, refuse_inputs, write_text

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
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _latex_text(text: str) -> str:
    pieces = re.split(r"(?<=-)(?=[-–])|(?<=')(?=')|(?<=,)(?=,)", _one_line(text))  # TeX would join these.
    return "{}".join(piece.translate(_LATEX) for piece in pieces)


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(text))


def _padded_rows(table: TextTable, escape: Callable[[str], str]) -> list[tuple[str, ...]]:
    """The header and the rows, escaped and padded to their columns' widths."""
    columns = []
    for number, column in enumerate(zip(table.header, *table.printed_rows, strict=True)):
        texts = [escape(text) for text in column]
        width = max(3, *map(len, texts))  # Markdown's rule under the header takes three characters.
        columns.append([text.ljust(width) if number < table.left else text.rjust(width) for text in texts])
    return list(zip(*columns, strict=True))


def _markdown(table: TextTable) -> str:
    header, *rows = _padded_rows(table, _markdown_text)
    rule = [
        ":".ljust(len(text), "-") if number < table.left else ":".rjust(len(text), "-")
        for number, text in enumerate(header)
    ]
    heading = f"**{_markdown_text(table.printed_title)}**\n\n" if table.printed_title else ""
    return heading + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _latex(table: TextTable) -> str:
    header, *rows = (f"    {' & '.join(row)} \\\\" for row in _padded_rows(table, _latex_text))
    sides = "".join("l" if number < table.left else "r" for number in range(len(table.header)))
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{_latex_text(table.printed_title)}}}",
        rf"  \begin{{tabular}}{{{sides}}}",
        r"    \toprule",
        header,
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _csv_column(heading: str, cells: Sequence[Cell]) -> list[Any]:
    return [heading, *with_even_decimals([None if is_missing(cell) else cell for cell in cells])]


def _csv_rows(table: TextTable) -> Iterator[Sequence[Any]]:
    """A deviation has a column after its mean's. The ends of intervals come after all other columns."""
    columns, intervals = [], []
    for heading, cells in zip(table.header, table.columns, strict=True):
        columns.append(_csv_column(heading, cells))
        if any(isinstance(cell, Mean) for cell in cells):
            deviations = [cell.deviation if isinstance(cell, Mean) else None for cell in cells]
            columns.append(_csv_column(f"{heading}, SD", deviations))
        if any(isinstance(cell, Estimate) for cell in cells):
            for end, word in enumerate(("low", "high")):
                ends = [cell.interval[end] if isinstance(cell, Estimate) else None for cell in cells]
                intervals.append(_csv_column(f"{heading}, 95% {word}", ends))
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
    if suffix == "csv":  # Without the mark, Excel does not read it as UTF-8.
        text = "\N{BYTE ORDER MARK}" + text
    write_text(path, text)


def save_in_every_format(tables: Sequence[TextTable], folder: Path, stem: str) -> None:
    for name in table_files(stem):
        save_tables(tables, folder / name)

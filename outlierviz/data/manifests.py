"""Manifests: tables that list images, and may say whose each is."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.data.files import IMAGE_SUFFIXES, visible_label
from outlierviz.data.names import role_of, share_of_no_people
from outlierviz.data.tables import (
    ADDED_COLUMNS,
    COLUMNS,
    DELIMITERS,
    TITLE_ROWS,
    CsvRow,
    CsvTable,
    checked_table,
    parse_table,
    read_text,
    records,
)

_SYNONYMS = {
    "person": (
        *("identity", "subject", "person_id", "subject_id", "identity_id", "person_name", "individual"),
        *("name", "label", "class", "class_name", "class_id", "user", "user_id", "id"),
    ),
    "role": ("split", "subset", "set", "partition", "usage"),
    "condition": ("occlusion", "variation", "session", "label", "class"),
}
"""Other headings for each column, the likeliest first."""

_IMAGE = rf".+(?:{'|'.join(map(re.escape, sorted(IMAGE_SUFFIXES)))})"


def _is_image(cell: str) -> bool:
    return bool(re.fullmatch(_IMAGE, cell.strip(), re.IGNORECASE))


def _spaced(text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of a list that has only spaces between a path and its person, or has no person."""
    for line, content in enumerate(map(str.strip, text.splitlines()), start=1):
        if match := re.fullmatch(rf"({_IMAGE})\s+(.+)", content, re.IGNORECASE):
            yield line, [match[1], match[2]]
        elif content:
            yield line, [content.strip('"')]


def _from_rows(path: Path, rows: list[tuple[int, list[str]]], delimiter: str) -> CsvTable | None:
    """A table whose paths are the first cells that name images. The row above them may be its header."""
    start = next((at for at, (_, cells) in enumerate(rows[:TITLE_ROWS]) if any(map(_is_image, cells))), None)
    if start is None:
        return None
    line, first = rows[start]
    column = next(index for index, cell in enumerate(first) if _is_image(cell))
    others = [index for index, cell in enumerate(first) if cell.strip() and index != column]
    above = rows[start - 1][1] if start else []
    if len(above) >= len(first) and all(above[index].strip() for index in (column, *others)):
        header = list(above)
    elif len(others) > 1:
        raise UserError(f"{path}, line {line}: the columns have no headings. Add a row such as path,person.")
    else:
        header = ["person" if index in others else "" for index in range(len(first))]
    header[column] = "path"
    table = CsvTable(path, header, delimiter)
    table.rows = [CsvRow(table, line, cells) for line, cells in rows[start:]]
    return checked_table(table)


def _without_path_heading(path: Path, text: str) -> CsvTable:
    for delimiter in DELIMITERS:
        opening = islice(records(path, text, delimiter, strict=False), TITLE_ROWS)
        if any(len(cells) > 1 and any(map(_is_image, cells)) for _, cells in opening):
            table = _from_rows(path, list(records(path, text, delimiter, strict=True)), delimiter)
            break
    else:
        table = _from_rows(path, list(_spaced(text)), " ")
    if table is None:
        raise UserError(f"{path} has no column called path: start it with a header such as path,person.")
    return table


def _suits(column: str, cells: list[str], heading: str) -> bool:
    """Whether the cells under a synonym are what that column would hold."""
    values = set(cells) - {""}
    if column == "role":
        return set(map(role_of, values)) == {"gallery", "probe"}
    if column == "person":
        row_numbers = heading == "id" and len(values) == len(cells)
        return not (row_numbers or share_of_no_people(values) == 1 or all(map(_is_image, values)))
    return bool(values)


def read_manifest(path: Path) -> CsvTable:
    """Read a manifest, in which synonyms such as `label` and `split` then answer to the usual headings."""
    text, encoding = read_text(path)
    table = parse_table(path, text, encoding) or _without_path_heading(path, text)
    for column, synonyms in _SYNONYMS.items():
        for heading in synonyms:
            free = column not in table.columns and heading in table.columns
            if free and _suits(column, [row[heading] for row in table.rows], heading):
                table.columns[column] = table.columns.pop(heading)
    return table


def further_columns(table: CsvTable) -> dict[str, str]:
    """The columns that describe a manifest's images: the key of each in a row, by its heading as written."""
    reserved = {"path", "person", "role"}
    if "left_x" in table.columns:
        reserved |= {*COLUMNS, *ADDED_COLUMNS}
    headings = {visible_label(table.header[index]): key for key, index in table.columns.items()}
    return {
        heading: key
        for heading, key in headings.items()
        if heading and key not in reserved and heading.lower() != "condition"
    }


def stated_role(row: CsvRow) -> str:
    """`gallery` or `probe`, or nothing if the row does not say."""
    if row["role"] and not role_of(row["role"]):
        raise UserError(f'{row.where}: the role is "{row["role"]}". Write gallery or probe.')
    return role_of(row["role"]) or ""

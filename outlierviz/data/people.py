"""Tables with a row for each person, and the columns by which images fall into groups."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mode

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import visible_label
from outlierviz.data.listing import root_of
from outlierviz.data.tables import DELIMITERS, column_key, read_text, records

PEOPLE_TABLE = "people.csv"
"""The table of people that is read from the data's folder, unless the user names another."""

Columns = dict[str, dict[str, str]]
"""For each heading, the cell of each image, by the image's name."""

_Row = tuple[int, list[str]]


def _plain(name: str) -> str:
    """A name without what a spreadsheet or a typist changes: letter case, and the zeros of 007 or 7.0."""
    number = re.fullmatch(r"0*(\d+)([.,]0+)?", name)
    return number[1] if number else name.casefold()


def _from_header(path: Path, text: str, delimiter: str, *, strict: bool) -> list[_Row]:
    """The header and the rows below it, all equally long. A title is told by being narrower than the rows."""
    rows = [
        (line, [visible_label(cell) for cell in cells])
        for line, cells in records(path, text, delimiter, strict=strict)
    ]
    widths = [max((n for n, cell in enumerate(cells, 1) if cell), default=0) for _, cells in rows]
    if not rows or max(widths) < 2:
        return []
    usual_width = mode(width for width in widths if width > 1)
    start = next(number for number, width in enumerate(widths) if width >= usual_width)
    columns = max(widths)
    return [(line, (cells + [""] * columns)[:columns]) for line, cells in rows[start:]]


def _name_columns(rows: Sequence[_Row], people: Sequence[str]) -> list[int]:
    """The column called person, or else those that name the most people, and at least half of them."""
    if not rows:
        return []
    (_, header), *body = rows
    known = set(map(_plain, people))
    ranks = {}
    for column, heading in enumerate(header):
        cells = {row[column] for _, row in body}
        named = len(known.intersection(map(_plain, cells)))
        stated = column_key(heading) == "person"
        if heading and named and (stated or 2 * named >= min(len(known), len(body))):
            ranks[column] = stated, named, len(cells.intersection(people))
    return [column for column, rank in ranks.items() if rank == max(ranks.values())]


def read_people(path: Path, people: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each heading, the cell of each of these people who has a row. Raises UserError."""
    text, _ = read_text(path)
    for delimiter in DELIMITERS:
        if name_columns := _name_columns(_from_header(path, text, delimiter, strict=False), people):
            break
    else:
        raise UserError(
            f"{path} has no column that names the people of these data ({some(people, 3)}). "
            "Save it as CSV, with a row for each person under a header such as person,group."
        )
    (first_line, header), *rows = _from_header(path, text, delimiter, strict=True)
    if len(name_columns) > 1:
        rivals = some(header[column] for column in name_columns)
        raise UserError(f"{path}: several columns could name the people ({rivals}). Call one of them person.")
    (name_column,) = name_columns
    if _plain(header[name_column]) in map(_plain, people):
        raise UserError(f"{path}, line {first_line}: there are no headings. Add a row such as person,group.")
    keys = [column_key(heading) for heading in header if heading]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise UserError(f"{path} has two columns called {repeated[0]}: remove one.")
    last_heading = max(column for column, heading in enumerate(header) if heading)
    for line, cells in rows:
        if any(cells[last_heading + 1 :]):
            raise UserError(f"{path}, line {line} has more cells than the header: put commas in quotes.")

    own_rows = _rows_by_person(path, rows, name_column, people)
    return {
        heading: {person: cells[column] for person, cells in own_rows.items()}
        for column, heading in enumerate(header)
        if heading and column != name_column
    }


def _rows_by_person(
    path: Path, rows: Sequence[_Row], name_column: int, people: Sequence[str]
) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for person in people:
        spellings.setdefault(_plain(person), []).append(person)
    own_rows: dict[str, list[str]] = {}
    for line, cells in rows:
        name = cells[name_column]
        meant = spellings.get(_plain(name), [])
        if name in meant:
            meant = [name]
        if len(meant) > 1:
            raise UserError(f"{path}, line {line}: {name} could be {' or '.join(meant)}. Write it in full.")
        if meant and own_rows.setdefault(meant[0], cells) != cells:
            raise UserError(f"{path}, line {line}: {name} has another row above. Keep one for each person.")
    return own_rows


def usual_people_table(dataset: Dataset) -> Path | None:
    """The `PEOPLE_TABLE` in the folder of the data, if there is one."""
    given = dataset.source.data or dataset.source.gallery
    if given and (table := root_of(given) / PEOPLE_TABLE).is_file():
        return table
    return None


def own_columns(dataset: Dataset) -> Columns:
    """The further columns of the manifest, and the conditions if there are any."""
    columns: Columns = {}
    for entry in dataset.entries:
        cells: Mapping[str, str] = entry.columns
        if entry.condition:
            cells = {**cells, "condition": entry.condition}
        for heading, cell in cells.items():
            columns.setdefault(heading, {})[entry.name] = cell
    return columns


def people_columns(dataset: Dataset, table: Path) -> Columns:
    """The columns of a table of people, with each person's cell for each of their images."""
    return {
        heading: {entry.name: cells[entry.person] for entry in dataset.entries if entry.person in cells}
        for heading, cells in read_people(table, dataset.people).items()
    }

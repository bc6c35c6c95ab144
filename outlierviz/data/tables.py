"""Reading and writing the CSV tables that hold eyes and manifests."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.types import Eyes, Size
from outlierviz.imaging.geometry import ordered

EYE_COLUMNS = ("left_x", "left_y", "right_x", "right_y")
COLUMNS = ("path", *EYE_COLUMNS, "source")
ADDED_COLUMNS = "head_towards", "guess", "placed_on"
"""Those that version 2 of the eye table adds."""
DELIMITERS = ",;\t"
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "cp1252"
_MAC_SPACE = re.compile(r"[a-z\d]Ê|Ê[A-Z][a-z]|Ê[A-Za-z]?\d")
"""An Ê where no word has one. A few names are too little for a detector to tell Mac Roman from cp1252."""
MAX_BYTES = 100_000_000
"""About a million rows. A larger file is more likely to be something else."""
TITLE_ROWS = 20
"""The header is looked for among this many rows."""
LEAST_DISTANCE = 2
"""The fewest pixels between two eyes."""


def _encoding(content: bytes) -> str:
    import chardet  # Its models take a tenth of a second to load, which the demo's table must not cost.

    return chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def read_text(path: Path) -> tuple[str, str]:
    """The text of a file, and its encoding, which is one of those in which Excel saves tables."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB for a table.")
        content = path.read_bytes()
        encoding = "utf-8" if content.isascii() else _encoding(content)
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise UserError(f'{path} is not text in a known encoding: save it as "CSV UTF-8".') from error
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    if "Ê" in text and not encoding.lower().startswith("utf") and (stray := _MAC_SPACE.search(text)):
        line = len(text[: stray.end()].splitlines())
        raise UserError(
            f"{path}, line {line}, seems to have a non-breaking space in the Mac Roman encoding, which would "
            'be read as the letter Ê: save the table as "CSV UTF-8".'
        )
    return text, encoding


def eyes_from(texts: Sequence[str], where: str) -> Eyes:
    """Two points from four numbers, which may have decimal commas."""
    numbers = []
    for column, text in zip(EYE_COLUMNS, texts, strict=True):
        try:
            numbers.append(float(text.replace(",", ".")))
        except ValueError:
            numbers.append(math.nan)
        if not math.isfinite(numbers[-1]):
            raise UserError(f'{where}: {column} is "{text}". Write a plain number of pixels, such as 1234.5.')
    return ordered(((numbers[0], numbers[1]), (numbers[2], numbers[3])))


def fault(eyes: Eyes, size: Size) -> str:
    """Why these cannot be the eyes in an image of this size; empty if they can."""
    for x, y in eyes:
        if not (-0.5 <= x <= size[1] - 0.5 and -0.5 <= y <= size[0] - 0.5):
            return (
                f"the eye at ({x:g}, {y:g}) is outside the image, which is {size[1]} wide and {size[0]} high"
            )
    return "both eyes are on one spot" if math.dist(*eyes) < LEAST_DISTANCE else ""


def column_key(cell: str) -> str:
    """A heading in the one form by which its column is looked up."""
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


@dataclass(eq=False)
class CsvRow:
    table: "CsvTable" = field(repr=False)
    line: int
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        index = self.table.columns.get(column, len(self.cells))
        return self.cells[index].strip() if index < len(self.cells) else ""

    def __setitem__(self, column: str, text: str) -> None:
        table = self.table
        if column not in table.columns:
            table.columns[column] = len(table.header)
            table.header.append(column)
        self.cells += [""] * (len(table.header) - len(self.cells))
        self.cells[table.columns[column]] = text

    @property
    def where(self) -> str:
        return f"{self.table.path}, line {self.line} ({self['path']})"

    @property
    def name(self) -> str:
        """The path as listed, with forward slashes."""
        return self["path"].replace("\\", "/").removeprefix("./")

    @property
    def file(self) -> str:
        """The absolute path."""
        return os.path.normpath(os.path.join(self.table.folder, self.name))  # noqa: PTH118 (far quicker)

    @property
    def has_eyes(self) -> bool:
        return any(self[column] for column in EYE_COLUMNS)

    def eyes(self) -> Eyes:
        texts = [self[column] for column in EYE_COLUMNS]
        if self.table.delimiter == "," and any(re.fullmatch(r"\d+,\d{3}", text) for text in texts):
            raise UserError(f"{self.where}: a comma may mark thousands or decimals. Write 1234 or 1.234.")
        return eyes_from(texts, self.where)

    def set_eyes(self, eyes: Eyes | None, source: str) -> None:
        numbers = [repr(float(number)) for eye in eyes for number in eye] if eyes else [""] * 4
        for column, text in zip(EYE_COLUMNS, numbers, strict=True):
            self[column] = text.replace(".", ",") if self.table.decimal_comma else text
        self["source"] = source


class CsvTable:
    """A table that can be written back with its title, its other columns, its dialect and its encoding."""

    def __init__(self, path: Path, header: Sequence[str] = COLUMNS, delimiter: str = ",") -> None:
        self.path, self.folder = path, path.parent.resolve()
        self.header, self.delimiter = list(header), delimiter
        self.columns = {column_key(cell): index for index, cell in enumerate(header)}
        self.rows: list[CsvRow] = []
        self.title: list[list[str]] = []
        self.encoding, self.decimal_comma = "utf-8", False

    def add(self, file: Path, *, absolute: bool = False) -> CsvRow:
        """A new row for a file."""
        # Windows has no relative path from one drive to another.
        relative = not absolute and file.drive == self.folder.drive
        name = (Path(os.path.relpath(file, self.folder)) if relative else file).as_posix()
        self.rows.append(row := CsvRow(self, 0, []))
        looks_like_formula = name[0] in "=+-@" or name[0].isspace()
        row["path"] = f"./{name}" if looks_like_formula else name
        return row

    def write(self) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(
            [*self.title, self.header, *(r.cells for r in self.rows)]
        )
        # A Windows table that cannot hold a new name becomes the kind of UTF-8 that Excel recognises.
        written = text.getvalue()
        fits = written.encode(self.encoding, "replace").decode(self.encoding) == written
        try:
            content = written.encode(self.encoding if fits else "utf-8-sig")
        except UnicodeEncodeError as error:
            raise UserError(f"{self.path} cannot list a file whose name is not UTF-8: rename it.") from error
        with atomic_write(self.path) as file:
            file.write(content)


def records(path: Path, text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    lines = io.StringIO(text, newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Check its quotes.") from error


def checked_table(table: CsvTable) -> CsvTable:
    """Return the table, or raise UserError if its columns or rows cannot be told apart."""
    headings = [column_key(cell) for cell in table.header]
    for column in (*COLUMNS, "person", "role", "condition"):
        if headings.count(column) > 1:
            raise UserError(f"{table.path} has two columns called {column}: remove one.")
    if 0 < len(missing := [column for column in EYE_COLUMNS if column not in headings]) < 4:
        raise UserError(f"{table.path} has no column {missing[0]}: eyes need {', '.join(EYE_COLUMNS)}.")
    for row in table.rows:
        if "".join(row.cells[len(headings) :]).strip():
            raise UserError(f"{row.where} has more cells than the header: put text with commas in quotes.")
        if re.search(r"[\0\r\n]", row["path"]):
            raise UserError(f"{table.path}, line {row.line}: the path is broken. Check the quotes above it.")
    return table


def parse_table(path: Path, text: str, encoding: str) -> CsvTable | None:
    """The table under the first row that has a cell `path`, or None if there is no such row."""
    for delimiter in DELIMITERS:
        for at, (_, header) in enumerate(islice(records(path, text, delimiter, strict=False), TITLE_ROWS)):
            if "path" in map(column_key, header):
                rows = list(records(path, text, delimiter, strict=True))  # A stray quote swallows rows.
                table = CsvTable(path, header, delimiter)
                table.encoding, table.title = encoding, [cells for _, cells in rows[:at]]
                table.rows = [CsvRow(table, line, cells) for line, cells in rows[at + 1 :]]
                table.decimal_comma = delimiter != "," and any("," in row["left_x"] for row in table.rows)
                return checked_table(table)
    return None if text.strip() else CsvTable(path)


def _listed(path: Path, text: str) -> CsvTable | None:
    """A CSU or FERET list: on each line a name, four numbers, and perhaps more."""
    table = CsvTable(path, COLUMNS[:5], " ")
    for line, content in enumerate(text.splitlines(), start=1):
        if (cells := content.split()) and not cells[0].startswith("#"):
            if len(cells) < 5 or "\0" in content:
                if not table.rows:
                    return None
                raise UserError(f"{path}, line {line}: a name and four numbers are needed.")
            table.rows.append(CsvRow(table, line, cells[:5]))
    return table


def read_table(path: Path, *, or_list: bool = False) -> CsvTable:
    """Read a table, or raise UserError. A row's eyes are checked only when they are asked for."""
    text, encoding = read_text(path)
    if table := parse_table(path, text, encoding) or (_listed(path, text) if or_list else None):
        return table
    raise UserError(f"{path} has no column called path: start it with a header such as {','.join(COLUMNS)}.")

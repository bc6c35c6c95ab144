"""Tables that list images: manifests, which may say whose each is, and lists of pairs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.data.files import IMAGE_SUFFIXES, Spellings, readable, visible_label, walk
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


MOST_PAIRS = 200_000

_SAME = {"1", "1.0", "1,0", "true", "yes", "y", "same", "genuine", "match", "matched", "positive"}
_DIFFERENT = {"0", "0.0", "0,0", "-1", "false", "no", "n", "different", "diff", "impostor", "imposter"}
_DIFFERENT |= {"mismatch", "mismatched", "nonmatch", "negative"}
_LABEL = re.compile(r"(is)?(same(person)?|match|genuine)|label|target|y|class|truth|groundtruth")
_FOLD = re.compile(r"(fold|split|set)(id|no|number)?")
_PATH = re.compile(r"path|file|image|img|photo")
_LAYOUT = "two paths, then 1 for the same person or 0 for different people, and perhaps a fold"

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class ListedPair:
    first: Path
    second: Path
    same: bool
    fold: str
    """Empty if the list has no folds."""


def _rows(path: Path) -> list[_Row]:
    """The cells of each line, under the delimiter that gives the most of them in the last."""
    text, _ = read_text(path)
    last = text.strip().rpartition("\n")[2].strip()
    delimiter = max(DELIMITERS, key=last.count)
    found = records(path, text, delimiter if last.count(delimiter) > 1 else " ", strict=True)
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in found]
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    if len(rows) > MOST_PAIRS + 1:
        raise UserError(f"{path} is past the limit of {MOST_PAIRS:,} pairs: split it.")
    return rows


def _is_lfw(cells: Sequence[str]) -> bool:
    """Whether a row is a name and two image numbers, or two names with a number each."""
    return [cell.isdecimal() for cell in cells] in ([False, True, True], [False, True, False, True])


def _lfw(path: Path, rows: list[_Row], folder: Path) -> list[ListedPair]:
    """The first line gives the number of folds, and the number of pairs of each kind in one."""
    heading = [] if _is_lfw(rows[0][1]) else rows.pop(0)[1]
    size = 2 * int(heading[1]) if len(heading) == 2 and heading[1].isdecimal() else 0
    files: dict[str, list[Path]] = {}
    for file, _ in walk(folder):
        files.setdefault(readable(file.stem), []).append(file)

    def find(line: int, name: str, number: str) -> Path:
        stem = readable(f"{name}_{int(number):04}")
        if not (found := files.get(stem)):
            raise UserError(
                f"{path}, line {line}: {folder} has no image {stem}. Give the folder of LFW's people."
            )
        if found[1:]:
            raise UserError(
                f"{found[0]} and {found[1]} are both {stem}: give a folder with only one copy of LFW."
            )
        return found[0]

    pairs = []
    for place, (line, cells) in enumerate(rows):
        if not _is_lfw(cells):
            raise UserError(f"{path}, line {line}: LFW's list has NAME N N, or NAME N NAME N, on each line.")
        same, fold = len(cells) == 3, str(place // size + 1) if size else ""
        first, second = find(line, *cells[:2]), find(line, cells[0] if same else cells[2], cells[-1])
        pairs.append(ListedPair(first, second, same, fold))
    return pairs


def _columns(path: Path, rows: list[_Row]) -> tuple[int, int, int, int | None]:
    """The places of the two paths, the label and the fold. A header is taken off the rows."""
    cells = [cell.lower() for cell in rows[0][1]]
    if any(re.search(r"\.[a-z]\w+$", cell) for cell in cells):
        label_first = cells[0] in _SAME | _DIFFERENT
        return (*((1, 2, 0) if label_first else (0, 1, 2)), 3 if cells[3:] else None)
    line, _ = rows.pop(0)
    words = [re.sub(r"[\W_]+", "", cell) for cell in cells]
    label, fold = (
        next((n for n, word in enumerate(words) if kind.fullmatch(word)), None) for kind in (_LABEL, _FOLD)
    )
    rest = [n for n, word in enumerate(words) if word and n not in (label, fold)]
    paths = named if len(named := [n for n in rest if _PATH.search(words[n])]) == 2 else rest
    if label is None or len(paths) != 2:
        raise UserError(
            f"{path}, line {line}: the columns cannot be told apart. Call them path1, path2, same and, "
            "if there are folds, fold."
        )
    return paths[0], paths[1], label, fold


def _table(path: Path, rows: list[_Row], folder: Path) -> list[ListedPair]:
    first, second, label, fold = _columns(path, rows)
    on_disk, own, files = Spellings(), path.parent.resolve(), dict[str, Path]()

    def find(line: int, name: str) -> Path:
        if name not in files:
            places = (
                on_disk(Path(os.path.normpath(start / name.replace("\\", "/")))) for start in (folder, own)
            )
            if not (found := next(filter(os.path.isfile, places), None)):
                raise UserError(f"{path}, line {line}: there is no file {name} in {folder}. Check the path.")
            files[name] = found
        return files[name]

    pairs = []
    for line, cells in rows:
        if len(cells) <= max(first, second, label, fold or 0):
            raise UserError(f"{path}, line {line} has too few cells: it needs {_LAYOUT}.")
        if (word := cells[label].lower()) not in _SAME | _DIFFERENT:
            raise UserError(f'{path}, line {line}: the label is "{cells[label]}". A row needs {_LAYOUT}.')
        own_fold = "" if fold is None else cells[fold]
        pairs.append(ListedPair(find(line, cells[first]), find(line, cells[second]), word in _SAME, own_fold))
    return pairs


def read_pairs(path: Path, folder: Path) -> list[ListedPair]:
    """The pairs of a list whose images are in a folder. Raises UserError, even for one missing file."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder: give the folder that holds the listed images.")
    rows = _rows(path)
    pairs = (_lfw if _is_lfw(rows[-1][1]) else _table)(path, rows, folder.resolve()) if rows else []
    if len({pair.same for pair in pairs}) < 2:
        raise UserError(f"{path} must list pairs of the same person and of different people: {_LAYOUT}.")
    return pairs

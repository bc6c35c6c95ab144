"""Lists of pairs of images, in the layouts in which benchmarks publish them.

The cells show which columns hold images and which holds the labels. Headings settle what that leaves open.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from outlierviz.core.errors import UserError
from outlierviz.data.files import IMAGE_SUFFIXES, Spellings, readable, visible_label, walk
from outlierviz.data.tables import DELIMITERS, TITLE_ROWS, read_text, records

MOST_PAIRS = 200_000

_SAME = {"true", "t", "yes", "y", "same", "genuine", "match", "matched", "positive", "target"}
_DIFFERENT = {"false", "f", "no", "n", "different", "diff", "impostor", "imposter", "negative", "nontarget"}
_DIFFERENT |= {"mismatch", "mismatched", "nonmatch"}
_LABEL = re.compile(r"(is)?(same(person)?|match|genuine)|label|target|y|class|decision|(ground)?truth")
_FOLD = re.compile(r"(fold|split|set)(id|no|number)?")
_PATH = re.compile(r".*(path|file|image|img|photo).*")
_LAYOUT = "two paths, then 1 for the same person or 0 for different people, and perhaps a fold"


@dataclass(frozen=True)
class ListedPair:
    first: Path
    second: Path
    same: bool
    fold: str = ""
    """Empty if the list has no folds."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def _word(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.lower())


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _label(cell: str) -> bool | None:
    """Whether a cell says that a pair is of one person; None if it is no label."""
    if (number := _number(cell)) is not None:
        return {1.0: True, 0.0: False, -1.0: False}.get(number)
    return _word(cell) in _SAME if _word(cell) in _SAME | _DIFFERENT else None


def _fold_name(cell: str) -> str:
    return visible_label(cell) if (number := _number(cell)) is None else f"{number:.10g}"


def _has_image_suffix(cell: str) -> bool:
    return f".{cell.rpartition('.')[2].lower()}" in IMAGE_SUFFIXES and "." in cell


def _rows(path: Path) -> list[_Row]:
    """The cells of each line, under the delimiter that sets the most images apart, or else the most cells."""
    if path.suffix.lower() == ".bin":
        raise UserError(
            f"{path} seems to be one of InsightFace's packs of images. It is a pickle, which can run any "
            "code, so it is never opened: give the benchmark's list as text, and its folder of images."
        )
    text, _ = read_text(path)
    texts = dict.fromkeys(DELIMITERS, text) | {" ": text.replace("\t", " ")}

    def yield_of(delimiter: str) -> tuple[int, int]:
        opening = islice(records(path, texts[delimiter], delimiter, strict=False), 2 * TITLE_ROWS)
        cells = [cell.strip() for _, row in opening if len(row) > 1 for cell in row if cell.strip()]
        return sum(map(_has_image_suffix, cells)), len(cells)

    delimiter = max(texts, key=yield_of)
    rows = []
    for line, cells in records(path, texts[delimiter], delimiter, strict=True):
        cells = [cell.strip() for cell in cells]
        while not cells[-1]:
            cells.pop()
        rows.append(_Row(line, cells))
    return rows


class _Images:
    """Finds the files that a list names."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder, self._on_disk = path, folder, Spellings()
        self._found: dict[str, Path | None] = {}

    @cached_property
    def _by_short_name(self) -> dict[str, list[Path]]:
        """Each image by its path and its name without the suffix, and Ann/12.jpg also as LFW's Ann_0012."""
        files: dict[str, list[Path]] = {}
        for file, name in walk(self._folder):
            stem = readable(file.stem)
            names = {stem, name.removesuffix(file.suffix)}
            if stem.isdecimal():
                names.add(_lfw_name(readable(file.parent.name), stem))
            for short_name in names:
                files.setdefault(short_name, []).append(file)
        return files

    def _at(self, name: str) -> Path | None:
        if name not in self._found:
            starts = self._folder, self._path.parent.resolve()
            places = (self._on_disk(Path(os.path.normpath(start / name))) for start in starts)
            self._found[name] = next(filter(os.path.isfile, places), None)
        return self._found[name]

    def _files(self, cell: str) -> list[Path]:
        name = cell.replace("\\", "/")
        if file := self._at(name) or self._at(visible_label(name)):
            return [file]
        return [] if _has_image_suffix(name) else self._by_short_name.get(readable(name), [])

    def __contains__(self, cell: str) -> bool:
        return bool(self._files(cell))

    def find(self, cell: str, line: int) -> Path:
        where = f"{self._path}, line {line}"
        match self._files(cell):
            case [file]:
                return file
            case [file, other, *_]:
                raise UserError(f"{where}: both {file} and {other} are {cell}. Give a folder with one copy.")
        if not cell:
            raise UserError(f"{where} has too few cells: it needs {_LAYOUT}.")
        raise UserError(f"{where}: there is no file {cell} in {self._folder}. Check the path and the folder.")


def _lfw_name(person: str, number: str) -> str:
    return f"{person}_{int(number):04}"


def _lfw_names(row: _Row) -> tuple[str, str] | None:
    """The two images of a row that is a person and two numbers, or two people with a number each."""
    match row.cells:
        case [person, first, second] if first.isdecimal() and second.isdecimal():
            return _lfw_name(person, first), _lfw_name(person, second)
        case [person, first, other, second] if first.isdecimal() and second.isdecimal():
            return _lfw_name(person, first), _lfw_name(other, second)
    return None


def _is_lfw(rows: Sequence[_Row], images: _Images) -> bool:
    """People may be numbers, and so may images. Then the folder tells `45 1 2` from `0 1 1`."""
    last = rows[-1]
    if (names := _lfw_names(last)) is None or any(map(_has_image_suffix, last.cells)):
        return False
    return names[0] in images or last.cells[0] not in images


def _lfw(path: Path, rows: list[_Row], images: _Images) -> list[ListedPair]:
    """The line above the pairs may give the number of folds, and of the pairs of each kind in one."""
    start = next(place for place, row in enumerate(rows) if _lfw_names(row))
    counts = " ".join(rows[start - 1].cells).split() if start else []
    fold_size = 2 * int(counts[1]) if len(counts) == 2 and "".join(counts).isdecimal() else 0
    pairs = []
    for place, row in enumerate(rows[start:]):
        if (names := _lfw_names(row)) is None:
            raise UserError(
                f"{path}, line {row.line}: LFW's list has NAME N N, or NAME N NAME N, on each line."
            )
        first, second = (images.find(name, row.line) for name in names)
        same = len(row.cells) == 3 or row.cells[0] == row.cells[2]
        pairs.append(ListedPair(first, second, same, str(place // fold_size + 1) if fold_size else ""))
    return pairs


class _Table:
    """The rows from the first that names an image, and the headings above them."""

    def __init__(self, path: Path, rows: list[_Row], images: _Images) -> None:
        self._path, self._images = path, images
        with_suffixes = any(_has_image_suffix(cell) for row in rows for cell in row.cells)
        self._is_image = _has_image_suffix if with_suffixes else images.__contains__
        start = next((place for place, row in enumerate(rows) if any(map(self._is_image, row.cells))), None)
        if start is None:
            raise UserError(f"{path} names no image in the folder: a row needs {_LAYOUT}.")
        above = rows[start - 1].cells if start else []
        self._rows = [row for row in rows[start:] if row.cells != above and not self._is_comment(row)]
        self._columns = range(max(len(row.cells) for row in self._rows))
        words = [_word(cell) for cell in above]
        known = any(heading.fullmatch(word) for word in words for heading in (_PATH, _LABEL, _FOLD))
        self._headings = words if known and len(words) > 2 else []

    def _is_comment(self, row: _Row) -> bool:
        return row.cells[0].startswith("#") and row.cells[0] not in self._images

    def _cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self._rows]

    def _named(self, heading: re.Pattern[str], columns: Iterable[int]) -> list[int]:
        return [n for n in columns if n < len(self._headings) and heading.fullmatch(self._headings[n])]

    def _unclear(self, what: str) -> UserError:
        return UserError(
            f"{self._path}, line {self._rows[0].line}: the columns cannot be told apart, since {what}. "
            "Call them path1, path2, same and, if there are folds, fold."
        )

    def _image_columns(self) -> list[int]:
        def holds_images(column: int) -> bool:
            cells = self._cells(column)
            # Labels are no images, though there may be files 0.jpg and 1.jpg.
            return 2 * sum(map(self._is_image, cells)) >= len(cells) and set(map(_label, cells)) != {
                True,
                False,
            }

        folds = self._named(_FOLD, self._columns)
        columns = [column for column in self._columns if column not in folds and holds_images(column)]
        if len(columns) > 2:
            columns = self._named(_PATH, columns) or columns
        if len(columns) not in (1, 2):
            raise self._unclear(f"{len(columns)} of them hold images")
        headings = dict(enumerate(self._headings))
        if len({headings.get(column, "")[:-1] for column in columns}) == 1:  # Such as path2 and path1.
            columns.sort(key=lambda column: headings.get(column, ""))
        return columns

    def _label_column(self, others: list[int]) -> int:
        if not others:
            raise UserError(f"{self._path}, line {self._rows[0].line} has too few cells: it needs {_LAYOUT}.")
        labels = {column: tuple(map(_label, self._cells(column))) for column in others}
        named = self._named(_LABEL, others)
        not_folds = [column for column in others if column not in self._named(_FOLD, others)]
        columns = [column for column in named or not_folds if set(labels[column]) == {True, False}]
        if not columns:  # Each row is checked later. The nearest column gives the most useful message.
            return min(named or others, key=lambda column: labels[column].count(None))
        in_usual_place = columns[0] == 2 and not self._headings
        if len({labels[column] for column in columns}) > 1 and not in_usual_place:
            raise self._unclear("several of them could be the labels")
        return columns[0]

    def _folds(self, others: list[int], same: list[bool]) -> list[str]:
        """The column that is named so or, without headings, the one whose every value has both labels."""
        if named := self._named(_FOLD, others):
            folds = list(map(_fold_name, self._cells(named[0])))
            if any(folds) and not all(folds):
                raise UserError(f"{self._path}, line {self._rows[folds.index('')].line} has no fold: add it.")
            return folds
        unnamed = [] if self._headings else map(self._cells, others)
        fitting = [
            cells for cells in unnamed if len(set(zip(cells, same, strict=True))) == 2 * len(set(cells))
        ]
        return fitting[0] if len(fitting) == 1 else [""] * len(same)

    def _file(self, row: _Row, column: int) -> Path:
        return self._images.find(row.cell(column), row.line)

    def pairs(self) -> list[ListedPair]:
        images = self._image_columns()
        others = [column for column in self._columns if column not in images]
        if len(images) == 1:
            return self._on_two_lines(images[0], others)
        label, pairs = self._label_column(others), []
        for row in self._rows:
            first, second = (self._file(row, column) for column in images)
            if (same := _label(row.cell(label))) is None:
                raise UserError(
                    f'{self._path}, line {row.line}: the label is "{row.cell(label)}". A row needs {_LAYOUT}.'
                )
            pairs.append(ListedPair(first, second, same))
        others.remove(label)
        folds = self._folds(others, [pair.same for pair in pairs])
        return [replace(pair, fold=fold) for pair, fold in zip(pairs, folds, strict=True)]

    def _on_two_lines(self, image: int, others: list[int]) -> list[ListedPair]:
        """As in CPLFW and CALFW. Different people have 0, and one person has 1 or, in CALFW, the fold."""
        marks = self._cells(others[0]) if len(others) == 1 else [""]
        if marks[::2] != marks[1::2] or not all(map(str.isdecimal, marks)):
            places = (n for n in range(0, len(marks), 2) if marks[n + 1 : n + 2] != [marks[n]])
            raise UserError(
                f"{self._path}, line {self._rows[next(places, 0)].line}: a row needs {_LAYOUT}. Or give each "
                "pair two lines, each with a path and the same label."
            )
        numbers = [int(mark) for mark in marks[::2]]
        folds, different_in_all, different_so_far = max(numbers), numbers.count(0), 0
        pairs = []
        for number, first, second in zip(numbers, self._rows[::2], self._rows[1::2], strict=True):
            fold = number
            if number == 0:  # These pairs go to the folds in their order, and in equal shares.
                fold = different_so_far * folds // different_in_all + 1
                different_so_far += 1
            pairs.append(
                ListedPair(self._file(first, image), self._file(second, image), number > 0, str(fold))
            )
        return pairs


def read_pairs(path: Path, folder: Path) -> list[ListedPair]:
    """The pairs of a list whose images are in a folder. Raises UserError, even for one missing file."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder: give the folder that holds the listed images.")
    rows, images, pairs = _rows(path), _Images(path, folder.resolve()), []
    if rows:
        pairs = _lfw(path, rows, images) if _is_lfw(rows, images) else _Table(path, rows, images).pairs()
    if len(pairs) > MOST_PAIRS:
        raise UserError(f"{path} is past the limit of {MOST_PAIRS:,} pairs: split it.")
    if len({pair.same for pair in pairs}) < 2:
        raise UserError(f"{path} must list pairs of the same person and of different people: {_LAYOUT}.")
    return pairs

"""The eyes that tables give, and the files that other tools leave beside an image, and which of them wins."""

import json
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from statistics import fmean

from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo, london_folder, resource, user_folder
from outlierviz.core.text import plural
from outlierviz.core.types import Eyes, Size
from outlierviz.data.dataset import FOUND, MODEL_LABELLED, NOMINAL, PLACED, Entry
from outlierviz.data.eyes.check import checked, outdated_rows
from outlierviz.data.eyes.detect import UNKNOWN_CONFIDENCE
from outlierviz.data.eyes.fingerprint import (
    EYES_FILE,
    LISTED,
    MANIFEST,
    SIDECAR,
    eyes_in,
    guess_in,
    knows_its_turn,
    picture_in,
    shows,
    source_of,
)
from outlierviz.data.files import PathKeys, readable
from outlierviz.data.tables import EYE_COLUMNS, CsvRow, CsvTable, eyes_from, fault, read_table, read_text

_PUPIL = re.compile(r"pupil|iris", re.IGNORECASE)
_EYE = re.compile(r"eye(?!.?(?:brow|lid|lash|glass|wear|corner))", re.IGNORECASE)


def _bioid(text: str, size: Size) -> list[str]:
    numbers = " ".join(line for line in text.splitlines() if not line.lstrip().startswith("#")).split()
    if len(numbers) != 4:
        raise ValueError
    return numbers


def _ibug(text: str, size: Size) -> list[float]:
    numbers = [float(word) for word in text.partition("{")[2].partition("}")[0].split()]
    if len(numbers) != 2 * 68:
        raise ValueError
    xs, ys = numbers[0::2], numbers[1::2]
    left, right = slice(36, 42), slice(42, 48)
    return [fmean(axis[eye]) - 1 for eye in (left, right) for axis in (xs, ys)]  # Its first pixel is (1, 1).


def _labelme(text: str, size: Size) -> list[float] | None:
    document = json.loads(text)
    if not isinstance(document, dict) or "shapes" not in document:
        return None  # Some other tool's.
    shapes = [shape for shape in document["shapes"] if shape.get("shape_type") not in ("rectangle", "circle")]
    pupils = [shape for shape in shapes if _PUPIL.search(str(shape.get("label")))]
    eyes = [shape for shape in shapes if _EYE.search(str(shape.get("label")))]
    chosen = pupils or eyes or shapes
    if len(chosen) == 2 and (pupils or eyes):  # Each may be an outline.
        left, right = ([fmean(axis) for axis in zip(*shape["points"], strict=True)] for shape in chosen)
    else:
        left, right = (point for shape in chosen for point in shape["points"])
    # It counts from the first pixel's corner, and says the size of the copy that it showed.
    across = size[1] / (document.get("imageWidth") or size[1])
    down = size[0] / (document.get("imageHeight") or size[0])
    if not math.isclose(across, down, rel_tol=0.02):
        across = down = 1  # It may have shown the image unturned. The check of the eyes decides.
    return [number for x, y in (left, right) for number in (x * across - 0.5, y * down - 0.5)]


READERS: dict[str, tuple[Callable[[str, Size], list[str] | list[float] | None], str]] = {
    ".eye": (_bioid, "four numbers"),
    ".pts": (_ibug, "68 points between braces"),
    ".json": (_labelme, "two labelme points"),
}


def read_sidecar(path: Path, size: Size) -> Eyes | None:
    """The eyes for an image of this size, or None if the file is not about faces at all.

    Raises UserError if it is, and gives no two eyes.
    """
    reader, expected = READERS[path.suffix.lower()]
    try:
        numbers = reader(read_text(path)[0], size)
    except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError) as error:
        raise UserError(f"{path} should hold {expected}.") from error
    return eyes_from([str(number) for number in numbers], str(path)) if numbers else None


EYE_TABLE = "eyes.csv"


def own_table() -> Path:
    """Where eyes go that cannot be saved beside the data."""
    return user_folder("data") / EYE_TABLE


@cache
def demo_folder() -> Path:
    return resource("demo").resolve()


def eye_tables_above(folder: Path) -> list[Path]:
    """Every eyes.csv that may list a folder's images, nearest first."""
    if folder.is_relative_to(london_folder()):
        return []
    folders = [demo_folder()] if folder.is_relative_to(demo_folder()) else [folder, *folder.parents]
    return [each / EYE_TABLE for each in folders if os.path.isfile(each / EYE_TABLE)]  # noqa: PTH113 (never raises)


@dataclass(frozen=True)
class _Offer:
    """Eyes that are written down for an image."""

    source: str
    origin: str
    """The table, or the kind of sidecar, in words."""
    written: CsvRow | Path
    eyes: Eyes

    @property
    def knows_its_turn(self) -> bool:
        return isinstance(self.written, CsvRow) and knows_its_turn(self.written)

    @property
    def needs_checking(self) -> bool:
        """Whether the eyes may have been misread. Those that this program wrote for this picture were not."""
        return not (isinstance(self.written, CsvRow) and picture_in(self.written) and self.knows_its_turn)


class _Index:
    """A table's rows that have eyes, by the file that they name."""

    def __init__(self, table: CsvTable, place: PathKeys, default: str) -> None:
        self.default, self._origin = default, str(table.path)
        self.rows: dict[str, list[CsvRow]] = {}
        for row in table.rows:
            if row.has_eyes and row["source"].lower() != NOMINAL:
                self.rows.setdefault(place(row.file), []).append(row)
        self._outdated = set() if table.path.is_relative_to(demo_folder()) else outdated_rows(table)

    def _fits(self, row: CsvRow, entry: Entry) -> bool:
        if picture := picture_in(row):
            return shows(entry, picture)
        # The program writes no eyes outside an image, so if its own are there, the image is another.
        own = row["source"].lower() in (FOUND, PLACED)
        return row not in self._outdated and not (own and fault(row.eyes(), entry.size))

    def find(self, key: str, entry: Entry, stale: set[str]) -> list[_Offer]:
        """The row for the entry's picture, if any. Its name joins `stale` if there are only others."""
        listed = self.rows.get(key, [])
        rows = [row for row in listed if self._fits(row, entry)]
        if listed and not rows:
            stale.add(entry.name)
        if len(rows) > 1:
            # Someone's eyes win over guesses, and the latest row with a fingerprint over all others.
            rows = [row for row in rows if source_of(row) != FOUND] or rows[:1]
            rows = [row for row in rows if picture_in(row)][-1:] or rows
        for other in rows[1:]:
            if other.eyes() != rows[0].eyes():
                raise UserError(
                    f"{other.where}: line {rows[0].line} gives it other eyes. Remove one of the two."
                )
        return [_Offer(source_of(row, self.default), self._origin, row, eyes_in(row)) for row in rows[:1]]


def _chosen(path: Path, entries: Sequence[Entry], place: PathKeys, notes: list[str]) -> _Index:
    """A table that the user named. A row that names no file may name one by the end of its path."""
    table = read_table(path, or_list=True)
    if EYE_COLUMNS[0] not in table.columns:
        raise UserError(f"{path} has no eyes: it needs the columns {', '.join(EYE_COLUMNS)}.")
    index = _Index(table, place, EYES_FILE)
    keys = {place(entry.path): entry for entry in entries}
    loose = [index.rows.pop(key) for key in list(index.rows) if key not in keys and not os.path.lexists(key)]
    if loose:
        endings: dict[str, set[str]] = {}
        for key, entry in keys.items():
            for parts in (entry.path.parts, entry.path.with_suffix("").parts):
                for depth in range(1, entry.name.count("/") + 3):
                    endings.setdefault(readable("/".join(parts[-depth:])), set()).add(key)
        for rows in loose:
            if len(meant := endings.get(readable(rows[0].name), set())) > 1:
                raise UserError(f"{rows[0].where} fits {len(meant)} images: put its folder before the name.")
            for key in meant:
                index.rows.setdefault(key, []).extend(rows)
    if not (used := sum(key in keys for key in index.rows)):
        raise UserError(
            f"{path} gives eyes for none of the images: its paths should be relative to its folder."
        )
    notes.append(f"{path.name} lists eyes for {used} of the {len(keys)} images.")
    return index


def _folder_of(entry: Entry) -> str:
    return os.path.dirname(entry.path)  # noqa: PTH120 (far quicker)


class _Lookup:
    """Reads each table and lists each folder once."""

    def __init__(self, roots: Sequence[Path], notes: list[str]) -> None:
        self.place, self.roots, self.notes = PathKeys(), roots, notes
        self.table, self.tables = cache(self._table), cache(self._tables)
        self.sidecars = cache(self._sidecars)
        self.unusable: list[str] = []
        self._has_own = own_table().is_file()

    def _table(self, path: Path) -> _Index:
        ours = any(path.is_relative_to(root) for root in self.roots)
        try:
            table = read_table(path)
            # A wide table that is no manifest was meant to give eyes, under other headings.
            if len(table.header) > len(EYE_COLUMNS) and not {EYE_COLUMNS[0], "person"} & table.columns.keys():
                raise UserError(f"{path} has no eyes: it needs the columns {', '.join(EYE_COLUMNS)}.")
        except UserError as error:
            if ours or path == own_table():
                raise
            self.notes.append(f"Not used: {error}")  # It lies above the data, and may be about anything.
            table = CsvTable(path)
        return _Index(table, self.place, LISTED)

    def _tables(self, place: str) -> list[_Index]:
        folder = Path(place)
        paths = eye_tables_above(folder)
        if self._has_own and not in_demo(folder):
            paths.insert(0, own_table())
        return [self.table(path) for path in paths]

    def _sidecars(self, folder: str) -> dict[str, list[Path]]:
        paths: dict[str, list[Path]] = {}
        with suppress(OSError):
            for name in sorted(os.listdir(folder)):  # noqa: PTH208 (far quicker)
                if name.lower().endswith(tuple(READERS)):
                    paths.setdefault(name.rpartition(".")[0], []).append(Path(folder, name))
        return paths

    def beside(self, entry: Entry) -> Iterator[_Offer]:
        found = self.sidecars(_folder_of(entry))
        for path in found.get(entry.path.stem, ()) if found else ():
            try:
                if eyes := read_sidecar(path, entry.size):
                    yield _Offer(SIDECAR, f"the {path.suffix.lower()} files", path, eyes)
            except UserError as error:
                self.unusable.append(str(error))


def _best_offer(entry: Entry, rows: list[_Offer], lookup: _Lookup) -> _Offer | None:
    """What people gave, in rows and then in sidecars, comes before what machines did."""
    by_people = (offer for offer in rows if offer.source not in (FOUND, MODEL_LABELLED))
    return next(chain(by_people, lookup.beside(entry), rows), None)


def _taking(entry: Entry, offer: _Offer) -> Entry:
    row = offer.written if isinstance(offer.written, CsvRow) else None
    if wrong := fault(offer.eyes, entry.size):
        raise UserError(f"{row.where if row else offer.written}: {wrong}. Correct or remove these eyes.")
    entry = replace(entry, eyes=offer.eyes, source=offer.source)
    if offer.source != FOUND:
        return entry
    if guess := row and guess_in(row):
        return replace(entry, confidence=guess.confidence, several_faces=guess.several_faces)
    return replace(entry, confidence=UNKNOWN_CONFIDENCE)


def _stale_note(names: Sequence[str]) -> str:
    others = f" and {plural(len(names) - 3, 'other')}" if len(names) > 3 else ""
    return (
        f"The picture has changed since its eyes were saved, so they are found afresh: "
        f"{', '.join(names[:3])}{others}. Eyes that were placed stay in their table, for the earlier picture."
    )


def _unused_rows(lookup: _Lookup, entries: Sequence[Entry]) -> Iterator[str]:
    """A note for each of the data's own tables that lists files that are not there."""
    keys = {lookup.place(entry.path) for entry in entries}
    for path in filter(Path.is_file, (root / EYE_TABLE for root in lookup.roots)):
        rows = lookup.table(path).rows
        if lost := [rows[key][0] for key in rows if key not in keys and not os.path.lexists(key)]:
            yield f"{lost[0].where} names no file. Rows like it, which are not used: {len(lost)}."


def _check(
    given: dict[str, Entry], offers: dict[str, _Offer], notes: list[str], *, trust: bool
) -> dict[str, Entry]:
    """Check each table's eyes against the faces. Returns the entries whose eyes had to swap, by name."""
    groups: dict[tuple[str, bool], list[Entry]] = {}
    for name, offer in offers.items():
        if offer.needs_checking and offer.origin != str(demo_folder() / EYE_TABLE):
            is_our_own = offer.source in (FOUND, PLACED)
            groups.setdefault((offer.origin, is_our_own), []).append(given[name])
    turned: dict[str, Entry] = {}
    for (origin, _), group in groups.items():
        swapped, note = checked(group, origin, trust=trust)
        turned |= {entry.name: entry for entry in swapped if not offers[entry.name].knows_its_turn}
        if note:
            notes.append(note)
    return turned


def with_given_eyes(
    entries: Sequence[Entry],
    roots: Sequence[Path],
    manifests: Sequence[CsvTable],
    eyes_file: Path | None,
    *,
    trust: bool = False,
) -> tuple[list[Entry], list[str]]:
    """The entries with whatever eyes are written down for their pictures, guesses included; and notes.

    Raises UserError if most of a table's eyes miss their faces, unless they are to be trusted.
    """
    notes: list[str] = []
    lookup = _Lookup(roots, notes)
    chosen = [_chosen(eyes_file, entries, lookup.place, notes)] if eyes_file else []
    in_manifests = [_Index(table, lookup.place, MANIFEST) for table in manifests]
    stale: set[str] = set()

    def rows_for(entry: Entry, tables: Sequence[_Index]) -> list[_Offer]:
        return [offer for table in tables for offer in table.find(lookup.place(entry.path), entry, stale)]

    offers: dict[str, _Offer] = {}
    given: dict[str, Entry] = {}
    overruled = 0
    for entry in entries:
        tables = lookup.tables(_folder_of(entry))
        if entry.problem:
            continue
        saved, asked = rows_for(entry, tables), rows_for(entry, chosen)
        placed = [offer for offer in saved if offer.source == PLACED]
        if placed and asked and placed[0].eyes != asked[0].eyes:
            overruled += 1
        if offer := _best_offer(entry, placed + asked + saved + rows_for(entry, in_manifests), lookup):
            offers[entry.name] = offer
            given[entry.name] = _taking(entry, offer)

    if renewed := [entry.name for entry in entries if entry.name in stale and entry.name not in given]:
        notes.insert(0, _stale_note(renewed))
    if lookup.unusable:
        notes.append(f"{lookup.unusable[0]} Files like it, which are not used: {len(lookup.unusable)}.")
    if overruled:
        notes.append(f"Eyes that were placed in the window win over that file in {overruled} of them.")
    given |= _check(given, offers, notes, trust=trust)
    notes += _unused_rows(lookup, entries)
    return [given.get(entry.name, entry) for entry in entries], notes

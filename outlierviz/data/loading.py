"""From a `Source` to a `Dataset`."""

import csv
import re
from dataclasses import replace
from pathlib import Path

from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.core.folders import resource
from outlierviz.core.threads import spread
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.images import read_photo
from outlierviz.data.known import yale_angle, yale_subset
from outlierviz.imaging.geometry import Frame


def _entries(given: Path, role: str) -> list[Entry]:
    root = given.resolve()
    if not root.exists():
        raise UserError(f"{given} does not exist: check the path.")
    rows = {}
    for table in (folder / "eyes.csv" for folder in (root, *root.parents)):
        if table.is_file():
            rows |= {
                table.parent / row["path"]: row for row in csv.DictReader(table.read_text().splitlines())
            }
    entries = []
    paths = root.rglob("*") if root.is_dir() else [root]
    for path in sorted(paths, key=lambda path: [part.zfill(20) for part in re.split(r"(\d+)", str(path))]):
        if path.suffix.lower() not in (".png", ".pgm", ".jpg", ".bmp") or "Ambient" in path.name:
            continue
        with Image.open(path) as image:
            size = image.size[::-1]
        name = path.relative_to(root if root.is_dir() else root.parent).as_posix()
        stamp = path.stat().st_size, path.stat().st_mtime_ns
        entry = Entry(
            path, f"{role}/{name}" if role == "probe" else name, path.parent.name, "", role, size, stamp=stamp
        )
        if row := rows.get(path):
            a, b, c, d = (float(row[key]) for key in ("left_x", "left_y", "right_x", "right_y"))
            entry = replace(entry, eyes=((a, b), (c, d)), source=row.get("source") or "placed")
        elif (angle := yale_angle(path.name)) is not None:
            entry = replace(entry, eyes=((36, 44), (131, 44)), source="nominal", condition=yale_subset(angle))
        entries.append(entry)
    return entries


def _guessed(entry: Entry) -> Entry:
    if entry.eyes:
        return entry
    from outlierviz.imaging.eyes import find_faces

    faces = find_faces(read_photo(entry.path).pixels)  # type: ignore[arg-type]
    return (
        replace(entry, eyes=faces[0].eyes, source="found", confidence=faces[0].confidence) if faces else entry
    )


def load(source: Source) -> Dataset:
    """Read the data that a source names."""
    entries = _entries(source.gallery or source.data or resource("demo"), "gallery" if source.gallery else "")
    first, people = entries[0], {entry.person for entry in entries}
    if source.probes:
        entries += [
            e if e.person in people else replace(e, person=None) for e in _entries(source.probes, "probe")
        ]
    entries = spread(_guessed, entries, label="Finding eyes")
    frame = Frame(first.size, first.eyes) if first.source == "nominal" and first.eyes else Frame.standard()
    own = "yaleb" if first.source == "nominal" else "first:1" if source.data else "first:5"
    return Dataset(source, tuple(entries), frame, "roles" if source.gallery else own)


def refreshed(dataset: Dataset) -> Dataset:
    """The data set with any changed image file read again; the same object if none has changed."""
    same = all(e.stamp == ((stat := e.path.stat()).st_size, stat.st_mtime_ns) for e in dataset.entries)
    return dataset if same else load(dataset.source)

"""Reading data: list the files, read the names, gather the eyes, and freeze the data set.

Between the last two steps, `matching.opening` checks the names against the faces.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.duplicates import identical_files
from outlierviz.data.eyes.crops import aligned
from outlierviz.data.eyes.read import EYE_TABLE, demo_folder, own_table, with_given_eyes
from outlierviz.data.files import natural, readable, stamp
from outlierviz.data.listing import Listing, list_files, list_images, root_of
from outlierviz.data.names import Reading
from outlierviz.data.public_sets import known_set
from outlierviz.data.readings import Readings
from outlierviz.data.words import gallery_conditions
from outlierviz.imaging.geometry import CropTemplate


def _distinct(entries: Sequence[Entry]) -> list[Entry]:
    """The entries, with ` (2)` after a name that has come before."""
    named: dict[str, Entry] = {}
    for entry in entries:
        name, copy = entry.name, 1
        while name in named:
            copy += 1
            name = f"{entry.name} ({copy})"
        named[name] = replace(entry, name=name) if copy > 1 else entry
    return list(named.values())


def _joined(data: Listing, probes: Listing | None) -> list[Entry]:
    """The entries of both listings, under names that differ.

    A test image that is also among the data keeps the name that it has there. If other names clash, the test
    images get their folder's name in front.
    """
    if probes is None:
        return _distinct(data.entries)
    names = {entry.path: entry.name for entry in data.entries}
    taken = set(names.values())
    clash = any(entry.name in taken and entry.path not in names for entry in probes.entries)
    prefix = f"{readable(root_of(probes.given).name)}/" if clash else ""
    tests = (replace(entry, name=names.get(entry.path, prefix + entry.name)) for entry in probes.entries)
    return _distinct([*data.entries, *tests])


def _default_protocol(entries: Sequence[Entry], path: Path) -> str:
    """The protocol that the data suggest: by their roles, as a public set, or by a folder such as `train`."""
    if any(entry.role == "gallery" for entry in entries):
        return "roles"
    if known := known_set([entry.path.name for entry in entries]):
        return known.protocols[0]
    chosen = gallery_conditions(sorted({entry.condition for entry in entries} - {""}, key=natural))
    enrolled = {entry.person for entry in entries if entry.condition in chosen}
    tested = {entry.person for entry in entries if entry.condition not in chosen}
    can_be_listed = not any("," in condition for condition in chosen)
    # Folders called train and test may hold different people, and are then no gallery and its tests.
    same_people = 2 * len(enrolled & tested) >= max(1, min(len(enrolled), len(tested)))
    if can_be_listed and same_people:
        return f"condition:{','.join(chosen)}"
    return "first:5" if path.resolve() == demo_folder() else "first:1"


def _under_two_names(entries: Sequence[Entry]) -> str:
    """A note on files that are there twice, as two people. A batch also finds copies that were converted."""
    named = [entry for entry in entries if entry.person]
    pairs = [
        f"{named[first].name} is {named[second].name}"
        for first, second in identical_files(named)
        if named[first].person != named[second].person
    ]
    return f"The same photo is under two names: {some(pairs, 3)}." if pairs else ""


def _watched(
    source: Source, entries: Sequence[Entry], roots: Sequence[Path]
) -> tuple[tuple[Path, tuple[int, int]], ...]:
    folders = {*roots, *(entry.path.parent for entry in entries)}
    tables = {folder / EYE_TABLE for each in folders for folder in (each, *each.parents)}
    named = (path.absolute() for path in source.given().values() if isinstance(path, Path))
    return tuple((path, stamp(path)) for path in {*folders, *tables, *named, own_table()})


@dataclass(frozen=True, eq=False)
class Draft:
    """Data whose images have their eyes, and whose people are not settled yet."""

    source: Source
    readings: Readings
    entries: list[Entry]
    template: CropTemplate
    notes: tuple[str, ...]
    remarks: tuple[str, ...]
    watched: tuple[tuple[Path, tuple[int, int]], ...]

    def frozen(self, reading: Reading, doubt: str = "") -> Dataset:
        """The data set under one reading of the names."""
        labels = zip(self.entries, reading.people, reading.conditions, strict=True)
        entries = tuple(
            replace(entry, person=person, condition=condition) for entry, person, condition in labels
        )
        data = self.readings.data
        protocol = _default_protocol(entries[: len(data.entries)], data.given)
        notes = tuple(filter(None, (doubt, _under_two_names(entries), *self.notes)))
        return Dataset(
            source=self.source,
            entries=entries,
            template=self.template,
            protocol=protocol,
            notes=notes,
            watched=self.watched,
            origin=reading.origin,
            remarks=self.remarks,
        )


def draft(source: Source, listed: Listing | None = None) -> Draft:
    """Take every step before the check. Only photos that are new to the eye finder are decoded."""
    if source.data and source.gallery:
        raise UserError(f"Give either the data {source.data} or the gallery {source.gallery}, not both.")
    data = listed or list_images(
        source.gallery or source.data or demo_folder(), "gallery" if source.gallery else ""
    )
    probes = list_images(source.probes, "probe") if source.probes else None
    listings = [data, probes] if probes else [data]

    readings = Readings(data, probes, source.person_pattern)
    _ = readings.plainest  # A mistake in a pattern is reported before the slow search for eyes.

    roots = [root_of(each.given) for each in listings if not each.lone]
    manifests = [each.manifest for each in listings if each.manifest]
    entries, on_eyes = with_given_eyes(
        _joined(data, probes), roots, manifests, source.eyes, trust=source.trust
    )
    entries, template, on_alignment = aligned(entries, source.align, rough=source.rough_eyes)
    notes = dict.fromkeys([*(note for each in listings for note in each.notes), *on_eyes])
    remarks = (*on_alignment, *(remark for each in listings for remark in each.remarks))
    return Draft(source, readings, entries, template, tuple(notes), remarks, _watched(source, entries, roots))


def load(source: Source) -> Dataset:
    """Read data without checking the names against the faces, for work that needs only images and eyes."""
    unchecked = draft(source)
    return unchecked.frozen(unchecked.readings.plainest)


def load_listed(source: Source, files: Iterable[Path]) -> Dataset:
    """Read only some files of the folder `source.data`, and take none of them for anyone in particular."""
    read = draft(source, list_files(source.data or Path(), files))
    return Dataset(source, tuple(read.entries), read.template, "roles", read.notes)

"""Making a data set, from files or from the arrays and Pillow images that a program hands over.

Between the last two steps, `matching.opening` checks the names against the faces.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import kind_of, plural, some
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Dataset, Entry, Source, digest_of
from outlierviz.data.duplicates import identical_files
from outlierviz.data.eyes.check import upright
from outlierviz.data.eyes.crops import aligned
from outlierviz.data.eyes.read import EYE_TABLE, demo_folder, own_table, with_given_eyes
from outlierviz.data.files import natural, readable, stamp, visible_label
from outlierviz.data.images import ImageArray, is_image, pixels_of, shared_limits
from outlierviz.data.listing import Listing, list_files, list_images, root_of
from outlierviz.data.names import Reading, gallery_conditions
from outlierviz.data.public_sets import known_set
from outlierviz.data.readings import Readings
from outlierviz.data.tables import fault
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


def typed_eyes(given: Any) -> Eyes:
    """Two eyes from any four numbers, flat or in pairs."""
    try:
        a, b, c, d = np.asarray(given, float).ravel().tolist()
    except (ValueError, TypeError):
        raise UserError(f"Eyes are two points, ((x, y), (x, y)), and {kind_of(given)} is not that.") from None
    return (a, b), (c, d)


def _is_stack(given: Any) -> bool:
    """Whether an array holds several images, as opposed to one."""
    shape = np.shape(given)
    return len(shape) > 3 or (len(shape) == 3 and shape[2] > 4)


def _listed(images: Any) -> list[Any]:
    """Each image, from one image, a stack of them, or any collection."""
    if is_image(images) and np.asarray(images).dtype != object:
        return list(np.asarray(images)) if _is_stack(images) else [images]
    if not isinstance(images, Iterable) or isinstance(images, str | bytes):
        raise UserError(f"Faces are a path, or arrays or Pillow images, not {kind_of(images)}.")
    return list(images)


def _labelled(given: Any) -> tuple[list[Any], Any]:
    """The images, and their people if the collection knows them."""
    if not isinstance(given, Mapping):
        return _listed(given), None
    if "images" in given and "target" in given:  # As scikit-learn gives its face sets.
        people, names = given["target"], given.get("target_names")
        if names is not None:
            people = [names[number] for number in people]
        return _listed(given["images"]), people
    pairs = [(image, person) for person, own in given.items() for image in _listed(own)]
    return [image for image, _ in pairs], [person for _, person in pairs]


def _one_each(values: Any, count: int, what: str) -> list[Any]:
    if values is None:
        return [None] * count
    if (
        not isinstance(values, Iterable)
        or isinstance(values, str | Mapping)
        or not getattr(values, "ndim", 1)
    ):
        raise UserError(f"The {what} are a list with an item for each image, not {kind_of(values)}.")
    if len(listed := list(values)) != count:
        raise UserError(
            f"The {what} have {plural(len(listed), 'item')} for {plural(count, 'image')}: give one for each. "
            "A stack of images has the shape (n, h, w) or (n, h, w, 3)."
        )
    return listed


def _label(value: Any) -> str:
    """A label as text. None and NaN, by which tables mark a gap, are no label."""
    value = value.item() if getattr(value, "shape", None) == () else value
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    return visible_label(str(value))


def _image_arrays(images: Sequence[Any]) -> list[ImageArray]:
    arrays = []
    for index, image in enumerate(images):
        try:
            arrays.append(pixels_of(image))
        except UserError as error:
            raise UserError(f"At index {index}: {error}" if images[1:] else str(error)) from None
    types = {array.dtype for array in arrays}
    between = {each: shared_limits([array for array in arrays if array.dtype == each]) for each in types}
    return [ImageArray.of(array, between[array.dtype]) for array in arrays]


def _with_eyes(entry: Entry, given: Any) -> Entry:
    if given is None:
        return entry
    if wrong := fault(eyes := typed_eyes(given), entry.size):
        raise UserError(f"{entry.name}: {wrong}. Give other eyes.")
    return replace(entry, eyes=upright(entry, eyes), source="given")


def entries_of(
    given: Any, role: str = "", *, people: Any = None, conditions: Any = None, eyes: Any = None
) -> list[Entry]:
    """An entry for each image, in the order given. It is named by its person and its place among theirs."""
    images, known = _labelled(given)
    if not images:
        raise UserError("There is no image among the faces that were given.")
    columns = {"people": known if people is None else people, "conditions": conditions, "eyes": eyes}
    rows = [_one_each(values, len(images), what) for what, values in columns.items()]
    counts, entries = Counter[str](), []
    for array, person, condition, points in zip(_image_arrays(images), *rows, strict=True):
        label = _label(person)
        counts[label] += 1
        number = f"test {counts[label]}" if role == "probe" else counts[label]
        name = f"{label or 'image'}/{number}"
        entry = Entry.in_memory(array, name, label or None)
        entries.append(_with_eyes(replace(entry, condition=_label(condition), role=role), points))
    return entries


def dataset_of(entries: Sequence[Entry], align: str = "auto") -> Dataset:
    """A data set of entries in memory. Crops are told from photos, and eyes are found, as for files."""
    if not any(entry.person or entry.role == "gallery" for entry in entries):
        raise UserError("These images are of nobody: give their people, with a name or a number for each.")
    source = Source(align=align, arrays=digest_of(entries))
    done, template, remarks = aligned(entries, align)
    protocol = "roles" if entries[0].role == "gallery" else "first:1"
    return Dataset(source, tuple(done), template, protocol, origin="their labels", remarks=tuple(remarks))


def with_tests(dataset: Dataset, tests: Sequence[Entry]) -> Dataset:
    """The data set with further test images at its end, aligned as if they had been opened with it."""
    entries = list(dataset.entries)
    taken = set(dataset.named)
    for entry in tests:
        name = entry.name
        while name in taken:
            name += " (2)"
        taken.add(name)
        entries.append(replace(entry, name=name, role="probe"))
    done, template, remarks = aligned(entries, dataset.source.align)
    if dataset.source.subset:  # The images that are left may be too few to show again that they are crops.
        done[: len(dataset.entries)], template = dataset.entries, dataset.template
    file = next((entry.path for entry in tests if not entry.array), dataset.source.probes)
    whole = replace(dataset, source=replace(dataset.source, probes=file), template=template)
    return replace(whole.holding(done), remarks=tuple(remarks))

"""Data sets of arrays and Pillow images, which a program hands over in place of files."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.text import kind_of, plural
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Dataset, Entry, Source, digest_of
from outlierviz.data.eyes.check import upright
from outlierviz.data.eyes.crops import aligned
from outlierviz.data.files import visible_label
from outlierviz.data.image_sources import ImageArray, is_image, pixels_of, shared_limits
from outlierviz.data.tables import fault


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

"""Splitting a data set into a gallery and test images. Nothing is skipped before the split."""

import random
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural, some
from outlierviz.data.dataset import Dataset, Entry, KeptGallery
from outlierviz.data.duplicates import find_copies
from outlierviz.data.files import natural
from outlierviz.data.public_sets import (
    AR,
    AR_CONDITIONS,
    YALE_B,
    ar_number,
    known_set,
    yale_angle,
    yale_pose,
    yale_subset,
)

_OFFERED_COUNTS = 1, 2, 3, 5, 10
_MOST_OFFERED_CONDITIONS = 8
"""More would make the list of protocols too long to read."""


class _Part(NamedTuple):
    """What a public set's protocol makes of one image."""

    enrolled: bool
    condition: str


@dataclass(frozen=True)
class Split:
    name: str
    gallery: tuple[Entry, ...]
    probes: tuple[Entry, ...]

    def __repr__(self) -> str:
        images = plural(len(self.gallery), "gallery image"), plural(len(self.probes), "test image")
        return f"<Split by {self.name}: {', '.join(images)}>"

    def with_eyes_of(self, moved: Mapping[str, Entry]) -> "Split":
        """The split with the eyes of these entries. A side with none of them stays the same tuple."""

        def side(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
            new = tuple(
                entry.with_eyes_of(moved[entry.name]) if entry.name in moved else entry for entry in entries
            )
            return entries if new == entries else new

        return Split(self.name, side(self.gallery), side(self.probes))


def _ar_single(filename: str) -> _Part | None:
    number = ar_number(filename)
    return _Part(number == 1, AR_CONDITIONS[number]) if number else None


def _ar_disguise(filename: str) -> _Part | None:
    number = ar_number(filename) or 0
    if number in (1, 2, 3, 5, 6):
        return _Part(True, AR_CONDITIONS[number])
    if number in (8, 11):
        return _Part(False, AR_CONDITIONS[number])
    return None


def _yaleb(filename: str) -> _Part | None:
    angle = yale_angle(filename)
    return None if angle is None else _Part(angle == 0, yale_subset(angle, yale_pose(filename)))


def _yaleb_subset1(filename: str) -> _Part | None:
    part = _yaleb(filename)
    if part is None or part.condition.endswith("subset 5"):
        return None
    return _Part(part.condition.endswith("subset 1"), part.condition)


_BY_FILE_NAME: dict[str, tuple[Callable[[str], _Part | None], str]] = {
    "ar-single": (_ar_single, "M-001-01.bmp"),
    "ar-disguise": (_ar_disguise, "M-001-01.bmp"),
    "yaleb": (_yaleb, "yaleB01_P00A+000E+00.pgm"),
    "yaleb-subset1": (_yaleb_subset1, "yaleB01_P00A+000E+00.pgm"),
}
"""For each public set's protocol, its reading of a file's name, and an example of such a name."""


def _by_file_name(protocol: str, entries: Sequence[Entry]) -> list[tuple[Entry, bool]]:
    """Split by a public set's protocol. Of several Yale B poses, only the first is enrolled."""
    part_of, example = _BY_FILE_NAME[protocol]
    poses = [yale_pose(entry.path.name) for entry in entries]
    first_pose = min((pose for pose in poses if pose is not None), default=None)
    # A set's default protocol tests every other file too, so that none vanishes from the count.
    tests_the_rest = protocol in (AR.protocols[0], YALE_B.protocols[0])
    assigned = []
    for entry, pose in zip(entries, poses, strict=True):
        if part := part_of(entry.path.name):
            if entry.condition != part.condition:
                entry = replace(entry, condition=part.condition)
            assigned.append((entry, part.enrolled and pose in (first_pose, None)))
        elif tests_the_rest:
            assigned.append((entry, False))
    if not any(enrolled for _, enrolled in assigned):
        raise UserError(f"The protocol {protocol} needs files named like {example}: try first:1.")
    return assigned


def _per_person(entries: Sequence[Entry], count: int, seed: int | None) -> list[tuple[Entry, bool]]:
    people: dict[str, list[str]] = {}
    for entry in entries:
        if entry.person:
            people.setdefault(entry.person, []).append(entry.name)
    if seed is not None:
        for person, names in people.items():
            # A generator each, so that one person's draw does not depend on who else is there.
            draw = random.Random(f"{seed} {person}").random
            names.sort(key=lambda _: draw())
    chosen = {name for names in people.values() for name in names[:count]}
    return [(entry, entry.name in chosen) for entry in entries]


def _conditions(entries: Sequence[Entry]) -> list[str]:
    return sorted({entry.condition for entry in entries if entry.condition}, key=natural)


def _file_number(entry: Entry) -> str:
    numbers = re.findall(r"\d+", entry.path.stem)
    return numbers[-1] if numbers else ""


def _by_condition(entries: Sequence[Entry], text: str) -> list[tuple[Entry, bool]]:
    """Enrol the images of some conditions. Where files are only numbered, their numbers serve."""
    known = _conditions(entries)
    numbers = {each.strip() for each in text.split(",")}
    if not known and numbers <= set(map(_file_number, entries)) - {""}:
        return [(entry, _file_number(entry) in numbers and bool(entry.person)) for entry in entries]
    wanted = [text] if text in known else [each.strip() for each in text.split(",")]
    for condition in wanted:
        if condition not in known:
            there = f"choose from {', '.join(known[:20])}" if known else "they have none, so try first:1"
            raise UserError(f'The data have no condition "{condition}": {there}.')
    return [(entry, entry.condition in wanted and bool(entry.person)) for entry in entries]


def _assigned(name: str, entries: Sequence[Entry], seed: int) -> list[tuple[Entry, bool]]:
    """Each entry that the protocol uses, and whether it is in the gallery."""
    if name in _BY_FILE_NAME:
        return _by_file_name(name, entries)
    if name == "roles":
        if not any(entry.role == "gallery" for entry in entries):
            raise UserError(
                "The protocol roles needs a gallery folder, or a manifest with a role column: try first:1.",
                setting="protocol",
            )
        return [(entry, entry.role == "gallery") for entry in entries]
    if name.startswith("condition:"):
        return _by_condition(entries, name.removeprefix("condition:"))
    if match := re.fullmatch(r"(first|random):0*([1-9][0-9]{0,8})", name):
        return _per_person(entries, int(match[2]), seed if match[1] == "random" else None)
    raise UserError(
        f'"{name}" is no protocol: use first:N or random:N with N from 1, condition:A,B, roles, '
        f"{', '.join(_BY_FILE_NAME)}."
    )


def with_gallery(dataset: Dataset, protocol: str | None, seed: int, names: Collection[str]) -> Dataset:
    """The data set with a workspace's own gallery, and a note, if the protocol would now choose another."""
    now = split(dataset, protocol, seed)
    chosen = [entry.name for entry in now.gallery]
    own = frozenset(names)
    if own == set(chosen) or own.isdisjoint(dataset.named):
        return dataset
    new = [name for name in chosen if name not in own]
    gone = sorted(own - dataset.named.keys())
    note = "The workspace keeps its own gallery."
    if new and gone:
        note += f" Not enrolled: {some(new)}."
    elif new:
        note += f" New since it was saved, and not enrolled: {some(new)}."
    if gone:
        note += f" Gone since it was saved: {some(gone)}."
    return replace(dataset, kept_gallery=KeptGallery(now.name, seed, own), notes=(*dataset.notes, note))


def _pool(dataset: Dataset) -> tuple[list[Entry], list[Entry]]:
    """The entries that a protocol splits, and those that are test images whatever it is."""
    pool, extra = list[Entry](), list[Entry]()
    for entry in dataset.entries:
        if entry.role == "probe" and (dataset.source.probes or entry.array):
            extra.append(entry)
        else:
            pool.append(entry)
    return pool, extra


def split(dataset: Dataset, protocol: str | None, seed: int) -> Split:
    """Split by a protocol, or by the data set's own. There may be no test images."""
    kind, colon, rest = str(protocol or dataset.protocol).partition(":")
    name = kind.strip().lower() + colon + rest.strip()
    if not dataset.entries:  # A gallery that is still to be built.
        return Split(name, (), ())
    pool, extra = _pool(dataset)
    assigned = _assigned(name, pool, seed)
    if (kept := dataset.kept_gallery) and kept.stands_for(name, seed):
        # A file that has joined a given gallery since is no test image either.
        assigned = [
            (entry, entry.name in kept.names)
            for entry, enrolled in assigned
            if entry.name in kept.names or not (enrolled and name == "roles")
        ]
    gallery = tuple(entry for entry, enrolled in assigned if enrolled)
    if not gallery:
        raise UserError(f"The protocol {name} leaves the gallery empty: say whose each image is.")
    tests = [entry for entry, enrolled in assigned if not enrolled]
    tested = {entry.path for entry in tests} if extra else ()
    return Split(name, gallery, (*tests, *(entry for entry in extra if entry.path not in tested)))


def without_strangers(parts: Split, share: float, seed: int) -> Split:
    """The split with a share of the gallery's people kept out of it. All their images become test images."""
    if not share:
        return parts
    people = {entry.person or entry.name for entry in parts.gallery}
    if (count := max(1, round(share * len(people)))) >= len(people):
        raise UserError(
            f"With {share:g} of {plural(len(people), 'person', 'people')} as strangers, nobody is left in "
            "the gallery: choose a smaller share.",
            setting="strangers",
        )
    shuffled = sorted(people, key=lambda name: random.Random(f"{seed} stranger {name}").random())
    strangers = set(shuffled[:count])
    kept = tuple(entry for entry in parts.gallery if (entry.person or entry.name) not in strangers)
    moved = tuple(entry for entry in parts.gallery if (entry.person or entry.name) in strangers)
    return Split(parts.name, kept, parts.probes + moved)


def offered(dataset: Dataset) -> tuple[str, ...]:
    """The protocols worth offering for these data, their own first. The others all leave some test images."""
    pool, _ = _pool(dataset)
    names: list[str] = []
    if not dataset.source.gallery:
        known = known_set([entry.path.name for entry in pool])
        people = Counter(entry.person for entry in pool if entry.person)
        usual = sorted(people.values())[len(people) // 2] if people else 0
        names += known.protocols if known else ()
        names += [
            f"{kind}:{count}" for kind in ("first", "random") for count in _OFFERED_COUNTS if count < usual
        ]
        if 1 < len(conditions := _conditions(pool)) <= _MOST_OFFERED_CONDITIONS:
            names += [f"condition:{each}" for each in conditions]
    working = [dataset.protocol]
    for name in names:
        with suppress(UserError):
            if split(dataset, name, 0).probes:
                working.append(name)
    return tuple(dict.fromkeys(working))


def duplicates(split: Split) -> tuple[tuple[Entry, Entry], ...]:
    """Pairs of an image and its copy, which is a test image or is enrolled under another name."""
    return find_copies(split.gallery, split.probes)

"""Splitting a data set into a gallery and test images."""

from dataclasses import dataclass

from outlierviz.data.dataset import Dataset, Entry


@dataclass(frozen=True)
class Split:
    name: str
    gallery: tuple[Entry, ...]
    probes: tuple[Entry, ...]


def split(dataset: Dataset, protocol: str | None, seed: int) -> Split:
    import random

    name = protocol or dataset.protocol
    kind, _, count = name.partition(":")
    people: dict[str | None, list[Entry]] = {}
    for entry in dataset.entries:
        if entry.role != "probe":
            people.setdefault(entry.person, []).append(entry)
    chosen = set()
    for person, own in people.items():
        if kind == "random":
            random.Random(f"{seed} {person}").shuffle(own)
        own = [e for e in own if "A+000E+00" in e.name] if kind == "yaleb" else own[: int(count or 10**9)]
        chosen |= {entry.name for entry in own}
    entries = dataset.entries
    return Split(
        name, tuple(e for e in entries if e.name in chosen), tuple(e for e in entries if e.name not in chosen)
    )


def offered(dataset: Dataset) -> tuple[str, ...]:
    return tuple(dict.fromkeys((dataset.protocol, "first:1", "first:5", "random:5")))

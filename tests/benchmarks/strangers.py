"""How often strangers are accepted, and true matches, for each group: the tables of docs/results.md.

    python -m tests.benchmarks.strangers [METHOD…] [--groups WORDS] [--parts WORDS] [--everyone]

It needs OUTLIERVIZ_DATASETS. A METHOD is a name, or the file of a network. The rule's choices were settled on
every other person of each set, and only the rest are tested here, unless --everyone is given.
"""

import argparse
import csv
import os
import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import outlierviz as ov
from outlierviz.core.files import london_folder
from outlierviz.data.crowd import person_name
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.faces import photo
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.matcher import Matcher
from outlierviz.matching.pair_match import PairMatch
from outlierviz.matching.settings import EYES, MESH, RISK, Settings

SIZES = 1, 3, 15, 50
PAIRS = 40
DRAWS = 4
TESTS = 30


@dataclass
class Group:
    name: str
    photos: dict
    """Each tested person's photos, of which the first is enrolled."""
    others: list
    """A photo of each further person of the set, to fill a large gallery."""
    template: CropTemplate
    warp: str
    sexes: dict
    """From the set's own table, if it has one."""


def by_person(entries):
    photos = {}
    for entry in entries:
        if entry.eyes and not entry.problem:
            photos.setdefault(entry.person, []).append(entry)
    return photos


def with_cover(entry, cover):
    """The photo as if the cover had been saved into its file. Everyone gets the very same one."""
    layers = Settings().changed({"degrade": cover}).layers
    alike = replace(entry, person="everyone", path=entry.path)
    pixels = photo(alike, 1, CropTemplate.standard(), layers, display=True).pixels
    return guessed(Entry.in_memory(pixels, f"{cover} {entry.name}", entry.person))


def london_groups(folder, everyone):
    data = ov.load(folder / "london", trust=True)
    with (folder / "london-info.csv").open() as table:
        facts = {person_name(row["face_id"]): row for row in csv.DictReader(table)}
    outside_demo = [number for number in data.people if not (london_folder() / number).exists()]
    settled_on = set() if everyone else set(map(person_name, outside_demo[::2]))
    entries = [replace(entry, person=person_name(entry.person)) for entry in data.entries]
    sexes = {person: row["face_gender"] for person, row in facts.items()}

    def group(name, view, wanted=lambda person: True, cover=None):
        photos = by_person(entry for entry in entries if entry.path.stem.endswith(view))
        tested = {
            person: own for person, own in photos.items() if person not in settled_on and wanted(person)
        }
        others = [own[0] for person, own in photos.items() if person not in tested]
        if cover:
            tested = {
                person: [with_cover(e, cover) for e in own] for person, own in list(tested.items())[:30]
            }
        return Group(name, tested, others, data.template, MESH, sexes)

    for ethnicity in ("white", "black", "east_asian", "west_asian"):
        name = f"London, {ethnicity.replace('_asian', ' Asian')}"
        yield (
            name,
            lambda n=name, e=ethnicity: group(n, "front", lambda person: facts[person]["face_eth"] == e),
        )
    yield "London, turned", lambda: group("London, turned", "left_3quarter")
    for cover in ("mask", "sunglasses"):
        name = f"London, drawn {cover} on all"
        yield name, lambda n=name, c=cover: group(n, "front", cover=c)


def groups(folder, everyone):
    """Each group's name, and a function that makes it."""
    yield from london_groups(folder, everyone)
    sets = {
        "Caltech": ("caltech", MESH, lambda entry: True),
        "Yale B, hard light": ("yaleb", EYES, lambda entry: entry.condition in ("subset 4", "subset 5")),
        "MFR2, masked": ("mfr2.csv", MESH, lambda entry: entry.condition == "masked"),
        "CFP, frontal": ("cfp", MESH, lambda entry: "frontal" in entry.name),
    }

    def group(name):
        path, warp, wanted = sets[name]
        data = ov.load(folder / path, trust=True)
        photos = by_person(filter(wanted, data.entries))
        tested = {
            person: photos[person] for person in data.people[:: 1 if everyone else 2] if person in photos
        }
        if not everyone:
            tested = {person: own for person, own in photos.items() if person not in tested}
        others = [own[0] for person, own in photos.items() if person not in tested]
        return Group(name, tested, others, data.template, warp, {})

    for name in sets:
        yield name, lambda name=name: group(name)


def pair_answers(group, settings):
    """The answers for pairs of different people, of one sex where that is known, and for true pairs."""
    generator = random.Random(0)
    strangers = [
        (one, other)
        for first, second in combinations(group.photos, 2)
        if group.sexes.get(first) == group.sexes.get(second)
        # Photos with the same place among their person's share an expression, or a light.
        for one, other in zip(group.photos[first], group.photos[second], strict=False)
    ]
    true = [pair for own in group.photos.values() for pair in combinations(own, 2)]
    for pairs in (strangers, true):
        chosen = generator.sample(pairs, min(PAIRS, len(pairs)))
        matches = (PairMatch(Matcher((one,), group.template, settings), other) for one, other in chosen)
        yield Counter(match.answer(RISK.default) for match in matches)


def named_in_galleries(group, settings, size):
    """The strangers who are named and tried, and the members who are named rightly and tried."""
    generator, counts = random.Random(size), Counter()
    for _ in range(DRAWS):
        people = generator.sample(list(group.photos), len(group.photos))
        members = people[: min(size, len(people) // 2)]
        if len(members) + len(group.others) < size:
            return None
        gallery = [group.photos[person][0] for person in members]
        gallery += generator.sample(group.others, size - len(members))
        matcher = Matcher(tuple(gallery), group.template, settings)
        for kind, wanted in (("strangers", people[len(members) :]), ("members", members)):
            tests = [entry for person in wanted for entry in group.photos[person] if entry not in gallery]
            for entry in generator.sample(
                tests, min(TESTS if kind == "strangers" else TESTS // 2, len(tests))
            ):
                match = matcher.match(entry)
                wanted_winner = kind == "strangers" or match.ranking[0].person == entry.person
                counts[kind] += 1
                counts[f"{kind} named"] += wanted_winner and match.decision.names(RISK.default)
    return counts


def print_pairs(name, made, method):
    print(f"\n| Pairs, {name} | People | Strangers: same / unsure / of | True pairs: same / unsure / of |")
    for group in made:
        answers = pair_answers(group, Settings(method, warp=group.warp))
        cells = (f"{each['same']} / {each['unsure']} / {each.total()}" for each in answers)
        print(f"| {group.name} | {len(group.photos)} | {' | '.join(cells)} |", flush=True)


def print_galleries(name, made, method):
    print(f"\n| Strangers named, {name} | {' | '.join(map(str, SIZES))} | Members named rightly |")
    for group in made:
        found = [named_in_galleries(group, Settings(method, warp=group.warp), size) for size in SIZES]
        cells = [f"{each['strangers named']} of {each['strangers']}" if each else "–" for each in found]
        total = sum(filter(None, found), Counter())
        members = f"{total['members named']} of {total['members']}"
        print(f"| {group.name} | {' | '.join(cells)} | {members} |", flush=True)


def print_members(name, folder, method):
    print(f"\n| Half enrolled, {name} | Strangers named / members named rightly (%): bare | under a scarf |")
    london = ov.load(folder / "london", trust=True).filter(conditions=["neutral_front", "smiling_front"])
    london = london.holding([replace(entry, person=person_name(entry.person)) for entry in london.entries])
    for title, data in (
        ("The demo", ov.load()),
        ("Caltech", ov.load(folder / "caltech")),
        ("London", london),
    ):
        rates = (
            ov.evaluate(data, method, strangers=0.5, degrade=cover).open_set for cover in (None, "scarf")
        )
        cells = (f"{100 * each.strangers_named:.1f} / {100 * each.members_named:.1f}" for each in rates)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["outlier", "elastic"])
    parser.add_argument("--groups", default="", help="Only those whose names hold one of these words.")
    parser.add_argument("--parts", default="pairs,galleries,members")
    parser.add_argument("--everyone", action="store_true")
    options = parser.parse_args()
    folder, words = Path(os.environ["OUTLIERVIZ_DATASETS"]), options.groups.split(",")
    made = [make() for name, make in groups(folder, options.everyone) if any(word in name for word in words)]
    for name in options.methods:
        method = ov.method("network", model=name) if name.endswith(".onnx") else ov.method(name)
        if "pairs" in options.parts:
            print_pairs(Path(name).stem, made, method)
        if "galleries" in options.parts:
            print_galleries(Path(name).stem, made, method)
        if "members" in options.parts:
            print_members(Path(name).stem, folder, method)


if __name__ == "__main__":
    main()

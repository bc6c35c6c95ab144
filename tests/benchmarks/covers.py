"""How often a cover is found, by group, as a Markdown table. Run: python -m tests.benchmarks.covers

OUTLIERVIZ_DATASETS names the folder of the public sets. The finder's weights and limits were settled on every
other person of each set, so the table gives those people and the others apart.
"""

import csv
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2

from outlierviz.core.threads import thread_map
from outlierviz.data import faces
from outlierviz.data.covers import cover_of
from outlierviz.data.crowd import person_name
from outlierviz.data.dataset import Entry, Source
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.files import stamp
from outlierviz.data.images import read_size
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.settings import Settings

STANDARD = CropTemplate.standard()
DRAWN = ("sunglasses", "scarf", "mask", "white:0.35@bottom", "black", "white", "noise", "texture")


def photo(path, person):
    return Entry(path, str(path), person, size=read_size(path), stamp=stamp(path))


def photos(folder, pattern):
    """The photos of a set that has a folder for each person."""
    return [photo(path, path.parent.name) for path in sorted(folder.glob(f"*/{pattern}"))]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def with_eyes(entry):
    return entry if entry.eyes else guessed(entry)


def as_saved(entry, degrade=None, *, grey=False):
    """The photo with a cover saved into it, or in grey. Its face has to be found afresh."""
    layers = Settings(degrade=degrade).layers
    pixels = faces.photo(with_eyes(entry), 1, STANDARD, layers, display=True).pixels
    if grey:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return Entry.in_memory(pixels, entry.name, entry.person)


def light_angle(entry):
    """The larger of the two angles in a name such as yaleB01_P00A+035E-20."""
    azimuth, elevation = entry.path.stem.partition("A")[2].split("E")
    return max(abs(int(azimuth)), abs(int(elevation)))


def groups(folder):
    """Each group's title, its photos, and what is done to each."""
    # With the crowd's own names for them, the people under test are left out of it.
    london = [
        replace(entry, person=person_name(entry.person)) for entry in photos(folder / "london", "*.jpg")
    ]
    views = {
        "frontal": [entry for entry in london if "front" in entry.path.stem],
        "turned": [entry for entry in london if "3quarter" in entry.path.stem],
    }
    mfr2 = {"masked": [], "bare": []}
    for row in rows_of(folder / "mfr2.csv"):
        mfr2[row["condition"]].append(photo(folder / row["path"], row["person"]))

    yield "Covered: MFR2's real masks", mfr2["masked"], None
    yield "Covered: the same in grey", mfr2["masked"], partial(as_saved, grey=True)
    for view, name, kinds in (("frontal", "smiling_front", DRAWN), ("turned", "neutral_left", DRAWN[:3])):
        chosen = [entry for entry in london if entry.path.stem.startswith(name)]
        for kind in kinds:
            yield f"Covered: London, {view}, `{kind}`", chosen, partial(as_saved, degrade=kind)

    for view, entries in views.items():
        yield f"Bare: London, {view}", entries, None
    people = rows_of(folder / "london-info.csv")
    for column in ("face_eth", "face_gender"):
        for label in sorted({row[column] for row in people}):
            members = {person_name(row["face_id"]) for row in people if row[column] == label}
            yield f"Bare: London, {label}", [entry for entry in london if entry.person in members], None
    yield "Bare: MFR2", mfr2["bare"], None
    yield "Bare: CFP, frontal", photos(folder / "cfp", "frontal_*"), None
    yield "Bare: CFP, profiles", photos(folder / "cfp", "profile_*"), None
    yield "Bare: Caltech, every third", photos(folder / "caltech", "*.jpg")[::3], None
    yield "Bare: the demo, with beards and clear glasses", load(Source()).entries, None
    yale = [entry for entry in load(Source(folder / "yaleb")).entries if "Ambient" not in entry.name][::3]
    for low, high in ((0, 25), (26, 60), (61, 130)):
        lit = [entry for entry in yale if low <= light_angle(entry) <= high]
        yield f"Bare: Yale B, every third, light at {low} to {high}°", lit, None


def is_called_covered(change, entry):
    """A photo in which no face is found has no cover."""
    return bool(cover_of(with_eyes(change(entry) if change else entry), STANDARD).regions)


def main():
    folder = Path(os.environ["OUTLIERVIZ_DATASETS"]).resolve()
    settled_on = {row["person"] for row in rows_of(folder / "mfr2.csv")}
    settled_on = set(sorted(settled_on)[::2])
    settled_on |= {person_name(path.name) for path in sorted((folder / "london").iterdir())[::2]}
    for name in ("cfp", "caltech", "yaleb"):
        settled_on |= {path.name for path in sorted((folder / name).iterdir())[::2]}
    settled_on |= {f"s{number}" for number in range(2, 41, 2)}

    print("| Called covered | People settled on | The others | All (%) |\n|---|--:|--:|--:|")
    for title, entries, change in groups(folder):
        answers = list(thread_map(partial(is_called_covered, change), entries))
        halves = {True: [], False: []}
        for entry, answer in zip(entries, answers, strict=True):
            halves[entry.person in settled_on].append(answer)
        counts = " | ".join(f"{sum(half)} of {len(half)}" for half in halves.values())
        print(f"| {title} | {counts} | {100 * sum(answers) / len(answers):.0f} |", flush=True)


if __name__ == "__main__":
    main()

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.protocols import duplicates, offered, split


@pytest.fixture(scope="module")
def demo():
    return load(Source())


def named(filenames, protocol):
    entries = tuple(Entry(Path("/set", name), name, name[:5]) for name in filenames)
    return Dataset(Source(), entries, CropTemplate.standard(), protocol)


def names(entries):
    return [entry.name for entry in entries]


def conditions(entries):
    return Counter(entry.condition for entry in entries)


AR = named([f"{sex}-001-{number:02}.bmp" for sex in "MW" for number in range(1, 27)], "ar-single")


def test_first_takes_natural_order_before_anything_is_skipped(demo):
    parts = split(demo.updated(replace(demo.entries[0], problem="cut short")), None, 0)
    assert (parts.name, len(parts.gallery), len(parts.probes)) == ("first:5", 200, 198)
    assert names(parts.gallery[:6]) == [*(f"s1/{number}.png" for number in range(1, 6)), "s2/1.png"]
    assert split(demo, "first:10", 0).probes == ()


def test_random_is_seeded_and_each_persons_own(demo):
    parts = split(demo, "random:3", 7)
    assert set(Counter(entry.person for entry in parts.gallery).values()) == {3}
    assert sorted(names(parts.gallery + parts.probes)) == sorted(demo.named)
    assert parts == split(demo, "random:3", 7) != split(demo, "random:3", 8)
    assert len({each.path.stem for each in parts.gallery}) == 10
    assert split(replace(demo, entries=demo.entries[10:]), "random:3", 7).gallery == parts.gallery[3:]


def test_conditions(demo):
    assert Counter(each.path.stem for each in split(demo, "condition:2, 7", 0).gallery) == {"2": 40, "7": 40}


def test_ar_single_has_the_papers_13_conditions():
    parts = split(AR, None, 0)
    assert names(parts.gallery) == ["M-001-01.bmp", "W-001-01.bmp"]
    day = {
        "expression": 6,
        "lighting": 6,
        "sunglasses": 2,
        "sunglasses and lighting": 4,
        "scarf": 2,
        "scarf and lighting": 4,
    }
    assert conditions(parts.probes) == day | {"day 2 neutral": 2} | {
        f"day 2 {key}": n for key, n in day.items()
    }


def test_ar_disguise():
    parts = split(AR, "ar-disguise", 0)
    assert [int(name[6:8]) for name in names(parts.gallery)] == [1, 2, 3, 5, 6] * 2
    assert [(each.name[6:8], each.condition) for each in parts.probes] == [
        ("08", "sunglasses"),
        ("11", "scarf"),
    ] * 2


def test_yale_b_subsets_go_by_the_lights_angle():
    lights = {
        "+000E+00": 1,
        "-010E+00": 1,
        "+025E+00": 2,
        "-020E-40": 3,
        "+050E-40": 4,
        "+070E+45": 4,
        "+000E+90": 5,
    }
    dataset = named([f"yaleB01_P00A{light}.pgm" for light in lights], "yaleb")
    subsets = [f"subset {number}" for number in lights.values()]
    for protocol, enrolled, tested in (("yaleb", 1, subsets[1:]), ("yaleb-subset1", 2, subsets[2:-1])):
        parts = split(dataset, protocol, 0)
        assert names(parts.gallery) == names(dataset.entries[:enrolled])
        assert [entry.condition for entry in parts.probes] == tested


def test_yale_b_itself(datasets):
    parts = split(load(Source(datasets / "yaleb")), None, 0)
    assert len(parts.gallery) == 10
    assert conditions(parts.probes) == {
        f"subset {n + 1}": 10 * each for n, each in enumerate((6, 12, 12, 14, 19))
    }


def test_a_manifests_roles_can_be_overruled(demo):
    entries = [
        replace(entry, role=role) for entry, role in zip(demo.entries, ("probe", "gallery"), strict=False)
    ]
    dataset = replace(demo, entries=tuple(entries), protocol="roles")
    assert (
        names(split(dataset, None, 0).gallery) == names(split(dataset, "first:1", 0).probes) == ["s1/2.png"]
    )


def test_extra_and_unlabelled_images_are_always_test_images(demo):
    dataset = load(Source(probes=demo.entries[0].path)).updated(replace(demo.entries[1], person=None))
    assert names(split(dataset, "first:99", 0).probes) == ["s1/2.png", "s1/1.png (2)"]


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        *((name, "is no protocol") for name in ("first", "first:0", "random:-1", "first:x", "best")),
        ("condition:dusk", 'no condition "dusk": they have none'),
        ("ar-single", "named like M-001-01"),
        ("yaleb", "named like yaleB01"),
        ("roles", "role column"),
    ],
)
def test_protocols_that_do_not_fit(demo, protocol, message):
    with pytest.raises(UserError, match=message):
        split(demo, protocol, 0)


def test_what_is_offered_works(demo, demo_folder):
    assert offered(AR)[:3] == ("ar-single", "ar-disguise", "first:1")
    assert offered(demo)[:2] == ("first:5", "first:1")
    assert all(split(demo, name, 0).probes for name in offered(demo))
    assert offered(load(Source(gallery=demo_folder))) == ("roles",)


def test_duplicates_are_found_by_content(demo, tmp_path):
    assert duplicates(split(demo, None, 0)) == ()
    shutil.copyfile(demo.named["s3/2.png"].path, tmp_path / "copy.png")
    pairs = duplicates(split(load(Source(probes=tmp_path / "copy.png")), None, 0))
    assert [names(pair) for pair in pairs] == [["s3/2.png", "copy.png"]]

"""Written eyes are checked against the faces, and a face may lie at any angle."""

import numpy as np
import pytest
from PIL import Image

from outlierviz.core.errors import UserError
from outlierviz.data import faces
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.write import export_eyes, save_eyes
from outlierviz.data.loading import load
from outlierviz.imaging.degrade.kinds import Degradation

NAMES = [f"s{person}/{image}.png" for person in range(1, 5) for image in (1, 2, 3)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda eyes: eyes.T,
        lambda eyes: eyes[:, ::-1],
        lambda eyes: eyes / 2,
        lambda eyes: eyes * (1, -1) + (0, 111),
        lambda eyes: eyes * 0.8,
    ],
)
def test_a_misread_table_stops_unless_it_is_trusted(make, spoil):
    make.people(people=4, each=3)
    make.table("eyes.csv", {name: spoil(np.array(make.eyes(name))) for name in NAMES})
    for _ in range(2):
        with pytest.raises(UserError, match=r"eyes.csv miss the faces in \d+ of the 12 images") as raised:
            load(Source(make.root))
        assert raised.value.setting == "trust"
        trusted = load(Source(make.root, trust=True)).entries
        assert sorted(trusted[0].eyes) == sorted(map(tuple, spoil(np.array(make.eyes()))))


def test_a_table_in_percent_of_the_picture_stops(make):
    for name in NAMES:
        make.photo(name).save(make.path(name))
    make.table("eyes.csv", {name: np.add(make.eyes(name), (120, 50)) / (3, 2.2) for name in NAMES})
    with pytest.raises(UserError, match="miss the faces"):
        load(Source(make.root))


@pytest.mark.parametrize(("people", "each", "step"), [(6, 4, 3), (7, 10, 30)])
def test_the_rows_that_miss_their_faces_are_named(make, people, each, step):
    names = [entry.name for entry in load(Source(make.people(people=people, each=each))).entries]
    halved = names[::step]
    make.table("eyes.csv", {name: np.divide(make.eyes(name), 2 if name in halved else 1) for name in names})
    for _ in range(2):
        (note,) = load(Source(make.root)).notes
        assert f"of the {len(names)} images checked: {', '.join(halved)}." in note


def test_sidecars_from_smaller_copies_stop(make):
    make.people(people=3, each=1, listed=False)
    for name in ("s1/1", "s2/1", "s3/1"):
        make.path(f"{name}.eye").write_text(" ".join(map(str, np.ravel(make.eyes(f"{name}.png")) / 2)))
    with pytest.raises(UserError, match=r"the \.eye files miss the faces in 3 of the 3"):
        load(Source(make.root))


@pytest.mark.parametrize("covers", [[], ["sunglasses"], ["scarf"], ["sunglasses", "mask"]])
def test_roughly_clicked_eyes_on_covered_faces_raise_no_alarm(make, demo, covers):
    layers, random = tuple(Degradation(kind, 1) for kind in covers), np.random.default_rng(0)
    for name in NAMES:
        pixels = faces.photo(demo.named[name], 1, demo.template, layers, display=True).pixels
        Image.fromarray(pixels).save(make.path(name))
    clicks = {name: np.round(make.eyes(name) + random.normal(0, 1, (2, 2))) for name in NAMES}
    make.table("eyes.csv", clicks)
    assert np.array_equal([entry.eyes for entry in load(Source(make.root)).entries], list(clicks.values()))


@pytest.mark.parametrize("name", ["s1/2.png", "s4/7.png", "s7/10.png"])
def test_one_face_on_its_head_in_a_large_table_is_turned_upright(make, name):
    names = [entry.name for entry in load(Source(make.people(people=7, each=10))).entries]
    make.image(name).rotate(180).save(make.path(name))
    turned = np.subtract((91, 111), make.eyes(name))
    make.table("eyes.csv", {each: make.eyes(each) for each in names} | {name: turned[::-1].tolist()})
    assert np.allclose(load(Source(make.root)).named[name].eyes, turned)


def test_londons_table_and_dark_faces_raise_no_alarm(make, datasets):
    london = datasets / "london"
    rows = (datasets / "london-eyes.csv").read_text().replace("london/", f"{london}/")
    make.path("london.csv").write_text(rows)
    assert all(entry.given for entry in load(Source(make.path("london.csv"))).entries)
    dark = sorted((datasets / "yaleb").glob("*/*A?1[123]*.pgm"))
    entries = load(Source(make.table("dark.csv", dict.fromkeys(dark, ((36, 44), (131, 44)))))).entries
    assert len(entries) > 64 and {entry.eyes for entry in entries} == {((36, 44), (131, 44))}


@pytest.mark.parametrize("eyes", ["found", "exported", "placed", "listed"])
def test_a_photo_on_its_side_or_head_gives_an_upright_crop(make, demo, eyes):
    points, listed = np.add(make.eyes(), (120, 50)), {}
    pixels = np.asarray(make.photo("s1/1.png"))
    for turns in range(4):
        Image.fromarray(pixels).save(make.path(name := f"s1/{turns}.png"))
        listed[name] = sorted(points.tolist())
        pixels, points = np.rot90(pixels), np.c_[points[:, 1], pixels.shape[1] - 1 - points[:, 0]]
    dataset = load(source := Source(make.root, align="eyes"))
    if eyes == "exported":
        export_eyes(dataset.entries, make.path("eyes.csv"))
    elif eyes == "placed":
        save_eyes(dataset, [entry.with_eyes(entry.eyes) for entry in dataset.entries])
    elif eyes == "listed":
        make.table("eyes.csv", listed)
    upright = faces.face(demo.named["s1/1.png"], demo.template).crop[40:130, 25:95]
    for entry in load(source).entries:
        crop = faces.face(entry, demo.template).crop[40:130, 25:95]
        assert np.corrcoef(crop.ravel(), upright.ravel())[0, 1] > 0.9 and entry.confidence > 0.5

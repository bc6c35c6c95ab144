import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.faces import face, sample
from outlierviz.data.images import ImageFile
from outlierviz.data.loading import load
from outlierviz.data.summary import summary
from outlierviz.evaluation.outcomes import understood
from outlierviz.imaging.degrade.kinds import Degradations
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.opening import refreshed
from outlierviz.matching.protocols import split
from tests.systems import LINKS, WINDOWS, needs_links


def column(dataset, field):
    return [getattr(entry, field) for entry in dataset.entries]


def test_the_demo_opens_without_decoding(monkeypatch):
    monkeypatch.delattr(ImageFile, "read")
    demo = load(Source())
    assert (demo.protocol, demo.template) == ("first:5", CropTemplate.standard())
    assert column(demo, "name")[:11] == [*(f"s1/{number}.png" for number in range(1, 11)), "s2/1.png"]
    assert summary(demo) == (
        "398 images of 40 people, 9 to 10 each, named by the folders: s1, s2, s3 and 37 more.",
        "Eyes: 398 model-labelled.",
    )


def test_litter_makes_no_noise(make):
    clean = load(Source(make.people("wrapper")))
    for name in ("wrapper/s1/._1.png", "__MACOSX/wrapper/s1/1.png", ".thumbnails/1.png"):
        make.copy(name)
    for name in (
        ".DS_Store",
        "wrapper/s1/Thumbs.db",
        "wrapper/s2/WS_FTP.LOG",
        "README",
        "wrapper/notes/a.txt",
    ):
        make.path(name).write_text("P5 is a note")
    if LINKS:
        make.path("wrapper/s1/loop").symlink_to(make.root)
    littered = load(Source(make.root))
    assert column(littered, "path") == column(clean, "path")
    assert summary(littered) == summary(clean)


def test_names_stay_intact(make):
    people = ["$a_$", "&lt;x" if WINDOWS else "<b>x", "=1+1", "Zoë 王"]
    for person in people:
        make.copy(f"{person}/é 1.png")
    assert column(load(Source(make.root, align="none")), "name") == [f"{each}/é 1.png" for each in people]


@needs_links
def test_linked_folders_find_their_eyes(make):
    make.people("real")
    make.path("linked/al").symlink_to(make.root / "real/s2")
    dataset = load(Source(make.root / "linked", eyes=make.root / "real/eyes.csv"))
    assert (dataset.entries[0].person, dataset.entries[0].eyes) == ("al", make.eyes("s2/1.png"))


def test_one_person_only(make):
    make.people(people=1)
    assert (
        column(load(Source(make.root)), "person")
        == column(load(Source(make.root / "s1")), "person")
        == ["s1"] * 2
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"data": "empty"}, "holds no images"),
        ({"data": "nowhere"}, "does not exist"),
        ({"data": "s1/1.png"}, "neither a folder nor"),
        ({"data": ".", "gallery": "."}, "not both"),
        ({"data": ".", "person_pattern": "xyz"}, "finds no person"),
        ({"data": ".", "align": "maybe"}, "auto, eyes or none"),
        ({"data": ".", "eyes": "nowhere.csv"}, "nowhere.csv cannot be read"),
    ],
)
def test_mistakes_say_what_is_needed(make, fields, message):
    (make.people() / "empty").mkdir()
    paths = {key: make.root / fields[key] for key in ("data", "gallery", "eyes") if key in fields}
    with pytest.raises(UserError, match=message):
        load(Source(**fields | paths))


def test_a_gallery_with_test_images(make):
    dataset = load(Source(gallery=make.people("known", 2, 1), probes=make.people("tests", 3, 1)))
    assert dataset.protocol == "roles"
    assert column(dataset, "name") == [
        "s1/1.png",
        "s2/1.png",
        "tests/s1/1.png",
        "tests/s2/1.png",
        "tests/s3/1.png",
    ]
    assert column(dataset, "role") == ["gallery"] * 2 + ["probe"] * 3
    assert understood(dataset, split(dataset, None, 0))[0] == (
        "⚠ Not in the gallery, so left out of the accuracy: s3."
    )


def test_a_lone_image_takes_its_person_and_eyes_from_around_it(make, demo_folder, monkeypatch):
    monkeypatch.chdir(demo_folder / "s1")
    probe = load(Source(gallery=demo_folder, probes=Path("6.png"))).entries[-1]
    assert (probe.name, probe.person, probe.role, probe.eyes) == (
        "s1/6.png (2)",
        "s1",
        "probe",
        make.eyes("s1/6.png"),
    )
    stranger = load(Source(probes=make.copy("carol/6.png"))).entries[-1]
    assert (stranger.name, stranger.person, stranger.source) == ("6.png", None, "found")


def test_a_degradation_is_the_same_however_the_image_was_opened(demo):
    lone = load(Source(probes=demo.named["s1/6.png"].path)).entries[-1]
    layers = (Degradations().parse("noise:0.3"),)
    crops = [sample(entry, demo.template, layers, 3).crop for entry in (lone, demo.named["s1/6.png"])]
    assert np.array_equal(*crops)
    assert not np.array_equal(crops[0], sample(lone, demo.template, layers, 4).crop)


MANIFEST = """path,person,role,condition,left_x,left_y,right_x,right_y
s2/2.png,=1+1,Probe,dim,,,,
s1/1.png,Zoë,gallery,,60,50,30,51
s2/1.png,=1+1,gallery,,,,,
s3/1.png,,probe,,,,,
s9/1.png,Zoë,probe,dim,,,,
"""


def test_a_manifest(make):
    make.people(listed=False)
    (path := make.path("list.csv")).write_text(MANIFEST, encoding="utf-8")
    dataset = load(Source(path, align="none"))
    assert dataset.protocol == "roles"
    assert column(dataset, "person") == ["Zoë", "=1+1", "=1+1", None, "Zoë"]
    assert column(dataset, "role") == ["gallery", "gallery", "probe", "probe", "probe"]
    assert column(dataset, "condition") == ["", "", "dim", "", "dim"]
    assert dataset.entries[0].eyes == ((30, 51), (60, 50))
    assert summary(dataset)[0].startswith("⚠ Skipped s9/1.png: the file cannot be read")
    assert column(load(Source(gallery=path, align="none")), "name") == ["s1/1.png", "s2/1.png"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,role\ns1/1.png,galery", "line 2 .*galery"),
        ("path,person\n,al", "line 2 has no path"),
        ("path\nelsewhere/1.png", "no listed file exists"),
        ("path,person\n", "lists no"),
        ("file,person\ns1/1,al", "no column called path"),
        ("s1/1.png,al,3", "no headings"),
        ('path,person\ns1/1.png,"al\ns1/2.png,bo\ns2/1.png,cy\n', "quote"),
    ],
)
def test_broken_manifests(make, text, message):
    (make.people() / "list.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        load(Source(make.root / "list.csv"))


def test_a_changed_file_gives_the_same_as_a_fresh_start(make):
    for person in (1, 2):
        make.crop(f"s{person}/1.png").save(make.path(f"s{person}/1.pgm"))
    dataset = load(source := Source(make.root, align="none"))
    dataset = dataset.updated(edited := dataset.entries[1].with_eyes(((20, 30), (50, 31))))
    assert refreshed(dataset) is dataset
    face(old := dataset.entries[0], dataset.template)
    status = old.path.stat()
    time.sleep(0.05)  # File times advance in ticks.
    # The same length and mtime, as after `cp -p`.
    make.crop("s3/1.png").save(old.path)
    os.utime(old.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = refreshed(dataset)
    assert after.entries == (load(source).entries[0], edited)
    assert face(after.entries[0], after.template).crop * 255 == pytest.approx(
        np.asarray(make.crop("s3/1.png")), abs=0.01
    )
    old.path.unlink()
    assert column(refreshed(after), "name") == ["s2/1.pgm"]


def test_loading_reports_and_can_be_cancelled(make):
    source, seen = Source(make.people(listed=False), align="eyes"), []
    with (
        task(jobs=1, report=lambda *progress: seen.append(progress), stop=lambda: len(seen) > 6),
        pytest.raises(Cancelled),
    ):
        load(source)
    assert seen[-2:] == [("Reading the files", 6, 6), ("Finding eyes", 1, 6)]


def test_ar_is_known_by_its_names(make, monkeypatch):
    monkeypatch.delattr(ImageFile, "read")
    for name in ("M-001-01.bmp", "m-001-08.bmp", "w-001-26.pgm"):
        make.noise((120, 165)).save(make.path(name))
    dataset = load(Source(make.root))
    assert (dataset.protocol, dataset.template) == (
        "ar-single",
        CropTemplate((165, 120), ((31, 63), (88, 63))),
    )
    assert column(dataset, "person") == ["M-001", "M-001", "w-001"]
    assert column(dataset, "condition") == ["neutral", "sunglasses", "day 2 scarf and lighting"]
    assert set(column(dataset, "eyes")) == {dataset.template.eyes}


def test_uncropped_ar_is_not_taken_for_crops(make):
    make.photo("s1/1.png").save(make.path("m-001-1.bmp"))
    dataset = load(Source(make.root))
    assert (dataset.protocol, dataset.template, column(dataset, "source")) == (
        "ar-single",
        CropTemplate.standard(),
        ["found"],
    )


def test_yale_b_is_known_by_its_names(make):
    for name in ("A+000E+00.pgm", "A-035E+15.pgm", "_Ambient.pgm", "A+095E+00.pgm.bad"):
        make.noise((168, 192)).save(make.path(f"CroppedYale/yaleB01/yaleB01_P00{name}"), "PPM")
    dataset = load(Source(make.root))
    assert (dataset.protocol, dataset.template) == ("yaleb", CropTemplate((192, 168), ((36, 44), (131, 44))))
    assert [(each.person, each.condition) for each in dataset.entries] == [
        ("yaleB01", "subset 1"),
        ("yaleB01", "subset 3"),
    ]
    assert any("2 ambient or .bad" in note for note in dataset.remarks)


def test_doubtful_guesses_and_crowds_come_first_in_the_summary(make):
    data = load(Source(make.people()))
    first, second, third = (replace(entry, source="found") for entry in data.entries[:3])
    data = data.updated(
        replace(first, confidence=0.2), replace(second, several_faces=True), replace(third, eyes=None)
    )
    assert summary(data)[:3] == (
        "⚠ No face was found in s2/1.png: click the eyes in the window.",
        "⚠ The eyes are doubtful in s1/1.png: check them in the Eyes tab.",
        "⚠ There are several faces in s1/2.png: check which was taken.",
    )

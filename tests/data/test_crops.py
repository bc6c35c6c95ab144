import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.eyes import check, detect
from outlierviz.data.eyes.crops import _sample
from outlierviz.data.eyes.detect import faces_in
from outlierviz.data.faces import face
from outlierviz.data.loading import load
from outlierviz.data.summary import summary
from outlierviz.imaging.eyes import DetectedFace
from outlierviz.imaging.geometry import CropTemplate

SMALL = CropTemplate.standard((96, 72))
CLOSE = CropTemplate((96, 84), ((18.0, 22.0), (66.0, 22.0)))


def crops(make, folder="", template=SMALL, people=4):
    for person in range(1, people + 1):
        make.crop(f"s{person}/1.png", template).save(make.path(f"{folder}s{person}/1.png"))
    return make.root / folder


def sources(dataset):
    return [entry.source for entry in dataset.entries]


def test_aligned_crops_are_compared_pixel_for_pixel(make):
    dataset = load(Source(crops(make)))
    assert (dataset.template, sources(dataset)) == (SMALL, ["nominal"] * 4)
    assert face(dataset.entries[0], SMALL).crop * 255 == pytest.approx(
        np.asarray(make.crop("s1/1.png")), abs=0.01
    )
    assert dataset.remarks[0].startswith("Taken as aligned crops: 4 of size 96×72")
    assert sources(load(Source(make.root, align="eyes"))) == ["found"] * 4


def test_crops_in_which_no_face_is_found_are_still_crops(make):
    covered = make.crop("s1/2.png")
    ImageDraw.Draw(covered).rectangle((0, 10, 72, 90), 0)
    covered.save(make.path("tests/s1/2.png"))
    dataset = load(Source(gallery=crops(make, "known/"), probes=make.root / "tests"))
    assert faces_in(dataset.entries[-1]) == []
    assert sources(dataset) == ["nominal"] * 5


@pytest.mark.parametrize(("size", "source"), [((32, 32), "nominal"), ((300, 400), "")])
def test_only_small_images_pass_for_crops_without_any_face(make, size, source):
    for person in range(3):
        make.noise(size, person).save(make.path(f"s{person}/1.png"))
    dataset = load(Source(make.root))
    assert sources(dataset) == [source] * 3
    assert ("too few faces" if source else "No face was found in s0/1.png") in " ".join(summary(dataset))


def test_rough_guesses_under_heavy_cover_do_not_turn_crops_into_photos(make, monkeypatch):
    for person in range(8):
        make.noise((64, 64), person).save(make.path(f"s{person}/1.png"))
    rough = [[DetectedFace(((x, 24), (46, 24)), 0.1, (0, 0, 64, 64))] for x in (14, 20, 26)]
    monkeypatch.setattr(detect, "_found", lambda entry: rough.pop() if rough else [])
    with task(jobs=1):
        assert sources(load(Source(make.root))) == ["nominal"] * 8


def test_tight_but_unaligned_faces_are_aligned(make):
    assert set(sources(load(Source(make.people(people=4, each=3, listed=False))))) == {"found"}


def test_uncropped_photos_are_aligned_even_if_the_faces_are_in_one_place(make):
    for person in range(1, 4):
        make.photo(f"s{person}/1.png").save(make.path(f"s{person}/1.png"))
    dataset = load(Source(make.root))
    assert dataset.template == CropTemplate.standard()
    for entry in dataset.entries:
        assert np.array(entry.eyes) == pytest.approx(np.add(make.eyes(entry.name), (120, 50)), abs=2.5)


def test_a_photo_of_the_crops_own_size_is_not_taken_for_one(make):
    crops(make, template=CropTemplate.standard())
    make.photo("s1/2.png", (210, 280), (60, 70)).resize((120, 160)).save(make.path("s1/2.png"))
    dataset = load(Source(make.root))
    assert sources(dataset) == ["nominal", "found", "nominal", "nominal", "nominal"]
    assert dataset.remarks[-1] == "Taken as photos, in which the eyes are looked for: 1."


@pytest.mark.parametrize("roles", [("gallery", "probes"), ("probes", "gallery")])
def test_crops_and_photos_end_up_aligned_alike(make, roles):
    make.photo("s1/1.png").save(make.path("photos/s1/a.png"))
    folders = crops(make, "crops/", CLOSE), make.root / "photos"
    dataset = load(Source(**dict(zip(roles, folders, strict=True))))
    assert dataset.template.size == (CLOSE.size if roles[0] == "gallery" else (160, 120))
    one, other = (face(dataset.named[name], dataset.template).crop for name in ("s1/1.png", "s1/a.png"))
    middle = np.s_[45:110, 25:95] if roles[0] == "probes" else np.s_[:]
    assert np.corrcoef(one[middle].ravel(), other[middle].ravel())[0, 1] > 0.95


@pytest.mark.parametrize("roles", [("gallery", "probes"), ("probes", "gallery")])
def test_rough_crops_that_meet_photos_get_the_finders_eyes(make, roles):
    rough = CropTemplate((96, 72), ((21.5, 37.5), (53.9, 37.5)))
    assert set(sources(load(Source(crops(make, "crops/", rough))))) == {"nominal"}
    make.photo("s1/2.png").save(make.path("photos/s1/a.png"))
    folders = dict(zip(roles, (make.root / "crops", make.root / "photos"), strict=True))
    mixed, found = (load(Source(**folders, align=align)) for align in ("auto", "eyes"))
    assert [entry.eyes for entry in mixed.entries] == [entry.eyes for entry in found.entries]
    assert "Crops that are compared with photos" in " ".join(mixed.remarks)


@pytest.mark.parametrize("left", [0, 330])
def test_a_larger_bystander_at_the_edge_is_passed_over(make, left):
    scene = make.photo("s1/1.png", (500, 300), (204, 94))
    scene.paste(make.image("s2/1.png").resize((166, 202)), (left, 60))
    scene.save(make.path("s1/1.png"))
    make.photo("s2/1.png").save(make.path("s2/1.png"))
    entry, alone = load(Source(make.root)).entries
    assert np.array(entry.eyes) == pytest.approx(np.add(make.eyes(), (204, 94)), abs=2.5)
    assert (entry.several_faces, alone.several_faces) == (True, False)
    assert faces_in(entry)[0].box[2] > 1.5 * faces_in(entry)[1].box[2]


def test_a_small_face_in_the_middle_does_not_displace_a_large_one_beside_it(make):
    scene = make.photo("s1/1.png", (800, 500), (354, 194))
    scene.paste(make.image("s2/1.png").resize((230, 280)), (120, 80))
    scene.save(make.path("s2/1.png"))
    (entry,) = load(Source(make.root)).entries
    assert entry.several_faces and entry.eyes[1][0] < 350


@pytest.mark.parametrize("align", ["auto", "eyes", "none"])
def test_given_eyes_always_win_and_move_no_others(make, align):
    before = load(source := Source(crops(make), align=align))
    make.table("eyes.csv", {"s1/1.png": (eyes := ((10, 20), (40, 25)))}, "placed")
    after = load(source)
    assert (after.entries[0].eyes, after.entries[1:], after.template) == (
        eyes,
        before.entries[1:],
        before.template,
    )


def test_align_none_sets_aside_the_demos_model_labelled_eyes():
    dataset = load(Source(align="none"))
    assert (dataset.template, set(sources(dataset))) == (CropTemplate.standard((112, 92)), {"nominal"})


def test_crops_past_the_limit_are_reduced(make):
    make.image().resize((600, 800)).save(make.path("s1/1.png"))
    dataset = load(Source(make.root, align="none"))
    assert dataset.template.size == (160, 120)
    assert "brought to 160×120" in dataset.remarks[-1]


def test_every_face_of_a_large_photo_is_offered_in_its_own_coordinates(make):
    scene = Image.new("L", (3000, 2000), 60)
    places = {"s1/1.png": (10, (1700, 400)), "s2/1.png": (6, (300, 700))}
    for name, (zoom, at) in places.items():
        scene.paste(make.image(name).resize((92 * zoom, 112 * zoom)), at)
    scene.save(make.path("al/1.jpg"))
    (entry,) = load(Source(make.root)).entries
    faces = faces_in(entry)
    assert entry.eyes == faces[0].eyes
    for found, (name, (zoom, at)) in zip(faces, places.items(), strict=True):
        assert np.array(found.eyes) == pytest.approx(
            (np.array(make.eyes(name)) + 0.5) * zoom + at, abs=2.5 * zoom
        )
        assert found.box[0] < found.eyes[0][0] < found.eyes[1][0] < found.box[0] + found.box[2]


def test_guesses_are_remembered_by_content_and_version(make, monkeypatch):
    make.copy("a/al/1.png")
    first = load(Source(make.root / "a")).entries[0]
    assert [path.name for path in make.root.rglob("*.*")] == ["1.png"]
    make.copy("b/bo/2.png")
    monkeypatch.setattr(detect, "detect_faces", lambda image: [])
    again = load(Source(make.root / "b")).entries[0]
    assert (again.eyes, again.confidence, again.source) == (first.eyes, first.confidence, "found")
    monkeypatch.setattr(detect, "_KIND", "guesses/next")
    clear_cache()
    assert load(Source(make.root / "b")).entries[0].eyes is None


def test_a_cache_that_cannot_be_written_does_no_harm(make, monkeypatch):
    monkeypatch.setenv("OUTLIERVIZ_HOME", str(make.copy("al/1.png")))
    assert sources(load(Source(make.root))) == ["found"]


def test_yale_b_under_other_names_is_still_crops(make, datasets):
    for number, path in enumerate(sorted((datasets / "yaleb").glob("*/*E???.pgm"))[::5]):
        shutil.copyfile(path, make.path(f"{path.parent.name[-2:]}/{number}.pgm"))
    dataset = load(Source(make.root))
    assert set(sources(dataset)) == {"nominal"}
    assert np.array(dataset.template.eyes) == pytest.approx(np.array([(36, 44), (131, 44)]), abs=5)


@pytest.mark.parametrize(("suffix", "glanced"), [("bmp", 200), ("png", 40)])
def test_one_photo_among_many_crops_of_its_size_is_found(make, demo, monkeypatch, suffix, glanced):
    monkeypatch.setattr(check, "GLANCED", glanced)
    for entry in demo.entries[:70]:
        make.crop(entry.name).save(make.path(f"{entry.person}/{entry.path.stem}.{suffix}"))
    crops = load(Source(make.root)).entries
    stray = next(entry for entry in crops[20:] if entry not in _sample(crops))
    make.photo(f"{stray.person}/1.png", (150, 200), (30, 40)).resize((72, 96)).save(stray.path)
    for _ in range(2):
        assert [e.name for e in load(Source(make.root)).entries if e.source == "found"] == [stray.name]

"""Who is who, and which images are the gallery, in files as people keep them."""

import csv
import random
import re
import shutil
import unicodedata

import pytest
from PIL import Image

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.core.files import london_folder
from outlierviz.data.dataset import Source
from outlierviz.data.faces import photo
from outlierviz.data.gallery import adding, new_gallery
from outlierviz.data.loading import draft
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.protocols import split
from outlierviz.matching.settings import Settings

NAMES = ("ann", "bob", "cleo", "dev", "eli", "fay")
PLACES = ("rome", "oslo", "bern")


@pytest.fixture(scope="module")
def demo():
    return open_dataset(Source())


@pytest.fixture
def keep(tmp_path, demo):
    """Copy six of the demo's people, with their eyes, under the names that `name(person, image)` gives."""

    def write(name, people=6, images=4):
        root, truth = tmp_path / "set", {}
        rows = [("path", "left_x", "left_y", "right_x", "right_y")]
        for person in range(1, people + 1):
            for image in range(1, images + 1):
                entry, path = demo.named[f"s{person}/{image}.png"], root / name(person, image)
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(entry.path, path)
                rows.append((name(person, image), *entry.eyes[0], *entry.eyes[1]))
                truth[name(person, image)] = person
        with (root / "eyes.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return root, truth

    return write


def is_by_person(dataset, truth):
    pairs = {(entry.person, truth[entry.name]) for entry in dataset.entries}
    return len(pairs) == len({read for read, _ in pairs}) == len(set(truth.values()))


def assert_right_people(dataset, truth):
    assert is_by_person(dataset, truth), dataset.people


LAYOUTS = {
    "a constant first": lambda p, i: f"User.{p}.{i}.png",
    "the image first": lambda p, i: f"{i}_{NAMES[p - 1]}.png",
    "the person last": lambda p, i: f"take-{i}-id-{p}.png",
    "a camera's prefix": lambda p, i: f"IMG_{p}_{i}.png",
    "a running number first": lambda p, i: f"{4 * p + i:04}_{NAMES[p - 1]}_smith.png",
    "FERET": lambda p, i: f"{p:05}f{'abcd'[i - 1]}010.png",
    "packed digits": lambda p, i: f"{p:02}{i:02}.png",
    "a letter for the image": lambda p, i: f"{p}{'abcd'[i - 1]}.png",
    "a word for the image": lambda p, i: f"{NAMES[p - 1]}_{('park', 'home', 'work', 'gym')[i - 1]}.png",
    "no separator": lambda p, i: f"{NAMES[p - 1]}{i}.png",
    "parts": lambda p, i: f"part{1 + p // 4}/{p}-{i:02}.png",
    "folders of occasions": lambda p, i: f"{('Rome', 'Oslo')[i % 2]}/{p}-{i:02}.png",
    "two unknown levels": lambda p, i: f"{('spring', 'autumn')[i % 2]}/{NAMES[p - 1]}/{i}.png",
    "two unknown levels, people first": lambda p, i: f"{NAMES[p - 1]}/{('spring', 'autumn')[i % 2]}/{i}.png",
    "two folders each": lambda p, i: f"{NAMES[p - 1]}_{'ab'[i % 2]}/{i}.png",
    "two spellings": lambda p, i: f"session{1 + i % 2}/{(str.lower, str.title)[i % 2](NAMES[p - 1])}/{i}.png",
    "plain folders": lambda p, i: f"{NAMES[p - 1]}/IMG_{i}.png",
    "folders with dates": lambda p, i: f"{NAMES[p - 1]}/2020{p:02}1{i // 3}_{i}.png",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_reading_that_the_faces_bear_out_is_taken(keep, layout):
    root, truth = keep(LAYOUTS[layout])
    assert_right_people(ov.load(root), truth)


@pytest.mark.parametrize(
    "name",
    [
        lambda p, i: f"IMG_{4 * p + i:04}.png",
        lambda p, i: f"{NAMES[(p + i) % 6]}/{p}{i}{p * i}.png".replace(f"/{p}", f"/{(7 * p + 3 * i) % 10}"),
    ],
)
def test_names_that_the_faces_contradict_stop_unless_trusted(keep, name):
    root, truth = keep(name)
    with pytest.raises(UserError, match="manifest") as stop:
        ov.load(root)
    assert stop.value.setting == "trust"
    assert "--" not in str(stop.value)
    assert len(ov.load(root, trust=True).entries) == len(truth)


def offered_patterns(text):
    return re.findall(r"'(\S+)' for", str(text))


def in_three_poses(root, name, people=3):
    """Copy London's faces, which show no likeness from one pose to the next."""
    truth = {}
    for person, folder in enumerate(sorted(london_folder().glob("[0-9]*"))[:people], start=1):
        for image, file in enumerate(sorted(folder.glob("neutral*")), start=1):
            (path := root / name(person, image)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, path)
            truth[name(person, image)] = person
    return truth


@pytest.mark.parametrize("layout", ["{p}/{i}.jpg", "{n}/{i}.jpg", "{n}_{i}.jpg", "User.{p}.{i}.jpg"])
def test_a_shared_pose_does_not_overturn_the_plainest_reading(tmp_path, layout):
    truth = in_three_poses(tmp_path, lambda p, i: layout.format(p=p, i=i, n=NAMES[p]))
    assert_right_people(ov.load(tmp_path), truth)


@pytest.mark.parametrize("cover", ["scarf", "sunglasses"])
def test_a_shared_cover_does_not_overturn_the_plainest_reading(tmp_path, cover):
    london, truth = ov.load("demo:london"), {}
    for person in london.people[:4]:
        for name, image, layers in (
            (f"{person}/1.png", "neutral_front", ()),
            (f"{person}/2.png", "smiling_left_3quarter", (Degradation(cover, 1),)),
        ):
            (tmp_path / person).mkdir(exist_ok=True)
            entry = london.named[f"{person}/{image}.jpg"]
            Image.fromarray(photo(entry, 1, london.template, layers, display=True).pixels).save(
                tmp_path / name
            )
            truth[name] = person
    assert_right_people(ov.load(tmp_path), truth)


@pytest.mark.parametrize("people", [2, 3, 6])
@pytest.mark.parametrize("layout", ["{place}/{p}.jpg", "{i}_{p}.jpg"])
def test_a_rival_that_a_close_look_favours_is_offered(tmp_path, layout, people):
    truth = in_three_poses(tmp_path, lambda p, i: layout.format(p=p, i=i, place=PLACES[i - 1]), people)
    with pytest.raises(UserError, match="unclear which part") as stop:
        ov.load(tmp_path)
    assert stop.value.setting == "person_pattern"
    chosen = [ov.load(tmp_path, person_pattern=pattern) for pattern in offered_patterns(stop.value)]
    (by_person,) = (data for data in chosen if is_by_person(data, truth))
    assert len(by_person.entries) == len(ov.load(tmp_path, trust=True).entries) == len(truth)


@pytest.mark.parametrize("layout", ["{p}_{i}.jpg", "{place}/{n}/1.jpg"])
def test_a_close_look_settles_a_tie_for_the_plainest_reading(tmp_path, layout):
    truth = in_three_poses(tmp_path, lambda p, i: layout.format(p=p, i=i, n=NAMES[p], place=PLACES[i - 1]))
    assert_right_people(ov.load(tmp_path), truth)


def test_copies_that_share_a_file_name_do_not_make_it_a_person(keep):
    root, _ = keep(lambda p, i: f"{NAMES[p]}/{NAMES[p]}{i}.png", people=3, images=3)
    for person in NAMES[1:4]:
        shutil.copyfile(root / "bob/bob1.png", root / person / "cover.png")
    assert ov.load(root).people == NAMES[1:4]


def test_a_file_type_is_never_offered_as_a_person(tmp_path):
    in_three_poses(tmp_path, lambda p, i: f"{NAMES[p]}/{p}{p}{i}.{('jpg', 'jpeg')[i > 1]}")
    rivals = draft(Source(data=tmp_path)).readings.rivals()
    assert rivals
    assert not any("jpg" in rival.names for rival in rivals)


def test_photos_that_cannot_be_decoded_do_not_stop_the_check_of_names(keep):
    root, truth = keep(lambda p, i: f"{NAMES[p]}/{i}.png", people=3, images=3)
    for name in truth:
        whole = (root / name).read_bytes()
        (root / name).write_bytes(whole[: len(whole) // 2])
    assert_right_people(ov.load(root), truth)


@pytest.mark.parametrize(("start", "offers"), [("guest", 1), ("202001", 0)])
def test_an_unconfirmed_folder_offers_its_file_names_unless_a_camera_gave_them(tmp_path, start, offers):
    truth = in_three_poses(tmp_path, lambda p, i: f"{NAMES[p]}/{start}{p}{i // 3}_{p}{p}{i}.jpg")
    data = ov.load(tmp_path)
    assert_right_people(data, truth)
    assert len(offered_patterns(" ".join(data.notes))) == offers


def test_folders_of_several_people_in_several_poses_ask(tmp_path):
    truth = in_three_poses(tmp_path, lambda p, i: f"{('Monday', 'Friday')[p // 4]}/{p}-{i:02}.jpg", people=6)
    with pytest.raises(UserError, match="unclear which part") as stop:
        ov.load(tmp_path)
    assert_right_people(ov.load(tmp_path, person_pattern=offered_patterns(stop.value)[1]), truth)


def test_folders_that_seem_to_hold_several_people_ask(keep):
    root, truth = keep(lambda p, i: f"{('Monday', 'Friday')[p // 4]}/{p}-{i:02}.png")
    with pytest.raises(UserError, match="unclear which part") as stop:
        ov.load(root)
    assert_right_people(ov.load(root, person_pattern=offered_patterns(stop.value)[1]), truth)


@pytest.mark.parametrize("name", ["me/{}.png", "BioID_{:04}.png"])
def test_many_unlike_photos_under_the_only_name_open_with_a_note(keep, name):
    root, _ = keep(lambda p, i: name.format(p), people=20, images=1)
    data = ov.load(root)
    assert (len(data.people), len(data.entries)) == (1, 20)
    assert "cannot confirm that all are of" in data.notes[0]


@pytest.mark.parametrize("other", ["Cam", "Dev", "Val"])
def test_a_name_that_is_also_a_usual_word_is_a_person(keep, other):
    root, _ = keep(lambda p, i: f"{('Ann', other)[p - 1]}/{i}.png", people=2, images=3)
    assert ov.load(root).people == ("Ann", other)


@pytest.mark.parametrize("people", [("07", "7"), ("Test", "Train"), ("Ann", "Dev")])
def test_a_gallery_from_the_window_opens_as_it_was_built(tmp_path, demo, people):
    new_gallery(folder := tmp_path / "class")
    for number, person in enumerate(people, start=1):
        adding(folder, person, [demo.named[f"s{number}/{image}.png"].path for image in (1, 2, 3)]).apply()
    for data in (ov.load(folder), ov.load(gallery=folder)):
        assert all(entry.name.startswith(f"{entry.person}/") for entry in data.entries)
        assert set(data.people) == set(people)


@pytest.mark.parametrize("file", ["IMG_{}.png", "1{}.png", "take {} b.png", "trip/{}.png"])
def test_a_photo_that_is_added_does_not_displace_the_enrolled_ones(keep, demo, file):
    root, _ = keep(lambda p, i: f"{NAMES[p]}/{file.format(i)}", people=2, images=2)
    before = [entry.name for entry in split(ov.load(root), "first:2", 0).gallery]
    for image in (5, 6):
        adding(root, NAMES[1], [demo.named[f"s1/{image}.png"].path]).apply()
    after = split(ov.load(root), "first:2", 0)
    assert ([entry.name for entry in after.gallery], len(after.probes)) == (before, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_spaces_that_cannot_be_seen_make_no_other_person(keep, encoding):
    root, truth = keep(lambda p, i: f"{i}.png", people=1)
    hidden = " " if encoding == "cp1252" else "\u200b"
    spellings = "Ann Lee", "Ann Lee\xa0", "Ann\xa0Lee", f"Ann  Lee{hidden}"
    rows = (f"{name},{person}\n" for name, person in zip(truth, spellings, strict=True))
    (root / "list.csv").write_text("path,person\n" + "".join(rows), encoding)
    assert ov.load(root / "list.csv").people == ("Ann Lee",)


@pytest.mark.parametrize("name", ["caltech", "cfp", "lfw", "london", "mfr2"])
def test_the_public_sets_open_by_their_folders(datasets, name):
    data = ov.load(datasets / name)
    assert all(entry.name.startswith(f"{entry.person}/") for entry in data.entries)


def test_one_face_under_two_unrelated_names_stops(keep):
    root, _ = keep(lambda p, i: f"{random.Random(2 * p + i % 2).randrange(10**6)}/{i}.png", images=8)
    with pytest.raises(UserError, match="more than one name"):
        ov.load(root)


def test_strangers_who_share_a_pose_and_a_scarf_are_not_one_face(tmp_path):
    london = ov.load("demo:london")
    for entry in london.entries:
        scarf = () if entry.condition == "neutral_front" else (Degradation("scarf", 1),)
        (path := tmp_path / entry.name).parent.mkdir(exist_ok=True)
        pixels = photo(entry, 1, london.template, scarf, display=True).pixels
        Image.fromarray(pixels).save(path.with_suffix(".bmp"))
    data = ov.load(tmp_path)
    assert [each.person for each in data.entries] == [each.person for each in london.entries]
    assert "look like one person" not in " ".join(data.notes)


def test_one_person_in_two_folders_is_named(keep):
    root, _ = keep(lambda p, i: f"s{20 if p == 2 and i % 2 else p}/{i}.png", people=7, images=8)
    assert "s2 and s20 look like one person." in ov.load(root).notes


def test_the_users_own_pattern_and_manifest_are_never_overruled(keep):
    root, truth = keep(LAYOUTS["a constant first"])
    assert {each.person for each in ov.load(root, person_pattern=r"(\d)\.png").entries} == set("1234")
    (root / "list.csv").write_text("path,person\n" + "".join(f"{name},{name[-5]}\n" for name in truth))
    assert {each.person for each in ov.load(root / "list.csv").entries} == set("1234")


@pytest.mark.parametrize(("name", "person"), [("ann{}.png", "ann"), ("{}.png", "set"), ("ann_{}.png", "ann")])
def test_one_real_person_opens(keep, name, person):
    root, _ = keep(lambda p, i: name.format(i), people=1, images=3)
    assert {each.person for each in ov.load(root).entries} == {person}


def test_separate_test_images_are_read_as_their_gallery_is(keep):
    root, truth = keep(lambda p, i: f"{'a' if i < 4 else 'b'}/User.{p}.{i}.png")
    data = ov.load(gallery=root / "a", probes=root / "b")
    assert_right_people(data, {name[2:]: person for name, person in truth.items()})
    assert (
        ov.load(gallery=root / "a", probes=root / "b/User.3.4.png").entries[-1].person
        == data.entries[6].person
    )


def test_a_gallery_of_one_image_each_stays_so(keep):
    root, truth = keep(lambda p, i: f"{('staff', 'guest')[p % 2]}{p}.png", people=20, images=1)
    assert_right_people(ov.load(gallery=root), truth)


def test_the_verdict_on_the_names_lapses_when_the_files_change(keep):
    root, truth = keep(lambda p, i: f"s{p}/{i}.png")
    assert ov.load(root) == ov.load(root)
    assert_right_people(ov.load(root), truth)
    shutil.rmtree(root)
    root, truth = keep(lambda p, i: f"s{i}/{p}.png", images=6)
    assert_right_people(ov.load(root), truth)


@pytest.mark.parametrize("scarf", [False, True])
def test_no_false_alarm_on_the_demo_nor_under_scarves(keep, demo, scarf):
    root, truth = keep(lambda p, i: f"s{p}/{i}.png", people=20, images=5)
    layers = Settings().changed({"degrade": "scarf:1"}).layers
    for name in (name for name in truth if scarf and not name.endswith("/1.png")):
        covered = photo(demo.named[name], 1, demo.template, layers).pixels
        Image.fromarray((255 * covered).round().astype("uint8")).save(root / name)
    data = ov.load(root)
    assert_right_people(data, truth)
    assert not any("one person" in note for note in data.notes)


def test_no_false_alarm_on_the_darkest_yale_b_images_under_other_names(datasets, tmp_path):
    dark = [each for each in ov.load(datasets / "yaleb").entries if each.condition == "subset 5"]
    truth = {f"{each.person[-2:]}_{each.path.name[11:]}": each.person for each in dark}
    for name, entry in zip(truth, dark, strict=True):
        shutil.copyfile(entry.path, tmp_path / name)
    assert_right_people(ov.load(tmp_path, align="none"), truth)


@pytest.mark.parametrize("litter", ["#recycle", "$Recycle.Bin", "@Recycle", "#snapshot", "RECYCLER"])
def test_bins_are_ignored(keep, litter):
    root, _ = keep(lambda p, i: f"{litter if p == 3 else ''}/s{p}/{i}.png".lstrip("/"), people=3)
    assert {each.person for each in ov.load(root).entries} == {"s1", "s2"}


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{name};{person}"),
        ("", "{name} {person}"),
        ("", "{person}\t{name}"),
        ("path,label\n", "{name},{person}"),
        ("Filename,Identity\n", "{name},{person}"),
        ("id,image,subject_id\n", "7,{name},{person}"),
        ("path,label,name\n", "{name},no mask,{person}"),
    ],
)
def test_manifests_as_they_are_written(keep, head, line):
    root, truth = keep(lambda p, i: f"my photos/{4 * p + i}.png")
    rows = (line.format(name=name, person=person - 1) for name, person in truth.items())
    (root / "list.txt").write_text(head + "\n".join(rows))
    assert_right_people(ov.load(root / "list.txt"), truth)


def test_a_split_column_is_used_and_an_unused_column_is_named(keep):
    root, truth = keep(lambda p, i: f"{p}{i}.png")
    parts = {"1": "test", "2": "val", "3": "train", "4": "test"}
    rows = (f"{name},{person},{parts[name[1]]},30\n" for name, person in truth.items())
    (root / "list.csv").write_text("path,label,split,Age\n" + "".join(rows))
    data = ov.load(root / "list.csv")
    assert [each.name for each in split(data, None, 0).gallery] == [f"{p}3.png" for p in range(1, 7)]
    assert "The further columns of list.csv can split a batch: Age." in data.remarks
    assert list(data.entries[0].columns) == ["Age"]


@pytest.mark.parametrize(("on_disk", "listed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_find_their_files_however_they_are_composed(keep, on_disk, listed):
    root, truth = keep(lambda p, i: unicodedata.normalize(on_disk, f"Zoë{p}/é{i}.png"), people=2)
    (root / "list.csv").write_text(unicodedata.normalize(listed, "\n".join(["path", *truth])), "utf-8")
    entries = ov.load(root / "list.csv").entries
    assert [(each.person, each.problem, each.given) for each in entries[::4]] == [
        ("Zoë1", "", True),
        ("Zoë2", "", True),
    ]


@pytest.mark.parametrize("field", ["data", "gallery", "probes"])
@pytest.mark.parametrize(
    ("suffix", "mend"), [("zip", "unpack"), ("xlsx", "as CSV"), ("mat", "image file"), ("toml", "Lessons")]
)
def test_other_kinds_of_file_get_their_own_mend(tmp_path, field, suffix, mend):
    (path := tmp_path / f"faces.{suffix}").write_text("x")
    with pytest.raises(UserError, match=mend):
        ov.load(**{field: path})


@pytest.mark.parametrize("layout", ["{c}/s{p}/{i}.png", "s{p}/{c}/{i}.png", "{c}/s{p}_{i}.png"])
@pytest.mark.parametrize(
    ("gallery", "tests"),
    [
        ("train", "test"),
        ("unmasked", "masked"),
        ("without_mask", "with_mask"),
        ("Training Set", "Test Set"),
        ("reference", "query"),
        ("photos", "occluded"),
    ],
)
def test_the_folder_that_is_meant_as_the_gallery_is_enrolled(keep, layout, gallery, tests):
    root, truth = keep(lambda p, i: layout.format(c=gallery if i > 2 else tests, p=p, i=i), people=3)
    assert {each.name for each in split(ov.load(root), None, 0).gallery} == {n for n in truth if gallery in n}


def test_training_and_test_folders_of_different_people_are_split_by_person(keep):
    root, _ = keep(lambda p, i: f"{'train' if p > 3 else 'test'}/s{p}/{i}.png")
    assert ov.load(root).protocol == "first:1"


def test_a_yale_b_pose_is_a_condition_and_only_the_frontal_one_is_enrolled(keep):
    root, _ = keep(lambda p, i: f"yaleB0{p}_P0{(i - 1) // 2}A+0{35 * (i % 2):02}E+00.png", people=2)
    parts = split(ov.load(root), None, 0)
    assert [each.name for each in parts.gallery] == [f"yaleB0{p}_P00A+000E+00.png" for p in (1, 2)]
    assert {each.condition for each in parts.probes} == {"subset 3", "pose 1 subset 1", "pose 1 subset 3"}


def test_a_command_stops_in_one_line_and_goes_on_when_told_to_trust(keep, capsys):
    root, _ = keep(lambda p, i: f"IMG_{4 * p + i:04}.png")
    words = ["batch", str(root), "--size", "48x36", "--shifts", "0"]
    with pytest.raises(SystemExit) as stop:
        main(words)
    (line,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 1 and "manifest" in line and "--trust" in line
    main(["match", str(root / "IMG_0005.png"), "--gallery", str(root), "--trust"])
    assert "IMG_0005" in capsys.readouterr().out


def test_a_misfiled_photo_does_not_make_the_cameras_numbers_a_likely_reading(tmp_path, demo_folder):
    for person, start in enumerate((0, 21, 46, 68, 89, 112), 1):
        (tmp_path / f"person{person}").mkdir()
        for image in range(1, 6):
            path = tmp_path / f"person{person}/image_{start + image:04}.png"
            shutil.copyfile(demo_folder / f"s{person}/{image}.png", path)
    (tmp_path / "person2/image_0025.png").rename(tmp_path / "person4/image_0025.png")
    assert not any("pattern" in note for note in ov.load(tmp_path).notes)

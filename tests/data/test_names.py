import pytest

from outlierviz.core.errors import UserError
from outlierviz.data import readings
from outlierviz.data.names import Reading, by_pattern


def grid(pattern, people=("alice", "bob"), conditions=("masked", "unmasked")):
    return [pattern.format(p=person, c=condition) for person in people for condition in conditions]


@pytest.mark.parametrize(
    "pattern",
    [
        "{c}/{p}/1.jpg",
        "{p}/{c}/1.jpg",
        "zip/v2/{c}/{p}/1.jpg",
        "/srv/set/{p}/{c}.jpg",
        "../{p}/{c}.jpg",
        "{c}/{p}.jpg",
        "{p}/{p}_{c}.jpg",
        "{c}/{p}_01.jpg",
    ],
)
def test_two_people_in_two_conditions(pattern):
    found = readings.of_data(grid(pattern), folder="set")
    assert found.people == ["alice", "alice", "bob", "bob"]
    assert found.conditions == ["masked", "unmasked"] * 2


@pytest.mark.parametrize("pattern", ["{c}/{p}/1.jpg", "{p}/{c}/1.jpg", "{p}/{c}.jpg"])
def test_one_person_in_two_conditions(pattern):
    assert readings.of_data(grid(pattern, ["alice"]), folder="set").people == ["alice", "alice"]


@pytest.mark.parametrize("pattern", ["{c}/{p}/1.jpg", "{p}/{c}/1.jpg"])
def test_many_names_under_a_few_are_the_people(pattern):
    found = readings.of_data(grid(pattern, "abcdefgh", ["spring", "autumn"]), folder="set")
    assert set(found.people) == set("abcdefgh")
    assert set(found.conditions) == {"spring", "autumn"}
    assert not found.equals


def test_two_unknown_levels_of_folders_are_equally_plain():
    names = grid("{c}/{p}/1.jpg", conditions=["spring", "autumn"])
    first = readings.of_data(names, folder="set")
    (second,) = (by_pattern(names, pattern) for pattern in first.equals)
    assert first.people == second.conditions == ["alice", "alice", "bob", "bob"]
    assert second.people == first.conditions == ["spring", "autumn"] * 2


@pytest.mark.parametrize("file", ["{}.jpg", "IMG_{}.jpg"])
@pytest.mark.parametrize(
    "people",
    ["Ann Cam", "Ann Dev", "Cam Dev Val", "Ann Test", "Ann Test Unknown", "7 07", "Bo_Li Bo-Li", "Dev"],
)
def test_a_folder_of_photos_is_a_person_whatever_it_is_called(people, file):
    names = [f"{person}/{file.format(number)}" for person in people.split() for number in (1, 2, 3)]
    assert readings.of_data(names, folder="set").names == people.split()


def test_words_that_are_also_names_follow_their_neighbours():
    found = readings.of_data(grid("{c}/{p}_1.jpg", conditions=["train", "val", "dev"]), folder="set")
    assert found.names == ["alice", "bob"]


def test_file_names_that_do_not_repeat_are_no_conditions():
    names = ["a/IMG_1.jpg", "a/IMG_2.jpg", "a/IMG_3.jpg", "b/IMG_3.jpg", "b/IMG_4.jpg"]
    assert readings.of_data(names, folder="set") == Reading(list("aaabb"), [""] * 5)


@pytest.mark.parametrize("wrapper", ["", "unzipped/"])
def test_a_flat_folder(wrapper):
    people = {
        "alice_01.jpg": "alice",
        "Alice (2).JPG": "alice",
        "07-2m.jpg": "07",
        "subject01.happy": "subject01",
        "subject02.sad.gif": "subject02",
        "mary_jones.jpg": "mary_jones",
        "mary_smith.jpg": "mary_smith",
        "mary_smith_2.jpg": "mary_smith",
        "j.smith.png": "j.smith",
        "s1_10.png": "s1",
        "person_03_1.png": "person_03",
        "person_04.png": "person_04",
        "IMG_0001.jpg": "IMG_0001",
        "20240101_120000.jpg": "20240101_120000",
    }
    assert readings.of_data([wrapper + name for name in people], folder="set").people == list(people.values())


def test_a_loose_picture_beside_people_has_no_person():
    names = ["a/1.jpg", "a/extra/2.jpg", "b/1.jpg", "b_2.jpg", "sheet.png"]
    assert readings.of_data(names, folder="set").people == ["a", "a", "b", "b", None]


@pytest.mark.parametrize(
    ("pattern", "people", "conditions"),
    [
        (r"^\d{5}", ["00001", "00002", None], None),
        (r"^(\d+)f", ["00001", "00002", None], None),
        (r"(?P<condition>f.)_(?P<person>\w)", ["x", "y", None], ["fa", "fb", ""]),
        (r"^([^/]+)/", ["d1", "d2", "d2"], None),
    ],
)
def test_patterns(pattern, people, conditions):
    found = by_pattern(["d1/00001fa_x.ppm", "d2/00002fb_y.ppm", "d2/other.ppm"], pattern)
    assert found.people == people
    assert conditions in (None, found.conditions)


def test_a_broken_pattern():
    with pytest.raises(UserError, match="no regular expression"):
        by_pattern(["a.jpg"], "(")


@pytest.mark.parametrize(
    ("names", "folder", "people"),
    [
        (["spring/alice/1.jpg", "autumn/carol/1.jpg"], "tests", ["alice", "carol"]),
        (["Alice_1.jpg", "carol_1.jpg", "IMG_0001.jpg"], "tests", ["alice", "carol", None]),
        (["1.jpg", "2.jpg"], "bob", ["bob", "bob"]),
        (["x.jpg", "y.jpg"], "tests", [None, None]),
        (["carol/1.jpg", "dave/1.jpg"], "tests", ["carol", "dave"]),
    ],
)
def test_test_images_are_read_in_the_light_of_the_gallery(names, folder, people):
    assert readings.of_probes(names, {"alice", "bob"}, folder=folder).people == people


@pytest.mark.parametrize(
    ("path", "person"),
    [
        ("x/alice/1.jpg", "alice"),
        ("alice/masked/1.jpg", "alice"),
        ("alice/Desktop/bob_2.jpg", "bob"),
        ("x/carol/1.jpg", None),
    ],
)
def test_a_lone_image(path, person):
    assert readings.of_lone(path, {"alice", "bob"}, None) == person


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("00001fa010.ppm 00001fb010_930831.ppm 00002_940928_fa.ppm", "00001 00001 00002"),
        ("part1/1-01.jpg part1/1-02.jpg part2/51-01.jpg part2/52-01.jpg", "1 1 51 52"),
        ("ann1.jpg ann2.jpg Bob1.jpg bob2.jpg", "ann ann Bob Bob"),
        (
            "session1/anna/1.jpg session1/bo_li/1.jpg session2/Anna/1.jpg session2/Bo-Li/1.jpg",
            "anna bo_li " * 2,
        ),
        ("day1/s01/1.jpg day1/s02/1.jpg day2/s1/1.jpg", "s01 s02 s01"),
        ("train_images/a/1.jpg train_images/b/1.jpg TestSet/a/1.jpg", "a b a"),
        ("s1.jpg s2.jpg p1.jpg p2.jpg", "s1 s2 p1 p2"),
    ],
)
def test_names_that_need_no_look_at_the_faces(names, people):
    found = readings.of_data(names.split(), folder="set")
    assert (found.people, found.equals) == (people.split(), ())


@pytest.mark.parametrize("pattern", ["{p}/{c}.png", "{p}_0{c}.png", "{p}/img_{c}.png", "{p} ({c}).png"])
def test_numbered_files_have_no_conditions(pattern):
    assert readings.of_data(grid(pattern, conditions="12"), folder="set").conditions == [""] * 4


def test_test_images_are_matched_to_the_gallery_in_any_spelling():
    assert readings.of_probes(["Alice/1.jpg", "BOB/1.jpg"], {"alice", "bob"}, folder="x").people == [
        "alice",
        "bob",
    ]
    assert readings.of_probes(["alice2.jpg", "bob7.jpg"], {"alice", "bob"}, folder="x").people == [
        "alice",
        "bob",
    ]

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.read import read_sidecar
from outlierviz.data.loading import load
from outlierviz.data.tables import CsvTable, read_table

EYES = ((26.5, 50.25), (62.0, 49.0))
HEADER = "path,left_x,left_y,right_x,right_y\n"
ROW = "s1/1.png,26.5,50.25,62,49\n"


@pytest.fixture
def first(make):
    """Writes a file beside one image, and gives that image's entry."""
    make.copy("s1/1.png")

    def opened(name, text, *, as_option=False):
        make.path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(Source(make.root, eyes=make.path(name) if as_option else None)).entries[0]

    return opened


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        HEADER + "s1/1.png,62,49,26.5,50.25",
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ROW).replace("\n", "\r"),
        (HEADER + ROW).replace(",", "\t"),
        (HEADER + ROW).replace(",", ", "),
        "sep=;\nPath;Left X;LEFT_Y;right-x;Right_Y;;\n;;;;\ns1\\1.png;26,5;50,25;62;49;;\n",
        "Our class, 2024\n\n" + HEADER + '\n,,,,\n./s1/1.png,"26,5",50.25,6.2E+01,49\n\n',
        'right_y,note,right_x,left_y,left_x,path\n49,"a, b\nc",62,50.25,26.5,s1/1.png',
        HEADER + ROW + ROW,
    ],
)
def test_a_table_as_people_save_it(first, text):
    entry = first("eyes.csv", text)
    assert (entry.eyes, entry.given) == (EYES, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "s1/1.png,30,50,30,50", r"line 2 \(s1/1.png\): both eyes are on one spot"),
        (HEADER + "\ns1/1.png,30,50,92,50", r"line 3 \(s1/1.png\): the eye at \(92, 50\) is outside"),
        (HEADER + "s1/1.png,30,50,nan,50", 'line 2 .*right_x is "nan"'),
        (HEADER + "s1/1.png,30,50,60", 'line 2 .*right_y is ""'),
        (HEADER + "s1/1.png,26,5,50,25,62,49", "line 2 .*more cells"),
        (HEADER + 's1/1.png,"1,026",50,62,49', "thousands or decimals"),
        (HEADER + ROW + "s1/1.png,20,50,60,50", "line 3 .*line 2 gives it other eyes"),
        ("path,left_x,left_y,right_x\n", "no column right_y"),
        ("path,lx,ly,rx,ry\n" + ROW, "has no eyes"),
        ("path,left_x,left_x,left_y,right_x,right_y\n", "two columns called left_x"),
        (ROW, "no column called path"),
        (b"\xff\xfe\x00\xd8\x00", "UTF-8"),
    ],
)
def test_a_wrong_table_is_refused_with_the_cause(first, text, message):
    with pytest.raises(UserError, match=f"eyes.csv.*{message}"):
        first("eyes.csv", text)


def test_rows_that_name_no_file_are_reported(make, first):
    first("eyes.csv", HEADER + ROW + "s1/9.png,1,2,30,4\n")
    assert "line 3 (s1/9.png) names no file" in load(Source(make.root)).notes[0]


def test_an_unrelated_table_above_the_data_is_only_noted(make):
    folder = make.people("inner")
    make.path("eyes.csv").write_text("colour,count\nblue,3\n")
    dataset = load(Source(folder))
    assert dataset.entries[0].eyes == make.eyes()
    assert dataset.notes[0].startswith("Not used")


@pytest.mark.parametrize("name", ["00001aa", "00001aa.pgm", "s1/00001aa"])
def test_a_csu_list(make, name):
    make.copy("s1/00001aa.pgm")
    make.path("lists/coords.3368").write_text(f"# eyes\n{name} 62 49 26.5 50.25 44 70\n00002aa 1 2 3 4\n")
    assert load(Source(make.root, eyes=make.path("lists/coords.3368"))).entries[0].eyes == EYES


@pytest.mark.parametrize(
    ("line", "message"), [("1 62 49 26 50", "fits 3 images"), ("x 1 2 3 4", "none of the")]
)
def test_a_list_that_does_not_fit(make, line, message):
    (make.people() / "list.txt").write_text(line)
    with pytest.raises(UserError, match=message):
        load(Source(make.root, eyes=make.root / "list.txt"))


def ibug():
    points = np.zeros((68, 2))
    ring = np.array([(-4, 0), (-2, -1), (2, -1), (4, 0), (2, 1), (-2, 1)])
    points[36:42], points[42:48] = ring + EYES[0] + 1, ring + EYES[1] + 1
    return "version: 1\nn_points:  68\n{\n" + "".join(f"{x} {y}\n" for x, y in points) + "}\n"


def labelme(*shapes, zoom=1):
    """As labelme saves them: from the corner of the first pixel, of the copy that it showed."""
    shapes = [{"label": a, "shape_type": b, "points": (np.add(c, 0.5) * zoom).tolist()} for a, b, c in shapes]
    return json.dumps({"shapes": shapes, "imageWidth": 92 * zoom, "imageHeight": 112 * zoom})


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("eye", "#LX\tLY\tRX\tRY\r\n62\t49\t26.5\t50.25\r\n"),
        ("pts", ibug()),
        (
            "json",
            labelme(
                ("r", "point", [EYES[1]]), ("l", "point", [EYES[0]]), ("f", "rectangle", [[0, 0], [9, 9]])
            ),
        ),
        ("json", labelme(("Eyes", "line", EYES), ("nose", "point", [[44, 70]]))),
        ("json", labelme(("Eyes", "line", EYES), zoom=0.5)),
        (
            "json",
            labelme(
                ("left_eyebrow", "point", [[26, 40]]),
                ("left_eye", "point", [EYES[0]]),
                ("Right Eye", "polygon", np.add(EYES[1], [(-3, 0), (0, -1), (3, 0), (0, 1)])),
                ("eye lid", "point", [[62, 46]]),
            ),
        ),
    ],
)
def test_sidecars(first, suffix, text):
    entry = first(f"s1/1.{suffix}", text)
    assert (entry.eyes, entry.source) == (EYES, "sidecar")


def test_a_sidecar_of_another_kind_is_noted_and_the_eyes_are_found(make, first):
    assert first("s1/1.json", '{"taken": 2020}').source == "found"
    assert first("s1/1.pts", "{\n1 2\n}").source == "found"
    assert "1.pts should hold 68 points" in load(Source(make.root)).notes[0]


def test_what_a_person_gave_wins_over_a_guess_on_file(make, first):
    make.table("eyes.csv", {"s1/1.png": (guess := ((20, 40), (50, 40)))}, "found")
    entry = load(Source(make.root)).entries[0]
    assert (entry.eyes, entry.given) == (guess, False)
    assert first("s1/1.eye", "62 49 26.5 50.25").eyes == EYES


@pytest.mark.parametrize(("source", "wins"), [("", False), ("placed", True)])
def test_only_placed_eyes_win_over_an_eyes_file(make, first, source, wins):
    make.table("eyes.csv", {"s1/1.png": (home := ((20, 40), (50, 40)))}, source)
    assert first("other.csv", HEADER + ROW, as_option=True).eyes == (home if wins else EYES)


PIECES = [
    HEADER,
    ROW,
    "path",
    "person",
    "role",
    "gallery",
    "s1/1.png",
    "..",
    "/",
    *',;\t\n\r" \\\0é#',
    "1e999",
    "-3",
    "40",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory, demo):
    (folder := tmp_path_factory.mktemp("tables") / "s1").mkdir()
    (folder / "1.png").write_bytes(demo.entries[0].path.read_bytes())
    return folder.parent


@pytest.mark.parametrize("use", ["data", "eyes"])
@given(
    start=st.sampled_from(["", HEADER, HEADER + ROW, "path;role\n"]),
    content=TEXTS.map(str.encode) | st.binary(),
)
def test_any_table_gives_a_result_or_one_line(scratch, use, start, content):
    (path := scratch / "table.csv").write_bytes(start.encode() + content)
    try:
        dataset = load(Source(**{"data": scratch, use: path}, align="none"))
    except UserError as error:
        assert "table.csv" in str(error)
    else:
        assert all(entry.problem or np.isfinite(entry.eyes).all() for entry in dataset.entries)


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.just("eye"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["shapes", "points", "label"]), inner),
)


@given(st.sampled_from(["eye", "pts", "json"]), TEXTS | JSON.map(lambda value: json.dumps({"shapes": value})))
def test_any_sidecar_gives_a_result_or_one_line(scratch, suffix, text):
    (path := scratch / f"any.{suffix}").write_text(text, encoding="utf-8")
    try:
        eyes = read_sidecar(path, (112, 92))
    except UserError as error:
        assert path.name in str(error)
    else:
        assert eyes is None or np.isfinite(eyes).all()


@given(
    st.text("ab =+-@,;\"'é王", min_size=1),
    st.lists(st.floats(0, 1e4), min_size=4, max_size=4),
    st.sampled_from(",;\t"),
)
def test_what_is_written_is_read_back_exactly(scratch, person, numbers, delimiter):
    table, file = CsvTable(scratch / "written.csv", delimiter=delimiter), scratch.resolve() / person / "1.png"
    table.add(file).set_eyes(eyes := tuple(sorted([tuple(numbers[:2]), tuple(numbers[2:])])), "placed")
    table.write()
    (row,) = read_table(table.path).rows
    assert (row.file, row.eyes()) == (str(file), eyes)
    assert row.cells[0][0] not in "=+-@"

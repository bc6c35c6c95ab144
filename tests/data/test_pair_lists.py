"""Lists of pairs, as users save them and as benchmarks publish them."""

import pytest

from outlierviz.core.errors import UserError
from outlierviz.data.pair_lists import read_pairs

A, B, C = "s1/1.png", "s1/2.png", "s2/1.png"


@pytest.fixture
def read(tmp_path):
    """Reads a list's text, beside a folder of empty files. Gives each pair's names, label and fold."""

    def read(text, files=(A, B, C), name="pairs.txt"):
        folder = tmp_path.resolve() / "faces"
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).touch()
        (path := tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return [
            (
                *(file.relative_to(folder).as_posix() for file in (pair.first, pair.second)),
                pair.same,
                pair.fold,
            )
            for pair in read_pairs(path, folder)
        ]

    return read


TABLES = {
    "plain": f"{A},{B},1\n{A},{C},0\n",
    "spaces": f"{A} {B} 1\n{A}  {C}\t-1",
    "label first": f"1\t{A}\t{B}\r\n0\t{A}\t{C}\r\n",
    "Excel": f"\ufeffIs same;Image A;Image B;Note\nTRUE;s1\\1.png;s1\\2.png;\nFALSE;s1\\1.png;{C};x\n;;;\n",
    "pandas, from above": f",a,b,label\n0,faces/{A},faces/{B},same\n1,faces/{A},faces/{C},different\n",
    "scores": f"{A},{B},1,0.93\n{A},{C},0,0.12\n",
    "the label twice": f"{A},{B},1,genuine\n{A},{C},0,impostor\n",
    "DeepFace": f"file_x,file_y,Decision\n{A},{B},Yes\n{A},{C},No\n",
    "reversed": f"same,path2,path1\n1,{B},{A}\n0,{C},{A}\n",
    "any headings": f"left,right,outcome\n{A},{B},1\n{A},{C},0\n",
    "two columns of 0 and 1": f"p1,p2,masked,label\n{A},{B},0,1\n{A},{C},1,0\n",
    "a title": f"sep=;\nPairs, as of 4.1.2027\n\na;b;same\n{A};{B};1E+00\n{A};{C};0,0E+00\n",
    "comments, and two lists joined": f"a,b,same\n{A},{B},1\n# Different people\na,b,same\n{A},{C},0\n",
    "no suffixes": "s1/1 s1/2 1\ns1/1 s2/1 0\n",
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_read_as_users_save_it(read, kind):
    assert read(TABLES[kind]) == [(A, B, True, ""), (A, C, False, "")]


@pytest.mark.parametrize(
    "text",
    [
        f"{A},{B},1,0\n{A},{C},0,0\n{A},{B},1,1\n{A},{C},0,1\n",
        f"fold,p1,p2,label,id1,id2\n0.0,{A},{B},1,1,1\n0,{A},{C},0,1,0\n1,{A},{B},1,1,1\n1,{A},{C},0,1,0\n",
    ],
    ids=["with both labels", "named, as in BFW"],
)
def test_folds(read, text):
    assert [pair[2:] for pair in read(text)] == [(True, "0"), (False, "0"), (True, "1"), (False, "1")]


@pytest.mark.parametrize(("marks", "folds"), [("1100", "1111"), ("1200", "1212")], ids=["CPLFW", "CALFW"])
def test_two_lines_for_each_pair(read, marks, folds):
    seconds = B, B, C, C
    text = "".join(f"{A} {mark}\n{second} {mark}\n" for second, mark in zip(seconds, marks, strict=True))
    assert read(text) == [(A, second, second == B, fold) for second, fold in zip(seconds, folds, strict=True)]


def test_images_may_be_numbers(read):
    files = [f"{number}.jpg" for number in range(4)]
    assert read("0 1 1\n2 3 0\n", files) == [("0.jpg", "1.jpg", True, ""), ("2.jpg", "3.jpg", False, "")]


@pytest.mark.parametrize(
    ("ann", "bo", "file"),
    [
        ("Ann_Lee", "Bo", "{0}/{0}_{1:04}.jpg"),
        ("0000045", "0000099", "{0}/{0}_{1:04}.jpg"),
        ("45", "99", "{0}/{1:03}.jpg"),
    ],
)
@pytest.mark.parametrize("delimiter", "\t ,")
def test_the_layout_of_lfw_has_its_folds(read, ann, bo, file, delimiter):
    first, second, other = files = file.format(ann, 1), file.format(ann, 12), file.format(bo, 1)
    text = "2 1\n" + 2 * f"{ann} 1 12\n{bo} 1 {ann} 1\n"
    pairs = (first, second, True), (other, first, False)
    assert read(text.replace(" ", delimiter), files) == [(*pair, fold) for fold in "12" for pair in pairs]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "must list pairs"),
        ("path1,path2,same", "names no image"),
        (f"{A},{B},1", "must list pairs of the same person and of different"),
        (f"{A},{B},1\n{A},s9/1.png,0", "line 2: there is no file s9/1.png"),
        (f"{A},{B},maybe", 'line 1: the label is "maybe"'),
        (f"{A},{B}", "too few cells"),
        (f"{A},{B},{C}", "3 of them hold images"),
        (f"path1,path2,c,d\n{A},{B},1,0\n{A},{C},0,1", "several of them could be the labels"),
        (f"a,b,same,fold\n{A},{B},1,1\n{A},{C},0,", "line 3 has no fold"),
        (f"{A} 1\n{B} 1\n{A} 0\n{C} 1", "line 3: .* two lines"),
        ("1 1\nAnn 1 2", "line 2: there is no file Ann_0001"),
    ],
)
def test_a_faulty_list_is_refused_with_the_cause(read, text, words):
    with pytest.raises(UserError, match=words):
        read(text)


def test_a_pack_of_insightface_is_named_and_never_loaded(read):
    with pytest.raises(UserError, match=r"InsightFace.*pickle"):
        read("any", name="lfw.bin")

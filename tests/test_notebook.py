"""Python does with arrays what the command line does with files."""

import io
import json
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.utils import Bunch

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.files import resource
from outlierviz.data import faces
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.command import batch_words
from tests.small import mirror, write_faces


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


@pytest.fixture
def folder(tmp_path):
    return write_faces(tmp_path / "faces", people=4, images=3)


@pytest.fixture
def data(folder):
    return ov.load(folder)


@pytest.fixture(scope="module")
def olivetti():
    """Some demo faces in the form of scikit-learn's Olivetti faces: tight 64×64 crops in [0, 1]."""
    demo = ov.load().filter(lambda entry: entry.path.stem in "1234", people=[f"s{n}" for n in range(1, 6)])
    tight = ov.Input(size=(64, 64), eyes=((17, 19), (47, 19)))
    template = type("Tight", (type(ov.method("pca")),), {"input": tight})().template(demo.template)
    images = np.array([faces.face(entry, template).crop for entry in demo.entries])
    return Bunch(data=images.reshape(20, -1), images=images, target=np.repeat(np.arange(5), 4), DESCR="")


def test_arrays_with_the_same_eyes_give_the_scores_of_their_files(data):
    entries = data.entries
    images, people = [pixels(each.path) for each in entries], [each.person for each in entries]
    own = ov.load(np.array(images) / 255, people=people, eyes=[each.eyes for each in entries])
    run = ov.evaluate(data, "nearest")
    np.testing.assert_allclose(ov.evaluate(own, "nearest").scores, run.scores, 1e-4)
    for image in (images[1], Image.fromarray(images[1]).convert("RGB"), entries[1].path):
        for dataset in (data, own):
            found = ov.match(dataset, image, "nearest", eyes=entries[1].eyes)
            np.testing.assert_allclose(found.scores, run.scores[0], 1e-4)
    assert ov.match(data, images[4], "nearest").ranking[0].person == "s2"
    assert ov.match(own, "s3/1", "nearest").ranking[0].score == 0


def test_a_set_of_scikit_learn_is_taken_as_crops_and_its_results_are_saved(olivetti, tmp_path):
    data = ov.load(olivetti)
    assert repr(data) == "<Dataset: 20 images of 5 people, from images in memory, protocol first:1>"
    assert data.template.size == (64, 64)
    run = ov.evaluate(data.filter(people=range(4)), "pca", protocol="first:3")
    assert (run.scores.shape, run.accuracy) == ((4, 12), 1)
    assert ov.match(data, olivetti.images[7], "pca", protocol="first:3").ranking[0].person == "1"
    ov.save(run, tmp_path / "out")
    assert np.array_equal(ov.load_results(tmp_path / "out").scores, run.scores)
    assert "images in memory" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    with pytest.raises(ov.UserError, match="put together in Python"):
        batch_words(Workspace.of(data, run.settings))


def test_a_gallery_and_test_images_may_each_be_files_or_arrays(folder):
    known = {name: pixels(folder / name / "1.png") for name in ("s1", "s2", "s3", "s4")}
    for gallery, probes, tested in ((folder, known, 4), (known, folder, 12), (known, {"s2": known["s2"]}, 1)):
        run = ov.evaluate(ov.load(gallery=gallery, probes=probes, align="none"), "nearest")
        assert len(run.outcomes) == tested
        assert all(
            each.winner.person == each.entry.person for each in run.outcomes if "1" in each.entry.name[2:]
        )


def test_two_photos_may_be_arrays():
    first, second = (resource("london") / "001" / f"{face}_front.jpg" for face in ("neutral", "smiling"))
    from_files = ov.verify(first, second, "nearest", warp="eyes")
    found = ov.verify(pixels(first), pixels(second), "nearest", warp="eyes")
    assert (found.same, found.score) == (from_files.same, pytest.approx(from_files.score, 0.05))


def test_a_filter_holds_when_the_files_change(data, folder):
    few = data.filter(lambda entry: not entry.name.endswith("3.png"), people=["s1", "s2"])
    before = ov.evaluate(few, "nearest").scores
    mirror(folder / "s2/2.png")
    after = ov.evaluate(few, "nearest").scores
    assert before.shape == after.shape == (2, 2)
    assert (before == after).all(axis=1).tolist() == [True, False]
    assert {each.person for each in ov.match(few, folder / "s3/1.png", "nearest").ranking} == {"s1", "s2"}


def test_several_methods_with_repeats_agree_with_the_command_line(data, folder, tmp_path, capsys):
    group = ov.evaluate(data, ["nearest", ov.method("pca")], protocol="random:1", repeats=2)
    words = "--method", "nearest,pca", "--protocol", "random:1", "--repeats", "2", "--json"
    main(["batch", str(folder), *words, "--out", str(tmp_path / "out")])
    assert json.loads(capsys.readouterr().out)
    saved = ov.load_results(tmp_path / "out")
    assert all(np.array_equal(a.scores, b.scores) for a, b in zip(group, saved, strict=True))
    pytest.importorskip("pandas")
    means = ov.dataframe(group).groupby(["method", "seed"])["correct"].mean()
    assert means.tolist() == group.accuracies.tolist()
    assert ov.dataframe(ov.match(data, "s2/2.png", "pca")).person[0] == "s2"
    assert ov.dataframe(ov.sweep(data, {"seed": [3, 4]}, "pca")).seed.tolist() == [3, 4]


def test_a_function_degrades_as_the_built_in_kind_does_and_is_never_stale(data, tmp_path):
    def offset(image):
        return image + level

    for level in (0.3, -0.2):
        own, built_in = (
            ov.evaluate(data, "nearest", degrade=[each, "blur:2"]) for each in (offset, f"offset:{level}")
        )
        np.testing.assert_allclose(own.scores, built_in.scores, 1e-5)
    ov.save(own, tmp_path / "out")
    assert ov.load_results(tmp_path / "out").parameters["degrade"] == "offset()+blur:2"
    with pytest.raises(ov.UserError, match=r"function\(\) failed \(ZeroDivisionError"):
        ov.evaluate(data, "nearest", degrade=lambda image: 1 / 0)
    (pairs := tmp_path / "pairs.csv").write_text(
        "".join(
            f"s1/{n}.png,s{m}/{k}.png,{int(m == 1)}\n" for n, k in ((1, 2), (1, 3), (2, 3)) for m in (1, 2)
        )
    )
    with pytest.raises(ov.UserError, match="ZeroDivisionError"):
        ov.verify_pairs(pairs, data.source.data, "nearest", degrade=lambda image: 1 / 0)


def test_a_plugin_is_loaded_by_its_path(data, plugin):
    assert ov.load_plugin(plugin).names == ("gap", "grain")
    noise = ov.sweep(data, {"amount": [0, 1]}, "gap", degrade="grain", power=2)
    assert noise.points[0].accuracy == ov.evaluate(data, "gap", power=2).accuracy


def test_results_have_short_reprs_and_draw_themselves(data):
    match, group = ov.match(data, "s2/2.png", "nearest"), ov.evaluate(data, "nearest,pca")
    sweeps = ov.sweep(data, {"seed": [1, 2]}, ["nearest", "pca"])
    for each in (data, match, match.rows, match.case, group, group[0].split, group[0].outcomes[0], sweeps):
        assert len(repr(each)) < 300
    assert repr(group[0].verification) == "<Tradeoff of 8 genuine and 24 impostor scores>"
    for result in (match, group, sweeps):
        assert Image.open(io.BytesIO(result._repr_png_())).width > 300


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: ov.load(3), "not an int"),
        (lambda data: ov.load(eyes=[1]), "eyes takes a path"),
        (lambda data: ov.load(people=["s1"]), "choose some with filter"),
        (lambda data: ov.match("faces", "a.png"), "from outlierviz.load, not a str"),
        (lambda data: ov.match(data, None), "not None"),
        (lambda data: ov.match(data, np.zeros(5)), r"shape \(5,\)"),
        (lambda data: ov.match(data, "s1/2.png", eyes="here"), "two points"),
        (lambda data: ov.match(data, "s1/2.png", ["pca", "lda"]), "one method"),
        (lambda data: ov.evaluate(data, len), "a name or an outlierviz.Method"),
        (lambda data: ov.evaluate(data, repeats="2"), "whole number"),
        (lambda data: ov.evaluate(data, protocol=1), "A protocol is text"),
        (lambda data: ov.evaluate(data, degrade=np.ones(2)), "Degrade takes"),
        (lambda data: ov.sweep(data, "threshold"), "vary maps"),
        (lambda data: ov.verify(1, 2), "not an int"),
        (lambda data: ov.verify_pairs([]), "pairs takes a path"),
        (lambda data: ov.method(None), "is text"),
        (lambda data: ov.remedies(data), "result of match"),
        (lambda data: ov.diagnose(data), "one run"),
        (lambda data: ov.figure(data), "not a Dataset"),
        (lambda data: ov.save(data, "out"), "not a Dataset"),
        (lambda data: ov.load([np.eye(3)], people=np.array(3)), "a list with an item"),
        (lambda data: ov.tables([], names=3), "a list of words"),
        (lambda data: ov.save_tables(3, "a.csv"), "not an int"),
        (lambda data: ov.save_scores(data, "a.csv"), "not a Dataset"),
        (lambda data: ov.dataframe(3), "not an int"),
        (lambda data: ov.show("faces"), "not a str"),
        (lambda data: data.filter("s1"), "A filter is a function"),
        (lambda data: data.filter(people="s9"), "no person 's9'"),
        (lambda data: data.filter(lambda entry: False), "no image"),
    ],
)
def test_a_wrong_argument_gets_a_user_error(data, call, message):
    with pytest.raises(ov.UserError, match=message):
        call(data)


def test_a_dataframe_without_pandas_says_what_to_install(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ov.UserError, match="pip install pandas"):
        ov.dataframe(data)

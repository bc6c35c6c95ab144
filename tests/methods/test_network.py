"""The network method: how it finds a file's convention, what it refuses, and what it keeps."""

import hashlib
import pickle
import shutil
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import outlierviz as ov
from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import UserError
from outlierviz.core.files import london_folder, user_folder
from outlierviz.core.threads import task
from outlierviz.data.dataset import NOMINAL, Source
from outlierviz.data.eyes.detect import detections_in
from outlierviz.data.faces import face, sample
from outlierviz.data.loading import load
from outlierviz.explain.compare import compare
from outlierviz.explain.contest import SHARP
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.landmarks import ByLandmarks, cut_by_landmarks
from outlierviz.imaging.samples import Gallery, Photo
from outlierviz.methods.network.conventions import FRAMINGS, SFACE
from outlierviz.methods.network.files import ModelFile
from outlierviz.methods.network.runtime import embedder
from tests.methods.tiny_network import Graph, counted_passes, thumbnail, tiny_network
from tests.small import small
from tests.systems import WINDOWS

GIVEN = {"framing": "arcface", "levels": "0..255", "channels": "rgb", "distance": "cosine"}


def network(path, **stated):
    return ov.method("network", model=path, **stated)


@pytest.fixture
def tiny(tmp_path):
    return network(tiny_network(tmp_path), **GIVEN)


def test_the_convention_is_found_said_and_remembered(tmp_path, monkeypatch):
    from outlierviz.methods.network import model

    run = ov.evaluate(small(tmp_path), "network", model=tiny_network(tmp_path), protocol="first:2")
    assert run.accuracy > 0.7 and "tiny.onnx is run with" in run.notes[-1] and "0 to 255" in run.notes[-1]
    model._trial.cache_clear()
    passes = counted_passes(monkeypatch)
    assert run.settings.method.convention.levels == "0..255" and not passes


def test_a_network_that_takes_signed_levels_last_in_its_shape(tmp_path):
    graph = Graph([4, 32, 32, 3])
    image = graph("Clip", graph("Mul", graph("Add", "x", 1), 127.5), 0, 255)
    path = graph.save(tmp_path / "m.onnx", thumbnail(graph, graph("Transpose", image, perm=[0, 3, 1, 2])))
    assert network(path, channels="rgb").convention.levels == "-1..1"


@pytest.mark.parametrize(("channels", "sign"), [("bgr", 1), ("rgb", -1)])
def test_the_order_of_the_colours_is_found(tmp_path, channels, sign):
    """The network is drowned in noise where its blue exceeds its red, which is all over a swapped face."""
    graph = Graph(["N", 3, 32, 32])
    blueness = graph("Conv", "x", np.array([sign, 0, -sign], np.float32).reshape(1, 3, 1, 1))
    noise = graph("Mul", graph("Sin", graph("Mul", graph("Relu", graph("Sub", blueness, 25)), 1000)), 5000)
    path = graph.save(tmp_path / "m.onnx", thumbnail(graph, graph("Add", "x", noise)))
    assert network(path, levels="0..255").convention.channels == channels


def test_a_network_that_tells_nobody_apart_is_refused_unless_its_levels_are_stated(tmp_path):
    graph = Graph(["N", 3, 32, 32])
    path, data = graph.save(tmp_path / "m.onnx", graph("Mul", thumbnail(graph, "x"), 0)), small(tmp_path)
    with pytest.raises(UserError, match="does not tell the bundled faces apart"):
        ov.evaluate(data, network(path))
    run = ov.evaluate(data, network(path, levels="0..1"), protocol="first:1")
    assert "orders only 50%" in run.notes[0] and "0 to 1" in run.notes[1]


def _two_inputs(path):
    graph = Graph(["N", 3, 32, 32])
    graph.inputs.append(helper.make_tensor_value_info("y", TensorProto.FLOAT, [1]))
    graph.save(path, graph("Add", thumbnail(graph, "x"), "y"))


def _of(shape, build):
    return lambda path: (graph := Graph(shape)).save(path, build(graph))


BAD = {
    "text": (lambda path: path.write_text("<html>Sign in</html>"), "not an ONNX model"),
    "empty": (lambda path: path.write_bytes(b""), "not an ONNX model"),
    "cut short": (
        lambda path: path.write_bytes(tiny_network(path.parent).read_bytes()[:150]),
        "not an ONNX model",
    ),
    "pointer": (
        lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
        "Git LFS pointer",
    ),
    "missing": (lambda path: None, "There is no file"),
    "folder": (lambda path: path.mkdir(), "There is no file"),
    "vector in": (_of(["N", 10], lambda g: g("Relu", "x")), "wrong shape.*takes N×10"),
    "five channels": (_of([1, 5, 32, 32], lambda g: g("Flatten", "x")), "wrong shape.*takes 1×5×32×32"),
    "huge": (_of([1, 3, 9000, 9000], lambda g: g("Flatten", "x")), "from 8 to 512"),
    "image out": (_of([1, 3, 32, 32], lambda g: g("Relu", "x")), "wrong shape.*gives 1×3×32×32"),
    "number out": (_of([1, 3, 32, 32], lambda g: g("ReduceMean", "x")), "not one vector"),
    "two inputs": (_two_inputs, "takes N×3×32×32 and 1"),
    "NaN": (_of([1, 3, 32, 32], lambda g: g("Mul", thumbnail(g, "x"), np.nan)), "returns NaN"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_file_that_is_no_face_network_gets_a_clear_error(tmp_path, kind):
    make, words = BAD[kind]
    make(path := tmp_path / "bad.onnx")
    with pytest.raises(UserError, match=words) as caught:
        ov.evaluate(small(tmp_path, people=2), "network", model=path, protocol="first:1")
    assert "bad.onnx" in str(caught.value) and caught.value.setting == "model"


def test_without_a_file_it_says_what_is_needed(tmp_path):
    with pytest.raises(UserError, match="Choose a network"):
        ov.evaluate(small(tmp_path, people=2), "network", protocol="first:1")


@pytest.mark.parametrize("shape", [["N", 1, 40, 32], ["N", 3, "H", "W"]], ids=str)
def test_grey_oblong_and_unsized_networks_run_by_their_first_vector(tmp_path, shape):
    graph = Graph(shape, TensorProto.UINT8)
    image = graph("Cast", "x", to=TensorProto.FLOAT)
    path = graph.save(tmp_path / "m.onnx", graph("ReduceMean", image), thumbnail(graph, image))
    assert ov.evaluate(small(tmp_path), network(path, **GIVEN), protocol="first:2").accuracy > 0.7


def checkpoints(tmp_path, location):
    """Two files of one graph, whose weights lie apart: all 1, and all 2."""
    graph = Graph(["N", 3, 32, 32])
    weighted = graph("Mul", thumbnail(graph, "x"), np.ones(192, np.float32))
    (tmp_path / "a").mkdir()
    apart = {"save_as_external_data": True, "location": location, "size_threshold": 500}
    graph.save(tmp_path / "a/m.onnx", weighted, **apart)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (tmp_path / "b" / location).write_bytes(np.full(192, 2, np.float32).tobytes())
    return tmp_path / "a/m.onnx", tmp_path / "b/m.onnx"


CROP = np.random.default_rng(0).random((32, 32, 3), np.float32)


@pytest.mark.parametrize("location", ["m.onnx.data", "model.onnx_data"])
def test_the_graph_says_where_its_weights_are_and_they_count_in_the_checksum(tmp_path, monkeypatch, location):
    one, two = checkpoints(tmp_path, location)
    monkeypatch.chdir(one.parent)
    files = ModelFile.at(one), ModelFile.at(two.rename(two.with_name("renamed.onnx")))
    single, double = (embedder(file)(CROP, SFACE) for file in files)
    assert files[0] != files[1] and single.any() and np.array_equal(2 * single, double)
    (one.parent / location).unlink()
    with pytest.raises(UserError, match=f"keeps its weights in {location}, which is not in its folder"):
        ModelFile.at(one)


@pytest.mark.parametrize("location", ["m.onnx.data", "model.onnx_data"])
@pytest.mark.parametrize("leftover", [False, True])
def test_the_checksums_that_version_0_2_saved_find_their_networks(tmp_path, location, leftover):
    path, _ = checkpoints(tmp_path, location)
    if leftover and not (path.parent / "m.onnx.data").exists():
        (path.parent / "m.onnx.data").write_bytes(b"of an earlier export")
    hashed = b"".join(file.read_bytes() for file in (path, *path.parent.glob("m.onnx.data")))
    saved = network(f"m.onnx@sha256:{hashlib.sha256(hashed).hexdigest()}")
    assert ModelFile.at(path).contents() == saved.model.contents()


@pytest.mark.parametrize("name", ["embedding", "second"])
def test_the_embedding_is_found_among_the_outputs_and_named(tmp_path, name):
    graph = Graph(["N", 3, 32, 32])
    cells = thumbnail(graph, "x")
    graph.nodes.append(helper.make_node("Identity", [cells], [name]))
    path = graph.save(tmp_path / "m.onnx", scores := graph("Sin", graph("Mul", cells, 1000)), name)
    data = small(tmp_path)
    found, stated = (
        ov.evaluate(data, network(path, **GIVEN, output_name=output), protocol="first:2")
        for output in ("auto", scores)
    )
    assert found.accuracy > 0.7 > stated.accuracy
    assert f"“{name}”" in found.notes[-1] and f"“{scores}”" in stated.notes[-1]
    with pytest.raises(UserError, match=f"no vector called other: choose {scores} or {name}"):
        ov.evaluate(data, network(path, output_name="other"))


def test_a_switch_for_training_is_off_and_signed_bytes_are_fed(tmp_path):
    graph = Graph(["N", 3, 32, 32], TensorProto.INT8)
    graph.inputs.append(helper.make_tensor_value_info("phase_train", TensorProto.BOOL, []))
    image = graph("Add", graph("Cast", "x", to=TensorProto.FLOAT), 128)
    path = graph.save(tmp_path / "m.onnx", graph("Flatten", graph("Where", "phase_train", 0, image)))
    chosen = network(path, channels="rgb", framing="arcface")
    fed = embedder(chosen.model)(CROP, chosen.convention)
    assert fed == pytest.approx(255 * CROP.transpose(2, 0, 1).ravel(), abs=0.51)


@pytest.mark.parametrize(("made_for", "stated"), [(150, "auto"), (40, 40)])
def test_open_sides_are_tried_or_stated(tmp_path, made_for, stated):
    graph = Graph(["N", 3, "H", "W"])
    cells = graph("Mul", thumbnail(graph, "x", 10), np.ones(3 * (made_for // 10) ** 2, np.float32))
    path = graph.save(tmp_path / "m.onnx", cells)
    assert network(path, **GIVEN, input_side=stated).input.size == (made_for, made_for)
    with pytest.raises(UserError, match="State the side"):
        embedder(ModelFile.at(path), "64")


@pytest.mark.parametrize(
    ("levels", "means", "scale"),
    [
        ("91.5, 103.9, 131.1", (91.5, 103.9, 131.1), 1),
        ("vggface2", (91.5, 103.9, 131.1), 1),
        ("127.5/128", 127.5, 128),
    ],
)
def test_any_mean_and_scale_can_be_stated(tmp_path, levels, means, scale):
    graph = Graph(["N", 32, 32, 3])
    path = graph.save(tmp_path / "m.onnx", graph("Flatten", "x"))
    chosen = network(path, **GIVEN | {"levels": levels, "channels": "bgr"})
    fed = embedder(chosen.model)(CROP, chosen.convention)
    assert scale * fed == pytest.approx((255 * CROP[..., ::-1] - means).ravel(), abs=0.03)
    for wrong in ("1,2/3", "1/0", "nan", "caffe"):
        with pytest.raises(UserError, match="MEAN/SCALE"):
            network(path, levels=wrong)


def test_the_crop_and_the_input_are_those_of_opencvs_sface(tmp_path):
    graph = Graph([1, 3, 112, 112])
    cells = graph("AveragePool", "x", kernel_shape=[8, 8], strides=[8, 8])
    path = graph.save(tmp_path / "m.onnx", graph("Flatten", cells))
    onnx.shape_inference.infer_shapes_path(str(path))  # OpenCV 5.0 needs the shape of the output.
    reference = cv2.FaceRecognizerSF.create(str(path), "")
    bgr = cv2.resize(cv2.imread(str(london_folder() / "001/neutral_front.jpg")), None, fx=0.35, fy=0.35)
    five = np.array([(78, 88), (110, 84), (97, 106), (84, 125), (111, 121)], float)
    aligned = reference.alignCrop(bgr, np.array([0, 0, 1, 1, *five.ravel(), 1], np.float32))

    wanted = FRAMINGS[SFACE.framing].input((112, 112))
    template = CropTemplate(wanted.size, wanted.eyes, colour=True, landmarks=wanted.landmarks)
    photo = Photo(np.float32(bgr[..., ::-1] / 255), bgr.shape[:2])
    crop = cut_by_landmarks(photo, ((78, 88), (110, 84)), five, template, None).crop
    assert abs(255 * crop - aligned[..., ::-1]).max() < 1.5
    assert embedder(ModelFile.at(path))(crop, SFACE) == pytest.approx(reference.feature(aligned)[0], abs=0.5)


def test_landmarks_align_the_crop_the_eyes_move_it_and_serve_where_no_face_shows(tmp_path, tiny):
    data = small(tmp_path)
    entry, template = data.entries[0], tiny.template(data.template)
    made, points = sample(entry, template, (), 0), detections_in(entry)[0].points
    assert isinstance(made.alignment, ByLandmarks) and made.crop.shape == (32, 32, 3)
    offset = np.subtract(made.eyes[0], entry.eyes[0])
    assert abs(made.alignment.to_crop(points + offset) - template.landmarks).max() < 2
    dragged = entry.with_eyes((entry.eyes[0], (entry.eyes[1][0], entry.eyes[1][1] + 5)))
    assert abs(sample(dragged, template, (), 0).crop - made.crop).mean() > 0.01
    nominal, moved = (sample(replace(each, source=NOMINAL), template, (), 0) for each in (entry, dragged))
    assert moved.crop == pytest.approx(nominal.crop)
    blank = ov.match(data, "s1/4.png", tiny, protocol="first:1", degrade="black:1").sample
    assert blank.alignment.to_crop(np.array(blank.eyes)) == pytest.approx(np.array(template.eyes))


def test_gallery_embeddings_are_kept_privately_and_only_of_files(tmp_path, tiny, monkeypatch):
    data = small(tmp_path, people=3)
    template = tiny.template(data.template)
    faces = [face(entry, template) for entry in data.entries]
    gallery = Gallery((*faces[:-1], replace(faces[-1], from_file=False)))
    passes, first = counted_passes(monkeypatch), tiny.fit(gallery).vectors
    files = list((user_folder("cache") / "embeddings").iterdir())
    assert len(passes) == 12 and len(files) == 11
    assert WINDOWS or not any(each.stat().st_mode & 0o077 for each in files)  # It has no such modes.
    assert len(tiny.fit(Gallery(gallery.faces[5:])).vectors) == 7 and len(passes) == 12
    clear_cache()
    files[0].write_bytes(b"damaged")
    assert np.array_equal(tiny.fit(gallery).vectors, first) and len(passes) == 14
    assert not np.array_equal(replace(tiny, levels="0..1").fit(gallery).vectors, first)


def test_another_candidate_needs_only_their_own_passes(tmp_path, tiny, monkeypatch):
    shown = ov.match(small(tmp_path, people=14), "s1/4.png", tiny, protocol="first:1")
    assert shown.evidence.values.sum() == pytest.approx(shown.evidence.gap) and not shown.evidence.exact
    passes = counted_passes(monkeypatch)
    other = compare(replace(shown.case, pinned=(None, shown.ranking[-1].person))).evidence
    assert other.gap > shown.evidence.gap and 0 < len(passes) <= 1 + SHARP**2


def test_threads_and_pickling_change_no_score(tmp_path, tiny):
    data = small(tmp_path)
    with task(jobs=1):
        alone = ov.evaluate(data, tiny, protocol="first:1").scores
    clear_cache()
    with task(jobs=4):
        assert np.array_equal(
            ov.evaluate(data, pickle.loads(pickle.dumps(tiny)), protocol="first:1").scores, alone
        )


def test_a_file_that_has_changed_is_not_taken_for_the_one_that_was_chosen(tmp_path):
    chosen = network(tiny_network(tmp_path), **GIVEN)
    shutil.copy(tmp_path / "tiny.onnx", tmp_path / "copy.onnx")
    tiny_network(tmp_path)
    with pytest.raises(UserError, match=r"tiny\.onnx \(SHA-256 \w{12}…\) has changed"):
        chosen.model.contents()
    assert network(tmp_path / "copy.onnx", **GIVEN) == chosen and chosen.model.contents()


def test_a_network_scores_the_same_from_the_detectors_eyes_as_from_the_pupils(tmp_path, tiny):
    for person in ("001", "007", "013"):
        shutil.copytree(london_folder() / person, tmp_path / "faces" / person)
    exact, rough = (load(Source(tmp_path / "faces", rough_eyes=each)) for each in (False, True))
    assert all(one.eyes != other.eyes for one, other in zip(exact.entries, rough.entries, strict=True))
    assert ov.evaluate(rough, tiny).scores == pytest.approx(ov.evaluate(exact, tiny).scores, abs=1e-6)

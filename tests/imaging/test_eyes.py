"""The eye finder on the demo's faces, set into larger photos. The demo's eyes are its own, so these
tests check that its answers follow the geometry; test_eyes_london.py checks them against the truth."""

import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from outlierviz.core.files import london_folder
from outlierviz.data.dataset import DOUBT
from outlierviz.imaging.degrade.apply import degrade
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.imaging.eyes import find_faces, networks
from outlierviz.imaging.eyes.detector import detect_faces
from outlierviz.imaging.eyes.finder import DETECTORS_EYES, with_pupils
from outlierviz.imaging.geometry import CropTemplate, to_photo, transform
from outlierviz.imaging.kernels import warp


@pytest.fixture(scope="module")
def demo(demo_folder):
    """Each path's image and its eyes (2, 2)."""
    with (demo_folder / "eyes.csv").open(newline="") as table:
        _, *rows = csv.reader(table)
    return {
        path: (
            cv2.imread(str(demo_folder / path), cv2.IMREAD_GRAYSCALE) / np.float32(255),
            np.array(numbers, float).reshape(2, 2),
        )
        for path, *numbers, _ in rows
    }


def clutter(shape=(900, 1200), seed=0):
    random = np.random.default_rng(seed)
    photo = np.full(shape, 0.4, np.float32)
    for _ in range(200):
        centre, axes = random.integers(0, shape[::-1]).tolist(), random.integers(3, 90, 2).tolist()
        cv2.ellipse(photo, centre, axes, random.uniform(0, 180), 0, 360, random.random(), -1)
    return photo


def paste(photo, face, centre, zoom, roll=0):
    """Draw a demo face into the photo, and give its eyes there."""
    image, eyes = face
    matrix = cv2.getRotationMatrix2D((46, 56), roll, zoom)
    matrix[:, 2] += np.subtract(centre, (46, 56))
    cv2.warpAffine(image, matrix, photo.shape[::-1], photo, borderMode=cv2.BORDER_TRANSPARENT)
    return transform(matrix, eyes)


def error(found, eyes):
    return np.linalg.norm(found.eyes - eyes, axis=1).max() / np.linalg.norm(eyes[1] - eyes[0])


def test_the_demo_lists_every_image_once(demo, demo_folder):
    assert set(demo) == {path.relative_to(demo_folder).as_posix() for path in demo_folder.glob("s*/*")}
    assert len(demo) == 398
    assert {image.shape for image, _ in demo.values()} == {(112, 92)}


def test_the_finder_agrees_with_the_demos_model_labelled_eyes(demo):
    for image, eyes in list(demo.values())[::21]:
        (found,) = find_faces(image)
        assert error(found, eyes) < 0.03


@pytest.mark.parametrize(
    ("centre", "zoom", "roll"),
    [
        ((600, 450), 7, 0),
        ((300, 500), 3, 15),
        ((900, 300), 3, -15),
        ((600, 450), 5, 45),
        ((600, 450), 5, 90),
        ((400, 450), 3, -135),
        ((600, 450), 5, 180),
        ((1000, 200), 1, 180),
        ((1100, 100), 1, 0),
        ((90, 800), 0.6, 0),
    ],
)
def test_a_face_in_clutter(demo, centre, zoom, roll):
    photo = clutter()
    eyes = paste(photo, demo["s5/1.png"], centre, zoom, roll)
    (found,) = find_faces(photo)
    assert error(found, eyes) < 0.05
    assert found.confidence > 0.5
    x, y, width, height = found.box
    assert ((eyes > (x, y)) & (eyes < (x + width, y + height))).all()
    assert 50 * zoom < width < 110 * zoom
    assert {type(value) for value in (*found.eyes[0], *found.eyes[1], found.confidence, *found.box)} == {
        float
    }


def test_several_faces_come_largest_first(demo):
    photo = clutter()
    places = [("s22/1.png", (650, 500), 4), ("s10/1.png", (1020, 300), 3), ("s5/1.png", (200, 400), 2)]
    truths = [paste(photo, demo[path], centre, zoom) for path, centre, zoom in places]
    assert all(error(found, eyes) < 0.06 for found, eyes in zip(find_faces(photo), truths, strict=True))


def test_a_class_photo(demo):
    photo = clutter()
    for i in range(12):
        paste(photo, demo[f"s{3 * i + 1}/1.png"], (225 + 150 * (i % 6), 350 + 200 * (i // 6)), 1)
    assert len(find_faces(photo)) == 12


def test_a_face_that_overflows_the_frame(demo):
    image, eyes = demo["s5/1.png"]
    template = CropTemplate((192, 168), ((36, 44), (131, 44)))
    (found,) = find_faces(warp(image, to_photo(template, eyes), template.size))
    assert error(found, np.array(template.eyes)) < 0.05


def test_a_dark_photo(demo):
    image, eyes = demo["s5/1.png"]
    (found,) = find_faces(np.round(image * 20) / 255)
    assert error(found, eyes) < 0.05


def test_where_the_mesh_sees_no_face_the_detectors_eyes_stand_as_doubtful(demo):
    image, eyes = demo["s5/1.png"]
    (face,) = detect_faces(image)
    found = with_pupils(clutter(image.shape), face)
    assert (found.eyes, found.confidence) == (face.eyes, DETECTORS_EYES)
    assert error(found, eyes) < 0.15
    assert DETECTORS_EYES < DOUBT


def test_a_colour_photo_gives_the_same_face_as_bytes_and_as_floats():
    photo = np.asarray(Image.open(london_folder() / "007/smiling_left_3quarter.jpg"))
    (from_bytes,), (from_floats,) = find_faces(photo), find_faces(photo / np.float32(255))
    assert error(from_floats, np.array(from_bytes.eyes)) < 0.02


def test_hidden_eyes_are_less_confident(demo):
    image, eyes = demo["s5/1.png"]
    (plain,) = find_faces(image)
    (hidden,) = find_faces(degrade(image, eyes, CropTemplate.standard(), [Degradation("sunglasses", 1)]))
    assert error(hidden, eyes) < 0.15
    assert hidden.confidence < plain.confidence - 0.2


@pytest.mark.parametrize(
    "image",
    [
        clutter(seed=1),
        clutter(seed=2),
        np.random.default_rng(0).random((300, 400), np.float32),
        np.zeros((112, 92), np.float32),
        np.ones((16, 1600), np.float32),
        np.ones((1, 1), np.float32),
    ],
    ids=["clutter", "more clutter", "noise", "black", "strip", "one pixel"],
)
def test_no_face_is_no_guess(image):
    assert find_faces(image) == []


def test_threads_agree_and_nothing_is_printed(demo, capfd):
    images = [image for image, _ in list(demo.values())[::34]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(find_faces, images)) == [find_faces(image) for image in images]
    assert capfd.readouterr() == ("", "")


def test_networks_are_loaded_one_at_a_time(monkeypatch):
    held, read = [], cv2.dnn.readNetFromTFLite
    monkeypatch.setattr(
        cv2.dnn, "readNetFromTFLite", lambda model: held.append(networks._loading.locked()) or read(model)
    )
    networks.Network("iris_landmark", ("output_iris",))(np.zeros((64, 64, 3), np.float32))
    assert held == [True]


def test_importing_loads_no_model():
    code = "import cv2; del cv2.dnn.readNetFromTFLite; import outlierviz.imaging.eyes"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

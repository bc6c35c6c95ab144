import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from outlierviz.data.dataset import Source
from outlierviz.data.faces import face
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate


class Maker:
    """Makes users' files out of the demo's faces, under `root`."""

    def __init__(self, root, demo):
        self.root, self.demo = root, demo

    def path(self, name):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def eyes(self, original="s1/1.png"):
        return self.demo.named[original].eyes

    def image(self, original="s1/1.png"):
        with Image.open(self.demo.named[original].path) as image:
            return image.copy()

    def copy(self, name, original="s1/1.png"):
        return shutil.copyfile(self.demo.named[original].path, self.path(name))

    def people(self, folder="", people=3, each=2, *, listed=True):
        """A folder per person, with the demo's eyes in an eyes.csv."""
        names = [f"s{person + 1}/{image + 1}.png" for person in range(people) for image in range(each)]
        for name in names:
            self.copy(f"{folder}/{name}".lstrip("/"), name)
        if listed:
            self.table(f"{folder}/eyes.csv".lstrip("/"), {name: self.eyes(name) for name in names})
        return self.root / folder

    def table(self, name, eyes, source=""):
        with self.path(name).open("w", newline="", encoding="utf-8") as file:
            rows = [(path, *left, *right, source) for path, (left, right) in eyes.items()]
            csv.writer(file).writerows([("path", "left_x", "left_y", "right_x", "right_y", "source"), *rows])
        return self.root / name

    def crop(self, original, template=None):
        """An aligned crop."""
        pixels = face(self.demo.named[original], template or CropTemplate.standard((96, 72))).crop
        return Image.fromarray(np.round(255 * pixels).astype(np.uint8))

    def photo(self, original, size=(300, 220), at=(120, 50)):
        """The face in a wider scene."""
        scene = Image.new("L", size, 60)
        scene.paste(self.image(original), at)
        return scene

    def noise(self, size=(300, 220), seed=0):
        return Image.fromarray(np.random.default_rng(seed).integers(90, 160, size[::-1], np.uint8))


@pytest.fixture(scope="session")
def demo():
    return load(Source())


@pytest.fixture
def make(tmp_path, demo):
    (root := tmp_path.resolve() / "set").mkdir()
    return Maker(root, demo)

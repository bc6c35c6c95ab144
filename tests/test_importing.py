"""The package is a polite guest in someone else's program."""

import subprocess
import sys

import pytest

# Other libraries add warning filters as they are imported, so only the package's own calls are counted.
SCRIPT = """
import importlib, pathlib, sys, warnings
import cv2
from PIL import Image

def watched(function):
    def call(*arguments, **keywords):
        assert not sys._getframe(1).f_globals["__name__"].startswith("outlierviz"), arguments
        return function(*arguments, **keywords)
    return call

def settings():
    return cv2.getNumThreads(), cv2.useOptimized(), Image.MAX_IMAGE_PIXELS, "HEIF" in Image.OPEN

cv2.setNumThreads(3)
before, plain = settings(), (warnings.filterwarnings, warnings.simplefilter)
warnings.filterwarnings, warnings.simplefilter = map(watched, plain)
import outlierviz
root = pathlib.Path(outlierviz.__file__).parent
names = sorted(".".join(path.relative_to(root.parent).with_suffix("").parts) for path in root.rglob("*.py"))
assert len(names) > 100
for name in names:
    if not name.endswith("__main__"):
        importlib.import_module(name.removesuffix(".__init__"))
assert settings() == before, settings()

warnings.filterwarnings, warnings.simplefilter = plain
from outlierviz.data import faces
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.detect import faces_in
from outlierviz.data.loading import load
filters = list(warnings.filters)
demo = load(Source())
assert faces_in(demo.entries[0]) and faces.face(demo.entries[0], demo.template.resized((40, 30)))
assert settings() == before, settings()
assert not [each for each in warnings.filters if each not in filters and "PIL" in str(each)]
"""


def test_neither_importing_nor_working_leaves_a_library_setting_changed():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(done.stderr)


def test_a_lesson_can_be_read_in_a_window_that_follows_a_sweep():
    modules = "evaluation.sweep.run", "gui.app.window", "documents.lessons"
    code = "; ".join(f"import outlierviz.{name}" for name in modules)
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

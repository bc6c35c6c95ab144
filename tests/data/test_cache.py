import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest

from outlierviz.cli.main import main
from outlierviz.core import files
from outlierviz.core.files import user_folder
from outlierviz.data import cache
from outlierviz.data.cache import kept_array
from outlierviz.imaging.geometry import CropTemplate

TEMPLATE = CropTemplate.standard((20, 16))


def crop_of(entry, value, template=TEMPLATE):
    """The level of the crop that comes back, when making one would give this level."""
    variant = "-" + "x".join(map(str, template.shape))
    crop = kept_array(
        entry, variant, (entry.eyes, template), lambda: np.full(template.shape, value, np.float32)
    )
    assert crop.size == np.prod(template.shape)
    return crop.max()


def test_grey_and_colour_crops_are_kept_side_by_side(demo):
    entry, colour = demo.entries[0], replace(TEMPLATE, colour=True)
    assert [crop_of(entry, 1), crop_of(entry, 2, colour)] == [1, 2]
    assert [crop_of(entry, 3), crop_of(entry, 4, colour)] == [1, 2]


@pytest.mark.parametrize("module", ["imaging/kernels.py", "imaging/alignment.py", "data/images.py"])
def test_a_change_to_the_code_that_makes_crops_is_noticed(demo, tmp_path, monkeypatch, module):
    assert crop_of(demo.entries[0], 1) == 1
    for copy in ("same", "changed"):
        shutil.copytree(cache._PACKAGE, tmp_path / copy, ignore=shutil.ignore_patterns("__pycache__"))
    path = tmp_path / "changed" / module
    path.write_bytes(path.read_bytes().replace(b"float32", b"float64", 1))
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "same")
    assert crop_of(demo.entries[0], 2) == 1
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "changed")
    assert crop_of(demo.entries[0], 3) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("existing", [False, True])
def test_only_the_user_can_read_the_crops(demo, existing):
    if existing:
        user_folder("cache").mkdir(0o755)
    crop_of(demo.entries[0], 1)
    paths = [user_folder("cache"), *user_folder("cache").rglob("*")]
    assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]


def test_crops_that_go_unused_are_deleted_and_all_can_be_cleared(demo):
    used, unused = demo.entries[:2]
    assert crop_of(used, 1) == crop_of(unused, 1) == 1
    then = time.time() - (files.MAX_DAYS + 1) * 86400
    for path in (folder := user_folder("cache") / "crops").iterdir():
        os.utime(path, (then, then))
    assert crop_of(used, 2) == 1
    files.tidied.cache_clear()
    cache.tidy_cache()
    assert len(list(folder.iterdir())) == 1
    main(["clear-cache"])
    assert not folder.exists() and crop_of(used, 3) == 3

from pathlib import Path

import pytest
from numba import config

from outlierviz.core import kernel
from outlierviz.core.files import user_folder


@pytest.fixture
def refuse(monkeypatch):
    """Takes the folders in which nothing may be written."""
    refused = []

    def try_writing(folder):
        if any(map(folder.is_relative_to, refused)):
            raise PermissionError("Read-only file system")

    monkeypatch.setattr(kernel, "try_writing", try_writing)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    kernel._cache_setting.cache_clear()
    yield refused.append
    kernel._cache_setting.cache_clear()


def double(value):
    return 2 * value


def test_numba_is_never_sent_to_a_folder_that_it_may_not_write(refuse):
    refuse(Path(__file__).parent)
    assert Path(kernel.kernel()(double).stats.cache_path).is_relative_to(user_folder("cache"))


def test_a_kernel_runs_where_numba_can_keep_no_cache(refuse):
    refuse(Path(__file__).parent)
    refuse(user_folder("cache"))
    compiled = kernel.kernel(fastmath=True)(double)
    assert compiled(21) == 42
    assert compiled.stats.cache_path is None and compiled.targetoptions["nogil"]

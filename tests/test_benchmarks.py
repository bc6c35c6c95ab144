"""No test is timed, but a benchmark must not rot unnoticed when the code that it calls is renamed."""

from importlib import import_module
from pathlib import Path

import pytest

from tests.benchmarks.__main__ import NAMES

MODULES = sorted(path.stem for path in (Path(__file__).parent / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_can_be_imported(name):
    assert import_module(f"tests.benchmarks.{name}").__doc__


@pytest.mark.parametrize("name", NAMES)
def test_each_benchmark_that_is_offered_has_something_to_measure(name):
    assert callable(import_module(f"tests.benchmarks.{name}").measure)

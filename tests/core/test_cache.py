import weakref

import numpy as np
import pytest

from outlierviz.core import memory_cache
from outlierviz.core.threads import task


@pytest.fixture
def stage(monkeypatch):
    """Makes cached functions that give an array of so many kB, and list what they computed."""
    memory_cache.clear_cache()
    monkeypatch.setattr(memory_cache, "BUDGET", 100_000)

    def make():
        computed = []

        @memory_cache.cached
        def array(name, size):
            computed.append(name)
            return np.zeros(size * 1000, np.uint8)

        return array, computed

    return make


def test_the_oldest_results_go_when_the_budget_is_spent(stage):
    array, computed = stage()
    for name in "abcdeea":
        array(name, 30)
    assert computed == list("abcdea")


def test_a_busy_stage_does_not_flush_a_quiet_one(stage):
    (busy, _), (quiet, computed) = stage(), stage()
    for name in "ab":
        quiet(name, 1)
    for number in range(50):
        busy(number, 20)
    quiet("a", 1)
    assert computed == ["a", "b"]


def test_what_is_still_held_elsewhere_is_found_but_nothing_is_kept_for_a_single_pass(stage):
    array, computed = stage()
    with task(remember=False):
        held = array("held", 1)
        array("dropped", 1)
        assert array("held", 1) is held
        array("dropped", 1)
    assert computed == ["held", "dropped", "dropped"]


def test_a_huge_result_is_gone_before_its_successor_is_made_though_another_stage_held_it(stage):
    made = []

    @memory_cache.cached
    def rows(window):
        assert not any(earlier() is not None for earlier in made)
        made.append(weakref.ref(values := np.zeros(500_000, np.uint8)))
        return values

    model = memory_cache.cached(lambda window: {"rows": rows(window)})
    model(5)
    rows(7)
    assert len(made) == 2

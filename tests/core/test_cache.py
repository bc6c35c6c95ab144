import weakref

import numpy as np

from outlierviz.core.cache import cached, clear_cache
from outlierviz.core.threads import task, thread_map


def arrays(**size):
    """A cached function that gives an array of so many kB, and the list of what it has computed."""
    computed = []

    @cached(**size)
    def array(name, kilobytes=1):
        computed.append(name)
        return np.zeros(kilobytes * 1000, np.uint8)

    return array, computed


def test_the_result_that_was_used_longest_ago_goes_first():
    array, computed = arrays(results=2)
    for name in "abacab":
        array(name)
    assert computed == list("abcb")


def test_large_results_go_before_their_number_is_reached():
    array, computed = arrays(results=100, megabytes=0.1)
    for name in "abcdeeba":
        array(name, 30)
    assert computed == list("abcdea")


def test_a_dropped_result_is_found_while_something_else_holds_it():
    array, computed = arrays(results=1)
    held = array("held")
    array("other")
    assert array("held") is held
    clear_cache()
    assert array("held") is not held
    assert computed == ["held", "other", "held"]


def test_a_result_larger_than_the_cache_is_kept_but_is_gone_before_its_successor_is_made():
    made = []

    @cached(results=4, megabytes=0.1)
    def rows(window):
        assert all(earlier() is None for earlier in made)
        values = np.zeros(500_000, np.uint8)
        made.append(weakref.ref(values))
        return values

    for window in (5, 5, 7):
        rows(window)
    assert len(made) == 2


def test_a_pass_on_several_threads_leaves_no_more_than_the_size():
    array, _ = arrays(results=3)
    with task(jobs=3):
        made = thread_map(lambda number: weakref.ref(array(number)), range(500))
    assert sum(result() is not None for result in made) == 3

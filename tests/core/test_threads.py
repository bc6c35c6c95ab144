import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outlierviz.core.errors import Cancelled
from outlierviz.core.threads import blocks, task, thread_map


def test_results_keep_their_order_and_every_item_is_reported():
    reports = []
    with task(jobs=3, report=lambda *report: reports.append(report)):
        assert thread_map(lambda n: n * n, range(50), label="Squaring") == [n * n for n in range(50)]
    assert sorted(reports) == [("Squaring", done, 50) for done in range(1, 51)]


def test_items_run_on_several_threads_and_inner_calls_stay_on_theirs():
    both = threading.Barrier(2, timeout=30)

    def inner_threads(_):
        both.wait()
        return frozenset(thread_map(lambda _: threading.get_ident(), range(8)))

    with task(jobs=2):
        first, second = thread_map(inner_threads, range(2))
    assert len(first) == len(second) == 1 and first != second


def test_cancelling_stops_before_the_next_item():
    done = []
    with pytest.raises(Cancelled), task(jobs=1, stop=lambda: len(done) == 3):
        thread_map(done.append, range(10))
    assert done == [0, 1, 2]


def test_the_first_error_is_the_one_raised():
    with pytest.raises(ZeroDivisionError), task(jobs=4):
        thread_map(lambda n: 1 / (n - 5), range(1000))


@given(st.integers(0, 500), st.integers(0, 90), st.integers(1, 4), st.integers(1, 5))
def test_blocks_cover_the_range_once(total, most, multiple, jobs):
    with task(jobs=jobs):
        pieces = blocks(total, most=most, multiple=multiple)
    assert [n for piece in pieces for n in range(total)[piece]] == list(range(total))
    assert all(piece.start % multiple == 0 for piece in pieces)

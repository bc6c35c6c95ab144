from tests.gui.walk import Walk
from tests.gui.walk_starts import QUICK_STARTS


def test_lessons_and_lecture_mode_at_speed_raise_nothing(ui, tmp_path):
    walk = Walk(ui, tmp_path)
    with walk.watching():
        for _ in range(8):
            walk.teach()
        walk.rest()
    assert walk.faults == []


def test_a_random_walk_raises_nothing_and_ends_on_the_numbers_of_a_fresh_start(ui, tmp_path):
    walk = Walk(ui, tmp_path)
    walk.take(70, QUICK_STARTS)
    assert walk.faults == [] and walk.agrees()

from tests.evaluation.small import write_faces
from tests.gui.walk import Walk


def test_a_random_walk_raises_nothing_and_ends_on_the_numbers_of_a_fresh_start(ui, tmp_path):
    folder = write_faces(tmp_path / "faces")
    ui.window.opener.open_path(folder)
    walk = Walk(ui.settle(), [folder])
    walk.take(250)
    assert walk.faults == [] and walk.agrees()

"""The situations from which the random walk sets out. Each one takes the window there as a user would."""

import shutil
from unittest.mock import patch

from outlierviz.core.files import london_folder
from outlierviz.gui.widgets import dialogs
from tests.evaluation.test_pairs import write_pairs
from tests.gui.test_batch import opening
from tests.videos import london, write_video


def _answering(walk, text, files, folder=None):
    with (
        patch.object(dialogs, "ask_file", side_effect=files),
        patch.object(dialogs, "ask_folder", return_value=folder),
    ):
        walk.ui.menu(text)


def own_folder(walk):
    walk.ui.window.opener.open(opening(walk.fresh_faces(people=4, images=3), size="48x36"))
    walk.ui.settle().menu("Compare")


def demo(walk):
    walk.ui.menu("Open Demo").menu("Compare")


def colour_demo(walk):
    walk.ui.menu("Open Colour Demo (Turned Heads)").menu("Compare")


def turned_heads(walk):
    """Two people of the colour demo, warped by the mesh."""
    if not (folder := walk.folder / "heads").exists():
        for person in ("013", "034"):
            (folder / person).mkdir(parents=True)
            for name in ("neutral_front.jpg", "neutral_left_3quarter.jpg"):
                shutil.copy(london_folder() / person / name, folder / person)
    walk.ui.window.opener.open_path(folder)
    walk.ui.settle().session.change({"warp": "mesh"})
    walk.ui.menu("Compare")


def what_if(walk):
    own_folder(walk)
    walk.ui.session.change({"degrade": "black:0.6"})
    if (ask := walk.ui.settle().compare.remedies.ask).isVisible():
        walk.ui.click(ask)


def batch(walk):
    """A finished batch with failures and strangers, in each of its views."""
    own_folder(walk)
    walk.ui.session.change({"degrade": "black:0.5", "strangers": 0.3})
    tab = walk.ui.menu("Batch").window.page()
    walk.ui.click(tab.side.run_button.go)
    for view in walk.random.sample(list(tab.views.buttons.values()), len(tab.views.buttons)):
        if view.isVisible():
            walk.stroke(view, [view.rect().center()])


def blend(walk):
    own_folder(walk)
    walk.pick_from(walk.ui.window.parameters.blend.menu())


def _lessons(walk):
    return [each.text() for each in walk.ui.window.menus.lessons.actions() if each.text()[:1].isdigit()]


def lesson(walk):
    walk.ui.menu(_lessons(walk)[0])


def later_lesson(walk):
    walk.ui.menu(walk.random.choice(_lessons(walk)[1:]))


def two_photos(walk):
    _answering(walk, "Compare Two Photos…", walk.random.sample(sorted(walk.fresh_faces().glob("*/*.png")), 2))


def list_of_pairs(walk):
    faces = walk.fresh_faces(people=3, images=2)
    _answering(walk, "Verify a List of Pairs…", [write_pairs(faces)], faces)


def gallery_bar(walk):
    own_folder(walk)
    walk.ui.menu("Add Person…")


def video(walk):
    own_folder(walk)
    if not (path := walk.folder / "video.mp4").exists():
        write_video(path, [london("013")] * 6 + [None] * 2, size=(180, 320))
    _answering(walk, "Open Video…", [path])


QUICK_STARTS = what_if, batch, blend, lesson, two_photos, list_of_pairs, gallery_bar
STARTS = demo, colour_demo, turned_heads, later_lesson, video, *QUICK_STARTS

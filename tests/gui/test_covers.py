import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF

import outlierviz as ov
from outlierviz.data import faces
from outlierviz.figures import style
from outlierviz.gui.model import pipeline
from outlierviz.gui.model.workers import Rest
from outlierviz.gui.widgets.photo import COVER
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import pixels


@pytest.fixture
def with_book(tmp_path):
    """The demo's gallery, and a photo of s7 with something plain and white held over the mouth."""
    data, book = ov.load(), Degradation("white", 0.35, "bottom")
    photo = faces.photo(data.named["s7/9.png"], 1, data.template, (book,), display=True)
    cv2.imwrite(str(tmp_path / "book.png"), photo.pixels)
    return Workspace.of(ov.load(probes=tmp_path / "book.png"), Settings())


def outline_rows(photo):
    return np.nonzero((abs(pixels(photo)[..., :3] - style.rgb(COVER)) < 12).all(axis=2))[0]


def test_a_real_cover_is_outlined_named_and_explained(drive, with_book):
    ui = drive(lambda: with_book)
    tab, photo = ui.compare, ui.compare.side.photo
    eye = photo.position_of(ui.workspace.test.eyes[0])
    assert len(outline_rows(photo)) > 100 and outline_rows(photo).min() > eye.y()
    assert "s7, who stands out despite a cover over the mouth" in tab.verdict.text()
    assert "cover" in tab.evidence.evidence.bars.labels
    assert "A plain cover is not red" in tab.readouts[1].text()
    ui.drag(photo, [eye, eye + QPointF(1, 1)])
    assert len(outline_rows(photo)) > 100
    ui.click(tab.side.whose.buttons["A"])
    assert not len(outline_rows(photo))


def test_a_drag_leans_on_the_last_cover_until_it_rests(with_book, monkeypatch):
    comparing = pipeline.ComparePipeline()
    list(comparing.steps(with_book, (0.5, 0.5), 0))
    left, right = with_book.test.eyes
    moved = with_book.with_entries(with_book.test.with_eyes(((left[0] + 1, left[1]), right)))
    monkeypatch.setattr(pipeline, "found_cover", lambda *image: pytest.fail("sought during a drag"))
    for step in comparing.steps(moved, (0.5, 0.5), 0):
        if isinstance(step, Rest):
            break
        assert "mouth and chin" in step.comparison.covered

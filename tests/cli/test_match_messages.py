import re

import pytest
from PIL import Image

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.documents.workspace import save_workspace
from outlierviz.figures.canvas import missing_scripts
from outlierviz.imaging.degrade.painting import Painting, Sticker, Stroke
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.small import small, write_faces


def test_given_eyes_silence_the_missing_face(tmp_path, capsys):
    Image.linear_gradient("L").resize((300, 400)).save(image := tmp_path / "wall.png")
    words = ["match", str(image), "--gallery", str(write_faces(tmp_path / "faces", people=2, images=1))]
    with pytest.raises(SystemExit):
        main(words)
    assert "no face was found" in capsys.readouterr().err
    main([*words, "--at", "100,150,200,150"])
    assert not re.search("no face|missing", capsys.readouterr().err, re.IGNORECASE)


def test_a_painting_is_described_in_words(tmp_path):
    stroke = Stroke("brush", "noise", 0.2, ((0.1, 0.2), (0.8, 0.3)))
    data, paint = small(tmp_path, people=2, images=2), Painting((stroke, stroke, Sticker("mask", (0.5, 0.7))))
    words = "(2 brush strokes, 1 mask sticker)"
    caption = " ".join(text.get_text() for text in ov.figure(ov.match(data, "s1/2.png", paint=paint)).texts)
    assert words in caption and "{" not in caption
    save_workspace(Workspace.of(data, Settings(size=32, paint=paint)), tmp_path / "w.json")
    main(["batch", str(tmp_path / "w.json"), "--out", str(tmp_path / "out")])
    assert words in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_name_that_no_font_has_is_reported(tmp_path, capsys):
    if not missing_scripts(name := "\N{TANGSA LETTER OZ}"):
        pytest.skip("This computer has a font for Tangsa")
    data = write_faces(tmp_path / "faces", people=2, images=2, names=[name])
    main(["match", str(data / "s2/2.png"), "--data", str(data), "--figure", str(tmp_path / "figure.pdf")])
    assert "No installed font has these Tangsa characters" in capsys.readouterr().err

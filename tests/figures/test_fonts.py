import io

import numpy as np
import pytest
from PIL import Image

from outlierviz.figures.canvas import font_warning, missing_scripts
from outlierviz.figures.layout import panels_figure
from outlierviz.methods.panels import Picture, Row

RARE = "\N{TANGSA LETTER OZ}"


def titled(name):
    return panels_figure([Row("", (Picture(name, np.zeros((8, 6), np.float32)),))])


def ink_at_the_foot(figure):
    figure.savefig(file := io.BytesIO(), format="png", dpi=200)
    return np.asarray(Image.open(file).convert("L"))[-14:].min() < 200


def test_a_figure_says_when_no_font_has_a_script():
    if not missing_scripts(RARE):
        pytest.skip("This computer has a font for Tangsa")
    lacking, whole = titled(f"Zoë {RARE}"), titled("Zoë Ωмега")
    assert "Tangsa" in font_warning(lacking) and ink_at_the_foot(lacking)
    assert not font_warning(whole) and not ink_at_the_foot(whole)
    lacking.savefig(file := io.BytesIO(), format="svg")
    assert RARE in file.getvalue().decode() and b"No installed font" not in file.getvalue()

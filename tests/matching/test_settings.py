import json
import math

import pytest

from outlierviz.core.errors import UserError
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.matching.settings import Settings


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("window", "9", (9, 9)),
        ("window", "17X13", (17, 13)),
        ("window", "auto", None),
        ("shifts", "0", (1, 1)),
        ("shifts", "0x5", (1, 5)),
        ("threshold", "inf", math.inf),
        ("threshold", " 1.5", 1.5),
        ("sigma", "Signed", "signed"),
        ("degrade", "black:0.3@top-left", Degradation("black", 0.3, "top-left")),
        ("degrade", "noise@center", Degradation("noise", 0.25, "centre")),
        ("degrade", "offset:-0.2", Degradation("offset", -0.2)),
    ],
)
def test_values_are_read_as_typed_and_survive_json(name, text, value):
    settings = Settings().changed({name: text})
    assert getattr(settings if name == "degrade" else settings.method, name) == value
    assert Settings().changed(json.loads(json.dumps(settings.record(), allow_nan=False))) == settings


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("window", "8", "odd"),
        ("window", "3x3x3", "Window takes"),
        ("shifts", "17", "limit of 15"),
        ("size", "513x100", "limit of 512"),
        ("threshold", "nan", "from 0 to 10"),
        ("threshold", "-1", "from 0 to 10"),
        ("seed", "1.5", "whole number"),
        ("degrade", "hat:1", "sunglasses"),
        ("degrade", "black:25", "share of the crop"),
        ("degrade", "black:0.2@middle", "centre"),
        ("degrade", "scarf:1@top", "Only blocks"),
    ],
)
def test_a_bad_value_is_told_what_is_allowed(name, text, said):
    with pytest.raises(UserError, match=said):
        Settings().changed({name: text})


@pytest.mark.parametrize(
    ("size", "window"), [((160, 120), "17x13"), ((360, 360), "37x37"), ((16, 64), "3x7")]
)
def test_the_window_is_a_tenth_of_each_side_rounded_up_to_odd(size, window):
    assert Settings().record(size)["window"] == window

"""Blocks on a part of the face, and at given fractions of the crop."""

import numpy as np
import pytest

from outlierviz.core.errors import UserError
from outlierviz.evaluation.sweep.axes import axes_for_each
from outlierviz.imaging.degrade.apply import degrade
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.regions import EYES, MOUTH, NOSE, REGIONS, region_map
from outlierviz.matching.settings import DEGRADE, Settings

TEMPLATE = CropTemplate((160, 120), ((33, 60), (87, 60)))


def covered(text):
    return (
        degrade(np.ones(TEMPLATE.size, np.float32), TEMPLATE.eyes, TEMPLATE, DEGRADE.parse(text).steps) == 0
    )


@pytest.mark.parametrize(("place", "region"), [("eyes", EYES), ("nose", NOSE), ("mouth", MOUTH)])
def test_a_block_on_a_feature_covers_it_most(place, region):
    mask, regions = covered(f"black:0.12@{place}"), region_map(TEMPLATE.size, TEMPLATE.eyes)
    shares = {name: mask[regions == number].mean() for number, name in enumerate(REGIONS)}
    assert max(shares, key=shares.get) == region and shares[region] > 0.6


@pytest.mark.parametrize("place", ["eyes", "nose", "mouth", "0,1", "0.3,0.4"])
@pytest.mark.parametrize("amount", [0.05, 0.4, 0.9, 1])
def test_the_amount_is_the_share_that_is_covered(place, amount):
    assert covered(f"black:{amount}@{place}").mean() == pytest.approx(amount, abs=0.006)


def test_fractions_are_the_centre_across_and_down():
    down, across = np.nonzero(covered("black:0.04@ .25, 0.750"))
    assert (across.mean() + 0.5, down.mean() + 0.5) == (30, 120)
    [[axis]] = axes_for_each([Settings()], {"degrade": "black@.25,0.750,none,white@eyes"})
    assert axis.labels == ("black:0.25@0.25,0.75", "none", "white:0.25@eyes")


@pytest.mark.parametrize("place", ["ears", "0.5", "30,120", "nan,0", "0.1,0.2,0.3"])
def test_other_places_are_refused(place):
    with pytest.raises(UserError, match="fractions of the crop"):
        DEGRADE.parse(f"black@{place}")

"""The elastic method's scores and pictures, on invented people."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import Cancelled
from outlierviz.core.threads import task
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.elastic import scoring as stages
from outlierviz.methods.panels import Explanation, Note
from tests.methods.invented import face_of, flat, gallery_of, picture, probe_of, sample_of

SIZE = (80, 60)
TEN = gallery_of(*[1] * 10, size=SIZE)


def covered(person):
    image = picture(person, 99, SIZE)
    image[48:] = 0
    return sample_of(image)


def test_the_score_is_the_mean_of_the_lowest_ratios():
    gallery, test = gallery_of(3, 1, size=SIZE), covered(1)
    costs, _ = stages.place_tiles(stages.gallery_words(gallery), len(gallery), stages.both_ways(test), 2, 4)
    usual = (costs[:, :3].mean(axis=1) + costs[:, 3] + 6 * 1.11) / 8
    straight, mirrored = np.sort((costs / usual[:, None]).reshape(2, 4, 266))[..., :88].mean(axis=2)
    np.testing.assert_allclose(
        Elastic().fit(gallery).scores(test), np.minimum(straight, 1.03 * mirrored), 1e-5
    )


@pytest.mark.parametrize("counts", [(1,), (4,), (1, 1), (1,) * 10])
def test_any_gallery_tells_its_person_from_a_stranger_and_drops_the_cover(counts):
    model = Elastic().fit(gallery_of(*counts, size=SIZE))
    assert model.scores(covered(0))[0] < 0.3
    assert model.scores(covered(50)).min() > 0.7
    outliers = model.explain(covered(0), 0).panels[1].outliers
    assert outliers[52:].all()
    assert outliers[:44].mean() < 0.2
    assert bool(model.notes) == (len(counts) < 8)


def test_flat_images_match_nothing():
    model = Elastic().fit(Gallery((face_of("black", flat(0, SIZE)), *TEN.faces)))
    assert model.scores(sample_of(flat(0, SIZE))).min() > 0.8
    assert model.scores(covered(3)).argmin() == 4


@given(
    size=st.tuples(*[st.sampled_from([16, 17, 64, 165, 512])] * 2),
    tile=st.integers(4, 32),
    radius=st.integers(0, 12),
    keep=st.floats(0.01, 1),
)
@example(size=(16, 512), tile=32, radius=12, keep=0.01)
@example(size=(512, 16), tile=4, radius=12, keep=1)
def test_what_is_drawn_is_what_was_scored(size, tile, radius, keep):
    method, gallery, test = Elastic(tile, radius, keep), gallery_of(1, 2, size=size), probe_of(1, size)
    model = method.fit(gallery)
    scores, explanation = model.scores(test), model.explain(test, 2)
    assert np.isfinite(scores).all()
    assert explanation.score == scores[2]
    preview = method.preview(test, gallery.of("p1"), 1, explanation)
    assert preview.score == scores[2]
    np.testing.assert_array_equal(preview.panels[1].outliers, explanation.panels[2].outliers)
    assert (abs(explanation.panels[1].arrows[:, 2:]) <= radius).all()
    regions = model.inspect(test, (2, 0), (0, 0))[0].panels[2]
    assert regions.values.mean() == pytest.approx(scores[0] - scores[2], abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_gallery_is_warped_onto_the_test_image(sign):
    test = sample_of(np.roll(TEN.faces[2].crop[:, ::sign], (-2, 3), (0, 1)))
    warped, tested, pairs = Elastic().fit(TEN).explain(test, 2).panels
    kept = ~tested.outliers
    assert 0.33 < kept.mean() < 0.9
    np.testing.assert_allclose(warped.values[kept], tested.values[kept], atol=1e-4)
    assert pairs.delta[kept].mean() < 0.01
    assert len(tested.arrows) == 35
    assert (tested.arrows[:, 2:] == (3, -2)).all()
    assert warped.caption == ("Mean shift 3.6 px" if sign == 1 else "Mirrored, mean shift 3.6 px")


def test_each_half_of_a_composite_favours_its_owner():
    test = sample_of(np.hstack([TEN.faces[0].crop[:, :30], TEN.faces[1].crop[:, 30:]]))
    model = Elastic().fit(TEN)
    lead = model.inspect(test, (0, 1), (0, 0))[0].panels[2].values
    assert lead[:, :26].min() >= 0 >= lead[:, 34:].max()
    assert lead[:, :30].mean() > 1 > -1 > lead[:, 30:].mean()
    assert isinstance(model.inspect(test, (0,), (0, 0))[0].panels[-1], Note)


def test_a_preview_follows_the_sliders_from_an_old_hint():
    test, person = covered(0), TEN.of("p0")
    assert Elastic().preview(test, person, 0, Explanation(1.0, ())) is None
    last, method = Elastic().fit(TEN).explain(test, 0), Elastic(tile=12, keep=0.5)
    preview, exact = method.preview(test, person, 0, last), method.fit(TEN).explain(test, 0)
    assert preview.score == pytest.approx(exact.score, rel=0.1)
    assert (preview.panels[1].outliers == exact.panels[1].outliers).mean() > 0.95


def test_one_pass_and_any_number_of_threads_give_the_same_scores():
    shares, test = [1, 0.01, 0.33], covered(4)
    with task(jobs=1):
        expected = [Elastic(keep=share).fit(TEN).scores(test) for share in shares]
    clear_cache()
    with task(jobs=3):
        np.testing.assert_array_equal(Elastic().fit(TEN).scores_over(test, shares), expected)


def test_each_stage_is_redone_only_when_its_inputs_change():
    model, test = Elastic().fit(TEN), covered(0)
    assert Elastic(keep=0.5).fit(TEN).tile_scores(test) is model.tile_scores(test)
    assert Elastic(tile=16, radius=2).fit(TEN).words is model.words
    assert Elastic(radius=2).fit(TEN).tile_scores(test) is not model.tile_scores(test)


def test_the_search_can_be_cancelled():
    model = Elastic().fit(TEN)
    with task(stop=lambda: True), pytest.raises(Cancelled):
        model.scores(replace(covered(0), key="never scored"))

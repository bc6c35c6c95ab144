from dataclasses import replace

import cv2
import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.files import london_folder
from outlierviz.data import faces
from outlierviz.data.covers import cover_of
from outlierviz.data.crowd import crowd
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.explain.evidence import BORDER
from outlierviz.imaging.degrade.kinds import Degradations
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.views import turned

STANDARD = CropTemplate.standard()
WIDE = CropTemplate((112, 112), ((38.3, 51.7), (73.5, 51.5)), layout=STANDARD)
MOUTH = "mouth and chin"


def layers_of(text):
    return Degradations().parse(text).steps


def saved_with(entry, degradation, *, grey=False):
    """The entry with a cover in its very pixels, of which the program knows nothing."""
    pixels = faces.photo(entry, 1, STANDARD, layers_of(degradation), display=True).pixels
    if grey:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return Entry.in_memory(pixels, "covered", entry.person).with_eyes(entry.eyes)


def london(number, view):
    pixels = cv2.imread(str(london_folder() / number / f"{view}.jpg"), cv2.IMREAD_COLOR_RGB)
    return guessed(Entry.in_memory(pixels, view, f"London {number}"))


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(
    ("degradation", "region", "words"),
    [
        ("sunglasses", "eyes", "a cover over the eyes"),
        ("scarf", MOUTH, "a cover over the mouth"),
        ("mask", MOUTH, "a cover over the mouth"),
        ("white:0.4@bottom", MOUTH, "a cover over the mouth"),
    ],
)
def test_a_cover_in_the_picture_is_found_where_it_was_drawn(degradation, region, words, grey):
    bare = crowd()[3]
    covered = saved_with(bare, degradation, grey=grey)
    cover = cover_of(covered, STANDARD)
    assert region in cover.regions and cover.words == words
    found = cover.mask_in(faces.sample(covered, STANDARD, (), 0))
    drawn = cover_of(bare, STANDARD, layers_of(degradation))
    truth = drawn.mask_in(faces.sample(bare, STANDARD, (), 0))
    assert (found & truth).sum() > 0.5 * (found | truth).sum()


def test_bare_faces_have_no_cover_although_they_are_left_out_of_the_crowd():
    assert not any(cover_of(member, STANDARD) for member in crowd()[::4])


def test_a_full_beard_and_clear_glasses_are_no_cover():
    data = ov.load()
    assert not any(cover_of(data.named[f"s37/{number}.png"], data.template) for number in (3, 6, 8))


def test_a_turned_head_is_bare_until_it_wears_a_mask():
    bare = london("007", "neutral_left_3quarter")
    assert not cover_of(bare, STANDARD)
    assert MOUTH in cover_of(saved_with(bare, "mask"), STANDARD).regions


def test_a_shadow_over_half_of_the_face_is_no_cover():
    bare = crowd()[3]
    pixels = faces.photo(bare, 1, STANDARD, (), display=True).pixels.copy()
    pixels[:, : round(np.mean(bare.eyes, axis=0)[0])] = 0
    assert not cover_of(Entry.in_memory(pixels, "shaded", bare.person).with_eyes(bare.eyes), STANDARD)


def test_no_cover_is_named_where_nothing_is_like_a_face():
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    entry = Entry.in_memory(noise, "noise")
    assert not cover_of(entry, STANDARD)
    assert not cover_of(entry.with_eyes(((70, 80), (130, 80))), STANDARD)


@pytest.mark.parametrize("template", [STANDARD, WIDE, turned(STANDARD, 20)])
def test_a_drawn_cover_has_its_name_and_its_pixels_in_any_crop(template):
    entry, layers = crowd()[0], layers_of("white:0.2@mouth")
    cover = cover_of(entry, template, layers)
    assert cover.words == "the block" and MOUTH in cover.regions and "eyes" not in cover.regions
    sample = faces.sample(entry, template, layers, 0)
    white, hidden = sample.crop > 0.95, cover.mask_in(sample)
    shown = True if sample.seen is None else sample.seen
    assert (white & hidden & shown).sum() > 0.85 * ((white | hidden) & shown).sum()


def test_a_drawn_cover_joins_a_real_one_and_blur_is_none():
    masked = saved_with(crowd()[3], "mask")
    both = cover_of(masked, STANDARD, layers_of("sunglasses"))
    assert {"eyes", MOUTH} <= set(both.regions) and both.words == "the covers"
    assert not cover_of(crowd()[3], STANDARD, layers_of("blur:30+scarf:0"))


def test_a_comparison_and_a_batch_tell_of_a_real_cover(tmp_path):
    data = ov.load().filter(lambda entry: int(entry.person[1:]) <= 20)
    entry = data.named["s7/9.png"]
    pixels = faces.photo(entry, 1, STANDARD, layers_of("black:0.35@bottom"), display=True).pixels
    cv2.imwrite(str(tmp_path / "book.png"), pixels)
    result = ov.match(data, tmp_path / "book.png", eyes=entry.eyes)
    assert MOUTH in result.covered and "despite a cover over the mouth" in result.verdict
    assert result.evidence.mask("cover").sum() > 5 * result.evidence.mask(MOUTH).sum()
    assert sum(result.evidence.regions.values()) == pytest.approx(result.evidence.gap)
    assert ov.match(data, "s7/9.png").covered == ()
    run = ov.evaluate(data.filter(people=["s1", "s2"]), degrade="sunglasses")
    assert run.covered == {outcome.entry.name: ("eyes",) for outcome in run.outcomes}


@pytest.mark.parametrize("method", ["outlier", "pca"])
def test_a_border_that_the_crop_invented_is_unseen_and_not_background(method):
    data = ov.load().filter(people=["s1", "s2", "s3"])
    wide = replace(data, template=replace(WIDE, layout=None))
    result = ov.match(wide, "s1/9.png", method=method)
    evidence = result.evidence
    assert evidence.mask(BORDER)[:, :5].all() and not evidence.mask(BORDER)[40:80, 40:70].any()
    assert evidence.picture.unseen[:, :5].all() and result.panels[0][0].unseen[:, :5].all()
    assert sum(evidence.regions.values()) == pytest.approx(evidence.gap)
    assert result.sample.seen is None  # So the method scored all that it did before.

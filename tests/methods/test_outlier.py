"""The outlier method against its equations, written out in float64 with none of the product's code."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates, uniform_filter

import outlierviz as ov
from outlierviz.core.threads import task
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Face, Gallery, cut
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.outlier.scoring import stranger_pairs

FRAME = CropTemplate.standard((45, 37))
EYES = (29.3, 36.1), (45.2, 34.4)
seeds = st.integers(0, 999)


def picture(seed):
    rough = gaussian_filter(np.random.default_rng(seed).standard_normal((90, 80)), 1.2)
    return (0.5 + 0.45 * rough / abs(rough).max()).astype(np.float32)


def sample(image, eyes=EYES):
    return cut(image, eyes, FRAME, key=(image.tobytes(), eyes))


def gallery(images, people=None):
    samples = map(sample, images)
    names = people or map(str, range(len(images)))
    return Gallery(tuple(Face(each.key, name, each.crop) for each, name in zip(samples, names, strict=True)))


def exact_crop(image, left, right):
    home, other = (complex(*eye) for eye in FRAME.eyes)
    y, x = np.indices(FRAME.size)
    z = left + (x + 1j * y - home) * (right - left) / (other - home)
    return map_coordinates(image.astype(float), [z.imag, z.real], order=1, mode="nearest")


def exact_pixels(crop, method):
    if method.pixels == "raw":
        return crop
    mean, square = (uniform_filter(each, method.window, mode="reflect") for each in (crop, crop**2))
    return (crop - mean) / np.sqrt(np.maximum(square - mean**2, 1 / 255**2))


def exact_scores(images, people, test, method):
    left, right = (complex(*eye) for eye in EYES)
    known = [exact_pixels(exact_crop(image, left, right), method) for image in images]
    differences = [
        (known[i] - known[j]) / math.sqrt(2)
        for i, j in itertools.combinations(range(len(known)), 2)
        if people[i] != people[j]
    ]
    sigma = np.mean([(each if method.sigma == "signed" else abs(each)).std() for each in differences])
    pixel = (right - left) / (0.45 * FRAME.size[1])
    rows, columns = (range(-(side // 2), side // 2 + 1) for side in method.shifts)
    who = [(1, 1)] if method.shift_mode == "together" else [(1, 0), (0, 1)]
    scores = []
    for (a, b), dy, dx in itertools.product(who, rows, columns):
        step = pixel * complex(dx, dy)
        shifted = exact_pixels(exact_crop(test, left + a * step, right + b * step), method)
        deltas = [abs(each - shifted) / math.sqrt(2) for each in known]
        scores.append([delta[delta <= method.threshold * sigma].mean() for delta in deltas])
    return np.min(scores, axis=0), sigma


@given(
    seeds,
    st.builds(
        Outlier,
        window=st.sampled_from([(5, 5), (9, 3), (15, 21)]),
        threshold=st.sampled_from([1, 2, 3.5, math.inf]),
        shifts=st.sampled_from([(1, 1), (3, 1), (3, 5)]),
        pixels=st.sampled_from(["normalised", "raw"]),
        sigma=st.sampled_from(["delta", "signed"]),
        shift_mode=st.sampled_from(["each", "together"]),
    ),
    st.integers(3, 9),
)
def test_scores_and_sigma_follow_the_equations(seed, method, count):
    images, people = [picture(seed + n) for n in range(count)], [str(n // 2) for n in range(count)]
    test = 0.6 * images[0] + 0.4 * picture(seed + 50)
    expected, sigma = exact_scores(images, people, test, method)
    model = method.fit(gallery(images, people))
    assert model.sigma == pytest.approx(sigma, rel=1e-4)
    # The search may take a shift that is all but as good as the best.
    assert model.scores(sample(test)) == pytest.approx(expected, rel=1e-4 if method.threshold > 9 else 5e-3)


@given(seeds, st.floats(0.5, 0.9), st.floats(0, 0.1))
def test_brightness_and_contrast_change_nothing(seed, contrast, brightness):
    model, test = Outlier(window=9).fit(gallery([picture(seed), picture(seed + 1)])), picture(seed + 2)
    changed = model.scores(sample(test * np.float32(contrast) + np.float32(brightness)))
    assert changed == pytest.approx(model.scores(sample(test)), rel=2e-3)


@given(seeds, st.sampled_from([0, 2, math.inf]))
def test_an_image_is_at_distance_zero_from_itself(seed, threshold):
    images = [picture(seed), picture(seed + 1)]
    scores, shares = Outlier(threshold=threshold).fit(gallery(images)).measure(sample(images[1]))
    assert scores[1] == shares[1] == 0 and shares[0] + scores[0] > 0


@given(seeds)
def test_the_number_of_threads_does_not_matter(seed):
    model, test = Outlier().fit(gallery([picture(seed + n) for n in range(6)])), picture(seed + 9)
    with task(jobs=1):
        alone = model.scores(sample(test))
    assert np.array_equal(alone, model.scores(sample(test)))


@given(seeds)
def test_one_pass_over_thresholds_equals_single_runs(seed):
    faces, test = gallery([picture(seed + n) for n in range(5)]), sample(picture(seed + 9))
    thresholds = [2, 0, 0.35, math.inf, 2, 10]
    singles = [Outlier(threshold=each).fit(faces).scores(test) for each in thresholds]
    assert np.array_equal(Outlier().fit(faces).scores_over(test, thresholds), singles)


def test_with_no_pixel_kept_the_score_is_the_worst():
    dark, light = np.full((90, 80), 0.1, np.float32), np.full((90, 80), 0.9, np.float32)
    assert Outlier(pixels="raw", threshold=0.1).fit(gallery([dark])).scores(sample(light))[0] == math.inf


def test_a_gallery_of_one_person_uses_the_typical_sigma_and_says_so():
    model = Outlier().fit(gallery([picture(0), picture(1)], ["ann", "ann"]))
    assert model.sigma == 0.39 and "0.39" in model.notes[0]


def test_above_5000_pairs_sigma_takes_a_sample_of_different_people():
    people = [str(n % 3) for n in range(150)]
    pairs = stranger_pairs(Gallery(tuple(Face(n, name, np.zeros((1, 1))) for n, name in enumerate(people))))
    assert len({frozenset(pair) for pair in pairs.tolist()}) == 5000
    assert all(people[i] != people[j] for i, j in pairs)


def test_a_preview_at_unchanged_settings_is_the_explanation():
    faces, test = gallery([picture(0), picture(1)]), sample(picture(0) * 0.5 + picture(2) * 0.5)
    full = Outlier().fit(faces).explain(test, 0)
    quick = Outlier().preview(test, faces.of("0"), 0, full)
    assert quick.score == full.score and np.array_equal(quick.panels[2].outliers, full.panels[2].outliers)


def test_the_demo_is_at_least_91_percent_right():
    run = ov.evaluate(ov.load())
    assert (run.protocol, run.tally.probes) == ("first:5", 198) and run.accuracy >= 0.91


@pytest.mark.parametrize(
    ("settings", "percent"),
    [
        ({"shifts": 0}, 96.2),
        ({"shifts": 0, "sigma": "signed"}, 98.1),
        ({"shifts": 0, "threshold": "inf"}, 97.8),
        ({}, 96.8),
        ({"sigma": "signed"}, 97.6),
        ({"threshold": "inf"}, 97.3),
    ],
)
def test_yale_b_agrees_with_an_independent_implementation(datasets, settings, percent):
    run = ov.evaluate(ov.load(datasets / "yaleb"), **settings)
    assert run.tally.probes == 630 and 100 * run.accuracy == pytest.approx(percent, abs=1.5)

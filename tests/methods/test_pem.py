import math

import numpy as np
import pytest

from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.threads import task
from outlierviz.imaging.samples import Gallery
from outlierviz.methods.panels import Note
from outlierviz.methods.pem import Pem
from outlierviz.methods.pem.person import prepare
from tests.methods.invented import face_of, flat, gallery_of, picture, probe_of, sample_of


@pytest.mark.parametrize("pixels", ["normalised", "raw"])
def test_the_score_is_equations_5_to_8(pixels):
    model, sample = Pem(pixels=pixels).fit(gallery_of(4, 3)), probe_of(1)
    for index, person in ((0, model.people["p0"]), (5, model.people["p1"])):
        low, x = person.split.low.astype(float), prepare(sample.crop, pixels).ravel()
        w = np.corrcoef(x, low)[0, 1:]
        error = x - w / abs(w).sum() @ low
        weights, means, deviations = person.mixtures
        similarity = (weights * np.exp(-((error - means) ** 2) / (2 * deviations**2))).sum(axis=0)
        explanation = model.explain(sample, index)
        (panel,) = explanation.panels
        assert panel.values.ravel() == pytest.approx(similarity, abs=1e-4)
        assert explanation.score == model.scores(sample)[index]
        assert explanation.score == pytest.approx(np.linalg.norm(similarity), rel=1e-5)
        assert (panel.title, panel.caption) == ("PEM similarity", f"PEMS {explanation.score:.2f}")
        assert deviations.min() == pytest.approx(0.5 if pixels == "normalised" else 10 / 255)


def test_the_similarity_falls_under_a_block_and_lies_over_the_crop():
    size = (160, 120)
    image = picture(0, 99, size)
    image[80:, :60] = np.random.default_rng(0).random((80, 60))
    similarity = Pem().fit(gallery_of(4, size=size)).explain(sample_of(image), 0).panels[0].values
    assert similarity.shape == (74, 55)
    assert similarity[40:, :25].mean() < 0.6 < 0.9 < similarity[:34].mean()


def test_a_persons_own_faces_give_the_whole_gallerys_explanation():
    gallery, sample = gallery_of(2, 5), probe_of(1)
    preview = Pem().fit(gallery.of("p1")).explain(sample, 3)
    clear_cache()
    explanation = Pem().fit(gallery).explain(sample, 2)
    assert preview.score == explanation.score
    assert np.array_equal(preview.panels[0].values, explanation.panels[0].values)


def test_only_a_changed_person_is_refitted():
    gallery = gallery_of(3, 3, 3)
    clear_cache()
    before = Pem().fit(gallery)
    after = Pem().fit(Gallery((*gallery.faces[:-1], face_of("p2", picture(2, 7)))))
    floored = Pem(sigma_floor=0.6).fit(gallery)
    assert [new is old for new, old in zip(after.models, before.models, strict=True)] == [True, True, False]
    assert floored.models[0].split is before.models[0].split


def test_fitting_reports_progress_and_can_be_cancelled():
    clear_cache()
    reports = []
    wishes = task(jobs=1, report=lambda *report: reports.append(report), stop=lambda: len(reports) == 2)
    with wishes, pytest.raises(Cancelled):
        Pem().fit(gallery_of(2, 2, 2))
    assert reports == [("Fitting PEM", 1, 3), ("Fitting PEM", 2, 3)]


def test_a_person_with_one_image_is_named_and_not_scored():
    gallery, sample = gallery_of(3, 1), probe_of(1)
    model = Pem().fit(gallery)
    assert np.isnan(model.scores(sample)).tolist() == [False, False, False, True]
    assert any("p1" in note and "first:2" in note for note in model.notes)
    (note,) = (explanation := model.explain(sample, 3)).panels
    assert (type(note), note.title) == (Note, "PEM similarity")
    assert math.isnan(explanation.score)
    assert model.inspect(sample, (3,), (0.5, 0.5))[0].panels == (note,)


def test_a_gallery_of_single_images_says_what_would_do():
    with pytest.raises(UserError, match=r"two gallery images.*first:2"):
        Pem().fit(gallery_of(1, 1))


@pytest.mark.parametrize("pixels", ["normalised", "raw"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sparsity": 0.5, "sigma_floor": 0.05, "neighbourhood": 1, "components": 5},
        {"sparsity": 2, "sigma_floor": 2, "neighbourhood": 9, "components": 1},
    ],
)
def test_identical_flat_and_paired_images_give_finite_results(pixels, settings):
    people = {
        "same": [picture(0, 0)] * 3,
        "black": [flat(0)] * 2,
        "flat": [flat(0.3), flat(1)],
        "two": [picture(1, 0), picture(1, 1)],
    }
    gallery = Gallery(tuple(face_of(name, image) for name, images in people.items() for image in images))
    model = Pem(pixels=pixels, **settings).fit(gallery)
    for image in (picture(0, 0), flat(0), flat(0.7)):
        for index in (0, 3, 5, 7):
            *_, similarity, curves = model.inspect(sample_of(image), (index,), (0.99, 0))[-1].panels
            assert 0 <= similarity.values.min() <= similarity.values.max() <= 1 + 1e-5
            assert all(np.isfinite(series.y).all() for series in curves.series)


def test_a_collapse_and_a_full_rank_are_reported():
    gallery, sample = gallery_of(2, 10), probe_of(0)
    model = Pem(sparsity=0.5).fit(gallery)
    assert model.notes == ("L has collapsed for p0, leaving all to E: raise the sparsity λ.",)
    assert "collapsed" in model.explain(sample, 0).panels[0].caption
    assert "rank 0 of 2, collapsed" in model.inspect(sample, (0,), (0, 0))[1].title
    assert "full rank" in Pem(sparsity=2).fit(gallery).notes[0]
    assert Pem().fit(gallery).notes == ()


def test_the_model_view_shows_the_split_and_the_pixel():
    model, sample = Pem().fit(gallery_of(10)), probe_of(0)
    images, low, errors, test = model.inspect(sample, (0,), (10.5 / 32, 20.5 / 40))
    split = model.people["p0"].split
    assert "first 8 of 10" in images.title
    assert f"rank {split.rank} of 10" in low.title
    assert len(images.panels) == 8
    for image, part, rest in zip(images.panels, low.panels, errors.panels, strict=True):
        assert image.values == pytest.approx(part.values + rest.values, abs=0.02)
    x, rebuilt, error, similarity, curves = test.panels
    assert x.values == pytest.approx(rebuilt.values + error.values, abs=1e-5)
    assert np.array_equal(similarity.values, model.explain(sample, 0).panels[0].values)
    histogram, mixture, *parts = curves.series
    samples = split.errors.reshape(10, 40, 32)[:, 19:22, 9:12]
    assert histogram.y == pytest.approx(np.histogram(samples, histogram.x, density=True)[0])
    assert mixture.y == pytest.approx(parts[0].y + parts[1].y)
    assert np.trapezoid(mixture.y, mixture.x) == pytest.approx(1, abs=0.01)
    assert curves.marks[0].x == error.values[20, 10]


def test_moving_the_spot_renews_only_the_curves():
    model, sample = Pem().fit(gallery_of(3)), probe_of(0)
    first, second = (
        [panel for row in model.inspect(sample, (0,), spot) for panel in row.panels]
        for spot in ((0, 0), (0.6, 0.9))
    )
    assert [one is other for one, other in zip(first, second, strict=True)] == [True] * 13 + [False]

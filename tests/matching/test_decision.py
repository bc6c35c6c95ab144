import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_curve

import outlierviz as ov
from outlierviz.core.files import london_folder, resource
from outlierviz.data.faces import photo
from outlierviz.documents import results
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.matching.costs import best_images, costs_of, placings
from outlierviz.matching.decision import Decision, Leads, LookAlike
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.folder import save_results
from tests.small import QUICK, Likeness, small

BLACK_MEN = "042", "043", "044", "061", "082", "096", "114", "137"
"""By the London set's own table."""


@pytest.fixture(scope="module")
def demo():
    return ov.load()


def decision_among(costs, strangers):
    """The decision on the first of a gallery's costs, among look-alikes whose middle cost is 10."""
    look_alikes = tuple(LookAlike("", None, cost) for cost in (1, 9, 10, 11, 12))
    return Decision(0, np.array(costs, float), np.empty(0), look_alikes, Leads(np.sort(strangers)))


def test_strangers_like_the_measured_ones_are_named_at_most_as_often_as_the_risk_says():
    draws = np.random.default_rng(0).exponential(size=(3000, 143))
    named = [decision_among([10 - lead], measured).names(0.05) for lead, *measured in draws]
    assert 0.035 < np.mean(named) <= 0.06


@pytest.mark.parametrize("risk", [0.007, 0.02, 0.3])
def test_a_winner_is_named_just_left_of_the_line_and_not_right_of_it(risk):
    strangers = np.random.default_rng(0).random(142)
    line = decision_among([0], strangers).line(risk)
    assert [decision_among([line + step], strangers).names(risk) for step in (-1e-6, 1e-6)] == [True, False]


def test_no_chance_is_smaller_than_the_strangers_can_show(demo):
    shown = ov.match(demo, "s7/8.png", "elastic", risk=0.001)
    assert (shown.stranger_chance, shown.stands_out) == (1 / 143, False)
    assert (
        shown.doubt
        == "Nobody is named: 142 bundled people cannot show a risk of 0.001, and the least is 0.007."
    )
    assert ov.match(demo, "s7/8.png", "elastic", risk=0.007).stands_out


def test_a_winner_who_is_tied_with_another_member_is_not_named():
    assert [decision_among([0, other], np.ones(142)).chance for other in (0, 10)] == [1, 1 / 143]


def test_one_image_and_a_whole_batch_are_ranked_alike():
    rng = np.random.default_rng(1)
    owners, scores = np.tile(np.arange(20), 2), rng.normal(size=(300, 40)).round(1)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    truths = rng.integers(0, 20, 300)
    for row, (first, second, own, rank) in enumerate(placings(scores, owners, truths, higher_wins=True)):
        best = best_images(costs_of(scores[row], higher_wins=True), owners)
        assert (first, second) == (best[0], best[1])
        assert own == (-1 if np.isnan(scores[row, owners == truths[row]]).all() else best[rank - 1])


@pytest.mark.parametrize("method", ["outlier", "elastic"])
@pytest.mark.parametrize(("share", "most"), [(0.5, 0.03), (0.925, 0.03)], ids=["half", "three enrolled"])
def test_few_strangers_of_the_demo_are_named(demo, method, share, most):
    found = ov.evaluate(demo, method, strangers=share).open_set
    assert found.strangers_named <= most and found.members_named >= 0.8


def test_the_rate_of_identification_is_that_of_scikit_learn(demo):
    run = evaluate(demo, replace(QUICK, strangers=0.5, protocol="first:1"))
    assert len(run.people) == 20 and run.open_set.strangers == run.counts[Status.UNENROLLED] == 199
    kept = [each for each in run.outcomes if each.status in (Status.RIGHT, Status.UNENROLLED)]
    right = [each.status is Status.RIGHT for each in kept]
    false, true, _ = roc_curve(right, [-each.winner.score for each in kept], drop_intermediate=False)
    for fpir in (0.1, 0.01):
        assert run.open_set.dir_at(fpir) == pytest.approx(true[false <= fpir].max() * run.accuracy)


@pytest.mark.parametrize("method", [QUICK.method, Likeness()], ids=lambda each: each.name)
def test_a_gallery_of_two_is_judged_alike_in_a_batch_a_comparison_and_saved_results(tmp_path, method):
    settings = replace(QUICK, method=method, strangers=0.5, protocol="first:3")
    run = evaluate(small(tmp_path, people=4), settings)
    assert len(run.people) == 2 and run.open_set.strangers_named == 0 < run.open_set.members_named
    for row in (0, -1):
        shown = compare(run.case(run.split.probes[row].name))
        assert len(shown.ranking) == 2 and np.array_equal(shown.scores, run.scores[row])
        assert (shown.stranger_chance, shown.stands_out) == (
            pytest.approx(run.stranger_chances[row]),
            run.named[row],
        )
    assert shown.verdict.startswith("Not named: nobody in the gallery stands out. Closest is s")
    save_results([run], tmp_path / "out")
    (again,) = results.read_results(tmp_path / "out", methods=[method]).runs
    assert np.array_equal(again.stranger_chances, run.stranger_chances)


def test_a_gallery_of_one_names_hardly_any_stranger_from_the_same_camera(demo):
    found = ov.evaluate(demo, "elastic", strangers=0.975).open_set
    assert found.strangers > 380 and found.strangers_named <= 0.02


def test_five_people_get_the_same_names_in_a_batch_as_one_by_one(tmp_path):
    data = small(tmp_path, people=5, images=3)
    run = ov.evaluate(data, "elastic", protocol="first:1")
    alone = [
        ov.match(data, entry.name, "elastic", protocol="first:1").stands_out for entry in run.split.probes
    ]
    assert run.named.tolist() == alone and sum(alone) >= 5


def test_nobody_is_their_own_look_alike_even_as_a_copy(tmp_path):
    data = small(tmp_path, people=3, images=2, names=("ann", "bob", "cy"))
    run = evaluate(data, replace(QUICK, strangers=0.34, protocol="first:1"))
    (stranger, _) = (entry for entry in run.split.probes if entry.person not in run.people)
    decision = compare(run.case(stranger.name)).decision
    assert (len(decision.costs), len(decision.bundled_costs)) == (2, 139)
    assert not {each.person for each in decision.look_alikes} & {"demo s1", "demo s2", "demo s3"}


def test_a_method_that_cannot_be_measured_names_the_closest_and_claims_nothing(demo):
    shown = ov.match(demo, "s7/8.png", "pem")
    assert math.isnan(shown.stranger_chance) and not shown.stands_out
    assert shown.verdict.startswith("s7 wins, ahead of") and "could not be measured" in shown.doubt
    assert ov.match(demo, "s7/8.png", "pem", risk=1).stands_out


def test_a_batch_for_accuracy_alone_never_meets_the_bundled_people(tmp_path):
    people = set()

    @dataclass(frozen=True)
    class Watched(Likeness):
        def fit(self, gallery):
            people.update(gallery.people)
            return super().fit(gallery)

    run = evaluate(small(tmp_path), replace(QUICK, method=Watched()))
    save_results([run], tmp_path / "out")
    assert run.accuracy > 0 and people == set(run.people)


def test_the_line_does_not_depend_on_the_scale_of_a_methods_scores(tmp_path):
    @dataclass(frozen=True)
    class Rescaled(Likeness):
        def fit(self, gallery):
            model = super().fit(gallery)

            class Model(ov.Model):
                def scores(self, sample):
                    return 64 * model.scores(sample).astype(float) - 1024

            return Model()

    data, settings = small(tmp_path, people=4), replace(QUICK, strangers=0.5)
    plain, rescaled = (evaluate(data, replace(settings, method=each)) for each in (Likeness(), Rescaled()))
    assert np.array_equal(plain.stranger_chances, rescaled.stranger_chances)


def wearing(cover, folder, people):
    """The colour demo's first people from the front, with one and the same cover saved into every file."""
    data, layers = ov.load("demo:london"), Settings().changed({"degrade": cover}).layers
    for person in data.people[:people]:
        (folder / person).mkdir(parents=True)
        for view in ("neutral_front", "smiling_front"):
            entry = replace(data.named[f"{person}/{view}.jpg"], person="everyone")
            pixels = photo(entry, 1, data.template, layers, display=True).pixels
            Image.fromarray(pixels).save(folder / person / f"{view}.png")
    return sorted(folder.iterdir())


def test_two_people_in_one_mask_are_not_the_same(tmp_path):
    first, *others = wearing("mask", tmp_path / "faces", people=4)
    for other in others:
        found = ov.verify(first / "neutral_front.png", other / "neutral_front.png")
        assert found.answer == "unsure" and "a cover hides" in found.verdict
    assert ov.verify(first / "neutral_front.png", first / "smiling_front.png").same


def test_a_member_in_sunglasses_lends_no_name_to_strangers_in_them(tmp_path):
    member, *strangers = wearing("sunglasses", tmp_path / "faces", people=6)
    images = {member.name: member / "neutral_front.png"}
    images |= {f"s{n}": resource(f"demo/s{n}/1.png") for n in range(1, 20)}
    for person, path in images.items():
        (tmp_path / "gallery" / person).mkdir(parents=True)
        (tmp_path / "gallery" / person / "1.png").write_bytes(path.read_bytes())
    gallery = ov.load(gallery=tmp_path / "gallery", align="eyes")
    for stranger in strangers:
        shown = ov.match(gallery, stranger / "neutral_front.png", "elastic")
        assert shown.ranking[0].person == member.name
        assert not shown.stands_out and "eyes" in shown.decision.covered


def test_two_people_in_one_deep_shadow_are_not_the_same(datasets):
    one, other = (next((datasets / "yaleb").glob(f"*/yaleB{n}_P00A+095E+00.pgm")) for n in ("02", "04"))
    found = ov.verify(one, other)
    assert found.answer == "unsure" and math.isnan(found.stranger_chance)


def test_turned_strangers_are_not_the_same(datasets):
    woman, man = (datasets / f"london/{person}/neutral_left_3quarter.jpg" for person in ("030", "031"))
    found = ov.verify(woman, man)
    assert not found.same and found.stranger_chance > 0.5


def test_two_men_whom_a_network_finds_close_are_not_the_same(datasets, dlib_network):
    one, other = (datasets / f"london/{person}/neutral_front.jpg" for person in ("042", "043"))
    assert not ov.verify(one, other, "network", model=dlib_network).same


def test_one_member_among_unlike_ones_lends_no_name_to_those_who_resemble_him(
    datasets, dlib_network, tmp_path
):
    member, *strangers = (datasets / "london" / person / "neutral_front.jpg" for person in BLACK_MEN)
    unlike = [resource(f"demo/s{n}/1.png") for n in range(1, 15)]
    for path in (london_folder() / "042/neutral_front.jpg", *unlike):
        (tmp_path / path.parent.name).mkdir()
        (tmp_path / path.parent.name / path.name).write_bytes(path.read_bytes())
    gallery = ov.load(gallery=tmp_path, align="eyes")
    for stranger in strangers:
        shown = ov.match(gallery, stranger.with_stem("smiling_front"), "network", model=dlib_network)
        assert not shown.stands_out
    assert ov.match(gallery, member.with_stem("smiling_front"), "network", model=dlib_network).stands_out


def test_a_workspace_keeps_its_strangers_out(tmp_path):
    workspace = Workspace.of(small(tmp_path), replace(QUICK, strangers=0.5))
    save_workspace(workspace, path := tmp_path / "a.outlierviz.json")
    again = open_workspace(path)
    assert again.split == workspace.split and len(again.split.gallery) == 3 and not again.dataset.kept_gallery


def test_someone_must_stay_in_the_gallery(tmp_path):
    with pytest.raises(ov.UserError, match="nobody is left in the gallery"):
        evaluate(small(tmp_path), replace(QUICK, strangers=0.95))

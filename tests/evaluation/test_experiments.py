import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation import experiments
from outlierviz.evaluation.experiments import synthetic
from outlierviz.evaluation.metrics import outlier_shares
from outlierviz.evaluation.run import evaluate
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import method


@pytest.fixture
def few():
    """Four people at a small size."""
    demo = load(Source())
    return replace(demo, entries=demo.entries[:40], template=demo.template.resized((48, 36)))


def renamed(demo_folder, folder, names):
    """Three demo people under other file names. Each tenth name repeats an image, but for one pixel."""
    for person in (1, 2, 3):
        for number, name in enumerate(names):
            with Image.open(demo_folder / f"s{person}/{number % 10 + 1}.png") as image:
                image.putpixel((0, 0), number)
                image.save(folder / name.format(person))
    dataset = load(Source(folder, align="none"))
    return replace(dataset, template=dataset.template.resized((48, 40)))


@pytest.fixture
def ar(demo_folder, tmp_path):
    return renamed(demo_folder, tmp_path, [f"M-00{{}}-{number:02}.png" for number in range(1, 27)])


@pytest.fixture
def yale(demo_folder, tmp_path):
    angles = (0, 5, 10, 20, 35, 60, 70, 110)
    return renamed(demo_folder, tmp_path, [f"yaleB0{{}}_P00A+{angle:03}E+00.png" for angle in angles])


def accuracy(dataset, name="outlier", protocol=None, **values):
    return round(100 * evaluate(dataset, Settings(method(name), protocol).changed(values)).accuracy, 1)


def cells(name, dataset, **options):
    return experiments.run(name, dataset, **options).tables[0].cells


def test_tables_1_and_3_are_plain_batches_beside_the_papers_figures(few):
    ours = [accuracy(few, name, "first:1") for name in ("outlier", "correlation", "nearest")]
    assert cells("outlier-table3", few, protocol="first:1")[:2] == (
        ("ours", "the demo", *ours),
        ("paper", "AR", 91, 76, 80),
    )
    first = cells("outlier-table1", few, protocol="first:1")
    assert first[0][2:] == (ours[0], accuracy(few, protocol="first:1", threshold="inf"))
    assert [row[2:] for row in first[1:]] == [(91, 80), (90, 79), (100, 98)]


def test_the_crop_can_be_given_another_size(few):
    small = replace(few, template=few.template.resized((24, 20)))
    assert (
        cells("outlier-fig15", few, size=(24, 20))
        == cells("outlier-fig15", small)
        != cells("outlier-fig15", few)
    )


def test_table_2_has_the_13_conditions(ar):
    table = cells("outlier-table2", ar)
    assert [row[1] // 3 for row in table] == [3, 3, 1, 2, 1, 2, 1, 3, 3, 1, 2, 1, 2, 25]
    assert [row[3] for row in table] == [99, 97, 100, 95, 97, 93, 100, 86, 85, 90, 77, 89, 78, 91]
    assert table[4][:3] == ("scarf", 3, 100.0)  # Image 11 is a copy of the gallery's.
    assert table[-1][2] == accuracy(ar, protocol="ar-single")


def test_table_4_measures_the_matching_rows_and_quotes_the_rest(yale):
    outcome = experiments.run("outlier-table4", yale, protocol="first:1")
    table = outcome.tables[0]
    pca, outlier = (accuracy(yale, name, "yaleb-subset1") for name in ("pca", "outlier"))
    raw = accuracy(yale, "pca", "yaleb-subset1", pixels="raw")
    assert table.cells[0] == ("Yale B", "Eigenface", pca, raw, 51.2, outlier, 100.0)
    assert table.rows[3] == ("Yale B", "KSLDA (quoted)", "–", "–", "81.4", "–", "100.0")
    assert [row[1] for row in table.cells if row[2] is not None] == ["Eigenface", "LDA", "Fisherface"]
    assert any("first:1 was not used" in remark for remark in outcome.remarks)


def test_the_synthetic_figures_agree_with_each_other_and_with_batches(few, monkeypatch):
    monkeypatch.setattr(synthetic, "WINDOWS", (5, 9))
    monkeypatch.setattr(synthetic, "SIDES", (30, 60))
    monkeypatch.setattr(synthetic, "FRACTIONS", (0.15,))
    monkeypatch.setattr(synthetic, "SHIFTS", (1, 3))
    sets = experiments.run("outlier-fig6", few)
    assert [len(row.panels) for row in sets.rows] == [6, 6, 5]
    a, b, c, pooled = (row[1] for row in sets.tables[0].cells)
    assert pooled == pytest.approx((6 * a + 6 * b + 5 * c) / 17, abs=0.1)
    pairs = replace(few, entries=tuple(each for each in few.entries if each.path.stem in ("1", "6")))
    plain = {"protocol": "first:1", "size": 60, "window": 9, "shifts": 0}
    assert c == np.mean([accuracy(pairs, degrade=f"blur:{width}", **plain) for width in (3, 5, 7, 9, 11)])
    assert cells("outlier-fig7", few)[1][3::2] == sets.tables[0].cells[-1][1:]
    assert cells("outlier-fig8", few)[1] == ("60×60", pooled, 15.0, 15.0)
    assert cells("outlier-fig9", few)[0] == ("none", a, b, c, pooled)


def test_outliers_grow_with_the_occlusion(ar):
    outcome = experiments.run("outlier-fig13", ar)
    covered, ours, _, paper, _ = zip(*outcome.tables[0].cells, strict=True)
    assert np.corrcoef(covered, ours)[0, 1] > 0.95 and (paper[0], paper[-1]) == (9.2, 23.5)
    assert any("M-001-01.png and M-001-14.png" in remark for remark in outcome.remarks)


def test_outliers_by_lighting(yale):
    shares = outlier_shares(evaluate(yale, Settings(protocol="yaleb")))
    table = experiments.run("outlier-fig14", yale).tables[0]
    assert {row[0]: row[1] for row in table.cells} == {n: round(100 * s.same, 1) for n, s in shares.items()}
    assert [row[3] == "–" for row in table.rows] == [True, False, False, False, False]


def test_outliers_by_pose(few):
    poses = {"6": "left", "7": "right"}
    posed = few.updated(
        *(replace(each, condition=poses.get(each.path.stem, "front")) for each in few.entries)
    )
    table = cells("outlier-fig15", posed)
    assert [row[1] for row in table if row[0] == "ours"] == ["front", "left", "right", "All"]
    assert table[1][4] == round(100 * outlier_shares(evaluate(posed, Settings()))["left"].same, 1)
    assert table[3][4] < table[3][2]
    with pytest.raises(UserError, match="several gallery images"):
        experiments.run("outlier-fig15", posed, protocol="first:1")


def test_the_block_experiment_pools_five_places(few):
    three = replace(few, entries=tuple(each for each in few.entries[:30] if int(each.path.stem) <= 4))
    table = cells("pem-table2", three, seed=3)
    places = ("top-left", "top-right", "centre", "bottom-left", "bottom-right")
    white = [accuracy(three, "pem", "random:2", size=64, seed=3, degrade=f"white:0.25@{at}") for at in places]
    assert table[0][3:5] == (pytest.approx(np.mean(white), abs=0.1), 95.44)
    assert table[-1] == ("FRPCA (quoted)", None, 75.89, None, 27.67, None, 44.22)


def test_disguises_are_real_on_ar_and_drawn_elsewhere(ar, few):
    real = evaluate(ar, Settings(method("pem"), "ar-disguise")).conditions["sunglasses"]
    assert cells("pem-table3", ar)[0] == ("PEM", round(100 * real.accuracy, 1), 94.29, 100.0, 85.71)
    outcome = experiments.run("pem-table3", few, protocol="first:1")
    assert outcome.tables[0].cells[0][1] is None and "pem has no figure" in " ".join(outcome.remarks)
    scarf = {row[0]: row[3:] for row in outcome.tables[0].cells}
    assert scarf["Outliers"][0] == accuracy(few, protocol="first:1", degrade="scarf:1")
    raw = accuracy(few, "src", "first:1", degrade="scarf:1", pixels="raw")
    assert scarf["SRC, raw pixels"] == (raw, 21.43) and raw < scarf["SRC"][0]
    assert any(remark.startswith("Each benchmark is run twice") for remark in outcome.remarks)


def test_missing_faces_count_and_are_stated(few):
    outcome = experiments.run("outlier-fig6", few.updated(replace(few.named["s1/6.png"], eyes=None)))
    assert outcome.tables[0].cells[1][1] <= 75 and "1 face not found (wrong)" in " ".join(outcome.remarks)


def test_unsuitable_data_are_refused(few):
    for name in ("outlier-table2", "outlier-fig14"):
        assert not experiments.EXPERIMENTS[name].demo
        with pytest.raises(UserError, match="files named like"):
            experiments.run(name, few)
    with pytest.raises(UserError, match="at least two people"):
        experiments.run("outlier-fig7", replace(few, entries=few.entries[:10]))
    with pytest.raises(UserError, match="four images"):
        experiments.run("pem-table2", replace(few, entries=few.entries[::5]))


def test_an_image_that_changes_midway_stops_the_experiment(ar):
    with task(report=lambda *_: os.utime(ar.entries[0].path)), pytest.raises(UserError):
        experiments.run("outlier-fig13", ar)


def test_progress_is_one_stage_and_can_be_cancelled(few):
    seen = []
    with task(report=lambda *progress: seen.append(progress), jobs=1):
        experiments.run("outlier-table1", few)
        assert seen == sorted(seen) and seen[-1] == ("outlier-table1", 2000, 2000)
        seen.clear()
        with task(stop=lambda: len(seen) > 2), pytest.raises(Cancelled):
            experiments.run("outlier-table1", few)
    assert len(seen) == 3

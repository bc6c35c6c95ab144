"""Test images that prove nothing: copies of a picture, and any that meet a gallery of one person."""

import csv
import math
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

import outlierviz as ov
from outlierviz.documents import results
from outlierviz.evaluation.outcomes import Status
from outlierviz.matching.protocols import duplicates, split
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.folder import save_results
from outlierviz.reports.sweep import SweepReport, sweep_caveats
from outlierviz.reports.text import accuracy_text, run_caveats
from tests.small import write_faces

QUICK = {"size": "48x36", "shifts": 1}


def add_copy(folder, original, name, factor=1, **options):
    with Image.open(folder / original) as image:
        size = (round(image.width * factor), round(image.height * factor))
        image.resize(size, Image.Resampling.LANCZOS).convert("RGB").save(folder / name, **options)
    eyes = np.array(ov.load(folder, trust=True).named[original].eyes).ravel()
    with (folder / "eyes.csv").open("a", newline="") as file:
        csv.writer(file).writerow([name, *((eyes + 0.5) * factor - 0.5)])


@pytest.mark.parametrize(
    ("name", "factor", "options"),
    [
        ("s2/9.bmp", 1, {}),
        ("s2/9.jpg", 1, {"quality": 40}),
        ("s2/9.webp", 1, {}),
        ("s2/9.jpg", 0.5, {}),
        ("s2/9.png", 0.7, {}),
        ("s2/9.jpg", 12, {}),
    ],
)
@pytest.mark.parametrize("original", ["s2/1.png", "s2/3.png"])
def test_a_copy_is_reported_and_left_out(tmp_path, original, name, factor, options):
    folder = write_faces(tmp_path / "faces", people=3)
    add_copy(folder, original, name, factor, **options)
    run = ov.evaluate(ov.load(folder), **QUICK)
    assert run.duplicates == ((original, name),)
    assert (run.tally.probes, run.counts[Status.COPY]) == (9, 1)


@pytest.mark.parametrize("factor", [1, 12])
def test_a_mirrored_gallery_photo_among_the_tests_is_reported(tmp_path, factor):
    folder = write_faces(tmp_path / "faces", people=3)
    with Image.open(folder / "s2/1.png") as image:
        ImageOps.scale(ImageOps.mirror(image), factor).save(folder / "s2/9.jpg")
    run = ov.evaluate(ov.load(folder), **QUICK)
    assert (run.duplicates, run.counts[Status.COPY]) == ((("s2/1.png", "s2/9.jpg"),), 1)


def test_one_photo_that_is_enrolled_under_two_names_is_reported(tmp_path):
    folder = write_faces(tmp_path / "faces", people=3)
    add_copy(folder, "s1/1.png", "s2/0.jpg")
    run = ov.evaluate(ov.load(folder), **QUICK)
    assert (run.duplicates, run.counts[Status.COPY]) == ((("s1/1.png", "s2/0.jpg"),), 0)
    shutil.copyfile(folder / "s1/1.png", folder / "s3/0.png")
    assert "The same photo is under two names: s1/1.png is s3/0.png." in ov.load(folder).notes


def test_sweeps_and_saved_results_leave_a_copy_out_too(tmp_path):
    folder = write_faces(tmp_path / "faces", people=3)
    add_copy(folder, "s1/1.png", "s1/9.bmp")
    data = ov.load(folder)
    sweep = ov.sweep(data, {"threshold": [1, 2]}, **QUICK)
    assert [point.tally.probes for point in sweep.points] == [9, 9]
    save_results([run := ov.evaluate(data, **QUICK)], tmp_path / "out")
    assert results.read_results(tmp_path / "out").runs[0].tally == run.tally
    for text in (run_caveats(run), sweep_caveats(sweep)):
        assert "1 that repeat another picture (left out)" in text
        assert text.endswith("enrolled 3 images of 3 people: s1/1.png, s2/1.png and 1 more")
    assert (
        BatchReport.of([run]).record["enrolled"]
        == SweepReport([sweep]).record["enrolled"]
        == [f"s{n}/1.png" for n in (1, 2, 3)]
    )


def test_two_shots_before_one_background_are_no_copies(tmp_path, demo_folder):
    for name in ("s14/2.png", "s14/3.png"):
        scene = Image.linear_gradient("L").resize((600, 400))
        scene.paste(Image.open(demo_folder / name), (250, 120))
        (tmp_path / "s14").mkdir(exist_ok=True)
        scene.save(tmp_path / name)
    assert duplicates(split(ov.load(tmp_path), None, 0)) == ()


def test_two_shots_of_one_sitting_are_no_copies_under_any_names(datasets, tmp_path):
    for number, entry in enumerate(ov.load(datasets / "yaleb").entries):
        shutil.copyfile(entry.path, tmp_path / f"{entry.person}_{number}.pgm")
    assert duplicates(split(ov.load(tmp_path, align="none"), None, 0)) == ()


def test_a_gallery_of_one_person_has_no_accuracy(tmp_path):
    data = ov.load(write_faces(tmp_path / "faces", people=1))
    run = ov.evaluate(data, **QUICK)
    assert math.isnan(run.accuracy)
    assert accuracy_text(run.tally).startswith("No accuracy")
    assert "3 with only one person to choose from" in run_caveats(run)
    assert ov.sweep(data, {"threshold": [1, 2]}, **QUICK).best is None

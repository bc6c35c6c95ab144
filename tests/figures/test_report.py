import base64
import io
import re
import shutil
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from PIL import Image

from outlierviz.data.dataset import Source
from outlierviz.data.files import stamp
from outlierviz.data.loading import load
from outlierviz.documents.notes import CaseNote
from outlierviz.evaluation.groups import RunDifference, evaluate_batch
from outlierviz.evaluation.run import evaluate
from outlierviz.figures.html import batch_page
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import method
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.text import interval_text, run_caveats

HARD = Settings(method(shifts=0), "first:2", size="64x48", degrade="noise:0.8")


@pytest.fixture
def few():
    demo = load(Source())
    return replace(demo, entries=demo.entries[:40])


def report(runs, annotations=None):
    return batch_page(BatchReport.of(runs), annotations)


def words(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def test_the_accuracy_hides_nothing(few):
    faceless, broken = few.entries[4:6]
    run = evaluate(
        few.updated(replace(faceless, eyes=None), replace(broken, problem="it is truncated")), HARD
    )
    text = words(html := report([run]))
    interval = interval_text(run.tally.interval)
    assert f"{run.accuracy:.1%} right ({run.correct} of 31; 95% interval {interval}" in text
    assert run_caveats(run) in text and "1 file skipped; 1 face not found" in text
    assert "s1/6.png it is truncated" in text and "degrade noise:0.8" in text
    assert {each[:11] for each in re.findall(r'(?:src|href)="([^"]*)', html)} == {"data:image/"}
    assert "<script" not in html and "url(" not in html


def test_the_worst_failure_shows_the_outliers_that_were_scored(few):
    run = evaluate(few, HARD)
    html, worst = report([run]), run.failures[0]
    assert f"{worst.entry.name} Mistaken for {worst.winner.person}" in words(html)
    pictures = re.findall(r'data:image/png;base64,([^"]+)" alt="Against ', html)
    for picture, match in ((pictures[0], worst.truth), (pictures[1], worst.winner)):
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))))
        assert np.mean(pixels[..., 0] > pixels[..., 1]) == pytest.approx(match.share)


def test_runs_stand_side_by_side(few):
    runs = [evaluate(few, replace(HARD, method=each)) for each in (HARD.method, method("pem"), method("pca"))]
    text, change = words(report(runs)), RunDifference(*runs[:2])
    assert f"outlier pem {len(change.fixed)} {len(change.broke)} {change.p:.3f}" in text
    assert text.count("Similarity: 0") == text.count("Red marks the outliers") == 1


def test_repeats_have_a_deviation_and_a_line_each(few):
    runs = evaluate_batch(few, [replace(HARD, protocol="random:2")], repeats=3)
    text = words(report(runs))
    assert f"{sum(run.correct for run in runs) / 96:.1%} right over 3 repeats (standard deviation" in text
    assert all(f"outlier {run.settings.seed} {100 * run.accuracy:.1f} (" in text for run in runs)


def test_names_tags_and_notes_stay_text(few):
    entries = tuple(replace(each, person=f"<b>{each.person}</b>", condition='"><i>') for each in few.entries)
    run = evaluate(replace(few, entries=entries), HARD)
    html = report([run], annotations={run.failures[0].entry.name: CaseNote("<u>", "<script>{{ 1 }}")})
    assert not re.search("<b>|<i>|<u>|<script", html)
    assert words(html).count("<u> <script>{{ 1 }}") == 2 and "Mistaken for <b>s" in words(html)


def test_a_changed_image_is_not_shown_as_the_one_that_was_scored(few, tmp_path):
    copies = [shutil.copy(each.path, tmp_path / f"{n}.png") for n, each in enumerate(few.entries)]
    entries = (replace(e, path=path, stamp=stamp(path)) for e, path in zip(few.entries, copies, strict=True))
    run = evaluate(replace(few, entries=tuple(entries)), HARD)
    shutil.copy(copies[0], run.failures[0].entry.path)
    assert words(report([run])).count("No pictures: an image has changed") == 1


def test_one_person_and_no_labels(few):
    entries = (*few.entries[:2], replace(few.entries[2], person=None))
    text = words(report([evaluate(replace(few, entries=entries), HARD)]))
    assert "No accuracy" in text and "1 unlabelled" in text and "nan" not in text.split()

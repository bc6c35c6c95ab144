"""How fast, how exact and how small a batch of AR's size is."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import cv2
import numpy as np
import psutil

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import task, thread_map
from outlierviz.data.dataset import Source
from outlierviz.data.files import digest
from outlierviz.data.loading import load
from outlierviz.evaluation.run import evaluate
from outlierviz.matching.settings import Settings
from tests.benchmarks.inputs import AR_SIZE, faces
from tests.benchmarks.textbook import Textbook

MORE = "more is better"
TIMED = 12
"""Test images on which the textbook version is timed."""
SAMPLED = 40
"""Test images whose every score is held against float64."""


def from_files(folder, work=evaluate, **parameters):
    """The seconds from the folder's name to the result, with only compiled code cached; and the result."""
    clear_cache()
    digest.cache_clear()
    start = time.perf_counter()
    result = work(load(Source(folder)), Settings().changed(parameters))
    assert (result if work is evaluate else result.best).accuracy > 0  # Judging is part of the time.
    return time.perf_counter() - start, result


def textbook_seconds(run):
    """On one thread, scaled up from a sample of the test images."""
    start = time.perf_counter()
    textbook = Textbook(run.enrolled, run.template, np.float32)
    fitted = time.perf_counter()
    for entry in run.split.probes[:TIMED]:
        textbook.scores(entry)
    return fitted - start + (time.perf_counter() - fitted) * len(run.scores) / TIMED


def lbph_seconds(run):
    """OpenCV's recogniser as it comes, from the same files, cut to the crop."""
    (x, y), (height, width) = (
        np.subtract(run.enrolled[0].eyes[0], run.template.eyes[0]).round().astype(int),
        AR_SIZE,
    )

    def read(entry):
        return cv2.imread(str(entry.path), cv2.IMREAD_GRAYSCALE)[y : y + height, x : x + width]

    start = time.perf_counter()
    recogniser = cv2.face.LBPHFaceRecognizer.create()
    recogniser.train([read(entry) for entry in run.enrolled], np.arange(len(run.enrolled)))
    for entry in run.split.probes:
        recogniser.predict(read(entry))
    return time.perf_counter() - start


def against_float64(run):
    """The share of all test images with the same winner, and the largest relative error of a score.

    The error is measured on a sample. Another gallery image can win only if it is within twice the error of
    the best; all those within twice that again are scored in float64, for every test image.
    """
    textbook, probes = Textbook(run.enrolled, run.template, np.float64), run.split.probes
    rows = np.random.default_rng(0).choice(len(probes), SAMPLED, replace=False)
    error = abs(run.scores[rows] / thread_map(textbook.scores, [probes[row] for row in rows]) - 1).max()
    close = run.scores <= run.scores.min(axis=1, keepdims=True) * (1 + 4 * error)

    def differs(row):
        return textbook.scores(probes[row], close[row]).argmin() != run.scores[row, close[row]].argmin()

    return 1 - sum(thread_map(differs, np.flatnonzero(close.sum(axis=1) > 1))) / len(probes), error


def whole_command(folder):
    """The seconds and the peak bytes of `outlierviz batch`, in a process of its own."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "outlierviz", "batch", str(folder), "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        record = json.load(process.stdout)
        assert record["probes"] + record["copy"] == 2500  # A few of the blends repeat another.
    return time.perf_counter() - start, peak


def measure():
    """(what, value, unit, target) for each figure."""
    with faces() as folder, faces(people=100, images=1 + 3) as small, faces(images=1 + 30) as large:
        from_files(small)
        seconds, run = from_files(folder)
        textbook, command = textbook_seconds(run), whole_command(folder)
        with task(jobs=1):
            alone = from_files(folder)[0]
        from_files(small, method="elastic")
        elastic = from_files(folder, method="elastic")[0]
        unshifted = np.median([from_files(folder, shifts=0)[0] for _ in range(3)])
        same, error = against_float64(run)
        demo = evaluate(load(Source()), Settings(protocol="first:1"))
        growth = from_files(large)[0] / from_files(small)[0]
        what = "Batch of 100 × 2,500"
        return [
            (f"{what}, 5×5, files to result", seconds, "s", ""),
            (f"{what}, 5×5, against textbook NumPy", textbook / seconds, "times", "more is better"),
            (f"{what}, 5×5, against textbook NumPy, both on one thread", textbook / alone, "times", MORE),
            (f"{what}, elastic, files to result", elastic, "s", ""),
            (f"{what}, 5×5, the whole command against textbook NumPy", textbook / command[0], "times", MORE),
            (f"{what}, 5×5, peak memory", command[1] / 1e6, "MB", "≤ 1000"),
            (f"{what}, same winner as float64", 100 * same, "%", "≥ 99.9"),
            ("Demo, first:1, same winner as float64", 100 * against_float64(demo)[0], "%", "≥ 99.9"),
            (f"{what}, largest error of a score", 100 * error, "%", ""),
            (f"{what}, no shifts, against OpenCV's LBPH", lbph_seconds(run) / unshifted, "times", "≥ 3"),
            ("Batch of 3,000 test images against 300", growth, "times", "≤ 11"),
        ]

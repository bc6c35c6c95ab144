"""A 720p video against 30 people, played in the window.

`python -m tests.benchmarks.live SECONDS` plays it for so long with each method; 600 is the full check.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from outlierviz.core.files import london_folder
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import Driver
from tests.videos import frame, london, write_video

PEOPLE, SIZE, RATE, PERSON = 30, (720, 1280), 30, "013"
WARM_UP = 3
"""Seconds at the start that are not counted, in which the gallery is fitted."""


def write_gallery(folder):
    """One 720p photo of each of the colour demo's people, and of enough of the grey demo's."""
    entries = {path.name: london(path.name) for path in london_folder().iterdir() if path.is_dir()}
    entries |= {entry.person: entry for entry in load(Source()).entries}
    for person, entry in list(entries.items())[:PEOPLE]:
        (folder / person).mkdir(parents=True)
        cv2.imwrite(str(folder / person / "1.jpg"), frame(entry, size=SIZE)[0])
    return folder


def played(ui, path):
    """For each frame that is drawn: when, its number, its delay, its eyes, who led, and the memory in use."""
    feed, process, rows = ui.window.menus.live_bar.feed, psutil.Process(), []

    def note():
        if feed.playing and feed.frame and ui.session.up_to_date and feed.frame.number >= WARM_UP * RATE:
            now, shown, comparison = time.monotonic(), feed.frame, ui.session.scene.comparison
            right = bool(comparison and comparison.ranking[0].person == PERSON)
            eyes = shown.entry.eyes or np.full((2, 2), math.nan)
            rows.append((now, shown.number, now - shown.due, eyes, right, process.memory_info().rss))

    ui.session.drawn.connect(note)
    ui.window.opener.open_tests(path)
    ui.until(lambda: not feed.playing, seconds=math.inf)
    ui.session.drawn.disconnect(note)
    assert not feed.problem, feed.problem
    feed.stop()
    return map(np.array, zip(*rows, strict=True))


def growth(values):
    """The median of the last quarter, less that of the second."""
    quarters = np.array_split(values, 4)
    return np.median(quarters[3]) - np.median(quarters[1])


def measure(seconds=20):
    with tempfile.TemporaryDirectory() as scratch:
        dataset = open_dataset(Source(gallery=write_gallery(Path(scratch) / "gallery")))
        frames = [london(PERSON, "smiling")] * ((WARM_UP + seconds) * RATE)
        true = np.array(write_video(path := Path(scratch) / "class.mp4", frames, rate=RATE, size=SIZE))
        write_video(short := Path(scratch) / "short.mp4", frames[:RATE], rate=RATE, size=SIZE)
        for method in ("outlier", "elastic"):
            ui = Driver(lambda method=method: Workspace.of(dataset, Settings()).changed({"method": method}))
            ui.window.opener.open_tests(short)  # This compiles the kernels and loads the networks.
            ui.until(lambda ui=ui: not ui.window.menus.live_bar.feed.playing)
            busy = time.process_time()
            times, numbers, delays, eyes, right, memory = played(ui, path)
            busy = (time.process_time() - busy) * seconds / (WARM_UP + seconds)
            ui.close()
            errors = (eyes - true[numbers]) / math.dist(*true[0])
            jitter = np.sqrt(np.mean(np.sum(np.diff(errors, axis=0) ** 2, axis=2)))
            what = f"A 720p video against {PEOPLE} people, {method}"
            yield f"{what}: frames drawn", (len(times) - 1) / np.ptp(times), "a second", "≥ 20"
            yield f"{what}: processor time for each", 1000 * busy / len(times), "ms", ""
            yield f"{what}: the right person leads", 100 * right.mean(), "%", "≥ 99"
            yield f"{what}: the eyes' jitter, of their distance", 100 * jitter, "%", "≤ 1"
            yield f"{what}: delay, median", 1000 * np.median(delays), "ms", "≤ 150"
            yield f"{what}: growth of the delay", 1000 * growth(delays), "ms", "≤ 20"
            yield f"{what}: growth of the memory", growth(memory) / 1e6, "MB", "≤ 20"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int)
    for what, value, unit, target in measure(parser.parse_args().seconds):
        print(f"| {what} | {value:.3g} {unit} | {target} |", flush=True)

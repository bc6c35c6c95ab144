"""From typing a command to its result, in new processes, on the demo."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from outlierviz.core.files import resource

# The program as it is, but for a watcher that says when the window is up and when its picture is complete.
WATCHED = """
import os, time
from outlierviz.cli.main import main
from outlierviz.gui.app import startup

def application(original=startup.application):
    app = original()
    from PySide6.QtCore import QTimer
    seen = set()
    def look():
        for window in app.topLevelWidgets():
            if hasattr(window, "session") and window.isVisible():
                for stage in {"up", "full" if window.session.up_to_date else "up"} - seen:
                    window.repaint()
                    print(time.time(), flush=True)
                    seen.add(stage)
                if "full" in seen:
                    os._exit(0)
    QTimer(app, interval=5, timeout=look).start()
    return app

startup.application = application
main([])
"""


def window(**environment):
    """The seconds until the window is up, and until its first full picture."""
    start = time.time()
    done = subprocess.run(
        [sys.executable, "-c", WATCHED], env=os.environ | environment, capture_output=True, check=True
    )
    return [float(line) - start for line in done.stdout.split()]


def seconds(*arguments):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return median(times[1:])


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        up, full = window(NUMBA_CACHE_DIR=scratch)
        yield "The very first start: the window is up", up, "s", "≤ 2"
        yield "The very first start: the first full picture", full, "s", "≤ 6"
        yield (
            "A later start: the first full picture",
            median(window(NUMBA_CACHE_DIR=scratch)[1] for _ in range(3)),
            "s",
            "≤ 2",
        )
        image, figure, out = (
            resource("demo") / "s7/8.png",
            Path(scratch) / "figure.pdf",
            Path(scratch) / "out",
        )
        for what, arguments, target in (
            ("--help", ["--help"], "≤ 0.3"),
            ("batch --help", ["batch", "--help"], "≤ 0.3"),
            ("match", ["match", image], ""),
            ("match --figure", ["match", image, "--figure", figure], ""),
            ("batch", ["batch"], ""),
            ("batch --out", ["batch", "--out", out, "--overwrite"], ""),
            ("batch --method pem", ["batch", "--method", "pem"], ""),
            ("batch --method elastic", ["batch", "--method", "elastic"], ""),
            ("sweep --vary threshold=0.5:4:0.25", ["sweep", "--vary", "threshold=0.5:4:0.25"], ""),
        ):
            yield f"`outlierviz {what}`", seconds("-m", "outlierviz", *arguments), "s", target
        code = "import outlierviz as ov; ov.evaluate(ov.load()).accuracy"
        yield "Python, from `import` to the result of `ov.evaluate(ov.load())`", seconds("-c", code), "s", ""

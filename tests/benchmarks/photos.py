"""From photos to an answer, with nothing cached but the compiled kernels, each in a process of its own.

It needs OUTLIERVIZ_DATASETS, and for the pairs the ArcFace-style network that OUTLIERVIZ_EDGEFACE names.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from outlierviz.core.files import resource

OPEN = "import sys, outlierviz as ov; ov.load(sys.argv[1])"


def timed(*arguments):
    """The seconds of a Python process, on the clock and on the processor."""
    with tempfile.TemporaryDirectory() as home:
        start, before = time.perf_counter(), os.times()
        command = [sys.executable, *map(str, arguments)]
        subprocess.run(command, env=os.environ | {"OUTLIERVIZ_HOME": home}, check=True, capture_output=True)
        after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, used


def measure():
    if not os.environ.get("OUTLIERVIZ_DATASETS"):
        return
    folder = Path(os.environ["OUTLIERVIZ_DATASETS"])
    yield "Opening London's 612 photos", timed("-c", OPEN, folder / "london")[0], "s", ""
    if network := os.environ.get("OUTLIERVIZ_EDGEFACE"):
        pairs = folder / "lfw-pairs.txt", folder / "lfw"
        script, detector = Path(__file__).with_name("plain_pairs.py"), resource("models/yunet_n_dynamic.onnx")
        plain = timed(script, *pairs, detector, network)
        ours = timed(
            "-m", "outlierviz", "verify", "--pairs", *pairs, "--method", "network", "--model", network
        )
        yield "LFW's 1,200 pairs with EdgeFace", ours[0], "s", ""
        yield "The same against a plain script, on the clock", ours[0] / plain[0], "times", "< 1"
        yield "The same against a plain script, on the processor", ours[1] / plain[1], "times", "≤ 1.5"

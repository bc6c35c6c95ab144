"""Runs the benchmarks, or those that are named, each in a process of its own, and prints their table."""

import os
import subprocess
import sys
import tempfile
from importlib import import_module

NAMES = "batch", "sweep", "pem", "elastic", "drags", "large", "whole_set", "opening", "start", "shake"


def missed(value, target):
    relation, _, bound = target.partition(" ")
    if relation not in ("≤", "≥", "<"):
        return False
    bound = float(bound.split()[0].replace(",", ""))
    return value < bound if relation == "≥" else value > bound


def measure(name):
    for what, value, unit, target in import_module(f"tests.benchmarks.{name}").measure():
        figure = f"{value:,.0f}" if value >= 100 else f"{value:.4g}" if unit == "%" else f"{value:.3g}"
        print(
            f"| {what} | {figure} {unit} | {target}{' **missed**' * missed(float(value), target)} |",
            flush=True,
        )


def main(names):
    for unknown in set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown!r}: choose from {', '.join(NAMES)}.")
    print("| What | Measured | Target |\n|---|--:|---|", flush=True)
    screen = {} if os.environ.get("DISPLAY") or sys.platform != "linux" else {"QT_QPA_PLATFORM": "offscreen"}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy has its bytecode.
    for name in names or NAMES:
        with tempfile.TemporaryDirectory() as home:
            code = f"from tests.benchmarks.__main__ import measure; measure({name!r})"
            subprocess.run(
                [sys.executable, "-c", code], env=os.environ | screen | {"OUTLIERVIZ_HOME": home}, check=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])

"""Every drag in Compare, at AR's size: 100 gallery images of 160×120, 2,500 test images, 5×5 shifts."""

import time
from dataclasses import replace

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import outlierviz as ov
from outlierviz.gui.app import opening
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Pairs, Row
from tests.benchmarks.frames import drag, eye_path, slider_path, spiral
from tests.benchmarks.inputs import faces
from tests.gui.driver import Driver

STEPS = 200


def slider(name, low, high):
    def path(ui):
        control = ui.control(name)
        return slider_path(
            ui, (getattr(control, "editor", None) or control.editors[0]).slider, low, high, STEPS
        )

    return path


def band(ui):
    plot = ui.compare.rows[0].panel_grid.views[0][2]
    edge = -plot.panel.theta * 2**0.5
    return plot.plot.viewport(), [plot.position_of(0, edge - np.sin(n / 8) * 0.7) for n in range(STEPS)]


def gallery_eye(ui):
    return eye_path(ui.click(ui.compare.side.whose.buttons["A"]), STEPS)


def scarf(ui):
    return slider("degrade", 10, 30)(ui.choose(ui.control("degrade").kind, "scarf"))


def on_face(tool):
    def path(ui):
        if tool == "move":
            ui.compare.painter.add("sunglasses")
        face = ui.click(ui.compare.tools.tools.buttons[tool]).compare.rows[0].panel_grid.views[0][1]
        return face, [face.position_of(spot) for spot in ((0.5, 0.38), *spiral((0.5, 0.5), 0.35, STEPS))]

    return path


def in_plot(ui):
    plot = ui.compare.rows[0].panel_grid.views[0][2]
    return plot.plot.viewport(), [plot.position_of(*point) for point in ((0, 0), *spiral((0, 0), 2, STEPS))]


def elastic(name, low, high):
    def path(ui):
        ui.session.change({"method": "elastic"})
        return slider(name, low, high)(ui.settle())

    return path


def in_steps(path):
    return lambda ui: path(ui.click(ui.compare.views.buttons["steps"]))


GESTURES = {
    "θ": (slider("threshold", 20, 80), "≤ 33"),
    "the band's edge": (band, ""),
    "the window": (slider("window", 2, 18), "≤ 120"),
    "r×c, from 1×1 to 15×15": (slider("shifts", 0, 7), ""),
    "a test eye": (lambda ui: eye_path(ui, STEPS), "≤ 120"),
    "a gallery eye": (gallery_eye, "≤ 120"),
    "the scarf's size": (scarf, ""),
    "the brush": (on_face("brush"), ""),
    "a cover": (on_face("move"), ""),
    "a lasso on a face": (on_face("select"), ""),
    "a lasso in a plot": (in_plot, ""),
    "θ in Steps": (in_steps(slider("threshold", 20, 80)), ""),
    "the window in Steps": (in_steps(slider("window", 2, 18)), ""),
    "a test eye in Steps": (in_steps(lambda ui: eye_path(ui, STEPS)), ""),
    "elastic's share kept": (elastic("keep", 10, 60), ""),
    "elastic's radius": (elastic("radius", 0, 8), ""),
}


def timed(ui, path, **options):
    """One gesture, from the workspace as it was opened."""
    opened, brush = ui.workspace, ui.store.state.brush
    times = drag(ui, *path(ui), **options)
    ui.store.open(opened, brush=brush)
    ui.settle()
    return times


def scatter_ratio(points):
    """Matplotlib's fastest way, a line of pixel markers, against our repaint at the same size."""
    x, noise = np.random.default_rng(0).standard_normal((2, 40, points // 120, 120)) * 0.8
    panel_grid = PanelGrid()
    panel_grid.resize(300, 280)
    panel_grid.show()
    figure = Figure(figsize=(3, 2.8), dpi=100)
    canvas, axes = (
        FigureCanvasAgg(figure),
        figure.add_subplot(xlim=(-4, 4), ylim=(-4, 4), xlabel="x", ylabel="y"),
    )
    kept, red = (axes.plot([], [], ",", color=colour)[0] for colour in "br")
    ours, theirs = [], []
    for one, other in zip(x, 0.6 * x + noise, strict=True):
        outliers, start = abs(one - other) > 1.1, time.perf_counter()
        panel_grid.show_rows([Row("", (Pairs("Pixel pairs", one, other, outliers, (-4, 4), 0.8),))])
        panel_grid.repaint()
        middle = time.perf_counter()
        kept.set_data(one[~outliers], other[~outliers])
        red.set_data(one[outliers], other[outliers])
        canvas.draw()
        ours.append(middle - start)
        theirs.append(time.perf_counter() - middle)
    panel_grid.close()
    return np.median(theirs) / np.median(ours)


def measure():
    with faces() as folder:
        ui = Driver(lambda: Workspace.of(ov.load(folder), Settings()))
        for name, (path, target) in GESTURES.items():
            times = timed(ui, path)
            yield f"Dragging {name}: both rows, median", np.median(times), "ms", "≤ 16"
            yield f"Dragging {name}: both rows, 99th percentile", np.percentile(times, 99), "ms", "≤ 50"
            if target:
                yield (
                    f"Dragging {name}: the ranking, median",
                    np.median(timed(ui, path, ranked=True)),
                    "ms",
                    target,
                )
        ui.window.opener.open(lambda: replace(opening.demo(), probe="s1/6.png"))
        times = timed(ui.settle(), gallery_eye)
        yield (
            "Dragging a gallery eye on the demo, with PEM refitted: both rows, median",
            np.median(times),
            "ms",
            "≤ 33",
        )
        for points, target in ((19_200, "≥ 5"), (129_600, "≥ 10")):
            yield (
                f"A scatter frame of {points:,} points, against matplotlib",
                scatter_ratio(points),
                "times",
                target,
            )
        ui.close()

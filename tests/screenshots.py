"""Remakes screenshots/ from the demo, by using the real window: `./run screenshots`."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from PySide6.QtCore import QPointF

from outlierviz.figures.panels import coloured
from outlierviz.figures.web_page import case_page
from outlierviz.gui.app import opening
from outlierviz.gui.widgets import theme
from outlierviz.methods.panels import Picture
from tests.gui.driver import Driver, pixels
from tests.gui.student import Student

FOLDER = Path(__file__).parent.parent / "screenshots"


def grab(ui):
    ui.settle().until(lambda: ui.compare.ranking.thumbnails.idle)
    return Image.fromarray(pixels(ui.settle().window)[..., :3].astype(np.uint8))


def save(ui, name):
    grab(ui).save(FOLDER / f"{name}.png", optimize=True)


def afresh(ui, **values):
    ui.window.opener.open(lambda: opening.demo().changed(values))
    return ui.settle().menu("Compare")


def stills(ui):
    save(ui, "compare")
    face = ui.click(ui.compare.views.buttons["steps"]).compare.view_grid.views[4][0]
    save(ui.hover(face, face.position_of((0.4, 0.7))), "steps")
    ui.click(ui.compare.details)
    face = afresh(ui, method="pem").click(ui.compare.views.buttons["pem"]).compare.view_grid.views[3][0]
    save(ui.hover(face, face.position_of((0.4, 0.7))), "pem")
    ui.click(ui.compare.details)
    theme.choose("dark")
    save(afresh(ui, method="elastic"), "elastic")
    theme.choose("light")
    page = afresh(ui, method="outlier").menu("Sweep").window.page()
    save(ui.click(page.side.run_button.go), "sweep")
    page = ui.menu("Eyes").window.page()
    ui.until(lambda: page.sheet.thumbnails.idle)
    save(ui, "eyes")
    Student(ui, 3, 3)
    save(ui, "lesson")


def failures(ui):
    """A batch, its findings, and its first failure."""
    page = afresh(ui, protocol="first:1", degrade="none").menu("Batch").window.page()
    save(ui.click(page.side.run_button.go), "batch")
    save(ui.click(page.views.buttons["findings"]), "findings")
    ui.menu("Next Failure").until(lambda: ui.compare.remedies.finder.found is not None)
    save(ui, "failure")


def turned_heads(ui):
    """One pair of the colour demo's photos as each alignment sees it."""
    ui.menu("Open Colour Demo (Turned Heads)").settle()
    figure = Figure(figsize=(9, 2.3), dpi=120, layout="constrained")
    entries = ui.comparison.rows[0].entry, ui.workspace.test
    pictures = [np.asarray(Image.open(entry.path))[90:470, 128:413] for entry in entries]
    for warp in ("eyes", "mesh"):
        case = ui.workspace.changed({"warp": warp}).case()
        for each in (*case.faces(entries[:1]).faces, case.sample()):
            unseen = None if each.seen is None else ~each.seen
            pictures.append(coloured(Picture("", each.crop, unseen=unseen)))
    titles = [f"{who}{how}" for how in ("", ", by two eyes", ", by the mesh") for who in ("Gallery", "Test")]
    for axes, picture, title in zip(figure.subplots(1, 6), pictures, titles, strict=True):
        axes.imshow(picture)
        axes.set_title(title, size=9)
        axes.set_axis_off()
    figure.savefig(FOLDER / "turned-crops.png")


def web_page(ui):
    case_page(ui.workspace).save(FOLDER / "page.html")


def animation(ui):
    """θ is dragged, a cover is painted, and an eye is moved."""
    frames = []

    def film(widget, points, pause=5):
        for number, point in enumerate(points):
            ui.mouse("drag" if number else "press", widget, point)
            template, tip = grab(ui), widget.mapTo(ui.window, QPointF(point))
            arrow = ((0, 0), (0, 19), (5, 15), (8, 22), (11, 21), (8, 14), (14, 14))
            ImageDraw.Draw(template).polygon([(tip.x() + x, tip.y() + y) for x, y in arrow], "black", "white")
            frames.append(template)
        ui.mouse("release", widget, points[-1])
        frames.extend(frames[-1:] * pause)

    slider = ui.control("threshold").editor.slider
    film(slider, [ui.handle(slider, value) for value in (40, 34, 28, 22, 28, 36, 46, 58, 70, 58, 48, 40)])
    face = (
        ui.click(ui.compare.paint)
        .choose(ui.compare.tools.fill, "texture")
        .compare.rows[0]
        .panel_grid.views[0][1]
    )
    film(face, [face.position_of((x, 0.16 + 0.05 * np.sin(9 * x))) for x in np.linspace(0.1, 0.9, 9)])
    photo, (x, y) = (
        ui.click(ui.compare.tools.tools.buttons["select"]).compare.side.photo,
        ui.workspace.test.eyes[1],
    )
    film(photo, [photo.position_of((x, y + drop)) for drop in (0, 2, 4, 6, 8, 8, 6, 4, 2, 0)])
    frames[0].save(
        FOLDER / "tour.webp",
        save_all=True,
        append_images=frames[1:],
        duration=160,
        loop=0,
        quality=70,
        method=4,
    )


def main():
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    FOLDER.mkdir(exist_ok=True)
    for make in (animation, stills, failures, turned_heads, web_page):
        with tempfile.TemporaryDirectory() as home:
            os.environ["OUTLIERVIZ_HOME"] = home
            ui = Driver(opening.demo, details=False)
            theme.choose("light")
            make(ui)
            ui.close()


if __name__ == "__main__":
    main()

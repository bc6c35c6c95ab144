import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

from outlierviz.core.errors import UserError
from outlierviz.core.text import score_text
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.explain.compare import compare, explained, own_view
from outlierviz.figures.comparison import comparison_figure, comparison_rows
from outlierviz.figures.export import save_figure, save_numbers
from outlierviz.figures.layout import panels_figure
from outlierviz.matching.case import Case
from outlierviz.matching.protocols import split
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Curves, Grid, Row, Series
from outlierviz.methods.registry import method


def compared(name="outlier"):
    demo = load(Source())
    parts = split(replace(demo, entries=demo.entries[:30]), "first:3", 0)
    settings = Settings(method(name), degrade="scarf:1")
    columns = Workspace.of(demo, settings).columns
    return explained(compare(Case(parts.gallery, parts.probes[0], demo.template, settings, columns)))


@pytest.mark.parametrize("name", ["outlier", "pem", "elastic", "pca"])
def test_a_comparison_says_who_scored_what(name):
    comparison = compared(name)
    words = " ".join(text.get_text() for text in comparison_figure(comparison).texts)
    assert comparison.verdict in words and f"method {name}" in words and "degrade scarf:1" in words
    for row in comparison.rows:
        assert f"{row.role}  ·  rank {row.rank}  ·  score {score_text(row.candidate.score)}" in words
    assert ("“Outlier method” do not rank" in words) == (name == "pem")
    assert ("Red pixels" in words) == (name != "pca")
    assert comparison.evidence.sentence in words and ("Evidence, estimated" in words) == (name == "pca")
    assert ("B: right eye" in words) == (name == "outlier")


def test_a_provisional_comparison_is_refused():
    with pytest.raises(UserError, match="still being computed"):
        comparison_figure(replace(compared(), provisional=True))


@pytest.mark.parametrize(("name", "title"), [("outlier", "Scores over θ"), ("pem", "Errors at this pixel")])
def test_the_views_inside_a_method_are_drawn(name, title, tmp_path):
    save_figure(panels_figure(own_view(compared(), method(name))), tmp_path / "view.svg")
    assert f">{title}</text>" in (tmp_path / "view.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "start"), [("é 王.pdf", b"%PDF"), ("a.SVG", b"<?xml"), ("a.png", b"\x89PNG")]
)
def test_the_suffix_decides_the_format(name, start, tmp_path):
    save_figure(panels_figure([], "Title"), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["a.jpg", "a", "missing/a.pdf"])
def test_a_bad_name_is_the_users_mistake(name, tmp_path):
    for save, what in ((save_figure, panels_figure([])), (save_numbers, [])):
        with pytest.raises(UserError):
            save(what, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.pdf").write_bytes(b"old")
    monkeypatch.setattr(figure := panels_figure([]), "savefig", full)
    with pytest.raises(UserError, match="No space"):
        save_figure(figure, path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_source_image_is_never_written(tmp_path, demo_folder):
    shutil.copytree(demo_folder / "s1", tmp_path / "s1")
    dataset = load(Source(tmp_path, align="none"))
    with pytest.raises(UserError, match="is an input"):
        save_figure(panels_figure([]), tmp_path / "s1" / ".." / "s1" / "2.png", sources=dataset)
    assert (tmp_path / "s1/2.png").read_bytes() == (demo_folder / "s1/2.png").read_bytes()


def test_the_exported_numbers_give_the_score_again(tmp_path):
    comparison = compared()
    score, rows = comparison.rows[0].candidate.score, comparison_rows(comparison)
    save_numbers(rows, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz", allow_pickle=False) as arrays:
        assert arrays["2/3/title"] == "Pixel pairs"
        assert arrays["2/3/delta"][~arrays["2/3/outlier"]].mean() == pytest.approx(score, rel=1e-5)
    save_numbers([Row("", rows[1].panels[2:3])], tmp_path / "a.csv")
    table = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    delta, outlier, theta = (
        np.array([float(line["value"]) for line in table if line["quantity"] == name])
        for name in ("delta", "outlier", "theta")
    )
    assert delta[outlier == 0].mean() == pytest.approx(score, rel=1e-5)
    assert delta[outlier == 0].max() <= theta[0] < delta[outlier == 1].min()


def test_charts_as_csv(tmp_path):
    curves = Curves("C", "x", "y", (Series("=1+1", np.array([0.0, 2, 4]), np.array([-1.5, 3]), "histogram"),))
    grid = Grid("G", np.array([[0.25, np.nan]]), (0, 1), "x", "y", ("-1", "+1"), ("@a",), "score")
    save_numbers([Row("R", (curves, grid))], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()[1:] == [
        "R,C,'=1+1,1.0,,-1.5",
        "R,C,'=1+1,3.0,,3.0",
        "R,G,score,-1,'@a,0.25",
        "R,G,score,1,'@a,",
    ]

"""Every front end gives the same account of a result."""

import csv
import json
import re
from html import unescape
from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.methods.panels import Grid
from outlierviz.reports import batch
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.charts import with_legend_names
from outlierviz.reports.sweep import sweep_chart
from tests.small import write_faces

QUICK = {"size": "32x24"}
CONDITIONS = r"(?P<person>s\d)/(?P<condition>\d)"


@pytest.fixture
def folder(tmp_path):
    return write_faces(tmp_path / "faces")


def titled(tables, start):
    [table] = [table for table in tables if table.title.startswith(start)]
    return table


def test_runs_on_other_data_are_neither_repeats_nor_paired(tmp_path):
    runs = [ov.evaluate(ov.load(write_faces(tmp_path / name)), "pca", **QUICK) for name in "AB"]
    ov.save(runs, tmp_path / "out")
    for result in (runs, ov.load_results(tmp_path / "out")):
        tables = ov.tables(result)
        assert [row[0] for row in tables[0].cells] == ["pca, on A", "pca, on B"]
        assert not any("repeats" in table.title or "Differences" in table.title for table in tables)


def test_repeats_stay_together_when_saved_and_opened(folder, tmp_path):
    runs = ov.evaluate(ov.load(folder), ["pca", "lbph"], protocol="random:2", repeats=2, **QUICK)
    ov.save(runs, tmp_path / "out")
    assert [row[0] for row in ov.tables(runs)[0].cells] == ["pca", "lbph"]
    assert ov.tables(ov.load_results(tmp_path / "out"))._repr_html_() == ov.tables(runs)._repr_html_()

    page = unescape((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    markdown = (tmp_path / "out/tables.md").read_text(encoding="utf-8")
    titles = re.findall("<caption>(.*)</caption>", page)
    assert titles == re.findall(r"\*\*(.*)\*\*", markdown)
    assert "Differences, tested by person, at the first seed" in titles


def test_a_name_for_a_run_leaves_a_person_of_that_name_alone(folder):
    (folder / "s1").rename(folder / "pca")
    table = folder / "eyes.csv"
    table.write_text(table.read_text(encoding="utf-8").replace("s1/", "pca/"), encoding="utf-8")
    run = ov.evaluate(ov.load(folder), "pca", degrade="noise:1", **QUICK)
    confused = titled(ov.tables(run, names=["Eigenfaces"]), "Most confused")
    assert {row[0] for row in confused.cells} == {"Eigenfaces"}
    people = [row[1:] for row in confused.cells]
    assert people == [row[1:] for row in titled(ov.tables(run), "Most confused").cells]
    assert any("pca" in row for row in people)

    in_the_dialog = with_legend_names(BatchReport.of([run]).panels, {"pca": "Eigenfaces"})
    for rows in (BatchReport.of([run], ["Eigenfaces"]).panels, in_the_dialog):
        assert rows[0].panels[0].series[0].label == "Eigenfaces"
        [grid] = [panel for row in rows for panel in row.panels if isinstance(panel, Grid)]
        assert "pca" in grid.rows + grid.columns and "Eigenfaces" not in grid.rows + grid.columns


def test_a_new_figure_reaches_every_table_of_accuracies_everywhere(folder, tmp_path, monkeypatch, capsys):
    released = batch.figures
    monkeypatch.setattr(batch, "figures", lambda tallies: released(tallies) | {"Answer": 42})
    out = tmp_path / "out"
    options = ["--method", "pca", "--size", "32x24", "--person-pattern", CONDITIONS, "--out", str(out)]
    main(["batch", str(folder), *options])
    assert capsys.readouterr().out.count("Answer") == 2  # The whole, and by condition.
    for name in ("report.html", "tables.csv", "tables.md", "tables.tex"):
        assert len(re.findall(r"\bAnswer\b", (out / name).read_text(encoding="utf-8"))) == 3  # And by run.


def test_cells_are_numbers_and_agree_with_the_json(folder, tmp_path):
    runs = ov.evaluate(ov.load(folder, person_pattern=CONDITIONS), ["outlier", "pca"], **QUICK)
    tables = ov.tables(runs)
    for table in tables:
        assert all(isinstance(cell, int | float) for row in table.cells for cell in row[table.left :])
    ov.save(runs, tmp_path / "out")
    record = json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))
    ov.save_tables(titled(tables, "Rank-1 accuracy (%) by condition"), tmp_path / "conditions.csv")
    rows = list(csv.DictReader((tmp_path / "conditions.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["Condition"] for row in rows] == ["2", "3", "4"]
    for row in rows:
        tally = record["methods"][1]["conditions"][row["Condition"]]
        assert float(row["pca"]) == pytest.approx(100 * tally["accuracy"], abs=0.05)
        assert int(row["Test images"]) == tally["probes"]


def test_a_batch_of_members_does_not_wait_to_learn_who_is_named(folder, monkeypatch):
    run = ov.evaluate(ov.load(folder), "pca", **QUICK)
    for name in ("named", "stranger_chances", "open_set"):
        monkeypatch.setattr(ov.Run, name, property(lambda run, name=name: pytest.fail(f"{name} was read")))
    report = BatchReport.of([run])
    assert report.lines and report.tables and report.panels and report.record["left_out"] == []


def test_a_notebook_shows_tables_and_names_stay_text(folder):
    tables = ov.tables(ov.evaluate(ov.load(folder), "pca", **QUICK), names=["<b>"])
    assert tables._repr_html_().count("<table>") == len(tables) > 1
    assert ">&lt;b&gt;</td>" in tables[0]._repr_html_() and "<b>" not in tables._repr_html_()


def test_a_batchs_figure_has_no_empty_boxes(folder, tmp_path):
    main(["batch", str(folder), "--method", "elastic", "--figure", str(tmp_path / "figure.svg")])
    drawn = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert "Cumulative match" in drawn and "Scores" in drawn
    assert "outliers" not in drawn.lower() and "condition" not in drawn


@pytest.mark.parametrize("size", ["column", "double", "slide"])
def test_a_diagnosis_has_no_overprinted_labels(folder, size):
    run = ov.evaluate(ov.load(folder), degrade="black:0.6", shifts=0, size="48x36")
    figure = ov.figure(ov.diagnose(run, most=4), size=size)
    FigureCanvasAgg(figure).draw()
    labels = [text for axes in figure.axes for text in (*axes.get_xticklabels(), *axes.get_yticklabels())]
    drawn = [text for text in (*figure.texts, *labels) if re.search("[a-z]", text.get_text())]
    assert any("←" in text.get_text() for text in drawn)
    for one, other in combinations(drawn, 2):
        assert not one.get_window_extent().padded(-1).overlaps(other.get_window_extent().padded(-1))


def test_the_kinds_of_result_and_the_version_are_exported(folder):
    data = ov.load(folder)
    assert isinstance(data, ov.Dataset) and isinstance(ov.match(data, "s1/2.png", "pca"), ov.Comparison)
    assert isinstance(ov.evaluate(data, "pca", **QUICK), ov.Run)
    assert isinstance(ov.sweep(data, {"threshold": [1, 2]}, **QUICK), ov.Sweep)
    assert re.match(r"\d+\.\d+", ov.__version__) and {"Run", "load"} <= set(ov.__all__)


def test_methods_that_are_aligned_differently_each_say_how(folder):
    class Pixels(ov.EmbeddingMethod):
        name = "pixels"

        def embed(self, crop):
            return crop[::8, ::8].ravel()

    data, methods = ov.load(folder), [Pixels, "pca"]
    table = ov.tables(ov.evaluate(data, methods))[0]
    assert [row[-1] for row in table.cells] == ["aligned by five landmarks", "aligned by two eyes"]
    caption = sweep_chart(*ov.sweep(data, {"amount": [0, 1]}, methods, degrade="scarf")).caption
    assert re.fullmatch(r"pixels: .* five landmarks; .*\. pca: .* two eyes; .*", caption)

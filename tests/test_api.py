"""The Python interface, and the examples in the manual."""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from tests.small import write_faces

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(?!\n)(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M
    )


@pytest.mark.parametrize(
    ("page", "python_page"), [("README.md", "README.md"), ("docs/reference.md", "docs/python.md")]
)
def test_the_examples_run(page, python_page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in blocks(python_page, "python"):
        exec(code, {})
    assert re.search(r"^0\.[789]", capsys.readouterr().out, re.M)
    lines = re.findall(r"^outlierviz (match .*)$", (ROOT / page).read_text(encoding="utf-8"), re.M)
    for line in lines:
        main([str(ROOT / word) if word.startswith("resources/") else word for word in shlex.split(line)])
    assert len(re.findall("Recognised as s7|s10 would win with", capsys.readouterr().out)) == len(lines) > 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings}


def test_every_link_in_the_manual_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("resources/*/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_data_that_were_loaded_earlier_give_the_result_of_a_fresh_start(tmp_path):
    data = ov.load(folder := write_faces(tmp_path / "faces"))
    table = folder / "eyes.csv"
    table.write_text(re.sub(r"s1/2.png,.*", "s1/2.png,20,40,60,60,placed", table.read_text()))
    shutil.copy(folder / "s2/2.png", folder / "s2/9.png")
    assert np.array_equal(ov.evaluate(data, shifts=0).scores, ov.evaluate(ov.load(folder), shifts=0).scores)
    assert ov.match(data, "s1/2.png").ranking == ov.match(data, folder / "s1/2.png").ranking


def test_a_users_method_may_hold_an_array_and_give_a_list_but_not_too_few_scores(tmp_path):
    @dataclass(frozen=True)
    class Fixed(ov.Method, ov.Model):
        name = "fixed"
        given: np.ndarray

        def fit(self, gallery):
            return self

        def scores(self, sample):
            return list(self.given)

    data, eyes = ov.load(write_faces(tmp_path / "faces")), np.array([[60, 50], [30, 50]])
    assert ov.match(data, "s1/2.png", Fixed(np.arange(6)[::-1]), eyes=eyes).ranking[0].person == "s6"
    with pytest.raises(ov.UserError, match="one score for each of 6"):
        ov.match(data, "s1/2.png", Fixed(np.arange(5)))


def test_runs_and_sweeps_have_figures(tmp_path):
    data = ov.load(write_faces(tmp_path / "faces"))
    for result, label in (
        (ov.evaluate(data), "ROC"),
        (ov.sweep(data, {"threshold": [1, 2]}), "Accuracy (%)"),
    ):
        ov.figure(result).savefig(tmp_path / "figure.svg")
        assert label in (tmp_path / "figure.svg").read_text(encoding="utf-8")

"""Tables as CSV, Markdown and LaTeX."""

import csv
import io
import math

import pytest

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Estimate, Formatted, Mean, TextTable
from outlierviz.reports.formats import as_csv, as_latex, as_markdown, save_tables

FIGURES = TextTable(
    "Accuracy (%)",
    ("Method", "Ours", "Paper", "Tests"),
    (("PEM", Estimate.of(98.0, 93.0, 99.4), 94.29, 2500), ("SRC", math.nan, 90, None)),
)


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_a_column_has_even_decimals_and_estimates_have_intervals():
    assert as_markdown([FIGURES]).splitlines() == [
        "**Accuracy (%), with 95% intervals**",
        "",
        "| Method |             Ours | Paper | Tests |",
        "| :----- | ---------------: | ----: | ----: |",
        "| PEM    | 98.0 (93.0–99.4) | 94.29 | 2,500 |",
        "| SRC    |                – | 90.00 |     – |",
    ]
    lines = [" ".join(line.split()) for line in as_latex([FIGURES]).splitlines()]
    assert lines[4:11] == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"Method & Ours & Paper & Tests \\",
        r"\midrule",
        r"PEM & 98.0 (93.0--99.4) & 94.29 & 2,500 \\",
        r"SRC & -- & 90.00 & -- \\",
        r"\bottomrule",
    ]
    assert read(as_csv([FIGURES])) == [
        ["Method", "Ours", "Paper", "Tests", "Ours, 95% low", "Ours, 95% high"],
        ["PEM", "98.0", "94.29", "2500", "93.0", "99.4"],
        ["SRC", "", "90.00", "", "", ""],
    ]


def test_a_csv_holds_the_numbers_behind_what_is_printed():
    table = TextTable("", ("Accuracy", "p"), ((Mean.of(90.0, 1.5), Formatted.of(2e-9, "< 0.001")),), 0)
    assert table.printed_rows == [("90.0 ± 1.5", "< 0.001")]
    assert read(as_csv([table])) == [["Accuracy", "Accuracy, SD", "p"], ["90.0", "1.5", "2e-09"]]


@pytest.mark.parametrize(
    ("name", "latex", "markdown"),
    [
        ("a_b & 50% #1 $", r"a\_b \& 50\% \#1 \$", r"a\_b \& 50% \#1 \$"),
        (r"\input{x}", r"\textbackslash{}input\{x\}", r"\\input{x}"),
        ("[x](y)*", "{[}x{]}(y){*}", r"\[x\](y)\*"),
        ("<b>|\n\nz", r"\textless{}b\textgreater{}\textbar{} z", r"\<b\>\| z"),
        ("=1--θ", r"=1-{}-$\theta$", "=1--θ"),
    ],
)
def test_users_text_stays_text(name, latex, markdown):
    table = TextTable(name, (name, "n"), ((name, -1.5),))
    assert as_latex([table]).count(latex) == as_markdown([table]).count(markdown) == 3
    assert read(as_csv([table]))[1] == ["'" * name.startswith("=") + name, "-1.5"]


def test_the_suffix_chooses_the_format_and_inputs_are_kept(tmp_path):
    save_tables(FIGURES, path := tmp_path / "table.TEX")
    assert path.read_text(encoding="utf-8") == as_latex([FIGURES])
    with pytest.raises(UserError, match="is an input"):
        save_tables(FIGURES, path, inputs=[path])
    with pytest.raises(UserError, match=r"\.csv, \.md or \.tex"):
        save_tables(FIGURES, tmp_path / "table.xlsx")

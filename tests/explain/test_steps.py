import math
import re
from dataclasses import replace

import pytest

from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.explain.compare import compare
from outlierviz.explain.steps import steps
from outlierviz.figures.export import save_figure
from outlierviz.figures.layout import panels_figure
from outlierviz.figures.sizes import FigureFormat
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Equation
from outlierviz.methods.registry import method


def compared(name, **values):
    demo = load(Source())
    settings = Settings(method(name), degrade="scarf:1", protocol="first:3")
    return compare(Workspace.of(replace(demo, entries=demo.entries[:30]), settings).changed(values).case())


def numbers(stage):
    text = " ".join(stage.panels[-1].lines).replace("√2", "").replace(",", "").replace("−", "-")
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", text)]


@pytest.mark.parametrize("spot", [(0.0, 0.0), (0.3, 0.3), (0.4, 0.8), (0.999, 0.999)])
def test_the_outlier_methods_numbers_follow_from_each_other(spot):
    comparison = compared("outlier")
    _, crop, normalise, difference, keep, mean, ranking = steps(comparison, spot)
    x, m, s, t, other_x, other_m, other_s, g = numbers(normalise)
    assert [x, other_x] == numbers(crop)
    assert (x - m) / s == pytest.approx(t, abs=0.002 * (1 + abs(t)) / s + 0.005)
    assert (other_x - other_m) / other_s == pytest.approx(g, abs=0.002 * (1 + abs(g)) / other_s + 0.005)
    assert numbers(difference) == pytest.approx([t, g, abs(t - g) / math.sqrt(2)], abs=0.013)
    _, times, sigma, theta, delta = numbers(keep)
    assert times * sigma == pytest.approx(theta, abs=0.002) and delta == numbers(difference)[-1]
    assert keep.panels[-1].lines[-1].endswith("ignored" if delta > theta else "kept")
    total, count, score = numbers(mean)
    assert total / count == pytest.approx(score, abs=1e-4) == comparison.rows[0].score
    assert numbers(ranking) == pytest.approx([each.score for each in comparison.ranking[:2]], abs=1e-4)
    assert (normalise.parameters[0], keep.parameters) == ("window", ("threshold",))


def test_pems_numbers_are_those_that_were_scored():
    comparison = compared("pem")
    *_, judging, adding, _ = steps(comparison, (0.0, 0.0), row=1)
    assert numbers(judging)[-1] == pytest.approx(adding.panels[0].values[0, 0], abs=0.006)
    squares, score = numbers(adding)
    assert math.sqrt(squares) == pytest.approx(score, abs=0.01) == comparison.rows[1].score


def test_any_method_has_the_common_stages():
    titles = [stage.title for stage in steps(compared("pca"))]
    assert titles == ["1  Photo", "2  Crop", "3  Compare", "4  Ranking"]


def test_a_fraction_is_centred_on_its_bar_and_equals_signs_line_up():
    runs, width, _ = Equation("", ("mean = {a}/{100}", "= 2")).typeset(len)
    _, above, below, bar, result = runs
    assert above.italic and not below.italic and above.y < bar.y < below.y
    assert above.x + 0.5 == pytest.approx(bar.x + bar.width / 2) and width == bar.x + bar.width
    assert result.x == len("mean ")


@pytest.mark.parametrize("size", ["column", "slide"])
def test_the_steps_export_as_one_figure_with_real_text(size, tmp_path):
    stages = steps(compared("outlier", threshold=math.inf, pixels="raw"))
    save_figure(panels_figure(stages, form=FigureFormat(size)), tmp_path / "steps.svg")
    drawn = (tmp_path / "steps.svg").read_text(encoding="utf-8")
    assert all(stage.title.split()[-1] in drawn for stage in stages) and "√2" in drawn

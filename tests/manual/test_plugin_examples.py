"""The plug-ins in the manual work as it says."""

import json
import re
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from tests.small import write_faces

PAGE = (Path(__file__).parents[2] / "docs/plug-ins.md").read_text(encoding="utf-8")
EMBEDDING, EDGES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_method_recognises_faces_and_draws_the_score_that_it_gave(plugin, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(plugin.parent)
    Path("edges.py").write_text(EDGES, encoding="utf-8")
    faces = write_faces(tmp_path / "faces")
    main([*shlex.split(re.findall(r"^outlierviz (batch .*)", PAGE, re.M)[0]), str(faces), "--out", "out"])
    edges = ov.load_results("out")[0]
    assert (edges.parameters["blur"], edges.parameters["degrade"]) == (2, "grain:0.2")
    assert ov.evaluate(ov.load(), "edges").accuracy > 0.85
    row = ov.match(ov.load(faces), "s2/2.png", "edges").rows[0]
    assert [each.title for each in row.explanation.panels] == ["Gallery", "Test", "Agreement"]
    assert row.explanation.score == pytest.approx(row.score)


class Tensor(np.ndarray):
    """As much of a tensor as the example uses."""

    permute = np.ndarray.transpose

    def numpy(self):
        return np.asarray(self)


def test_an_embedding_function_is_a_method_in_ten_lines(plugin, tmp_path, monkeypatch, capsys):
    passes = []

    def network(batch):
        passes.append((batch.shape, batch.dtype))
        return batch[..., ::4, ::4].reshape(1, -1) - float(batch.mean())

    jit = SimpleNamespace(load=lambda path: SimpleNamespace(eval=lambda: network))
    torch = SimpleNamespace(jit=jit, no_grad=nullcontext, from_numpy=lambda array: array.view(Tensor))
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert len(list(filter(None, EMBEDDING.splitlines()))) <= 10
    plugin.write_text(EMBEDDING)
    faces = write_faces(tmp_path / "faces", people=4, images=3)
    main(["batch", str(faces), "--plugin", str(plugin), "--method", "mine", "--json"])
    assert json.loads(capsys.readouterr().out)["accuracy"] >= 0.75
    assert passes == [((1, 3, 112, 112), np.float32)] * 12


def test_an_embedding_with_nan_is_refused(tmp_path):
    class Broken(ov.EmbeddingMethod):
        name = "broken"
        input = ov.Input()

        def embed(self, crop):
            return crop * np.nan

    with pytest.raises(ov.UserError, match=r"broken failed .*NaN"):
        ov.evaluate(ov.load(write_faces(tmp_path / "faces", people=2, images=2)), Broken)

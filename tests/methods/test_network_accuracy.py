"""A real face network, given nothing but its file."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper

import outlierviz as ov
from outlierviz.imaging.degrade.kinds import COVERS
from outlierviz.methods.network.conventions import DLIB
from tests.methods.tiny_network import Graph


def test_the_convention_is_found_also_behind_another_one(dlib_network, tmp_path):
    usual = replace(DLIB, output_name="embedding")
    assert ov.method("network", model=dlib_network).convention == usual
    model, front = onnx.load(dlib_network), Graph(["N", 150, 150, 3])
    swapped = front("Gather", "x", np.array([2, 1, 0]), axis=3)
    last = front("Transpose", front("Mul", front("Add", swapped, 1), 127.5), perm=[0, 3, 1, 2])
    front.nodes.append(helper.make_node("Identity", [last], [model.graph.input[0].name]))
    before = helper.make_graph(front.nodes, "front", front.inputs, [], front.constants)
    before = onnx.compose.add_prefix_graph(before, "front_")
    before.node[-1].output[0] = model.graph.input[0].name
    graph = helper.make_graph(
        [*before.node, *model.graph.node],
        "both",
        before.input,
        model.graph.output,
        [*before.initializer, *model.graph.initializer],
    )
    model.graph.CopyFrom(graph)
    onnx.save(model, tmp_path / "other.onnx")
    assert ov.method("network", model=tmp_path / "other.onnx").convention == replace(
        usual, levels="-1..1", channels="bgr"
    )


@pytest.mark.parametrize("cover", COVERS)
def test_under_a_cover_the_blend_is_as_good_as_its_better_method(dlib_network, cover):
    data, network = ov.load(), {"model": dlib_network, "channels": "rgb"}
    alone = (
        ov.evaluate(data, "elastic", degrade=cover),
        ov.evaluate(data, "network", degrade=cover, **network),
    )
    assert ov.evaluate(data, "elastic+network", degrade=cover, **network).correct >= max(
        run.correct for run in alone
    )


def test_london_from_one_frontal_image(dlib_network, datasets):
    run = ov.evaluate(
        ov.load(datasets / "london"), "network", model=dlib_network, protocol="condition:neutral_front"
    )
    assert run.accuracy >= 0.99

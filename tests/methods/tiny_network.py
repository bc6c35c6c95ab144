"""Tiny ONNX networks whose embedding is a face's own pixels, and a hub of our own that serves one."""

import hashlib
import itertools
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from outlierviz.methods.network import files
from outlierviz.methods.network.runtime import Embedder

_serial = itertools.count()


class Graph:
    """Each saved graph has a checksum of its own, so that no test finds another's network loaded."""

    def __init__(self, shape, kind=TensorProto.FLOAT):
        self.inputs, self.nodes, self.constants = [helper.make_tensor_value_info("x", kind, shape)], [], []

    def __call__(self, operator, *inputs, **attributes):
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [name := f"n{len(self.nodes)}"], **attributes))
        return name

    def _constant(self, value):
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        self.constants.append(numpy_helper.from_array(array, name := f"c{len(self.constants)}"))
        return name

    def save(self, path, *outputs, **options):
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, f"tiny{next(_serial)}", self.inputs, ends, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        onnx.save(model, str(path), **options)
        return path


def thumbnail(graph, image, cell=4):
    """The mean of each cell of an N×3×H×W image from 0 to 255, less the mean of all.

    Its steps of 8 levels leave nothing of an image in any smaller range.
    """
    steps = graph("Floor", graph("Div", graph("Abs", image), 8))
    cells = graph("Flatten", graph("AveragePool", steps, kernel_shape=[cell] * 2, strides=[cell] * 2))
    return graph("Sub", cells, graph("ReduceMean", cells, axes=[1]))


def tiny_network(folder, name="tiny.onnx", side=32):
    """It takes RGB from 0 to 255."""
    graph = Graph(["N", 3, side, side])
    return graph.save(folder / name, thumbnail(graph, "x", side // 8))


def counted_passes(monkeypatch):
    """A list that grows by one with each pass of any network."""
    passes, run = [], Embedder.__call__
    monkeypatch.setattr(Embedder, "__call__", lambda *arguments: (passes.append(1), run(*arguments))[1])
    return passes


@contextmanager
def hub(monkeypatch, content, *, served=None, status=200):
    """Let `content` be SFace, on a hub at 127.0.0.1 that sends `served`. Yields the server."""
    from huggingface_hub import constants

    served = served or content

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.command, self.path, self.headers.get("Authorization")))
            self.send_response(status)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(served).hexdigest()}"')
            self.send_header("X-Xet-Hash", "b" * 64)  # As the real hub does, it offers the file through Xet.
            self.send_header("X-Xet-Refresh-Route", f"{address}/xet-token")
            self.send_header("Content-Length", str(len(served)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(served)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, address = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(files, "SHA256", hashlib.sha256(content).hexdigest())
        monkeypatch.setattr(files, "BYTES", len(content))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

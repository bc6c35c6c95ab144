"""Rewrite MediaPipe's sparse face detector for OpenCV, which reads no sparse tensor or DEPTH_TO_SPACE.

Usage: python densify.py face_detection_full_range_sparse.tflite face_detection_full_range.tflite
It needs `pip install ai-edge-litert`, and is run only to renew the bundled file.
"""

import sys
from pathlib import Path

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

source, target = sys.argv[1:]
runner = Interpreter(
    source,
    experimental_preserve_all_tensors=True,
    experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
)
runner.allocate_tensors()
runner.invoke()

model = schema.ModelT.InitFromPackedBuf(Path(source).read_bytes())
graph = model.subgraphs[0]
for operator in list(graph.operators):
    if model.operatorCodes[operator.opcodeIndex].deprecatedBuiltinCode == schema.BuiltinOperator.DENSIFY:
        sparse, dense = graph.tensors[operator.inputs[0]], graph.tensors[operator.outputs[0]]
        model.buffers[sparse.buffer].data = runner.get_tensor(operator.outputs[0]).ravel().view("uint8")
        dense.buffer, sparse.buffer, sparse.sparsity = sparse.buffer, 0, None
        graph.operators.remove(operator)

# Each output ends in DEPTH_TO_SPACE and RESHAPE, which only reorder it. The eye finder does that itself.
makers = {operator.outputs[0]: operator for operator in graph.operators}
outputs = []
for output, name in zip(graph.outputs, (b"regressors", b"classificators"), strict=True):
    for _ in range(2):
        graph.operators.remove(makers[output])
        output = makers[output].inputs[0]
    graph.tensors[output].name = name
    outputs.append(output)
graph.outputs = outputs

builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
Path(target).write_bytes(builder.Output())

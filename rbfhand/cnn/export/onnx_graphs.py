"""The small networks as ONNX graphs in floating point."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from rbfhand.arrays import Array
from rbfhand.cnn.nano.architectures import INPUT_STEP, Architecture
from rbfhand.cnn.nano.int8 import FloatLayer
from rbfhand.cnn.nano.model import Runtime


def onnx_file(architecture: Architecture, layers: list[FloatLayer]) -> bytes:
    """Its input (N, rows, columns, depth) and output (N, rows, columns, channels) are the TFLite file's, as reals."""
    nodes: list[Any] = []
    constants: list[Any] = []
    geometries = architecture.geometries()

    def add(kind: str, *arrays: Array, **attributes: Any) -> None:
        names = [f"{len(nodes)}_{i}" for i in range(len(arrays))]
        constants.extend(map(numpy_helper.from_array, arrays, names, strict=True))
        source = nodes[-1].output[0] if nodes else "input"
        nodes.append(helper.make_node(kind, [source, *names], [str(len(nodes))], **attributes))

    add("Transpose", perm=(0, 3, 1, 2))
    for g, layer in zip(geometries, layers, strict=True):
        padding = "VALID" if g.out_rows == 1 else "SAME_UPPER"
        add("Conv", np.moveaxis(layer.weights, -1, 1), layer.biases, strides=(g.stride,) * 2, auto_pad=padding)
        if layer is not layers[-1]:
            add("Relu")
        if g.pool:
            add("MaxPool", kernel_shape=(2, 2), strides=(2, 2))
    add("Transpose", perm=(0, 2, 3, 1))
    nodes[-1].output[0] = "output"
    shapes = {"input": architecture.shape, "output": (g.out_rows, g.out_columns, g.channels)}
    first, last = (helper.make_tensor_value_info(n, TensorProto.FLOAT, ("N", *shape)) for n, shape in shapes.items())
    graph = helper.make_graph(nodes, "nano", [first], [last], constants)
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )


def session_of(file: bytes) -> onnxruntime.InferenceSession:
    """On one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def onnx_runtime(file: bytes) -> Runtime:
    session = session_of(file)

    def run(inputs: Array) -> Array:
        outputs = session.run(None, {"input": inputs * np.float32(INPUT_STEP)})[0]
        return outputs.reshape(len(inputs), -1, outputs.shape[-1])

    return run

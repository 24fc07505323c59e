"""Int8 networks as TFLite files, with convolutions and max-pooling as their only operators."""

from typing import Any

import flatbuffers
import numpy as np
from tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

from rbfhand.arrays import Array
from rbfhand.cnn.nano.int8 import Int8Network

_CODES = schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.MAX_POOL_2D


def _made(kind: type, **fields: Any) -> Any:
    made = kind()
    vars(made).update(fields)
    return made


def tflite_file(network: Int8Network) -> bytes:
    tensors: list[Any] = []
    buffers, operators = [schema.BufferT()], []

    def tensor(shape: tuple[int, ...], scales: Array | float, zero: int, data: Array | None = None) -> int:
        if data is not None:
            buffers.append(_made(schema.BufferT, data=np.frombuffer(data.tobytes(), np.uint8)))
        scale = np.atleast_1d(np.float32(scales))
        quantisation = _made(schema.QuantizationParametersT, scale=scale, zeroPoint=np.full(len(scale), zero))
        kind = schema.TensorType.INT32 if data is not None and data.itemsize == 4 else schema.TensorType.INT8
        buffer, name = 0 if data is None else len(buffers) - 1, str(len(tensors))
        tensors.append(
            _made(schema.TensorT, name=name, shape=shape, type=kind, buffer=buffer, quantization=quantisation)
        )
        return len(tensors) - 1

    def operator(code: int, inputs: list[int], output: int, options: Any) -> int:
        kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        wiring = {"opcodeIndex": code, "inputs": inputs, "outputs": [output]}
        operators.append(_made(schema.OperatorT, builtinOptionsType=kind, builtinOptions=options, **wiring))
        return output

    last = tensor((1, *network.layers[0].geometry[:3]), network.layers[0].steps[0], -128)
    for layer in network.layers:
        g, (before, after), hidden = layer.geometry, layer.steps, layer is not network.layers[-1]
        weights = tensor(layer.weights.shape, layer.scales, 0, layer.weights)
        biases = tensor(layer.biases.shape, layer.scales * before, 0, layer.biases)
        options = _made(schema.Conv2DOptionsT, strideW=g.stride, strideH=g.stride)
        options.padding = schema.Padding.VALID if g.out_rows == 1 else schema.Padding.SAME
        options.fusedActivationFunction = schema.ActivationFunctionType.RELU if hidden else 0
        output = tensor((1, g.out_rows, g.out_columns, g.channels), after, -128 * hidden)
        last = operator(0, [last, weights, biases], output, options)
        if g.pool:
            options = _made(schema.Pool2DOptionsT, strideW=2, strideH=2, filterWidth=2, filterHeight=2)
            last = operator(
                1, [last], tensor((1, g.out_rows // 2, g.out_columns // 2, g.channels), after, -128), options
            )
    codes = [
        _made(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code, version=version)
        for code, version in zip(
            _CODES[: 1 + any(layer.geometry.pool for layer in network.layers)], (3, 2), strict=False
        )
    ]
    graph = _made(schema.SubGraphT, tensors=tensors, inputs=[0], outputs=[last], operators=operators)
    model = _made(schema.ModelT, version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run_tflite(file: bytes, inputs: Array) -> Array:
    """TFLite Micro's outputs (N, size) for inputs, both as bytes that are 128 above its int8."""
    interpreter, outputs = runtime.Interpreter.from_bytes(file), []
    for one in (inputs ^ 128).view(np.int8):
        interpreter.set_input(one[None], 0)
        interpreter.invoke()
        outputs.append(interpreter.get_output(0).ravel().view(np.uint8) ^ 128)
    return np.array(outputs)

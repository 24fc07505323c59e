"""A numba type of 16 floats that are computed at once, for the loops that LLVM does not vectorise by itself.

LLVM maps it to whatever vector registers the processor has. Arithmetic mixes lanes with plain numbers. Arrays
have to be contiguous and are indexed flat. Their bounds are checked only with NUMBA_BOUNDSCHECK=1, as in the tests.
Only kernels can call these.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from rbfhand.arrays import Array
from rbfhand.kernels.jit import CHECKED, helper

LANES = 16
Lanes = Any
STEPS = np.arange(LANES, dtype=np.float32)  # each lane's index
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
intrinsic: Any = extending.intrinsic  # its first argument is numba's own, which mypy would ask callers for
_FAST = ("contract", "arcp", "nsz")


class VectorType(types.Type):
    def __init__(self, name: str, layout: Any) -> None:
        super().__init__(name)
        self.layout = layout


lanes_type = VectorType("lanes", FLOATS)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.layout)


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == lanes_type:
        return value
    first = builder.insert_element(FLOATS(None), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for `emit(builder, *vectors)`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(signature.args, values, strict=True)))

    return lower


def _call(builder: Any, name: str, returned: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returned, [value.type for value in values])
    suffix = f"v{LANES}f32" if values[-1].type == FLOATS else "f32"
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=("reassoc", "nsz"))


def _define(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: lanes_type if lanes_type in (a, b) else None)
    for pair in ((lanes_type, lanes_type), (lanes_type, types.Number), (types.Number, lanes_type)):
        lower_builtin(function, *pair)(_lowering(emit))


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        _define(
            getattr(operator, _prefix + _name),
            lambda builder, a, b, name="f" + _name[-3:]: getattr(builder, name)(a, b, flags=_FAST),
        )
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _unary(emit: Callable[..., Any], returned: Any = lanes_type) -> Any:
    return intrinsic(lambda _, value: (returned(value), _lowering(emit)))


spread = _unary(lambda builder, a: a)  # one number in every lane
magnitude = _unary(lambda builder, a: _call(builder, "fabs", FLOATS, a))
floor = _unary(lambda builder, a: _call(builder, "floor", FLOATS, a))
total = _unary(
    lambda builder, a: _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), a), types.float32
)
largest = _unary(lambda builder, a: _call(builder, "vector.reduce.fmax", ir.FloatType(), a), types.float32)


@intrinsic
def root(_: Any, value: Any) -> Any:
    """Of lanes, or of one float32."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "sqrt", values[0].type, values[0])

    kind = lanes_type if value == lanes_type else types.float32
    return kind(kind), lower


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, `otherwise` in the rest."""
    emit = _lowering(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
    return lanes_type(a, b, then, otherwise), emit


@intrinsic
def which_less(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit set for each lane where a < b."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(a, b), _lowering(emit)


@intrinsic
def first_lane(_: Any, lanes: Any) -> Any:
    """The lowest bit that is set in what `which_less` returned."""
    return lanes(lanes), lambda context, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(1))


def unzipped(builder: Any, vector: Any) -> list[Any]:
    """The even and the odd entries of one of 2 × LANES."""
    return [builder.shuffle_vector(vector, vector, INTEGERS(list(range(k, 2 * LANES, 2)))) for k in (0, 1)]


def _entry(context: Any, builder: Any, array: Any, index: Any, count: int) -> Any:
    """The address of the first of `count` entries."""
    if CHECKED:
        cgutils.do_boundscheck(context, builder, index, builder.sub(array.nitems, index.type(count - 1)))
    return builder.gep(array.data, [index])


def pointer(context: Any, builder: Any, signature: Any, values: Any, count: int = LANES) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    kind = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(_entry(context, builder, array, index, count), kind.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """LANES entries of an array of float32 or of signed integers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(pointer(context, builder, signature, values), align=1)
        return loaded if array.dtype == types.float32 else builder.sitofp(loaded, FLOATS)

    return lanes_type(array, at), lower


@intrinsic
def load_alternate(_: Any, array: Any, at: Any) -> Any:
    """The even and the odd ones of 2 × LANES entries."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(pointer(context, builder, signature, values, 2 * LANES), align=1)
        return context.make_tuple(builder, signature.return_type, unzipped(builder, loaded))

    return types.UniTuple(lanes_type, 2)(array, at), lower


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(_widen(context, builder, value, values[2]), pointer(context, builder, signature, values), align=1)

    return types.void(array, at, value), lower


@intrinsic
def gather_pairs(_: Any, array: Any, at: Any) -> Any:
    """The float32 entries whose indices are in the lanes, and the entries after them."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        indices, pairs = builder.fptosi(values[1], INTEGERS), ir.VectorType(ir.IntType(64), LANES)(None)
        for lane in map(ir.IntType(32), range(LANES)):
            entry = _entry(
                context, builder, source, builder.sext(builder.extract_element(indices, lane), cgutils.intp_t), 2
            )
            pair = builder.load(builder.bitcast(entry, ir.IntType(64).as_pointer()), align=4)
            pairs = builder.insert_element(pairs, pair, lane)
        both = builder.bitcast(pairs, ir.VectorType(ir.FloatType(), 2 * LANES))
        return context.make_tuple(builder, signature.return_type, unzipped(builder, both))

    return types.UniTuple(lanes_type, 2)(array, at), lower


@helper
def clip(value: Lanes, low: float, high: float) -> Lanes:
    return min(max(value, low), high)


@helper
def argmax(values: Array, count: int) -> int:
    """The index of the largest of the first `count` float32 values."""
    best, most = 0, np.float32(-np.inf)
    for at in range(0, count, LANES):
        if at + LANES > count or which_less(most, load(values, at)):
            for i in range(at, min(at + LANES, count)):
                if values[np.uint64(i)] > most:
                    best, most = i, values[np.uint64(i)]
    return best


@helper
def multiply(left: Array, right: Array, depth: int, out: Array) -> None:
    """out = left[:, :depth] @ right[:depth], for any strides of `left`. `right` has a multiple of LANES columns."""
    columns, last = out.shape[1], len(out) - 1
    for column in range(0, columns, 2 * LANES):
        second = min(LANES, columns - LANES - column)
        for i in range(0, len(out), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = e = f = g = h = spread(0)
            for n in range(depth):
                at = n * right.shape[1] + column
                p, q = load(right, at), load(right, at + second)
                w, x, y, z = left[i, n], left[j, n], left[k, n], left[m, n]
                a, b, c, d = a + w * p, b + w * q, c + x * p, d + x * q
                e, f, g, h = e + y * p, f + y * q, g + z * p, h + z * q
            for row, p, q in ((i, a, b), (j, c, d), (k, e, f), (m, g, h)):
                store(out, row * columns + column, p)
                store(out, row * columns + column + second, q)

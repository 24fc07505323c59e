"""A numba type of 16 whole numbers of 32 bits, each of which may also be taken as a pair of 16 bits.

Processors multiply such pairs twice as fast as floats, and with no conversion first. The rules of `simd` hold.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rbfhand.kernels.simd import FLOATS, INTEGERS, LANES, VectorType, intrinsic, lanes_type, pointer, unzipped

_pairs_type = VectorType("pairs", INTEGERS)
_HALVES, _WIDENED = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))


@intrinsic
def zero_sums(_: Any) -> Any:
    return _pairs_type(), lambda context, builder, signature, values: INTEGERS(None)


@intrinsic
def load_pairs(_: Any, array: Any, at: Any) -> Any:
    """2 × LANES entries of an array of int8 or int16."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(pointer(context, builder, signature, values, 2 * LANES), align=1)
        return builder.bitcast(builder.sext(loaded, _HALVES), INTEGERS)

    return _pairs_type(array, at), lower


@intrinsic
def spread_pair(_: Any, array: Any, at: Any) -> Any:
    """Two entries of an array of int16, in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.bitcast(pointer(context, builder, signature, values, 2), INTEGERS.element.as_pointer())
        first = builder.insert_element(INTEGERS(None), builder.load(place, align=2), INTEGERS.element(0))
        return builder.shuffle_vector(first, first, INTEGERS(None))

    return _pairs_type(array, at), lower


@intrinsic
def add_products(_: Any, sums: Any, a: Any, b: Any) -> Any:
    """In each lane, `sums` plus the dot product of the two pairs."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = builder.mul(*(builder.sext(builder.bitcast(value, _HALVES), _WIDENED) for value in values[1:]))
        return builder.add(values[0], builder.add(*unzipped(builder, wide)))

    return _pairs_type(sums, a, b), lower


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    return lanes_type(sums), lambda context, builder, signature, values: builder.sitofp(values[0], FLOATS)


@intrinsic
def store_whole(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Store floats in an array of integers, rounded towards zero."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = pointer(context, builder, signature, values)
        kind = ir.VectorType(context.get_data_type(array.dtype), LANES)
        builder.store(builder.trunc(builder.fptosi(values[2], INTEGERS), kind), place, align=1)

    return types.void(array, at, lanes), lower


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the 64 bytes at any address, to be read once: they displace little else from the processor's caches."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, whole = builder.inttoptr(values[0], cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, whole, whole, whole])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, whole(0), whole(0), whole(1)])

    return types.void(address), lower


@intrinsic
def array_at(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    """The vector at an address. Someone else has to keep its memory alive."""
    kind = types.Array(dtype.dtype, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, size = context.make_array(kind)(context, builder), cgutils.intp_t(kind.dtype.bitwidth // 8)
        data = builder.inttoptr(values[0], array.data.type)
        context.populate_array(array, data=data, shape=[values[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(types.intp, types.intp, dtype), lower

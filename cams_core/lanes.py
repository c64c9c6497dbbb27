"""A value of `LANES` float32 numbers, which kernels keep in registers and use as one number.

numba vectorises only a loop's innermost level, and keeps what that loop adds to in memory. A kernel
that works on `LANES` genes at once needs its sums in registers, and compiles faster besides. These
are LLVM's own vectors, so they suit any processor.

Arrays must be C-contiguous float32. They are indexed as if flat, and indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from cams_core.arrays import Floats
from cams_core.compiling import primitive

LANES = 16

Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_CACHE_LINE = 64


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)

    @lower_builtin(operation, _LANES, _LANES)
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=("contract",))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def lanes(*shape: int) -> Floats:
    """Zeros of shape (*shape, LANES), in which no row straddles two cache lines."""
    size = int(np.prod(shape)) * LANES
    room = np.zeros(size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(*shape, LANES)


def _is_flat(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == types.float32)


def _address(context: Any, builder: Any, signature: Any, values: Any, item: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, item.as_pointer()), [values[1]], inbounds=True)


@primitive
def zeros(typing: Any) -> Lanes:
    return _LANES(), lambda *_: _VECTOR(None)


@primitive
def load(typing: Any, array: Any, row: Any) -> Lanes:
    """`array[row]`, for rows of `LANES`."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, _VECTOR), align=4)

    return (_LANES(array, types.intp), lowered) if _is_flat(array) else None


@primitive
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """`array[row] = value`."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, _VECTOR), align=4)

    return (types.none(array, types.intp, _LANES), lowered) if _is_flat(array) else None


@primitive
def spread(typing: Any, array: Any, index: Any) -> Lanes:
    """`array.flat[index]` in every lane."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.load(_address(context, builder, signature, values, ir.FloatType()))
        first = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return (_LANES(array, types.intp), lowered) if _is_flat(array) else None


@primitive
def lane(typing: Any, value: Any, index: Any) -> Any:
    """`value[index]`."""
    return types.float32(_LANES, types.intp), lambda _, builder, __, v: builder.extract_element(*v)


@primitive
def magnitude(typing: Any, value: Any) -> Lanes:
    """`abs(value)`."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        fabs = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f32")
        return builder.call(fabs, values)

    return _LANES(_LANES), lowered


@primitive
def above(typing: Any, value: Any, limit: Any) -> Any:
    """An integer with a bit for each lane, which is set where `value > limit`."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.zext(bits, cgutils.intp_t)

    return types.intp(_LANES, _LANES), lowered


@primitive
def choose(typing: Any, value: Any, limit: Any, larger: Any, otherwise: Any) -> Lanes:
    """`np.where(value > limit, larger, otherwise)`."""

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _LANES(*4 * [_LANES]), lowered


@primitive
def lowest(typing: Any, bits: Any) -> Any:
    """The first lane whose bit is set."""
    return types.intp(types.intp), lambda _, builder, __, v: builder.cttz(*v, cgutils.true_bit)

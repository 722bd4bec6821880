"""Two steps of attention on (rows, LANES) float32 arrays, whose rows each fill a register.

Numba does not keep a tile of sums in registers, nor take exponentials a register at a time, so
these are given to it as vector code. That code is right on any processor. Only compiled functions
can call them.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()  # of the processor compiled for
LANES = 16 if "+avx512f" in _FEATURES else 8
TILE = 8
"""Rows whose sums stay in registers together."""
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_FUSED = ("contract",)  # a product and a sum may be one instruction
_LEAST_POWER = -80.0  # smaller weights add nothing, and the smallest floats are slow
_ROUNDER = 1.5 * 2**23  # a sum with this is rounded to a whole number, which its last bits hold


def _multiply_code(_typing: Any, C: Any, A: Any, B: Any, top: Any, inner: Any) -> Any:
    """``C[top : top + TILE] = A[top : top + TILE, :inner] @ B[:inner]``."""

    def generate(context: Any, code: Any, _signature: Any, arguments: Any) -> None:
        c, b = _rows(context, code, C, arguments[0]), _rows(context, code, B, arguments[2])
        a, first = context.make_array(A)(context, code, arguments[1]), arguments[3]
        rows = [code.add(first, first.type(step)) for step in range(TILE)]
        sums = [cgutils.alloca_once_value(code, _FLOATS(0)) for _ in rows]
        with cgutils.for_range(code, arguments[4]) as loop:
            lanes = code.load(b(loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                factor = code.load(cgutils.get_item_pointer(context, code, A, a, [row, loop.index]))
                alone = code.insert_element(_FLOATS(0), factor, ir.IntType(32)(0))
                term = code.fmul(code.shuffle_vector(alone, alone, _INTS(0)), lanes, flags=_FUSED)
                code.store(code.fadd(code.load(total), term, flags=_FUSED), total)
        for row, total in zip(rows, sums, strict=True):
            code.store(code.load(total), c(row), align=4)

    return types.void(C, A, B, types.intp, types.intp), generate


def _softmax_code(_typing: Any, S: Any, count: Any) -> Any:
    """Turn each lane of ``S[:count]`` into weights that go as ``2 ** S`` and sum to 1."""

    def generate(context: Any, code: Any, _signature: Any, arguments: Any) -> None:
        s, rows = _rows(context, code, S, arguments[0]), arguments[1]
        most, total = (cgutils.alloca_once_value(code, _FLOATS(x)) for x in (-math.inf, 0))
        with cgutils.for_range(code, rows) as loop:
            code.store(_at_least(code, code.load(s(loop.index), align=4), code.load(most)), most)
        with cgutils.for_range(code, rows) as loop:
            power = code.fsub(code.load(s(loop.index), align=4), code.load(most))
            weight = _two_to_the(code, _at_least(code, power, _FLOATS(_LEAST_POWER)))
            code.store(weight, s(loop.index), align=4)
            code.store(code.fadd(code.load(total), weight), total)
        scale = code.fdiv(_FLOATS(1), code.load(total))
        with cgutils.for_range(code, rows) as loop:
            code.store(code.fmul(code.load(s(loop.index), align=4), scale), s(loop.index), align=4)

    return types.void(S, types.intp), generate


def _rows(context: Any, code: Any, kind: Any, array: Any) -> Callable[[Any], Any]:
    """Gives the address of a contiguous array's row."""
    start = code.bitcast(context.make_array(kind)(context, code, array).data, _FLOATS.as_pointer())
    return lambda row: code.gep(start, [row])


def _at_least(code: Any, x: Any, least: Any) -> Any:
    """NaN stays NaN, so that an overflow in the model shows in its result."""
    return code.select(code.fcmp_ordered("<", x, least), least, x)


def _two_to_the(code: Any, power: Any) -> Any:
    """The whole part of the power becomes a float's exponent, and the rest goes into a series."""
    rounded = code.fadd(power, _FLOATS(_ROUNDER))
    rest = code.fsub(power, code.fsub(rounded, _FLOATS(_ROUNDER)))
    *lower, series = (_FLOATS(math.log(2) ** n / math.factorial(n)) for n in range(8))
    for coefficient in reversed(lower):
        series = code.fadd(code.fmul(series, rest, flags=_FUSED), coefficient, flags=_FUSED)
    exponent = code.shl(code.add(code.bitcast(rounded, _INTS), _INTS(127)), _INTS(23))
    return code.fmul(series, code.bitcast(exponent, _FLOATS))


multiply_tile: Any = intrinsic(_multiply_code)
softmax: Any = intrinsic(_softmax_code)

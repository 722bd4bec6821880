"""Dot products of rows rounded to 16-bit integers, with a bound on their error.

A processor with AVX-512 VNNI multiplies twice as many of these at once as it does float32, and no
BLAS offers that. Numba does not find the instruction by itself, so the innermost loop is given to
it as vector code. That code is right on any processor, but quicker than BLAS only on those.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from equiplex.numerics import Array

IS_QUICK = "+avx512vnni" in get_host_cpu_features()
_LENGTH = 32_000
"""Each row is scaled to this length, so that no sum of products passes 32 bits."""
_LANES, _TILE = 32, 4
"""Numbers in one register; rows and columns whose sums stay in registers together."""


@dataclass(frozen=True)
class ShortRows:
    """Row i is about ``steps[i] * numbers[i]``. Zeros fill both axes up to whole tiles."""

    numbers: Array
    steps: Array

    @classmethod
    def of(cls, X: Array, squared_norms: Array) -> ShortRows:
        rows, width = len(X) + -len(X) % _TILE, X.shape[1] + -X.shape[1] % _LANES
        short = cls(np.zeros((rows, width), np.int16), np.zeros(rows))
        short.steps[: len(X)] = np.sqrt(squared_norms) / _LENGTH
        _round(X, short.steps, short.numbers)
        return short

    @property
    def error(self) -> float:
        """No product is off by more than this share of its two rows' lengths, multiplied."""
        moved = 0.501 * self.numbers.shape[1] ** 0.5 / _LENGTH  # half a step in each column
        return float(2 * moved + moved**2)

    def products(self, top: int, left: int, size: int) -> Array:
        """One block of ``X @ X.T``, on and above the diagonal. The arguments are multiples of 4."""
        rows, columns = slice(top, top + size), slice(left, left + size)
        A, B = self.numbers[rows], self.numbers[columns]
        block: Array = _products(A, B, self.steps[rows], self.steps[columns], top == left)
        return block


@njit(cache=True, nogil=True)
def _round(X: Array, steps: Array, numbers: Array) -> None:
    for i in range(len(X)):
        if 0 < steps[i] < np.inf:
            scale = 1 / steps[i]
            for k in range(X.shape[1]):
                numbers[i, k] = np.int32(np.rint(X[i, k] * scale))


@njit(cache=True, nogil=True)
def _products(A: Array, B: Array, a_steps: Array, b_steps: Array, on_diagonal: bool) -> Array:
    G = np.empty((len(A), len(B)))
    for top in range(0, len(A), _TILE):
        for left in range(top if on_diagonal else 0, len(B), _TILE):
            sums = _tile(A[top : top + _TILE], B[left : left + _TILE])
            for i in range(_TILE):
                for j in range(_TILE):
                    G[top + i, left + j] = (
                        sums[i * _TILE + j] * a_steps[top + i] * b_steps[left + j]
                    )
    return G


def _tile_code(_typing: Any, A: Any, B: Any) -> Any:
    """``(A @ B.T).ravel()`` in 32 bits, for four contiguous rows of each."""
    int32 = ir.IntType(32)
    shorts, wide = ir.VectorType(ir.IntType(16), _LANES), ir.VectorType(int32, _LANES)
    pairs = ir.VectorType(int32, _LANES // 2)

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        a, b = (context.make_array(A)(context, code, argument) for argument in arguments)
        width = code.extract_value(a.shape, 1)
        sums = [cgutils.alloca_once_value(code, pairs(None)) for _ in range(_TILE**2)]

        def load(matrix: Any, row: int, column: Any) -> Any:
            place = code.gep(matrix.data, [code.add(code.mul(width, width.type(row)), column)])
            return code.sext(code.load(code.bitcast(place, shorts.as_pointer()), align=2), wide)

        with cgutils.for_range_slice(code, width.type(0), width, width.type(_LANES)) as (column, _):
            rows = [[load(matrix, row, column) for row in range(_TILE)] for matrix in (a, b)]
            for total, (x, y) in zip(sums, product(*rows), strict=True):
                terms = code.mul(x, y)
                even, odd = (
                    code.shuffle_vector(terms, terms, pairs([*range(first, _LANES, 2)]))
                    for first in (0, 1)
                )
                # The compiler makes one instruction of this product and these two sums.
                code.store(code.add(code.load(total), code.add(even, odd)), total)
        add_up = cgutils.get_or_insert_function(
            code.module,
            ir.FunctionType(int32, [pairs]),
            f"llvm.vector.reduce.add.v{pairs.count}i32",
        )
        found = [code.call(add_up, [code.load(total)]) for total in sums]
        return context.make_tuple(code, signature.return_type, found)

    return types.UniTuple(types.int32, _TILE**2)(A, B), generate


_tile: Any = intrinsic(_tile_code)

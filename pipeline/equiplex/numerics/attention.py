"""Attention on a CPU, for many short sequences.

Torch's own spends most of its time copying each small matrix for BLAS. Here several queries lie
side by side in a register, so that both products and the softmax run down whole registers.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from equiplex.numerics import Array
from equiplex.numerics.lanes import LANES, TILE, multiply_tile, softmax


@njit(cache=True, nogil=True, inline="always")
def _as_float(bits: Any, shift: int) -> Any:
    return np.uint32(np.uint32(bits) << np.uint32(shift)).view(np.float32)


def attend(qkv: Array, bounds: Array, causal: bool) -> Array:
    """The (tokens, heads, width) float32 results of (tokens, 3, heads, width) ``qkv``.

    ``qkv`` has the bits of float32 or bfloat16 numbers, as unsigned integers.
    Sequence i has the tokens from ``bounds[i]`` to ``bounds[i + 1]``.
    """
    tokens, _, heads, width = qkv.shape
    # Tiles run past the end of the data, into spare rows and lanes whose results are not read.
    rows, columns = np.diff(bounds).max() + TILE, width + -width % TILE
    keys, values = np.zeros((2, rows, columns), np.float32)
    queries, weights, results = (np.zeros((n, LANES), np.float32) for n in (width, rows, columns))
    mixed = np.empty((tokens, heads, width), np.float32)
    _attend(qkv, bounds, causal, mixed, keys, values, values.T, queries, weights, results)
    return mixed


@njit(cache=True, nogil=True)
def _attend(
    qkv: Array,
    bounds: Array,
    causal: bool,
    mixed: Array,
    keys: Array,
    values: Array,
    values_by_column: Array,
    queries: Array,
    weights: Array,
    results: Array,
) -> None:
    """The last six are room to work in. Making them here would double the time to compile."""
    heads, width = mixed.shape[1], mixed.shape[2]
    shift = 32 - 8 * qkv.itemsize  # a bfloat16 is the upper half of a float32
    scale = np.float32(1 / (math.log(2) * math.sqrt(width)))
    for sequence in range(len(bounds) - 1):
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        for head in range(heads):
            for token in range(length):
                for k in range(width):
                    keys[token, k] = _as_float(qkv[start + token, 1, head, k], shift) * scale
                    values[token, k] = _as_float(qkv[start + token, 2, head, k], shift)
            for first in range(0, length, LANES):
                lanes = min(LANES, length - first)
                seen = first + lanes if causal else length
                for lane in range(lanes):
                    for k in range(width):
                        queries[k, lane] = _as_float(qkv[start + first + lane, 0, head, k], shift)
                for top in range(0, seen, TILE):
                    multiply_tile(weights, keys, queries, top, width)
                for later in range(lanes if causal else 0):
                    for lane in range(later):
                        weights[first + later, lane] = -np.inf
                softmax(weights, seen)
                for top in range(0, width, TILE):
                    multiply_tile(results, values_by_column, weights, top, seen)
                for lane in range(lanes):
                    for k in range(width):
                        mixed[start + first + lane, head, k] = results[k, lane]

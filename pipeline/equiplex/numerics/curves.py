"""Entropy against radius: one word's step function, and a language's mean curve and its peak."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from equiplex.numerics.distances import Array
from equiplex.numerics.entropy import entropies
from equiplex.numerics.tree import Tree

_STEPS_PER_DOUBLING = 32


def lattice(low: float, high: float) -> Array:
    """The radii 2^(k/32) from the last one below ``low`` to the first at or above ``high``."""
    first = math.ceil(math.log2(low) * _STEPS_PER_DOUBLING) - 2
    last = math.ceil(math.log2(high) * _STEPS_PER_DOUBLING) + 1
    radii = np.array([2.0 ** (k / _STEPS_PER_DOUBLING) for k in range(first, last + 1)])
    return covering(radii, low, high)


def covering(radii: Array, low: float, high: float) -> Array:
    """Of ascending ``radii``, those from the last below ``low`` to the first from ``high`` up."""
    return radii[max(np.searchsorted(radii, low) - 1, 0) : np.searchsorted(radii, high) + 1]


def moving_range(tree: Tree, floor: float = 0.0) -> tuple[float, float] | None:
    """The least and greatest radius above ``floor`` at which the clusters can change."""
    events = np.concatenate([tree.lengths, tree.core])
    events = events[(events > floor) & np.isfinite(events)]
    return (events.min(), events.max()) if events.size else None


@dataclass(frozen=True)
class Curve:
    """Entropies at ascending radii. It is constant below the first and above the last."""

    radii: Array
    entropy: Array

    @classmethod
    def on_lattice(cls, tree: Tree, noise: str, floor: float, unit: float = 1.0) -> Curve:
        """The tree's whole curve, with distances measured in ``unit``."""
        span = moving_range(tree, floor)
        if span is None:  # nothing moves: one cluster or none, at every radius
            return cls(np.zeros(1), np.zeros(1))
        radii = lattice(span[0] / unit, span[1] / unit)
        return cls(radii, entropies(tree.cut(radii * unit), noise))

    def index(self, radii: Array | float) -> Array:
        return np.maximum(np.searchsorted(self.radii, radii, side="right") - 1, 0)


def entropies_at(curves: Sequence[Curve], radii: Array) -> Array:
    """(curves, radii)."""
    return np.array([curve.entropy[curve.index(radii)] for curve in curves]).reshape(-1, len(radii))


@dataclass(frozen=True)
class MeanCurve:
    """The mean over words."""

    radii: Array
    words: Array
    """(words, radii) entropies."""
    weights: Array
    """Of the words; their sum is 1."""

    @classmethod
    def of(
        cls, curves: Sequence[Curve], weights: Array, radii: Sequence[float] | None = None
    ) -> MeanCurve:
        """On the given radii, or on the lattice over the range where some word moves."""
        if radii is None:
            ends = [curve.radii[[0, -1]] for curve in curves if curve.radii[0] > 0]
            grid = lattice(np.min(ends), np.max(ends))[1:] if ends else np.ones(1)
        else:
            grid = np.array(radii)
        return cls(grid, entropies_at(curves, grid), weights)

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.weights @ self.words)

    @property
    def peak(self) -> int:
        return int(peak_index(self.mean))

    @property
    def height(self) -> float:
        return float(self.mean[self.peak])

    @property
    def peak_on_edge(self) -> bool:
        return self.peak == 0 or bool(self.mean[-1] >= self.height - _ROUNDING)


_ROUNDING = 1e-12


def peak_index(curves: Array) -> Array:
    """Along the last axis, the first place where the maximum is reached."""
    return np.argmax(curves >= curves.max(axis=-1, keepdims=True) - _ROUNDING, axis=-1)

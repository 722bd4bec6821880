"""DBSCAN at every radius from one minimum spanning tree.

A point is a core at radii from its core distance up. Weigh each pair by the greatest of its
distance and its two core distances; the clusters of cores are then the components of the spanning
tree once edges longer than the radius are cut. A border point has fewer than ``min_samples``
neighbours, so its few nearest are all that is needed to place it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from equiplex.numerics.cores import in_parallel
from equiplex.numerics.distances import (
    BLOCK,
    Array,
    centred,
    distinct_rows,
    kernel,
    may_be_below,
    nearest,
    products,
    squared_distance,
)

_CPU_BATCH, _GPU_BATCH = 256, 16_384  # points in one batched matrix product


@dataclass(frozen=True)
class Tree:
    ends: Array
    """(n - 1, 2) the points that each edge joins."""
    lengths: Array
    """(n - 1,) ascending."""
    core: Array
    """(n,) the radius from which each point is a core."""
    near_distance: Array
    """(n, k) distances to the neighbours whose cluster a border point may join."""
    near: Array
    """(n, k) those neighbours."""

    @property
    def mean_edge(self) -> float:
        """The scale at which clusters form; 0 where the points are too few to form any."""
        total = float(self.lengths.sum())
        return total / len(self.lengths) if 0 < total < np.inf else 0.0

    def cut(self, radii: Array) -> Array:
        """(radii, n) labels as scikit-learn numbers them; -1 is noise."""
        labels: Array = _cut(
            self.ends, self.lengths, self.core, self.near_distance, self.near,
            radii, np.argsort(radii),
        )  # fmt: skip
        return labels


def map_trees[R](
    use: Callable[[int, Tree], R],
    groups: Sequence[Array],
    min_samples: int,
    device: str | None = None,
) -> list[R]:
    """``use(index, tree)`` for each (n, d) group, on all cores. Products run on ``device``."""
    by_shape = defaultdict(list)
    for index, group in enumerate(groups):
        by_shape[group.shape].append(index)
    batches = []
    for (n, _), indices in sorted(by_shape.items(), reverse=True):
        size = 1 if n > 2 * BLOCK else max(1, (_GPU_BATCH if device else _CPU_BATCH) // max(n, 1))
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]

    def grow(batch: list[int]) -> list[tuple[int, R]]:
        trees = _grow([groups[index] for index in batch], min_samples, device)
        return [(index, use(index, tree)) for index, tree in zip(batch, trees, strict=True)]

    results = dict(pair for pairs in in_parallel(grow, batches) for pair in pairs)
    return [results[index] for index in range(len(groups))]


def _grow(groups: list[Array], min_samples: int, device: str | None) -> list[Tree]:
    """The trees of groups of one shape."""
    n = len(groups[0])
    if n <= 2 * BLOCK:
        Z = centred(groups[0][None] if len(groups) == 1 else np.stack(groups))
        grams = products(Z, Z, device)
    trees = []
    for index, X in enumerate(groups):
        # With min_samples 2 the tree itself tells each point's nearest neighbour.
        near_distance, near = nearest(X, min(min_samples - 1, n) if min_samples > 2 else 0, device)
        core = near_distance[:, -1].copy() if near.size else np.zeros(n)
        if n <= 2 * BLOCK:
            ends, lengths = _prim(X, grams[index], core)
        else:
            ends, lengths = _tree_in_blocks(X, core, device)
        order = np.argsort(lengths)
        ends, lengths = ends[order], lengths[order]
        if min_samples == 2:
            core = _shortest_edges(ends, lengths, n)
        trees.append(Tree(ends, lengths, core, near_distance, near))
    return trees


def _tree_in_blocks(X: Array, core: Array, device: str | None) -> tuple[Array, Array]:
    """The tree of many points, in memory linear in their number.

    An edge of the whole tree is also an edge of the tree of any two blocks that hold its ends.
    """
    distinct, first = distinct_rows(X)
    copies = np.flatnonzero(first != np.arange(len(X)))
    ends, lengths = np.column_stack([first[copies], copies]), core[copies]
    blocks = [distinct[start : start + BLOCK] for start in range(0, len(distinct), BLOCK)]

    def subtree(members: Array) -> tuple[Array, Array]:
        Z = centred(points := X[members])
        local_ends, local_lengths = _prim(points, products(Z, Z, device), core[members])
        return members[local_ends], local_lengths

    for index, block in enumerate(blocks[:-1] or blocks):
        unions = [np.concatenate([block, other]) for other in blocks[index + 1 :]] or [block]
        found = [(ends, lengths), *in_parallel(subtree, unions)]
        ends, lengths = (np.concatenate(part) for part in zip(*found, strict=True))
        kept = _kruskal(ends, np.argsort(lengths), len(X))
        ends, lengths = ends[kept], lengths[kept]
    return ends, lengths


@kernel
def _prim(X: Array, G: Array, core: Array) -> tuple[Array, Array]:
    n, width = X.shape
    edges = max(n - 1, 0)
    ends, lengths = np.zeros((edges, 2), np.int64), np.zeros(edges)
    norms = np.array([np.float64(G[i, i]) for i in range(n)])
    outside, parent, reach = np.arange(1, n), np.zeros(edges, np.int64), np.full(edges, np.inf)
    newest = 0
    for step in range(edges):
        last, closest, line = edges - step - 1, 0, G[newest]
        for slot in range(last + 1):
            j, limit = outside[slot], reach[slot]
            if may_be_below(limit * limit, norms[newest] + norms[j], line[j], width):
                floor = max(core[newest], core[j])
                if floor < limit:
                    length = max(floor, np.sqrt(squared_distance(X, newest, j)))
                    if length < limit:
                        reach[slot], parent[slot] = length, newest
            if reach[slot] < reach[closest]:
                closest = slot
        newest = outside[closest]
        ends[step, 0], ends[step, 1], lengths[step] = parent[closest], newest, reach[closest]
        outside[closest], parent[closest], reach[closest] = outside[last], parent[last], reach[last]
    return ends, lengths


@kernel
def _shortest_edges(ends: Array, lengths: Array, n: int) -> Array:
    shortest = np.full(n, np.inf)
    for edge in range(len(lengths) - 1, -1, -1):
        shortest[ends[edge, 0]] = shortest[ends[edge, 1]] = lengths[edge]
    return shortest


@kernel
def _root(parent: Array, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@kernel
def _join(parent: Array, i: int, j: int) -> bool:
    """Merge two components under the lower root; tell whether they were apart."""
    a, b = _root(parent, i), _root(parent, j)
    parent[max(a, b)] = min(a, b)
    return bool(a != b)


@kernel
def _kruskal(ends: Array, order: Array, n: int) -> Array:
    parent, kept = np.arange(n), np.zeros(len(order), np.bool_)
    for edge in order:
        kept[edge] = _join(parent, ends[edge, 0], ends[edge, 1])
    return kept


@kernel
def _cut(
    ends: Array,
    lengths: Array,
    core: Array,
    near_distance: Array,
    near: Array,
    radii: Array,
    ascending: Array,
) -> Array:
    n = len(core)
    labels, parent, edge = np.full((len(radii), n), -1, np.int32), np.arange(n), 0
    for index in ascending:
        radius, row, clusters = radii[index], labels[index], 0
        while edge < len(lengths) and lengths[edge] <= radius:
            _join(parent, ends[edge, 0], ends[edge, 1])
            edge += 1
        for i in range(n):
            if core[i] <= radius:
                root = _root(parent, i)
                row[i] = clusters if root == i else row[root]
                clusters += root == i
        # scikit-learn grows clusters in order, so the lowest to reach a border point keeps it.
        for i in range(n):
            if core[i] > radius:
                for k in range(near.shape[1]):
                    j = near[i, k]
                    reached = near_distance[i, k] <= radius and core[j] <= radius
                    if reached and (row[i] < 0 or row[j] < row[i]):
                        row[i] = row[j]
    return labels

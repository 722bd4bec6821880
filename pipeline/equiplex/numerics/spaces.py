"""Points of any kind (dense rows, sparse rows, strings) under one of the supported metrics."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist as edit_distances
from scipy import sparse

from equiplex.errors import InputError
from equiplex.numerics.cores import in_parallel
from equiplex.numerics.distances import (
    BLOCK,
    Array,
    as_points,
    block_pairs,
    distinct_rows,
    kernel,
    nearest,
)


@dataclass(frozen=True)
class Space:
    """Distinct points: a dense array, a CSR array (both Euclidean) or strings (edit distance)."""

    points: Any

    @classmethod
    def of(cls, X: Any, metric: str) -> Space:
        """Check ``X`` and merge its repeated points, keeping the order of first appearance."""
        if metric not in ("euclidean", "levenshtein"):
            raise InputError(f"metric must be 'euclidean' or 'levenshtein', not {metric!r}")
        listed = isinstance(X, Sequence | np.ndarray) and not isinstance(X, str)
        strings = listed and len(X) > 0 and all(isinstance(item, str) for item in X)
        if strings != (metric == "levenshtein"):
            raise InputError("strings need metric='levenshtein', and that metric a list of strings")
        if strings:
            return cls(np.array(list(dict.fromkeys(X)), dtype=object))
        if not sparse.issparse(X):
            points = as_points(X)
            distinct, _ = distinct_rows(points)
            return cls(points if len(distinct) == len(points) else points[distinct])
        if X.ndim != 2 or X.dtype.kind == "c":
            raise InputError("a sparse matrix must hold real numbers and have the shape (n, d)")
        rows = sparse.csr_array(X, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        as_points(rows.data[:, None])
        first: dict[tuple[bytes, bytes], int] = {}
        for row, (a, b) in enumerate(zip(rows.indptr[:-1], rows.indptr[1:], strict=True)):
            first.setdefault((rows.indices[a:b].tobytes(), rows.data[a:b].tobytes()), row)
        return cls(rows[np.array(list(first.values()), dtype=np.int64)])

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def take(self, indices: Array) -> Space:
        return Space(self.points[indices])

    def two_nearest(self) -> Array:
        """(n, 2) distances to each point's first and second neighbour, found in blocks."""
        if sparse.issparse(self.points):
            rows, columns = self.points, self.points.T.tocsr()
            by_row, by_column = ((part.indptr, part.indices, part.data) for part in (rows, columns))
            norms = np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
            tops = range(0, len(self), BLOCK // 4)
            parts = in_parallel(
                lambda top: _sparse_two(
                    by_row, by_column, norms, top, min(top + tops.step, len(self))
                ),
                tops,
            )
            return np.asarray(np.sqrt(np.concatenate(parts)))
        if self.points.dtype == object:
            return _string_two(self.points)
        return nearest(self.points, 2)[0]

    def two_nearest_within(self, subsets: Sequence[Array]) -> list[Array]:
        """``two_nearest`` of each subset. Edit distances that subsets share are found once."""
        pairs = sum(len(subset) ** 2 for subset in subsets)
        if self.points.dtype != object or len(self) ** 2 > min(pairs, 2**26):
            return in_parallel(lambda subset: self.take(subset).two_nearest(), subsets)
        D = edit_distances(self.points, self.points, scorer=Levenshtein.distance, workers=-1)
        np.fill_diagonal(D, np.iinfo(D.dtype).max)
        return [_two_least(D[np.ix_(subset, subset)]).astype(np.float64) for subset in subsets]


def _two_least(D: Array) -> Array:
    return np.partition(D, 1, axis=1)[:, :2]


def _string_two(strings: Array) -> Array:
    """An edit distance is at least the difference in length, which rules out distant blocks."""
    lengths = np.array([len(string) for string in strings])
    order = np.argsort(lengths)
    strings, lengths = strings[order], lengths[order]
    far = np.iinfo(np.int32).max
    best = np.full((len(strings), 2), far, np.int32)
    step, lock = min(max(len(strings) // 8, 64), BLOCK), threading.Lock()

    def visit(corner: tuple[int, int]) -> None:
        rows, columns = (np.arange(start, min(start + step, len(strings))) for start in corner)
        diagonal = corner[0] == corner[1]
        if not diagonal:
            # A pair matters if it could bring either string a nearer second neighbour.
            gaps = lengths[columns] - lengths[rows, None]
            open_pairs = gaps < np.maximum(best[rows, 1:], best[columns, 1])
            rows, columns = rows[open_pairs.any(axis=1)], columns[open_pairs.any(axis=0)]
            if not rows.size:
                return
        shorter = strings[rows].tolist()
        longer = shorter if diagonal else strings[columns].tolist()
        # rapidfuzz is a third faster with the longer strings first.
        D = edit_distances(longer, shorter, scorer=Levenshtein.distance, dtype=np.int32).T
        with lock:
            if diagonal:
                np.fill_diagonal(D, far)
            else:
                best[columns] = _two_least(np.hstack([best[columns], D.T]))
            best[rows] = _two_least(np.hstack([best[rows], D]))

    in_parallel(visit, sorted(block_pairs(len(strings), step), key=lambda c: c[1] - c[0]))
    return best[np.argsort(order)].astype(np.float64)


@kernel
def _sparse_two(rows: Any, columns: Any, norms: Array, start: int, stop: int) -> Array:
    """The two least squared distances from each of some rows, through an inverted index."""
    best, dots = np.zeros((stop - start, 2)), np.zeros(len(norms))
    for i in range(start, stop):
        for entry in range(rows[0][i], rows[0][i + 1]):
            column, value = rows[1][entry], rows[2][entry]
            for other in range(columns[0][column], columns[0][column + 1]):
                dots[columns[1][other]] += value * columns[2][other]
        first = second = np.inf
        for j in range(len(norms)):
            both = norms[i] + norms[j]
            distance, dots[j] = both - 2.0 * dots[j], 0.0
            if distance - 1e-12 * both < second and j != i:
                if distance < 1e-6 * both:  # too much has cancelled
                    distance = _sparse_distance(rows, i, j)
                first, second = min(first, distance), min(second, max(first, distance))
        best[i - start, 0], best[i - start, 1] = first, second
    return best


@kernel
def _sparse_distance(rows: Any, i: int, j: int) -> float:
    bounds, indices, values = rows
    a, b, total = bounds[i], bounds[j], 0.0
    while a < bounds[i + 1] or b < bounds[j + 1]:
        take_a = a < bounds[i + 1] and (b == bounds[j + 1] or indices[a] <= indices[b])
        take_b = b < bounds[j + 1] and (a == bounds[i + 1] or indices[b] <= indices[a])
        total += ((values[a] if take_a else 0.0) - (values[b] if take_b else 0.0)) ** 2
        a, b = a + take_a, b + take_b
    return total

"""Exact Euclidean distances at the price of float32 matrix products.

A float32 Gram matrix gets short distances in a wide cloud badly wrong, so it never decides
anything here. It gives a rigorous lower bound on each distance, which rules out nearly every
pair; the few that remain are measured directly in float64.
"""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import xxhash
from numba import njit
from numpy.typing import ArrayLike, NDArray

from equiplex.errors import InputError
from equiplex.numerics.cores import in_parallel
from equiplex.numerics.short_products import IS_QUICK, ShortRows

Array = NDArray[Any]

BLOCK = 1024
"""Rows and columns in one block of distances."""
_WIDE = 128
"""With fewer columns or rows than this, the products are not what takes the time."""

kernel = njit(cache=True, nogil=True)


def as_points(X: ArrayLike) -> Array:
    """``X`` as a finite, contiguous (n, d) array of float32 or float64."""
    try:
        points = np.asarray(X)
        if points.dtype != np.float32:
            points = points.astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError("the points must be real numbers in rows of equal length") from error
    if points.ndim != 2 or points.shape[1] == 0:
        raise InputError(f"the points must have the shape (n, d), not {points.shape}")
    if not np.isfinite(points).all():
        raise InputError("the points hold NaN or infinity")
    return np.ascontiguousarray(points)


def distinct_rows(X: Array) -> tuple[Array, Array]:
    """The first index of each distinct row, ascending, and that index for every row."""
    seen: dict[bytes, int] = {}
    rows = map(xxhash.xxh3_128_digest, np.add(X, 0, order="C"))  # this turns -0.0 into 0.0
    first = np.array([seen.setdefault(row, i) for i, row in enumerate(rows)], np.int64)
    return np.unique(first), first


def centred(X: Array) -> Array:
    """(..., n, d) points in float32, moved so that each cloud's first point is the origin."""
    with np.errstate(over="ignore"):
        return np.asarray(X - X[..., :1, :], dtype=np.float32)


def products(A: Array, B: Array, device: str | None = None) -> Array:
    """``A @ B.T`` over the last two axes, by NumPy or on a torch ``device``."""
    if device is None:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.matmul(A, B.swapaxes(-1, -2))  # type: ignore[no-any-return]
    import torch

    # In float64, which TF32 settings cannot loosen beyond what `may_be_below` allows for.
    try:
        a, b = (torch.from_numpy(part).to(device).double() for part in (A, B))
        return torch.matmul(a, b.mT).float().cpu().numpy()
    except torch.OutOfMemoryError:
        if len(A) == 1:
            raise
    a = b = torch.empty(0)
    halves = (slice(len(A) // 2), slice(len(A) // 2, None))
    return np.concatenate([products(A[h], B[h] if B.ndim == 3 else B, device) for h in halves])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def squared_distance(X: Array, i: int, j: int) -> float:
    total = 0.0
    for k in range(X.shape[1]):
        difference = np.float64(X[i, k]) - np.float64(X[j, k])
        total += difference * difference
    return total


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def squared_norms(X: Array) -> Array:
    norms = np.zeros(len(X))
    for i in range(len(X)):
        total = 0.0
        for k in range(X.shape[1]):
            total += np.float64(X[i, k]) * np.float64(X[i, k])
        norms[i] = total
    return norms


@njit(cache=True, nogil=True, inline="always")
def may_be_below(limit: float, norms: float, product: float, width: int) -> bool:
    """Whether a squared distance may be under ``limit``, allowing for all float32 rounding.

    ``norms`` is the sum of the two squared norms. Overflow gives NaN, and so the answer yes.
    """
    least = norms - 2.0 * product - (width + 8) * 2.0**-23 * norms - 1e-30
    return not least >= limit and limit > 0.0


@kernel
def all_distances(X: Array) -> Array:
    """The (n, n) matrix of distances, measured directly."""
    D = np.zeros((len(X), len(X)))
    for i in range(len(X)):
        for j in range(i):
            D[i, j] = D[j, i] = np.sqrt(squared_distance(X, i, j))
    return D


@kernel
def _offer(best: Array, who: Array, i: int, j: int, distance: float) -> None:
    slot = best.shape[1] - 1
    if distance < best[i, slot]:
        while slot > 0 and best[i, slot - 1] > distance:
            best[i, slot], who[i, slot] = best[i, slot - 1], who[i, slot - 1]
            slot -= 1
        best[i, slot], who[i, slot] = distance, j


@kernel
def _scan(
    X: Array, G: Array, error: float, norms: Array, top: int, left: int, best: Array, who: Array
) -> None:
    """Offer each pair of one block, on or above the diagonal, to both of its points.

    ``error`` is that of the products ``G`` beyond float32's, as a share of the two norms.
    """
    width, columns = X.shape[1], min(G.shape[1], len(X) - left)
    limits = best[left : left + columns, -1].copy()
    column_norms = norms[left : left + columns]
    for row in range(min(len(G), len(X) - top)):
        i = top + row
        limit, norm, line = best[i, -1], norms[i], G[row]
        for column in range(max(0, i + 1 - left), columns):
            widest, both = max(limit, limits[column]), norm + column_norms[column]
            if may_be_below(widest, both, line[column] + error / 2 * both, width):
                j = left + column
                distance = squared_distance(X, i, j)
                _offer(best, who, i, j, distance)
                _offer(best, who, j, i, distance)
                limit, limits[column] = best[i, -1], best[j, -1]


def nearest(X: Array, k: int, device: str | None = None) -> tuple[Array, Array]:
    """Distances to, and indices of, each point's ``k`` nearest others: (n, k), nearest first.

    Where there are too few others, the distance is infinite. Memory is linear in n.
    """
    best, who = np.full((len(X), k), np.inf), np.zeros((len(X), k), np.int64)
    if k and len(X):
        Z, lock = centred(X), threading.Lock()
        norms = squared_norms(Z)
        is_short = IS_QUICK and not device and X.shape[1] >= _WIDE and len(X) >= _WIDE
        short = ShortRows.of(Z, norms) if is_short else None
        step = BLOCK if device or (len(X) > 4 * BLOCK and not short) else BLOCK // 4

        def visit(corner: tuple[int, int]) -> None:
            top, left = corner
            if short:
                G, error = short.products(top, left, step), short.error
            else:
                G, error = products(Z[top : top + step], Z[left : left + step], device), 0.0
            with lock:
                _scan(X, G, error, norms, top, left, best, who)

        in_parallel(visit, list(block_pairs(len(X), step)))
    return np.sqrt(best), who


def block_pairs(n: int, step: int = BLOCK) -> Iterator[tuple[int, int]]:
    """The corners of the blocks on and above the diagonal of an (n, n) matrix."""
    return ((top, left) for top in range(0, n, step) for left in range(top, n, step))

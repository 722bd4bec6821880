"""The one-sense null: what the curves would be if each word were a single Gaussian.

Every simulated word has the shape of the language's pooled within-word covariance, and its own
word's number of occurrences and mean tree edge. Of the covariance, only the spectrum matters.

Matching the total variance instead would set the null's peak up to 0.3 bits too low: that follows
a few main directions, and tells little of the short distances at which clusters form.
"""

from collections.abc import Sequence

import numpy as np

from equiplex.numerics.distances import Array
from equiplex.numerics.entropy import entropies
from equiplex.numerics.tree import map_trees

_POINTS = 12_000  # simulated for a language, or more where its words need one cloud each
_CLOUDS_PER_WORD = 64
_STEPS = np.arange(-8 * 1024, 2 * 1024) / 1024  # log2 of the radius, in units of the mean edge


def standardised(X: Array) -> tuple[Array, float]:
    """A word's deviations from its mean in units of its spread, and that spread."""
    deviations = X - X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    spread = float(np.sqrt(np.square(deviations).sum(dtype=np.float64) / max(len(X) - 1, 1)))
    return deviations / (spread or 1.0), spread


def pooled_scatter(groups: Sequence[Array]) -> Array:
    """The (d, d) scatter matrix of some words' standardised deviations."""
    blocks = (
        np.concatenate([standardised(X)[0] for X in groups[first : first + 64]])
        for first in range(0, len(groups), 64)
    )
    return np.asarray(sum((block.T @ block).astype(np.float64) for block in blocks))


def spectrum(scatter: Array, df: int) -> Array:
    """The variances along the axes of a pooled scatter matrix with ``df`` degrees of freedom.

    A sample's eigenvalues are more unequal than the population's. They are shrunk towards their
    mean until their sum of squares is the unbiased estimate of the population's.
    """
    values: Array = np.maximum(np.linalg.eigvalsh(scatter), 0)
    values /= values.sum()
    squares, flat = values @ values, 1 / len(values)
    if df < 2 or squares <= flat * (1 + 1e-9):
        return values
    unbiased = (squares - 1 / df) * df**2 / ((df - 1) * (df + 2))
    shrink = np.sqrt(np.clip((unbiased - flat) / (squares - flat), 0, 1))
    return flat + shrink * (values - flat)  # type: ignore[no-any-return]


def null_curves(
    sizes: Array, edges: Array, variances: Array, radii: Array, min_samples: int, noise: str,
    rng: np.random.Generator,
) -> Array:  # fmt: skip
    """(words, radii) expected entropies. Words of one size share a set of simulated clouds."""
    deviations = np.sqrt(variances).astype(np.float32)
    units, curves = 2.0**_STEPS, np.zeros((len(sizes), len(radii)))
    for n in np.unique(sizes[edges > 0]):
        words = np.flatnonzero((sizes == n) & (edges > 0))
        count = np.clip(_POINTS * len(words) // sizes.sum(), 1, _CLOUDS_PER_WORD * len(words))
        draws = rng.standard_normal((count, n, len(variances)), dtype=np.float32)
        draws *= deviations
        mean = np.zeros(len(units))
        for tree in map_trees(lambda _, tree: tree, list(draws), min_samples):
            cuts = units * tree.mean_edge
            # Only the steps where this tree changes need a cut.
            steps = np.unique(np.searchsorted(cuts, np.concatenate([[0], tree.core, tree.lengths])))
            steps = steps[steps < len(units)]
            bits = entropies(tree.cut(cuts[steps]), noise)
            mean += np.repeat(bits, np.diff(steps, append=len(units))) / count
        curves[words] = np.interp(np.log2(radii / edges[words, None]), _STEPS, mean)
    return curves

"""The polysemy score: how unlike each other a word's occurrences are, against tokens at large.

`docs/methods.md` tells how the constants were chosen.
"""

from dataclasses import dataclass

import numpy as np

from equiplex.numerics import Array
from equiplex.numerics.moments import Moments

PROBE = ((10, 0.5), (8, 0.5), (5, -0.5))
"""(layer of twelve, weight). Taking away an earlier layer takes away much of a token's form."""
_SKIPPED_SHARE, _KEPT_SHARE = 1 / 128, 1 / 2
"""Of the principal directions, those between these two shares of their number are used."""


@dataclass(frozen=True)
class Frame:
    """Standardises each dimension over the reference tokens, then keeps their main directions.

    The very first few are left out, which makes the score follow gold senses better.
    """

    mean: Array
    axes: Array

    @classmethod
    def of(cls, tokens: Moments) -> Frame:
        spread = np.sqrt(np.diag(tokens.scatter))
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        variances, directions = np.linalg.eigh(tokens.scatter * scale * scale[:, None])
        # Directions that a handful of tokens do not span are arbitrary.
        spanned = int(np.sum(variances > 1e-5 * variances[-1]))
        kept = max(1, min(spanned, round(len(scale) * _KEPT_SHARE)))
        skipped = int(2 * kept * _SKIPPED_SHARE)
        return cls(tokens.mean, directions[:, ::-1][:, skipped:kept] * scale[:, None])

    def directions(self, probes: Array) -> Array:
        """(n, k) vectors of length 1 for (n, d) probe vectors, as precise as the frame is."""
        # A model gives float32, so the product loses nothing in it, and is twice as fast.
        centred = np.subtract(probes, self.mean, dtype=np.float32)
        projected = (centred @ self.axes.astype(np.float32)).astype(self.axes.dtype, copy=False)
        norms = np.sqrt(np.einsum("nk,nk->n", projected, projected))
        projected /= np.maximum(norms, 1e-30)[:, None]
        return np.asarray(projected)


def polysemy(directions: Array, members: Array) -> Array:
    """One less the mean cosine over all pairs of a word's occurrences, for some subsets of them.

    ``directions`` is (n, k) from ``Frame``, and ``members`` is (subsets, n), true or false.
    A subset of fewer than two gives NaN.
    """
    n, total = members.sum(axis=1), members @ directions
    pairs = np.where(n > 1, n * (n - 1.0), np.nan)
    return np.asarray(np.maximum(1 - (np.sum(total**2, axis=1) - n) / pairs, 0))

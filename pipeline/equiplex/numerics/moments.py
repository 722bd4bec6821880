"""The mean and scatter of many vectors, gathered part by part."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Moments:
    count: int
    mean: NDArray[Any]
    scatter: NDArray[Any]
    """(d, d) sum of the outer products of the deviations from the mean."""

    @classmethod
    def merged(cls, parts: Iterable[Moments], width: int) -> Moments:
        """The moments of all the parts' vectors together."""
        counts, means, scatter = [], [], np.zeros((width, width))
        for part in parts:
            counts.append(part.count)
            means.append(part.mean)
            scatter += part.scatter
        centres = np.array(means, np.float64).reshape(-1, width)
        mean = counts @ centres / max(sum(counts), 1)
        steps = (centres - mean) * np.sqrt(counts)[:, None]
        return cls(sum(counts), mean, scatter + np.einsum("pi,pj->ij", steps, steps))

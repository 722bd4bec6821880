"""The sweep by a library's DBSCAN, one fit for each radius. scikit-learn and cuML share it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from equiplex.errors import InputError
from equiplex.measures.distances import Array

CUML_MISSING = (
    "--engine cuml needs cuML and an NVIDIA GPU: run `pip install '.[gpu]'` in the checkout, "
    "or use --engine tree, which gives the same clusters"
)


def load_dbscan(engine: str) -> Callable[..., Any]:
    if engine == "sklearn":
        from sklearn.cluster import DBSCAN

        return partial(DBSCAN)
    try:
        import cuml.cluster
    except ImportError as error:
        raise InputError(CUML_MISSING) from error
    # The encoder shares the GPU, and cuML would otherwise size its batches to most of it.
    return partial(cuml.cluster.DBSCAN, max_mbytes_per_batch=1024, output_type="numpy")


def fit_each(dbscan: Callable[..., Any], X: Array, radii: Array, min_samples: int) -> Array:
    """(radii, n) labels, with -1 for noise."""
    # Both libraries take distances from a Gram matrix, which needs float64 and a near origin.
    points = X.astype(np.float64) - X[0]
    fits = [dbscan(eps=float(r), min_samples=min_samples).fit_predict(points) for r in radii]
    return np.array(fits, dtype=np.int32)

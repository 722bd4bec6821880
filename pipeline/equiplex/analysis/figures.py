"""The numbers that the report's script draws."""

from typing import Any

import numpy as np
import pyarrow as pa

from equiplex.analysis.compact import short
from equiplex.corpus.languages import display_name
from equiplex.results.folder import Results

_MAX_POINTS = 400
_CURVE = ("radius", "mean_entropy", "mean_entropy_low", "mean_entropy_high", "null_entropy")
_PAIR = ("measure", "a", "b", "verdict", "difference", "low", "high")


def figures(results: Results) -> dict[str, Any]:
    languages = results.languages.to_pylist()
    tags = np.array(results.curves["language"].to_pylist(), dtype=str)
    curves = np.column_stack([results.curves[column].to_numpy() for column in _CURVE])
    for row in languages:
        row["name"] = display_name(row["language"])
        row["curve"] = _thinned(curves[tags == row["language"]])
    settings = results.run["settings"]
    return {
        "languages": languages,
        "pairs": _rows(results.comparisons.select(_PAIR)),
        "spreads": results.spreads.to_pylist(),
        "dimensions": results.dimensions.to_pylist(),
        "scales": results.scales.to_pylist(),
        "logRadius": settings["radii"] is None,
        "batchSize": settings["batch_size"],
    }


def _thinned(curve: Any) -> list[list[float | None]]:
    """Evenly spaced rows of a (radii, 5) curve, with its ends and both peaks."""
    if not len(curve):
        return []
    even = np.linspace(0, len(curve) - 1, _MAX_POINTS).round().astype(int)
    kept = np.union1d(even, curve[:, [1, 4]].argmax(axis=0))
    return [[short(value) for value in row] for row in curve[kept].tolist()]


def _rows(table: pa.Table) -> list[list[Any]]:
    columns = (column.to_pylist() for column in table.columns)
    return [[short(value) for value in row] for row in zip(*columns, strict=True)]

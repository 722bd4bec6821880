"""Whether the languages' ranking persists from one result folder to another."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from equiplex.analysis.compare import comparable
from equiplex.analysis.confounds import rank_correlation
from equiplex.results.folder import Results
from equiplex.results.schemas import MEASURES

_SENTENCES = "case max_sentences split_sentences"
_WORDS = (
    f"{_SENTENCES} repeats segmenter unit pos punctuation words min_occurrences max_occurrences"
)
_DEFINED_BY = {
    "peak_entropy": f"{_WORDS} radii min_samples noise",
    "scaled_peak": f"{_WORDS} min_samples noise",
    "excess": f"{_WORDS} radii min_samples noise",
    "polysemy": _WORDS,
    "dimension": f"{_SENTENCES} representations pooling batch_size batching discard",
}
_SCHEMA = pa.schema(
    dict.fromkeys(("measure", "a", "b", "reason"), pa.string())
    | {"languages": pa.int64()}
    | dict.fromkeys(("rho", "low", "high"), pa.float64())
)


def persistence(runs: Sequence[Results]) -> tuple[pa.Table, list[str]]:
    """Rank correlations for each measure and pair of runs, and the settings that part them."""
    rows, warnings = [], []
    for a, b in combinations(runs, 2):
        names = {"a": a.path.rpartition("/")[2], "b": b.path.rpartition("/")[2]}
        if names["a"] == names["b"]:
            names = {"a": a.path, "b": b.path}
        for measure in MEASURES:
            first, second = _values(a, measure), _values(b, measure)
            found = rank_correlation([(first[tag], second[tag]) for tag in first if tag in second])
            rows.append({"measure": measure} | names | found | _interval(found))
        both = " and ".join(names.values())
        ours, theirs = a.run["settings"], b.run["settings"]
        for setting in [name for name in ours if ours[name] != theirs.get(name)]:
            values = f"{setting} is {ours[setting]!s:.40} and {theirs.get(setting)!s:.40}"
            if parted := [m for m, settings in _DEFINED_BY.items() if setting in settings.split()]:
                warnings.append(f"{both} are not comparable on {', '.join(parted)}: {values}.")
            elif setting in ("model", "models", "layer"):
                warnings.append(f"{both} compare in rank, not in value: {values}.")
    return pa.Table.from_pylist(rows, _SCHEMA), warnings


def _values(results: Results, measure: str) -> dict[str, float]:
    rows = comparable(results.languages.to_pylist(), measure, results.run["settings"]["batch_size"])
    return {row["language"]: row[measure] for row in rows}


def _interval(found: dict[str, Any]) -> dict[str, float]:
    """By Fisher's z, with the variance that Bonett and Wright give for Spearman's rho."""
    if (rho := found.get("statistic")) is None:
        return {}
    reach = 1.96 * np.sqrt((1 + rho**2 / 2) / (found["languages"] - 3))
    low, high = np.tanh(np.arctanh(np.clip(rho, -0.9999, 0.9999)) + np.array([-reach, reach]))
    return {"rho": rho, "low": min(low, rho), "high": max(high, rho)}

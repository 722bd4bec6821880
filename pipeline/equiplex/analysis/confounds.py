"""Whether a measure follows something other than the languages themselves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from equiplex.analysis.typology import genus_of

_PERMUTATIONS = 4999
_FEWEST = 4
_COVARIATES = ("coverage", "pieces_per_word", "sentence_length")
_BANDED = ("peak_entropy", "polysemy")

Row = dict[str, Any]


def confounds(usable: Mapping[str, list[Row]]) -> list[Row]:
    """``usable`` holds, for each measure, the rows of the languages that have it."""
    found = []
    for measure, rows in usable.items():
        columns = {name: name for name in _COVARIATES}
        columns |= {"frequency_band": f"band_{measure}"} if measure in _BANDED else {}
        for against, column in columns.items():
            both = [(row[measure], row[column]) for row in rows if row[column] is not None]
            found.append({"measure": measure, "against": against} | rank_correlation(both))
        known = [(row[measure], genus) for row in rows if (genus := genus_of(row["language"]))]
        found.append({"measure": measure, "against": "genus"} | genus_closeness(known))
    return found


def rank_correlation(pairs: list[tuple[float, float]]) -> Row:
    """Spearman's rho, with a two-sided p-value by permutation."""
    row: Row = {"languages": len(pairs)}
    if len(pairs) < _FEWEST:
        return row | {"reason": f"fewer than {_FEWEST} languages have both values"}
    values = np.array(pairs).T
    ranks = np.sign(values[:, :, None] - values[:, None, :]).sum(axis=2)  # centred, and doubled
    if not ranks.any(axis=1).all():
        return row | {"reason": "one of the two is the same in every language"}
    a, b = ranks / np.linalg.norm(ranks, axis=1, keepdims=True)
    extreme = np.abs(_shuffled(a) @ b) >= abs(a @ b) - 1e-12
    return row | {"statistic": float(np.clip(a @ b, -1, 1)), "p_value": _p_value(extreme)}


def genus_closeness(pairs: list[tuple[float, str]]) -> Row:
    """The mean gap between languages of one genus over that between all; p is one-sided."""
    row: Row = {"languages": len(pairs)}
    values, genera = np.array([value for value, _ in pairs]), np.array([g for _, g in pairs])
    i, j = np.triu_indices(len(pairs), 1)
    related = genera[i] == genera[j]
    if len(pairs) < _FEWEST or related.all() or not related.any() or not np.ptp(values):
        return row | {"reason": f"it needs {_FEWEST} languages that differ, some of one genus"}
    samples = np.vstack([values, _shuffled(values)])
    gaps = np.abs(samples[:, i[related]] - samples[:, j[related]]).mean(axis=1)
    ratio = gaps[0] / np.abs(values[i] - values[j]).mean()
    return row | {"statistic": float(ratio), "p_value": _p_value(gaps[1:] <= gaps[0] + 1e-12)}


def _shuffled(values: Any) -> Any:
    return np.random.default_rng(0).permuted(np.tile(values, (_PERMUTATIONS, 1)), axis=1)


def _p_value(extreme: Any) -> float:
    return float((extreme.sum() + 1) / (len(extreme) + 1))

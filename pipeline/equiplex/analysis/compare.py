"""Which languages differ, which are equivalent, and how far apart they are."""

import math
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import chdtri, stdtrit

from equiplex import storage
from equiplex.analysis.confounds import confounds
from equiplex.analysis.report import report
from equiplex.errors import InputError
from equiplex.results.folder import REPORT, Results, load, publish, require_own, table_writer
from equiplex.results.schemas import MEASURES, conform

ALPHA = 0.05
DEFAULT_MARGIN = "10%"
Row = dict[str, Any]


def compare(path: storage.Location, margin: float | str = DEFAULT_MARGIN) -> Results:
    """Rewrite a result folder's comparisons and report for another ``margin``.

    It is a share of each measure's mean (``"10%"``), a number in the measures' own units, or a
    list that may name measures (``"5%,dimension=2"``).
    """
    results = load(path)
    tables = analyse(results.languages, results.run["settings"]["batch_size"], margin)
    if any(not table.equals(getattr(results, name)) for name, table in tables.items()):
        require_own(results.path, [REPORT])
        run_id = results.run["run_id"]
        writers = {
            f"{n}.parquet": table_writer(n, partial(list, [t]), run_id) for n, t in tables.items()
        }
        publish(results.path, run_id, writers)
        report(path)
        vars(results).update(tables)
    return results


def analyse(
    languages: pa.Table, batch_size: int, margin: float | str = DEFAULT_MARGIN
) -> dict[str, pa.Table]:
    """The tables ``comparisons``, ``spreads`` and ``confounds``."""
    margins, rows = _margins(margin), languages.to_pylist()
    usable = {measure: comparable(rows, measure, batch_size) for measure in MEASURES}
    # Bonferroni over all pairs and measures: it holds however the comparisons depend on each other.
    level = ALPHA / max(sum(math.comb(len(some), 2) for some in usable.values()), 1)
    pairs, spreads = [], []
    for measure, some in usable.items():
        summary: Row = {"measure": measure, "languages": len(some)}
        left_out = [r["language"] for r in rows if r[measure] is not None and r not in some]
        if left_out:
            why = (
                f"under {batch_size:,} distinct sentences"
                if measure == "dimension"
                else "no interval"
            )
            summary["reason"] = f"left out, with {why}: {', '.join(left_out)}"
        if len(some) < 2:
            spreads.append({"reason": "fewer than two languages have it"} | summary)
            continue
        values, errors = (
            np.array([r[key] for r in some]) for key in (measure, f"{measure}_stderr")
        )
        amount, relative = margins[measure]
        bound = amount * abs(values.mean()) if relative else amount
        found = [_pair(a, b, measure, level, bound) for a, b in combinations(some, 2)]
        verdicts = [pair["verdict"] for pair in found]
        pairs += found
        spreads.append(
            summary
            | {"mean": values.mean(), "margin": bound}
            | dict(
                zip(("spread", "spread_low", "spread_high"), spread(values, errors), strict=True)
            )
            | {"smallest_margin": max(pair["smallest_margin"] for pair in found)}
            | {v: verdicts.count(v) for v in ("different", "equivalent", "undecided")}
        )
    return {
        "comparisons": conform("comparisons", pairs),
        "spreads": conform("spreads", spreads),
        "confounds": conform("confounds", confounds(usable)),
    }


def comparable(rows: list[Row], measure: str, batch_size: int) -> list[Row]:
    """Dimension depends on scale, so a language with a smaller batch is not compared on it."""
    return [
        row
        for row in rows
        if row[f"{measure}_stderr"]
        and (measure != "dimension" or row["dimension_batch_size"] == batch_size)
    ]


def _pair(a: Row, b: Row, measure: str, level: float, margin: float) -> Row:
    """Welch's interval. Only one that lies within the margin supports "equal"."""
    variances = np.array([a[f"{measure}_stderr"], b[f"{measure}_stderr"]]) ** 2
    df = variances.sum() ** 2 / np.sum(variances**2 / [a[f"{measure}_df"], b[f"{measure}_df"]])
    reach = float(stdtrit(df, 1 - level / 2) * np.sqrt(variances.sum()))
    difference = a[measure] - b[measure]
    smallest = abs(difference) + reach
    verdict = "different" if abs(difference) > reach else "undecided"
    return {
        "measure": measure,
        "a": a["language"],
        "b": b["language"],
        "difference": difference,
        "verdict": "equivalent" if smallest <= margin else verdict,
        "low": difference - reach,
        "high": difference + reach,
        "margin": margin,
        "smallest_margin": smallest,
    }


def spread(values: Any, errors: Any) -> tuple[float, float, float]:
    """The standard deviation between languages beyond their sampling error, and its interval.

    This is the Paule-Mandel estimate, with the interval from profiling Cochran's Q.
    """
    df = len(values) - 1
    targets = np.array([df, chdtri(df, ALPHA / 2), chdtri(df, 1 - ALPHA / 2)])
    low, high = np.zeros(3), np.sqrt(df * values.var(ddof=1) / targets)
    for _ in range(60):  # Q falls as the spread grows
        middle = (low + high) / 2
        weights = 1 / (errors**2 + middle[:, None] ** 2)
        means = (weights @ values / weights.sum(axis=1))[:, None]
        above = np.sum(weights * (values - means) ** 2, axis=1) > targets
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return float(low[0]), float(low[1]), float(low[2])


def _margins(margin: float | str) -> dict[str, tuple[float, bool]]:
    """For each measure the amount, and whether it is a share of the mean."""
    given = {}
    for part in f"{DEFAULT_MARGIN},{margin}".split(","):
        measure, _, text = (piece.strip() for piece in part.rpartition("="))
        try:
            amount = float(text.removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 < amount < math.inf or measure not in ("", *MEASURES):
            raise InputError(
                f"--margin {margin}: give a positive share or number, such as 10% or 0.05, perhaps "
                f"as MEASURE=0.05 for one of {', '.join(MEASURES)}"
            )
        given[measure] = (amount / 100, True) if text.endswith("%") else (amount, False)
    return {measure: given.get(measure, given[""]) for measure in MEASURES}

"""An estimate with its error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from equiplex.numerics import Array
from equiplex.numerics.halves import degrees_of_freedom


def running_mean(values: Array) -> Array:
    """The means of the first row, of the first two rows, and so on."""
    return np.asarray((np.cumsum(values, axis=0).T / np.arange(1, len(values) + 1)).T)


@dataclass(frozen=True)
class Estimate:
    value: float
    stderr: float | None = None
    """None where the sample is too small to estimate it from."""
    df: int = 0
    """Degrees of freedom of ``stderr``."""
    deviations: Array | None = None
    """Its error in each split of the text (see ``halves``), by which languages are paired."""

    @classmethod
    def of_mean(cls, values: Sequence[float]) -> Estimate:
        """The mean of independent values."""
        n = len(values)
        stderr = float(np.std(values, ddof=1) / np.sqrt(n)) if n > 1 else None
        return cls(float(np.mean(values)), stderr, n - 1)

    @classmethod
    def of_splits(cls, value: float, deviations: Array, units: int) -> Estimate:
        """From half the difference between the halves of each split of so many ``units``.

        A split that leaves a half too little to measure is NaN.
        """
        known = np.isfinite(deviations)
        if units < 2 or known.mean() < 0.5:
            return cls(float(value))
        filled = np.where(known, deviations, 0) / np.sqrt(known.mean())
        stderr = float(np.sqrt(np.mean(filled**2)))
        return cls(float(value), stderr, degrees_of_freedom(units), filled)

    @classmethod
    def mean_of_models(cls, parts: Sequence[Estimate]) -> Estimate:
        """The mean of estimates from the same text, whose errors therefore go together."""
        value = float(np.mean([part.value for part in parts]))
        splits = [part.deviations for part in parts if part.deviations is not None]
        if len(parts) == 1 or len(splits) < len(parts):
            return replace(max(parts, key=lambda part: part.stderr or 0), value=value)
        deviations = np.mean(splits, axis=0)
        return cls(value, float(np.sqrt(np.mean(deviations**2))), parts[0].df, deviations)

    def widened(self, deviations: Array) -> Estimate:
        """With a further source of error, given for the same splits."""
        if self.deviations is None:
            return self
        both = self.deviations + deviations
        return replace(self, stderr=float(np.sqrt(np.mean(both**2))), deviations=both)

    def interval(self, least: float = -math.inf, most: float = math.inf) -> tuple[float, float]:
        """At 95%, cut to the values that the quantity can take."""
        reach = float(stdtrit(self.df, 0.975)) * (self.stderr or 0.0)
        return max(self.value - reach, least), min(self.value + reach, most)

    def columns(
        self, name: str, least: float = -math.inf, most: float = math.inf
    ) -> dict[str, float | int | None]:
        """The value and its 95% interval, as the result tables name them."""
        if self.stderr is None:
            return {name: float(self.value)}
        low, high = self.interval(least, most)
        return {
            name: float(self.value),
            f"{name}_stderr": float(self.stderr),
            f"{name}_df": self.df,
            f"{name}_low": float(low),
            f"{name}_high": float(high),
        }

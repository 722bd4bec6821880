"""An estimate with its error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    value: float
    stderr: float | None = None
    """None where a single word leaves nothing to estimate it from."""
    df: int = 0
    """Degrees of freedom of ``stderr``."""

    @classmethod
    def of_mean(cls, values: Sequence[float]) -> "Estimate":
        n = len(values)
        stderr = float(np.std(values, ddof=1) / np.sqrt(n)) if n > 1 else None
        return cls(float(np.mean(values)), stderr, n - 1)

    def columns(self, name: str) -> dict[str, float | int | None]:
        """The value and its 95% interval, as the result tables name them."""
        if self.stderr is None:
            return {name: float(self.value)}
        reach = float(stdtrit(self.df, 0.975) * self.stderr)
        return {
            name: float(self.value),
            f"{name}_stderr": float(self.stderr),
            f"{name}_df": self.df,
            f"{name}_low": float(self.value - reach),
            f"{name}_high": float(self.value + reach),
        }

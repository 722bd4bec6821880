"""Data as the report carries it."""

import json
import math
from typing import Any


def to_json(value: Any) -> str:
    """JSON that can stand inside a script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def short(value: Any) -> Any:
    """A float with six digits. NaN is how NumPy holds a null."""
    if not isinstance(value, float):
        return value
    return None if math.isnan(value) else float(f"{value:.6g}")

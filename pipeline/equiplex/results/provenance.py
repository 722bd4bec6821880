"""What `run.json` records."""

import platform
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from icu4py import icu_version

from equiplex.results.schemas import FORMAT_VERSION
from equiplex.study import Study

_PACKAGES = "equiplex torch transformers tokenizers numpy numba scipy scikit-learn pyarrow dask ray"


class Stopwatch:
    """Seconds spent in each stage, summed over languages."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self._seconds: Counter[str] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                self._seconds[stage] += time.monotonic() - start  # type: ignore[assignment]

    def seconds(self) -> dict[str, float]:
        stages = {stage: self._seconds[stage] for stage in ("prepare", "embed", "sweep", "reduce")}
        return {
            k: round(v, 3) for k, v in (stages | {"total": time.monotonic() - self.started}).items()
        }


def describe_run(study: Study, corpus: str, executor: str, **facts: Any) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "run_id": uuid.uuid4().hex,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "corpus": corpus,
        "settings": study.model_dump(mode="json") | {"executor": executor},
        **facts,
        "versions": {name: version(name) for name in _PACKAGES.split()}
        | {"python": platform.python_version(), "icu": icu_version},
    }

"""Everything in this process, one thing after another."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from equiplex.encoders.devices import best_device


class Local:
    name = "local"

    def __init__(self, gpus: int | None) -> None:
        self.gpus = gpus

    def has_gpu(self) -> bool:
        return self.gpus != 0 and best_device() != "cpu"

    def each[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return [function(item) for item in items]

    def call[R](self, function: Callable[..., R], *arguments: Any) -> R:
        return function(*arguments)

    def call_with_dask[R](self, function: Callable[..., R], *arguments: Any) -> R:
        return function(*arguments, None)

    def on_device[T](
        self, function: Callable[[T, str | None], None], jobs: Sequence[T], *, first: bool = False
    ) -> Iterator[T]:
        for job in jobs:
            function(job, best_device() if self.has_gpu() else "cpu")
            yield job

    def require_shared(self, work: str, *others: str) -> None:
        """Nothing to check: this process is the only worker, and it sees its own files."""

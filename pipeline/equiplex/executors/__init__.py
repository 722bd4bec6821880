"""Where the stages run: in this process, or on Ray. Only this package imports Ray."""

import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from equiplex.executors.local import Local
from equiplex.study import Study


class Executor(Protocol):
    name: str

    def has_gpu(self) -> bool:
        """Whether the models will run on a GPU."""

    def each[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """``function`` of every item, in this process: in threads, if they can wait on workers."""

    def call[R](self, function: Callable[..., R], *arguments: Any) -> R:
        """Run ``function(*arguments)`` on any worker's CPU, and return its result."""

    def call_with_dask[R](self, function: Callable[..., R], *arguments: Any) -> R:
        """As ``call``, with a Dask scheduler as the last argument, or None for one process."""

    def on_device[T](
        self, function: Callable[[T, str | None], None], jobs: Sequence[T], *, first: bool = False
    ) -> Iterable[T]:
        """Run ``function(job, device)`` where the models are; yield each job as it ends.

        With ``first``, these jobs start before any that are already waiting.
        """

    def require_shared(self, work: str, *others: str) -> None:
        """Raise InputError if a worker cannot see the ``work`` folder or the other paths."""


def cluster_address() -> str | None:
    """The address of the Ray cluster that this process is in, if any."""
    if address := os.environ.get("RAY_ADDRESS"):
        # An HTTP address tells `ray job` where a remote cluster is.
        return None if address == "local" or address.startswith(("http:", "https:")) else address
    folder = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    try:  # `ray start` leaves the address here, and a killed cluster leaves it stale
        address = Path(folder, "ray", "ray_current_cluster").read_text().strip()
        host, _, port = address.rpartition(":")
        socket.create_connection((host, int(port)), timeout=1).close()
    except OSError, ValueError:
        return None
    return address


def _ray_is_at_hand(study: Study) -> bool:
    """Whether this process is in a Ray cluster, or has several GPUs to use."""
    if ("ray" in sys.modules and sys.modules["ray"].is_initialized()) or cluster_address():
        return True
    if study.gpus in (0, 1) or not Path("/dev/nvidiactl").exists():
        return False
    import torch

    return torch.cuda.device_count() > 1


@contextmanager
def open_executor(study: Study) -> Iterator[Executor]:
    if study.executor == "ray" or (study.executor is None and _ray_is_at_hand(study)):
        from equiplex.executors.on_ray import open_ray

        with open_ray(cluster_address(), study.gpus) as executor:
            yield executor
    else:
        yield Local(study.gpus)

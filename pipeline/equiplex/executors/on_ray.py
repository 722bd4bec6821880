"""The stages on Ray: every language at once, with tasks for CPU work and actors for the models."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from equiplex import storage
from equiplex.errors import InputError
from equiplex.executors.connection import connected, gpus_on_offer, live_nodes, present
from equiplex.executors.pool import POLL_SECONDS, Pool, wait_for

_MOST_DRIVERS = 256
_LOSSES = (
    exceptions.NodeDiedError,
    exceptions.ObjectLostError,
    exceptions.OutOfMemoryError,
    exceptions.WorkerCrashedError,
)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


# Ray repeats a task whose own process dies. A task that starts Dask tasks sees their deaths as
# exceptions, so those must make Ray repeat it too.
_RETRIES: dict[str, Any] = {"max_retries": 5, "retry_exceptions": list(_LOSSES)}
_task: Any = ray.remote(**_RETRIES)(_call)


def _dask_on_ray(graph: Any, keys: Any, **options: Any) -> Any:
    from ray.util.dask import ray_dask_get

    return ray_dask_get(graph, keys, **options)


def _unseen(places: Sequence[str], _device: str | None = None) -> list[str]:
    def seen(place: str) -> bool:
        try:
            return storage.exists(place)
        except Exception:  # no credentials, no route, no such filesystem
            return False

    return [place for place in places if not seen(place)]


@contextmanager
def open_ray(address: str | None, most_gpus: int | None) -> Iterator[OnRay]:
    with connected(address) as private:
        executor = OnRay(partial(_gpus, most_gpus, private))
        try:
            yield executor
        finally:
            executor.close()


def _gpus(most: int | None, private: bool) -> int:
    """How many GPUs to use. On a cluster, ``most`` is asked for even if none is there yet."""
    if private:
        return present("GPU") if most is None else min(present("GPU"), most)
    return max(present("GPU"), gpus_on_offer()) if most is None else most


class _Turns:
    """A semaphore whose size, ``room()``, changes as nodes join and leave."""

    def __init__(self, room: Callable[[], int], stopped: threading.Event) -> None:
        self.room, self.stopped = room, stopped
        self.inside, self.changed = 0, threading.Condition()

    def __enter__(self) -> None:
        with self.changed:
            while not self.stopped.is_set() and self.inside and self.inside >= self.room():
                self.changed.wait(1)
            if self.stopped.is_set():
                raise futures.CancelledError
            self.inside += 1

    def __exit__(self, *_: object) -> None:
        with self.changed:
            self.inside -= 1
            self.changed.notify()


class OnRay:
    name = "ray"

    def __init__(self, gpus: Callable[[], int]) -> None:
        self.stopped = threading.Event()
        self.pool = Pool(gpus, self.stopped)
        self.drivers = futures.ThreadPoolExecutor(_MOST_DRIVERS)
        # Tasks that queued in Ray would have the autoscaler rent GPU machines for their CPUs.
        self.cpus = _Turns(lambda: present("CPU"), self.stopped)
        # A task that waits for Dask's tasks gives back its CPU, but not its memory.
        self.shuffles = _Turns(lambda: present("CPU") // 2, self.stopped)

    def close(self) -> None:
        self.stopped.set()
        self.drivers.shutdown(cancel_futures=True)
        self.pool.join()

    def has_gpu(self) -> bool:
        return self.pool.gpus() > 0

    def each[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(self.drivers.map(function, items))

    def call[R](self, function: Callable[..., R], *arguments: Any) -> R:
        with self.cpus:
            result: R = self._get(_task.remote(function, *arguments))
        return result

    def call_with_dask[R](self, function: Callable[..., R], *arguments: Any) -> R:
        with self.shuffles:
            return self.call(function, *arguments, _dask_on_ray)

    def on_device[T](
        self, function: Callable[[T, str | None], Any], jobs: Sequence[T], *, first: bool = False
    ) -> Iterator[T]:
        pending = dict(zip(self.pool.submit(function, jobs, first), jobs, strict=True))
        errors = []
        for future in self._completed(pending):
            if error := future.exception():
                errors.append(error)
            else:
                yield pending[future]
        if errors:
            raise errors[0]

    def require_shared(self, work: str, *others: str) -> None:
        marker = storage.scratch_name(f"{work}/probe")
        storage.write_facts(marker, None)
        places = [marker, *others]
        try:
            unseen = self._unseen_on_nodes(places)
            if not unseen and self.pool.gpus() and not present("GPU"):
                # The GPU workers have not started. Sending the question as a job starts one.
                (probe,) = self._completed(self.pool.submit(_unseen, [places], True))
                unseen = probe.result()
        finally:
            storage.remove(marker)
        if unseen:
            place = f"--out {work.rpartition('/')[0]}" if marker in unseen else unseen[0]
            raise InputError(
                f"the cluster's workers cannot see {place}; use storage that all nodes share "
                "and have access to, such as s3://BUCKET/PATH"
            )

    def _unseen_on_nodes(self, places: list[str]) -> list[str]:
        nodes = [NodeAffinitySchedulingStrategy(node, soft=False) for node in live_nodes()]
        probes = [
            _task.options(num_cpus=0, scheduling_strategy=node).remote(partial(_unseen, places))
            for node in nodes
        ]
        unseen = []
        for probe in probes:
            with suppress(exceptions.TaskUnschedulableError, *_LOSSES):  # the node has just left
                unseen += self._get(probe)
        return unseen

    def _get(self, reference: Any) -> Any:
        try:
            return wait_for(reference, self.stopped.is_set)
        except futures.CancelledError:
            ray.cancel(reference, force=True)
            raise

    def _completed(self, jobs: Iterable[futures.Future[Any]]) -> Iterator[futures.Future[Any]]:
        pending = set(jobs)
        while pending:
            if self.stopped.is_set():
                raise futures.CancelledError
            done, pending = futures.wait(pending, POLL_SECONDS, futures.FIRST_COMPLETED)
            yield from done

"""The stages on Ray: every language at once, with tasks for CPU work and actors for the models."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from equiplex import storage
from equiplex.errors import InputError
from equiplex.executors.connection import connected
from equiplex.executors.pool import Pool, wait_for

T = TypeVar("T")
R = TypeVar("R")

_MOST_DRIVERS = 256


@ray.remote(max_retries=5)
def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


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
def open_ray(address: str | None, gpus: int | None) -> Iterator["OnRay"]:
    with connected(address):
        executor = OnRay(gpus)
        try:
            yield executor
        finally:
            executor.stopped.set()
            executor.drivers.shutdown(cancel_futures=True)
            executor.pool.join()


class OnRay:
    name = "ray"

    def __init__(self, gpus: int | None) -> None:
        self.stopped = threading.Event()
        self.pool = Pool(gpus, self.stopped)
        self.drivers = futures.ThreadPoolExecutor(_MOST_DRIVERS)
        # A task that waits for Dask's tasks gives back its CPU, but not its memory.
        self.shuffles = threading.Semaphore(max(1, int(ray.cluster_resources().get("CPU", 1)) // 2))

    def each(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(self.drivers.map(function, items))

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        result: R = self._get(_task.remote(function, *arguments))
        return result

    def call_with_dask(self, function: Callable[..., R], *arguments: Any) -> R:
        with self.shuffles:
            return self.call(function, *arguments, _dask_on_ray)

    def on_device(
        self, function: Callable[[T, str | None], Any], jobs: Sequence[T], *, first: bool = False
    ) -> Iterator[T]:
        pending = {self.pool.submit(function, job, first): job for job in jobs}
        errors = []
        for future in self._completed(set(pending)):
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
            unseen = [place for node in ray.nodes() for place in self._unseen_on(node, places)]
            if self.pool.gpus() and not ray.cluster_resources().get("GPU"):
                # The workers are yet to start. One must, if only a local path stands in the way.
                local = [place for place in places if storage.is_local(place)]
                probes = {self.pool.submit(_unseen, local, True)} if local else set()
                unseen += [place for probe in self._completed(probes) for place in probe.result()]
        finally:
            storage.remove(marker)
        if unseen:
            place = f"--out {work.rpartition('/')[0]}" if marker in unseen else unseen[0]
            raise InputError(
                f"the cluster's workers cannot see {place}; use storage that all nodes share, "
                "such as s3://BUCKET/PATH"
            )

    def _unseen_on(self, node: dict[str, Any], places: list[str]) -> list[str]:
        if not node["Alive"] or node["NodeID"] == ray.get_runtime_context().get_node_id():
            return []
        there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        probe = _task.options(num_cpus=0, scheduling_strategy=there)
        try:
            return list(self._get(probe.remote(partial(_unseen, places))))
        except RayError:  # the node has just left
            return []

    def _get(self, reference: Any) -> Any:
        try:
            return wait_for(reference, self.stopped.is_set)
        except futures.CancelledError:
            ray.cancel(reference, force=True)
            raise

    def _completed(self, pending: set[futures.Future[Any]]) -> Iterator[futures.Future[Any]]:
        while pending:
            if self.stopped.is_set():
                raise futures.CancelledError
            done, pending = futures.wait(pending, 0.2, futures.FIRST_COMPLETED)
            yield from done

"""Work shared out among the processor's cores, in threads."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


_worker = threading.local()


def in_parallel[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map over all cores. Small matrix products scale better side by side than split.

    A call from inside ``function`` shares the same threads, and so uses any that are idle.
    """
    if len(items) < 2 or CORES == 1:
        return [function(item) for item in items]
    if outer := getattr(_worker, "pool", None):
        # Waiting for an item that no thread has taken could be for ever, so this one takes it.
        offers = [outer.submit(function, item) for item in items]
        own = {i: function(items[i]) for i, offer in enumerate(offers) if offer.cancel()}
        return [own[i] if i in own else offer.result() for i, offer in enumerate(offers)]
    with _thread_pools().limit(limits=1, user_api="blas"):
        pool: ThreadPoolExecutor = ThreadPoolExecutor(
            CORES, initializer=lambda: setattr(_worker, "pool", pool)
        )
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)

"""Batches side by side on a CPU.

Cores that share one batch wait for each other after every step, and for Python between steps.
Cores with a batch each do not.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import torch


def side_by_side[T, R](
    function: Callable[[T], R], batches: Iterable[T], threads: int
) -> Iterator[R]:
    """``map``, on so many threads, which share out the cores that torch may use."""
    if threads == 1:
        yield from map(function, batches)
        return
    cores, pool = torch.get_num_threads(), ThreadPoolExecutor(threads)
    started: deque[Future[R]] = deque()
    torch.set_num_threads(cores // threads)  # for this thread, and for those that start later
    try:
        for batch in batches:
            started.append(pool.submit(function, batch))
            if len(started) > 2 * threads:  # finished batches must not pile up in memory
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)

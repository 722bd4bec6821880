"""Runs the tasks that are not finished, each after its inputs and each only once."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from functools import partial

from equiplex.errors import StaleWorkError, first_line
from equiplex.executors import Executor
from equiplex.progress import Progress
from equiplex.results.provenance import Stopwatch
from equiplex.tasks.embed import encoder_for
from equiplex.tasks.task import Task, forget_task_of, perform
from equiplex.workflow.state import LanguageState

_MOST_REPAIRS = 3
"""Of one piece of work. If it is still stale then, something keeps spoiling it."""


class _RepairedError(Exception):
    """Stale work has been forgotten, and the flow must start again to redo it."""


class Scheduler:
    """On Ray, each language has a thread here that waits for its tasks."""

    def __init__(self, executor: Executor, progress: Progress, clock: Stopwatch) -> None:
        self.executor, self.progress, self.clock = executor, progress, clock
        self._lock = threading.Lock()
        self._started: dict[str, Future[None]] = {}
        self._finished: set[str] = set()
        self._repairs: Counter[str] = Counter()
        self._stale: set[str] = set()
        self._left_to_embed = 0

    def until_sound[R](self, flow: Callable[[], R]) -> R:
        """Call ``flow`` until it meets no stale work. Each call finds all the sound work done."""
        while True:
            self._repairs.update(self._stale)
            self._started, self._finished, self._stale = {}, set(), set()
            try:
                return flow()
            except _RepairedError:
                pass
            except StaleWorkError as error:
                if not self._forget(error):
                    raise
            finally:
                encoder_for.cache_clear()

    def for_each_language(
        self,
        step: Callable[[LanguageState], None],
        languages: Sequence[LanguageState],
        bar: str | None = None,
    ) -> None:
        """One language's failure is recorded, and stops no other."""

        def attempt(language: LanguageState) -> None:
            try:
                step(language)
            except CancelledError:
                raise
            except Exception as error:
                if not (isinstance(error, StaleWorkError) and self._forget(error)):
                    language.error = error
                    self.progress.failed(language.tag, first_line(error))
            if bar:
                self.progress.advance(bar, 1)

        if bar:
            self.progress.expect(bar, len(languages))
        self.executor.each(attempt, languages)
        if self._stale:
            raise _RepairedError

    def finish_model_by_model(self, languages: Sequence[LanguageState]) -> None:
        """Finish the tasks of each language's latest pass, loading each model once."""

        def goals(language: LanguageState, model: str | None) -> list[Task]:
            tasks = [] if language.error else language.passes[-1].tasks
            return [task for task in tasks if task.model == model]

        def step(model: str | None, language: LanguageState) -> None:
            for task in goals(language, model):  # one that waits for the pivots holds up no other
                self.finish([task])

        models = dict.fromkeys(task.model for each in languages for task in each.passes[-1].tasks)
        for model in sorted(models, key=lambda name: name is None):  # one may be loaded already
            some = [language for language in languages if goals(language, model)]
            waiting = self.unfinished([task for each in some for task in goals(each, model)])
            self._left_to_embed = sum(task.size for task in waiting)
            self.progress.expect("embed", self._left_to_embed)
            self.for_each_language(partial(step, model), some, "measure")

    def unfinished(self, goals: Iterable[Task]) -> list[Task]:
        """The tasks that must run for ``goals`` to be finished, those included."""
        found: dict[str, Task] = {}
        while goals := [task for task in self._waiting(goals) if task.key not in found]:
            found |= {task.key: task for task in goals}
            goals = [needed for task in goals for needed in task.inputs]
        return list(found.values())

    def finish(self, tasks: Sequence[Task]) -> None:
        """Return when all are finished. One that another thread has started is waited for."""
        if not (waiting := self._waiting(tasks)):
            return
        self.finish([needed for task in waiting for needed in task.inputs])
        with self._lock:
            mine = [task for task in waiting if task.key not in self._started]
            self._started |= {task.key: Future() for task in mine}
        try:
            for stage in dict.fromkeys(task.stage for task in mine):
                with self.clock(stage):
                    self._run([task for task in mine if task.stage == stage])
        except BaseException as error:
            for task in mine:
                if not self._started[task.key].done():
                    self._started[task.key].set_exception(error)
            raise
        for task in waiting:
            self._started[task.key].result()

    def _waiting(self, tasks: Iterable[Task]) -> list[Task]:
        distinct = {task.key: task for task in tasks if task.key not in self._finished}
        self._finished.update([key for key, task in distinct.items() if task.finished()])
        return [task for key, task in distinct.items() if key not in self._finished]

    def _run(self, tasks: list[Task]) -> None:
        if on_device := [task for task in tasks if task.runs_on == "device"]:
            # Work on vectors overtakes embedding, so that languages finish one after another.
            first = not any(task.size for task in on_device)
            for task in self.executor.on_device(perform, on_device, first=first):
                self._done(task)
        for task in tasks:
            if task.runs_on != "device":
                call = (
                    self.executor.call_with_dask if task.runs_on == "dask" else self.executor.call
                )
                call(perform, task)
                self._done(task)

    def _done(self, task: Task) -> None:
        self._finished.add(task.key)
        self._started[task.key].set_result(None)
        if task.size:
            self.progress.advance("embed", task.size)
            self._left_to_embed -= task.size
            if not self._left_to_embed:
                encoder_for.cache_clear()  # leaves the memory to the vectors of a whole corpus

    def _forget(self, error: StaleWorkError) -> bool:
        """Have the stale work done again, unless that has been tried too often."""
        cause = error.file or first_line(error)
        if self._repairs[cause] >= _MOST_REPAIRS:
            return False
        self._stale.add(cause)
        if error.file:
            forget_task_of(error.file)
        return True

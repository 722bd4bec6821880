"""A task: one unit of work from files to files, which is done once and then found again."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, ClassVar, Literal

import pyarrow as pa

from equiplex import storage
from equiplex.study import Study

Facts = dict[str, Any]
"""What a task tells about its work, in values that JSON can hold."""

_FACTS = "facts"
library_version = cache(version)


@dataclass(frozen=True)
class Work:
    """What all the tasks of a run share."""

    folder: str
    study: Study


@dataclass(frozen=True)
class StoredTable:
    """A file of an earlier task, known by its content.

    A task that takes this, and not the earlier task, is kept as long as the content is the same.
    """

    file: str
    key: str

    def read(self) -> pa.Table:
        return storage.read_table(self.file)


@dataclass(frozen=True, eq=False)
class Task:
    """A subclass gives its inputs as fields, sets the class variables, and writes ``run``.

    Its files are named by its ``key``, a hash of all of those. Fields that are tasks, or tuples of
    tasks, are finished first. A field made with ``compare=False`` is left out of the key.
    """

    version: ClassVar[int]
    """Raise it when the same input would give another result. Earlier tasks are kept."""
    stage: ClassVar[str] = "reduce"
    """Its folder, and the heading under which it is timed."""
    settings: ClassVar[str] = ""
    """The settings that it reads, parted by spaces. It can read no others."""
    libraries: ClassVar[str] = "numpy numba scipy"
    """Those that its result rests on: after an upgrade the work is done again."""
    runs_on: ClassVar[Literal["cpu", "device", "dask"]] = "cpu"

    work: Work

    def run(self, helper: Any) -> Facts:
        """Write the files, and return the facts.

        ``helper`` is the torch device or Dask's scheduler, as ``runs_on`` asks.
        """
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The characters that it embeds, for the progress bar."""
        return 0

    @cached_property
    def model(self) -> str | None:
        """The name of the model whose vectors it makes or uses."""
        return next((task.model for task in self.inputs if task.model), None)

    @cached_property
    def study(self) -> Study:
        return self.work.study.only(self.settings)

    @cached_property
    def inputs(self) -> list[Task]:
        values = [getattr(self, field.name) for field in fields(self)]
        items = (item for v in values for item in (v if isinstance(v, tuple) else (v,)))
        return [item for item in items if isinstance(item, Task)]

    @cached_property
    def key(self) -> str:
        own = [getattr(self, f.name) for f in fields(self) if f.compare and f.name != "work"]
        return storage.key(
            type(self).__name__,
            self.version,
            self.study.subset(self.settings),
            [library_version(name) for name in self.libraries.split()],
            _identity(own),
        )

    def file(self, part: str) -> str:
        return f"{self.work.folder}/{self.stage}/{self.key}-{part}.arrow"

    def write(self, part: str, table: pa.Table) -> None:
        storage.write_table(self.file(part), table)

    def read(self, part: str) -> pa.Table:
        return storage.read_table(self.file(part))

    @cached_property
    def facts(self) -> Facts:
        """What ``run`` returned. Only a finished task has them."""
        facts: Facts = storage.read_facts(self.file(_FACTS))
        return facts

    def finished(self) -> bool:
        """The facts are written last, so they show that all its files were written."""
        return storage.exists(self.file(_FACTS))


def perform(task: Task, helper: Any = None) -> None:
    """What an executor calls, in whichever process it chooses."""
    if not task.finished():  # a worker may have finished it and died before it could say so
        storage.write_facts(task.file(_FACTS), task.run(helper))


def forget_task_of(file: str) -> None:
    """Make the task that wrote ``file`` unfinished."""
    folder, _, name = file.rpartition("/")
    storage.remove(f"{folder}/{name.partition('-')[0]}-{_FACTS}.arrow")


def _identity(value: Any) -> Any:
    """What stands for a task's field in its key."""
    if hasattr(value, "key"):
        return value.key
    if is_dataclass(value):
        return [_identity(getattr(value, field.name)) for field in fields(value) if field.compare]
    return [_identity(item) for item in value] if isinstance(value, tuple | list) else value

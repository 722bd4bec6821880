"""The stages in order: prepare, embed, sweep, reduce. Work that is already done is skipped."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from equiplex import storage
from equiplex.corpus.sources import find_sources
from equiplex.errors import InputError, first_line
from equiplex.executors import Executor, open_executor
from equiplex.jobs import Language
from equiplex.outcome import conclude, preview
from equiplex.plan import make_plans, require_engine, shared_inputs
from equiplex.progress import Progress
from equiplex.results.folder import WORK, Results, require_own
from equiplex.results.provenance import Stopwatch
from equiplex.stages.dimension import dimension
from equiplex.stages.embed import embed, encoder_for
from equiplex.stages.group import group
from equiplex.stages.prepare import prepare
from equiplex.stages.reduce import reduce
from equiplex.stages.sweep import sweep
from equiplex.study import PRESET_NOTES, Study, make_study


def run(
    corpus: storage.Location,
    out: storage.Location | None = None,
    *,
    progress: Progress | None = None,
    **settings: Any,
) -> Results:
    """Measure the languages of ``corpus`` and write the tables to the folder or URL ``out``.

    ``settings`` are the flags of ``equiplex run``, with underscores. If some languages fail, the
    others' results are written, and then a ``LanguagesFailedError`` names the causes.
    """
    study, progress, clock = make_study(**settings), progress or Progress(), Stopwatch()
    if not corpus or not (out or study.dry_run):
        raise InputError("give a corpus, and a folder for the results with --out")
    folder = storage.absolute(out) if out else ""
    work = f"{folder}/{WORK}"
    sources, notes = find_sources(corpus, study, own=folder)
    notes += [PRESET_NOTES[study.preset]] if study.preset in PRESET_NOTES else []
    languages = [Language(plan) for plan in make_plans(sources, study)]
    for note in notes:
        progress.say(note)
    if study.dry_run:
        return preview(languages, study, os.fspath(corpus), notes, progress)
    storage.require_writable(folder, f"--out {out}")
    require_own(folder)
    executor = work_through(languages, study, work, progress, clock)
    return conclude(languages, study, os.fspath(corpus), folder, executor, notes, clock)


def work_through(
    languages: list[Language], study: Study, work: str, progress: Progress, clock: Stopwatch
) -> str:
    """Take every language through the stages. Returns the name of the executor."""
    with open_executor(study) as executor:
        executor.require_shared(work, *shared_inputs([language.plan for language in languages]))
        if study.engine == "cuml":
            list(executor.on_device(require_engine, [study.engine]))
        flow = _Flow(study, work, executor, progress, clock, last=languages[-1])
        progress.expect("prepare", len(languages))
        try:
            executor.each(flow.isolated(flow.prepare, "prepare"), languages)
            progress.expect("measure", len(languages))
            executor.each(flow.isolated(flow.measure, "measure"), languages)
        finally:
            encoder_for.cache_clear()
        return executor.name


@dataclass(frozen=True)
class _Flow:
    study: Study
    work: str
    executor: Executor
    progress: Progress
    clock: Stopwatch
    last: Language

    def prepare(self, language: Language) -> None:
        plan = language.plan
        with self.clock("prepare"):
            prepared = self.executor.call(
                prepare, plan.source, self.study, plan.listed, plan.keep_tokens, self.work
            )
        language.lay_out(prepared, self.study)
        self.progress.expect("embed", sum(job.size for job in language.to_embed))

    def measure(self, language: Language) -> None:
        executor, study, reduction = self.executor, self.study, language.reduction
        with self.clock("embed"):
            for done in executor.on_device(embed, language.to_embed):
                self.progress.advance("embed", done.size)
        if language is self.last:
            encoder_for.cache_clear()  # leaves the memory to the vectors of a whole corpus
        with self.clock("sweep"):
            if language.to_group:
                executor.call_with_dask(group, language.to_group)
            list(executor.on_device(sweep, language.to_sweep, first=True))
        with self.clock("reduce"):
            if reduction and not reduction.finished():
                executor.call(reduce, reduction, study)
            for job in language.dimensions.values():
                if not storage.finished(job.file(study)):
                    executor.call(dimension, job, study)

    def isolated(self, step: Callable[[Language], None], stage: str) -> Callable[[Language], None]:
        """One language's failure is recorded, and stops no other."""

        def attempt(language: Language) -> None:
            try:
                if not language.error:
                    step(language)
            except CancelledError:
                raise
            except Exception as error:
                language.error = error
                self.progress.failed(language.tag, first_line(error))
            self.progress.advance(stage, 1)

        return attempt

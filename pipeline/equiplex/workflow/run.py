"""``equiplex run``: check the settings, do the work, and publish the results."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from equiplex import storage
from equiplex.analysis.compare import analyse
from equiplex.analysis.report import render
from equiplex.corpus.sources import find_sources
from equiplex.errors import InputError, first_line
from equiplex.executors import open_executor
from equiplex.progress import Progress
from equiplex.results.earlier import keep_earlier
from equiplex.results.folder import (
    REPORT,
    RUN,
    WORK,
    Results,
    Writer,
    publish,
    require_own,
    table_writer,
)
from equiplex.results.provenance import Stopwatch, describe_run
from equiplex.results.schemas import SCHEMAS, conform
from equiplex.study import PRESET_NOTES, make_study
from equiplex.tasks.embed import Embed
from equiplex.tasks.task import Work
from equiplex.workflow.flow import measure_corpus
from equiplex.workflow.gather import gather_tables, occurrences_of, run_facts
from equiplex.workflow.preflight import check_workers, in_float16, plan_run
from equiplex.workflow.scheduler import Scheduler
from equiplex.workflow.settings import read_config
from equiplex.workflow.state import RunState

Describe = Callable[[RunState, Scheduler], dict[str, Any]]


class LanguagesFailedError(InputError):
    """Some languages failed. ``results`` holds the others', and is None if all failed."""

    def __init__(self, message: str, results: Results | None = None) -> None:
        super().__init__(message)
        self.results = results


def run(
    corpus: storage.Location | None = None,
    out: storage.Location | None = None,
    *,
    config: storage.Location | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Results:
    """Measure the languages of a corpus, and write the tables and the report.

    Args:
        corpus: a folder with a file or subfolder for each language, one file, a URL, or a name
            such as ``"ntrex"``.
        out: the folder or URL for the results. Work that is finished there is not done again.
        config: a study file, or the ``run.json`` of a run to repeat, which also gives the corpus.
        progress: is told how the work goes on.
        settings: the flags of ``equiplex run``, with underscores.

    Returns:
        The results, as ``load`` gives them.

    Raises:
        ValueError: for a corpus, model or setting that cannot be used. If only some languages
            fail, the others are written first, and the error has them as ``.results``.

    Example:
        >>> results = run("ntrex", "results/small", languages=["de", "en"], max_sentences=500)
        >>> results.languages.select(["language", "polysemy"])
    """
    from_file, recorded_corpus = read_config(config)
    study, clock = make_study(from_file, **settings), Stopwatch()
    if not (corpus := corpus or recorded_corpus) or not (out or study.dry_run):
        raise InputError("give a corpus, and a folder for the results with --out")
    if not isinstance(progress, Progress | None):
        raise InputError(f"progress must be a Progress, not {type(progress).__name__}")
    storage.absolute(corpus)  # refuses what is no path
    folder = storage.absolute(out) if out else ""
    sources, notes = find_sources(corpus, study, own=folder)
    notes += [PRESET_NOTES[study.preset]] if study.preset in PRESET_NOTES else []
    planned = plan_run(sources, study)

    def describe(state: RunState, scheduler: Scheduler) -> dict[str, Any]:
        facts = run_facts(state) | {"notes": notes + state.matching.notes}
        as_run = study.model_copy(update={"precision": state.precision})
        return describe_run(as_run, os.fspath(corpus), scheduler.executor.name, **facts)

    if study.dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            work = Work(scratch, study.model_copy(update={"executor": "local"}))
            return work_through(planned, work, progress, clock, partial(_preview, describe))
    storage.require_writable(folder, f"--out {out}")
    require_own(folder)
    work = Work(f"{folder}/{WORK}", study)
    return work_through(planned, work, progress, clock, partial(_conclude, describe, work, folder))


def work_through[R](
    planned: RunState,
    work: Work,
    progress: Progress | None,
    clock: Stopwatch,
    conclude: Callable[[RunState, Scheduler], R],
) -> R:
    """Take the languages through the flow, and ``conclude`` from the finished work."""
    with open_executor(work.study) as executor:
        check_workers(planned, work, executor)
        if "precision" not in work.study.model_fields_set and executor.has_gpu():
            planned = in_float16(planned)
        scheduler = Scheduler(executor, progress or Progress(), clock)

        def attempt() -> R:
            measure_corpus(state := planned.restarted(), work, scheduler)
            return conclude(state, scheduler)

        return scheduler.until_sound(attempt)


def _conclude(
    describe: Describe, work: Work, folder: str, state: RunState, scheduler: Scheduler
) -> Results:
    """Gather the tables, analyse them, and publish them. A run with no result replaces nothing."""
    if not state.working:
        raise LanguagesFailedError(_failures(state)) from state.languages[0].error
    tables, record = gather_tables(state, work.study), describe(state, scheduler)
    tables |= analyse(Results(folder, record, **tables))
    results, occurrences = Results(folder, record, **tables), partial(occurrences_of, state)
    page = render(results, occurrences())
    if earlier := keep_earlier(folder, record):
        record["notes"].append(f"The study that was in this folder is now in {earlier}.")
    record["timings"] = scheduler.clock.seconds()

    parts: dict[str, Any] = {name: partial(list, [table]) for name, table in tables.items()}
    writers: dict[str, Writer] = {
        f"{name}.parquet": table_writer(name, parts.get(name, occurrences), record["run_id"])
        for name in SCHEMAS
    }
    writers[REPORT] = lambda stream: stream.write(page.encode())
    writers[RUN] = lambda stream: stream.write(json.dumps(record, indent=2).encode() + b"\n")
    publish(folder, record["run_id"], writers)
    if failed := [language.error for language in state.languages if language.error]:
        raise LanguagesFailedError(_failures(state), results) from failed[0]
    return results


def _preview(describe: Describe, state: RunState, scheduler: Scheduler) -> Results:
    """The end of a dry run: what was sampled, and the tokens that the models would read."""
    rows = []
    for language in state.languages:
        if language.error or not language.sample:
            raise LanguagesFailedError(_failures(state)) from language.error
        waiting = scheduler.unfinished(task for each in language.passes for task in each.tasks)
        own = {shard.key for shard in language.sample.shards}
        passes = [task for task in waiting if isinstance(task, Embed) and task.shard.key in own]
        tokens = {"tokens_to_embed": sum(task.count_tokens() for task in passes)}
        rows.append({"language": language.tag} | language.sample.facts["columns"] | tokens)
    tables = {name: conform(name, rows if name == "languages" else []) for name in SCHEMAS}
    return Results("", describe(state, scheduler), **tables)


def _failures(state: RunState) -> str:
    by_cause = defaultdict(list)
    for language in state.languages:
        if language.error:
            by_cause[first_line(language.error)].append(language.tag)
    return "; ".join(f"{', '.join(tags)} failed: {cause}" for cause, tags in by_cause.items())

"""The end of a run: the languages' outputs gathered into one result folder."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from equiplex import storage
from equiplex.analysis.compare import analyse
from equiplex.analysis.report import render
from equiplex.errors import InputError, first_line
from equiplex.jobs import Language
from equiplex.progress import Progress
from equiplex.results.folder import REPORT, RUN, Results, Writer, publish, table_writer
from equiplex.results.provenance import Stopwatch, describe_run
from equiplex.results.schemas import SCHEMAS, conform
from equiplex.stages.embed import count_tokens
from equiplex.stages.prepare import prepare
from equiplex.study import Study


class LanguagesFailedError(InputError):
    """Some languages failed. ``results`` holds the others', and is None if all failed."""

    def __init__(self, message: str, results: Results | None = None) -> None:
        super().__init__(message)
        self.results = results


def conclude(
    languages: list[Language],
    study: Study,
    corpus: str,
    folder: str,
    executor: str,
    notes: list[str],
    clock: Stopwatch,
) -> Results:
    """Gather the tables, analyse them, and publish them. A run with no result replaces nothing."""
    done = [language for language in languages if not language.error]
    if not done:
        raise LanguagesFailedError(_failures(languages)) from languages[0].error

    def parts(name: str) -> Iterator[pa.Table]:
        return (storage.read_table(each.reduction.file(name)) for each in done if each.reduction)

    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for language in languages:
        _add_rows(rows, language, study)
    tables = {name: conform(name, rows[name]) for name in ("languages", "dimensions", "scales")}
    for name in ("curves", "words"):
        tables[name] = pa.concat_tables([conform(name, []), *parts(name)])
    run = _describe(languages, study, corpus, executor, notes)
    for row in rows["dimensions"]:
        if row.get("left_out"):
            why = f"sentences with no point of their own in {row['representation']}"
            run["dropped"][row["language"]][why] = row["left_out"]
    tables |= analyse(tables["languages"], study.batch_size)
    results = Results(folder, run, **tables)
    page = render(results, parts("occurrences"))
    run["timings"] = clock.seconds()

    writers: dict[str, Writer] = {
        f"{name}.parquet": table_writer(
            name,
            partial(list, [tables[name]]) if name in tables else partial(parts, name),
            run["run_id"],
        )
        for name in SCHEMAS
    }
    writers[REPORT] = lambda stream: stream.write(page.encode())
    writers[RUN] = lambda stream: stream.write(json.dumps(run, indent=2).encode() + b"\n")
    publish(folder, run["run_id"], writers)
    if failed := [language.error for language in languages if language.error]:
        raise LanguagesFailedError(_failures(languages), results) from failed[0]
    return results


def preview(
    languages: list[Language], study: Study, corpus: str, notes: list[str], progress: Progress
) -> Results:
    """A dry run: prepare in a temporary folder, count the tokens to embed, and keep nothing."""
    rows = []
    progress.expect("prepare", len(languages))
    with tempfile.TemporaryDirectory() as work:
        for language in languages:
            plan = language.plan
            prepared = prepare(plan.source, study, plan.listed, plan.keep_tokens, work)
            language.lay_out(prepared, study)
            tokens = sum(map(count_tokens, language.to_embed))
            rows.append(prepared.facts | {"language": language.tag, "tokens_to_embed": tokens})
            progress.advance("prepare", 1)
    tables = {name: conform(name, rows if name == "languages" else []) for name in SCHEMAS}
    return Results("", _describe(languages, study, corpus, "local", notes), **tables)


def _add_rows(rows: dict[str, list[dict[str, Any]]], language: Language, study: Study) -> None:
    row = {"language": language.tag} | (language.prepared.facts if language.prepared else {})
    rows["languages"].append(row)
    if language.error:
        row["reason"] = f"failed: {first_line(language.error)}"
        return
    row |= storage.read_facts(language.reduction.file("facts")) if language.reduction else {}
    reasons = [row.get("entropy_reason")]
    for order, (name, job) in enumerate(language.dimensions.items()):
        found = storage.read_facts(job.file(study))
        label, estimate = {"language": language.tag, "representation": name}, found["dimension"]
        rows["dimensions"].append(label | estimate)
        rows["scales"] += [label | scale for scale in found["scales"]]
        if not order:
            row |= {key: value for key, value in estimate.items() if key.startswith("dimension")}
            row["dimension_batch_size"] = estimate.get("batch_size")
            reasons.append(estimate.get("reason"))
    reasons += [
        f"--measures leaves out {m}" for m in ("entropy", "dimension") if m not in study.measures
    ]
    row["reason"] = "; ".join(filter(None, reasons)) or None


def _describe(
    languages: list[Language], study: Study, corpus: str, executor: str, notes: list[str]
) -> dict[str, Any]:
    prepared = [language.prepared for language in languages if language.prepared]
    return describe_run(
        study,
        corpus,
        executor,
        models={language.tag: language.plan.describe_models() for language in languages},
        corpus_hashes={each.language: each.corpus for each in prepared},
        dropped={each.language: dict(each.dropped) for each in prepared},
        failed={each.tag: first_line(each.error) for each in languages if each.error},
        notes=notes,
    )


def _failures(languages: list[Language]) -> str:
    by_cause = defaultdict(list)
    for language in languages:
        if language.error:
            by_cause[first_line(language.error)].append(language.tag)
    return "; ".join(f"{', '.join(tags)} failed: {cause}" for cause, tags in by_cause.items())

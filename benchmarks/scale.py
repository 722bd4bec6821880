"""Time and memory as the input grows. Name the parts to run, or none for all; `ray` needs
tests/loopback-only. The model is a small random one unless --model names another."""

import argparse
import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import equiplex as eq
from common import EQUIPLEX, ROOT, lines, row, table
from equiplex.corpus.ntrex import find_ntrex
from equiplex.limits import MAX_RADII, MAX_TOPSIM_ITEMS
from large_corpus import sentences, write_corpus

sys.path.append(str(ROOT / "tests"))
from tiny import build_model

STORE = 100_000_000
COSTS = ("Time", "CPU time", "Peak memory")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak of the largest process."""

    def cells(self):
        return f"{self.seconds:.1f} s", f"{self.cpu_seconds:.1f} s", f"{self.gigabytes:.2f} GB"

    def against(self, other):
        return [f"{ours / theirs:.2f}×" for ours, theirs in zip(self, other, strict=True)]


def watched(*arguments, **environment):
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    line, peak, start, used = list(map(str, arguments)), 0, time.perf_counter(), cpu_seconds()
    process = psutil.Popen(line, env=os.environ | environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            for each in (process, *process.children(recursive=True)):
                status = Path(f"/proc/{each.pid}/status").read_text()
                peak = max(peak, int(status.partition("VmHWM:")[2].split()[0]) * 1024)
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{line} failed")
    return Cost(time.perf_counter() - start, cpu_seconds() - used, peak / 1e9)


def run(corpus, model, *options, **environment):
    """The cost of a run into a new folder beside the corpus, and its results."""
    out = tempfile.mkdtemp(dir=corpus.parent)
    options = ["--model", model, "--unknown-languages=measure", *options]
    return watched(*EQUIPLEX, "run", corpus, "--out", out, *options, **environment), eq.load(out)


def growth(folder, model):
    """A default run on 100,000 sentences and on a million."""
    table(
        "Sentences", *COSTS, "Reading and sampling", "Word types", "Sentences with a sampled word"
    )
    costs = []
    for count in (100_000, 1_000_000):
        cost, results = run(write_corpus(folder / f"{count}/en.txt", count), model)
        costs.append(cost)
        types, used = results.languages["types"][0].as_py(), results.occurrences["line"].unique()
        prepare = f"{results.run['timings']['prepare']:.1f} s"
        row(f"{count:,}", *cost.cells(), prepare, f"{types:,}", f"{len(used):,}")
    row("ratio", *costs[1].against(costs[0]), "", "", "")


def cap(folder, model):
    """--max-sentences 2000 of five million lines, against a corpus of 2,000."""
    table("--max-sentences 2000 of", *COSTS)
    small = write_corpus(folder / "small/en.txt", 2000)
    row("2,000 lines", *run(small, model)[0].cells())
    write_corpus(small.with_name("de.txt"), 2000, translation=1)
    row("two parallel languages of 2,000", *run(small.parent, model)[0].cells())
    large = write_corpus(folder / "large/en.txt", 5_000_000)
    row("5,000,000 lines", *run(large, model, "--max-sentences=2000")[0].cells())
    for name, seed in (("unrelated", 1), ("parallel", 0)):
        write_corpus(large.with_name("de.txt"), 5_000_000, seed, translation=1)
        cost, results = run(large.parent, model, "--max-sentences=2000")
        assert results.run["parallel"] == (name == "parallel")
        row(f"two {name} languages of 5,000,000", *cost.cells())


def tables(folder, model):
    """100 languages in one table, against a file for each. Dry runs, so that reading shows."""
    tags = [source.language for source in find_ntrex(None) if len(source.language) == 2][:100]
    texts = {tag: next(sentences(2000, translation=n)) for n, tag in enumerate(tags)}
    (folder / "files").mkdir()
    for tag, own in texts.items():
        (folder / f"files/{tag}.txt").write_text("\n".join(own))
    layouts = {
        "a column for each": [tags, *zip(*texts.values(), strict=True)],
        "a language column": [("language", "text")]
        + [(tag, own[line]) for line in range(2000) for tag, own in texts.items()],
    }
    table(f"{len(tags)} languages of 2,000 sentences", *COSTS)
    options = ["--model", model, "--dry-run", "--max-sentences=200"]
    files = watched(*EQUIPLEX, "run", folder / "files", *options)
    row("a file for each", *files.cells())
    for name, rows in layouts.items():
        with (folder / "table.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows(rows)
        cost = watched(*EQUIPLEX, "run", folder / "table.csv", *options)
        row(f"one table with {name}", *cost.cells())
        row("against the files", *cost.against(files))


def limits(folder, model):
    """The largest inputs that are admitted."""
    table("At the limit", *COSTS)
    program = f"""import equiplex, numpy
a, b = numpy.random.default_rng(0).normal(size=(2, {MAX_TOPSIM_ITEMS}, 8))
equiplex.topsim(a, a + b, "euclidean", "euclidean")"""
    cost = watched(sys.executable, "-c", program)
    row(f"topsim of {MAX_TOPSIM_ITEMS:,} items, Euclidean on both sides", *cost.cells())
    options = ["--measures=entropy", "--top-words=all", f"--radii=0.003:{0.003 * MAX_RADII}:0.003"]
    cost, results = run(write_corpus(folder / "radii/en.txt", 20_000), model, *options)
    row(f"{len(results.curves):,} radii, {len(results.words):,} words", *cost.cells())


def ray(folder, model):
    """The shuffle of the vectors, through an object store that is too small to hold them."""
    table("100,000 sentences", "Time", "Peak memory", "Vectors", "Occurrences with a cluster")
    corpus, found = write_corpus(folder / "en.txt", 100_000), []
    store = {"RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(STORE)}
    for name, executor in (("one process", "local"), (f"Ray, store of {STORE / 1e9} GB", "ray")):
        cost, results = run(corpus, model, f"--executor={executor}", **store)
        found.append(results.occurrences["cluster"])
        grouped = sum(file.stat().st_size for file in Path(results.path).glob("*/group/*")) / 1e9
        seconds, _, memory = cost.cells()  # the CPU time misses that of Ray's workers
        row(name, seconds, memory, f"{grouped:.2f} GB", f"{len(found[-1].drop_null()):,}")
    print("\nThe same clusters on Ray:", found[0].equals(found[1]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, cap, tables, limits, ray)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        words = {word.strip(".,?!") for line in lines("ud/en.txt.gz") for word in line.split()}
        model = given.model or build_model(f"{place}/model", sorted(words), layers=1, width=384)
        for name in given.parts or parts:
            with tempfile.TemporaryDirectory() as folder:
                parts[name](Path(folder), model)

"""Time and memory as the corpus grows, with a tiny model. Run it inside tests/loopback-only."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import equiplex as eq
from common import EQUIPLEX, ROOT, lines, row, table
from large_corpus import write_corpus

sys.path.append(str(ROOT / "tests"))
from tiny import build_model

STORE = 100_000_000
STAGES = ("prepare", "embed", "sweep")


def watched(*arguments, **environment):
    """Seconds, and the peak memory in GB of the command and of its largest process."""
    start, peaks = time.perf_counter(), {}
    line = list(map(str, arguments))
    process = psutil.Popen(line, env=os.environ | environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            for each in (process, *process.children(recursive=True)):
                status = Path(f"/proc/{each.pid}/status").read_text()
                peaks[each.pid] = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
        time.sleep(0.25)
    if process.returncode:
        sys.exit(f"{line} failed")
    return time.perf_counter() - start, peaks[process.pid], max(peaks.values())


def measure(name, corpus, out, *options, **environment):
    seconds, driver, largest = watched(
        *EQUIPLEX, "run", corpus, "--out", out, *options, **environment
    )
    results = eq.load(out)
    sampled = sum(results.words["sampled"].to_pylist())
    grouped = sum(file.stat().st_size for file in Path(out).glob("*/group/*")) / 1e9
    rows = f"{results.occurrences['cluster'].drop_null().length():,} of {sampled:,}"
    stages = (results.run["timings"][stage] for stage in STAGES)
    times = (f"{each:.0f} s" for each in (seconds, *stages))
    row(name, *times, *(f"{gb:.2f} GB" for gb in (driver, largest, grouped)), rows)
    return results


with tempfile.TemporaryDirectory() as folder:
    words = {word.strip(".,?!") for line in lines("ud/en.txt.gz") for word in line.split()}
    model = ["--model", build_model(f"{folder}/model", sorted(words), layers=1, width=384)]
    table("Run", "Time", *STAGES, "Driver", "Largest process", "Vectors", "Rows kept")
    for count in (100_000, 1_000_000):
        (corpus := Path(folder, str(count))).mkdir()
        write_corpus(corpus / "en.txt", count)
        local = measure(f"{count:,} sentences", corpus, f"{corpus}-local", *model)
    spread = measure(
        f"the same on Ray, object store {STORE / 1e9} GB",
        corpus,
        f"{corpus}-ray",
        *model,
        "--executor=ray",
        RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES=str(STORE),
    )
    print("\nThe same clusters on Ray:", spread.occurrences.equals(local.occurrences))

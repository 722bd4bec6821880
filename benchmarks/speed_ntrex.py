"""A default run on NTREX, against the model's matrix products alone.

A shared machine's speed drifts, so the products are timed throughout: the run is paused for that
every few seconds, and the pauses are not counted.

Arguments are passed on to the run, such as --languages de,en,fi for a shorter one.
"""

import resource
import subprocess
import sys
import tempfile
import time

import psutil
import torch

import equiplex as eq
from common import DATA, EQUIPLEX, row, table, timed
from equiplex.encoders.linear import Linear
from equiplex.encoders.threads import side_by_side

LAYERS, TOKENS, CORES = 10, 768, torch.get_num_threads()
SHAPES = ((768, 2304), (768, 768), (768, 3072), (3072, 768))
SECONDS_BETWEEN_PAUSES = 8

PRODUCTS = [
    (
        Linear(torch.randn(outer, inner), torch.zeros(outer), dtype=torch.float32, device="cpu"),
        torch.randn(TOKENS, inner),
    )
    for inner, outer in SHAPES
]


def multiply(_):
    for linear, x in PRODUCTS * LAYERS:
        linear(x)


def seconds_per_token():
    """Of the products with nothing between them, while each core has a batch of its own."""
    return timed(lambda: list(side_by_side(multiply, range(CORES), CORES)))[0] / (CORES * TOKENS)


def run_with_pauses(arguments):
    """The seconds for which a command ran, and `seconds_per_token` in each of its pauses."""
    process, seconds, samples = psutil.Popen(arguments, stdout=subprocess.DEVNULL), 0, []
    while True:
        start = time.perf_counter()
        psutil.wait_procs([process], SECONDS_BETWEEN_PAUSES)
        seconds += time.perf_counter() - start
        if process.returncode:
            sys.exit("the run failed")
        if process.returncode == 0:
            return seconds, samples
        process.suspend()
        try:
            samples.append(seconds_per_token())
        finally:
            process.resume()


seconds_per_token()  # the first call prepares the kernels
with tempfile.TemporaryDirectory() as folder:
    run = [*EQUIPLEX, "run", DATA / "ntrex", *sys.argv[1:], "--out", folder]
    seconds, samples = run_with_pauses(run)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    dry = eq.run(config=f"{folder}/run.json", dry_run=True)
tokens = sum(dry.languages["tokens_to_embed"].to_pylist())
operations = 2 * LAYERS * sum(inner * outer for inner, outer in SHAPES)
table("Tokens", "Run", "Memory", "Products alone", "Their rate", "Ratio")
mean = len(samples) / sum(1 / each for each in samples)
for name, each in (("mean", mean), ("best", min(samples))):
    products = tokens * each
    times = f"{seconds:.0f} s", f"{gigabytes:.1f} GB", f"{products:.0f} s"
    rate = f"{operations / each / 1e9:.0f} GFLOPS, the {name} of {len(samples)}"
    row(f"{tokens:,}", *times, rate, f"{seconds / products:.2f}×")

"""Whole runs on a machine with one GPU, and how its float16 compares with the CPU's imitation."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import equiplex as eq
from common import DATA, EQUIPLEX, MODEL, command, lines, mixed_sentences, row, table, timed


def distance_errors():
    """Relative errors of the distances between sentences, against float32 on the CPU."""
    sentences = mixed_sentences(300)

    def distances(device, precision):
        vectors = eq.load_encoder(MODEL, 10, precision, device=device).embed_sentences(sentences)
        return torch.pdist(torch.from_numpy(vectors).double()).numpy()

    exact = distances("cpu", "float32")
    table("Error of distances", "CPU", torch.cuda.get_device_name())
    for precision in ("float32", "float16", "bfloat16"):
        errors = (distances(device, precision) - exact for device in ("cpu", "cuda"))
        row(precision, *(f"{np.linalg.norm(e) / np.linalg.norm(exact):.1e}" for e in errors))


def time_run(work, corpus, *options):
    with tempfile.TemporaryDirectory() as out:
        run = [*EQUIPLEX, "run", corpus, "--model", MODEL, "--out", out, *options]
        seconds = timed(lambda: command(*run))[0]
        row(work, f"{seconds:.3g} s", json.loads(Path(out, "run.json").read_text())["timings"])


distance_errors()
with tempfile.TemporaryDirectory() as corpus:
    for tag in ("nl", "pl"):
        Path(corpus, f"{tag}.txt").write_text("\n".join(lines(f"ud/{tag}.txt.gz")[:2000]))
    table("Work", "Time", "Stages")
    time_run("a first run, which compiles the kernels", DATA / "ntrex", "--languages", "de,en,zh")
    time_run("4,000 sentences", corpus)
    plain = [sys.executable, Path(__file__).with_name("plain_script.py"), corpus, MODEL]
    row("the same by a plain script, on the GPU", f"{timed(lambda: command(*plain))[0]:.3g} s", "")
time_run("ntrex", DATA / "ntrex")

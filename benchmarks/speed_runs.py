"""Whole runs on 4,000 sentences, start-up included, through each interface.

A shared machine's speed drifts, so the runs take turns, and each one's median is reported.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from common import EQUIPLEX, MODEL, ROOT, command, lines, ratio, ratio_table, row, table, timed
from equiplex.encoders.catalog import find_checkpoint

ROUNDS = 3


def seconds(*arguments):
    return timed(lambda: command(*arguments))[0]


with tempfile.TemporaryDirectory() as folder:
    (corpus := Path(folder, "corpus")).mkdir()
    for tag in ("nl", "pl"):
        (corpus / f"{tag}.txt").write_text("\n".join(lines(f"ud/{tag}.txt.gz")[:2000]))
    run = [*EQUIPLEX, "run", corpus, "--out"]
    seconds(*run, f"{folder}/warm", "--max-sentences", 300)  # downloads, and compiles the kernels

    model = find_checkpoint(MODEL).folder()
    plain = [sys.executable, Path(__file__).with_name("plain_script.py"), corpus, model]
    python = "import equiplex, sys; equiplex.run(sys.argv[1], sys.argv[2])"
    job = [sys.executable, ROOT / "jobs" / "run_study.py", corpus, "--executor", "ray", "--out"]
    rounds = [
        (
            seconds(*run, f"{folder}/a{turn}"),
            seconds(*plain),
            seconds(*run, f"{folder}/half{turn}", "--precision", "bfloat16"),
            seconds(sys.executable, "-c", python, corpus, f"{folder}/b{turn}"),
            seconds(ROOT / "tests" / "loopback-only", *job, f"{folder}/c{turn}"),
        )
        for turn in range(ROUNDS)
    ]
    table("Command line", "A plain script", "In bfloat16", "From Python", "On a Ray of its own")
    for times in rounds:
        row(*(f"{taken:.3g} s" for taken in times))
    first, script, halved, from_python, on_ray = map(median, zip(*rounds, strict=True))
    ratio_table()
    ratio("a run on 4,000 sentences", "a plain script", script, first)
    ratio("the same, ours in bfloat16", "a plain script", script, halved)
    ratio("the same, from Python", "a plain script", script, from_python)
    ratio("the same, as a job on a Ray of its own", "a plain script", script, on_ray)

    done = f"{folder}/a0"
    others = {
        "the same command again": [*run, done],
        "again with other radii": [*run, done, "--radii", "2:12:0.4"],
        "compare, with another margin": [*EQUIPLEX, "compare", done, "--margin", "20%"],
        "report": [*EQUIPLEX, "report", done],
        "export as CLDF": [*EQUIPLEX, "export", done, "--format=cldf", "--out", f"{folder}/d"],
        "--help": [*EQUIPLEX, "run", "--help"],
    }
    table("Command", "Time", "Of the first run")
    for name, arguments in others.items():
        taken = seconds(*arguments)
        row(name, f"{taken:.3g} s", f"{taken / first:.1%}")

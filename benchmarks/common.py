"""What the benchmarks share: the public corpora, timing and printing."""

import gzip
import os
import random
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("EQUIPLEX_DATA", ROOT.parent / "shared" / "data"))
RESULTS = Path(os.environ.get("EQUIPLEX_RESULTS", ROOT / "results"))
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL = os.environ.get("EQUIPLEX_MODEL", "FacebookAI/xlm-roberta-base")
EQUIPLEX = [sys.executable, "-m", "equiplex"]


def lines(name):
    if not (DATA / name).exists():
        sys.exit(f"{DATA / name} is missing; docs/data.md tells how to get it")
    with gzip.open(DATA / name, "rt", encoding="utf-8") as stream:
        return [line.rstrip("\n") for line in stream]


def mixed_sentences(count):
    """A seeded sample of the treebank sentences of all 32 languages."""
    names = sorted(file.name for file in (DATA / "ud").glob("*.gz")) or ["en.txt.gz"]
    return random.Random(0).sample([text for n in names for text in lines(f"ud/{n}")], count)


def reuters():
    """Its distinct sentences, each with its article."""
    from equiplex.corpus.sources import find_sources
    from equiplex.study import Study

    os.environ.setdefault("NLTK_DATA", str(DATA / "nltk"))
    (source,), _ = find_sources("nltk:reuters", Study())
    articles = {}
    for record in source.records(Study()):
        articles.setdefault(record.text, record.document)
    return [(text, article) for text, article in articles.items() if text]


def timed(function, repeats=1):
    """The least time of ``repeats`` calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def command(*arguments):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def table(*headings):
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio_table():
    table("Work", "Peer", "Peer's time", "Ours", "Ratio", "Agreement")


def ratio(work, peer, theirs, ours, agreement=""):
    row(work, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.3g}×", agreement)

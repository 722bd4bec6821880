"""The sweep, TwoNN and TopSim against the libraries that users would call.

Name the parts to run (sweeps, nested, vectors, texts, topsims), or none for all.
"""

import sys
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from skdim.id import TwoNN
from sklearn.cluster import DBSCAN
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import equiplex as eq
from common import lines, ratio, ratio_table, timed
from equiplex.encoders.static import bag_of_words
from equiplex.numerics.twonn import estimate

RNG = np.random.default_rng(0)


def cloud(n, senses=1):
    """768-d points whose variance falls off as that of word vectors does."""
    shape = np.arange(1, 769) ** -0.5
    X = RNG.normal(size=(n, 768)) + RNG.normal(size=(senses, 768))[RNG.integers(senses, size=n)]
    return (X * shape * 2 + RNG.normal(size=768)).astype(np.float32)


def bits(sizes):
    shares = sizes / max(sizes.sum(), 1)
    return -(shares * np.log2(shares)).sum()


def sweep(work, sizes):
    groups, radii = [cloud(n, RNG.integers(1, 5)) for n in sizes], np.arange(1, 27) / 2

    def with_sklearn():
        return [[DBSCAN(r, min_samples=2).fit_predict(X) for r in radii] for X in groups]

    def with_scipy():
        trees = (linkage(X, "single") for X in groups)
        counts = ([np.bincount(fcluster(tree, r, "distance")) for r in radii] for tree in trees)
        return [[bits(c[c > 1]) for c in word] for word in counts]

    ours, curves = timed(lambda: eq.entropy_curves(groups, radii), 10)
    theirs, labels = timed(with_sklearn)
    same = sum(
        np.array_equal(eq.dbscan_sweep(X, radii), y) for X, y in zip(groups, labels, strict=True)
    )
    ratio(work, "scikit-learn", theirs, ours, f"same labels for {same} of {len(groups)}")
    theirs, expected = timed(with_scipy, 2)
    ratio(work, "SciPy", theirs, ours, f"{np.abs(curves - expected).max():.0e} bits")


def dimension(work, peer, theirs, ours, repeats):
    (slow, a), (fast, b) = timed(theirs, repeats), timed(ours, repeats + 1)
    ratio(work, peer, slow, fast, f"{abs(a - b):.0e}")


def dense(n):
    X = cloud(n)
    dimension(
        f"TwoNN, {n:,} × 768",
        "scikit-dimension",
        lambda: TwoNN().fit(X).dimension_,
        lambda: eq.twonn(X).dimension,
        10 if n < 2000 else 2,
    )


def text(sentences):
    def with_rapidfuzz():
        D = cdist(sentences, sentences, scorer=Levenshtein.distance, workers=-1)
        return estimate(np.partition(D, 2)[:, 1:3], 0.1).dimension

    def with_sklearn():
        counts = CountVectorizer(analyzer=str.split).fit_transform(sentences)
        near = NearestNeighbors(n_neighbors=2, n_jobs=-1).fit(counts).kneighbors()[0]
        return estimate(near, 0.1).dimension

    dimension(
        f"Levenshtein, {len(sentences):,} sentences",
        "rapidfuzz",
        with_rapidfuzz,
        lambda: eq.twonn(sentences, "levenshtein").dimension,
        2,
    )
    dimension(
        f"bag of words, {len(sentences):,} sentences",
        "scikit-learn",
        with_sklearn,
        lambda: eq.twonn(bag_of_words(map(str.split, sentences))[0]).dimension,
        2,
    )


def topsim(n):
    meanings = RNG.integers(5, size=(n, 6))
    messages = ["".join("abcdefg"[k] for k in row + RNG.integers(3, size=6)) for row in meanings]

    def with_scipy():
        D = cdist(messages, messages, scorer=Levenshtein.distance, workers=-1)
        return spearmanr(pdist(meanings, "hamming"), squareform(D)).statistic

    dimension(
        f"TopSim, {n:,} items",
        "SciPy and rapidfuzz",
        with_scipy,
        lambda: eq.topsim(meanings, messages),
        2,
    )


def sweeps():
    # Word counts follow Zipf's law, so the share of words above a count falls as its inverse.
    sweep(
        "sweep, 400 words, Zipfian 20 to 500", (1 / RNG.uniform(1 / 500, 1 / 20, 400)).astype(int)
    )
    sweep("sweep, 400 words, uniform 20 to 500", RNG.integers(20, 501, 400))


def vectors():
    for size in (1024, 10_000):
        dense(size)


def texts():
    pool = [line for tag in ("en", "nl", "nb") for line in lines(f"ud/{tag}.txt.gz")]
    distinct = list({tuple(sorted(line.split())): line for line in pool}.values())
    for size in (1024, 8000):
        text(distinct[:size])


def topsims():
    for size in (300, 3000):
        topsim(size)


def nested():
    """One large word among small ones, whose blocks the idle cores must share."""
    groups, radii = [cloud(n, 3) for n in (6000, 20, 20)], np.arange(1, 27) / 2
    eq.entropy_curves(groups[1:], radii)
    with patch("equiplex.numerics.cores.CORES", 1), threadpool_limits(1):
        theirs, expected = timed(lambda: eq.entropy_curves(groups, radii), 2)
    ours, curves = timed(lambda: eq.entropy_curves(groups, radii), 2)
    same = "the same" if np.array_equal(curves, expected) else "different"
    ratio("sweep, a word of 6,000 and two of 20", "ours on one core", theirs, ours, same)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sweeps, nested, vectors, texts, topsims)}
    ratio_table()
    for name in sys.argv[1:] or parts:
        parts[name]()

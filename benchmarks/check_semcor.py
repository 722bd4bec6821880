"""Does `polysemy` follow the entropy of SemCor's gold senses?

The score's constants were chosen on the development words alone, so the held-out column counts.
"""

import zlib
from collections import Counter, defaultdict

import numpy as np
from scipy.stats import bootstrap, entropy, spearmanr

import equiplex as eq
from common import lines, row, table

sentences, occurrences, senses = lines("semcor/sentences.txt.gz"), [], defaultdict(Counter)
for line in lines("semcor/occurrences.tsv.gz")[1:]:
    index, start, end, form, _, _, sense = line.split("\t")
    occurrences.append((form.lower(), int(index), int(start), int(end)))
    senses[form.lower()][sense] += 1

words = eq.measure_words(sentences, occurrences, min_occurrences=20, max_occurrences="all")
forms = words["word"].to_pylist()
gold = np.array([entropy(list(senses[form].values()), base=2) for form in forms])
development = np.array([zlib.crc32(form.encode()) % 2 == 0 for form in forms])
parts = {"development": development, "held out": ~development, "all": gold >= 0}


def rho(a, b):
    return spearmanr(a, b).statistic


table("Score", *(f"{name}, {part.sum()} words" for name, part in parts.items()))
for name, column in (
    ("polysemy", "polysemy"),
    ("DBSCAN entropy", "entropy"),
    ("frequency", "count"),
):
    cells = []
    for part in parts.values():
        pair = words[column].to_numpy()[part], gold[part]
        low, high = bootstrap(pair, rho, paired=True, n_resamples=1000, rng=0).confidence_interval
        cells.append(f"{rho(*pair):.3f} ({low:.2f} to {high:.2f})")
    row(name, *cells)

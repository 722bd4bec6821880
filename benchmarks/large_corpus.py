"""As much English-like text as is wanted, drawn from the word pairs of a treebank."""

import random
from collections import defaultdict
from itertools import pairwise

from common import lines


def write_corpus(file, count):
    """Distinct sentences. The vocabulary grows with their number, as in real text."""
    rng, after, seen = random.Random(0), defaultdict(list), {}
    for line in lines("ud/en.txt.gz"):
        for first, second in pairwise(["", *line.split(), ""]):
            after[first].append(second)
    while len(seen) < count:
        words = [rng.choice(after[""])]
        while words[-1]:
            words.append(rng.choice(after[words[-1]]))
        if len(words) > 8:
            words[rng.randrange(8)] = f"w{int(rng.paretovariate(0.2))}"
            seen[" ".join(words[:-1])] = None
    file.write_text("\n".join(seen))

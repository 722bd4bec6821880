"""The study as one would write it without equiplex: plain_script.py CORPUS MODEL_FOLDER."""

import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from skdim.id import TwoNN
from sklearn.cluster import DBSCAN

model = SentenceTransformer(sys.argv[2], config_kwargs={"num_hidden_layers": 10})
radii = np.linspace(2, 12, 26)
for file in sorted(Path(sys.argv[1]).glob("*.txt")):
    sentences = list(dict.fromkeys(file.read_text().splitlines()))
    states = [s.numpy() for s in model.encode(sentences, output_value="token_embeddings")]
    offsets = model.tokenizer(sentences, return_offsets_mapping=True)["offset_mapping"]
    places = defaultdict(dict)
    for index, text in enumerate(sentences):
        for match in re.finditer(r"[^\W\d]+", text):
            places[match[0].lower()].setdefault(index, match.span())
    curves = []
    for found in (list(f.items()) for f in places.values() if len(f) >= 20):
        X = [
            states[i][[k for k, (a, b) in enumerate(offsets[i]) if a < end and b > start]].mean(0)
            for i, (start, end) in random.sample(found, 20)
        ]
        fits = (DBSCAN(radius, min_samples=2).fit_predict(X) for radius in radii)
        sizes = (np.bincount(labels[labels >= 0]) for labels in fits)
        curves.append([-(c / c.sum() * np.log2(c / c.sum())).sum() for c in sizes])
    means = np.array([s.mean(0) for s in states])
    batches = (means[np.random.choice(len(means), 1024, replace=False)] for _ in range(32))
    dimension = np.mean([TwoNN().fit(batch).dimension_ for batch in batches])
    print(file.stem, np.mean(curves, axis=0).max(), dimension)

"""A default run's measures as one would write them without equiplex, on the same layers.

Usage: plain_script.py CORPUS MODEL. It has no intervals, controls, verdicts or report.
"""

import lzma
import random
import re
import string
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.distance import pdist
from scipy.stats import entropy
from skdim.id import TwoNN
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(sys.argv[2])
model = AutoModel.from_pretrained(sys.argv[2], num_hidden_layers=10).to(DEVICE).eval()
WORD, RADII, BATCH = re.compile(r"[^\W\d]+"), np.linspace(2, 12, 26), 32


@torch.inference_mode()
def embed(sentences):
    """Each sentence's states at layer 10, and its probe vectors."""
    for first in range(0, len(sentences), BATCH):
        batch = tokenizer(sentences[first : first + BATCH], padding=True, return_tensors="pt")
        lengths = batch.attention_mask.sum(1)
        layers = model(**batch.to(DEVICE), output_hidden_states=True).hidden_states
        states, probe = layers[10].cpu(), (layers[10] + layers[8] - layers[5]).cpu()
        for row, length in enumerate(lengths):
            yield states[row, :length].numpy(), probe[row, :length].numpy()


def bits(labels):
    return entropy(np.bincount(labels[labels >= 0]), base=2)


def measure_words(sentences, states, probes):
    offsets = tokenizer(sentences, return_offsets_mapping=True)["offset_mapping"]
    places = defaultdict(dict)
    for index, text in enumerate(sentences):
        for match in WORD.finditer(text):
            places[match[0].lower()].setdefault(index, match.span())
    frame = make_pipeline(StandardScaler(), PCA(384)).fit(np.concatenate(probes))
    linkage = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=0.7
    )
    curves, polysemy, senses = [], [], []
    for found in (list(f.items()) for f in places.values() if len(f) >= 20):
        pieces = [
            (i, [k for k, (a, b) in enumerate(offsets[i]) if a < end and b > start])
            for i, (start, end) in random.sample(found, 20)
        ]
        X = [states[i][own].mean(0) for i, own in pieces]
        curves.append([bits(DBSCAN(radius, min_samples=2).fit_predict(X)) for radius in RADII])
        directions = frame.transform([probes[i][own].mean(0) for i, own in pieces])[:, 6:]
        polysemy.append(pdist(directions, "cosine").mean())
        senses.append(bits(linkage.fit_predict(directions)))
    return np.mean(curves, axis=0).max(), np.mean(polysemy), np.mean(senses)


def measure_morphology(sentences):
    lines = [WORD.findall(text.lower()) for text in sentences]
    counts = Counter(word for line in lines for word in line)
    masks = {word: "".join(random.choices(string.ascii_lowercase, k=len(word))) for word in counts}
    masked = [[masks[word] for word in line] for line in lines]
    shuffled = [random.sample(line, len(line)) for line in lines]
    sizes = [len(lzma.compress(repr(text).encode())) for text in (lines, masked, shuffled)]
    return entropy(list(counts.values()), base=2), sizes[1] / sizes[0], sizes[2] / sizes[0]


for file in sorted(Path(sys.argv[1]).glob("*.txt")):
    sentences = sorted(set(file.read_text().splitlines()), key=len)
    states, probes = zip(*embed(sentences), strict=True)
    means = np.array([own.mean(0) for own in states])
    batches = (means[np.random.choice(len(means), 1024, replace=False)] for _ in range(32))
    dimension = np.mean([TwoNN().fit(batch).dimension_ for batch in batches])
    words = measure_words(sentences, states, probes)
    print(file.stem, *words, dimension, *measure_morphology(sentences))

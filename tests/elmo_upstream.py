"""Build a small random model with the ELMoForManyLangs package and record its vectors.

Usage: python elmo_upstream.py FOLDER [--unusual], in the environment from make_elmo_env.sh.

FOLDER gets the files of a published model, sentences.json, and expected.npz, in which arr_0,
arr_1, ... are the sentences' vectors, (layers, words, width), each from a fresh LSTM state.
Activation, clips, word length and depth are the published ones unless --unusual is given.
"""

import argparse
import json
import os
import string
from pathlib import Path

import numpy as np
import torch
from elmoformanylangs import Embedder
from elmoformanylangs.frontend import Model
from elmoformanylangs.modules.embedding_layer import EmbeddingLayer

ARCHITECTURE_FILE = "cnn_50_100_512_4096_sample.json"
LONG_WORD = "a" * 44 + "wxyzQRSTUVWXYZ"
SENTENCES = [
    ["the", "cat", "sat", "on", "the", "mat", "."],
    ["cat"],
    ["The", "zyzzyva", "paid", "5€", "for", "☃☃☃"],
    [LONG_WORD, "b" * 47 + "QRS", "c" * 47, "sat"],
    ["кошка", "сидит", "на", "ковре"],
    ["猫", "\u3000", "在", "垫\u3000子", "上"],
    ["<bos>", "<eos>", "<pad>", "<oov>", "học sinh", ""],
    ["the", "cat", "and", "the", "dog", "sat", "on", "a", "mat", ","] * 3,
]
WORDS = ["<oov>", "<bos>", "<eos>", "<pad>", "the", "cat", "sat", "on", ".", "\u3000", "кошка"]
WORDS += ["猫", "ковре", "ψυχή", LONG_WORD[:48]]
CHARS = [*string.ascii_letters, *".,5\u3000кошасидтнвре猫在子"]
CHARS += ["<bos>", "<eos>", "<oov>", "<pad>", "<bow>", "<eow>"]


def architecture(unusual):
    encoder = {"name": "elmo", "projection_dim": 8, "dim": 24}
    embedder = {"name": "cnn", "word_dim": 6, "char_dim": 5, "n_highway": 2}
    embedder["filters"] = [[1, 4], [2, 4], [3, 8], [7, 16]]
    if unusual:
        encoder |= {"n_layers": 3, "cell_clip": 0, "proj_clip": 1.5}
        embedder |= {"activation": "tanh", "max_characters_per_token": 12}
    else:
        encoder |= {"n_layers": 2, "cell_clip": 3, "proj_clip": 3}
        embedder |= {"activation": "relu", "max_characters_per_token": 50}
    return {"encoder": encoder, "token_embedder": embedder, "dropout": 0.1}


def embedding(path, entries, size):
    lexicon = {entry: row for row, entry in enumerate(entries)}
    path.write_bytes("".join(f"{entry}\t{row}\n" for entry, row in lexicon.items()).encode())
    return EmbeddingLayer(size, lexicon, fix_emb=False)


def save_model(folder, config):
    sizes = config["token_embedder"]
    words = embedding(folder / "word.dic", WORDS, sizes["word_dim"])
    chars = embedding(folder / "char.dic", CHARS, sizes["char_dim"])
    model = Model(config, words, chars)
    for name, parameter in model.named_parameters():
        # Large projections and gate biases reach both clips. Small recurrent weights keep the
        # network from amplifying rounding errors.
        if "state_projection" in name or name.endswith(
            ("state_linearity.bias", "embedding.weight")
        ):
            deviation = 1.0
        else:
            deviation = 0.05 if "state_linearity" in name else 0.2
        torch.nn.init.normal_(parameter, std=deviation)
    for part in ("token_embedder", "encoder"):
        weights = getattr(model, part).state_dict()
        torch.save(weights, folder / f"{part}.pkl", _use_new_zipfile_serialization=False)
    (folder / ARCHITECTURE_FILE).write_text(json.dumps(config))
    stale = {"config_path": f"/no/such/folder/configs/{ARCHITECTURE_FILE}"}
    (folder / "config.json").write_text(json.dumps(stale))


def save_vectors(folder):
    embedder = Embedder(str(folder))
    vectors = []
    for sentence in SENTENCES:
        embedder.model.encoder.reset_states()
        vectors += embedder.sents2elmo([sentence], output_layer=-2)
    np.savez(folder / "expected.npz", *vectors)
    (folder / "sentences.json").write_text(json.dumps(SENTENCES))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unusual", action="store_true")
    arguments = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the package takes any GPU that it can see
    # The package loads the old-format files written here, which torch reads only on trust.
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    save_model(arguments.folder, architecture(arguments.unusual))
    save_vectors(arguments.folder)


if __name__ == "__main__":
    main()

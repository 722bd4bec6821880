"""A small random model, for tests and for benchmarks in which the model is not the subject."""

import string
from pathlib import Path

import equiplex

DEMO = Path(equiplex.__file__).with_name("demo")


def build_model(folder, words=(), layers=4, width=32, **config):
    """A cased BERT whose pieces are ``words`` and the demo's characters; see BertConfig."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = "".join(file.read_text(encoding="utf-8") for file in sorted(DEMO.glob("*.txt")))
    letters = sorted(set("".join(text.split()) + string.printable.strip()))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys([*pieces, *words]))}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    small = {
        "vocab_size": len(vocabulary),
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "intermediate_size": 2 * width,
        "max_position_embeddings": 128,
        "initializer_range": 0.2,
    }
    BertModel(BertConfig(**small | config)).save_pretrained(folder)
    return folder

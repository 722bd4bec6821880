"""Vectors against sentence-transformers, with the same layers; on a GPU, where there is one."""

import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, logging

import equiplex as eq
from common import MODEL, ROOT, command, lines, mixed_sentences, ratio, ratio_table, timed
from equiplex.encoders.catalog import find_checkpoint
from equiplex.encoders.linear import Linear

LAYER = 10
OTHERS = {"BERT": "google-bert/bert-base-uncased", "GPT-2": "openai-community/gpt2"}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PEERS = ROOT / ".venv-peers" / "bin" / "python"


def peer_seconds(python, folder, backend, precision="float32"):
    script = Path(__file__).with_name("peer_encoder.py")
    return float(command(python, script, folder, backend, precision).split()[-1])


def shortened(name, layers, folder, sentences):
    """A copy of the model that ends at the layer compared, so that peers do no extra work."""
    name = find_checkpoint(name).folder()
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = AutoModel.from_pretrained(name, num_hidden_layers=layers).eval()
    for part in (tokenizer, model):
        part.save_pretrained(folder)
    Path(folder, "sentences.json").write_text(json.dumps(sentences))
    return tokenizer, model


def plain_vectors(tokenizer, model, sentences, spans):
    """By plain transformers. As in equiplex, a decoder reads the text after a start token."""
    vectors, before = [], tokenizer.bos_token if model.config.model_type == "gpt2" else ""
    for index, text in sentences.items():
        encoded = tokenizer(before + text, return_offsets_mapping=True, return_tensors="pt")
        offsets = encoded.pop("offset_mapping")[0] - len(before)
        solid = torch.tensor([piece not in "▁Ġ" for piece in encoded.tokens()])
        with torch.inference_mode():
            states = model(**encoded).last_hidden_state[0]
        for _, start, end in (span for span in spans if span[0] == index):
            vectors.append(states[(offsets[:, 1] > start) & (offsets[:, 0] < end) & solid].mean(0))
    return torch.stack(vectors).numpy()


def best_gflops():
    """The best float32 rates of F.linear and of packed oneDNN, over the model's shapes."""
    rates = []
    for rows in (512, 2048):
        for inner, outer in ((768, 3072), (3072, 768), (768, 2304)):
            x, weight = torch.randn(rows, inner), torch.randn(outer, inner)
            packed = Linear(weight, torch.zeros(outer), dtype=torch.float32, device="cpu")
            products = partial(torch.nn.functional.linear, x, weight), partial(packed, x)
            rates.append([2e-9 * rows * inner * outer / timed(p, 10)[0] for p in products])
    return np.max(rates, axis=0)


def compare(work, name, layers, sentences, *, thorough):
    spans = [(i, *m.span()) for i, text in enumerate(sentences) for m in re.finditer(r"\w+", text)]
    with tempfile.TemporaryDirectory() as folder:
        tokenizer, model = shortened(name, layers, folder, sentences)
        # In other scripts a piece may hold letters of two words, and equiplex then cuts it.
        checked = dict([pair for pair in enumerate(sentences) if pair[1].isascii()][:30])
        exact = plain_vectors(tokenizer, model, checked, spans)
        rows = [row for row, (index, _, _) in enumerate(spans) if index in checked]
        half = "bfloat16" if DEVICE == "cpu" else "float16"
        ours, errors = {}, {}
        for precision in ("float32", half) if thorough else ("float32",):
            encoder = eq.load_encoder(name, layers, precision)
            encoder.embed_sentences(sentences[:16])
            ours[precision], found = timed(lambda e=encoder: e.embed_words(sentences, spans), 3)
            error = np.linalg.norm(found[rows] - exact) / np.linalg.norm(exact)
            errors[precision] = f"relative error {error:.0e}"
        for precision in ours if DEVICE == "cuda" else ("float32",):
            theirs = peer_seconds(sys.executable, folder, "torch", precision)
            label = f"{work}, {precision}"
            ratio(label, "sentence-transformers", theirs, ours[precision], errors[precision])
        for backend in ("onnx", "openvino") if thorough and PEERS.exists() else ():
            theirs = peer_seconds(PEERS, folder, backend)
            for precision, seconds in ours.items():
                ratio(f"{work}, {precision}", f"its {backend} back end, float32", theirs, seconds)
    tokens = sum(map(len, tokenizer(sentences)["input_ids"]))
    return tokens / ours["float32"]


def main():
    count = 300 if DEVICE == "cpu" else 20_000
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    ratio_table()
    rate = compare("XLM-R words", MODEL, LAYER, mixed_sentences(count), thorough=True)
    for work, name in OTHERS.items() if DEVICE == "cpu" else ():
        compare(work, name, 12, lines("ud/en.txt.gz")[:count], thorough=False)
    print(f"\n{rate:,.0f} tokens a second in float32 on {DEVICE}, at {LAYER} layers.")
    if DEVICE == "cpu":
        ours, (plain, packed) = rate * LAYER * 24 * 768**2 / 1e9, best_gflops()
        print(f"That is {ours:.0f} GFLOPS, {ours / max(plain, packed):.0%} of the best matrix rate")
        print(f"(F.linear {plain:.0f}, oneDNN with packed weights {packed:.0f}).")


if __name__ == "__main__":
    main()

"""These run wherever there is a GPU, and need no Ray or download."""

import shutil

import numpy as np
import pytest
import torch
import transformers

import equiplex as eq
from conftest import assert_same_tables
from elmo_fixture import elmo_folder  # noqa: F401
from equiplex.numerics.sweep import Rules, sweep_words
from tiny import DEMO, build_model, invented_text

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

GROUPS = [np.random.default_rng(n).normal(size=(n, 16)).astype("f4") for n in (20, 20, 300, 2500)]
SENTENCES = (DEMO / "en.txt").read_text().splitlines()
TOLERANCES = {"float32": 1e-4, "float16": 0.01, "bfloat16": 0.1}


def vectors(model, device, precision="float32", sentences=SENTENCES):
    return eq.load_encoder(model, precision=precision, device=device).embed_sentences(sentences)


def error(ours, exact):
    return np.max(np.linalg.norm(ours - exact, axis=-1) / np.linalg.norm(exact, axis=-1))


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert", "gpt2", "electra", "t5"])
def test_vectors_are_those_of_the_cpu(model, tmp_path, kind, precision):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    sizes = {"hidden_size": 128, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    torch.manual_seed(1)
    network = transformers.AutoModel.from_config(config)
    for parameter in network.parameters():  # biases and norms too
        parameter.data += torch.randn_like(parameter) * 0.05
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ours = vectors(tmp_path, "cuda", precision)
    assert error(ours, vectors(tmp_path, "cpu")) < TOLERANCES[precision]


def test_elmo_gives_the_vectors_of_the_cpu(elmo_folder):  # noqa: F811
    model = f"elmo:{elmo_folder}"
    assert error(vectors(model, "cuda"), vectors(model, "cpu")) < 1e-5


@pytest.mark.parametrize("precision", TOLERANCES)
def test_the_same_text_gives_the_very_same_vectors(model, precision):
    first, again = (vectors(model, "cuda", precision, invented_text(3000)) for _ in range(2))
    assert np.array_equal(first, again)


def test_float16_gives_way_to_float32_where_it_overflows(model, tmp_path):
    network = transformers.AutoModel.from_pretrained(model)
    network.encoder.layer[0].intermediate.dense.bias.data[0] = 1e5
    shutil.copytree(model, tmp_path, dirs_exist_ok=True)
    network.save_pretrained(tmp_path)
    assert error(vectors(tmp_path, "cuda", "float16"), vectors(tmp_path, "cpu")) < 1e-4


def test_a_gpu_with_little_memory_gets_smaller_batches(tmp_path):
    model = build_model(tmp_path, layers=2, intermediate_size=8192, initializer_range=0.02)
    sentences, encoder = invented_text(2000), eq.load_encoder(model, device="cuda")
    exact = encoder.embed_sentences(sentences)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 200e6
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert error(encoder.embed_sentences(sentences), exact) < 1e-4
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert encoder.gatherer.most_tokens < 10_000


@pytest.mark.parametrize("engine", ["tree", "cuml"])
def test_clusters_are_those_of_the_cpu(engine):
    if engine == "cuml":
        pytest.importorskip("cuml")
    radii = (2.0, 2.5, 3.0, 3.5)
    exact = sweep_words(GROUPS, Rules(radii, 2, "drop"))
    ours = sweep_words(GROUPS, Rules(radii, 2, "drop", engine), "cuda")
    for a, b in zip(ours, exact, strict=True):
        assert a.curve.entropy == pytest.approx(b.curve.entropy)


def test_a_run_gives_the_tables_of_the_cpu(corpus, small, tmp_path):
    settings = small | {"executor": "local", "precision": "float32"}
    on_cpu = eq.run(corpus, out=tmp_path / "cpu", gpus=0, **settings)
    assert_same_tables(eq.run(corpus, out=tmp_path / "gpu", **settings), on_cpu)


def test_a_run_is_in_float16_by_default(corpus, small, tmp_path):
    results = eq.run(corpus, out=tmp_path, executor="local", **small)
    assert results.run["models"]["en"]["words"]["precision"] == "float16"

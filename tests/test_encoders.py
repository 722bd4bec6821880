import json
import shutil
import subprocess
import sys
from itertools import accumulate, pairwise
from types import SimpleNamespace
from unicodedata import category, normalize

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save

import equiplex as eq
from conftest import need
from equiplex.encoders import devices
from equiplex.encoders.attention import AllAtOnce
from equiplex.encoders.boundaries import default_tokens
from equiplex.encoders.catalog import find_checkpoint
from equiplex.encoders.static import mean_vectors
from equiplex.encoders.tokenizer import Tokenizer
from equiplex.encoders.unpadded import Unpadded
from equiplex.study import DEFAULT_MODEL
from tiny import DEMO, build_model, invented_text

SENTENCES = ["The bank of the river.", "Go", "A bank lends money to people who need it.", "No way!"]
SPANS = [(0, 4, 8), (2, 2, 6), (1, 0, 2), (2, 13, 21)]
GPT2 = "openai-community/gpt2"


def downloaded(name):
    try:
        find_checkpoint(name).folder()
    except ValueError as error:
        need(False, str(error))
    return name


@pytest.fixture(scope="module")
def xlmr():
    return eq.load_encoder(downloaded(DEFAULT_MODEL))


@pytest.fixture(scope="module")
def tiny(model):
    return eq.load_encoder(model)


def plain(name, layer, sentences):
    """Each sentence's tokenization and hidden states, alone, by transformers."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.AutoModel.from_pretrained(name).eval()
    network = network.get_encoder() if network.config.is_encoder_decoder else network
    for text in sentences:
        tokens = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            states = network(input_ids=tokens.input_ids, output_hidden_states=True).hidden_states
        yield tokens, states[layer][0].numpy()


def plain_words(name, layer):
    found = list(plain(name, layer, SENTENCES))
    pieces = [{found[i][0].char_to_token(c) for c in range(a, b)} - {None} for i, a, b in SPANS]
    return np.array(
        [found[i][1][sorted(p)].mean(0) for (i, _, _), p in zip(SPANS, pieces, strict=True)]
    )


def error(ours, theirs):
    return np.max(np.linalg.norm(ours - theirs, axis=-1) / np.linalg.norm(theirs, axis=-1))


def test_the_default_model_equals_plain_transformers(xlmr):
    vectors = xlmr.embed_words(SENTENCES, SPANS)
    assert vectors.dtype == np.float32
    assert error(vectors, plain_words(DEFAULT_MODEL, 10)) < 1e-4


@pytest.mark.parametrize("layer", [0, 2, 3])
@pytest.mark.parametrize(
    ("kind", "fast"),
    [
        *((kind, True) for kind in ("bert", "roberta", "xlm-roberta", "distilbert", "gpt2")),
        *((kind, False) for kind in ("electra", "mpnet", "t5")),
    ],
)
def test_each_architecture_equals_plain_transformers(kind, fast, layer, model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    torch.manual_seed(1)
    network = transformers.AutoModel.from_config(config)
    for parameter in network.parameters():  # biases and norms too
        parameter.data += torch.randn_like(parameter) * 0.05
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    encoder = eq.load_encoder(tmp_path, layer=layer)
    assert isinstance(encoder.model.network, Unpadded) == fast
    expected = plain_words(tmp_path, layer)
    assert error(encoder.embed_words(SENTENCES, SPANS), expected) < 1e-4
    if fast:
        encoder.model.network.attention = AllAtOnce  # as on a GPU
        assert error(encoder.embed_words(SENTENCES, SPANS), expected) < 1e-4
    elif layer == 3:
        halved = eq.load_encoder(tmp_path, layer, "bfloat16")
        assert {p.dtype for p in halved.model.network.model.parameters()} == {torch.bfloat16}
        assert error(halved.embed_words(SENTENCES, SPANS), expected) < 0.1


@pytest.mark.parametrize("form", ["head", "shards", "half", "pickle", "old pickle"])
def test_the_fast_path_reads_weights_however_they_were_saved(model, tmp_path, form):
    folder = shutil.copytree(model, tmp_path / "model", ignore=lambda *_: ["model.safetensors"])
    network = transformers.BertForMaskedLM.from_pretrained(model)
    if "pickle" in form:
        renamed = {
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
            for name, tensor in network.state_dict().items()
        }
        zipped = {"_use_new_zipfile_serialization": form == "pickle"}
        torch.save(renamed, folder / "pytorch_model.bin", **zipped)
    else:
        network = network.half() if form == "half" else network
        network.save_pretrained(folder, max_shard_size="40KB" if form == "shards" else "1GB")
        (folder / "model.fp8.safetensors").write_bytes(save({"bert.pooler.x": torch.ones(1)}))
    encoder = eq.load_encoder(folder, layer=3)
    assert isinstance(encoder.model.network, Unpadded)
    tolerance = 0.02 if form == "half" else 1e-4
    assert error(encoder.embed_words(SENTENCES, SPANS), plain_words(model, 3)) < tolerance


@pytest.mark.parametrize("kind", ["electra", "bert"])
def test_transformers_gets_weights_in_the_old_format_too(model, tmp_path, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    network = transformers.AutoModelForMaskedLM.from_config(config)
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path)
    expected = plain_words(tmp_path, 3)
    (tmp_path / "model.safetensors").unlink()
    file = tmp_path / "pytorch_model.bin"
    torch.save(network.state_dict(), file, _use_new_zipfile_serialization=False)
    encoder = eq.load_encoder(tmp_path, layer=3)
    assert error(encoder.embed_words(SENTENCES, SPANS), expected) < 1e-4
    assert encoder.model.can_guess


def test_a_model_that_was_used_before_loads_without_transformers(model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = (
        "import sys, equiplex as eq;"
        "print(eq.load_encoder(sys.argv[1]).embed_sentences(['A bank']).tolist());"
        "print('transformers' in sys.modules)"
    )

    def output():
        return subprocess.check_output([sys.executable, "-c", script, model], text=True).split("\n")

    first, second = output(), output()
    (copy,) = tmp_path.glob("equiplex/tokenizer-*")
    copy.write_bytes(copy.read_bytes().replace(b'\\"A\\"', b'\\"Z\\"'))
    after_damage = output()
    assert first[0] == second[0] == after_damage[0]
    assert (first[1], second[1], after_damage[1]) == ("True", "False", "True")


@pytest.mark.parametrize("name", [DEFAULT_MODEL, GPT2, "sentence-transformers/all-MiniLM-L6-v2"])
def test_the_kept_tokenizer_cuts_as_transformers_does(name):
    sentences = [line for file in DEMO.glob("*.txt") for line in file.read_text().splitlines()]
    sentences += ["  two  spaces ", "......", "a\tb", "ﬁ ½ 　"]
    checkpoint = find_checkpoint(downloaded(name))
    plain = transformers.AutoTokenizer.from_pretrained(checkpoint.folder())
    ours = [pieces.ids for pieces in Tokenizer(checkpoint).cut(sentences)]
    assert ours == plain(sentences, add_special_tokens=False).input_ids


@pytest.mark.parametrize("cores", [1, 2, 6])
def test_many_batches_give_the_vectors_and_moments_of_single_sentences(model, tiny, cores):
    sentences = invented_text(500)
    spans = np.array([(index, 0, 3) for index in range(0, 500, 3)])
    pooled, reference = np.arange(500) % 50 == 0, np.arange(500) % 4 == 1
    mixes, before = {"mix": ((3, 1.0), (1, -0.5))}, torch.get_num_threads()
    torch.set_num_threads(cores)
    try:
        found = tiny.embed(sentences, spans, mixes, pooled=pooled, reference={"mix": reference})
        assert torch.get_num_threads() == cores
    finally:
        torch.set_num_threads(before)
    high, low = ([states for _, states in plain(model, layer, sentences)] for layer in (3, 1))
    mixed = [a - b / 2 for a, b in zip(high, low, strict=True)]
    assert error(found.words["mix"], np.array([m[1:4].mean(0) for m in mixed[::3]])) < 1e-4
    assert error(found.sentences, np.array([states.mean(0) for states in high[::50]])) < 1e-4
    tokens, moments = np.concatenate([m[1:-1] for m in mixed[1::4]]), found.moments["mix"]
    assert moments.count == len(tokens)
    assert error(moments.mean, tokens.mean(0)) < 1e-4
    assert error(moments.scatter, np.cov(tokens.T) * (len(tokens) - 1)) < 1e-4


def test_sentence_vectors_equal_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    name = downloaded("sentence-transformers/all-MiniLM-L6-v2")
    ours = eq.load_encoder(name, layer=6).embed_sentences(SENTENCES)
    ours /= np.linalg.norm(ours, axis=1, keepdims=True)
    folder = str(find_checkpoint(name).folder())
    theirs = SentenceTransformer(folder, device="cpu").encode(SENTENCES, normalize_embeddings=True)
    assert error(ours, theirs) < 1e-4


def test_gpt2_gives_each_sentence_of_a_mixed_batch_its_vector_alone():
    encoder = eq.load_encoder(downloaded(GPT2), layer=12, pooling="last")
    alone = np.array([states[-1] for _, states in plain(GPT2, 12, SENTENCES)])
    assert error(encoder.embed_sentences(SENTENCES), alone) < 1e-4
    assert np.isfinite(encoder.embed_sentences([""])).all()


def test_cls_pooling_takes_the_first_token(model):
    first = np.array([states[0] for _, states in plain(model, 4, SENTENCES)])
    assert error(eq.load_encoder(model, 4, pooling="cls").embed_sentences(SENTENCES), first) < 1e-4


def test_bfloat16_is_close_but_not_exact(model, tiny):
    rough = eq.load_encoder(model, precision="bfloat16").embed_words(SENTENCES, SPANS)
    assert 1e-4 < error(rough, tiny.embed_words(SENTENCES, SPANS)) < 0.1


def test_float16_gives_way_to_float32_where_it_overflows(model, tiny, tmp_path):
    close = eq.load_encoder(model, precision="float16").embed_words(SENTENCES, SPANS)
    assert 1e-5 < error(close, tiny.embed_words(SENTENCES, SPANS)) < 0.01
    network = transformers.AutoModel.from_pretrained(model)
    network.encoder.layer[0].intermediate.dense.bias.data[0] = 1e5
    shutil.copytree(model, tmp_path, dirs_exist_ok=True)
    network.save_pretrained(tmp_path)
    ours = eq.load_encoder(tmp_path, 3, "float16").embed_words(SENTENCES, SPANS)
    assert error(ours, plain_words(tmp_path, 3)) < 1e-4


@pytest.mark.parametrize(("platform", "found"), [("darwin", "mps"), ("win32", "cuda")])
def test_torch_is_asked_for_the_gpu(monkeypatch, platform, found):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(found))
    assert devices.best_device() == found


def test_a_lone_word_start_mark_is_no_piece_of_a_word(xlmr):
    ((tokens, states),) = plain(DEFAULT_MODEL, 10, ["猫。"])
    assert tokens.tokens()[1:3] == ["▁", "猫"]
    assert error(xlmr.embed_words(["猫。"], [(0, 0, 1)]), states[2]) < 1e-4


def states_of(name, layer, pieces):
    ids = transformers.AutoTokenizer.from_pretrained(name).convert_tokens_to_ids(pieces)
    with torch.no_grad():
        network = transformers.AutoModel.from_pretrained(name).eval()
        return (
            network(torch.tensor([ids]), output_hidden_states=True).hidden_states[layer][0].numpy()
        )


def test_two_words_that_would_share_a_piece_get_one_each(xlmr):
    states = states_of(DEFAULT_MODEL, 10, ["<s>", "▁我", "的", "书", "</s>"])
    assert error(xlmr.embed_words(["我的书"], [(0, 0, 1), (0, 1, 2)]), states[1:3]) < 1e-4


@pytest.mark.parametrize(
    ("name", "words", "pieces"),
    [
        (DEFAULT_MODEL, "彼|は|それ|を|し|て|いる|。", "▁ 彼 は それ を し て いる 。"),
        (DEFAULT_MODEL, "a| |我们|的| |b", "▁a ▁我们 的 ▁b"),
        (DEFAULT_MODEL, "in| |1|-|2|.", "▁in ▁1-2 ."),
        (GPT2, "the| |bank|s|'|s", "the Ġbank s 's"),
        ("tiny", "a| |can|not| |cannot", "a can ##not cannot"),
    ],
)
def test_only_pieces_with_letters_of_two_words_are_cut_again(name, words, pieces, tmp_path):
    model = build_model(tmp_path, ["cannot", "can", "not", "##not"]) if name == "tiny" else name
    tokenizer = Tokenizer(find_checkpoint(downloaded(model)))
    bounds = list(pairwise(accumulate(map(len, words.split("|")), initial=0)))
    (cut,) = tokenizer.cut_at_words([words.replace("|", "")], [bounds])
    assert [tokenizer.backend.id_to_token(piece) for piece in cut.ids] == pieces.split()


def test_in_every_language_of_the_demo_no_piece_is_left_straddling(xlmr):
    sentences = [text for file in DEMO.glob("*.txt") for text in file.read_text().splitlines()]
    tokens = default_tokens(sentences, np.zeros((0, 3), int))
    tokenizer, changed = xlmr.model.tokenizer, 0

    def straddling(text, words, cut):
        owner = {i: a for a, b in words for i in range(a, b) if category(text[i])[0] in "LM"}
        return any(len({owner[i] for i in range(*span) if i in owner}) > 1 for span in cut.spans)

    both = tokenizer.cut(sentences), tokenizer.cut_at_words(sentences, tokens)
    for text, words, usual, recut in zip(sentences, tokens, *both, strict=True):
        assert not straddling(text, words, recut)
        assert (recut != usual) == straddling(text, words, usual)
        assert tokenizer.backend.decode(recut.ids) == tokenizer.backend.decode(usual.ids)
        changed += recut != usual
    assert changed > 50


def test_a_decoder_reads_words_after_a_start_token():
    encoder = eq.load_encoder(downloaded(GPT2), layer=6, pooling="cls")
    states = states_of(GPT2, 6, ["<|endoftext|>", "The", "Ġbank"])
    spans, mixes = np.array([(0, 0, 3), (0, 4, 8)]), {"plain": ((6, 1.0),)}
    found = encoder.embed(["The bank"], spans, mixes, whole_words=True)
    assert error(found.words["plain"], states[1:]) < 1e-4
    assert error(found.sentences, states[1]) < 1e-4  # the added token is no part of the sentence


@pytest.mark.parametrize(("before", "word"), [("😀 un été au ", "café"), ("나는 ", "학교에")])
def test_decomposed_text_gives_the_same_vectors(xlmr, before, word):
    def vector(form):
        a, b = normalize(form, before), normalize(form, word)
        return xlmr.embed_words([f"{a}{b} ."], [(0, len(a), len(a + b))])

    assert np.array_equal(vector("NFD"), vector("NFC"))


@pytest.mark.parametrize("name", [DEFAULT_MODEL, GPT2, "tiny"])
def test_control_tokens_in_the_text_are_text(name, model):
    tokenizer = Tokenizer(find_checkpoint(model if name == "tiny" else downloaded(name)))
    (pieces,) = tokenizer.cut(["a [SEP] <mask> b</s> <s><unk> <|endoftext|> [UNK] <pad>"])
    assert tokenizer.controls.isdisjoint(pieces.ids)


def test_characters_that_the_tokenizer_deletes_still_get_a_vector(xlmr, tiny):
    for encoder in (xlmr, tiny):
        sentences = ["a \u200b b", "co\xadoperate", "\u200b"]
        vectors = encoder.embed_words(sentences, [(0, 2, 3), (1, 0, 10), (2, 0, 1)])
        assert np.isfinite(vectors).all() and vectors.any(axis=1).all()


def test_every_word_of_a_long_line_is_read_in_a_window_around_it(model, tiny):
    letters = np.random.default_rng(0).choice(list("abcdefgh"), 5000)
    vectors = tiny.embed_words([" ".join(letters)], [(0, 2 * i, 2 * i + 1) for i in range(5000)])
    # Windows hold 126 pieces and start every 63.
    for word, start in ((0, 0), (93, 0), (94, 63), (700, 630), (4999, 4874)):
        ((_, states),) = plain(model, 3, [" ".join(letters[start : start + 126])])
        assert error(vectors[word], states[1 + word - start]) < 1e-4


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.randoms())
def test_any_span_of_any_text_gets_a_finite_vector(xlmr, sentences, rng):
    spans = [(i, *sorted(rng.sample(range(len(s) + 1), 2))) for i, s in enumerate(sentences)]
    vectors = xlmr.embed_words(sentences, spans)
    assert np.isfinite(vectors).all() and vectors.any(axis=1).all()


def test_nothing_to_embed_gives_no_rows(tiny):
    assert tiny.embed_sentences([]).shape == tiny.embed_words(SENTENCES, []).shape == (0, 32)


def test_running_out_of_memory_shrinks_the_batch(model, tiny):
    encoder = eq.load_encoder(model)
    forward = encoder.model.forward

    def scarce(windows, *rest):
        if sum(map(len, windows)) > 40:
            raise torch.OutOfMemoryError
        return forward(windows, *rest)

    encoder.model.forward = scarce
    assert error(encoder.embed_words(SENTENCES, SPANS), tiny.embed_words(SENTENCES, SPANS)) < 1e-5
    assert encoder.gatherer.most_tokens < 100


@pytest.mark.parametrize("span", [(9, 0, 1), (-1, 0, 1), (1, 0, 3), (0, 2, 2), (0, 0.5, 1), (0, 1)])
def test_a_span_outside_its_sentence_is_refused(tiny, span):
    with pytest.raises(ValueError, match="span"):
        tiny.embed_words(SENTENCES, [span])


def test_a_series_or_a_generator_of_sentences_is_read_as_its_list(tiny):
    words, whole = tiny.embed_words(SENTENCES, SPANS), tiny.embed_sentences(SENTENCES)
    shuffled = pd.Series(SENTENCES, index=[3, 0, 7, 1])
    for make in (lambda: shuffled, lambda: iter(SENTENCES), lambda: np.array(SENTENCES)):
        assert np.array_equal(tiny.embed_words(make(), iter(SPANS)), words)
        assert np.array_equal(tiny.embed_sentences(make()), whole)


@pytest.mark.parametrize(
    "sentences",
    [pd.DataFrame({"text": SENTENCES}), pd.Series(["a", None]), "a", None, 3, {"a"}, {"a": "b"}],
)
def test_other_things_are_not_taken_for_sentences(tiny, sentences):
    with pytest.raises(ValueError, match="sentences"):
        tiny.embed_sentences(sentences)
    with pytest.raises(ValueError, match="sentences"):
        tiny.embed_words(sentences, [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("layer", value) for value in (5, -1, "2", 1.5, True)),
        *(("device", value) for value in ("gpu", "cuda:99", "meta", [])),
        ("model", None),
        ("precision", torch.float32),
        ("pooling", ["mean"]),
    ],
)
def test_a_wrong_argument_is_named(model, name, value):
    with pytest.raises(ValueError, match=name):
        eq.load_encoder(**{"model": model, name: value})


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("model.safetensors", None, "model.safetensors is missing"),
        ("model.safetensors", b"junk", "model.safetensors is damaged"),
        ("config.json", None, "config.json is missing"),
        ("config.json", b"{", "config.json is damaged"),
        ("config.json", b"{}", "config.json does not describe"),
        ("tokenizer.json", None, "tokenizer.json"),
        ("tokenizer.json", b"{", "tokenizer.json"),
    ],
)
def test_a_broken_model_names_the_file(model, tmp_path, file, content, cause):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / file).unlink()
    if content:
        (folder / file).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        eq.load_encoder(folder)


def test_missing_weights_are_not_filled_with_random_ones(model, tmp_path):
    file = shutil.copytree(model, tmp_path / "model") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"num_hidden_layers": 6}))
    with pytest.raises(ValueError, match="do not fit"):
        eq.load_encoder(file.parent)


@pytest.mark.parametrize("header", ["", "3 2\n", "\ufeff3 2\r\n"])
def test_static_vectors_are_averaged_over_known_words(tmp_path, header):
    (file := tmp_path / "v.txt").write_text(f"{header}a 1 0\nb 0 1 \n. . . 5 5\n")
    vectors, unknown = mean_vectors([["A", "b", "b", "b", "c"], ["c"]], str(file))
    assert vectors.tolist() == [[0.25, 0.75]] and unknown == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "content",
    [b"", b"a 1 0\nb 1\n", b"some plain words\n", b"5 2\na 1 0\n", b"\xff\x00\x93", b"a nan 1"],
)
def test_a_bad_vector_file_is_named(tmp_path, content):
    (file := tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(ValueError, match=r"v\.txt"):
        mean_vectors([["a"]], str(file))


def test_the_tensor_code_imports_without_ray_dask_or_icu():
    script = (
        "import sys; sys.modules.update(ray=None, dask=None, icu4py=None); import equiplex as eq;"
        "assert 'numpy' not in sys.modules; eq.load_encoder, eq.dbscan_sweep, eq.twonn, eq.topsim"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

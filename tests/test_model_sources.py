"""Finding, pinning and downloading models, against a mock of the Hugging Face hub."""

import gzip
import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
import sentencepiece
import torch
import transformers

import equiplex as eq
from elmo_fixture import elmo_folder  # noqa: F401
from equiplex.encoders import static
from equiplex.encoders.catalog import find_checkpoint
from test_encoders import SENTENCES, SPANS, error, plain_words
from tiny import DEMO

OLD, NEW = "a" * 40, "b" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves `lab/tiny` at two commits, the gated `lab/gated`, and one file of word vectors."""

    def do_GET(self):
        state = self.server.state
        state.requests.append(self.path)
        parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
        if parts[0] == "vectors":
            return self.answer(200, state.vectors, cut=state.cut)
        if parts[1] != "tiny":
            code = "GatedRepo" if parts[1] == "gated" else "RepoNotFound"
            return self.answer(401, b"", {"X-Error-Code": code})
        commit = {"main": NEW, "v1": OLD}.get(parts[3], parts[3])
        if commit not in (OLD, NEW):
            return self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
        if parts[2] == "tree":
            listing = [
                {"type": "file", "path": name, "size": len(body), "oid": digest(body)}
                for name, body in state.files.items()
            ]
            return self.answer(200, json.dumps(listing).encode())
        if parts[4] == state.failing:
            return self.answer(403, b"")
        body = state.files[parts[4]]
        return self.answer(200, body, {"X-Repo-Commit": commit, "ETag": digest(body)})

    do_HEAD = do_GET

    def answer(self, status, body, headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


def digest(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture(scope="module")
def sharded(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    transformers.AutoModel.from_pretrained(model).save_pretrained(folder, max_shard_size="200KB")
    transformers.AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    (folder / "README.md").write_text("---\nlanguage: [en]\n---\n")
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def hub(sharded, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    url = f"http://127.0.0.1:{server.server_port}"
    server.state = SimpleNamespace(files=sharded, requests=[], failing=None, url=url)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for name, value in {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server.state
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("lost", ["tokenizer.json", "tokenizer_config.json", "model-00002"])
def test_a_download_that_was_cut_off_is_finished_next_time(hub, model, lost):
    hub.failing = next(name for name in hub.files if name.startswith(lost))
    with pytest.raises(ValueError, match="could not be had"):
        find_checkpoint("lab/tiny").folder()
    hub.failing = None
    folder = find_checkpoint("lab/tiny").folder()
    assert {file.name for file in folder.iterdir()} == hub.files.keys() - {"README.md"}
    assert (
        error(eq.load_encoder("lab/tiny").embed_words(SENTENCES, SPANS), plain_words(model, 3))
        < 1e-4
    )


def test_a_timeout_of_years_does_not_stop_a_download(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    assert (find_checkpoint("lab/tiny").folder() / "tokenizer.json").exists()


def test_a_revision_pins_a_hub_model_and_then_needs_no_network(hub):
    assert find_checkpoint("lab/tiny").revision == NEW
    pinned = find_checkpoint("lab/tiny@v1")
    assert (pinned.name, pinned.revision, pinned.folder().name) == ("lab/tiny", OLD, OLD)
    assert pinned.card_languages() == ["en"]
    hub.requests.clear()
    again = find_checkpoint(f"lab/tiny@{OLD}")
    assert (again, again.folder().name, again.card_languages()) == (pinned, OLD, ["en"])
    assert not hub.requests


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lab/gated", "gated: accept its terms"),
        ("lab/tiyn", "check its spelling"),
        ("lab/tiny@v9", "no revision 'v9'"),
    ],
)
def test_the_hubs_reason_is_given(hub, name, cause):
    with pytest.raises(ValueError, match=cause):
        find_checkpoint(name)


def test_a_folders_revision_is_the_hash_of_its_files(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "me@home")
    found = find_checkpoint(folder)
    assert find_checkpoint(f"{folder}@{found.revision}") == found
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    with pytest.raises(ValueError, match="not those of the revision"):
        find_checkpoint(f"{folder}@{found.revision}")


def test_elmos_architecture_is_part_of_its_revision(elmo_folder, tmp_path):  # noqa: F811
    folder = shutil.copytree(elmo_folder, tmp_path / "elmo")
    before = find_checkpoint(f"elmo:{folder}")
    assert find_checkpoint(f"{before.name}@{before.revision}") == before
    file = folder / Path(json.loads((folder / "config.json").read_text())["config_path"]).name
    architecture = json.loads(file.read_text())
    architecture["encoder"]["cell_clip"] = 0.01
    file.write_text(json.dumps(architecture))
    assert find_checkpoint(f"elmo:{folder}").revision != before.revision


def test_elmos_convolutions_do_not_use_tf32(elmo_folder, monkeypatch):  # noqa: F811
    allowed, convolve = [], torch.nn.functional.conv1d

    def watched(*arguments):
        allowed.append(torch.backends.cudnn.allow_tf32)
        return convolve(*arguments)

    monkeypatch.setattr(torch.nn.functional, "conv1d", watched)
    eq.load_encoder(f"elmo:{elmo_folder}").embed_sentences(SENTENCES)
    assert set(allowed) == {False} and torch.backends.cudnn.allow_tf32


def test_a_model_with_only_a_sentencepiece_file_is_read(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        input=DEMO / "en.txt", model_prefix=tmp_path / "spm", vocab_size=120, minloglevel=2,
        pad_id=0, pad_piece="[PAD]", bos_id=1, bos_piece="[CLS]",
        eos_id=2, eos_piece="[SEP]", unk_id=3, unk_piece="[UNK]",
    )  # fmt: skip
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.DebertaV2Config(vocab_size=128, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    encoder = eq.load_encoder(tmp_path)
    reference = sentencepiece.SentencePieceProcessor(str(tmp_path / "spm.model"))
    assert encoder.model.tokenizer.cut(SENTENCES)[0].ids == reference.encode(SENTENCES[0])
    assert encoder.embed_words(SENTENCES, SPANS).shape == (4, 16)


def test_the_text_part_of_a_model_of_text_and_images_is_used(model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    text = {"vocab_size": len(tokenizer), "num_key_value_heads": 1, "head_dim": 8}
    config = transformers.Gemma3Config(
        text_config=sizes | text | {"num_hidden_layers": 3},
        vision_config=sizes | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8},
        mm_tokens_per_image=4,
    )
    transformers.Gemma3ForConditionalGeneration(config).save_pretrained(tmp_path)
    assert find_checkpoint(tmp_path).depth == 3
    ours = eq.load_encoder(tmp_path, layer=2).embed_words(SENTENCES, SPANS)
    assert error(ours, plain_words(tmp_path, 2)) < 1e-4


@pytest.mark.parametrize("cut", [0, 20, -1])
def test_word_vectors_that_were_cut_off_are_not_kept(hub, tmp_path, monkeypatch, cut):
    monkeypatch.setattr(static, "_GENSIM_URL", hub.url + "/vectors/{0}.gz")
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "gensim"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    hub.vectors, hub.cut = gzip.compress(b"a 1 0\nb 0 1\n"), cut
    with pytest.raises(ValueError, match="could not be downloaded"):
        static.gensim_file("glove")
    hub.cut = None
    assert static.mean_vectors([["a", "b"]], static.gensim_file("glove"))[0].tolist() == [
        [0.5, 0.5]
    ]
    assert not (tmp_path / "gensim").exists()

"""The real loading code, against a server and folders laid out as the hosts' are."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from equiplex.corpus.text import clean
from test_corpus import read, texts, write


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)


def dataset(folder, configs):
    card = "---\nconfigs:\n"
    for name, columns in configs.items():
        (folder / name).mkdir(parents=True)
        pq.write_table(pa.table(columns), folder / name / "train-00000-of-00001.parquet")
        card += (
            f"- config_name: {name}\n  data_files:\n  - split: train\n    path: {name}/train-*\n"
        )
    (folder / "README.md").write_text(card + "---\n")


def test_ntrex_is_fetched_once_with_its_documents(tmp_path, monkeypatch):
    write(tmp_path, "host/DOCUMENT_IDS.tsv", "bbc.1\r\nbbc.2\r\n")
    for part in ("src.eng", "ref.nob", "ref.zho-CN", "ref.arb"):
        write(tmp_path, f"host/NTREX-128/newstest2019-{part}.txt", f"\ufeff{part}\r\nmore\r\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("EQUIPLEX_NTREX_URL", f"http://127.0.0.1:{server.server_port}")
        found = read("ntrex", languages="en,no,zh,ar")
        with pytest.raises(ValueError, match=r"cannot load newstest2019-ref\.fin\.txt"):
            read("ntrex", languages="fi")
        server.shutdown()
    firsts = {tag: records[0].text for tag, records in found.items()}
    assert firsts == {"ar": "ref.arb", "en": "src.eng", "nb": "ref.nob", "zh": "ref.zho-CN"}
    assert [(r.line, r.document) for r in found["en"]] == [(1, "bbc.1"), (2, "bbc.2")]
    assert read("ntrex", languages="en,no,zh,ar") == found


def test_wikipedia_is_split_into_sentences_and_cut(tmp_path):
    articles = {
        "url": ["u1", "u2"],
        "text": ["Oslo er en by. Den er stor.\n\nHistorie", "Ja. Nei."],
    }
    dataset(tmp_path / "wikimedia/wikipedia", {"20231101.no": articles, "20231101.nn": articles})
    found = read("wikipedia", languages="nb", max_sentences=4)["nb"]
    assert [(r.text, r.document) for r in found] == [
        ("Oslo er en by.", "u1"),
        ("Den er stor.", "u1"),
        ("Historie", "u1"),
        ("Ja.", "u2"),
    ]
    with pytest.raises(ValueError, match="no language fi"):
        read("wikipedia", languages="fi")


def test_a_hub_dataset_with_a_configuration_for_each_language(tmp_path):
    configs = {"deu_Latn": ["Ja."], "deu_Latn_removed": ["Müll"], "cmn_Hani": ["好。"]}
    dataset(tmp_path / "owner/web", {name: {"text": lines} for name, lines in configs.items()})
    assert texts("hf:owner/web", languages="de,zh") == {"de": ["Ja."], "zh": ["好。"]}


def test_a_hub_dataset_with_a_language_column(tmp_path):
    dataset(
        tmp_path / "owner/mixed", {"default": {"sentence": ["Ja.", "Yes."], "lang": ["de", "eng"]}}
    )
    assert texts("hf:owner/mixed", languages="de,en") == {"de": ["Ja."], "en": ["Yes."]}
    with pytest.raises(ValueError, match="--languages"):
        texts("hf:owner/mixed")


def test_nltk_corpora_are_split_as_nltk_splits_them(data, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(data / "nltk"))
    found = texts("nltk:webtext")["en"]
    from nltk import sent_tokenize
    from nltk.corpus import webtext

    theirs = [s for name in webtext.fileids() for s in sent_tokenize(webtext.raw(name))]
    assert len(found) == len(theirs) and found == [clean(sentence) for sentence in theirs]

"""The real loading code, against a server and folders laid out as the hosts' are."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PureWindowsPath

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from equiplex.cache import cache_folder
from equiplex.corpus.sources import find_sources
from equiplex.corpus.text import clean
from equiplex.study import make_study
from test_corpus import read, texts, write


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr("datasets.config.SLEEP_TIME_ON_THREADS_SHUTDOWN", 0)


def dataset(folder, configs, splits=("train",)):
    card = "---\nconfigs:\n"
    for name, columns in configs.items():
        (folder / name).mkdir(parents=True)
        card += f"- config_name: '{name}'\n  data_files:\n"
        for split in splits:
            file = folder / name / f"{split}-00000-of-00001.parquet"
            pq.write_table(pa.table(columns.get(split, columns)), file, row_group_size=100)
            card += f"  - split: {split}\n    path: {name}/{split}-*\n"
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


def test_every_file_of_ntrex_has_its_own_tag_and_can_be_asked_for():
    def files(languages):
        sources, _ = find_sources("ntrex", make_study(languages=languages))
        return {source.language: source.name.split("-", 1)[1][:-4] for source in sources}

    assert len(files("all")) == 129 and len(files(None)) == 32
    assert files("fuc,kmr,prs,fa,zh-Hant,az-Latn,sr,es-x-ref2,pt,en-US") == {
        **{"fuc": "ref.fuc", "kmr": "ref.kmr", "prs": "ref.prs", "fa": "ref.fas"},
        **{"zh-TW": "ref.zho-TW", "az-Latn": "ref.aze-Latn", "sr-Cyrl": "ref.srp-Cyrl"},
        **{"es-x-ref2": "ref-2.spa", "pt": "ref.por", "en-US": "ref.eng-US"},
    }


def test_a_folder_of_ntrex_has_the_same_tags_and_keeps_its_lines(data, tmp_path):
    (folder := tmp_path / "all").mkdir()
    for file in data.glob("ntrex*/*"):
        (folder / file.name).symlink_to(file)
    study = make_study(languages="all")
    sources = {source.language: source for source in find_sources(folder, study)[0]}
    assert list(sources) == [source.language for source in find_sources("ntrex", study)[0]]
    for tag in ("sk", "ta", "es-x-ref2"):
        records = list(sources[tag].records(study))
        assert (len(records), len({record.document for record in records})) == (1997, 123)


def test_wikipedia_is_split_into_sentences_without_its_headings(tmp_path):
    article = {"url": ["u"], "text": ["Historie\n\nOslo er en by. Den er stor.\nKategori:Byer"]}
    configs = {f"20231101.{code}": article for code in ("no", "nn", "als")}
    dataset(tmp_path / "wikimedia/wikipedia", configs | {"20231101.sq": {"text": ["Po."]}})
    found = read("wikipedia", languages="nb,sq")
    assert [(r.text, r.document) for r in found["nb"]] == [
        ("Oslo er en by.", "u"),
        ("Den er stor.", "u"),
    ]
    assert [r.text for r in found["sq"]] == ["Po."]
    with pytest.raises(ValueError, match="no language fi"):
        read("wikipedia", languages="fi")


def test_wikipedia_is_a_seeded_sample_of_all_its_articles(tmp_path, monkeypatch):
    monkeypatch.setattr("equiplex.corpus.streams._SHUFFLED_ARTICLES", 500)
    articles = {"text": [f"Article {number} is here." for number in range(3000)]}
    dataset(tmp_path / "wikimedia/wikipedia", {"20231101.en": articles})

    def drawn(seed):
        found = texts("wikipedia", languages="en", max_sentences=60, seed=seed)["en"]
        return [int(sentence.split()[1]) for sentence in found]

    first = drawn(0)
    assert len(first) == 60 and max(first) > 2000
    shutil.rmtree(tmp_path / "cache")
    assert drawn(0) == first != drawn(1)


def test_a_split_is_chosen_as_in_flores(tmp_path):
    splits = {"dev": {"id": [0], "text": ["Ja."]}, "devtest": {"id": [7], "text": ["Nein."]}}
    dataset(tmp_path / "owner/flores", {"deu_Latn": splits}, splits)
    with pytest.raises(ValueError, match="dev, devtest; choose with --hf-split"):
        read("hf:owner/flores")
    (record,) = read("hf:owner/flores", hf_split="devtest")["de"]
    assert (record.text, record.id) == ("Nein.", "7")


def test_a_configuration_may_be_a_pair_as_in_opus_100(tmp_path):
    configs = {
        "en-fi": {"translation": [{"en": "Yes. It is.", "fi": "Kyllä."}]},
        "de-en": {"translation": [{"de": "Nein.", "en": "No."}]},
    }
    dataset(tmp_path / "owner/opus", configs)
    assert texts("hf:owner/opus", languages="en,fi") == {"en": ["Yes. It is."], "fi": ["Kyllä."]}
    assert texts("hf:owner/opus", hf_config="de-en") == {"de": ["Nein."], "en": ["No."]}
    with pytest.raises(ValueError, match="--hf-config from"):
        texts("hf:owner/opus", languages="en")


def test_web_pages_are_split_into_sentences_as_in_fineweb(tmp_path):
    pages = {"text": ["It rained. We left.\nThe owl slept."], "language": ["eng"]}
    dataset(tmp_path / "owner/web", {"eng_Latn": pages})
    assert texts("hf:owner/web") == {"en": ["It rained.", "We left.", "The owl slept."]}


def test_the_cache_has_a_path_that_storage_can_split_on_windows(monkeypatch):
    class OnWindows(PureWindowsPath):
        def expanduser(self):
            return self

    monkeypatch.setattr("equiplex.cache.Path", OnWindows)
    monkeypatch.setenv("XDG_CACHE_HOME", r"C:\Users\a\cache")
    assert cache_folder() == "C:/Users/a/cache/equiplex"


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

import shutil
import subprocess
import sys

import pytest

import equiplex as eq
from conftest import cli
from equiplex.cli import main
from equiplex.study import Study, flag

TABLES = ("models", "revisions")


@pytest.fixture
def command(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["equiplex", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return call


def test_help_lists_every_setting_and_imports_nothing_heavy():
    call = [sys.executable, "-X", "importtime", "-m", "equiplex", "run", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True, env={"COLUMNS": "200"})
    assert all(flag(name) in done.stdout for name in Study.model_fields if name not in TABLES)
    assert not any(heavy in done.stderr for heavy in ("numpy", "torch", "pyarrow"))


def test_the_demo_gives_every_language_numbers_and_no_chatter(model, tmp_path):
    done = cli("demo", "--model", model, cwd=tmp_path)
    assert done.returncode == 0
    assert all(
        line.startswith(("read:", "sample:", "check:", "embed:", "measure:"))
        for line in done.stderr.splitlines()
    )
    assert "too small for conclusions" in done.stdout and "model-written" in done.stdout
    languages = eq.load(tmp_path / "results" / "demo").languages
    assert len(languages) == 32
    assert not any(languages[name].null_count for name in ("peak_entropy", "polysemy", "dimension"))
    assert f"{languages['peak_entropy'][0].as_py():.3f}" in done.stdout


def test_a_model_that_transformers_runs_leaves_no_chatter_at_exit(model, corpus, tmp_path):
    config = shutil.copytree(model, tmp_path / "model") / "config.json"
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))  # off the fast path
    done = cli("run", corpus / "en.txt", "--model", config.parent, "--out", tmp_path / "out")
    assert done.returncode == 0
    assert all("%" in line for line in done.stderr.splitlines())


def test_a_slice_of_ntrex_with_the_default_model(data, tmp_path):
    options = ["--languages", "en,zh", "--max-sentences", 200, "--out", tmp_path]
    assert cli("run", data / "ntrex", *options).returncode == 0
    for row in eq.load(tmp_path).languages.to_pylist():
        assert row["sentences"] == 200 and row["peak_entropy"] > row["null_peak"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--languages xx-nonsense-tag", "unknown language"),
        ("--languages fi", "no language fi"),
        ("--model ./nowhere", "does not exist"),
        ("--layer 5", "layers 0 to 4"),
        ("--layer -1", "--layer -1"),
        ("--radii 3:1:1", "START:STOP:STEP"),
        ("--radii 1:1e12:1e-9", "limit"),
        ("--radii 1:nan:1", "START:STOP:STEP"),
        ("--noise ignore", "'drop' or 'denominator'"),
        ("--min-occurrences 1", "--min-occurrences 1"),
        ("--max-occurrences many", "--max-occurrences many"),
        ("--min-samples 30", "--min-samples"),
        ("--encoding klingon", "no such text encoding"),
        ("--pos NOUN", "need CoNLL-U"),
        ("--pos NOUNS", "NOUNS is not one of"),
        ("--words nowhere.txt", "nowhere.txt"),
        ("--config nowhere.toml", "nowhere.toml"),
        ("--representations glove:nowhere.txt", "does not exist"),
        ("--modle x", "No such option"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(command, corpus, model, tmp_path, arguments, cause):
    out = tmp_path / "out"
    status, printed, error = command(
        "run", corpus, "--out", out, "--model", model, *arguments.split()
    )
    assert status and not printed and not out.exists()
    assert len(error.splitlines()) == 1 and cause in error


def test_a_missing_corpus_or_result_folder_is_one_line(command, tmp_path):
    missing = tmp_path / "[red]none"
    assert command("run", missing, "--out", tmp_path) == (
        1,
        "",
        f"Error: the corpus {missing} does not exist\n",
    )
    assert "not a result folder" in command("compare", missing)[2]


def test_an_unknown_model_is_one_line(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = cli("run", corpus, "--out", tmp_path, "--model", "nobody/nothing")
    assert (
        done.returncode == 1
        and len(done.stderr.splitlines()) == 1
        and "nobody/nothing" in done.stderr
    )


def test_cuml_says_how_to_install_it(command, corpus, model, tmp_path, monkeypatch):
    monkeypatch.setattr("equiplex.workflow.preflight.find_spec", lambda _: None)
    status, _, error = command(
        "run", corpus, "--out", tmp_path, "--model", model, "--engine", "cuml"
    )
    assert status == 1 and "pip install '.[gpu]'" in error


def test_an_unknown_keyword_suggests_the_right_one(corpus, tmp_path):
    with pytest.raises(ValueError, match="min_occurrences"):
        eq.run(corpus, out=tmp_path, min_occurences=5)


def test_compare_rewrites_the_verdicts_for_a_margin_and_names_differing_settings(
    command, corpus, small, tmp_path
):
    eq.run(corpus, out=tmp_path / "a", top_words=9, **small)
    eq.run(corpus, out=tmp_path / "b", top_words=9, noise="denominator", **small)
    status, printed, _ = command("compare", tmp_path / "a", tmp_path / "b", "--margin", "100")
    assert status == 0 and "not comparable on peak_entropy, scaled_peak, excess: noise" in printed
    assert set(eq.load(tmp_path / "a").comparisons["verdict"].to_pylist()) == {"equivalent"}
    assert command("compare", tmp_path / "a")[0] == 0
    assert set(eq.load(tmp_path / "a").comparisons["margin"].to_pylist()) == {100}

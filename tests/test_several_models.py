import numpy as np
import pytest

import equiplex as eq
from conftest import cli
from equiplex.encoders import models
from equiplex.encoders.catalog import Checkpoint, find_checkpoint
from equiplex.measures.polysemy import probe
from tiny import build_model, invented_text, rows


@pytest.fixture(scope="module")
def study(model, tmp_path_factory):
    """A corpus of four languages, two models, and a run with each of them alone."""
    folder = tmp_path_factory.mktemp("models")
    for seed, tag in enumerate(("de", "en", "fi", "nl")):
        (folder / f"{tag}.txt").write_text("\n".join(invented_text(100, seed)))
    names = [model, str(build_model(tmp_path_factory.mktemp("second"), layers=3, width=16))]
    outs = [tmp_path_factory.mktemp("alone") for _ in names]
    alone = [
        eq.run(folder, o, model=n, min_occurrences=5) for n, o in zip(names, outs, strict=True)
    ]
    return folder, names, alone


def test_polysemy_is_the_mean_of_the_models_and_the_rest_is_the_firsts(
    study, tmp_path, monkeypatch
):
    corpus, names, alone = study
    loaded, load = [], models.known_weights
    monkeypatch.setattr(models, "known_weights", lambda at: loaded.append(str(at)) or load(at))
    both = eq.run(corpus, tmp_path, model=names, min_occurrences=5)
    assert loaded == names
    for table in ("languages", "words"):
        mean = np.mean([getattr(results, table)["polysemy"] for results in alone], axis=0)
        assert getattr(both, table)["polysemy"].to_pylist() == pytest.approx(mean)
    for column in ("peak_entropy", "dimension"):
        assert both.languages[column] == alone[0].languages[column]
    for name, results in zip(names, alone, strict=True):
        for measure in ("polysemy", "peak_entropy", "dimension"):
            values = [row["value"] for row in rows(both.estimates, model=name, measure=measure)]
            assert values == results.languages[measure].to_pylist()
    ranks = [np.argsort(np.argsort(results.languages["polysemy"])) for results in alone]
    (agreement,) = rows(both.agreement, measure="polysemy")
    assert agreement["rho"] == pytest.approx(np.corrcoef(ranks)[0, 1])


def test_the_command_tells_how_far_the_models_agree(study, tmp_path):
    corpus, names, _ = study
    settings = ["--min-occurrences", 5, "--measures", "polysemy", "--model", ",".join(names)]
    done = cli("run", corpus, "--out", tmp_path, *settings)
    assert done.returncode == 0 and "agree" in done.stdout


def test_a_run_is_repeated_from_its_record_with_the_same_model(study, tmp_path):
    corpus, _, _ = study
    name = build_model(tmp_path / "model")
    first = eq.run(corpus, tmp_path / "a", model=name, min_occurrences=6, seed=3, languages="en")
    record = tmp_path / "a" / "run.json"
    assert eq.run(out=tmp_path / "b", config=record).languages == first.languages
    pinned = f"{name}@{find_checkpoint(name).revision}"
    assert eq.run(out=tmp_path / "b", config=record, model=pinned).words == first.words
    build_model(name, width=16)
    with pytest.raises(ValueError, match="not those of the revision"):
        eq.run(out=tmp_path / "c", config=record)


@pytest.mark.parametrize("depth", range(1, 25))
def test_the_probe_takes_an_earlier_layer_from_later_ones_at_any_depth(depth):
    mix = probe(Checkpoint("any", "", depth))
    added, taken = ([layer for layer, weight in mix if weight * sign > 0] for sign in (1, -1))
    assert 0 <= max(taken) < min(added) <= max(added) <= depth


def test_a_gpu_brings_float16_unless_a_precision_is_given(corpus, small, tmp_path, monkeypatch):
    monkeypatch.setattr("equiplex.executors.local.Local.has_gpu", lambda _: True)
    monkeypatch.setattr("equiplex.executors.local.best_device", lambda: "cpu")
    for given, used in ((None, "float16"), ("float32", "float32")):
        run = eq.run(corpus / "en.txt", tmp_path, precision=given, **small).run
        assert run["settings"]["precision"] == run["models"]["en"]["words"]["precision"] == used

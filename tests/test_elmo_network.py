import json
import os
import shutil

import numpy as np
import pytest
import torch

from elmo_fixture import build_elmo_folder, elmo_folder  # noqa: F401
from equiplex.encoders.elmo_network import ElmoNetwork
from equiplex.errors import InputError

ARCHITECTURE = "cnn_50_100_512_4096_sample.json"
WEIGHTS = ["token_embedder.pkl", "encoder.pkl"]
REQUIRED = ["config.json", "char.dic", "word.dic", *WEIGHTS]
TOLERANCE = 5e-5


@pytest.fixture
def folder(elmo_folder, tmp_path):  # noqa: F811
    return shutil.copytree(elmo_folder, tmp_path / "model")


def sentences_of(folder):
    return json.loads((folder / "sentences.json").read_text())


def error_against_upstream(folder, batched=True):
    network, sentences = ElmoNetwork(folder), sentences_of(folder)
    batches = [sentences] if batched else [[sentence] for sentence in sentences]
    ours = torch.cat([network(batch) for batch in batches], dim=1).numpy()
    with np.load(folder / "expected.npz") as saved:
        theirs = np.concatenate([saved[f"arr_{i}"] for i in range(len(sentences))], axis=1)
    assert (ours.shape, ours.dtype) == (theirs.shape, np.float32)
    return np.abs(ours - theirs).max()


def change_setting(folder, section, name, value):
    architecture = json.loads((folder / ARCHITECTURE).read_text())
    architecture[section][name] = value
    (folder / ARCHITECTURE).write_text(json.dumps(architecture))


def assert_refused(folder, name, cause):
    with pytest.raises(InputError) as caught:
        ElmoNetwork(folder)
    [line] = str(caught.value).splitlines()
    prefix = f"{folder / name}: "
    assert line.startswith(prefix)
    assert cause in line.removeprefix(prefix)


@pytest.mark.parametrize("batched", [True, False])
def test_all_three_layers_equal_upstream(folder, batched):
    assert error_against_upstream(folder, batched) < TOLERANCE


def test_published_settings_apply_without_an_architecture_file(folder):
    (folder / ARCHITECTURE).unlink()
    assert error_against_upstream(folder) < TOLERANCE


def test_other_depth_activation_clips_and_word_length_equal_upstream(tmp_path):
    assert error_against_upstream(build_elmo_folder(tmp_path, "--unusual")) < TOLERANCE


@pytest.mark.parametrize(
    "setting",
    [
        ("encoder", "cell_clip", 0),
        ("encoder", "proj_clip", 0),
        ("token_embedder", "max_characters_per_token", 49),
        ("token_embedder", "max_characters_per_token", 51),
    ],
)
def test_the_comparison_is_sensitive_to_clips_and_word_length(folder, setting):
    change_setting(folder, *setting)
    assert error_against_upstream(folder) > 100 * TOLERANCE


def test_width_and_depth_come_from_the_weights(folder):
    network = ElmoNetwork(folder)
    assert (network.width, network.depth) == (16, 2)


def test_a_sentence_does_not_depend_on_its_batch_or_on_earlier_calls(folder):
    network = ElmoNetwork(folder)
    others = [[f"{'x' * (i % 9)}{i}.{j}" for j in range(1 + i % 12)] for i in range(100)]
    sentences = others[:50] + sentences_of(folder) + others[50:]
    alone = torch.cat([network([sentence]) for sentence in sentences], dim=1)
    torch.testing.assert_close(network(sentences), alone, rtol=0, atol=TOLERANCE)


def test_no_sentences_give_no_vectors(folder):
    assert ElmoNetwork(folder)([]).shape == (3, 0, 16)


def test_a_word_is_known_by_its_entry_or_by_half_of_its_characters(folder):
    network = ElmoNetwork(folder)
    assert all(map(network.knows, ["cat", "zyzzyva", "ψυχή", "5€", "\u3000"]))
    assert not any(map(network.knows, ["☃", "a☃☃", "λόγος"]))


@pytest.mark.parametrize("zipped", [True, False])
def test_weights_saved_from_cuda_load_in_both_formats(folder, monkeypatch, zipped):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:3")
        for path in (folder / name for name in WEIGHTS):
            weights = torch.load(path, weights_only=False)
            torch.save(weights, path, _use_new_zipfile_serialization=zipped)
            assert b"cuda:3" in path.read_bytes()
    assert error_against_upstream(folder) < TOLERANCE


@pytest.mark.parametrize("name", REQUIRED)
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    assert_refused(folder, name, "No such file")


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("name", [*REQUIRED, ARCHITECTURE])
def test_a_truncated_file_is_named(folder, name, kept):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(kept * len(content))])
    assert_refused(folder, name, "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", b'{"model_type": "bert"}', "no config_path"),
        ("config.json", b"[]", "no config_path"),
        (ARCHITECTURE, b"{}", "token_embedder"),
        (ARCHITECTURE, b"[]", "not an ELMo architecture"),
        ("char.dic", b"\xff\xfe", "not UTF-8"),
        ("word.dic", b"<oov>\t0\ncat\t9999\n", "line 2"),
        ("word.dic", b"<oov>\t0\n", "1 entries"),
        ("encoder.pkl", b"<html>Not found</html>", "not weights"),
    ],
)
def test_a_file_of_the_wrong_kind_is_refused(folder, name, content, cause):
    (folder / name).write_bytes(content)
    assert_refused(folder, name, cause)


def test_a_lexicon_without_a_boundary_mark_is_refused(folder):
    path = folder / "char.dic"
    path.write_bytes(path.read_bytes().replace(b"<bow>", b"?"))
    assert_refused(folder, "char.dic", "no entry for <bow>")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (("token_embedder", "activation", "gelu"), "gelu"),
        (("token_embedder", "max_characters_per_token", 3), "too small"),
        (("encoder", "cell_clip", -1), "0 or more"),
    ],
)
def test_an_unusable_setting_is_refused(folder, setting, cause):
    change_setting(folder, *setting)
    assert_refused(folder, ARCHITECTURE, cause)


@pytest.mark.parametrize(("source", "target"), [WEIGHTS, WEIGHTS[::-1]])
def test_weights_of_another_network_are_refused(folder, source, target):
    shutil.copy(folder / source, folder / target)
    assert_refused(folder, target, "no tensor")


def test_a_file_without_named_tensors_is_refused(folder):
    torch.save(torch.zeros(3), folder / "encoder.pkl")
    assert_refused(folder, "encoder.pkl", "not named tensors")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda bias: bias[1:], "shape [95], not [96]"), (lambda bias: bias / 0, "not finite")],
)
def test_an_unusable_tensor_is_refused(folder, damage, cause):
    weights = torch.load(folder / "encoder.pkl", weights_only=False)
    name = "backward_layer_1.state_linearity.bias"
    torch.save({**weights, name: damage(weights[name])}, folder / "encoder.pkl")
    assert_refused(folder, "encoder.pkl", cause)


@pytest.mark.parametrize("zipped", [True, False])
def test_code_in_a_pickle_is_not_run(folder, zipped):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    torch.save({"x": Payload()}, folder / "encoder.pkl", _use_new_zipfile_serialization=zipped)
    assert_refused(folder, "encoder.pkl", "refers to code")
    assert not (folder / "ran").exists()

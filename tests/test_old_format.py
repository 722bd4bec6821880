"""The reader of torch's old files, against what torch wrote."""

import os
import pickle

import pytest
import torch

from equiplex.encoders.old_format import is_old_format, read_old_format


def saved(value, folder):
    torch.save(value, folder / "weights", _use_new_zipfile_serialization=False)
    return folder / "weights"


def test_every_kind_of_tensor_is_read_as_it_was_saved(tmp_path):
    whole = torch.randn(6, 5, generator=torch.Generator().manual_seed(0))
    kinds = "float64 float16 bfloat16 int64 int32 uint8 bool".split()
    tensors = {kind: whole.abs().to(getattr(torch, kind)) for kind in kinds} | {
        "whole": whole,
        "turned": whole.T,
        "part": whole[2:, 1::2],
        "number": torch.tensor(3.0),
        "empty": torch.zeros(0, 4),
        "parameter": torch.nn.Parameter(whole + 1),
    }
    file = saved(tensors, tmp_path)
    assert is_old_format(file)
    torch.testing.assert_close(read_old_format(file), tensors, rtol=0, atol=0)


def test_a_file_in_the_new_format_is_told_apart(tmp_path):
    torch.save({"a": torch.ones(2)}, tmp_path / "weights")
    assert not is_old_format(tmp_path / "weights")


def test_code_in_a_file_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(pickle.UnpicklingError, match="is code"):
        read_old_format(saved({"a": MakesFolder()}, tmp_path))
    assert not (tmp_path / "made").exists()


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    file = saved({"a": torch.ones(3), "b": torch.ones(2)}, tmp_path)
    content = file.read_bytes()
    for length in range(len(content)):
        file.write_bytes(content[:length])
        with pytest.raises((EOFError, pickle.UnpicklingError, RuntimeError)):
            read_old_format(file)

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from equiplex.encoders.attention import AllAtOnce, OneByOne


def plain(qkv, lengths, heads, causal):
    """By the definition, in float64."""
    results = []
    for sequence in qkv.double().split(lengths):
        q, k, v = sequence.unflatten(1, (3, heads, -1)).permute(1, 2, 0, 3)
        scores = q @ k.mT / q.shape[-1] ** 0.5
        if causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
        results.append((scores.softmax(-1) @ v).transpose(0, 1).flatten(1))
    return torch.cat(results)


@given(
    lengths=st.lists(st.integers(1, 70), min_size=1, max_size=4),
    heads=st.integers(1, 3),
    width=st.sampled_from([1, 7, 26, 64]),
    causal=st.booleans(),
    spread=st.sampled_from([0.1, 1, 12]),
    dtype=st.sampled_from([torch.float32, torch.bfloat16, torch.float16]),
)
def test_attention_is_as_defined(lengths, heads, width, causal, spread, dtype):
    torch.manual_seed(sum(lengths))
    qkv = (torch.randn(sum(lengths), 3 * heads * width) * spread).to(dtype)
    expected, tolerance = plain(qkv, lengths, heads, causal), 2e-6 * max(spread**3, spread)
    for kind, given_numbers in ((OneByOne, qkv), (AllAtOnce, qkv.float())):
        found = kind(lengths, heads, causal, "cpu")(given_numbers)
        assert (found - expected).abs().max() < tolerance


@pytest.mark.parametrize("column", [0, 4, 8], ids=["query", "key", "value"])
def test_an_overflow_shows_in_its_own_sequence_and_in_no_other(column):
    qkv = torch.ones(23, 12)
    qkv[15, column] = torch.inf
    found = OneByOne([20, 3], 1, False, "cpu")(qkv)
    assert not found[15].isfinite().all()
    assert torch.allclose(found[20:], torch.ones(3, 4))


def test_it_is_the_same_on_a_processor_without_wide_registers(tmp_path):
    plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = (
        "from equiplex.numerics import lanes; assert lanes.LANES == 8;"
        "import conftest, test_attention; test_attention.test_attention_is_as_defined()"
    )
    folder = Path(__file__).parent
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | plainest, cwd=folder, check=True
    )

"""A small ELMo model built by the ELMoForManyLangs package, with that package's vectors."""

import os
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
UPSTREAM_PYTHON = TESTS.parent / ".venv-elmo" / "bin" / "python"


def build_elmo_folder(folder, *options):
    if not UPSTREAM_PYTHON.exists():
        reason = "no .venv-elmo: run `bash tests/make_elmo_env.sh .venv/bin/python .venv-elmo`"
        if "CI" in os.environ:
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    command = [UPSTREAM_PYTHON, TESTS / "elmo_upstream.py", folder, *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="session")
def elmo_folder(tmp_path_factory):
    """A model of width 16 and depth 2 in the published layout. Copy it before changing it."""
    return build_elmo_folder(tmp_path_factory.mktemp("elmo"))

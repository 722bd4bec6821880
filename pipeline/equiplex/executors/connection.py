"""Join a Ray cluster, or start a private Ray that stays on loopback and ends with the run."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
import yaml

from equiplex.errors import InputError, first_line

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_BOOTSTRAP = "ray_bootstrap_config.yaml"


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A connection that the caller made is used and left open."""
    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_ENABLE_UV_RUN_RUNTIME_ENV="0"))
        stack.enter_context(
            patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)
        )
        # A call from a thread that outlives the run must fail, not start a stock Ray.
        patch("ray._private.auto_init_hook.enable_auto_connect", False).start()
        if address:
            stack.callback(ray.shutdown)
            try:
                ray.init(address=address, **_QUIET)
            except ConnectionError as error:
                raise InputError(f"cannot reach Ray at {address}: {first_line(error)}") from error
        else:
            _start_private(stack)
        yield


def _start_private(stack: ExitStack) -> None:
    """Ray asks cloud metadata addresses where it is, unless its home has a cluster file."""
    home, stand_in = Path.home(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (stand_in / _BOOTSTRAP).write_text("{}")
    (home / ".ray").mkdir(mode=0o700, exist_ok=True)  # for the authentication token
    (stand_in / ".ray").symlink_to(home / ".ray")
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
    stack.callback(ray.shutdown)
    with patch.dict(os.environ, settings, HOME=str(stand_in)):
        ray.init(
            address="local",
            include_dashboard=False,
            runtime_env={"env_vars": {"HOME": str(home)}},
            **_QUIET,
        )


def gpus_on_offer() -> int:
    """The GPUs that the cluster has, or that the file it was launched from lets it start."""
    present = int(ray.cluster_resources().get("GPU", 0))
    try:
        config = yaml.safe_load((Path.home() / _BOOTSTRAP).read_text())
        kinds = config["available_node_types"].values()
    except (OSError, KeyError, TypeError):
        return present
    startable = sum(k.get("resources", {}).get("GPU", 0) * k.get("max_workers", 0) for k in kinds)
    return max(present, int(startable))

"""Join a Ray cluster, or start a private Ray that stays on loopback and ends with the run."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
import yaml
from ray._private import auto_init_hook, ray_constants
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError

from equiplex.errors import InputError, first_line

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connected(address: str | None) -> Iterator[bool]:
    """Yields whether the Ray is private. A connection that the caller made is left open."""
    if ray.is_initialized():
        yield False
        return
    with ExitStack() as stack:
        # Under `uv run`, Ray would upload the working directory and build an environment from it.
        stack.enter_context(patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        # A call after the connection is lost must fail, not start a stock Ray.
        stack.enter_context(patch.object(auto_init_hook, "enable_auto_connect", False))
        if not address:
            _keep_private(stack)
        stack.callback(ray.shutdown)
        try:
            ray.init(address=address or "local", **_QUIET)
        except (ConnectionError, AuthenticationError) as error:
            where = f"reach Ray at {address}" if address else "start Ray"
            raise InputError(f"cannot {where}: {first_line(error)}") from error
        yield not address


def _keep_private(stack: ExitStack) -> None:
    settings = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(),  # or Ray would write one to the user's home
    }
    forget_token = AuthenticationTokenLoader.instance().reset_cache
    forget_token()
    stack.callback(forget_token)
    stack.enter_context(patch.dict(os.environ, settings))
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))  # loopback
    # Even with the dashboard and usage statistics off, this server asks the metadata addresses of
    # three clouds where it is. Nothing here needs it.
    stack.enter_context(patch.object(Node, "start_api_server"))


def present(resource: str) -> int:
    """How many of ``CPU`` or ``GPU`` the live nodes have."""
    return int(ray.cluster_resources().get(resource, 0))


def live_nodes() -> dict[str, dict[str, float]]:
    """Each node's resources, by its id."""
    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def gpus_on_offer() -> int:
    """The GPUs that the file this cluster was launched from lets it start."""
    try:
        config = yaml.safe_load((Path.home() / "ray_bootstrap_config.yaml").read_text())
        kinds = config["available_node_types"].values()
    except (OSError, KeyError, TypeError):
        return 0
    return int(sum(k.get("resources", {}).get("GPU", 0) * k.get("max_workers", 0) for k in kinds))

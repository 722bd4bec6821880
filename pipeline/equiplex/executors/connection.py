"""Join a Ray cluster, or start a private Ray that stays on loopback and ends with the run."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ray
import yaml
from ray.exceptions import AuthenticationError

from equiplex.errors import InputError, first_line
from equiplex.executors.ray_settings import ray_settings

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connected(address: str | None) -> Iterator[bool]:
    """Yields whether the Ray is private. A connection that the caller made is left open."""
    if ray.is_initialized():
        yield False
        return
    with ray_settings(private=not address), ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            ray.init(address=address or "local", **_QUIET)
        except (ConnectionError, AuthenticationError) as error:
            where = f"reach Ray at {address}" if address else "start Ray"
            raise InputError(f"cannot {where}: {first_line(error)}") from error
        yield not address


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
    except OSError, KeyError, TypeError:
        return 0
    return int(sum(k.get("resources", {}).get("GPU", 0) * k.get("max_workers", 0) for k in kinds))

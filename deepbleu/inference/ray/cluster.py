"""Starting a local Ray, or joining a cluster."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import ray

_NO_STATISTICS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
# The user's environment overrides these.
_DEFAULTS = {
    # Ray's core logs an error about the way Ray Data starts its own actors, on every run.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
    # At Ray's usual 15, the job all but stops beside any other busy process.
    "RAY_worker_niceness": "0",
}


@contextmanager
def connected(address: str | None, cpus: int | None = None) -> Iterator[None]:
    """Use this process's connection to Ray, or else join `address`, or else start a Ray with `cpus`."""
    if address and ray.is_initialized():
        raise ValueError("this process is connected to Ray already: leave out the address")
    with patch.dict(os.environ, {**_DEFAULTS, **os.environ, **_NO_STATISTICS}):
        if ray.is_initialized():
            yield
            return
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            _connect(address or os.environ.get("RAY_ADDRESS"), cpus)
            yield
        finally:
            ray.shutdown()
            # Ray leaves its own handler behind, in place of one that may save the caller's work.
            if signal.getsignal(signal.SIGTERM) is not on_sigterm:
                signal.signal(signal.SIGTERM, on_sigterm)


def _connect(address: str | None, cpus: int | None) -> None:
    try:
        if address:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        else:
            _start_local(cpus)
    except Exception as error:  # Ray raises the bare class, as when a busy machine takes over 30 seconds
        attempt = f"join Ray at {address}" if address else "start Ray"
        raise ConnectionError(f"cannot {attempt}: {error}") from error


def _start_local(cpus: int | None) -> None:
    """A Ray that talks to no other machine. It has no public switch for this."""
    with (
        # The loopback address only, as on macOS: for the processes to come, and for this one.
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and usage statistics off, this process would start, and would ask the
        # metadata services of three clouds where it runs.
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init(
            "local", num_cpus=cpus, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False
        )

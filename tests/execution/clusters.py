import logging
from contextlib import contextmanager

import dask
from distributed import LocalCluster


@contextmanager
def local_cluster(workers=2):
    """A real scheduler and worker processes on loopback."""
    settings = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(**settings, silence_logs=logging.CRITICAL) as cluster,
    ):
        yield cluster

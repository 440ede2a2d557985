"""Chooses where joblib's work runs: on this machine's cores or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from models.errors import ModelsError

CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[int]:
    """Inside, a plain `joblib.Parallel()` uses these workers. Yields how many there are."""
    if scheduler is None:
        count = jobs or joblib.cpu_count()
        with joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1):
            yield count
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ModelsError("--scheduler needs Dask: pip install 'cardioedge[cluster]'") from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ModelsError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise ModelsError(f"The Dask scheduler at {scheduler} has no workers") from error
        with joblib.parallel_config("dask", n_jobs=-1):
            yield sum(client.nthreads().values())

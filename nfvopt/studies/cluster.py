"""Running the same jobs on a Dask cluster. Dask cannot stop a task, so each task hands its job to a `Worker`."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nfvopt.model.errors import InputError
from nfvopt.studies.jobs import Ended, Job, Outcome
from nfvopt.studies.pool import Pool

_CONNECT_SECONDS = 10


class _Lease:
    """A study's pool on one Dask worker. It closes when Dask forgets it: at the study's end, or when that is killed."""

    def __init__(self) -> None:
        self.pool = Pool()

    def __reduce__(self) -> tuple[type["_Lease"], tuple[()]]:
        return _Lease, ()  # each Dask worker that is sent it gets a pool of its own

    def __del__(self) -> None:
        self.pool.close()


def run_on_cluster(jobs: Sequence[Job], address: str) -> Ended:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError('a cluster needs Dask, which is not installed; run pip install "nfvopt[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}; check the address") from None

    with client:
        lease = client.submit(_Lease, pure=False)
        sent: dict[bytes, Any] = {}
        futures = {}
        for job in jobs:
            if job.instance not in sent:  # an instance travels once, not with each of its jobs
                sent[job.instance] = client.submit(bytes, job.instance, pure=False)
            light = replace(job, instance=b"")
            futures[client.submit(_run, lease, sent[job.instance], light, key=f"nfvopt-{uuid.uuid4().hex}")] = job
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome("crashed", "every Dask worker that was given this run died")
            yield futures.pop(future), outcome


def _run(lease: _Lease, instance: bytes, job: Job) -> Outcome:
    (outcome,) = lease.pool.run([replace(job, instance=instance)])
    return outcome
